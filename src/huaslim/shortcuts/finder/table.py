"""The table of findings: its columns, its file, and which rows have each finding."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.data.editing import Phrases
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import split_words
from huaslim.shortcuts.finder.editor import WORDED, Editor
from huaslim.shortcuts.finder.families import FAMILIES
from huaslim.shortcuts.finder.families.family import GENUINE, SPURIOUS, UNCLEAR
from huaslim.shortcuts.finder.families.form import PATTERNS
from huaslim.shortcuts.finder.families.rest import REST

UNEDITED = ("part", "alone", "column")  # kinds that no edit can change
MEASURED = ("length", "overlap", *UNEDITED)  # kinds that stand nowhere in a text
COLUMNS = {
    "feature": str,
    "label": str,
    "field": str,
    "kind": str,  # word, phrase, lines, pattern, sentence, template, form, value, set, MEASURED
    "family": str,
    "group": str,
    "verdict": str,
    "reason": str,
    "by_user": bool,  # the verdict is the user's
    "minor": bool,  # spurious in kind, but it tells too little of the label to be listed so
    "only_evidence": bool,  # its rows have next to no other word for their label
    "score": float,  # standard errors above the label's share
    "worth": float,  # the share of the label's entropy that the group accounts for
    "rows": int,  # training rows with the feature
    "share": float,  # of those, the share with the label
    "prior": float,  # the label's share of all rows
    "q_value": float,
    "source": str,  # the one source in which it goes with the label
    "new_ratio": float,  # its rate in new texts over its rate here, where that differs much
    "new_rate": float,  # the share of the new texts that have it
    "holds_in": str,  # "every source" or the like, where its tie to the label is seen there too
    "threshold": float,  # where overlap or length was cut
    "pattern": str,  # the regular expression that finds boilerplate or a form
}
_BLANKS: dict[str, Any] = {"group": "", "reason": "", "pattern": "", "verdict": UNCLEAR}
_BLANKS |= {"by_user": False, "minor": False, "only_evidence": False, "source": "", "holds_in": ""}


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
    if "only_evidence" not in findings:  # earlier releases had judged each word already
        findings["only_evidence"] = True
    findings = complete(findings)
    # Earlier releases stored patterns for the same forms that took quadratic time.
    current = findings["feature"].map(PATTERNS).where(findings["kind"] == "form")
    return findings.assign(pattern=current.fillna(findings["pattern"]).astype(str))


def ranked(findings: pd.DataFrame) -> pd.DataFrame:
    findings = findings.drop(columns="rank", errors="ignore").reset_index(drop=True)
    findings.insert(0, "rank", np.arange(1, len(findings) + 1))
    return findings


def with_rest(findings: pd.DataFrame, label: str) -> pd.DataFrame:
    """With a finding for everything but the words, so that it can be shown and marked."""
    if (findings["group"] == REST).any():
        return findings
    own = {"feature": f"[{REST.lower()}]", "group": REST, "kind": "rest", "family": "rest"}
    own |= {"reason": "the model leans on it, and on no one part of it alone", "label": label}
    row = pd.DataFrame([own]).assign(field=FIELDS[0], rows=0, score=0, share=0, prior=0)
    return ranked(pd.concat([findings, complete(row)]))


def is_held(findings: pd.DataFrame) -> pd.Series:
    """What would be a shortcut, had its tie to the label not held elsewhere."""
    return (findings["holds_in"] != "") & (findings["verdict"] == UNCLEAR)


def names_its_label(findings: pd.DataFrame) -> pd.Series:
    """As "nurse" does in a text labelled nurse. That is evidence."""

    def names(feature: str, label: str) -> bool:
        words = split_words(label.replace("_", " "))
        return any(map(str.isalpha, words)) and {*words} <= {*split_words(feature)}

    own = findings["feature"].combine(findings["label"], names).astype(bool)
    return own & findings["kind"].isin((*WORDED, "pattern"))


def trained_against(findings: pd.DataFrame) -> pd.DataFrame:
    """The shortcuts that stand in the text, and a length or an overlap that the user has named.

    A pair's minor words count too, since they add up.
    """
    named = findings["by_user"] & findings["kind"].isin(("length", "overlap"))
    adds_up = findings["minor"] & ~findings["by_user"] & (findings["family"] == "words")
    suspect = (findings["verdict"] == SPURIOUS) | adds_up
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
    """One for each group that can be edited. `every` finding tells them what to leave alone."""
    evidence = _evidence(every)

    def of_each(own: pd.DataFrame, genuine: list[Editor]) -> dict[str, Editor]:
        return {
            str(name): FAMILIES[members["family"].iloc[0]].editor(members, evidence, genuine)
            for name, members in own.groupby("group", sort=False)
        }

    kept = every[(every["verdict"] == GENUINE) & every["by_user"] & ~every["kind"].isin(MEASURED)]
    kept = kept[~kept["group"].isin(findings["group"])]  # what is genuine is tested too
    return of_each(findings[~findings["kind"].isin(UNEDITED)], [*of_each(kept, []).values()])


def feature_editors(findings: pd.DataFrame, every: pd.DataFrame) -> Iterator[Editor]:
    """One for each finding alone, to show where it stands."""
    evidence = _evidence(every)
    for place, family in enumerate(findings["family"]):
        yield FAMILIES[family].editor(findings.iloc[place : place + 1], evidence)


def _evidence(findings: pd.DataFrame) -> frozenset[str]:
    words = findings[(findings["kind"] == "word") & (findings["verdict"] != SPURIOUS)]
    return frozenset(words["feature"][words["family"] == "words"])


def finder_beta(findings: pd.DataFrame, examples: Examples, top: int) -> Array:
    """HuaSLIM's beta from these findings: each label's top suspects, the strongest counting 1."""
    suspects = trained_against(findings).groupby("label").head(top)
    strongest = suspects.groupby("label")["score"].transform("max")
    weights = np.where(suspects["by_user"], 1, suspects["score"] / strongest)
    points_to = suspects["label"].to_numpy()[:, None] == np.array(examples.classes)
    by_class = presence(suspects, examples) @ (weights[:, None] * points_to)
    return np.asarray(by_class[np.arange(len(examples)), examples.label_ids()])


def group_order(findings: pd.DataFrame) -> list[str]:
    """The shortcuts first, and within a verdict by what they tell of the label."""
    unread = findings["family"].isin(("column", "one text"))  # no model is given either
    table = findings.assign(
        tier=findings["verdict"].map({SPURIOUS: 0, UNCLEAR: 1, GENUINE: 2}),
        unread=unread,
        worth=-findings["worth"].fillna(0),
    )
    return list(table.sort_values(["tier", "unread", "worth"], kind="stable")["group"].unique())
