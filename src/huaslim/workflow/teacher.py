"""The plainly fine-tuned model, and how any trained model is kept."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from huaslim.core.files import read_json, write_json
from huaslim.training.recipe import Recipe
from huaslim.workflow.given import CHECKPOINTS, SEED, TRAIN, TRAINING, WHOLE_TEXTS
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.tokenize import PRETRAINED_TOKENIZER, TOKENIZER, TOKENS
from huaslim.workflow.work import Files, Step, Work

if TYPE_CHECKING:
    from huaslim.models.classifier import Classifier
    from huaslim.training.trainer import Trained, Trainer


def _trainer(work: Work) -> "Trainer":
    from huaslim.training.trainer import Trainer

    return Trainer(work[TRAINING], work[COMPUTE], work[SEED], work[CHECKPOINTS])


TRAINER = Step("trainer", _trainer)


def save_classifier(
    work: Work, folder: Path, model: "Classifier", method: str, **more: Any
) -> None:
    from huaslim.models.saving import Saved, save_model

    about = {"method": method, "encoder": work[TRAINING].model, "seed": work[SEED]}
    about |= {"rows": len(work[TOKENS]), "paired": bool(work[TOKENS].fields.max()), **more}
    save_model(folder, Saved(model, work[PRETRAINED_TOKENIZER], about))


def _save(work: Work, folder: Path, teacher: "Trained") -> None:
    save_classifier(work, folder / "model", teacher.classifier, "finetune")
    write_json(folder / "loss.json", teacher.curve)


def _load(_: Work, folder: Path) -> "Trained":
    from huaslim.models.saving import load_saved
    from huaslim.training.trainer import Trained

    return Trained(load_saved(str(folder / "model")).classifier, read_json(folder / "loss.json"))


def _train(work: Work) -> "Trained":
    tokens, recipe = work[TOKENS], Recipe()
    if work[WHOLE_TEXTS] and tokens.truncated.any():
        windows = work[TOKENIZER].windows(work[TRAIN], tokens.classes)
        recipe = Recipe(
            inputs=windows.within(2 * len(tokens.ids), staggered=True).tokens, windows=True
        )
    return work[TRAINER].train(tokens, recipe, "the plain model")


TEACHER = Step["Trained"](
    "teacher",
    _train,
    Files("runs/{task}/{encoder}/{seed}/teacher", _save, _load),
)
