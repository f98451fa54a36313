"""The test that needs no finding: a row keeps its words, and takes all else from another label."""

from collections import Counter
from functools import cache

import numpy as np
import pandas as pd

from huaslim.attention.frequencies import rare_in
from huaslim.data.editing import Row, merged
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.family import GENUINE, SAMPLE_ROWS
from huaslim.shortcuts.finder.families.rest import REST, Skeleton, reformed
from huaslim.shortcuts.finder.table import MEASURED, editors, is_held
from huaslim.shortcuts.stress.edits import Case, StressTest, roles
from huaslim.shortcuts.stress.model_under_test import rows_in

_DRAWS = 5  # of which the donor nearest in length is taken, so that little has to be squeezed in
_OF_CASE = ("[words in capitals]", "[no capitals]")


def rest_swap(
    findings: pd.DataFrame, train: Examples, sample: Examples, language: str
) -> list[StressTest]:
    """The control takes it from a row of its own label. What is marked genuine stays as it is."""
    if (role := roles(findings)[REST]) == "genuine":
        return []
    is_kept = (findings["verdict"] == GENUINE) | is_held(findings)
    genuine = findings[is_kept & ~findings["kind"].isin((*MEASURED, "rest"))]
    recased, of_ends = not genuine["feature"].isin(_OF_CASE).any(), genuine["family"] == "spacing"
    # A genuine word needs no keeping, and would then keep its case too.
    is_plain = genuine["kind"].isin(WORDED) & genuine["feature"].str.replace(" ", "").str.isalpha()
    kept = editors(genuine[~genuine["feature"].isin(_OF_CASE) & ~is_plain], findings).values()
    seen = train.sample(SAMPLE_ROWS, 0)
    texts, is_made_up = (text for field in seen.texts for text in field), rare_in(language, 0)
    counts = Counter(word for text in texts for word in {*map(str.lower, Skeleton.of(text).words)})

    @cache
    def skeleton(text: str) -> Skeleton:
        """Letters that are no word of the language, nor of these texts, are a code."""
        spans = merged(text, (span for editor in kept for span in editor.found(text)))
        return Skeleton.of(text, lambda word: counts[word] > 1 or not is_made_up(word), spans)

    random, rows, labels = np.random.default_rng(0), rows_in(seen), np.array(seen.labels)
    by_label = {label: np.flatnonzero(labels == label) for label in seen.classes}

    def given(row: Row, label: str, anchored: bool) -> Row:
        drawn = (rows[place] for place in random.choice(by_label[label], _DRAWS))
        donor = min(
            drawn, key=lambda own: (own == row, abs(sum(map(len, own)) - sum(map(len, row))))
        )
        new = (
            reformed(*map(skeleton, pair), anchored=anchored, recased=recased)
            for pair in zip(row, donor, strict=True)
        )
        return tuple(map(like_saved, map(tidy, new), row) if of_ends.any() else new)

    cases = []
    for place, (row, label) in enumerate(zip(rows_in(sample), sample.labels, strict=True)):
        if label in by_label and (others := [other for other in by_label if other != label]):
            # A model may find a number by its place, or by the word before it.
            anchored, other = bool(random.integers(2)), others[random.integers(len(others))]
            cases.append(Case(place, given(row, other, anchored), given(row, label, anchored)))
    return [StressTest(REST, "exchange", role, cases)]
