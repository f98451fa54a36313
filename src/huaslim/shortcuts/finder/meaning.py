"""How much of a word's association with a label follows from what the word means.

"Awful" goes with bad reviews as the words that resemble it do. "Tuesday" has no such excuse.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import logit

from huaslim.core.arrays import Array, chunks
from huaslim.shortcuts.finder.association import Features

Embed = Callable[[Sequence[str]], Array]

_KNOWN_WORDS = 10_000  # the commonest, from which meaning is learned
_PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10, 30)
_NEIGHBOURS = 5
_UNRELATED = 0.1  # a cosine that chance gives; in a small vocabulary the nearest may be no nearer
_HALF_TRUSTED = 20  # the count at which a word's own label rates get half weight


def smoothed_rates(counts: Array, prior: Array) -> Array:
    return (counts + 2 * prior) / (counts.sum(1, keepdims=True) + 2)


def log_odds_shift(rates: Array, prior: Array) -> Array:
    return np.asarray(logit(rates) - logit(prior))


def predicted_shifts(
    features: Features, counts: Array, prior: Array, places: Array, labels: Array, embed: Embed
) -> tuple[Array, Array]:
    """For features and a label each: the shift in log odds, and what meaning predicts of it."""
    known = np.argsort(-counts[features.is_word()].sum(1), kind="stable")[:_KNOWN_WORDS]
    among_known = np.full(len(features.names), -1)
    among_known[known] = np.arange(len(known))
    own_words = among_known[features.parts[places]]
    own_words[own_words[:, 0] == own_words[:, 1], 1] = -1
    vectors = embed([features.names[place] for place in (*known, *places)])
    shifts = expected_shifts(
        vectors[: len(known)], counts[known], prior, vectors[len(known) :], own_words
    )
    observed = log_odds_shift(smoothed_rates(counts[places], prior), prior)
    observed, by_regression, by_neighbours = (
        each[np.arange(len(places)), labels] for each in (observed, *shifts)
    )
    # Ridge regression shrinks its predictions, so they count double in the mean of the two.
    return observed, by_regression + by_neighbours / 2


def expected_shifts(
    vectors: Array, counts: Array, prior: Array, asked: Array, own_words: Array
) -> tuple[Array, Array]:
    """Two predictions of each asked feature's log-odds shift: by regression and by neighbours.

    `vectors` and `counts` describe the known words, `asked` holds the asked features' vectors,
    and `own_words` [asked, 2] their places among the known words (-1 for none). No prediction
    uses the feature's own words.
    """
    rows = counts.sum(1)
    trust = rows / (rows + _HALF_TRUSTED)
    rates = smoothed_rates(counts, prior)
    centre = vectors.mean(0)
    known, asked = (vectors - centre).astype(np.float64), (asked - centre).astype(np.float64)
    by_regression = _ridge(known, log_odds_shift(rates, prior), trust, asked, own_words)
    near_rates = _neighbour_rates(known, rates, trust, asked, own_words, prior)
    return by_regression, log_odds_shift(near_rates, prior)


def _ridge(known: Array, shifts: Array, trust: Array, asked: Array, own_words: Array) -> Array:
    # Without an intercept, centring would let the rest of a small vocabulary give a word away.
    known, asked = (np.c_[each, np.ones(len(each))] for each in (known, asked))
    shifts = shifts - np.average(shifts, axis=0, weights=trust)
    spectrum, basis = np.linalg.eigh((known.T * trust) @ known)
    known, asked = known @ basis, asked @ basis
    moments = known.T @ (trust[:, None] * shifts)

    def left_out_errors(penalty: float) -> Array:
        leverage = trust * (known**2 / (spectrum + penalty)).sum(1)
        return (shifts - (known / (spectrum + penalty)) @ moments) / (1 - leverage)[:, None]

    penalty = min(_PENALTIES, key=lambda each: trust @ (left_out_errors(each) ** 2).sum(1))
    errors, scaled = left_out_errors(penalty), asked / (spectrum + penalty)
    predicted = scaled @ moments
    for words in own_words.T:  # take each own word's pull back out, which is exact for one word
        pull = (scaled * known[words]).sum(1) * trust[words] * (words >= 0)
        predicted -= pull[:, None] * errors[words]
    return np.asarray(predicted)


def _neighbour_rates(
    known: Array, rates: Array, trust: Array, asked: Array, own_words: Array, prior: Array
) -> Array:
    known = known / np.maximum(np.linalg.norm(known, axis=1, keepdims=True), 1e-12)
    result = np.empty((len(asked), len(prior)))
    for chunk in chunks(len(asked), 500):
        similarity = asked[chunk] @ known.T
        for words in own_words[chunk].T:
            similarity[words >= 0, words[words >= 0]] = -np.inf
        nearest = np.argpartition(-similarity, min(_NEIGHBOURS, len(known)) - 1)[:, :_NEIGHBOURS]
        weights = (np.take_along_axis(similarity, nearest, 1) - _UNRELATED).clip(0) * trust[nearest]
        summed = (weights[..., None] * rates[nearest]).sum(1) + _UNRELATED / 2 * prior
        result[chunk] = summed / summed.sum(1, keepdims=True)
    return result
