"""Sentences with slots, as in "I wrote this review in ___.", however rare each filling is."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import regex

from huaslim.data.words import WORD, Words, split_words
from huaslim.findings.editor import compiled
from huaslim.findings.families.family import Corpus, Proposal, literal
from huaslim.findings.groups import Feature
from huaslim.methods.linear import out_of_fold_lift

SLOT = "___"
_COMMON = 0.02  # of the texts: a template is in as many, and a filling in fewer
_FEWEST_ROWS, _FEWEST_FILLINGS = 20, 5
_FEWEST_FIXED, _MOST_WORDS, _MOST_TEMPLATES = 2, 25, 10
_BREAK = r"(?<=[.!?])(?<!\b\p{Lu}\p{Ll}?\.)\s+|\s*\n\s*"  # but not after "St." or "J."
_PART = r"[\p{Lu}\d]++(?:[\w'\u2019-]|[.,:/](?=\w)|(?<=\b\p{Lu}\p{Ll}?)\.(?= \p{Lu}))*+"
_NAME = rf"{_PART}(?:,? (?:\p{{Ll}}{{1,3}} ){{0,2}}{_PART})*"  # "Rio de Janeiro" is one
_NAME_INSIDE = regex.compile(rf"(?<=\S\s?)(?<!\w)(?!I\b){_NAME}")
_ANY_FILLING = r"[^\s.!?]++(?: [^\s.!?]++){0,3}?"


class Template(NamedTuple):
    text: str  # with SLOT for each filling
    pattern: str
    holds_names: bool  # or numbers. Other words in a slot may well be the evidence.

    def proposals(self, corpus: Corpus) -> list[Proposal]:
        """For each label, the rows whose template and filling point to it."""
        found, examples = map(compiled(self.pattern).search, corpus.texts), corpus.examples
        sentences = [match[0] if match else "" for match in found]
        words, classes = Words.of(sentences).presence(), examples.classes
        guessed = out_of_fold_lift(words, examples, corpus.side).argmax(1)
        guessed[np.array(sentences) == ""] = -1
        features = (Feature(self.text, "template", pattern=self.pattern, label=y) for y in classes)
        group = f'The template "{self.text}"'
        return [Proposal(f, group, guessed == n, self.holds_names) for n, f in enumerate(features)]


def templates(texts: list[str]) -> list[Template]:
    """Only a sentence beside others counts: one that is the whole text is its message."""
    rows = Counter(word for text in texts for word in set(split_words(text)))
    enough = max(_COMMON * len(texts), _FEWEST_ROWS)

    def masked(word: regex.Match[str]) -> str:
        return SLOT if word[0][0].isalnum() and rows[word[0].lower()] < enough else word[0]

    seen = defaultdict[str, list[tuple[str, bool]]](list)
    for text in texts:
        sentences = compiled(_BREAK).split(text)
        for sentence in dict.fromkeys(sentences) if len(sentences) > 1 else ():
            if sentence.count(" ") < _MOST_WORDS:
                nameless = _NAME_INSIDE.sub(SLOT, sentence)
                frame = WORD.sub(masked, nameless)
                # A rare first word with a capital may be a name too.
                holds_names = frame.partition(" ")[2] == nameless.partition(" ")[2]
                holds_names &= frame == nameless or sentence[0].isupper()
                frame = regex.sub(rf"{SLOT}(?: {SLOT})+", SLOT, frame)
                seen[frame].append((sentence, holds_names))
    found = []
    for frame, filled in sorted(seen.items(), key=lambda item: -len(item[1])):
        fixed = [word for word in split_words(frame) if word[0].isalpha()]
        if (
            len(filled) >= enough
            and len(set(filled)) >= _FEWEST_FILLINGS
            and len(fixed) >= _FEWEST_FIXED
        ):
            holds_names = np.mean([is_name for _, is_name in filled]) > 0.5
            found.append(Template(frame, _pattern(frame, bool(holds_names)), bool(holds_names)))
    return found[:_MOST_TEMPLATES]


def _pattern(frame: str, holds_names: bool) -> str:
    fixed = (f"(?i:{literal(part)})" for part in frame.split(SLOT))
    slot = rf"\s*(?:{_NAME if holds_names else _ANY_FILLING})\s*"
    return rf"(?<=\A|[.!?]\s{{1,9}}|\n){slot.join(fixed)}(?=\s|\Z)[ \t]*"
