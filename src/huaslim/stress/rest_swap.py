"""The test that needs no finding: a row keeps its words, and takes all else from another label."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from huaslim.attention.frequencies import rare_in
from huaslim.data.editing import Row, merged
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.findings.families.family import SAMPLE_ROWS
from huaslim.findings.families.rest import Skeleton, reformed
from huaslim.findings.groups import MEASURED, REST, Feature, Group, features_of, with_features
from huaslim.findings.matching import editors
from huaslim.stress.edits import Case, StressTest

_DRAWS = 5  # of which the donor nearest in length is taken, so that little has to be squeezed in
_OF_CASE = (
    "[words in capitals]",
    "[no capitals]",
    "[Title Case]",
    "[Title Case but for short words]",
)


def _to_keep(feature: Feature) -> Feature | None:
    """A genuine word needs no keeping, and would then keep its case too."""
    is_plain = feature.is_worded and feature.name.replace(" ", "").isalpha()
    return None if is_plain or feature.name in _OF_CASE else feature


def rest_swap(
    groups: Sequence[Group], train: Examples, sample: Examples, language: str
) -> list[StressTest]:
    """The control takes it from a row of its own label. What is marked genuine stays as it is."""
    if any(group.name == REST and group.is_genuine for group in groups):
        return []
    genuine = [
        g
        for g in groups
        if (g.is_genuine or g.holds_elsewhere) and g.kind not in (*MEASURED, "rest")
    ]
    recased = not any(feature.name in _OF_CASE for feature in features_of(genuine))
    keeps_ends = any(group.family == "spacing" for group in genuine)
    kept = editors(with_features(genuine, _to_keep), groups).values()
    seen = train.sample(SAMPLE_ROWS, 0)
    texts = (text for field in seen.texts for text in field)
    is_made_up = rare_in(language, 0)
    counts = Counter(word for text in texts for word in {*map(str.lower, Skeleton.of(text).words)})

    @cache
    def skeleton(text: str) -> Skeleton:
        """Letters that are no word of the language, nor of these texts, are a code."""
        spans = merged(text, (span for editor in kept for span in editor.found(text)))
        return Skeleton.of(text, lambda word: counts[word] > 1 or not is_made_up(word), spans)

    random, rows, labels = np.random.default_rng(0), seen.rows, np.array(seen.labels)
    by_label = {label: np.flatnonzero(labels == label) for label in seen.classes}

    def given(row: Row, label: str, anchored: bool) -> Row:
        drawn = (rows[place] for place in random.choice(by_label[label], _DRAWS))
        donor = min(
            drawn, key=lambda each: (each == row, abs(sum(map(len, each)) - sum(map(len, row))))
        )
        new = (
            reformed(*map(skeleton, pair), anchored=anchored, recased=recased)
            for pair in zip(row, donor, strict=True)
        )
        return tuple(map(like_saved, map(tidy, new), row) if keeps_ends else new)

    cases = []
    for place, (row, label) in enumerate(zip(sample.rows, sample.labels, strict=True)):
        if label in by_label and (others := [other for other in by_label if other != label]):
            # A model may find a number by its place, or by the word before it.
            anchored, other = bool(random.integers(2)), others[random.integers(len(others))]
            cases.append(Case(place, given(row, other, anchored), given(row, label, anchored)))
    return [StressTest(REST, "exchange", True, cases)]
