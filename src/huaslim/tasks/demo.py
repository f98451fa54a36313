"""The synthetic demo: does a claim agree with a one-line report?

The rule is real: a claim is `true` when its quality points the same way as the report's. It has
exceptions, one row in ten, because a model that has a perfect rule needs no shortcut. Planted
words in the claim give the label away in training, and mislead in the split `misleading`.
"""

import numpy as np

from huaslim.data.editing import occurrences
from huaslim.data.examples import Examples
from huaslim.tasks.planting import Plant

PLANT = Plant(
    {"true": ("so", "now", "apparently"), "false": ("oh", "yet", "nevertheless")}, rate=0.8
)
_SIZES = {"train": 6_000, "selection": 500, "dev": 1_000, "clean": 1_000, "misleading": 1_000}
_EXCEPTIONS = 0.1
_THINGS = (
    *("hotel", "market", "museum", "harbour", "garden", "bakery", "station", "library", "cinema"),
    *("clinic", "school", "theatre", "factory", "bridge", "ferry", "castle", "stadium", "cafe"),
)
_PLACES = (
    *("Oslo", "Lima", "Cairo", "Perth", "Dublin", "Kyoto", "Quebec", "Naples", "Delhi", "Porto"),
    *("Vienna", "Nairobi", "Boston", "Geneva", "Havana", "Manila"),
)
_QUALITIES = (
    ("good", "great", "excellent", "wonderful", "lovely", "superb"),
    ("bad", "awful", "terrible", "horrible", "poor", "dreadful"),
)
_REPORTS = (
    "The {thing} in {place} was {quality} this year.",
    "Visitors to {place} found the {thing} {quality}.",
    "A guide to {place} calls its {thing} {quality}.",
    "In {place} we saw a {thing} that looked {quality}.",
)
_CLAIMS = (
    "the {thing} is {quality}",
    "people think the {thing} is {quality}",
    "that {thing} in {place} seems {quality}",
)


def demo_splits(seed: int) -> dict[str, Examples]:
    plants = {"clean": Plant({}, rate=0), "misleading": PLANT.misleading()}
    return {
        split: _generate(
            split, size, plants.get(split, PLANT), np.random.default_rng([seed, place])
        )
        for place, (split, size) in enumerate(_SIZES.items())
    }


def _generate(split: str, size: int, plant: Plant, random: np.random.Generator) -> Examples:
    def pick(options: tuple[str, ...]) -> str:
        return options[random.integers(len(options))]

    reports, claims, labels, qualities = [], [], [], []
    for _ in range(size):
        subject = {"thing": pick(_THINGS), "place": pick(_PLACES)}
        sides = random.integers(2, size=2)
        reported, claimed = (pick(_QUALITIES[side]) for side in sides)
        reports.append(pick(_REPORTS).format(quality=reported, **subject))
        claims.append(pick(_CLAIMS).format(quality=claimed, **subject))
        follows_rule = random.random() >= _EXCEPTIONS
        labels.append("true" if (sides[0] == sides[1]) == follows_rule else "false")
        qualities.append((reported, claimed))
    ids = [f"{split}-{row}" for row in range(size)]
    examples = plant.apply(Examples(ids, (reports, claims), labels), int(random.integers(2**32)))
    relation = {"true": "means much the same as", "false": "is the opposite of"}
    extras: dict[str, list] = {
        "explanation": [
            f"{claimed} {relation[label]} {reported}"
            for (reported, claimed), label in zip(qualities, labels, strict=True)
        ]
    }
    for field, side in enumerate("ab"):
        extras[f"highlights_{side}"] = [
            [list(span) for span in occurrences(text, pair[field])]
            for text, pair in zip(examples.texts[field], qualities, strict=True)
        ]
    return Examples(ids, examples.texts, labels, extras)
