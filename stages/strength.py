"""Choose how hard `auto` pushes, on rows held out of training."""

from dataclasses import replace

from huaslim.core.files import write_json
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    path = cell.run / "strength" / "choice.json"
    if (settings := planned(cell.task, "strength")) is None:
        write_json(path, None)
        return
    from huaslim.data.examples import Examples
    from huaslim.preparation.strength import choose_strength
    from huaslim.shortcuts.findings import load_findings
    from huaslim.shortcuts.settings import FinderSettings
    from huaslim.tokens.tokenizer import Tokenizer
    from huaslim.tokens.tokens import Tokens
    from stages._trainer import forget_checkpoints, stage_trainer

    train = Examples.load(cell.examples("train"))
    tokens = Tokens.load(cell.tokens("train"), rows=train.checksum)
    findings = load_findings(cell.findings, rows=tokens.rows)
    finder = FinderSettings.parse(planned("finder"))
    # auto's student finds the finished trials among its own checkpoints, and need not repeat one.
    with stage_trainer(replace(cell, method="auto"), "fit", keep=True) as trainer:
        choice = choose_strength(
            train,
            tokens,
            Tokenizer.load(cell.tokenizer),
            findings,
            trainer,
            finder,
            balance=settings["balance"],
        )
        trainer.compute.say(f"auto takes strength {choice.strength:g}: {choice.reason}")
        if trainer.compute.is_main:
            write_json(
                path, {key: getattr(choice, key) for key in ("strength", "reason", "trials")}
            )
            if choice.recipe is None:
                forget_checkpoints(trainer)
            else:
                choice.recipe.save(path.with_name("recipe.parquet"), tokens)


if __name__ == "__main__":
    run(main)
