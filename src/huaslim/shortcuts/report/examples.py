"""Short excerpts of the user's texts, with a feature or an edit highlighted."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import regex

from huaslim.core.messages import shortened
from huaslim.data.editing import Row
from huaslim.data.words import UNSPACED
from huaslim.shortcuts.finder.editor import Editor
from huaslim.shortcuts.finder.table import editors, feature_editors
from huaslim.shortcuts.stress.examination import Examiner

_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+|\s+")
_LEAD, _SHOWN, _LONGEST = 16, 90, 60  # pieces before the first change, pieces in all, characters
_AROUND, _MOST_HIGHLIGHTED = 70, 160  # characters


class Stretch(NamedTuple):
    text: str
    is_changed: bool


class Excerpt(NamedTuple):
    label: str
    before: str
    feature: str
    after: str


def contrast(before: Row, after: Row) -> tuple[list[Stretch], list[Stretch]]:
    first, second = (_PIECE.findall(" // ".join(row)) for row in (before, after))
    parting = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    start = max(next(parting, min(len(first), len(second))) - _LEAD, 0) if first != second else 0
    # Compared over more than is shown, so that a shifted end does not pass for a change.
    first, second = first[start : start + 10 * _SHOWN], second[start : start + 10 * _SHOWN]
    steps = SequenceMatcher(str.isspace, first, second, autojunk=False).get_opcodes()

    def side(pieces: list[str], spans: list[tuple[str, int, int]]) -> list[Stretch]:
        shown = [shortened(piece, _LONGEST) for piece in pieces[:_SHOWN]]
        parts = [Stretch("".join(shown[low:high]), tag != "equal") for tag, low, high in spans]
        dots = Stretch("...", False)
        first, last = [dots] if start else [], [dots] if len(pieces) > _SHOWN else []
        return first + [part for part in parts if part.text] + last

    return (
        side(first, [(tag, low, high) for tag, low, high, _, _ in steps]),
        side(second, [(tag, low, high) for tag, _, _, low, high in steps]),
    )


def excerpts(examiner: Examiner, groups: Sequence[str] | None = None) -> dict[int, list[Excerpt]]:
    """For each finding: two training rows of its label and one of another, where there are.

    For the findings of some `groups`, a highlight takes in all that the group would remove there.
    """
    train, present, random = examiner.train, examiner.present, np.random.default_rng(0)
    labels, uses = np.array(train.labels), np.zeros(len(train))
    findings, found = examiner.findings.reset_index(drop=True), {}
    own = findings if groups is None else findings[findings["group"].isin(groups)]
    whole = {} if groups is None else editors(own, findings)
    for place, label, group, editor in zip(
        own.index, own["label"], own["group"], feature_editors(own, findings), strict=True
    ):
        rows = random.permutation(
            present.indices[present.indptr[place] : present.indptr[place + 1]]
        )
        rows = rows[np.argsort(uses[rows], kind="stable")]
        agrees = labels[rows] == label
        chosen = [*rows[agrees][:2], *rows[~agrees][:1]]
        uses[chosen] += 1
        texts = train.texts[editor.side]
        found[place] = [_excerpt(labels[n], texts[n], editor, whole.get(group)) for n in chosen]
    return found


def _excerpt(label: str, text: str, editor: Editor, group: Editor | None) -> Excerpt:
    start, end = next(iter(editor.spans(text) or editor.found(text)), (0, 0))
    around = (span for span in (group.spans(text) if group else ()) if span[0] <= start < span[1])
    start, end = next(around, (start, end))
    end = min(end, start + _MOST_HIGHLIGHTED)
    first, last = max(start - _AROUND, 0), end + _AROUND * (1 if start else 2)
    before, after = text[first:start], text[end:last]
    before, after = f"...{before}" if first else before, f"{after}..." if text[last:] else after
    return Excerpt(str(label), before, text[start:end], after)
