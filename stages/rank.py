"""Each token's shortcut degree (HuaSLIM Eq. 2): the grid's ranking, and any other of a row's."""

import pandas as pd

from huaslim.attention.degree import TokenMass, degree_table
from huaslim.data.tasks.synthetic import PLANTED
from huaslim.models.tokenizer import Tokenizer
from huaslim.output.sheets import as_columns, rows_of
from huaslim.pipeline.inputs import load_human_attention, save_ranking
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.predictions import load_attention
from huaslim.pipeline.rows import rows_of_grid
from stages import run

SHOWN = 8


def top_of(shortcuts: pd.DataFrame, planted: set[str]) -> str:
    """With every planted word, wherever it is ranked."""
    is_planted = shortcuts["feature"].map(str.lower).isin(planted)
    table = shortcuts[["rank", "feature", "label", "degree"]].round(4)
    if planted:
        table["planted"] = is_planted.map({True: "yes", False: ""})
    return as_columns(rows_of(table[(table["rank"] <= SHOWN) | is_planted]))


def main(params: Parameters, paths: Paths) -> None:
    people, tokenizer = load_human_attention(params, paths), Tokenizer.load(paths.tokenizer)
    tokens = people.tokens
    files = {(params.human.source, params.rank): paths.shortcuts}
    for name, row in rows_of_grid(params, paths.task, sections=("human", "rank")).items():
        if row.needs.ranking:
            other = paths.shortcuts.with_stem(f"shortcuts-{name}")
            files.setdefault((row.settings.human.source, row.settings.rank), other)

    for (source, settings), path in files.items():
        if source == params.human.source:
            mass = TokenMass.load(paths.almi, origin=paths.origin)
        else:
            neural = load_attention(paths.attention, tokens, paths.origin).column("attention")
            mass = TokenMass.of(tokens, neural, people.weights(source))
        table = degree_table(mass, settings, tokenizer, tokens.classes)
        save_ranking(path, table, source, settings, rows=tokens.rows, origin=paths.origin)
        if path == paths.shortcuts:
            print(top_of(table, PLANTED.get(paths.task, set())))


if __name__ == "__main__":
    run(main)
