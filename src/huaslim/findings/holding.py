"""Shortcuts whose tie to the label holds in every source and in the labelled new rows.

Links in spam are such a case. They may be evidence, so they are listed to review and not removed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import merged
from huaslim.data.examples import OTHER_COLUMN, Examples
from huaslim.data.scores import mean_auc_by_row
from huaslim.data.splits import first_alike
from huaslim.findings.editor import Editor
from huaslim.findings.elsewhere import source_columns
from huaslim.findings.families.family import SAMPLE_ROWS
from huaslim.findings.families.parts import part_features
from huaslim.findings.families.rest import Skeleton
from huaslim.findings.groups import MEASURED, REST, UNREAD, Group, ranked, with_rest
from huaslim.findings.matching import editors, presence
from huaslim.methods.linear import fit_predict, out_of_fold

_CLEARLY = 2  # standard errors
_MOST_CHARACTERS = 2_000  # of a group in one text


def with_holding(groups: list[Group], train: Examples, new: Examples | None) -> list[Group]:
    """With `holds_in`. `new` has the labelled rows, if there are any.

    A column that is named `source` is taken at its word.
    """
    known = np.flatnonzero(new.label_ids(train.classes) >= 0 if new else [])
    new = new.take(known).sample(SAMPLE_ROWS, 0) if new and len(known) >= SMALLEST_GROUP else None
    if "source" not in train.extras and "source" in source_columns(train):
        train = train.with_extra("source", train.extras[f"{OTHER_COLUMN}source"])
    at_hand = {"every source": "source" in train.extras, "the labelled new rows": bool(new)}
    if not (where := [place for place in at_hand if at_hand[place]]):
        return groups
    train, places = train.sample(SAMPLE_ROWS, 0), " and ".join(where)
    rows = train + new if new else train
    groups = [g.with_evidence(holds_in="") for g in groups]

    def holds(group: Group) -> bool:
        is_open = group.is_shortcut and not group.mark and group.kind not in UNREAD
        is_open &= not all(feature.source for feature in group.features)
        return is_open and _holds(_readable(group, groups, rows), train, new)

    groups = [group.with_evidence(holds_in=places) if holds(group) else group for group in groups]
    holding = [group for group in groups if group.holds_elsewhere and group.kind not in MEASURED]
    kept = [editor for editor in editors(holding, groups).values() if not editor.rewrites]

    def rest(text: str) -> str:
        spans = merged(text, (span for editor in kept for span in editor.found(text)))
        return "a".join(Skeleton.of(text, kept=spans).gaps)

    if _holds(_characters(rest, rows.texts[-1]), train, new):
        groups = with_rest(groups, train.classes[0])
        groups = [g.with_evidence(holds_in=places) if g.name == REST else g for g in groups]
    return ranked(groups)


def _readable(group: Group, every: Sequence[Group], rows: Examples) -> Any:
    """All that a model could read of the group, and nothing else."""
    if group.kind == "part":
        return part_features(group.features[0].name, every, rows.texts[0])
    (editor,) = editors([group], every).values()
    if group.kind in MEASURED or editor.rewrites or editor.is_outer_spacing:
        return presence(group.features, rows).tocsr()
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
    places = []
    if new:
        every = np.ones(len(train), dtype=bool)
        places.append((every, features[len(train) :], new.label_ids(train.classes)))
    if "source" in train.extras:
        sources = pd.Series(train.extras["source"])
        sources = sources.where(sources.map(sources.value_counts()) >= SMALLEST_GROUP, "")
        masks = [(sources == name).to_numpy() for name in sources.unique()]
        if len(masks := [mask for mask in masks if mask.sum() >= SMALLEST_GROUP]) < 2:
            return False
        places += [(~mask, old[mask], labels[mask]) for mask in masks]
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
    return mean_auc_by_row(scores, labels) - 0.5 if np.ptp(labels) else np.zeros(len(labels))
