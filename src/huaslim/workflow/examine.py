"""A model, tested on held-out rows against the findings."""

from typing import Any

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.evidence.examination import Examiner
from huaslim.evidence.subject import Subject
from huaslim.models.classifier import Classifier
from huaslim.tokens.tokens import Tokens
from huaslim.workflow.find import FINDER, FINDINGS
from huaslim.workflow.gaze import human_attention_on
from huaslim.workflow.given import SPLITS, TRAIN
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.tokenize import TOKENIZER
from huaslim.workflow.work import Work


def examiner(work: Work, top: int | None, **more: Any) -> Examiner:
    def human(examples: Examples, tokens: Tokens) -> Array:
        return human_attention_on(work, examples, tokens)

    return Examiner(
        work[TRAIN], work[SPLITS]["dev"], work[FINDINGS], work[FINDER], human, top, **more
    )


def subject(work: Work, classifier: Classifier, *, windows: bool = False) -> Subject:
    from huaslim.evidence.networks import network_subject

    reading = (work[TOKENIZER], work[TRAIN].classes, work[COMPUTE])
    return network_subject(classifier, *reading, windows=windows)
