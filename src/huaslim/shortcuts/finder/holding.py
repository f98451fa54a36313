"""Shortcuts whose tie to the label holds in every source and in the labelled new rows.

Links in spam are such a case. They may be evidence, so they are listed to review and not removed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import merged
from huaslim.data.examples import OTHER_COLUMN, Examples
from huaslim.data.scores import auc_by_row
from huaslim.data.splits import first_alike
from huaslim.methods.linear import fit_predict, out_of_fold
from huaslim.shortcuts.finder.editor import Editor
from huaslim.shortcuts.finder.elsewhere import source_columns
from huaslim.shortcuts.finder.families.family import SAMPLE_ROWS, SPURIOUS, UNCLEAR
from huaslim.shortcuts.finder.families.parts import part_features
from huaslim.shortcuts.finder.families.rest import REST, Skeleton
from huaslim.shortcuts.finder.table import MEASURED, editors, is_held, presence, with_rest

_CLEARLY = 2  # standard errors
_MOST_CHARACTERS = 2_000  # of a group in one text


def with_holding(findings: pd.DataFrame, train: Examples, new: Examples | None) -> pd.DataFrame:
    """With `holds_in`. `new` has the labelled rows, if there are any.

    A column that is named `source` is taken at its word.
    """
    known = np.flatnonzero(new.label_ids(train.classes) >= 0 if new else [])
    new = new.take(known).sample(SAMPLE_ROWS, 0) if new and len(known) >= SMALLEST_GROUP else None
    if "source" not in train.extras and "source" in source_columns(train):
        train = train.with_extra("source", train.extras[f"{OTHER_COLUMN}source"])
    where = ["every source"] * ("source" in train.extras) + ["the labelled new rows"] * bool(new)
    if not where:
        return findings
    train = train.sample(SAMPLE_ROWS, 0)
    rows, findings = train + new if new else train, findings.copy()
    findings.loc[is_held(findings) & (findings["kind"] != "rest"), "verdict"] = SPURIOUS
    findings["holds_in"] = ""
    is_open = (findings["verdict"] == SPURIOUS) & ~findings["by_user"] & (findings["source"] == "")
    is_open &= ~findings["kind"].isin(("column", "alone", "rest"))
    for name in findings["group"][is_open].unique():
        own = findings[findings["group"] == name]
        if _holds(_features(own, findings, rows), train, new):
            findings.loc[own.index, ["verdict", "holds_in"]] = UNCLEAR, " and ".join(where)
    kept = editors(
        findings[is_held(findings) & ~findings["kind"].isin(MEASURED)], findings
    ).values()

    def rest(text: str) -> str:
        spans = merged(
            text, (span for each in kept if not each.rewrites for span in each.found(text))
        )
        return "a".join(Skeleton.of(text, kept=spans).gaps)

    if _holds(_characters(rest, rows.texts[-1]), train, new):
        findings = with_rest(findings, train.classes[0])
        findings.loc[findings["group"] == REST, "holds_in"] = " and ".join(where)
    return findings


def _features(own: pd.DataFrame, every: pd.DataFrame, rows: Examples) -> Any:
    """All that a model could read of the group, and nothing else."""
    if (kind := own["kind"].iloc[0]) == "part":
        return part_features(own["feature"].iloc[0], every, rows.texts[0])
    (editor,) = editors(own, every).values()
    if kind in MEASURED or editor.rewrites or editor.redresses:
        return presence(own, rows).tocsr()
    return _characters(lambda text: _inside(editor, text), rows.texts[editor.side])


def _inside(editor: Editor, text: str) -> str:
    return " ".join(f"\0{text[start:end]}" for start, end in editor.found(text))


def _characters(part_of: Callable[[str], str], texts: list[str]) -> Any:
    vectorizer = HashingVectorizer(analyzer="char", ngram_range=(1, 4), n_features=2**12)
    return vectorizer.transform([part_of(text)[:_MOST_CHARACTERS] for text in texts])


def _holds(features: Any, train: Examples, new: Examples | None) -> bool:
    """A model of it, trained elsewhere, must point the right way in every place, and keep half of
    its usual lead in most. It may be rare in one, as links are in some spam."""
    labels, classes, old = train.label_ids(), len(train.classes), features[: len(train)]
    places = (
        [(np.ones(len(train), dtype=bool), features[len(train) :], new.label_ids(train.classes))]
        if new
        else []
    )
    if "source" in train.extras:
        sources = pd.Series(train.extras["source"])
        sources = sources.where(sources.map(sources.value_counts()) >= SMALLEST_GROUP, "")
        masks = [(sources == name).to_numpy() for name in sources.unique()]
        if len(masks := [own for own in masks if own.sum() >= SMALLEST_GROUP]) < 2:
            return False
        places += [(~own, old[own], labels[own]) for own in masks]
    leads = []
    for seen, asked, gold in places:
        lead = _lead(fit_predict(old[seen], labels[seen], asked, classes), gold)
        if lead.mean() <= (error := lead.std() / np.sqrt(len(lead))):
            return False
        leads.append(lead.mean() * (lead.mean() > _CLEARLY * error))
    usual = _lead(out_of_fold(old, labels, first_alike(train.texts[0]), classes, 3), labels).mean()
    return bool(np.mean(np.array(leads) > max(usual / 2, 0)) >= 0.5)


def _lead(scores: Array, labels: Array) -> Array:
    """The AUC less a half, by row. Where all rows have one label, nothing can be seen."""
    if len(present := np.unique(labels)) < 2:
        return np.zeros(len(labels))
    return np.asarray(np.mean([auc_by_row(scores[:, y], labels == y) for y in present], 0) - 0.5)
