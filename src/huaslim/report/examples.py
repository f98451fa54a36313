"""Short excerpts of the user's texts, with a feature or an edit highlighted."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from huaslim.core.messages import shortened
from huaslim.data.editing import Row, Span
from huaslim.data.examples import Examples
from huaslim.data.words import UNSPACED
from huaslim.findings.groups import Feature, Group, features_of
from huaslim.findings.matching import editor_of, editors, evidence_words, presence

_PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+|\s+")
_LEAD, _SHOWN, _LONGEST = 16, 90, 60  # pieces before the first change, pieces in all, characters
_TRIED = 20  # rows, to find one in which the group's edit takes in the feature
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
        first = [dots] if start else []
        last = [dots] if len(pieces) > _SHOWN else []
        return first + [part for part in parts if part.text] + last

    return (
        side(first, [(tag, low, high) for tag, low, high, _, _ in steps]),
        side(second, [(tag, low, high) for tag, _, _, low, high in steps]),
    )


def excerpts(groups: Sequence[Group], train: Examples) -> dict[Feature, list[Excerpt]]:
    """For each feature: two training rows of its label and one of another, where there are.

    A highlight is what the group's editor would remove there, so that a mark does what was shown.
    """
    features, random = features_of(groups), np.random.default_rng(0)
    present = presence(features, train)
    labels = np.array(train.labels)
    uses = np.zeros(len(train))
    whole, evidence = editors(groups, groups), evidence_words(groups)
    rows_of = dict(zip(features, np.split(present.indices, present.indptr[1:-1]), strict=False))

    def highlight(group: Group, feature: Feature, text: str) -> Span | None:
        if not (places := editor_of(Group("", (feature,)), evidence).found(text)):
            return (0, 0) if not (feature.is_worded or group.family == "boilerplate") else None
        editor = whole[group.name]
        cuts = editor.found(text) if editor.rewrites else editor.spans(text)
        return next((cut for cut in cuts for a, b in places if cut[0] < b and a < cut[1]), None)

    found: dict[Feature, list[Excerpt]] = {}
    for group, feature in [(g, f) for g in groups for f in g.features]:
        rows, texts = random.permutation(rows_of[feature]), train.texts[feature.side]
        rows, found[feature] = rows[np.argsort(uses[rows], kind="stable")], []
        for agrees, most in ((True, 2), (False, 1)):
            tried = rows[(labels[rows] == feature.label) == agrees][:_TRIED]
            shown = (
                (row, span) for row in tried if (span := highlight(group, feature, texts[row]))
            )
            for row, span in islice(shown, most):
                uses[row] += 1
                found[feature].append(_excerpt(labels[row], texts[row], *span))
    return found


def _excerpt(label: str, text: str, start: int, end: int) -> Excerpt:
    end = min(end, start + _MOST_HIGHLIGHTED)
    first = max(start - _AROUND, 0)
    last = end + _AROUND * (1 if start else 2)
    before, after = text[first:start], text[end:last]
    before = f"...{before}" if first else before
    after = f"{after}..." if text[last:] else after
    return Excerpt(str(label), before, text[start:end], after)
