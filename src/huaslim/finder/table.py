"""The table of findings: its columns, its file, and which rows have each finding."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.core.ragged import Array
from huaslim.data.examples import FIELDS, Examples
from huaslim.finder.features import presence_of
from huaslim.finder.structure import holds, measure

SPURIOUS, GENUINE, UNCLEAR = "looks spurious", "looks genuine", "cannot tell"
WORDED = ("word", "phrase")
_ATTENTION_WEIGHT, _ATTENTION_FLOOR = 0.1, 0.2
COLUMNS = {
    "feature": str,
    "label": str,
    "field": str,
    "kind": str,  # word, phrase, overlap, length or alone
    "verdict": str,
    "by_user": bool,  # the verdict is the user's
    "score": float,
    "rows": int,  # training rows with the feature
    "share": float,  # of those, the share with the label
    "prior": float,  # the label's share of all rows
    "q_value": float,
    "explained": float,  # the share of the association that meaning predicts
    "threshold": float,  # where overlap or length was cut
}


def save_findings(path: Path, findings: pd.DataFrame, **about: Any) -> None:
    write_artifact(path, "shortcuts", dict(findings.items()), **about)


def load_findings(path: Path, **expected: Any) -> pd.DataFrame:
    findings: pd.DataFrame = read_artifact(path, "shortcuts", **expected).table.to_pandas()
    return findings


def ranked(findings: pd.DataFrame) -> pd.DataFrame:
    findings = findings.drop(columns="rank", errors="ignore").reset_index(drop=True)
    findings.insert(0, "rank", np.arange(1, len(findings) + 1))
    return findings


def trained_against(findings: pd.DataFrame) -> pd.DataFrame:
    """One text alone is not a feature of its own: its words stand for it."""
    return findings[(findings["verdict"] == SPURIOUS) & (findings["kind"] != "alone")]


def presence(findings: pd.DataFrame, examples: Examples) -> sparse.csc_array:
    """[rows, findings]. The column of an `alone` finding is empty."""
    rows, columns = [np.zeros(0, dtype=int)], [np.zeros(0, dtype=int)]
    for field, texts in zip(FIELDS, examples.texts, strict=False):
        places = np.flatnonzero(findings["kind"].isin(WORDED) & (findings["field"] == field))
        cells = presence_of(list(findings["feature"].iloc[places]), texts).tocoo()
        rows.append(cells.row)
        columns.append(places[cells.col])
    for place in np.flatnonzero(findings["kind"].isin(("overlap", "length"))):
        finding = findings.iloc[place]
        values = measure(examples, finding["kind"], finding["field"])
        rows.append(np.flatnonzero(holds(finding["feature"], finding["threshold"], values)))
        columns.append(np.full(len(rows[-1]), place))
    cells = tuple(np.concatenate(parts).astype(np.int32) for parts in (rows, columns))
    shape = (len(examples), len(findings))
    return sparse.csc_array((np.ones(len(cells[0])), cells), shape=shape)


def finder_beta(findings: pd.DataFrame, examples: Examples, top: int) -> Array:
    """HuaSLIM's beta from these findings: each label's top suspects, the strongest counting 1."""
    suspects = trained_against(findings).groupby("label").head(top)
    strongest = suspects.groupby("label")["score"].transform("max")
    weights = np.where(suspects["by_user"], 1, suspects["score"] / strongest)
    points_to = suspects["label"].to_numpy()[:, None] == np.array(examples.classes)
    by_class = presence(suspects, examples) @ (weights[:, None] * points_to)
    return np.asarray(by_class[np.arange(len(examples)), examples.label_ids()])


def by_attention(table: pd.DataFrame) -> pd.DataFrame:
    """Move up, among findings of the same standing, what the model attends to more than people."""
    model, human = (table[f"{whose}_attention"] + _ATTENTION_FLOOR for whose in ("model", "human"))
    ratio = model / human
    movable = ratio.notna() & (table["score"] > 0) & ~table["by_user"]
    order = np.arange(len(table))
    for spurious in (True, False):
        places = np.flatnonzero(movable & ((table["verdict"] == SPURIOUS) == spurious))
        suspicion = (table["score"] * ratio**_ATTENTION_WEIGHT).to_numpy()[places]
        order[places] = places[np.argsort(-suspicion, kind="stable")]
    return ranked(table.iloc[order])
