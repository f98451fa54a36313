"""Named people, places, organisations and dates."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
import regex

from huaslim.finder.families import peers
from huaslim.finder.families.family import Corpus, Family

_AFTER_A_WORD = regex.compile(r"(?<=\p{Ll},? )\p{L}[\p{L}'\u2019-]*")  # so not a sentence's first
_CAPITALISED = 0.9  # of the times that it stands there
_YEAR = regex.compile(r"(19|20)\d\d")
_MOST_TEXTS = 20_000
_DATES, _LISTED = {*peers.MONTHS, *peers.WEEKDAYS}, {*peers.COUNTRIES, *peers.FIRST_NAMES}


class _NameEditor(peers.PeerEditor):
    def peers(self, word: str) -> Sequence[str]:
        if _YEAR.fullmatch(word):
            return [str(int(word) + step) for step in (-7, -3, 3, 7)]
        return peers.peers_of(word) or peers.FIRST_NAMES


class Names(Family):
    name = "names"
    lean = 1
    reason = "a name or a date, which other data will not share"
    editor = _NameEditor

    def claim(self, words: pd.DataFrame, own: pd.DataFrame, corpus: Corpus) -> Sequence[str]:
        """A name is what these texts capitalise within a sentence. Lists serve uncased text."""
        texts = corpus.texts[:: len(corpus.texts) // _MOST_TEXTS + 1]
        seen = Counter(word for text in texts for word in _AFTER_A_WORD.findall(text))
        every, capitalised = Counter[str](), Counter[str]()
        for word, count in seen.items():
            every[word.lower()] += count
            capitalised[word.lower()] += count * (word[0].isupper() and not word.isupper())

        def group(feature: str) -> str:
            parts = feature.split()
            if any(part in _DATES or _YEAR.fullmatch(part) for part in parts):
                return "dates"
            is_name = all(
                part in _LISTED or capitalised[part] >= max(_CAPITALISED * every[part], 3)
                for part in parts
            )
            return "names" if is_name and not regex.match(r"i\W", feature) else ""

        return list(map(group, words["feature"]))
