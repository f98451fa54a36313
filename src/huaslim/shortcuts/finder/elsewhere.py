"""Evidence from outside the labels: each row's source, and the new texts."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import poisson

from huaslim.attention.frequencies import rare_in
from huaslim.core.arrays import Array
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS, OTHER_COLUMN, Examples
from huaslim.data.features import MIN_ROWS, Features, label_counts
from huaslim.data.words import count_words
from huaslim.shortcuts.finder.candidates import Candidates
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.family import SAMPLE_ROWS, SPURIOUS
from huaslim.shortcuts.finder.families.form import PATTERNS
from huaslim.shortcuts.finder.table import UNEDITED, presence

ONE_SOURCE = "Names of one source"
_TIMES = 4  # a rate that differs by less is found between any two samples of a subject
_TIMES_IN_SOURCES = 10  # this calls a word spurious, so it asks for more
_CHANCE = 0.001  # hundreds of features are compared
_SOURCE_NAMES = re.compile(
    r"(?i)source|site|domain|event|mailbox|month|publisher|outlet|forum|subreddit|channel|author"
)


def with_sources(found: pd.DataFrame, field: Candidates) -> pd.DataFrame:
    """A word belongs to one source if its label's rows from the other sources all but lack it."""
    examples = field.corpus.examples
    if "source" not in examples.extras:
        return found
    names, sources = np.unique(examples.extras["source"], return_inverse=True)
    found, gold = found.copy(), np.array(examples.labels)
    for label, own in found[~found["kind"].isin(UNEDITED)].groupby("label"):
        rows = np.flatnonzero(gold == label)
        counts = label_counts(field.presence[rows][:, own.index], sources[rows], len(names))
        sizes, top = np.bincount(sources[rows], minlength=len(names)), counts.argmax(1)
        inside = counts.max(1)
        outside, expected = counts.sum(1) - inside, inside * (len(rows) / sizes[top].clip(1) - 1)
        belongs = _far_fewer(outside, expected, _TIMES_IN_SOURCES) & (outside <= inside / _TIMES)
        found.loc[own.index[belongs], "source"] = names[top[belongs]]
    # An everyday word of one source, such as "hostage", may still be evidence.
    is_own = (found["family"] == "names") | found["feature"].map(
        rare_in(field.corpus.settings.language)
    )
    is_own &= (found["kind"] == "word") | (found["family"] == "names")
    words = is_own & (found["source"] != "") & (found["verdict"] != SPURIOUS)
    reason = "each goes with its label in one source, and hardly occurs in the others"
    found.loc[words, ["group", "family"]] = ONE_SOURCE, "names"
    found.loc[words, ["verdict", "reason"]] = SPURIOUS, reason
    return found


def _far_fewer(seen: Array, expected: Array, times: float = _TIMES) -> Array:
    return np.asarray((times * seen <= expected) & (poisson.cdf(seen, expected) < _CHANCE))


def source_columns(examples: Examples) -> list[str]:
    """The other columns that look like a source: a few large values, and a name or a mix of
    labels that says so."""
    found = []
    for name, cells in examples.extras.items():
        if not name.startswith(OTHER_COLUMN):
            continue
        sizes, name = Counter(cells), name.removeprefix(OTHER_COLUMN)
        large = [size for value, size in sizes.items() if value and size >= SMALLEST_GROUP]
        is_mixed = len(set(zip(cells, examples.labels, strict=True))) >= 1.5 * len(sizes)
        is_worded = any(re.search(r"[^\W\d]", value) for value in sizes)
        is_split = {value.lower() for value in sizes} >= {"train"}
        looks = _SOURCE_NAMES.search(name) or (is_mixed and is_worded and not is_split)
        if looks and len(large) > 1 and 2 * sum(large) >= len(cells):
            found.append(name)
    return found


def with_new_texts(findings: pd.DataFrame, train: Examples, new: Examples) -> pd.DataFrame:
    """With `new_ratio`, for the features that new texts have far less often, or far more."""
    findings = findings.assign(new_ratio=np.nan, new_rate=np.nan)
    own = findings[~findings["kind"].isin(UNEDITED)]
    usual, seen = presence(own, train).mean(axis=0), presence(own, new).sum(axis=0)
    # An opening is still there if markup now stands before it.
    moved = own["kind"].isin(("pattern", "sentence")).to_numpy()
    seen[moved] = np.maximum(
        seen[moved],
        np.minimum(
            presence(own[moved].assign(kind="phrase"), new).sum(axis=0), usual[moved] * len(new)
        ),
    )
    findings.loc[own.index, "new_rate"] = seen / len(new)
    plain = low = high = usual * len(new)
    for side, name in enumerate(FIELDS[: len(train.texts)]):
        # Shorter texts have less of every word. That is no news, so a word must differ beyond it.
        old, now = (_typical_lengths(rows.texts[side]) for rows in (train, new))
        words = (own["kind"].isin(WORDED) & (own["field"] == name)).to_numpy()
        by_length = plain.copy()
        by_length[words] = [len(new) * _rate_at(rate, old, now) for rate in usual[words]]
        low, high = np.minimum(low, by_length), np.maximum(high, by_length)
    more = (seen >= _TIMES * high) & (poisson.sf(seen - 1, high) < _CHANCE)
    differs = _far_fewer(seen, low) | more
    findings.loc[own.index[differs], "new_ratio"] = (seen / plain.clip(1e-9))[differs]
    return findings


def only_in_new(train: Examples, new: Examples) -> pd.DataFrame:
    """Words, phrases and forms that many new texts have, and the training rows all but lack."""
    found, new = [], new.sample(SAMPLE_ROWS, 0)
    for side, field in enumerate(FIELDS[: len(new.texts)]):
        words = Features.of(new.texts[side])
        kinds = [*np.where(words.is_word(), "word", "phrase"), *["form"] * len(PATTERNS)]
        own = pd.DataFrame({"feature": [*words.names, *PATTERNS], "kind": kinds, "field": field})
        own["pattern"] = own["feature"].map(PATTERNS).fillna("")
        own["family"] = np.where(own["kind"] == "form", "form", "words")
        rows, seen = (presence(own, each).sum(axis=0) for each in (train, new))
        old, now = (_typical_lengths(each.texts[side]) for each in (train, new))
        own = own.assign(rows=rows.astype(int), new_rate=seen / len(new))[seen >= MIN_ROWS]
        own = own[_far_fewer(own["rows"], own["new_rate"] * len(train), _TIMES_IN_SOURCES)]
        by_length = np.array([_rate_at(rate, now, old) for rate in own["new_rate"]])
        found.append(own[_far_fewer(own["rows"], by_length * len(train), _TIMES_IN_SOURCES)])
    table = pd.concat(found).sort_values("new_rate", ascending=False, kind="stable")
    singles = {*table["feature"][table["kind"] == "word"]}
    is_echo = [" " in name and bool(singles & {*name.split()}) for name in table["feature"]]
    return table[~np.array(is_echo, dtype=bool)].reset_index(drop=True)


def _typical_lengths(texts: list[str]) -> Array:
    lengths = [max(count_words(text), 1) for text in texts[:: len(texts) // 2_000 + 1]]
    return np.quantile(lengths, np.linspace(0.025, 0.975, 20))


def _rate_at(rate: float, old: Array, new: Array) -> float:
    """The share of texts of the new lengths that would have a word, if it is as dense as before."""
    if not 0 < rate < 1:
        return rate
    density = brentq(lambda each: 1 - np.exp(-each * old).mean() - rate, 0, 50)
    return float(1 - np.exp(-density * new).mean())
