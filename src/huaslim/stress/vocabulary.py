"""The held-out rows' words beside a model's answers, which say what is worth asking about."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, compress, zip_longest
from typing import NamedTuple

import numpy as np

from huaslim.core.arrays import Array
from huaslim.data.editing import Change, Phrases, Row, Span, changed, merged, occurrences, spaced
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.data.features import excess, label_counts
from huaslim.data.words import Words, dictionary_words, reading_words
from huaslim.findings.families.values import has_letters
from huaslim.findings.groups import MEASURED, WORDED, Group, features_of, is_in_name
from huaslim.findings.matching import editors
from huaslim.predictors.predictor import Predictor

_MOST_ROWS, _MOST_DONORS = 2_000, 400
_DONOR_ERRORS = 2  # standard errors. To pick a place by chance does no harm.
_COMMONEST, _PLACE_ERRORS, _MOST_PLACED = 50, 3.5, 4  # words, standard errors, and words again
_AGREEING = 0.8  # of the answers where a word is, if the model obeys it; other such words may clash
_MANY = 0.2  # of an answer's rows, so that a word for each label counts even if it is often absent
Cue = tuple[str, str]  # a word, and the answer that it goes with


class Insertion(NamedTuple):
    spelling: str
    place: int | float  # an index into the gaps between a text's words, or a share of the text

    def into(self, row: Row) -> Row:
        text, gaps = tidy(row[0]), [0]
        for word in reading_words(text):
            gaps.append(text.index(word, gaps[-1]) + len(word))
        place = self.place if isinstance(self.place, int) else int(self.place * len(gaps))
        gap = gaps[min(max(place, -len(gaps)), len(gaps) - 1)]
        return (like_saved(text[:gap] + spaced(self.spelling, text, gap) + text[gap:], row[0]),)


class Vocabulary:
    """It leaves out what has a mark or a test of its own, and a word that names its label."""

    def __init__(self, rows: Examples, model: Predictor, groups: Sequence[Group]) -> None:
        reserved = [g for g in groups if g.mark or g.is_shortcut or g.holds_elsewhere]
        finders = editors((g for g in reserved if g.kind not in MEASURED), groups).values()
        self._finders = [editor for editor in finders if not editor.rewrites]
        rows = rows.sample(_MOST_ROWS, 0)
        self.rows, self.answers = rows.rows, model.predict(rows.rows)
        self._labels, self._ids = np.unique(self.answers, return_inverse=True)
        self._words = Words.of(
            [tidy(self.without_reserved(row)[0]) for row in self.rows], dictionary_words
        )
        self._columns = {word: column for column, word in enumerate(self._words.vocabulary)}
        self._presence = self._words.presence().tocsc()
        self._counts = label_counts(self._presence, self._ids, len(self._labels))
        names = {group.name for group in reserved}
        found = features_of(group for group in groups if group.name not in names)
        found = [each for each in found if each.kind in (*WORDED, "sentence")]
        self._from_training = [(f.name, f.label) for f in sorted(found, key=lambda f: -f.score)]

    def reserved_spans(self, text: str) -> list[Span]:
        return merged(text, (span for editor in self._finders for span in editor.found(text)))

    def without_reserved(self, row: Row) -> Row:
        return _cut(row, self.reserved_spans(tidy(row[0])))

    def without(self, words: Phrases, row: Row) -> Row:
        if not (spans := words.spans(text := tidy(row[0]))):
            return row
        kept = self.reserved_spans(text)
        return _cut(row, [(a, b) for a, b in spans if not any(a < y and x < b for x, y in kept)])

    def _having(self, word: str) -> Array:
        if word in self._columns:
            return np.asarray(self._presence[:, [self._columns[word]]].indices)
        return np.asarray(Phrases([word]).presence([row[0] for row in self.rows]).indices)

    def rows_with(self, word: str, answer: str) -> list[Row]:
        return [self.rows[row] for row in self._having(word) if self.answers[row] == answer]

    def insertions(self, word: str, answer: str) -> list[Insertion]:
        """As the word stands in the rows with that answer. If one place or spelling goes with the
        answer more than the word does, only so, since the model may obey it in no other way."""
        rows = self._having(word)[:_MOST_DONORS]
        agrees = self.answers[rows] == answer
        if not agrees.any():
            return [Insertion(word, 0)]
        from_an_end, by_share = zip(
            *(_as_it_stands(word, tidy(self.rows[row][0])) for row in rows), strict=True
        )
        best, chosen = 0.0, list(compress(from_an_end, agrees))
        for found, keys in (
            (from_an_end, [each.place for each in from_an_end]),
            (by_share, [each.place for each in by_share]),
            (from_an_end, [each.spelling for each in from_an_end]),
        ):
            kinds = np.unique(keys, return_inverse=True)[1]
            hits, counts = np.bincount(kinds, agrees), np.bincount(kinds)
            # Two more rows that disagree keep a seldom used place from winning by luck.
            shares = hits / (counts + 2) * (excess(hits, counts, agrees.mean()) > _DONOR_ERRORS)
            if shares.max() > best:
                best = shares.max()
                chosen = list(compress(found, agrees & (kinds == shares.argmax())))
        return chosen

    def telling(self, most: int) -> list[Cue]:
        """Single words that go with a label in training, or with the model's answers here."""
        in_training = [each for each in self._from_training if each[0] in self._columns]
        return _in_turn(
            most, self.placed, in_training, self._by_answers(), self._by_answers(_AGREEING)
        )

    def seldom_contradicted(self, most: int) -> list[Cue]:
        """Words and phrases that the model may obey, since it seldom answers against them."""

        def agrees(word: str, label: str) -> bool:
            counts = self._counts[self._columns[word]] if word in self._columns else np.zeros(1)
            return (
                not counts.any()
                or counts[self._labels == label].sum() >= _AGREEING * counts.sum() - 1
            )

        in_training = [each for each in self._from_training if agrees(*each)]
        singles = [each for each in in_training if len(dictionary_words(each[0])) == 1]
        return _in_turn(most, self.placed, singles, in_training, self._by_answers(_AGREEING))

    def competing(self, cues: Sequence[Cue]) -> list[Cue]:
        """The words that many rows of an answer have. If each label has such words, they must go
        before another label's can be seen to overrule the rest."""
        return [
            (word, label)
            for word, label in cues
            if len(self.rows_with(word, label)) > _MANY * (self.answers == label).sum()
            and (word, label) not in self.placed
        ]

    def _by_answers(self, least_share: float = 0) -> list[Cue]:
        rows = self._counts.sum(1, keepdims=True)
        scores = excess(self._counts, rows, np.bincount(self._ids) / len(self._ids))
        scores = np.where((self._counts >= least_share * rows) & (rows > 1), scores, 0)
        order = np.argsort(-scores.max(1), kind="stable")[: (scores.max(1) > 0).sum()]
        return [(self._words.vocabulary[n], str(self._labels[scores[n].argmax()])) for n in order]

    @cached_property
    def placed(self) -> list[Cue]:
        """Common words whose case, or distance from an end or the middle, goes with the answer."""
        words, found = self._words, list[tuple[float, Cue]]()
        for column in np.argsort(-self._counts.sum(1), kind="stable")[:_COMMONEST]:
            spots = np.flatnonzero(words.ids == column)
            rows, firsts = np.unique(np.searchsorted(words.bounds, spots, "right") - 1, True)
            prior = np.bincount(self._ids[rows], minlength=len(self._labels)) / len(rows)
            before = spots[firsts] - words.bounds[rows]
            after = words.bounds[rows + 1] - spots[firsts]
            word = words.vocabulary[column]
            has_capitals = np.array([word not in self.rows[row][0] for row in rows], dtype=int)
            for distance in (before, after, abs(before - after) / (before + after), has_capitals):
                for side in _halves(distance):
                    hits = np.bincount(self._ids[rows[side]], minlength=len(prior))
                    scores = excess(hits, hits.sum(), prior) / np.sqrt(max(1 - side.mean(), 0.1))
                    cue = (word, str(self._labels[scores.argmax()]))
                    found.append((float(scores.max()), cue))
        strong = (cue for score, cue in sorted(found, reverse=True) if score > _PLACE_ERRORS)
        return list(dict.fromkeys(each for each in strong if has_letters(each[0])))[:_MOST_PLACED]


def _as_it_stands(word: str, text: str) -> tuple[Insertion, Insertion]:
    """Counted from the nearer end, and as the middle of its fifth of the text."""
    start, end = next(iter(occurrences(text, word)), (0, 0))
    before, after = len(reading_words(text[:start])), len(reading_words(text[end:].lstrip(".,!?")))
    spelling, fifth = text[start:end] or word, int(5 * (before + 0.5) / (before + after + 1))
    from_an_end = before if before <= after else -after - 1
    return Insertion(spelling, from_an_end), Insertion(spelling, (fifth + 0.5) / 5)


def _halves(distance: Array) -> list[Array]:
    is_near = distance <= np.median(distance)
    is_near = distance < np.median(distance) if is_near.all() else is_near
    return [is_near, ~is_near]


def _in_turn(most: int, *lists: Iterable[Cue]) -> list[Cue]:
    found: dict[Cue, None] = {}
    for word, label in filter(None, chain.from_iterable(zip_longest(*lists))):
        if label and has_letters(word) and not is_in_name(word, label) and len(found) < most:
            found[word, label] = None
    return list(found)


def _cut(row: Row, spans: Sequence[Span]) -> Row:
    if not spans:
        return row
    (text,) = changed((tidy(row[0]),), (Change(0, *span, "") for span in spans))
    return (like_saved(text, row[0]),)
