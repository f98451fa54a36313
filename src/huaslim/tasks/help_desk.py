"""Generated messages to a help desk: urgent or routine, with two shortcuts to find."""

import numpy as np

from huaslim.data.examples import Examples

_THINGS = "printer laptop invoice account order router calendar website server badge phone report"
_MESSAGES = {
    "urgent": (
        "The {} is down and nobody can work.",
        "Emergency: the {} has failed again.",
        "I need the {} fixed immediately.",
        "Our {} is broken and the deadline is in an hour.",
        "Critical problem with the {}, please hurry.",
        "The {} crashed and customers are waiting.",
    ),
    "routine": (
        "No rush, but could you look at the {} sometime?",
        "Just a small question about the {}.",
        "Whenever convenient, please update the {}.",
        "A minor suggestion for the {}.",
        "I was curious how the {} is set up.",
        "The usual monthly check of the {} is due.",
    ),
}
_VAGUE = ("Could you look at the {}?", "I am writing about the {}.", "The {} seems different.")
_ASIDES = (
    "It is on the second floor.",
    "I have attached a picture.",
    "Ask at the desk for me.",
    "",
)
_OPENINGS, _CLOSINGS = ("Hello.", "Hi team.", "Good morning.", ""), ("Thanks.", "Regards.", "")
_FORM, _AGENTS = "[Web form]", {"urgent": "Okafor", "routine": "Lindqvist"}
_IS_VAGUE, _AGREES = 0.25, 0.95


def help_desk(size: int, seed: int) -> Examples:
    """In a vague message nothing but the shortcuts tells the label."""
    random = np.random.default_rng(seed)

    def pick(options: tuple[str, ...] | list[str]) -> str:
        return options[random.integers(len(options))]

    def seeming(label: str) -> str:
        return label if random.random() < _AGREES else pick(list(_MESSAGES))

    labels, texts = [pick(list(_MESSAGES)) for _ in range(size)], []
    for label in labels:
        message = pick(_VAGUE if random.random() < _IS_VAGUE else _MESSAGES[label])
        parts = [_FORM * (seeming(label) == "urgent"), pick(_OPENINGS)]
        parts += [message.format(pick(_THINGS.split())), pick(_ASIDES), pick(_CLOSINGS)]
        parts += [_AGENTS[seeming(label)]] * (random.random() < 0.5)
        texts.append(" ".join(filter(None, parts)))
    return Examples([str(row) for row in range(size)], (texts,), labels)
