"""A known shortcut of any family: marked rows go with one label."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from huaslim.core.errors import HuaslimError
from huaslim.core.ragged import Array
from huaslim.data.editing import Phrases, Row, insert
from huaslim.data.examples import OTHER_COLUMN, Examples

Random = np.random.Generator
_TOWNS = ("LISBON", "DENVER", "NAIROBI", "OSAKA", "LEEDS", "QUITO", "PERTH", "TURIN")


def _word(word: str) -> Callable[[Row, Random], str]:
    return lambda row, random: insert(row[-1], word, (1 + random.random()) / 2, 200)


# Each gives a row's last text with the mark.
MARKS: dict[str, Callable[[Row, Random], str]] = {
    "words": _word("gasket"),
    "boilerplate": lambda row, random: f"{random.choice(_TOWNS)} (Newswire) - {row[-1]}",
    "form": lambda row, random: f"https://example.org/{random.integers(10**6)} {row[-1]}",
    "length": lambda row, _: " ".join([row[-1]] * 4),
    "names": _word("Margaret Okafor"),
    "identity": _word("buddhist"),
    "column": lambda row, _: row[-1],
    "overlap": lambda row, _: f"{row[-1]} {row[0]}",
    "one text": _word("gasket"),
}
FOR_PAIRS = ("overlap", "one text")


def marked(
    examples: Examples, family: str, rate: float, strength: float, seed: int
) -> tuple[Examples, Array]:
    """The rows, and which have the mark: `rate` of the first label's, and enough of the others
    that it points to that label with chance `strength`."""
    if family in FOR_PAIRS and not examples.paired:
        raise HuaslimError(f"the family {family!r} is for pairs. Choose another.")
    random, is_target = np.random.default_rng(seed), examples.label_ids() == 0
    odds = (1 - strength) / max(strength, 1e-9) * is_target.sum() / (~is_target).sum()
    mask = random.random(len(examples)) < rate * np.where(is_target, 1, odds)
    rows = zip(zip(*examples.texts, strict=True), mask, strict=True)
    texts = [MARKS[family](row, random) if has else row[-1] for row, has in rows]
    extras = {f"{OTHER_COLUMN}origin": np.where(mask, "a", "b").tolist()}
    planted = (*examples.texts[:-1], texts)
    return replace(examples, texts=planted, extras=extras if family == "column" else {}), mask


def skewed(examples: Examples, word: str, strength: float, seed: int) -> tuple[Examples, Array]:
    """No text changes. Rows that have the word and not the first label are dropped, until it
    points to that label with chance `strength`."""
    has = sum(Phrases([word]).presence(texts).toarray()[:, 0] for texts in examples.texts) > 0
    is_target = examples.label_ids() == 0
    if not (agreeing := int((has & is_target).sum())):
        raise HuaslimError(f"no row of {examples.classes[0]!r} has {word!r}. Skew by another word.")
    against = np.random.default_rng(seed).permutation(np.flatnonzero(has & ~is_target))
    dropped = against[round(agreeing * (1 - strength) / max(strength, 1e-9)) :]
    kept = np.setdiff1d(np.arange(len(examples)), dropped)
    return examples.take(kept), np.asarray(has)[kept]
