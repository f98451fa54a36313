"""The bias-only model's predictions on the training rows, if a method needs them."""

from huaslim.core.files import write_json
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    folder, model = cell.run / "bias", planned(cell.task, "bias")
    write_json(folder / "model.json", model)
    if model is None:
        return
    from huaslim.data.examples import Examples
    from huaslim.evaluation.predictions import save_logits
    from huaslim.preparation.bias import bias_log_probabilities
    from huaslim.tokens.tokenizer import Tokenizer
    from huaslim.tokens.tokens import Tokens
    from stages._trainer import stage_trainer

    train = Examples.load(cell.examples("train"))
    tokens = Tokens.load(cell.tokens("train"), rows=train.checksum)
    with stage_trainer(cell, "bias") as trainer:
        scores = bias_log_probabilities(
            model, train, tokens, Tokenizer.load(cell.tokenizer), trainer
        )
        if trainer.compute.is_main:
            save_logits(folder / "logits.parquet", scores, tokens, f"{cell.origin}/bias")


if __name__ == "__main__":
    run(main)
