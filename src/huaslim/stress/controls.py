"""For any edit, a like edit of neutral words, so that mere damage to the text is not counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from heapq import nsmallest

import numpy as np
import regex

from huaslim.data.editing import Change, Row, Span, changed
from huaslim.data.examples import Examples
from huaslim.data.words import UNSPACED, UNSPACED_CHARACTER, dictionary_words, split_words
from huaslim.findings.groups import Feature

_WORD = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:['\u2019-][^\W{UNSPACED}]+)*")
_POOL, _MOST_ROWS = 200, 2_000
_MOST_REWRITTEN = 3  # retyping a whole text does not garble it, so nor may its control
_SENTENCE = regex.compile(r"(?<=\A|[.!?] |\n)\p{Lu}[\p{Ll}, ']+(?=[.!?])")  # of plain words
_FEW_WORDS = 4
_EVEN = 0.1  # how far a neutral word's rows may be from the usual mix of labels


@lru_cache(maxsize=4_096)
def _spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


@lru_cache(maxsize=4_096)
def _neutral(text: str, taken: frozenset[str]) -> list[Span]:
    return [span for span in _spans(text) if text[slice(*span)].lower() not in taken]


def _fitted(words: str, text: str, change: Change) -> str:
    """Without a second space beside one that is there."""
    words = words.lstrip() if text[: change.start][-1:].isspace() else words
    return words.rstrip() if text[change.end :][:1].isspace() else words


@dataclass(frozen=True)
class ControlEdits:
    pool: Sequence[str]  # common words that go with no label
    taken: frozenset[str]  # words of the findings
    sentences: Sequence[str] = ()  # real ones, without a word that goes with a label

    @classmethod
    def of(cls, train: Examples, features: Sequence[Feature]) -> "ControlEdits":
        taken = frozenset(word for each in features for word in split_words(each.name))
        sample = train.sample(_MOST_ROWS, 0)
        by_label = {name: Counter[str]() for name in train.classes}
        for text, label in zip(sample.texts[-1], sample.labels, strict=True):
            by_label[label].update(dict.fromkeys(dictionary_words(text[:2_000]), 1))
        counts = sum(by_label.values(), Counter[str]())
        free = [w for w, _ in counts.most_common() if w.isalpha() and not taken & {*split_words(w)}]
        usual = sample.shares(train.classes)

        def unevenness(word: str) -> float:
            shares = np.array([seen[word] for seen in by_label.values()]) / counts[word]
            return max(float(np.abs(shares - usual).sum() / 2), _EVEN)

        # Too rare to be a finding is not yet neutral, so the evenest of the common ones are taken.
        common = free[: 2 * _POOL]
        pool = sorted(common, key=unevenness)[: max(len(common) // 2, 1)] or ["the"]
        telling = {feature.name for feature in features if feature.kind == "word"}
        sentences = dict.fromkeys(
            " ".join(words)
            for text in sample.texts[-1]
            for sentence in _SENTENCE.findall(text[:2_000])
            if len(words := sentence.split()) > _FEW_WORDS
            and not telling & {*split_words(sentence)}
        )
        return cls(pool, taken, [*sentences] if len(sentences) >= _POOL / 10 else [])

    def control(self, row: Row, changes: Iterable[Change], random: np.random.Generator) -> Row:
        like: list[Change] = []
        used: list[set[Span]] = [set() for _ in row]
        changes = list(changes)
        for change in changes:  # what the edit touches is not for the control to touch
            inside = (s for s in _spans(row[change.side]) if change.start <= s[0] < change.end)
            used[change.side].update(inside)
        rewritten = 0
        for change in changes:
            text = row[change.side]
            if change.control != "like":
                like += [] if change.control == "none" else [change]
            elif change.start == change.end:
                like.append(
                    change._replace(new=_fitted(self._filled(change.new, random), text, change))
                )
            elif (
                lost := len(_spans(text[change.start : change.end])) - len(_spans(change.new))
            ) > 0:
                spans = self._nearest(text, change, lost, used[change.side])
                like += (Change(change.side, *span, "") for span in spans)
            elif _WORD.search(change.new) and (rewritten := rewritten + 1) <= _MOST_REWRITTEN:
                for span in self._nearest(text, change, 1, used[change.side]):
                    like.append(
                        Change(change.side, *span, self._filled(text[slice(*span)], random).strip())
                    )
        return changed(row, like)

    def _filled(self, model: str, random: np.random.Generator) -> str:
        """As many neutral words as `model` has. Without spaces, two characters are one."""
        space = "" if UNSPACED_CHARACTER.search(model) else " "
        count = len(_spans(model)) if space else (len(_spans(model)) + 1) // 2
        words = [self.pool[place] for place in random.integers(len(self.pool), size=count)]
        if self.sentences and count > _FEW_WORDS:  # as many loose words would be gibberish
            drawn = random.integers(len(self.sentences), size=count // _FEW_WORDS + 1)
            words = " ".join(self.sentences[place] for place in drawn).split()[:count]
        return space.join(["", *words, ""]) if words else ""

    def _nearest(self, text: str, change: Change, count: int, used: set[Span]) -> list[Span]:
        free = (span for span in _neutral(text, self.taken) if span not in used)
        chosen = nsmallest(count, free, key=lambda span: abs(span[0] - change.start))
        used.update(chosen)
        return chosen
