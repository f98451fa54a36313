"""How long some methods will take on the hardware at hand."""

from collections.abc import Sequence
from dataclasses import dataclass

from huaslim.methods.auto.search import trainings_to_search
from huaslim.methods.baselines.bias_models import trainings_for_bias
from huaslim.methods.registry import METHODS
from huaslim.methods.settings import MethodSettings
from huaslim.methods.stacey.head_selection import trainings_to_select
from huaslim.training.timing import seconds_per_token, seconds_to_train
from huaslim.workflow.given import TRAINING
from huaslim.workflow.teacher import TRAINER
from huaslim.workflow.tokenize import TOKENS
from huaslim.workflow.work import Work


@dataclass(frozen=True)
class Estimate:
    """In seconds."""

    teacher: float
    students: float  # with their searches and their bias-only models
    head_selection: float
    per_token: float  # of predicting
    runs: int  # students that need training


def estimate(work: Work, rows: Sequence[tuple[str, MethodSettings]]) -> Estimate:
    trainer, tokens = work[TRAINER], work[TOKENS]
    model = trainer.untrained(tokens)
    trained = [(name, own) for name, own in rows if name != "finetune" or own.balance]
    needs = [METHODS[name].needs_under(own) for name, own in trained]
    plain = seconds_to_train(trainer, tokens)
    layered = sum(each.attention_layer for each in needs)
    students = layered and layered * seconds_to_train(trainer, tokens, "softmax-layer")
    paired = bool(tokens.fields.max())
    trainings = sum(each.passes + each.trials * trainings_to_search(paired) for each in needs)
    trainings -= layered
    for bias in {each.bias for each in needs if each.bias}:
        trainings += trainings_for_bias(bias, len(tokens), work[TRAINING].epochs)
    selecting = any(each.heads for each in needs)
    return Estimate(
        teacher=plain,
        students=students + trainings * plain,
        head_selection=selecting * trainings_to_select(model.config) * plain,
        per_token=seconds_per_token(model, tokens, trainer.compute),
        runs=len(trained),
    )
