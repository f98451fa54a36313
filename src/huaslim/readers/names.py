"""The names that people give to columns."""

import re

PAIRS = (
    ("texta", "textb"),
    ("text1", "text2"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("evidence", "claim"),
    ("evidencesentence", "claim"),
    ("question", "sentence"),
    ("question", "answer"),
)
ASIDES = ("title", "subject", "description", "comment", "message")  # often beside the real text
TEXTS = (
    *("text", "texta", "sentence", "review", "reviewtext", "commenttext", "body", "content"),
    *("tweet", "document", "utterance", *ASIDES),
)
LABELS = (
    *("label", "labels", "goldlabel", "class", "category", "target", "sentiment", "intent"),
    *("isduplicate", "topic", "y"),
)
TOPICS = (
    "target",
    "topic",
    "category",
)  # a label in some files, and in others what a text is about
_KNOWN = {*TEXTS, *LABELS, *(name for pair in PAIRS for name in pair), "id"}


def plain_name(column: str) -> str:
    """A column's name without case, spaces, or the number that marks a repeated header."""
    return re.sub(r" \(\d+\)$|[\W_]+", "", column.casefold())


def is_known_name(column: str) -> bool:
    return plain_name(column) in _KNOWN
