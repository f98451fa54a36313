"""What a method may ask for, answered from the work's steps."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from huaslim.core.code import code_checksum
from huaslim.core.files import digest, read_json, write_json
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.degree.almi import TokenMass
from huaslim.degree.settings import RankSettings
from huaslim.human.settings import HumanSource
from huaslim.methods.method import Kept
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.workflow import almi, find, gaze, rank
from huaslim.workflow.given import SEED, TRAIN
from huaslim.workflow.heads import HEADS
from huaslim.workflow.teacher import TEACHER, TRAINER
from huaslim.workflow.tokenize import TOKENIZER, TOKENS
from huaslim.workflow.work import Files, Step, Work

if TYPE_CHECKING:
    from huaslim.models.classifier import Classifier
    from huaslim.models.frozen import FrozenEncoder
    from huaslim.training.trainer import Trainer


def _identity(work: Work) -> str:
    trainer, tokens = work[TRAINER], work[TOKENS]
    return trainer.identity(trainer.untrained(tokens), tokens)


def _save(_: Work, path: Path, value: Any) -> None:
    write_json(path, value if isinstance(value, dict) else value.tolist())


def _load(_: Work, path: Path) -> Any:
    value = read_json(path)
    return value if isinstance(value, dict) else np.array(value)


def _frozen(work: Work) -> "FrozenEncoder":
    from huaslim.models.frozen import FrozenEncoder

    return FrozenEncoder(work[TRAINER].settings.model, work[TRAINER].compute)


FROZEN = Step("frozen encoder", _frozen)
IDENTITY = Step("all that a training depends on, but for its recipe", _identity)


@dataclass(frozen=True)
class WorkMaterials:
    work: Work

    @property
    def examples(self) -> Examples:
        return self.work[TRAIN]

    @property
    def tokens(self) -> Tokens:
        return self.work[TOKENS]

    @property
    def tokenizer(self) -> Tokenizer:
        return self.work[TOKENIZER]

    @property
    def seed(self) -> int:
        return self.work[SEED]

    @property
    def trainer(self) -> "Trainer":
        return self.work[TRAINER]

    @property
    def teacher(self) -> "Classifier":
        return self.work[TEACHER].classifier

    @property
    def teacher_logits(self) -> Array:
        return self.work[almi.TEACHER_VIEW].logits

    @property
    def heads(self) -> tuple[int, ...]:
        return tuple(self.work[HEADS]["heads"])

    def human(self, source: HumanSource) -> Array:
        return gaze.human_attention(self.work, source)

    def token_mass(self, source: HumanSource) -> TokenMass:
        return almi.token_mass(self.work, source)

    def beta(self, source: HumanSource, settings: RankSettings) -> Array:
        return rank.beta(self.work, source, settings)

    @property
    def findings(self) -> pd.DataFrame:
        return self.work[find.FINDINGS]

    @property
    def frozen(self) -> "FrozenEncoder":
        return self.work[FROZEN]

    def once(self, work: Callable[..., Kept], *arguments: Any) -> Kept:
        inputs = (self.work[IDENTITY], self.examples.checksum, self.examples.extras.get("group"))
        key = f"{work.__name__}-{digest(code_checksum(work.__module__), *inputs, arguments)}"
        files = Files[Kept]("result.json", _save, _load)
        return self.work.once(key, lambda: work(self, *arguments), files)
