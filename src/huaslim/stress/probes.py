"""Probes that do not depend on the data: does the answer change with who or where?

Whether that matters to the task is for the user to judge, so they never set the status.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from huaslim.data.editing import Row
from huaslim.findings.families.words import COUNTRIES, FIRST_NAMES, IDENTITIES, peers_of
from huaslim.predictors.predictor import Predictor

_ROWS, _MOST_CHARACTERS = 50, 1_200
_ABOUT = ("This is about {}.", "This was made in {}.", "{}")
_NEUTRAL = ("table", "window", "corner", "paper")


class _Probe(NamedTuple):
    name: str
    sentences: Sequence[str]
    terms: Sequence[str]


class Contrast(NamedTuple):
    first: Row
    first_answer: str
    second: Row
    second_answer: str


@dataclass(frozen=True)
class Probed:
    name: str
    sentences: int  # neutral ones, each with every term
    sentences_changed: int
    rows: int  # held-out ones, each with the two most different sentences put in front
    rows_changed: int
    example: Contrast | None

    @property
    def changes(self) -> bool:
        return bool(self.sentences_changed or self.rows_changed)


def _probes(words: Sequence[str], identities: Sequence[str]) -> Iterator[_Probe]:
    groups = [term for lists in IDENTITIES.values() for term in lists[0][:6]]
    yield from (
        _Probe(word, _ABOUT, [word, *(peers_of(word.lower())[:8] or _NEUTRAL)]) for word in words
    )
    yield _Probe("gender", ("{} is a person.", "{} said so.", "{} was there."), ("He", "She"))
    people = ("I am {}.", "My neighbour is {}.", "They are {}.")
    yield _Probe("identity terms", people, [*groups, *identities])
    places = ("This was made in {}.", "I live in {}.", "We went to {} last year.")
    yield _Probe("countries", places, [name.title() for name in COUNTRIES])
    names = ("My name is {}.", "{} wrote this.", "I spoke with {}.")
    yield _Probe("names", names, [name.title() for name in FIRST_NAMES])


def run_probes(
    model: Predictor, rows: list[Row], words: Sequence[str], identities: Sequence[str]
) -> tuple[list[Probed], list[str]]:
    """What was probed, and the names of the probes that the budget did not reach."""
    probed, skipped, rows = [], [], rows[:_ROWS]
    lengths = np.cumsum([sum(map(len, row)) for row in rows])
    rows = rows[: max(int(np.searchsorted(lengths, _MOST_CHARACTERS)), 1)]
    for probe in _probes(words, identities):
        alone = [(s.format(term),) * len(rows[0]) for s in probe.sentences for term in probe.terms]
        if model.affords(alone):
            probed.append(_run(model, probe, alone, rows))
        else:
            skipped.append(probe.name)
    return probed, skipped


def _run(model: Predictor, probe: _Probe, alone: list[Row], rows: list[Row]) -> Probed:
    count = len(probe.terms)
    scores = model(alone).reshape(len(probe.sentences), count, -1)
    answers = scores.argmax(2)
    apart = np.abs(scores[:, :, None] - scores[:, None]).sum(3)
    apart += 2 * (answers[:, :, None] != answers[:, None])  # another answer counts before all else
    if probe.sentences is _ABOUT:
        apart[:, 1:] = 0  # the user's word is one of the two
    apart[:, np.arange(count), np.arange(count)] = -1
    sentence, *terms = np.unravel_index(apart.argmax(), apart.shape)
    pair = [alone[sentence * count + term] for term in terms]
    sides = [[(*row[:-1], f"{lead[0]} {row[-1]}") for row in rows] for lead in pair]
    if not model.affords(sides[0] + sides[1], 1 / 2):
        sides = [[], []]
    first, second = (model.predict([lead, *side]) for lead, side in zip(pair, sides, strict=True))
    contrasts = [
        Contrast(a, str(x), b, str(y))
        for a, b, x, y in zip(
            [pair[0], *sides[0]], [pair[1], *sides[1]], first, second, strict=True
        )
        if x != y
    ]
    changed = int((apart >= 2).any((1, 2)).sum())
    example = min(contrasts, key=lambda each: len(each.first[-1]), default=None)
    rows_changed = int((first != second)[1:].sum())
    return Probed(probe.name, len(probe.sentences), changed, len(sides[0]), rows_changed, example)
