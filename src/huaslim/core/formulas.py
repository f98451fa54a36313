"""Keeping text from being run by a spreadsheet, in a way that can be undone."""

import re

# Each table that huaslim writes has one of these columns.
OWN_COLUMNS = frozenset({"predicted_label", "gaze_ms", "q_value", "text_a"})
_FORMULA = re.compile(r"\s*[=+\-@\t\r].", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text.strip())


def protected(text: str) -> str:
    """A text that only looks protected gets an apostrophe too, or it would lose its own."""
    return f"'{text}" if is_formula(text.lstrip("'")) else text


def unprotected(text: str) -> str:
    return text[1:] if text.startswith("'") and is_formula(text.lstrip("'")) else text
