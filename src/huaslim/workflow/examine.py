"""A model, tested on held-out rows against the findings."""

from huaslim.evidence.examination import Examiner, Subject
from huaslim.models.classifier import Classifier
from huaslim.workflow.gaze import READERS, SOURCE
from huaslim.workflow.given import SPLITS, TRAIN
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.tokenize import TOKENIZER
from huaslim.workflow.work import Work


def examiner(work: Work, top: int) -> Examiner:
    return Examiner(work[TRAIN], work[SPLITS]["dev"], work[SOURCE], work[READERS], top)


def subject(work: Work, classifier: Classifier) -> Subject:
    return Subject(classifier, work[TOKENIZER], work[TRAIN].classes, work[COMPUTE])
