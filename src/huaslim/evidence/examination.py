"""Findings about the data, joined with the evidence about one model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.evaluation.scores import constant_prediction_warnings
from huaslim.evidence.attention_gap import AttentionGap, Specimen, measure_attention
from huaslim.evidence.counter_examples import Challenge, Robustness
from huaslim.evidence.reliance import measure_reliance
from huaslim.finder.table import by_attention
from huaslim.human.reading_times import attention_from
from huaslim.human.settings import GazeSettings, HumanSource
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.inference import logits_and_attention, predict_logits
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens


@dataclass(frozen=True)
class Subject:
    """A model that can be asked about any text."""

    classifier: Classifier
    tokenizer: Tokenizer
    classes: list[str]
    compute: Compute

    def probabilities(self, rows: Examples | Tokens) -> pd.DataFrame:
        tokens = rows if isinstance(rows, Tokens) else self.tokenizer.tokenize(rows, self.classes)
        logits = predict_logits(self.classifier, tokens, self.compute)
        return pd.DataFrame(softmax(logits.astype(np.float64), axis=1), columns=self.classes)

    def predicted(self, examples: Examples) -> Array:
        return np.asarray(self.probabilities(examples).to_numpy().argmax(1))

    def right(self, examples: Examples) -> Array:
        return np.asarray(self.predicted(examples) == examples.label_ids(self.classes))


@dataclass(frozen=True)
class Examination:
    table: pd.DataFrame
    robustness: Robustness
    specimens: dict[tuple[str, str], list[Specimen]]
    counter_examples: Array  # a mask over the held-out rows
    warnings: list[str]


@dataclass(frozen=True)
class Examiner:
    train: Examples
    held_out: Examples
    source: HumanSource
    gaze: GazeSettings
    top: int  # how many findings are tested by removal and insertion

    def attention(self, subject: Subject, findings: pd.DataFrame) -> AttentionGap:
        def look(sample: Examples) -> tuple[Tokens, Array, Array]:
            tokens = subject.tokenizer.tokenize(sample, subject.classes)
            _, attention = logits_and_attention(subject.classifier, tokens, subject.compute)
            human = attention_from(sample, tokens, {self.source}, self.gaze)
            return tokens, attention, human.weights(self.source)

        return measure_attention(findings, self.train, look)

    def examine(
        self, subject: Subject, findings: pd.DataFrame, *, rerank: bool = True
    ) -> Examination:
        gap = self.attention(subject, findings)
        table = findings.join(gap.table)
        table = by_attention(table) if rerank else table
        challenge = Challenge.of(table, self.held_out, self.train)
        predicted = subject.predicted(self.held_out)
        right = predicted == self.held_out.label_ids(subject.classes)
        reliance = measure_reliance(
            table,
            self.top,
            self.train,
            self.held_out,
            subject.probabilities,
            subject.tokenizer.max_tokens,
        )
        table = table.join(reliance).join(challenge.accuracies(right))
        warnings = constant_prediction_warnings(predicted, subject.classes, "held-out rows")
        return Examination(
            table, challenge.robustness(right), gap.specimens, challenge.counter_examples, warnings
        )
