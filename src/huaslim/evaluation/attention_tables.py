"""Where models look: the analyses of Stacey et al."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from huaslim.attention.spans import Spans, texts_in_order
from huaslim.core.arrays import Array, row_of_each, row_sums
from huaslim.data.examples import Examples
from huaslim.data.words import WORD
from huaslim.models.tokens import Tokens

_AUXILIARIES = {"am", "is", "are", "was", "were", "be", "been", "being"}
_TAGS = {
    "NN": "noun",
    "VB": "verb",
    "JJ": "adjective",
    "IN": "adposition",
    "TO": "adposition",
    "DT": "determiner",
    "MD": "auxiliary",
}


def first_text_share(tokens: Tokens, attention: Array) -> Array:
    """For each column of `attention`: its share on the first text and the separator after it."""
    first = tokens.fields == 0
    counted = first | (np.roll(first, 1) & ~tokens.in_text)
    return np.asarray(attention[counted].sum(0) / attention.sum(0))


def part_of_speech(words: list[str]) -> list[str]:
    from textblob.en import parser  # its lexicon ships with it

    def coarse(word: str, tag: str) -> str:
        if not word[0].isalnum():
            return "punctuation"
        return "auxiliary" if word.lower() in _AUXILIARIES else _TAGS.get(tag[:2], "other")

    return [coarse(word, tag) for word, tag in parser.find_tags(words)]


class WordAttention:
    """Some rows as words, to be paired with any model's attention."""

    def __init__(self, examples: Examples, tokens: Tokens) -> None:
        texts = [WORD.findall(text) for text in texts_in_order(examples)]
        self.examples, self.tokens, self.spans = examples, tokens, Spans.of_whole_words(examples)
        self.words = np.array([word for words in texts for word in words], dtype=object)
        self.tags = np.array([tag for words in texts for tag in part_of_speech(words)])

    def by_part_of_speech(self, attention: Array) -> pd.Series:
        shares = pd.Series(self.spans.gather(self.tokens, attention)).groupby(self.tags).sum()
        return shares / shares.sum()

    def most_attended(self, attention: Array) -> Counter[str]:
        """How often each word is the one that its row attends to most."""
        values = pd.Series(self.spans.gather(self.tokens, attention))
        winners = values.groupby(row_of_each(self.spans.bounds)).idxmax().to_numpy()
        return Counter(word.lower() for word in self.words[winners])

    def row(self, row: int, attention: Array) -> list[tuple[str, float]]:
        places = slice(self.spans.bounds[row], self.spans.bounds[row + 1])
        values = self.spans.gather(self.tokens, attention)[places]
        return list(zip(self.words[places], values / values.sum(), strict=True))


class SupervisedHeads(NamedTuple):
    """For each token, the mean over those heads and over the seeds."""

    heads: list[int]
    plain: Array  # the same heads in the baseline model
    supervised: Array
    target: Array | None


def supervised_shares(words: WordAttention, methods: Mapping[str, SupervisedHeads]) -> pd.DataFrame:
    """A mean over all heads would mix these with heads that nothing asked to move."""
    tokens, rows = words.tokens, []
    for method, (heads, plain, supervised, target) in methods.items():
        series = {"plain model": plain, "supervised": supervised}
        counted = np.ones(len(tokens.ids), dtype=bool)
        if target is not None and target.any():
            series["target"] = target
            counted = np.repeat(row_sums(target, tokens.bounds) > 0, tokens.lengths)
        for name, attention in series.items():
            shares = words.by_part_of_speech(attention * counted)
            if words.examples.paired:
                shares["first text"] = float(first_text_share(tokens, attention * counted))
            about = {"method": method, "heads": " ".join(map(str, heads)), "attention": name}
            rows.append(about | (100 * shares).round(1).to_dict())
    return pd.DataFrame(rows)


def attention_tables(
    words: WordAttention, runs: Mapping[str, list[Array]]
) -> dict[str, pd.DataFrame]:
    """From each method's `attention_by_layer` for each seed. Figures are percentages."""
    layers, tags, favourites = {}, {}, {}
    for method, seeds in runs.items():
        mean = np.mean(seeds, axis=0)
        names = [f"layer {number}" for number in range(1, mean.shape[1])]
        shares = first_text_share(words.tokens, mean)
        layers[method] = pd.Series(shares, [*names, "behind the prediction"])
        tags[method] = words.by_part_of_speech(mean[:, -1])
        counts = sum((words.most_attended(each[:, -1]) for each in seeds), Counter[str]())
        top = [
            f"{word} ({100 * count / counts.total():.1f})" for word, count in counts.most_common(5)
        ]
        favourites[method] = pd.Series(top, range(1, len(top) + 1))
    tables = {
        "attention to the first text": (100 * pd.DataFrame(layers).T.astype(float)).round(1),
        "attention by part of speech": (100 * pd.DataFrame(tags).T).round(1),
        "most attended words": pd.DataFrame(favourites).T,
    }
    if not words.examples.paired:
        del tables["attention to the first text"]
    return {title: table.rename_axis("method").reset_index() for title, table in tables.items()}
