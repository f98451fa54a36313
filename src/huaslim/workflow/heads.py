"""Which attention heads to supervise. All the seeds of an encoder share one choice."""

from dataclasses import replace
from typing import Any

from huaslim.core.files import read_json, write_json
from huaslim.methods.settings import StaceySettings
from huaslim.workflow.gaze import human_attention
from huaslim.workflow.given import SELECTION, TRAIN
from huaslim.workflow.teacher import TRAINER
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENS
from huaslim.workflow.work import Files, Step, Work

# None where no method needs heads to be selected.
SUPERVISION = Step[StaceySettings | None](
    "supervision", parse=lambda values: values and StaceySettings.parse(values)
)


def _select(work: Work) -> dict[str, Any]:
    if (settings := work[SUPERVISION]) is None:
        return {}
    from huaslim.methods.stacey.head_selection import head_accuracies, top_heads

    target, set_aside = human_attention(work, settings.source), work[SPLIT_TOKENS].get(SELECTION)
    trainer = replace(work[TRAINER], seed=0)
    accuracies = head_accuracies(work[TRAIN], work[TOKENS], target, set_aside, trainer, settings)
    return {"heads": list(top_heads(accuracies)), "accuracies": accuracies}


HEADS = Step(
    "heads",
    _select,
    Files(
        "heads/{task}/{encoder}.json",
        lambda _, path, selected: write_json(path, selected),
        lambda _, path: read_json(path),
    ),
)
