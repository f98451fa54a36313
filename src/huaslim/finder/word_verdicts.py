"""The words and phrases of one text field that go with a label, and a verdict on each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from huaslim.core.ragged import Array
from huaslim.data.splits import containers_of
from huaslim.finder.association import excess, label_counts, once_per_group
from huaslim.finder.experts import class_prior, out_of_fold
from huaslim.finder.features import Features
from huaslim.finder.meaning import Embed, expected_shifts, log_odds_shift, smoothed_rates
from huaslim.finder.table import GENUINE, SPURIOUS, UNCLEAR

_KNOWN_WORDS = 10_000  # the commonest words, from which meaning is learned
_PHRASE_ADDS = 3.0  # standard errors by which a phrase must beat each of its words
_SAME_ROWS = 0.9
_EXPLAINED = 0.5
_SMALLEST_SHIFT = 0.5
# Meaning never explains a genuine word fully, so a spurious one must stand well clear of what is
# left unexplained in ordinary words of the same data.
_ORDINARY_PLACE, _CLEARANCE, _LOWEST_BAR = 30, 1.75, 5.0
_NEEDED = 0.4  # the share of the usual evidence that a needed word's rows lack without it
_FEWEST_FREE = 30  # rows of a label without a suspect, to tell whether a suspect is needed
_MOST_ROWS = 20_000


class Sampled(NamedTuple):
    rows: Array
    labels: Array
    scores: Array


@dataclass(frozen=True)
class FieldCounts:
    features: Features
    groups: Array  # of near-duplicate texts
    counts: Array  # [features, classes]
    independent: Array  # the same, with a feature counted once in each group
    prior: Array

    @classmethod
    def of(cls, texts: list[str], labels: Array, classes: int) -> "FieldCounts":
        features, groups = Features.of(texts), containers_of(texts)
        return cls(
            features,
            groups,
            label_counts(features.presence, labels, classes),
            label_counts(once_per_group(features.presence, groups), labels, classes),
            np.bincount(labels, minlength=classes) / len(labels),
        )

    def associated(self, q_values: Array, rate: float) -> pd.DataFrame:
        """Each significant feature with its strongest label, scored by association alone."""
        rows = self.independent.sum(1)
        z = excess(self.independent, rows[:, None], self.prior)
        label = np.where(q_values <= rate, z, -np.inf).argmax(1)
        every = np.arange(len(label))
        kept = self._without_echoes(q_values[every, label] <= rate, label)
        return pd.DataFrame(
            {
                "place": every,
                "feature": self.features.names,
                "label": label,
                "kind": np.where(self.features.is_word(), "word", "phrase"),
                "score": z[every, label],
                "rows": self.counts.sum(1),
                "share": self.counts[every, label] / self.counts.sum(1),
                "q_value": q_values[every, label],
            }
        )[kept]

    def _without_echoes(self, significant: Array, label: Array) -> Array:
        """Drop phrases that only repeat one of their words, and words seen only in one phrase."""
        kept, rows = significant.copy(), self.independent.sum(1)
        phrases = np.flatnonzero(significant & ~self.features.is_word())
        words, labels = self.features.parts[phrases], label[phrases, None]
        word_rates = self.independent[words, labels] / rows[words]
        hits, phrase_rows = self.independent[phrases[:, None], labels], rows[phrases, None]
        adds = excess(hits, phrase_rows, word_rates) >= _PHRASE_ADDS
        inseparable = phrase_rows >= _SAME_ROWS * rows[words]
        kept[phrases] = (adds | inseparable).all(1) & (adds.all(1) | inseparable.all(1))
        kept[words[kept[phrases] & inseparable.all(1)]] = False
        return kept

    def judged(self, found: pd.DataFrame, labels: Array, embed: Embed) -> pd.DataFrame:
        """Each finding's verdict. In a second round, no suspect vouches for a word like it."""
        judged = self.judged_by_meaning(found, embed)
        if len(suspects := judged["place"][judged["verdict"] == SPURIOUS]):
            again = self.judged_by_meaning(found, embed, distrusted=list(suspects))
            # Distrust can spread through all of a label's real cues, and leave no rows to show it.
            free = np.bincount(labels[~self._suspected(again)], minlength=len(self.prior))
            judged = again.where(found["label"].map(pd.Series(free >= _FEWEST_FREE)), judged)
        return self._sparing_the_needed(judged, labels)

    def _suspected(self, found: pd.DataFrame) -> Array:
        """Whether each row has a feature that looks spurious."""
        places = found["place"][found["verdict"] == SPURIOUS].to_numpy()
        return np.asarray(self.features.presence[:, places].sum(axis=1) > 0)

    def judged_by_meaning(
        self, found: pd.DataFrame, embed: Embed, distrusted: Sequence[int] = ()
    ) -> pd.DataFrame:
        """Rescore by what meaning leaves unexplained, and give each finding its verdict."""
        if found.empty:
            return found.assign(explained=np.nan, verdict=UNCLEAR)
        places, labels = found["place"].to_numpy(), found["label"].to_numpy()
        hits, rows = self.independent[places, labels], self.independent[places].sum(1)
        prior = self.prior[labels]
        observed = log_odds_shift(smoothed_rates(self.independent[places], self.prior), self.prior)
        observed, by_regression, by_neighbours = (
            shifts[np.arange(len(found)), labels]
            for shifts in (observed, *self._expected(places, embed, distrusted))
        )
        # Ridge regression shrinks its predictions, so they count double in the mean of the two.
        expected = np.maximum(by_regression + by_neighbours / 2, 0)
        score = excess(hits, rows, expit(logit(prior) + expected))
        explained = (np.maximum(expected, by_neighbours) / observed).clip(0, 1)
        genuine = explained >= _EXPLAINED
        ordinary = max(
            np.sort(score)[-_ORDINARY_PLACE] if len(score) >= _ORDINARY_PLACE else 0,
            np.median(score[genuine]) if genuine.any() else 0,
        )
        clear = (score >= max(_CLEARANCE * ordinary, _LOWEST_BAR)) & (observed >= _SMALLEST_SHIFT)
        verdict = np.where(genuine, GENUINE, np.where(clear, SPURIOUS, UNCLEAR))
        return found.assign(score=score, explained=explained, verdict=verdict)

    def _sparing_the_needed(self, found: pd.DataFrame, labels: Array) -> pd.DataFrame:
        """A shortcut is redundant. If its rows say little without it, the word may be the point."""
        suspect = (found["verdict"] == SPURIOUS).to_numpy()
        if not suspect.any():
            return found
        places = found["place"].to_numpy()
        related = np.isin(self.features.parts[places], self.features.parts[places[suspect]]).any(1)
        # Learned without the suspects' rows, or the absence of other words would stand for them.
        suspected = self._suspected(found)
        rest = self.predictions(places[~related], labels, ignored=suspected)
        usual_prior = class_prior(labels[~suspected], len(self.prior))
        lift = (
            np.exp(rest.scores[np.arange(len(rest.rows)), rest.labels]) - usual_prior[rest.labels]
        )
        having = self.features.presence[rest.rows][:, places[suspect]].toarray() > 0
        verdicts = found["verdict"].to_numpy(copy=True)
        for place, has in zip(np.flatnonzero(suspect), having.T, strict=True):
            labelled = rest.labels == found["label"].iloc[place]
            mine, usual = lift[labelled & has], lift[labelled & ~having.any(1)]
            if min(len(mine), len(usual)) > 1:
                noise = np.sqrt(mine.var() / len(mine) + usual.var() / len(usual))
                if usual.mean() - mine.mean() > max(_NEEDED * abs(usual.mean()), 3 * noise):
                    verdicts[place] = UNCLEAR
        return found.assign(verdict=verdicts)

    def predictions(self, places: Array, labels: Array, ignored: Array | None = None) -> Sampled:
        """Out-of-fold log probabilities from some features, on a sample of the rows."""
        rows = np.random.default_rng(0).permutation(len(labels))[:_MOST_ROWS]
        features = self.features.presence[rows][:, places]
        scores = out_of_fold(
            features,
            labels[rows],
            self.groups[rows],
            len(self.prior),
            ignored=None if ignored is None else ignored[rows],
        )
        return Sampled(rows, labels[rows], scores)

    def _expected(
        self, places: Array, embed: Embed, distrusted: Sequence[int]
    ) -> tuple[Array, Array]:
        names, is_word = self.features.names, self.features.is_word()
        known = np.argsort(-self.independent[is_word].sum(1), kind="stable")[:_KNOWN_WORDS]
        if len(trusted := known[~np.isin(known, distrusted)]):
            known = trusted
        among_known = np.full(len(names), -1)
        among_known[known] = np.arange(len(known))
        own_words = among_known[self.features.parts[places]]
        own_words[own_words[:, 0] == own_words[:, 1], 1] = -1
        vectors = embed([names[place] for place in (*known, *places)])
        return expected_shifts(
            vectors[: len(known)],
            self.independent[known],
            self.prior,
            vectors[len(known) :],
            own_words,
        )
