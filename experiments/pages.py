"""Write the generated pages of docs/ from experiments/results: python -m experiments.pages"""

from pathlib import Path

import jinja2

from experiments import claims, page_tables
from experiments.kept import Kept
from experiments.parts import PARTS
from experiments.sweep import sweep_figure
from huaslim.core.files import write_text
from huaslim.core.messages import exit_on_error
from huaslim.evaluation.figures import confidence_figure, save_figure

DOCS, PAGES = Path(__file__).parents[1] / "docs", ("results.md", "natural.md")


def render(page: str) -> str:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["code"] = "`{}`".format
    template = environment.from_string(Path(__file__).with_name(f"{page}.jinja").read_text("utf-8"))
    kept = {name: Kept(name) for name in PARTS}
    return template.render(
        tables=page_tables,
        claims=claims,
        kept=kept,
        missing=[name for name, part in kept.items() if not part.exists],
    )


def draw() -> None:
    """The sweep, and the paper's Figure 2, which is on MNLI."""
    title = "FEVER, two layers, one seed: 5,000 rows carved from training"
    save_figure(sweep_figure(Kept("fever-sweep").table("results"), title), DOCS / "sweep.png")
    mnli = Kept("mnli")
    shares = mnli.table("confidence").set_index("method") / 100
    figure = confidence_figure(
        "Confidence on MNLI dev: nli-minilm on probabilities, three seeds",
        {str(method): row.to_numpy() for method, row in shares.iterrows()},
        dict(mnli.scores("calibration error")),
    )
    save_figure(figure, DOCS / "confidence.png")


if __name__ == "__main__":
    with exit_on_error():
        for name in PAGES:
            write_text(DOCS / name, render(name))
        draw()
