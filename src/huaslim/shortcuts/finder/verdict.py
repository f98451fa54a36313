"""Whether a finding is evidence or a shortcut.

A word's evidence is the judge model's score, plus half of the log odds that words of like meaning
predict for it, less its family's prior. With much evidence it looks genuine. It is doubted if it
has almost none, or if its log odds lie far above what its meaning predicts. A doubted word looks
spurious only if other words predict its rows' labels, since calling evidence spurious costs more.
"""

import numpy as np
import pandas as pd
import regex
from scipy.special import expit, logit

from huaslim.core.arrays import Array
from huaslim.core.settings import FinderSettings
from huaslim.data.words import split_words
from huaslim.shortcuts.finder.association import excess
from huaslim.shortcuts.finder.candidates import Candidates
from huaslim.shortcuts.finder.families import FAMILIES
from huaslim.shortcuts.finder.families.family import WORDED
from huaslim.shortcuts.finder.judge import FEW_LABELS, JudgeModel
from huaslim.shortcuts.finder.meaning import Embed, predicted_shifts
from huaslim.shortcuts.finder.table import GENUINE, SPURIOUS, UNCLEAR

_LITTLE, _MUCH = 0.25, 1.0  # of evidence, in standard deviations of the judge model's scores
_SETTLED = 3  # a family with this prior needs no second opinion
_STANDS_OUT, _CLEARLY = 1.5, 5.0  # times the ninth decile of the genuine words, and standard errors
_FAINT = 1.0  # log odds that even a neutral word may have by the company it keeps
_STILL_GIVEN = 0.6  # the share of the usual support that a shortcut's rows keep without it
_SAME_ROWS = 0.8  # of the rows with either of two words
_NOT_LATIN = regex.compile(r"[^\P{L}\p{Latin}]")
_STEM = 5  # letters that two forms of one word share


def judged(
    found: pd.DataFrame, candidates: Candidates, embed: Embed, reader: JudgeModel
) -> pd.DataFrame:
    """With `verdict`, `reason`, `explained`, `reader`, and the `evidence` that they follow from."""
    families, worded = found["family"].map(FAMILIES), found["kind"].isin(WORDED)
    prior = families.map(lambda family: family.spurious_prior).astype(float)
    prior = prior.where(found["kind"] != "sentence", 0)
    table = found.assign(spurious_prior=prior, evidence=-prior, stands_out=False, outruns=False)
    is_open = table["spurious_prior"] < _SETTLED
    if len(words := table[is_open & worded].sort_values("score", ascending=False)):
        weighed = _weighed(words, candidates, embed, reader)
        table.loc[words.index, weighed.columns] = weighed
    named = (worded | is_open) & _in_label_names(table["feature"], candidates)
    table.loc[named, "evidence"] = np.inf
    genuine = set(table["feature"][(table["evidence"] >= _MUCH) & (table["kind"] == "word")])
    holds_genuine = np.array([bool(genuine & {*split_words(f)}) for f in table["feature"]], bool)
    table.loc[is_open & holds_genuine, "evidence"] = table["evidence"].clip(lower=_MUCH)

    much, little = table["evidence"] >= _MUCH, table["evidence"] < _LITTLE
    # The judge model's no proves little for a phrase, or where it was not asked about every label.
    heard = table["reader"].notna() & (len(candidates.prior) <= FEW_LABELS)
    heard &= (table["kind"] == "word") & (_log_odds(table) >= _FAINT)
    leaning = (table["spurious_prior"] > 0) | (table["kind"] == "sentence")
    doubted = is_open & ~much & ~(table["reader"] >= _MUCH + table["spurious_prior"])
    doubted &= table["stands_out"] | (little & (heard | leaning))
    implied = families.map(lambda family: family.reason)
    cases = [
        (named, GENUINE, "it is in a label's name"),
        (
            worded & ~much & _inseparable(table, much, candidates),
            UNCLEAR,
            "it comes with a genuine word",
        ),
        (~is_open, SPURIOUS, implied),
        (
            _unreadable(table, candidates),
            UNCLEAR,
            "the encoder reads only English: pass --language",
        ),
        (~doubted & table["outruns"], UNCLEAR, "its meaning explains too little of it"),
        (much & (table["reader"] >= _LITTLE), GENUINE, "the judge model finds it relevant"),
        (much, GENUINE, "words of like meaning go with the label too"),
        (~doubted, UNCLEAR, "there is too little for it or against it"),
        (_needed(table, doubted, candidates), UNCLEAR, "its rows have little other evidence"),
        (implied != "", SPURIOUS, implied),
        (doubted, SPURIOUS, "it says nothing of the task, and its rows have other evidence"),
    ]
    masks, verdicts, reasons = zip(*cases, strict=True)
    chosen = {"verdict": verdicts, "reason": reasons}
    return table.assign(**{name: np.select(masks, own, "") for name, own in chosen.items()})


def _in_label_names(features: pd.Series, candidates: Candidates) -> Array:
    names = " ".join(candidates.corpus.examples.classes).replace("_", " ").replace("-", " ")
    stems = {word[:_STEM] for word in split_words(names) if len(word) > 2 and word.isalpha()}
    return np.array([any(w[:_STEM] in stems for w in split_words(each)) for each in features], bool)


def _unreadable(table: pd.DataFrame, candidates: Candidates) -> Array:
    """To the default encoder another script has no meaning, so all of it would look spurious."""
    is_default = candidates.corpus.settings.encoder == FinderSettings().encoder
    return np.array([is_default and bool(_NOT_LATIN.search(f)) for f in table["feature"]], bool)


def _inseparable(table: pd.DataFrame, genuine: pd.Series, candidates: Candidates) -> Array:
    """In nearly the same rows as a genuine word, as one half of a product's name is."""
    present, is_word = candidates.presence[:, table.index], table["kind"] == "word"
    words = present[:, np.flatnonzero(genuine & is_word)]
    both = (present.T @ words).toarray()
    either = present.sum(axis=0)[:, None] + words.sum(axis=0) - both
    return np.asarray(
        (both >= _SAME_ROWS * either).any(1) & (is_word & (table["family"] != "boilerplate"))
    )


def _weighed(
    words: pd.DataFrame, candidates: Candidates, embed: Embed, reader: JudgeModel
) -> pd.DataFrame:
    classes, features = candidates.corpus.examples.classes, candidates.words
    places, labels = words.index.to_numpy(), np.searchsorted(classes, words["label"])
    counts, prior = candidates.independent[: len(features.names)], candidates.prior
    observed, expected = predicted_shifts(features, counts, prior, places, labels, embed)
    vocabulary = features.names[: features.is_word().sum()]
    on_own, on_any = reader.bearing(list(words["feature"]), labels, classes, vocabulary)
    explained = (expected / observed).clip(0, 1)

    def evidence(bearing: Array) -> Array:
        """Alone, meaning has to carry the verdict. Explaining half of the log odds is enough."""
        alone = np.maximum(expected / 2, 2 * _MUCH * explained)
        return (
            np.where(np.isnan(bearing), alone, bearing + expected / 2)
            - words["spurious_prior"].to_numpy()
        )

    rate = expit(logit(prior[labels]) + expected.clip(0))
    unexplained = excess(counts[places, labels], counts[places].sum(1), rate)
    usual = unexplained[evidence(on_own) >= _MUCH]
    bar = max(_STANDS_OUT * (np.quantile(usual, 0.9) if len(usual) else 0), _CLEARLY)
    stands_out = (unexplained >= bar) & (observed >= _FAINT)
    # Bearing on another label can excuse small log odds, but not those that stand out.
    bearing = np.where(stands_out, on_own, on_any)
    columns = {"explained": explained, "reader": bearing, "stands_out": stands_out}
    # The further it stands out, the more evidence it takes to pass as genuine.
    columns["outruns"] = stands_out & (evidence(bearing) < _MUCH * np.maximum(2, unexplained / bar))
    return pd.DataFrame(columns | {"evidence": evidence(bearing)}, words.index)


def _log_odds(table: pd.DataFrame) -> Array:
    return np.asarray(logit(table["share"].clip(0.01, 0.99)) - logit(table["prior"])).clip(0)


def _needed(table: pd.DataFrame, doubted: pd.Series, candidates: Candidates) -> pd.Series:
    """A shortcut is redundant: undoubted words support its rows as they do the label's others."""
    needed, gold = pd.Series(False, table.index), np.array(candidates.corpus.examples.labels)
    present, log_odds = candidates.presence[:, table.index].tocsc(), _log_odds(table)
    supports = (
        ~doubted & (table["spurious_prior"] < _SETTLED) & table["kind"].isin(WORDED)
    ).to_numpy()
    parts = [frozenset(split_words(feature)) for feature in table["feature"]]
    for label in table["label"][doubted].unique():
        its = np.flatnonzero(supports & (table["label"] == label))
        support: Array = present[:, its] @ log_odds[its]
        elsewhere, usual = support[gold != label].mean(), support[gold == label].mean()
        for place in np.flatnonzero(doubted & (table["label"] == label)):
            rows = present[:, [place]].indices
            rows, own = rows[gold[rows] == label], [n for n in its if parts[n] & parts[place]]
            rest = support[rows] - (present[:, own] @ log_odds[own])[rows] - elsewhere
            # The benefit of a standard error goes to the word, unless it stands out.
            error = rest.std() / np.sqrt(len(rows)) * (1 if table["stands_out"].iloc[place] else -1)
            needed.iloc[place] = rest.mean() + error <= _STILL_GIVEN * max(usual - elsewhere, 0)
    return needed
