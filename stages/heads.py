"""Select the attention heads to supervise (Stacey et al.), if a method needs that."""

from typing import Any

from huaslim.core.files import digest, source_checksum, write_json
from huaslim.methods.registry import METHODS
from huaslim.methods.stacey import head_accuracies, top_heads
from huaslim.models.tokens import Tokens
from huaslim.pipeline.finished import FinishedRuns
from huaslim.pipeline.loading import load_human_attention, load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SELECTION, Paths
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    rows = [params.row(paths.task, row) for row in params.methods]
    selected: dict[str, Any] = {"heads": []}
    trainer = load_trainer(params, paths)
    if any(METHODS[method].needs_under(settings).heads for method, settings in rows):
        people = load_human_attention(params, paths, trainer.compute)
        selection = Tokens.load(paths.tokens(SELECTION)) if SELECTION in paths.splits() else None

        def select() -> dict[str, Any]:
            accuracies = head_accuracies(people, selection, trainer, params.stacey)
            return {"heads": list(top_heads(accuracies)), "accuracies": accuracies}

        given = (people.weights(params.stacey.source), selection and selection.checksum)
        key = digest(*given, params.stacey.weight, source_checksum("methods/stacey.py", "data"))
        selected = FinishedRuns(paths, trainer, people.tokens).result(f"heads-{key}", select)
        trainer.forget_checkpoints()
    if trainer.compute.is_main:
        write_json(paths.heads, selected)


if __name__ == "__main__":
    run(main)
