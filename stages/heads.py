"""Select the attention heads to supervise, once for a task and an encoder."""

from huaslim.core.files import write_json
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    path = cell.shared / "heads.json"
    if (values := planned(cell.task, "heads")) is None:
        write_json(path, None)
        return
    from huaslim.methods.settings import StaceySettings
    from huaslim.preparation.heads import head_accuracies, top_heads
    from huaslim.tokens.tokens import Tokens
    from stages._human import attention_with
    from stages._trainer import stage_trainer

    settings = StaceySettings.parse(values)
    human, set_aside = attention_with(cell, settings.source), cell.tokens("selection")
    selection = Tokens.load(set_aside) if set_aside.exists() else None
    with stage_trainer(cell, "heads") as trainer:
        target = human.weights(settings.source)
        accuracies = head_accuracies(
            human.examples, human.tokens, target, selection, trainer, settings
        )
        if trainer.compute.is_main:
            write_json(path, {"heads": top_heads(accuracies), "accuracies": accuracies})


if __name__ == "__main__":
    run(main)
