"""The teacher's logits and attention on the training rows, and HuaSLIM's Eq. 1 from them."""

from pathlib import Path
from typing import NamedTuple

from huaslim.core.ragged import Array
from huaslim.degree.almi import TokenMass
from huaslim.evaluation.predictions import load_logits, save_logits
from huaslim.human.settings import HumanSource
from huaslim.tokens.tokens import load_token_values, save_token_values
from huaslim.workflow.gaze import SOURCE, human_attention
from huaslim.workflow.given import ORIGIN
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import TOKENS
from huaslim.workflow.work import Files, Step, Work

_FOLDER = "runs/{task}/{encoder}/{seed}/almi"


class TeacherView(NamedTuple):
    logits: Array  # [rows, classes]
    attention: Array  # for each token


def _view(work: Work) -> TeacherView:
    from huaslim.models.inference import logits_and_attention

    return TeacherView(*logits_and_attention(work[TEACHER].classifier, work[TOKENS], work[COMPUTE]))


def _save(work: Work, folder: Path, view: TeacherView) -> None:
    tokens, origin = work[TOKENS], work[ORIGIN]
    save_logits(folder / "logits.parquet", view.logits, tokens, origin)
    save_token_values(
        folder / "attention.parquet", "attention", tokens, view.attention, origin=origin
    )


def _load(work: Work, folder: Path) -> TeacherView:
    tokens, origin = work[TOKENS], work[ORIGIN]
    return TeacherView(
        load_logits(folder / "logits.parquet", tokens.rows, tokens.classes, origin),
        load_token_values(folder / "attention.parquet", "attention", tokens, origin=origin),
    )


def _mass(work: Work, source: HumanSource) -> TokenMass:
    return TokenMass.of(work[TOKENS], work[TEACHER_VIEW].attention, human_attention(work, source))


TEACHER_VIEW = Step("teacher's logits and attention", _view, Files(_FOLDER, _save, _load))
ALMI = Step[TokenMass](
    "ALMI",
    lambda work: _mass(work, work[SOURCE]),
    Files(
        f"{_FOLDER}/almi.parquet",
        lambda work, path, mass: mass.save(path, origin=work[ORIGIN]),
        lambda work, path: TokenMass.load(path, origin=work[ORIGIN]),
    ),
)


def token_mass(work: Work, source: HumanSource) -> TokenMass:
    """A control or a variant may take another source than the work's own."""
    return work[ALMI] if source == work[SOURCE] else _mass(work, source)
