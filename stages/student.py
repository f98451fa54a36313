"""Train one method from its recipe. A plain recipe would repeat the teacher, so it reuses it."""

import os
from dataclasses import replace

from huaslim.core.files import atomic
from huaslim.evaluation.predictions import load_logits, save_logits
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe
from stages._layout import Cell, planned, run


def reuse_teacher(cell: Cell) -> None:
    teacher = replace(cell, method="")
    for split in cell.scored_splits:
        tokens = Tokens.load(cell.tokens(split))
        logits = load_logits(
            teacher.predictions(split), tokens.rows, tokens.classes, teacher.origin
        )
        save_logits(cell.predictions(split), logits, tokens, cell.origin)
    for name in ("attention.parquet", "loss.json"):
        with atomic(cell.model / name) as scratch:
            scratch.write_bytes((teacher.model / name).read_bytes())


def main(cell: Cell) -> None:
    tokens = Tokens.load(cell.tokens("train"))
    recipe = Recipe.load(cell.recipe(cell.method), tokens)
    if not recipe.is_plain:
        from stages._fit import fit

        fit(cell, tokens, recipe, keep_weights=planned("student")["keep_weights"])
    elif os.environ.get("RANK", "0") == "0":
        reuse_teacher(cell)


if __name__ == "__main__":
    run(main)
