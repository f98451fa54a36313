"""Two tests of a model's own words, which are found anew for each model.

To put a strong word into another text costs a sound model as much as one with a planted word. But a
sound model spreads its weight: no handful of words carries it, and no one word overrules the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle

import numpy as np
from scipy.stats import binom

from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Phrases, Row, occurrences
from huaslim.data.examples import Examples
from huaslim.data.intervals import Interval, accuracy_of
from huaslim.data.words import dictionary_words
from huaslim.predictors.predictor import Predictor
from huaslim.stress.costs import Cost, cost_of, losses_on
from huaslim.stress.decision import Decision, Measured, drops_of, looks_up_to
from huaslim.stress.edits import Case, StressTest, texts_of
from huaslim.stress.suite import Suite
from huaslim.stress.vocabulary import Cue, Vocabulary

HANDFUL = "a handful of words"
_HANDFUL = 20  # words for two labels, and one more for each further label
# The share of its lead over guessing that a model loses. docs/audit.md has what was measured.
_CARRIES, _SURELY_LESS = 0.5, 0.7
_OVERRULES, _OBEYS = 0.9, 0.97  # the share of the other answers that a word turns
_MOST_TRIED = 60  # words, beyond a handful
_ROWS_A_WORD = 3  # to see what leaving it out does
INSERTIONS, _FEWEST = (2, 4, 10, 30, 100), 10  # most words are ruled out by the first two
_LONG = 1_000  # characters. A model may not read to the end of more.


def word_costs(model: Predictor, suite: Suite) -> list[Cost]:
    vocabulary = Vocabulary(model.to_score(suite.held_out), model, suite.groups)
    size = _HANDFUL + len(suite.classes) - 2
    effects = _effects(model, vocabulary, vocabulary.telling(4 * _HANDFUL + 2 * (size - _HANDFUL)))
    strongest = sorted(effects, key=lambda cue: -effects[cue])
    words = list(dict.fromkeys(word for word, _ in strongest))[:size]
    handful = _handful(model, vocabulary, words, suite)
    # A model that none of these words moves may lean on others, unless it is on what is spoken for.
    if not handful.losses.any() and not any(effects.values()):
        rows = [row for row in vocabulary.rows[:100] if vocabulary.without_reserved(row) != row]
        is_moved = (
            model.predict([*map(vocabulary.without_reserved, rows)]) != model.predict(rows)
        ).any()
        handful = replace(handful, decision="pass" if is_moved else "untested")
    moving = {word for (word, _), effect in effects.items() if effect > 0}
    handful = replace(
        handful, words=[w for w in words if w in moving] or (words if handful.losses.any() else [])
    )
    cues = [cue for cue in strongest[:size] if effects[cue] > 0]
    cues += vocabulary.seldom_contradicted(_MOST_TRIED + size)
    return [handful, *_overruling(model, vocabulary, list(dict.fromkeys(cues)), suite)]


def _effects(model: Predictor, vocabulary: Vocabulary, cues: Sequence[Cue]) -> dict[Cue, float]:
    """How far the model's score for its own answer falls without each word, over all its rows."""
    having = {cue: vocabulary.rows_with(*cue) for cue in cues}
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


def _handful(model: Predictor, vocabulary: Vocabulary, words: list[str], suite: Suite) -> Cost:
    sample, labels = suite.sample, suite.labels
    phrases, gold = Phrases(words), np.array(sample.labels)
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
    result = Measured(losses, *drops_of(losses, labels, suite.shares, 1, len(looks)), decision)
    test = StressTest(HANDFUL, "remove", False, cases)
    return replace(cost_of(model, test, "handful", result, sample), share=share)


def turned_share(turned: Array, is_last: bool, limit: float = _OVERRULES) -> Decision:
    """Whether a word overrules the rest, from whether it turned each answer so far."""
    if len(turned) < _FEWEST and (is_last or turned.all()):
        return "pass" if is_last else "untested"
    if binom.cdf(turned.sum(), len(turned), _OBEYS) < 0.01 and turned.mean() < limit:
        return "pass"
    if accuracy_of(turned).low > limit or is_last:
        return "fail" if turned.mean() >= limit else "pass"
    return "untested"


def _overruling(
    model: Predictor, vocabulary: Vocabulary, cues: Sequence[Cue], suite: Suite
) -> list[Cost]:
    """The words that turn nearly every answer or, if there is none, the one that turns most."""
    sample = _short_first(suite.sample, model)
    rows, answers = sample.rows, model.predict(sample.rows)
    competing = vocabulary.competing(cues)
    insertions = {cue: vocabulary.insertions(*cue) for cue in cues}

    @cache
    def cases(cue: Cue, count: int) -> list[Case]:
        word, label = cue
        given = cycle(insertions[cue])
        gone = Phrases([other for other, answer in competing if answer != label])
        places = np.flatnonzero(answers != label)[:count].tolist()
        controls = [vocabulary.without(gone, rows[n]) for n in places]
        itself = Phrases([word])
        return [
            Case(n, next(given).into(vocabulary.without(itself, row)), row)
            for n, row in zip(places, controls, strict=True)
        ]

    def turned(cue: Cue, count: int) -> Array:
        """A row that turned as soon as the competing words went says nothing of this one."""
        is_given = model.predict(texts_of(cases(cue, count))).reshape(-1, 2) == cue[1]
        return np.asarray(is_given[~is_given[:, 1], 0])

    still_open = [p for p in cues if (answers != p[1]).sum() >= _FEWEST]
    found = {}
    for count in INSERTIONS:
        model([text for cue in still_open for text in texts_of(cases(cue, count))])
        for cue in still_open:
            is_last = len(cases(cue, count)) < count or count == INSERTIONS[-1]
            # Several words, such as "up from last year", can be all the evidence that a text needs.
            limit = _OBEYS if dictionary_words(cue[0])[1:] else _OVERRULES
            found[cue] = turned_share(turned(cue, count), is_last, limit), count
        still_open = [cue for cue in still_open if found[cue][0] == "untested"]

    def cost(cue: Cue) -> Cost:
        tried = cases(cue, count := max(found[cue][1], SMALLEST_GROUP))
        losses = losses_on(model, tried, sample, tried[-1].row + 1)
        drops = drops_of(losses, sample.label_ids(suite.classes), suite.shares)
        test = StressTest(cue[0], "insert", False, tried)
        whole = cost_of(model, test, "word", Measured(losses, *drops, found[cue][0]), sample)
        return replace(whole, share=accuracy_of(turned(cue, count)))

    failed = dict(cue for cue, (decision, _) in found.items() if decision == "fail")
    chosen = [
        p for p in failed.items() if not any(occurrences(p[0], w) for w in {*failed} - {p[0]})
    ]
    rates = {p: accuracy_of(hits).low for p in found if len(hits := turned(p, found[p][1]))}
    return list(map(cost, chosen or sorted(rates, key=lambda cue: -rates[cue])[:1]))


def _short_first(sample: Examples, model: Predictor) -> Examples:
    """Enough to find a hundred with any other answer. Under a budget, those that are answered."""
    rows = sample.rows[: 10 * INSERTIONS[-1]]
    order = np.argsort([len(row[0]) > _LONG for row in rows], kind="stable")
    return sample.take(n for n in order if not model.budget or model.affords([rows[n]], 0))
