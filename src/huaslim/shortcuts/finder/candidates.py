"""Every family's candidates in one text field, and which of them go with a label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.data.examples import FIELDS
from huaslim.data.features import MIN_ROWS, Features, excess, label_counts
from huaslim.data.splits import containers_of, first_alike
from huaslim.data.words import Words
from huaslim.shortcuts.finder.association import cautious_p_values, once_per_group, without_echoes
from huaslim.shortcuts.finder.families import FAMILIES
from huaslim.shortcuts.finder.families.family import SPURIOUS, Corpus, sparse_columns
from huaslim.shortcuts.finder.table import complete, presence

_STOCK = 0.1  # of a label's rows; ordinary prose has only a few word pairs as common as that


@dataclass(frozen=True)
class Candidates:
    corpus: Corpus
    words: Features  # the first of the candidates
    table: pd.DataFrame
    presence: sparse.csr_array  # [rows, candidates]
    groups: Array  # of near-duplicate texts
    independent: Array  # [candidates, classes], counted once in each group
    p_values: Array

    @classmethod
    def of(cls, corpus: Corpus) -> "Candidates":
        examples, words = corpus.examples, Features.of(corpus.texts)
        blank = {"field": FIELDS[corpus.side], "label": "", "pattern": "", "threshold": np.nan}
        proposed = pd.DataFrame(
            [
                blank | {"family": name, "reason": family.reason, "mask": None} | candidate
                for name, family in FAMILIES.items()
                for candidate in family.propose(corpus)
            ]
        )
        kinds = np.where(words.is_word(), "word", "phrase")
        table = pd.DataFrame(
            {"feature": words.names, "kind": kinds, "family": "words", "group": words.names}
        )
        masks = proposed.pop("mask")
        is_learned = masks.map(lambda mask: mask is not None).to_numpy(bool)
        parts = [words.presence, presence(proposed[~is_learned], examples)]
        parts += [sparse_columns(list(masks[is_learned]))] if is_learned.any() else []
        proposed = pd.concat([proposed[~is_learned], proposed[is_learned]])
        table = pd.concat([table.assign(**blank), proposed], ignore_index=True)
        present = sparse.hstack(parts, format="csr")
        labels, groups = examples.label_ids(), _copies(corpus.texts, examples.label_ids())
        once = label_counts(once_per_group(present, groups), labels, len(examples.classes))
        p_values = cautious_p_values(once, labels, groups)
        fixed = table["label"].to_numpy()[:, None]  # a family may say which label it means
        p_values[(fixed != "") & (fixed != np.array(examples.classes))] = 1
        return cls(corpus, words, table, present, groups, once, p_values)

    @property
    def prior(self) -> Array:
        return np.bincount(self.corpus.examples.label_ids()) / len(self.corpus.examples)

    def findings(self, q_values: Array) -> pd.DataFrame:
        """Each significant one with its strongest label. The index is its place among them all."""
        examples, rate = self.corpus.examples, self.corpus.settings.false_discovery_rate
        counts = label_counts(self.presence, examples.label_ids(), len(examples.classes))
        z = excess(self.independent, self.independent.sum(1, keepdims=True), self.prior)
        passes, every = q_values <= rate, np.arange(len(z))
        label = np.where(passes.any(1), np.where(passes, z, -np.inf).argmax(1), z.argmax(1))
        kept, size = np.asarray(passes.any(1)), len(self.words.names)
        kept[:size] = without_echoes(self.words, kept[:size], label[:size], self.independent[:size])
        table = self.table.assign(
            label=np.array(examples.classes)[label],
            score=z[every, label],
            rows=counts.sum(1),
            share=counts[every, label] / counts.sum(1).clip(1),
            prior=self.prior[label],
            q_value=q_values[every, label],
        )
        # A block of lines may be in every row, and still hold the words that give the label away.
        holds_words = table["kind"].to_numpy() == "lines"
        return complete(table[kept | holds_words]).assign(is_significant=kept[kept | holds_words])

    def claimed(self, found: pd.DataFrame) -> pd.DataFrame:
        """Each word goes to the first family that claims it, and takes its reason and verdict."""
        found, pieces = found.copy(), list[int]()
        for name, family in FAMILIES.items():
            if len(words := found[found["family"].isin(family.claims_from)]):
                own = found[found["family"] == name]
                claims = pd.Series(family.claim(words, own, self.corpus), words.index, dtype=str)
                found.loc[claims.index[claims != ""], "family"] = name
                pieces += list(claims.index[(claims != "") & (words["kind"] == "form")])
                joined = claims[(claims != "") & (claims != words["feature"])]
                found.loc[joined.index, "group"] = joined
                found.loc[joined.index, ["reason", "verdict"]] = family.reason, SPURIOUS
        # A mark that belongs to boilerplate or a link goes with it, and is no finding of its own.
        found = found.drop(pieces)
        return found[found.pop("is_significant") | found["group"].duplicated(keep=False)]


def _copies(texts: list[str], labels: Array) -> Array:
    """Groups of near-duplicates. A text that is mostly stock wording, which rows of several labels
    share, is no copy: it is a form that was filled in, and is evidence of its own."""
    words = Words.of(texts)
    pairs, _ = words.pairs(np.ones(len(words.vocabulary), dtype=bool))
    common = pairs[:, pairs.sum(axis=0) >= 2 * MIN_ROWS]
    counts, totals = label_counts(common, labels, labels.max() + 1), np.bincount(labels)
    is_stock = (counts >= np.maximum(_STOCK * totals, MIN_ROWS)).sum(1) > 1
    is_form = 2 * (common @ is_stock) > pairs.sum(axis=1)
    return np.where(is_form, len(texts) + first_alike(texts), containers_of(texts))
