"""The longest and the shortest quarter of the texts."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.editing import Change, Row
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.words import count_words
from huaslim.finder.families.family import Corpus, Editor, Family, as_columns

LONG, SHORT = "[long]", "[short]"
_MOST_COPIES = 30


def _lengths(texts: list[str]) -> Array:
    return np.array(list(map(count_words, texts)))


class _LengthEditor(Editor):
    """Saying a text again makes it longer and says nothing new. Cutting it would lose evidence."""

    def _repeated(self, row: Row, words: float) -> list[Change]:
        text = row[self.side]
        copies = min(math.ceil(words / max(count_words(text), 1)), _MOST_COPIES) - 1
        more = f" {text}" * copies
        return [Change(self.side, len(text), len(text), more, control="none")] if copies > 0 else []

    def _threshold(self, feature: str) -> float:
        return float(self.findings["threshold"][self.findings["feature"] == feature].max())

    def remove(self, row: Row) -> list[Change]:
        shortest = self._threshold(SHORT)
        is_short = count_words(row[self.side]) <= shortest
        return self._repeated(row, 2 * shortest) if is_short else []

    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        words = count_words(donor[self.side])
        return self._repeated(row, words) if words >= self._threshold(LONG) else []


class Length(Family):
    name = "length"
    lean = 9
    reason = "how long the text is, not what it says"
    editor = _LengthEditor

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        cuts = np.quantile(_lengths(corpus.texts), [0.75, 0.25], method="nearest")
        return [
            {"feature": feature, "kind": "length", "group": "length", "threshold": float(cut)}
            for feature, cut in zip((LONG, SHORT), cuts, strict=True)
        ]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        lengths = _lengths(examples.texts[FIELDS.index(findings["field"].iloc[0])])
        cuts = zip(findings["feature"], findings["threshold"], strict=True)
        return as_columns(
            [lengths >= cut if name == LONG else lengths <= cut for name, cut in cuts]
        )
