"""How much of a phrase's tie to a label follows from what it means.

"Highly recommended." goes with good reviews, as words of like meaning do. "Sent from my phone"
has no such excuse. The finder asks this of recurring phrases before it calls them boilerplate.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit
from sklearn.linear_model import Ridge

from huaslim.core.arrays import Array
from huaslim.data.features import Features, label_counts
from huaslim.data.words import dictionary_words

Embed = Callable[[Sequence[str]], Array]

_KNOWN_WORDS = 2_000  # the commonest, which a CPU encodes in a few seconds
_HALF_TRUSTED = 20  # the rows at which a word's log odds get half weight
_FOLDS = 5
_LEAST_RECOVERED = 0.4  # to scale a poorer regression up further would only scale its noise


def log_odds(counts: Array, prior: Array) -> Array:
    """[features, classes]: how far each feature moves each label's log odds, smoothed."""
    rates = (counts + 2 * prior) / (counts.sum(1, keepdims=True) + 2)
    return np.asarray(logit(rates) - logit(prior))


@dataclass(frozen=True)
class Meaning:
    """A ridge regression from the vectors of common words to their log odds."""

    words: list[str]
    odds: Array  # [words, classes]
    trust: Array
    embed: Embed

    @classmethod
    def of(cls, texts: list[str], labels: Array, embed: Embed) -> "Meaning":
        features, prior = Features.of(texts), np.bincount(labels) / len(labels)
        counts = label_counts(features.presence, labels, len(prior))[features.is_word()]
        known = np.argsort(-counts.sum(1), kind="stable")[:_KNOWN_WORDS]
        words = [features.names[place] for place in known]
        rows = counts[known].sum(1)
        odds = log_odds(counts[known], prior)
        return cls(words, odds, rows / (rows + _HALF_TRUSTED), embed)

    @cached_property
    def vectors(self) -> Array:
        return self.embed(self.words)

    def of_phrases(self, phrases: list[str]) -> Array:
        """[phrases, classes]: the log odds that their meaning predicts."""
        if not self.words:
            return np.zeros((len(phrases), self.odds.shape[1]))
        return self._predicted(np.arange(len(self.words)), self.embed(phrases)) / self._shrinkage

    def of_own_words(self, phrases: list[str]) -> Array:
        """The log odds that each phrase's most telling word has in other places."""
        trusted = self.odds * self.trust[:, None]
        in_phrase = (np.isin(self.words, dictionary_words(phrase)) for phrase in phrases)
        return np.array([trusted[each].max(0, initial=0) for each in in_phrase])

    @cached_property
    def of_words(self) -> Array:
        """The same for each known word, from the other words."""
        return self._left_out / self._shrinkage

    @cached_property
    def _left_out(self) -> Array:
        result, folds = np.zeros_like(self.odds), np.arange(len(self.words)) % _FOLDS
        for fold in np.unique(folds) if len(self.words) > 1 else ():
            seen = np.flatnonzero(folds != fold)
            result[folds == fold] = self._predicted(seen, self.vectors[folds == fold])
        return result

    @cached_property
    def _shrinkage(self) -> float:
        """The share of a word's log odds that the regression recovers, as a rule."""
        weighted = self.trust[:, None] * self.odds
        share = (weighted * self._left_out).sum() / max((weighted * self.odds).sum(), 1e-9)
        return float(np.clip(share, _LEAST_RECOVERED, 1))

    def _predicted(self, seen: Array, asked: Array) -> Array:
        centre = self.vectors.mean(0)
        scale = np.sqrt(self.vectors.var(0).sum()) or 1
        known = (self.vectors[seen] - centre) / scale
        ridge = Ridge().fit(known, self.odds[seen], sample_weight=self.trust[seen])
        return np.asarray(((asked - centre) / scale) @ ridge.coef_.T)
