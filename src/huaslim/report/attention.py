"""A model's attention against human attention, on whole words: for each feature, or as degrees."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from huaslim.attention.degree import degrees
from huaslim.attention.human import Human
from huaslim.attention.spans import Spans
from huaslim.attention.words import word_mass
from huaslim.core.settings import HumanSource, RankSettings
from huaslim.data.examples import FIELDS, Examples
from huaslim.findings.editor import Editor
from huaslim.findings.groups import Feature, Group, features_of
from huaslim.findings.matching import editor_of, evidence_words, presence
from huaslim.predictors.predictor import Predictor

_FINDINGS, _AGREEING, _AGAINST = 100, 12, 3


class Word(NamedTuple):
    text: str
    model: float
    human: float
    is_feature: bool


@dataclass(frozen=True)
class Specimen:
    label: str
    texts: list[list[Word]]

    @property
    def marked(self) -> list[Word]:
        """The feature's words. There are none where it was cut off."""
        return [word for text in self.texts for word in text if word.is_feature]


@dataclass(frozen=True)
class AttentionGap:
    source: HumanSource  # of the human attention
    # The model's and the human's, where 1 is the text's average word.
    means: dict[Feature, tuple[float, float]] = field(default_factory=dict)
    specimens: dict[Feature, list[Specimen]] = field(default_factory=dict)


def measure_attention(
    groups: Sequence[Group], train: Examples, model: Predictor | None, human: Human
) -> AttentionGap:
    # Looking at attention would take texts from a budget that the stress tests need more.
    if not (model and model.has_attention) or model.budget is not None:
        return AttentionGap(human.source)
    chosen = [feature for feature in features_of(groups) if feature.kind != "column"][:_FINDINGS]
    present, labels = presence(chosen, train), np.array(train.labels)
    drawn = {}
    for column, feature in enumerate(chosen):
        rows = np.random.default_rng(0).permutation(present[:, [column]].indices)
        agrees = labels[rows] == feature.label
        drawn[feature] = (rows[agrees][:_AGREEING], rows[~agrees][:_AGAINST])
    wanted = sorted({row for parts in drawn.values() for rows in parts for row in rows})
    if not wanted:
        return AttentionGap(human.source)
    sample = train.take(wanted)
    tokens, neural = model.attention(sample)
    spans = Spans.of_words(sample)
    by_word = np.stack([spans.gather(tokens, each) for each in (neural, human(sample, tokens))], 1)
    seen = spans.gather(tokens, np.ones(len(neural))) > 0

    def specimen(row: int, editor: Editor) -> Specimen:
        row = int(np.searchsorted(wanted, row))
        places = np.arange(spans.bounds[row], spans.bounds[row + 1])
        places = places[seen[places]]
        texts = []
        for side, text in enumerate(column[row] for column in sample.texts):
            marks = editor.found(text) if side == editor.side else []
            words = []
            for place in places[spans.fields[places] == side]:
                start, end = spans.starts[place], spans.ends[place]
                of_model, of_human = (by_word[place] * len(places)).tolist()
                is_feature = any(first < end and start < last for first, last in marks)
                words.append(Word(text[start:end], of_model, of_human, is_feature))
            texts.append(words)
        return Specimen(sample.labels[row], texts)

    gap, evidence = AttentionGap(human.source), evidence_words(groups)
    for feature in chosen:
        editor = editor_of(Group(feature.name, (feature,)), evidence)
        agreeing, against = ([specimen(row, editor) for row in rows] for rows in drawn[feature])
        if marked := [word for each in agreeing + against for word in each.marked]:
            of_model, of_human = np.mean([(word.model, word.human) for word in marked], axis=0)
            gap.means[feature] = float(of_model), float(of_human)
        gap.specimens[feature] = _clearest(agreeing, 2) + _clearest(against, 1)
    return gap


def _clearest(specimens: list[Specimen], most: int) -> list[Specimen]:
    return sorted(specimens, key=lambda specimen: not specimen.marked)[:most]


def words_by_degree(
    examples: Examples, model: Predictor, human: Human, judged: Sequence[Group]
) -> list[Group]:
    """A group for each word. The degree gives only an order, and the verdicts are the finder's."""
    tokens, neural = model.attention(examples)
    tokens = replace(tokens, labels=examples.label_ids(), classes=examples.classes)
    mass, vocabulary = word_mass(examples, tokens, neural, human(examples, tokens))
    degree = degrees(mass, RankSettings())
    known = {
        (f.name, f.label, f.side): (g, f) for g in judged for f in g.features if f.kind == "word"
    }
    listing, prior = [], examples.shares()
    for place in np.flatnonzero(np.isfinite(degree.max(1))):
        (word, side) = divmod(mass.ids[place], 2)
        label = degree[place].argmax()
        counts = mass.counts[place]
        name, meant = vocabulary[word], examples.classes[label]
        unjudged = (
            Group(f"{name} ({FIELDS[side]})", ()),
            Feature(name, "word", field=FIELDS[side], label=meant),
        )
        group, feature = known.get((name, meant, side), unjudged)
        figures = {"score": degree[place, label], "rows": int(counts.sum()), "prior": prior[label]}
        feature = replace(feature, share=counts[label] / counts.sum(), **figures)
        listing.append(replace(group, features=(feature,)))
    return sorted(listing, key=lambda group: -group.features[0].score)
