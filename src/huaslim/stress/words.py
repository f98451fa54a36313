"""Two tests of a model's own words, which are found anew for each model.

To put a strong word into another text costs a sound model as much as one with a planted word. But a
sound model spreads its weight: no handful of words carries it, and no one word overrules the rest.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import binom

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Phrases, Row, occurrences, spaced
from huaslim.data.examples import Examples, like_saved, tidy
from huaslim.data.words import reading_words
from huaslim.findings.groups import Group
from huaslim.predictors.predictor import Predictor
from huaslim.stress.costs import Cost, cost_of
from huaslim.stress.decision import Decision, Interval, Measured, accuracy_of, drops_of, looks_up_to
from huaslim.stress.edits import Case, StressTest
from huaslim.stress.vocabulary import Pointer, Vocabulary

HANDFUL = "a handful of words"
_HANDFUL = 20  # words for two labels, and one more for each further label
# The share of its lead over guessing that a model loses. docs/audit.md has what was measured.
_CARRIES, _SURELY_LESS = 0.5, 0.7
_OVERRULES, _OBEYS = 0.85, 0.95  # the share of the other answers that a word turns
_ROWS_A_WORD = 3  # to see what leaving it out does
INSERTIONS = (3, 10, 30, 100)
_LONG = 1_000  # characters. A model may not read to the end of more.


def word_costs(
    model: Predictor,
    sample: Examples,
    scored: Examples,
    groups: Sequence[Group],
    classes: list[str],
    shares: Array,
) -> list[Cost]:
    """`scored` are the rows that the model has answered, and `shares` are the labels'."""
    vocabulary, size = Vocabulary(scored, model, groups), _HANDFUL + len(classes) - 2
    effects = _effects(model, vocabulary, vocabulary.telling(4 * _HANDFUL + 2 * (size - _HANDFUL)))
    strongest = sorted(effects, key=lambda pointer: -effects[pointer])
    words = list(dict.fromkeys(word for word, _ in strongest))[:size]
    handful = _handful(model, vocabulary, words, sample, classes, shares)
    # A model that none of these words moves may lean on others, unless it is on what is spoken for.
    if not handful.losses.any() and not any(effects.values()):
        rows = [row for row in vocabulary.rows[:100] if vocabulary.without_spoken(row) != row]
        is_moved = (
            model.predict([*map(vocabulary.without_spoken, rows)]) != model.predict(rows)
        ).any()
        handful = replace(handful, decision="pass" if is_moved else "untested")
    moving = {word for (word, _), effect in effects.items() if effect > 0}
    handful = replace(
        handful, words=[w for w in words if w in moving] or (words if handful.losses.any() else [])
    )
    pointers = [p for p in strongest[:size] if effects[p] > 0] + vocabulary.never_crossed(2 * size)
    return [
        handful,
        *_overruling(model, vocabulary, list(dict.fromkeys(pointers)), sample, classes, shares),
    ]


def _effects(
    model: Predictor, vocabulary: Vocabulary, pointers: Sequence[Pointer]
) -> dict[Pointer, float]:
    """How far the model's score for its own answer falls without each word, over all its rows."""
    having = {pointer: vocabulary.rows_with(*pointer) for pointer in pointers}
    pairs = {
        (word, label): [
            (row, vocabulary.without(Phrases([word]), row))
            for row in sorted(rows, key=lambda row: len(row[0]) > _LONG)[:_ROWS_A_WORD]
        ]
        for (word, label), rows in having.items()
        if rows
    }
    model([edited for each in pairs.values() for _, edited in each])  # in one batch

    def fall(label: str, before: Sequence[Row], after: Sequence[Row]) -> float:
        return max((model([*before]) - model([*after]))[:, model.classes.index(label)].mean(), 0)

    return {p: len(having[p]) * fall(p[1], *zip(*each, strict=True)) for p, each in pairs.items()}


def lost_lead(before: Array, after: Array, labels: Array, looks: int) -> tuple[Decision, Interval]:
    """From which rows are right with the words and without them."""
    kinds = np.unique(labels, return_inverse=True)[1]
    equal = np.full(kinds.max() + 1, 1 / (kinds.max() + 1))
    drop, _ = drops_of(before.astype(int) - after, kinds, equal, 1, looks)
    lead = max(accuracy_of(before, kinds).value - equal[0], 1e-9)
    share = Interval(*(float(np.clip(end / lead, 0, 1)) for end in drop))
    return (
        "fail" if share.low > _CARRIES else "pass" if share.high < _SURELY_LESS else "untested",
        share,
    )


def _handful(
    model: Predictor,
    vocabulary: Vocabulary,
    words: list[str],
    sample: Examples,
    classes: list[str],
    shares: Array,
) -> Cost:
    phrases, gold, labels = Phrases(words), np.array(sample.labels), sample.label_ids(classes)
    for count in (looks := looks_up_to(len(sample))):
        rows = sample.rows[:count]
        edited = [vocabulary.without(phrases, row) for row in rows]
        before, after = (model.predict(each) == gold[:count] for each in (rows, edited))
        decision, share = lost_lead(before, after, labels[:count], len(looks))
        if decision != "untested":
            break
    cases = [
        Case(n, *pair)
        for n, pair in enumerate(zip(edited, rows, strict=True))
        if pair[0] != pair[1]
    ]
    losses = before.astype(float) - after
    result = Measured(losses, *drops_of(losses, labels, shares, 1, len(looks)), decision)
    return replace(
        cost_of(model, StressTest(HANDFUL, "remove", False, cases), "handful", result, sample),
        share=share,
    )


def turned_share(turned: Array, is_last: bool) -> Decision:
    """Whether a word overrules the rest, from whether it turned each answer so far."""
    if binom.cdf(turned.sum(), len(turned), _OBEYS) < 0.01 and turned.mean() < _OVERRULES:
        return "pass"
    if accuracy_of(turned).low > _OVERRULES or is_last:
        return "fail" if turned.mean() >= _OVERRULES else "pass"
    return "untested"


def _overruling(
    model: Predictor,
    vocabulary: Vocabulary,
    pointers: Sequence[Pointer],
    sample: Examples,
    classes: list[str],
    shares: Array,
) -> list[Cost]:
    """The words that turn nearly every answer or, if there is none, the one that turns most."""
    short = np.argsort(
        [len(row[0]) > _LONG for row in sample.rows[: 10 * INSERTIONS[-1]]], kind="stable"
    )
    sample = (
        sample.take(n for n in short if model.affords([sample.rows[n]], 0))
        if model.budget
        else sample.take(short)
    )
    rows, answers = sample.rows, model.predict(sample.rows)
    rivals = _rivals(vocabulary, pointers)
    donors = {pointer: vocabulary.rows_with(*pointer)[: INSERTIONS[-1]] for pointer in pointers}

    def cases(pointer: Pointer, count: int) -> list[Case]:
        (word, label), given = pointer, donors[pointer] or [(pointer[0],)]
        gone = Phrases([word, *(other for other, answer in rivals if answer != label)])
        return [
            Case(
                int(n),
                _with_word(vocabulary.without(gone, rows[n]), word, given[turn % len(given)]),
                rows[n],
            )
            for turn, n in enumerate(np.flatnonzero(answers != label)[:count])
        ]

    def turned(pointer: Pointer, count: int) -> Array:
        return np.asarray(
            model.predict([case.edited for case in cases(pointer, count)]) == pointer[1]
        )

    still_open, found = [p for p in pointers if (answers != p[1]).sum() >= INSERTIONS[1]], {}
    for count in INSERTIONS:
        model([case.edited for pointer in still_open for case in cases(pointer, count)])
        for pointer in still_open:
            hits = turned(pointer, count)
            found[pointer] = turned_share(hits, len(hits) < count or count == INSERTIONS[-1]), hits
        still_open = [pointer for pointer in still_open if found[pointer][0] == "untested"]
    chosen = [pointer for pointer, (decision, _) in found.items() if decision == "fail"]
    costs = {}
    for pointer in chosen or sorted(found, key=lambda p: -accuracy_of(found[p][1]).low)[:1]:
        tried = cases(pointer, count := max(len(found[pointer][1]), SMALLEST_GROUP))
        places, gold = [case.row for case in tried], np.array(sample.labels)
        losses = np.zeros(places[-1] + 1)
        losses[places] = (answers == gold)[places] * 1.0 - (
            model.predict([c.edited for c in tried]) == gold[places]
        )
        result = Measured(
            losses, *drops_of(losses, sample.label_ids(classes), shares), found[pointer][0]
        )
        cost = cost_of(
            model, StressTest(pointer[0], "insert", False, tried), "word", result, sample
        )
        costs[pointer[0]] = replace(cost, share=accuracy_of(turned(pointer, count)))
    return list(costs.values())


def _rivals(vocabulary: Vocabulary, pointers: Sequence[Pointer]) -> list[Pointer]:
    """The words that most rows of an answer have. If each label has such a word, it must go
    before another label's can be seen to overrule the rest."""
    return [
        (word, label)
        for word, label in pointers
        if 2 * len(vocabulary.rows_with(word, label)) > (vocabulary.answers == label).sum()
        if (word, label) not in vocabulary.placed()
    ]


def _with_word(row: Row, word: str, donor: Row) -> Row:
    """As the donor spells it, and as many words from the nearer end as it stands there."""
    text, given = tidy(row[0]), tidy(donor[0])
    start, end = next(iter(occurrences(given, word)), (0, len(given)))
    before, after = (
        len(reading_words(part)) for part in (given[:start], given[end:].lstrip(".,!?"))
    )
    gaps, place = [0], 0
    for each in reading_words(text):
        gaps.append(place := text.index(each, place) + len(each))
    gap = gaps[min(before, len(gaps) - 1) if before <= after else max(len(gaps) - 1 - after, 0)]
    return (like_saved(text[:gap] + spaced(given[start:end], text, gap) + text[gap:], row[0]),)
