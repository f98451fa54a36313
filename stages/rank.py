"""Each token's shortcut degree (HuaSLIM Eq. 2)."""

import pandas as pd

from huaslim.attention.degree import TokenMass, degree_table
from huaslim.core.artifacts import write_artifact
from huaslim.data.tasks.synthetic import PLANTED
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.output.sheets import as_columns, rows_of
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from stages import run

SHOWN = 8


def top_of(shortcuts: pd.DataFrame, planted: set[str]) -> str:
    """With every planted word, wherever it is ranked."""
    is_planted = shortcuts["feature"].map(str.lower).isin(planted)
    table = shortcuts[["rank", "feature", "label", "degree"]].round(2)
    if planted:
        table["planted"] = is_planted.map({True: "yes", False: ""})
    return as_columns(rows_of(table[(table["rank"] <= SHOWN) | is_planted]))


def main(params: Parameters, paths: Paths) -> None:
    tokens, mass = Tokens.load(paths.tokens()), TokenMass.load(paths.almi, origin=paths.origin)
    shortcuts = degree_table(mass, params.rank, Tokenizer.load(paths.tokenizer), tokens.classes)
    about = {"rows": tokens.rows, "origin": paths.origin}
    write_artifact(paths.shortcuts, "shortcuts", dict(shortcuts.items()), **about)
    print(top_of(shortcuts, PLANTED.get(paths.task, set())))


if __name__ == "__main__":
    run(main)
