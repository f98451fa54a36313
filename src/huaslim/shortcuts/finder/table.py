"""The table of findings: its columns, its file, and which rows have each finding."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.editing import Phrases
from huaslim.data.examples import FIELDS, Examples
from huaslim.shortcuts.finder.families import FAMILIES
from huaslim.shortcuts.finder.families.family import WORDED, Editor
from huaslim.shortcuts.finder.families.form import PATTERNS

SPURIOUS, GENUINE, UNCLEAR = "looks spurious", "looks genuine", "cannot tell"
MEASURED = ("length", "overlap", "alone", "column")  # kinds that stand nowhere in a text
_ATTENTION_WEIGHT, _ATTENTION_FLOOR = 0.1, 0.2
COLUMNS = {
    "feature": str,
    "label": str,
    "field": str,
    "kind": str,  # word, phrase, lines, pattern, sentence, form, or one of MEASURED
    "family": str,
    "group": str,
    "verdict": str,
    "reason": str,
    "by_user": bool,  # the verdict is the user's
    "minor": bool,  # spurious in kind, but it tells too little of the label to be listed so
    "score": float,  # standard errors above the label's share
    "worth": float,  # the share of the label's entropy that the group accounts for
    "rows": int,  # training rows with the feature
    "share": float,  # of those, the share with the label
    "prior": float,  # the label's share of all rows
    "q_value": float,
    "explained": float,  # the share of the association that meaning predicts
    "reader": float,  # the judge model's score, in standard deviations
    "threshold": float,  # where overlap or length was cut
    "pattern": str,  # the regular expression that finds boilerplate or a form
}
_BLANKS: dict[str, Any] = {"group": "", "reason": "", "pattern": "", "verdict": UNCLEAR}
_BLANKS |= {"by_user": False, "minor": False}


def complete(findings: pd.DataFrame) -> pd.DataFrame:
    """With every column, also where the first release stored it, which knew no groups."""
    absent = [name for name in COLUMNS if name not in findings]
    table = findings.reindex(columns=[*findings, *absent])
    if "minor" in absent:  # the first release stored this only as a reason
        table["minor"] = table["reason"] == "it is worth little to a model"
    table = table.astype(dict.fromkeys([*_BLANKS, "family"], object)).fillna(_BLANKS)
    families = table["kind"].map({"length": "length", "overlap": "overlap", "alone": "one text"})
    table["family"] = table["family"].fillna(families).fillna("words")
    if "group" in absent:
        table["group"] = table["feature"] + table["field"].map({FIELDS[1]: " (text_b)"}).fillna("")
    return table.astype(COLUMNS)


def save_findings(path: Path, findings: pd.DataFrame, **about: Any) -> None:
    write_artifact(path, "shortcuts", dict(findings.items()), **about)


def load_findings(path: Path, **expected: Any) -> pd.DataFrame:
    findings: pd.DataFrame = read_artifact(path, "shortcuts", **expected).table.to_pandas()
    if "verdict" not in findings:
        return findings
    findings = complete(findings)
    # Earlier releases stored patterns for the same forms that took quadratic time.
    current = findings["feature"].map(PATTERNS).where(findings["kind"] == "form")
    return findings.assign(pattern=current.fillna(findings["pattern"]).astype(str))


def ranked(findings: pd.DataFrame) -> pd.DataFrame:
    findings = findings.drop(columns="rank", errors="ignore").reset_index(drop=True)
    findings.insert(0, "rank", np.arange(1, len(findings) + 1))
    return findings


def trained_against(findings: pd.DataFrame) -> pd.DataFrame:
    """The suspects that stand in the text, and a length or an overlap that the user has named.

    A pair's minor words count too, since they add up.
    """
    named = findings["by_user"] & findings["kind"].isin(("length", "overlap"))
    suspect = (findings["verdict"] == SPURIOUS) | (findings["minor"] & ~findings["by_user"])
    return findings[suspect & (named | ~findings["kind"].isin(MEASURED))]


def presence(findings: pd.DataFrame, examples: Examples) -> sparse.csc_array:
    """[rows, findings]."""
    findings = findings.reset_index(drop=True)
    owners = findings["family"].where(~findings["kind"].isin(WORDED), "")
    parts, places = [sparse.csc_array((len(examples), 0))], list[int]()
    for (family, field), own in findings.groupby([owners, findings["field"]]):
        if family:
            parts.append(FAMILIES[str(family)].has(own, examples))
        else:
            texts = examples.texts[FIELDS.index(str(field))]
            parts.append(Phrases(list(own["feature"])).presence(texts))
        places += list(own.index)
    matrix = sparse.hstack(parts, format="csc")[:, np.argsort(places).astype(int)]
    cells = (
        matrix.data.astype(float),
        matrix.indices.astype(np.int32),
        matrix.indptr.astype(np.int32),
    )
    return sparse.csc_array(cells, shape=matrix.shape)


def editors(findings: pd.DataFrame, every: pd.DataFrame) -> dict[str, Editor]:
    """One for each group that can be edited. None of them moves a word that may be evidence."""
    words = every[(every["kind"] == "word") & (every["verdict"] != SPURIOUS)]
    evidence = frozenset(
        words["feature"][(words["family"] == "words") | (words["verdict"] == GENUINE)]
    )
    editable = findings[~findings["kind"].isin(("alone", "column"))]
    return {
        str(name): FAMILIES[own["family"].iloc[0]].editor(own, evidence)
        for name, own in editable.groupby("group", sort=False)
    }


def finder_beta(findings: pd.DataFrame, examples: Examples, top: int) -> Array:
    """HuaSLIM's beta from these findings: each label's top suspects, the strongest counting 1."""
    suspects = trained_against(findings).groupby("label").head(top)
    strongest = suspects.groupby("label")["score"].transform("max")
    weights = np.where(suspects["by_user"], 1, suspects["score"] / strongest)
    points_to = suspects["label"].to_numpy()[:, None] == np.array(examples.classes)
    by_class = presence(suspects, examples) @ (weights[:, None] * points_to)
    return np.asarray(by_class[np.arange(len(examples)), examples.label_ids()])


def by_attention(table: pd.DataFrame) -> pd.DataFrame:
    """Move up, among the suspects, what the model attends to more than people."""
    model, human = (table[f"{whose}_attention"] + _ATTENTION_FLOOR for whose in ("model", "human"))
    ratio, order = model / human, np.arange(len(table))
    places = np.flatnonzero(ratio.notna() & (table["verdict"] == SPURIOUS) & ~table["by_user"])
    suspicion = (table["score"] * ratio**_ATTENTION_WEIGHT).to_numpy()[places]
    order[places] = places[np.argsort(-suspicion, kind="stable")]
    return ranked(table.iloc[order])


_TIERS = {SPURIOUS: 0, UNCLEAR: 1, GENUINE: 2}
_UNREAD = 0.5  # a model is not given another column, or one text alone, so these count half


def group_order(findings: pd.DataFrame) -> list[str]:
    """The suspects first, and within a verdict by what they are worth to a model."""
    unread = findings["family"].isin(("column", "one text"))
    table = findings.assign(
        tier=findings["verdict"].map(_TIERS),
        worth=-findings["worth"].fillna(0) * (1 - _UNREAD * unread),
    )
    return list(table.sort_values(["tier", "worth"], kind="stable")["group"].unique())
