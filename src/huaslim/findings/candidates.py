"""Every family's candidates in one text field, and which of them go with a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from huaslim.core.arrays import Array
from huaslim.data.examples import FIELDS
from huaslim.data.features import MIN_ROWS, Features, excess, label_counts
from huaslim.data.splits import containers_of, first_alike
from huaslim.data.words import Words
from huaslim.findings.association import (
    cautious_p_values,
    once_per_group,
    without_redundant_phrases,
)
from huaslim.findings.families import FAMILIES
from huaslim.findings.families.family import Corpus, Proposal, sparse_columns
from huaslim.findings.groups import Evidence, Feature, Group
from huaslim.findings.matching import presence

_STOCK = 0.1  # of a label's rows; ordinary prose has only a few word pairs as common as that


@dataclass(frozen=True)
class Candidates:
    corpus: Corpus
    words: Features  # the first of the candidates
    proposals: list[Proposal]  # the others
    presence: sparse.csr_array  # [rows, candidates]
    copies: Array  # groups of near-duplicate texts
    independent: Array  # [candidates, classes], counted once in each group of copies
    p_values: Array
    _columns: dict[tuple[str, ...], int] = field(default_factory=dict)  # of the significant ones

    @classmethod
    def of(cls, corpus: Corpus) -> "Candidates":
        examples, words = corpus.examples, Features.of(corpus.texts)
        proposals = [each for family in FAMILIES.values() for each in family.proposals(corpus)]
        proposals.sort(key=lambda each: each.rows is not None)
        matched = [each.feature for each in proposals if each.rows is None]
        learned = [each.rows for each in proposals if each.rows is not None]
        parts = [words.presence, presence(matched, examples)]
        present = sparse.hstack(parts + ([sparse_columns(learned)] if learned else []), "csr")
        labels, copies = examples.label_ids(), _copies(corpus.texts, examples.label_ids())
        once = label_counts(once_per_group(present, copies), labels, len(examples.classes))
        p_values = cautious_p_values(once, labels, copies)
        for column, each in enumerate(proposals, len(words.names)):
            if each.feature.label:  # a family may say which label it means
                p_values[column, np.array(examples.classes) != each.feature.label] = 1
        return cls(corpus, words, proposals, present, copies, once, p_values)

    @cached_property
    def prior(self) -> Array:
        return self.corpus.examples.shares()

    def are_of(self, family: str) -> Array:
        proposed = [each.feature.family == family for each in self.proposals]
        return np.array([False] * len(self.words.names) + proposed)

    def significant(self, q_values: Array) -> list[Group]:
        """Each significant one with its strongest label, in the groups that were proposed."""
        examples, rate = self.corpus.examples, self.corpus.settings.false_discovery_rate
        counts = label_counts(self.presence, examples.label_ids(), len(examples.classes))
        prior, size, is_word = self.prior, len(self.words.names), self.words.is_word()
        z = excess(self.independent, self.independent.sum(1, keepdims=True), prior)
        passes = q_values <= rate
        labels = np.where(passes.any(1), np.where(passes, z, -np.inf).argmax(1), z.argmax(1))
        kept = np.asarray(passes.any(1))
        kept[:size] = without_redundant_phrases(
            self.words, kept[:size], labels[:size], self.independent[:size]
        )
        # A block of lines may be in every row, and still hold the words that give the label away.
        kept[size:] |= [each.feature.kind == "lines" for each in self.proposals]
        groups: dict[str, Group] = {}
        for column, label in zip(np.flatnonzero(kept), labels[kept], strict=True):
            if column < size:
                name, side = self.words.names[column], FIELDS[self.corpus.side]
                word = Feature(name, "word" if is_word[column] else "phrase", field=side)
            proposal = self.proposals[column - size] if column >= size else Proposal(word, name)
            feature = replace(
                proposal.feature,
                label=examples.classes[label],
                rows=(rows := int(counts[column].sum())),
                share=float(counts[column, label] / max(rows, 1)),
                prior=float(prior[label]),
                score=float(z[column, label]),
                q_value=float(q_values[column, label]),
            )
            self._columns[_key(feature)] = int(column)
            suspicion = FAMILIES[feature.family].reason if proposal.is_suspect else ""
            group = groups.get(proposal.group) or Group(proposal.group, (), Evidence(suspicion))
            groups[group.name] = replace(group, features=(*group.features, feature))
        return list(groups.values())

    def columns(self, features: Iterable[Feature]) -> list[int]:
        return [self._columns[_key(feature)] for feature in features]

    def presence_of(self, features: Sequence[Feature]) -> sparse.csc_array:
        """[rows, features]. What was learned from the labels has its rows out of fold."""
        return self.presence[:, self.columns(features)].tocsc()

    def in_order(self, groups: Iterable[Group]) -> list[Group]:
        """As they were proposed, so that ties fall alike whatever has moved between groups."""

        def column(feature: Feature) -> int:
            return self._columns[_key(feature)]

        ordered = (replace(g, features=tuple(sorted(g.features, key=column))) for g in groups)
        return sorted(ordered, key=lambda group: column(group.features[0]))


def _key(feature: Feature) -> tuple[str, ...]:
    return feature.name, feature.kind, feature.pattern, feature.label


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
