"""Planting known shortcuts in any data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from huaslim.data.editing import insert
from huaslim.data.examples import Examples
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
            any(label == own_label and f" {name} " in f" {own} " for name, label in findings)
            for own, own_label in self.truth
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
