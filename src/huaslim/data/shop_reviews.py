"""The tutorial's generated reviews, and later ones whose wording has changed."""

import re
from collections.abc import Sequence

import numpy as np

from huaslim.data.examples import Examples

_PRODUCTS = "kettle lamp jacket blender backpack toaster chair speaker umbrella mattress"
_PARTS = "design finish quality packaging fit build"
_OPINIONS = {
    "positive": "great excellent lovely superb wonderful perfect fantastic good brilliant nice "
    "splendid impressive terrific outstanding beautiful delightful elegant charming pleasing "
    "amazing reliable gorgeous stylish neat smart fine exceptional fabulous handsome attractive "
    "magnificent solid flawless pleasant ideal",
    "negative": "awful poor terrible dreadful disappointing horrible bad ugly useless nasty faulty "
    "defective inferior miserable pathetic worthless crude unreliable mediocre sloppy annoying "
    "hopeless unpleasant rotten inadequate unacceptable weak dirty rough dull boring disgusting "
    "ridiculous messy awkward",
}
_VERDICTS = ("The {0} is {2}.", "The {1} of this {0} is {2}.", "I find the {0} {2}.")
_SHOP_ASIDES = ("It came on Monday.", "I use it at home.", "It was for my sister.", "")
_TAG, _SIGNATURE = "Verified purchase.", "Sent from my phone"
_AGREES = 0.99


def shop_reviews(size: int, seed: int) -> Examples:
    """Praise mostly starts with a tag, and half of the complaints end in a signature."""
    random = np.random.default_rng(seed)

    def pick(options: Sequence[str]) -> str:
        return options[int(random.integers(len(options)))]

    def seeming(label: str) -> str:
        return label if random.random() < _AGREES else pick(list(_OPINIONS))

    labels = [pick(list(_OPINIONS)) for _ in range(size)]
    texts = []
    for label in labels:
        thing, part = (pick(each.split()) for each in (_PRODUCTS, _PARTS))
        opinions = random.choice(_OPINIONS[label].split(), 2, replace=False)
        verdict = pick(_VERDICTS).format(thing, part, " and ".join(opinions))
        parts = [_TAG if seeming(label) == "positive" else "", verdict, pick(_SHOP_ASIDES)]
        if seeming(label) == "negative" and random.random() < 0.5:
            parts.append(_SIGNATURE)
        texts.append(" ".join(filter(None, parts)))
    return Examples([str(row) for row in range(size)], (texts,), labels)


_EVENTS = {
    "positive": "still works after {0} weeks|is worth twice the price|gets used every day|"
    "has not let me down in {0} weeks|beats the dearer ones|is staying for good",
    "negative": "broke after {0} weeks|went straight back|sits unused in a cupboard|"
    "has needed {0} repairs|looks nothing like the picture|is going in the bin",
}


def later_reviews(size: int, seed: int) -> Examples:
    """They say what happened, and not what it is like. Most of them have the tag."""
    random, labels, texts = np.random.default_rng([1, seed]), list[str](), []
    for _ in range(size):
        labels.append(str(random.choice(list(_EVENTS))))
        event = random.choice(_EVENTS[labels[-1]].split("|")).format(random.integers(2, 10))
        story = (
            f"{random.choice(['My', 'Our', 'This'])} {random.choice(_PRODUCTS.split())} {event}."
        )
        parts = [_TAG if random.random() < 0.8 else "", story, random.choice(_SHOP_ASIDES)]
        texts.append(" ".join(filter(None, parts)))
    return Examples([str(row) for row in range(size)], (texts,), labels)


def later_label(text: str) -> str:
    """It is empty for any other text."""
    found = (label for label, events in _EVENTS.items() if re.search(events.format(r"\d"), text))
    return next(found, "")
