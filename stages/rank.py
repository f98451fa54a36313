"""Each token's shortcut degree (HuaSLIM Eq. 2), and each row's beta."""

from huaslim.attention.degree import TokenMass, degree_table, example_beta
from huaslim.core.artifacts import write_artifact
from huaslim.data.examples import Examples
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.shortcuts.finder.table import finder_beta, load_findings, save_findings
from stages import run


def main(params: Parameters, paths: Paths) -> None:
    tokens, mass = Tokens.load(paths.tokens()), TokenMass.load(paths.almi, origin=paths.origin)

    if params.rank.finder == "degree":
        shortcuts = degree_table(mass, params.rank, Tokenizer.load(paths.tokenizer), tokens.classes)
        beta = example_beta(tokens, mass, params.rank)
    else:
        shortcuts = load_findings(paths.findings, rows=tokens.rows)
        beta = finder_beta(shortcuts, Examples.load(paths.rows()), params.rank.top)

    about = {"rows": tokens.rows, "origin": paths.origin}
    save_findings(paths.shortcuts, shortcuts, **about)
    write_artifact(paths.beta, "beta", {"id": tokens.example_ids, "beta": beta}, **about)


if __name__ == "__main__":
    run(main)
