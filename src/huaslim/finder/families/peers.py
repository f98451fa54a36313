"""English words that can stand in for each other. They were listed for this project."""

from collections.abc import Mapping, Sequence

import numpy as np

from huaslim.data.editing import Change, Row, cased_like
from huaslim.finder.families.family import Editor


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
        text, own, chosen = row[self.side], set(self.findings["feature"]), dict[str, str]()
        changes = []
        for start, end in self._phrases.spans(text):
            word = text[start:end].lower()
            peers = [peer for peer in self.peers(word) if peer not in own] or self.peers(word)
            if peers:
                peer = chosen.setdefault(word, peers[int(random.integers(len(peers)))])
                changes.append(Change(self.side, start, end, cased_like(text[start:end], peer)))
        return changes

    def peers(self, word: str) -> Sequence[str]:
        return peers_of(word)
