"""Shortcut degrees for tokens, and each example's beta."""

from huaslim.core.artifacts import write_artifact
from huaslim.data.examples import Examples
from huaslim.shortcuts.almi import TokenMass
from huaslim.shortcuts.degree import degree_table, example_beta
from huaslim.shortcuts.findings import finder_beta, load_findings, save_findings
from huaslim.shortcuts.settings import RankSettings
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from stages._layout import Cell, planned, run


def main(cell: Cell) -> None:
    settings, tokens = RankSettings.parse(planned("rank")), Tokens.load(cell.tokens("train"))
    if settings.finder == "meaning":
        table = load_findings(cell.findings, rows=tokens.rows)
        beta = finder_beta(table, Examples.load(cell.examples("train")), settings.top)
    else:
        mass = TokenMass.load(cell.run / "almi" / "almi.parquet", origin=cell.origin)
        table = degree_table(mass, settings, Tokenizer.load(cell.tokenizer), tokens.classes)
        beta = example_beta(tokens, mass, settings)
    about = {"rows": tokens.rows, "origin": cell.origin}
    save_findings(cell.run / "rank" / "shortcuts.parquet", table, **about)
    write_artifact(
        cell.run / "rank" / "beta.parquet",
        "beta",
        {"id": tokens.example_ids, "beta": beta},
        **about,
    )


if __name__ == "__main__":
    run(main)
