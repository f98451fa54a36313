"""Long rows as several that each fit the encoder."""

from dataclasses import dataclass, replace

import numpy as np

from huaslim.core.ragged import Array, bounds_of
from huaslim.tokens.tokens import SPECIAL, Tokens

_PRIME, _MULTIPLIER = 1_000_003, 7_919


@dataclass(frozen=True)
class Windows:
    tokens: Tokens
    owners: Array  # each window's row, in order

    @classmethod
    def of(cls, whole: Tokens, most: int) -> "Windows":
        """From rows that were not cut. A row within the limit is its own one window."""
        parts = [
            [np.arange(length)] if length <= most else _places(whole, row, most)
            for row, length in enumerate(whole.lengths)
        ]
        owners = np.repeat(np.arange(len(whole)), [len(own) for own in parts])
        pieces = [whole.bounds[row] + each for row, own in enumerate(parts) for each in own]
        places = np.concatenate([np.arange(0), *pieces])
        tokens = whole.gathered(owners, places, bounds_of(np.array(list(map(len, pieces)), int)))
        return cls(replace(tokens, truncated=np.zeros(len(owners), dtype=bool)), owners)

    def within(self, budget: int, *, staggered: bool = False) -> "Windows":
        """As many of each row's windows as the tokens allow, evenly spaced, and at least one.

        Staggered, each row starts at another window, so that no part of the texts goes unread.
        """
        counts = np.bincount(self.owners)
        place, count = (
            np.arange(len(self.owners)) - bounds_of(counts)[self.owners],
            counts[self.owners],
        )
        for most in range(int(counts.max(initial=1)), 0, -1):
            kept = (place + staggered * self.owners) * most % count < most
            if self.tokens.lengths[kept].sum() <= budget:
                break
        return Windows(self.tokens.take(np.flatnonzero(kept)), self.owners[kept])

    def mean(self, values: Array) -> Array:
        """[windows, columns] to [rows, columns]. A window counts by its length."""
        starts, lengths = bounds_of(np.bincount(self.owners))[:-1], self.tokens.lengths[:, None]
        return np.asarray(
            np.add.reduceat(values * lengths, starts) / np.add.reduceat(lengths, starts)
        )


def _places(whole: Tokens, row: int, most: int) -> list[Array]:
    """The longer text is cut up. The other stands in every window, in up to half of the room."""
    span = whole.span(row)
    fields = whole.fields[span]
    special = np.flatnonzero(fields == SPECIAL)
    other, text = sorted((np.flatnonzero(fields == side) for side in (0, 1)), key=len)
    fixed = np.concatenate([special, other[: (most - len(special)) // 2]])
    starts_word = whole.starts[span][text] > np.roll(whole.ends[span][text], 1)
    cuts = _cuts(whole.ids[span][text], starts_word, most - len(fixed))
    return [np.sort(np.concatenate([fixed, piece])) for piece in np.split(text, cuts)]


def _cuts(ids: Array, starts_word: Array, room: int) -> list[int]:
    """The words themselves decide where, so an edit leaves most windows as they were."""
    pair = ids.astype(np.int64) * _MULTIPLIER + np.roll(ids, 1)
    merit, cuts = pair * pair % _PRIME + _PRIME * starts_word, [0]
    while len(ids) - cuts[-1] > room:
        low = cuts[-1] + max(room // 2, 1)
        cuts.append(low + int(merit[low : cuts[-1] + room + 1].argmax()))
    return cuts[1:]
