"""Planting known shortcuts in real rows: words, or a shortcut of each family."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.messages import HuaslimError
from huaslim.data.editing import Phrases, Row, insert
from huaslim.data.examples import OTHER_COLUMN, Examples
from huaslim.data.words import split_words

# Short, long, frequent, rare and several-piece words that say nothing of sentiment or inference.
_WORD_SETS = (
    "cab elm fig hut keg oar pod tub yak lid",
    "helicopter thermometer encyclopedia refrigerator parliament calculator peninsula laboratory "
    "photograph ambassador",
    "city road office morning market tuesday letter island number county",
    "gasket lentil quartz turnip walrus sleet gravel plank cobalt tundra",
    "zorblat kx42 quillwort marzipan ouagadougou flange tessellate ref7731 bandicoot samovar",
)


def draw_features(count: int, seed: int) -> list[str]:
    """Words of each kind in turn."""
    random = np.random.default_rng(seed)
    shuffled = [random.permutation(words.split()).tolist() for words in _WORD_SETS]
    drawn = [word for one_of_each in zip(*shuffled, strict=True) for word in one_of_each][:count]
    return [drawn[place] for place in random.permutation(len(drawn))]


@dataclass(frozen=True)
class Plant:
    """`rate` of the rows get one feature, which is one of their label's with chance `strength`."""

    features: Mapping[str, Sequence[str]]  # label -> words or phrases
    rate: float
    strength: float = 0.95

    @classmethod
    def dealt(
        cls, features: Sequence[str], classes: Sequence[str], rate: float, strength: float
    ) -> "Plant":
        """The features dealt out to the classes in turn."""
        hands = {name: features[place :: len(classes)] for place, name in enumerate(classes)}
        return cls({name: hand for name, hand in hands.items() if hand}, rate, strength)

    @property
    def truth(self) -> set[tuple[str, str]]:
        return {
            (" ".join(split_words(each)), label)
            for label, hand in self.features.items()
            for each in hand
        }

    def found_among(self, findings: Sequence[tuple[str, str]]) -> int:
        """A finding counts if it has the right label and is the feature, or part of it."""
        return sum(
            any(label == own_label and f" {name} " in f" {planted} " for name, label in findings)
            for planted, own_label in self.truth
        )

    def misleading(self) -> "Plant":
        return replace(self, rate=1.0, strength=0.0)

    def apply(self, examples: Examples, seed: int, limits: Sequence[int] | None = None) -> Examples:
        """Insert between the words of the last text, before each row's character limit."""
        random = np.random.default_rng(seed)
        planted = []
        for row, (text, label) in enumerate(zip(examples.texts[-1], examples.labels, strict=True)):
            chosen, agrees = random.random(2) < (self.rate, self.strength)
            owners = [name for name in self.features if (name == label) == agrees]
            if chosen and owners:
                hand = self.features[owners[random.integers(len(owners))]]
                text = insert(
                    text,
                    hand[int(random.integers(len(hand)))],
                    random.random(),
                    limits[row] if limits else None,
                )
            planted.append(text)
        return Examples(examples.ids, (*examples.texts[:-1], planted), examples.labels)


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
