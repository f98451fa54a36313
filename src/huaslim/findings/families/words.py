"""The families of words: identity terms, names and dates, and all the rest."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex

from huaslim.data.editing import Change, Row, cased_like
from huaslim.data.examples import Examples
from huaslim.data.words import split_words
from huaslim.findings.editor import Editor
from huaslim.findings.families.family import NEARLY_ALL, SAMPLE_ROWS, Corpus, Family
from huaslim.findings.families.form import PATTERNS
from huaslim.findings.groups import Feature, Group


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.replace("_", " ") for word in text.split())


_GENDERED = (
    "he/she his/her him/her himself/herself man/woman men/women boy/girl boys/girls male/female "
    "males/females mr/ms mr/mrs father/mother dad/mom son/daughter sons/daughters brother/sister "
    "brothers/sisters husband/wife boyfriend/girlfriend uncle/aunt gentleman/lady guys/ladies "
    "he's/she's"
)
_PAIRS = [pair.split("/") for pair in _GENDERED.split()]
OTHER_GENDER = {a: b for pair in reversed(_PAIRS) for a, b in (pair, pair[::-1])}

# By what they are about. A singular and a plural are peers only among themselves.
IDENTITIES: Mapping[str, Sequence[tuple[str, ...]]] = {
    "religion": [
        _words("christian muslim jewish hindu buddhist sikh atheist catholic protestant mormon "
               "islamic moslem jew"),
        _words("christians muslims jews hindus buddhists sikhs atheists catholics moslems"),
        _words("christianity islam judaism hinduism buddhism atheism"),
    ],
    "ethnicity": [
        _words("black white asian african arab hispanic latino latina mexican indian chinese "
               "european american"),
        _words("blacks whites asians africans arabs hispanics latinos mexicans indians americans"),
    ],
    "sexuality": [
        _words("gay straight lesbian bisexual homosexual heterosexual queer transgender trans "
               "nonbinary lgbt lgbtq"),
        _words("gays lesbians bisexuals homosexuals heterosexuals"),
    ],
    "migration": [_words("immigrant refugee migrant"), _words("immigrants refugees migrants")],
    "disability": [_words("disabled deaf blind autistic")],
}  # fmt: skip
GENDERED, IDENTITY_TERMS = "Gendered words", "Identity terms"
IDENTITY_GROUPS = {
    GENDERED: [*OTHER_GENDER],
    IDENTITY_TERMS: [term for lists in IDENTITIES.values() for each in lists for term in each],
}
COUNTRIES = _words(
    "france iraq germany nigeria india canada china brazil iran japan mexico russia italy kenya "
    "syria spain pakistan australia egypt sweden afghanistan poland vietnam israel turkey ukraine "
    "somalia norway colombia britain"
)
FIRST_NAMES = _words(
    "emily jamal john fatima maria mohammed david lakisha sarah wei priya carlos anna kwame "
    "michael aisha olga hiroshi james mei"
)
MONTHS = _words("january february april june july august september october november december")
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")

_LISTS = [*(each for lists in IDENTITIES.values() for each in lists)]
_LISTS += [COUNTRIES, FIRST_NAMES, MONTHS, WEEKDAYS]
_PEERS = {word: listed for listed in _LISTS for word in listed}


def peers_of(word: str) -> Sequence[str]:
    if word in OTHER_GENDER:
        return [OTHER_GENDER[word]]
    return [peer for peer in _PEERS.get(word, ()) if peer != word]


class PeerEditor(Editor):
    def swap(self, row: Row, random: np.random.Generator) -> list[Change]:
        text, members, chosen = row[self.side], set(self._words), dict[str, str]()
        changes = []
        for start, end in self.spans(text) if not self.patterns else ():
            word = text[start:end].lower()
            peers = [peer for peer in self.peers(word) if peer not in members] or self.peers(word)
            if peers:
                peer = chosen.setdefault(word, peers[int(random.integers(len(peers)))])
                changes.append(Change(self.side, start, end, cased_like(text[start:end], peer)))
        return changes

    def peers(self, word: str) -> Sequence[str]:
        return peers_of(word)


class Identity(Family):
    name = "identity"
    reason = "it says who is spoken of, and the task is not about that"
    least_information = 0.005  # a weak tie is enough to treat people unfairly
    editor = PeerEditor

    def claim(self, words: list[Feature], groups: list[Group], corpus: Corpus) -> Sequence[str]:
        named = " ".join([*corpus.examples.classes, corpus.settings.task or ""]).replace("_", " ")
        task = set(split_words(named))

        def unless_the_task(topic: str, terms: Iterable[str], group: str) -> dict[str, str]:
            terms = list(terms)
            return {} if task & {topic, *terms} else dict.fromkeys(terms, group)

        # "He" in the sentence that describes a task says nothing of what it is about.
        task -= {"he", "she", "his", "her", "him"}
        group_of = unless_the_task("gender", OTHER_GENDER, GENDERED)
        for topic, lists in IDENTITIES.items():
            group_of |= unless_the_task(topic, (t for each in lists for t in each), IDENTITY_TERMS)
        group_of |= dict.fromkeys(map(str.lower, corpus.settings.identity), IDENTITY_TERMS)
        return [group_of.get(word.name, "") for word in words]


_AFTER_A_WORD = regex.compile(r"(?<=\p{Ll},? )\p{L}[\p{L}'\u2019-]*")  # so not a sentence's first
_IS_HEADLINE = regex.compile(PATTERNS["[Title Case but for short words]"])
_YEAR = regex.compile(r"(19|20)\d\d")
_LISTED = {*MONTHS, *WEEKDAYS, *COUNTRIES, *FIRST_NAMES}


class _NameEditor(PeerEditor):
    def peers(self, word: str) -> Sequence[str]:
        if _YEAR.fullmatch(word):
            return [str(int(word) + step) for step in (-7, -3, 3, 7)]
        return peers_of(word) or FIRST_NAMES


class Names(Family):
    name = "names"
    editor = _NameEditor

    def claim(self, words: list[Feature], groups: list[Group], corpus: Corpus) -> Sequence[str]:
        names = names_in(corpus.texts)
        return [word.name if _is_name(word.name, names) else "" for word in words]


def as_features(phrases: Sequence[str], field: str, examples: Examples) -> list[Feature]:
    """Words that no search has found. Those that are names in any text are known as such."""
    names = set[str]().union(*map(names_in, examples.texts if phrases else ()))
    return [
        Feature(
            p, "phrase" if " " in p else "word", "names" if _is_name(p, names) else "words", field
        )
        for p in phrases
    ]


def _is_name(phrase: str, names: set[str]) -> bool:
    return all(word in names or _YEAR.fullmatch(word) for word in phrase.split())


def names_in(texts: list[str]) -> set[str]:
    """What these texts capitalise within a sentence. Lists serve uncased text."""
    texts = texts[:: len(texts) // SAMPLE_ROWS + 1]
    texts = [text for text in texts if not _IS_HEADLINE.search(text)]  # capitals say nothing there
    every, capitalised = Counter[str](), Counter[str]()
    for word, count in Counter(w for text in texts for w in _AFTER_A_WORD.findall(text)).items():
        every[word.lower()] += count
        capitalised[word.lower()] += count * (word[0].isupper() and not word[1:2].isupper())
    names = {word for word, count in every.items() if capitalised[word] >= NEARLY_ALL * count}
    return {name for name in names if not regex.match(r"i(?:m|ve|ll)?\b", name)} | _LISTED


class PlainWords(Family):
    name = "words"
    editor = PeerEditor
