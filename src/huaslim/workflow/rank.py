"""Shortcut degrees for tokens, and each example's beta."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.core.ragged import Array
from huaslim.degree.ranking import degree_table, example_beta
from huaslim.degree.settings import RankSettings
from huaslim.finder.table import finder_beta, load_findings, save_findings
from huaslim.human.settings import HumanSource
from huaslim.workflow.almi import token_mass
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.gaze import SOURCE
from huaslim.workflow.given import ORIGIN, TRAIN
from huaslim.workflow.tokenize import TOKENIZER, TOKENS
from huaslim.workflow.work import Files, Step, Work

RANK = Step("rank", parse=RankSettings.parse)


class Ranked(NamedTuple):
    shortcuts: pd.DataFrame
    beta: Array


def _rank(work: Work, source: HumanSource, settings: RankSettings) -> Ranked:
    if settings.finder == "meaning":
        return Ranked(work[FINDINGS], finder_beta(work[FINDINGS], work[TRAIN], settings.top))
    mass, tokens = token_mass(work, source), work[TOKENS]
    table = degree_table(mass, settings, work[TOKENIZER], tokens.classes)
    return Ranked(table, example_beta(tokens, mass, settings))


def _save(work: Work, folder: Path, ranked: Ranked) -> None:
    about = {"rows": work[TOKENS].rows, "origin": work[ORIGIN]}
    save_findings(folder / "shortcuts.parquet", ranked.shortcuts, **about)
    columns = {"id": work[TOKENS].example_ids, "beta": ranked.beta}
    write_artifact(folder / "beta.parquet", "beta", columns, **about)


def _load(work: Work, folder: Path) -> Ranked:
    about = {"rows": work[TOKENS].rows, "origin": work[ORIGIN]}
    beta = read_artifact(folder / "beta.parquet", "beta", **about).column("beta")
    return Ranked(load_findings(folder / "shortcuts.parquet", **about), beta)


RANKED = Step(
    "ranking",
    lambda work: _rank(work, work[SOURCE], work[RANK]),
    Files("runs/{task}/{encoder}/{seed}/rank", _save, _load),
)


def beta(work: Work, source: HumanSource, settings: RankSettings) -> Array:
    """An ablation ranks under settings of its own."""
    is_shared = (source, settings) == (work[SOURCE], work[RANK])
    return (work[RANKED] if is_shared else _rank(work, source, settings)).beta
