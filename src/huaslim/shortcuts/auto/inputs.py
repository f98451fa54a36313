"""What a method is given where the audit has run."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.settings import HumanSource, RankSettings
from huaslim.methods.method import TrainingInputs
from huaslim.models.frozen import mean_pooled
from huaslim.shortcuts.finder.table import finder_beta
from huaslim.shortcuts.vectors import FrozenEncoder, VectorStore

WINDOW_BUDGET = 2  # fine-tuning on whole texts reads this many times their first windows' tokens


@dataclass
class AuditedInputs(TrainingInputs):
    findings: pd.DataFrame = field(default_factory=pd.DataFrame)
    vectors: VectorStore = field(default_factory=VectorStore)

    @cached_property
    def frozen(self) -> FrozenEncoder:
        model = mean_pooled(self.trainer.settings.model, self.tokens.classes)
        return FrozenEncoder(model, self.tokenizer, self.trainer.compute, self.vectors)

    def beta(self, source: HumanSource, settings: RankSettings) -> Array:
        if settings.finder == "meaning":
            return finder_beta(self.findings, self.examples, settings.top)
        return super().beta(source, settings)
