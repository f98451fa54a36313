"""What HuaSLIM's rankings put on top, and how much of the text masking takes away."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from huaslim.degree.almi import TokenMass
from huaslim.degree.ranking import ranking_scores
from huaslim.degree.settings import Ranking, RankSettings
from huaslim.report.published import CONTRADICTION_TOKENS
from huaslim.tokens.tokenizer import Tokenizer

_LISTS: dict[str, Ranking] = {
    "neural ALMI": "neural-almi",
    "human ALMI": "human-almi",
    "degree": "degree",
}
_TOP, _MOST_BARS = 8, 24


def token_lists(
    mass: TokenMass, settings: RankSettings, tokenizer: Tokenizer, classes: list[str]
) -> pd.DataFrame:
    """The three lists of HuaSLIM's appendix, for each label."""
    rows = []
    for title, ranking in _LISTS.items():
        scores = ranking_scores(mass, ranking, settings)
        for label, column in zip(classes, scores.T, strict=True):
            top = np.argsort(-column, kind="stable")[:_TOP]
            names = tokenizer.names(mass.ids[top[np.isfinite(column[top])]])
            rows.append((label, title, "  ".join(names)))
    table = pd.DataFrame(rows, columns=["label", "ranking", "top tokens"])
    return table.sort_values("label", kind="stable", ignore_index=True)


def beside_the_papers(lists: pd.DataFrame) -> pd.DataFrame:
    """For MNLI, the one task whose lists the paper prints."""
    papers = lists["ranking"].map(lambda ranking: "  ".join(CONTRADICTION_TOKENS[ranking]))
    column = papers.where(lists["label"] == "contradiction")
    return lists.assign(**{"the paper's (BERT-base, full data)": column})


def masked_shares(percentages: Mapping[str, float]) -> pd.DataFrame:
    columns = {
        "method": list(percentages),
        "training tokens masked (%)": list(percentages.values()),
    }
    return pd.DataFrame(columns).round(1)


def shortcut_bars(shortcuts: pd.DataFrame, title: str) -> pd.DataFrame:
    """Each label's first few of a ranked table, for `dvc plots`."""
    top = shortcuts.groupby("label").head(_TOP).head(_MOST_BARS)
    names = top["feature"] + " (" + top["label"] + f"; {title})"
    degrees = top["degree" if "degree" in top else "score"]
    return pd.DataFrame({"shortcut": names, "degree": degrees.round(3)})
