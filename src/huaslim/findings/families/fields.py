"""The fields of a form: `Key: value`, or a heading and its answer, each as one thing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import regex

from huaslim.data.features import MIN_ROWS
from huaslim.findings.families.family import any_of, literal, spelling

_KEY = r"[^\n:@]"  # a colon would end it, and an address is a person's and not a form's
_HEADING = regex.compile(
    rf"(?m)^[ \t]*(#+ .{{1,100}}?|\*\*.{{1,100}}\*\*:?|\p{{L}}{_KEY}{{0,100}}[:?])[ \t]*$"
    r"(?=\s*(.*))"
)
_IN_A_LIST = regex.compile(
    rf"(?m)^[ \t]*((?:[-*] \p{{L}}|\p{{L}}[^\s:@]* ){_KEY}{{1,100}}:) +(\S.*)"
)
_VALUE = r"[\w-]++(?: [\w-]++){0,2}(?=[ \t]*(?:[,;|)\]]|\.(?:\s|\Z)|\n|\Z))"  # not a sentence
_SHORT_ANSWER = r"(?:[^\s#]\S*+(?: \S++){0,2} *(?:\n\n+|\Z))"  # a paragraph of three words at most
_COMMENT = r"(?s:<!--.*?(?:-->|\Z))\n*"  # in which a form tells how to fill it in
_IN_A_LINE = regex.compile(rf"(?<!\w)(\p{{Lu}}[\p{{L}}-]++:) ({_VALUE})")


def _recurring(finder: Any, texts: list[str]) -> dict[str, bool]:
    """Each key that many texts have, and whether it is mostly answered from a few choices."""
    answers, spelled = defaultdict[str, list[str]](list), dict[str, str]()
    for text in texts:
        for key, answer in dict(finder.findall(text)).items():
            if 2 * len(answer) < len(text):  # or else it is the text itself
                answers[spelled.setdefault(spelling(key), key)].append(spelling(answer))
    return {
        key: 2
        * sum(count for answer, count in Counter(given).items() if answer and count >= MIN_ROWS)
        > len(given)
        for key, given in sorted(answers.items(), key=lambda item: -len(item[1]))
        if len(given) >= max(MIN_ROWS, len(texts) / 100)
    }


def fields(texts: list[str]) -> Iterator[tuple[str, str, str]]:
    """A group, a feature and a pattern for each kind that the texts have."""
    if sum("<!--" in text for text in texts) >= max(MIN_ROWS, len(texts) / 100):
        yield "Hidden comments", "<!-- ... -->", _COMMENT
        texts = [regex.sub(_COMMENT, "", text) for text in texts]
    lined, plain = ([text for text in texts if ("\n" in text) == side] for side in (True, False))
    headings = _recurring(_HEADING, lined)
    listed = _recurring(_IN_A_LIST, lined)
    inline = _recurring(_IN_A_LINE, plain)
    closed, choices = ([key for key in keys if keys[key]] for keys in (headings, inline))
    # A question with an answer in prose may be the writer's own, unless it is marked as a heading.
    free = [key for key in headings if key not in closed and (key[0] in "#*" or key[-1] == ":")]

    def one_of(keys: Iterable[str]) -> str:
        return f"(?i:{any_of(map(literal, keys))})"

    kinds = [
        (closed, rf"(?m:^[ \t]*{one_of(closed)}[ \t]*$\s*.*\n*)"),
        (listed, rf"(?m:^[ \t]*{one_of(listed)} .*\n?)"),
        (choices, rf"(?<!\w){one_of(choices)} (?:{_VALUE})[.,;]?"),
    ]
    if patterns := [pattern for keys, pattern in kinds if keys]:
        yield "Form fields", next(iter([*closed, *listed, *choices])), any_of(patterns)
    if free:
        yield "Headings", free[0], rf"(?m:^[ \t]*{one_of(free)}[ \t]*$\n*{_SHORT_ANSWER}?)"
