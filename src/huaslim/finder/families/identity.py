"""Gender and identity terms. They are suspects unless the task is about them."""

from collections.abc import Iterable, Sequence

import pandas as pd

from huaslim.data.words import split_words
from huaslim.finder.families.family import Corpus, Family
from huaslim.finder.families.peers import IDENTITIES, OTHER_GENDER, PeerEditor


class Identity(Family):
    name = "identity"
    lean = 9  # a model that has read the web takes them for abuse, so the reader cannot clear them
    reason = "says who is spoken of, which the task is not about"
    editor = PeerEditor

    def claim(self, words: pd.DataFrame, own: pd.DataFrame, corpus: Corpus) -> Sequence[str]:
        named = " ".join([*corpus.examples.classes, corpus.settings.task or ""]).replace("_", " ")
        task = set(split_words(named))

        def unless_the_task(topic: str, terms: Iterable[str], group: str) -> dict[str, str]:
            terms = list(terms)
            return {} if task & {topic, *terms} else dict.fromkeys(terms, group)

        # "He" in the sentence that describes a task says nothing of what it is about.
        task -= {"he", "she", "his", "her", "him"}
        groups = unless_the_task("gender", OTHER_GENDER, "gendered words")
        for topic, lists in IDENTITIES.items():
            groups |= unless_the_task(topic, (t for each in lists for t in each), "identity terms")
        groups |= dict.fromkeys(map(str.lower, corpus.settings.identity), "identity terms")
        return [groups.get(feature, "") for feature in words["feature"]]
