"""Bytes to text, without guessing silently."""

import codecs
import re

from huaslim.core.errors import HuaslimError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4}")


def decode(raw: bytes, name: str) -> tuple[str, list[str]]:
    """The text, and a note if the encoding was inferred."""
    encoding = _unicode_encoding(raw)
    try:
        text, notes = raw.decode(encoding), []
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        # Western text has accents here and there. Long runs of high bytes are another script.
        if encoding != "utf-8" or _UTF8_CHARACTER.search(raw) or _HIGH_RUN.search(raw):
            raise _unknown_encoding(name, line) from None
        try:
            text = raw.decode("cp1252")
        except UnicodeDecodeError:
            raise _unknown_encoding(name, line) from None
        sample = text[max(error.start - 15, 0) : error.start + 15]
        notes = [
            f"not UTF-8, so read as Windows-1252. If {sample!r} (line {line}) looks wrong, "
            "save the file as UTF-8"
        ]
    if "\x00" in text[:200]:
        raise HuaslimError(f"{name} holds NUL bytes, so it is not plain text. Save it as CSV.")
    return text.lstrip("\ufeff").rstrip("\x1a"), notes


def _unicode_encoding(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    start = raw[:40]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(start) / 4:
            return encoding
    return "utf-8"


def _unknown_encoding(name: str, line: int) -> HuaslimError:
    return HuaslimError(
        f"{name}, line {line}: the encoding is mixed or unknown. Save the file as UTF-8."
    )
