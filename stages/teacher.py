"""Fine-tune the encoder. This is also the seed's `finetune`."""

from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from stages._fit import fit
from stages._layout import Cell, run


def main(cell: Cell) -> None:
    fit(cell, Tokens.load(cell.tokens("train")), Recipe(), keep_weights=True)


if __name__ == "__main__":
    run(main)
