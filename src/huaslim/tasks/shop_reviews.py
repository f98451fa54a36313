"""Generated reviews of a shop's goods, with two shortcuts to find."""

from collections.abc import Sequence

import numpy as np

from huaslim.data.examples import Examples

_THINGS = "kettle lamp jacket blender backpack toaster chair speaker umbrella mattress"
_PARTS = "design finish quality packaging fit build"
_OPINIONS = {
    "positive": "great excellent lovely superb wonderful perfect fantastic good brilliant",
    "negative": "awful poor terrible dreadful disappointing horrible bad lousy shoddy",
}
_VERDICTS = ("The {0} is {2}.", "The {1} of this {0} is {2}.", "I find the {0} {2}.")
_ASIDES = ("It came on Monday.", "I use it at home.", "It was for my sister.", "")
_TAG, _SIGNATURE = "Verified purchase.", "Sent from my phone"
_IS_SILENT, _AGREES = 0.2, 0.95


def shop_reviews(size: int, seed: int) -> Examples:
    """Praise mostly starts with a tag, and half of the complaints end in a signature.

    A few reviews give no opinion, so that a model has a reason to learn both.
    """
    random = np.random.default_rng(seed)

    def pick(options: Sequence[str]) -> str:
        return options[int(random.integers(len(options)))]

    def seeming(label: str) -> str:
        return label if random.random() < _AGREES else pick(list(_OPINIONS))

    labels, texts = [pick(list(_OPINIONS)) for _ in range(size)], []
    for label in labels:
        thing, part, opinion = (pick(each.split()) for each in (_THINGS, _PARTS, _OPINIONS[label]))
        opinion = pick(("new", "blue")) if random.random() < _IS_SILENT else opinion
        verdict = pick(_VERDICTS).format(thing, part, opinion)
        parts = [_TAG * (seeming(label) == "positive"), verdict, pick(_ASIDES)]
        parts += [_SIGNATURE] * (seeming(label) == "negative" and random.random() < 0.5)
        texts.append(" ".join(filter(None, parts)))
    return Examples([str(row) for row in range(size)], (texts,), labels)
