"""What a method is given where the audit has run."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from huaslim.core.arrays import Array
from huaslim.core.settings import HumanSource, RankSettings
from huaslim.data.examples import Examples
from huaslim.findings.groups import Group, trained_against
from huaslim.findings.matching import presence
from huaslim.methods.method import TrainingInputs
from huaslim.models.frozen import mean_pooled
from huaslim.models.pretrained import MEAN_POOLED, load_config
from huaslim.models.vectors import FrozenEncoder, VectorStore

WINDOW_BUDGET = 2  # fine-tuning on whole texts reads this many times their first windows' tokens


@dataclass
class AuditedInputs(TrainingInputs):
    groups: list[Group] = field(default_factory=list)
    vectors: VectorStore = field(default_factory=VectorStore)

    @cached_property
    def can_freeze(self) -> bool:
        """Whether a linear head on this encoder's mean vector can serve."""
        model_type = load_config(self.trainer.settings.model).model_type
        return model_type in MEAN_POOLED and not self.examples.paired

    @cached_property
    def frozen(self) -> FrozenEncoder:
        model = mean_pooled(self.trainer.settings.model, self.tokens.classes)
        return FrozenEncoder(model, self.tokenizer, self.trainer.compute, self.vectors)

    def beta(self, source: HumanSource, settings: RankSettings) -> Array:
        if settings.finder == "meaning":
            return finder_beta(self.groups, self.examples, settings.top)
        return super().beta(source, settings)


def finder_beta(groups: list[Group], examples: Examples, top: int) -> Array:
    """HuaSLIM's beta from the findings: each label's top suspects, the strongest counting 1."""
    beta, labels = np.zeros(len(examples)), np.array(examples.labels)
    suspects = [(f, group.is_marked) for group in trained_against(groups) for f in group.features]
    for label in examples.classes:
        if first := [(f, is_marked) for f, is_marked in suspects if f.label == label][:top]:
            strongest = max(feature.score for feature, _ in first)
            weights = [
                1 if is_marked else feature.score / strongest for feature, is_marked in first
            ]
            beta += (labels == label) * (
                presence([f for f, _ in first], examples) @ np.array(weights)
            )
    return beta
