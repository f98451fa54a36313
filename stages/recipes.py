"""One file for each method, with just the arrays that it trains on.

A student depends on its own file alone, so it retrains only when those numbers change.
"""

from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json
from huaslim.evaluation.predictions import load_logits
from huaslim.methods.method import Materials
from huaslim.methods.registry import METHODS
from huaslim.methods.settings import MethodSettings
from huaslim.shortcuts.findings import load_findings
from huaslim.shortcuts.settings import RankSettings
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import load_token_values
from huaslim.training.recipe import Recipe
from stages._human import stored_attention
from stages._layout import Cell, planned, run


def stored_materials(cell: Cell, needs: set[str]) -> Materials:
    human = stored_attention(cell, needs)
    tokens, origin = human.tokens, cell.origin
    materials = Materials(
        human.examples, tokens, Tokenizer.load(cell.tokenizer), int(cell.seed), human
    )
    if "teacher" in needs:
        almi = cell.run / "almi"
        materials.teacher_logits = load_logits(
            almi / "logits.parquet", tokens.rows, tokens.classes, origin
        )
        materials.teacher_attention = load_token_values(
            almi / "attention.parquet", "attention", tokens, origin=origin
        )
        beta = read_artifact(
            cell.run / "rank" / "beta.parquet", "beta", rows=tokens.rows, origin=origin
        )
        made_under = planned("source"), RankSettings.parse(planned("rank"))
        materials.betas[made_under] = beta.column("beta")
    if "bias" in needs:
        materials.bias = load_logits(
            cell.run / "bias" / "logits.parquet", tokens.rows, tokens.classes, f"{origin}/bias"
        )
    if "findings" in needs:
        materials.findings = load_findings(cell.findings, rows=tokens.rows)
    if "strength" in needs:
        materials.strength = read_json(cell.run / "strength" / "choice.json")["strength"]
        if (tried := cell.run / "strength" / "recipe.parquet").exists():
            materials.tried = Recipe.load(tried, tokens)
    if "heads" in needs:
        materials.heads = tuple(read_json(cell.shared / "heads.json")["heads"])
    return materials


def main(cell: Cell) -> None:
    rows = {
        name: (METHODS[row["method"]], MethodSettings.parse(row["settings"]))
        for name, row in planned(cell.task, "methods").items()
    }
    needs = {need for method, settings in rows.values() for need in method.needs_under(settings)}
    materials = stored_materials(cell, needs)
    for name, (method, settings) in rows.items():
        method.recipe(materials, settings).save(cell.recipe(name), materials.tokens)


if __name__ == "__main__":
    run(main)
