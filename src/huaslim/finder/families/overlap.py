"""For pairs: the quarters with the most and the least of the second text in the first."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.editing import Change, Row
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.finder.families.family import BOTH, Corpus, Editor, Family, as_columns

HIGH, LOW = "[high overlap]", "[low overlap]"
# Words that claim nothing, in the manner of the tautologies of Naik et al. (2018).
_FILLER = (
    "well indeed anyway besides meanwhile furthermore moreover incidentally basically frankly "
    "honestly naturally obviously clearly overall altogether essentially literally generally "
    "plainly simply truly actually surely certainly additionally likewise thus hence okay"
)


def _words(text: str) -> set[str]:
    return {word for word in split_words(text) if word[0].isalnum()}


def _overlap(row: Row) -> float:
    second = _words(row[1])
    return len(second & _words(row[0])) / max(len(second), 1)


def _overlaps(examples: Examples) -> Array:
    return np.array(list(map(_overlap, zip(*examples.texts, strict=True))))


class _OverlapEditor(Editor):
    def transplant(self, row: Row, donor: Row, random: np.random.Generator) -> list[Change]:
        """Filler in both texts raises the overlap, and in the second alone lowers it."""
        now, wanted, size = _overlap(row), _overlap(donor), len(_words(row[1]))
        room = 1 - wanted if wanted > now else wanted
        count = math.ceil(size * abs(wanted - now) / max(room, 1e-9))
        if not (filler := "".join(f" {word}" for word in _FILLER.split()[:count])):
            return []
        first, second = (len(text) for text in row)
        # The control has the filler in the first text alone, which leaves the overlap as it was.
        in_first = Change(0, first, first, filler, control="same" if wanted > now else "only")
        return [in_first, Change(1, second, second, filler, control="none")]


class Overlap(Family):
    name = "overlap"
    lean = 9
    reason = "how many words the texts share, not how they relate"
    editor = _OverlapEditor

    def propose(self, corpus: Corpus) -> list[dict[str, Any]]:
        if corpus.side == 0:
            return []
        cuts = np.quantile(_overlaps(corpus.examples), [0.75, 0.25], method="nearest")
        return [
            {
                "feature": name,
                "kind": "overlap",
                "group": "overlap",
                "field": BOTH,
                "threshold": cut,
            }
            for name, cut in zip((HIGH, LOW), cuts.tolist(), strict=True)
        ]

    def has(self, findings: pd.DataFrame, examples: Examples) -> sparse.sparray:
        shares, cuts = (
            _overlaps(examples),
            zip(findings["feature"], findings["threshold"], strict=True),
        )
        return as_columns([shares >= cut if name == HIGH else shares <= cut for name, cut in cuts])
