"""What the tables need of a trained model, so that its weights need not be kept."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from huaslim.core.artifacts import matrix_column, read_artifact, write_artifact
from huaslim.core.files import read_json, write_json
from huaslim.core.ragged import Array
from huaslim.evaluation.predictions import load_logits, save_logits
from huaslim.tokens.tokens import Tokens
from huaslim.workflow.given import ORIGIN, SAMPLE, SELECTION, SPLITS
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import SPLIT_TOKENS, TOKENIZER
from huaslim.workflow.work import Files, Step, Work

if TYPE_CHECKING:
    from huaslim.training.trainer import Trained


@dataclass(frozen=True)
class Outcome:
    logits: dict[str, Array]  # by scored split
    attention: Array  # on the sample of dev: [tokens, layers + 1]
    heads: Array  # likewise, in the last layer: [tokens, heads]
    curve: list[dict[str, float]]


def _scored(work: Work) -> dict[str, Tokens]:
    splits = work[SPLIT_TOKENS]
    return {name: splits[name] for name in splits if name not in (SAMPLE, SELECTION)}


def outcome_of(work: Work, trained: "Trained") -> Outcome:
    from huaslim.models.inference import (
        attention_by_head,
        attention_by_layer,
        logits_on,
        predict_logits,
    )

    model, compute = trained.classifier, work[COMPUTE]

    def logits_of(name: str, tokens: Tokens) -> Array:
        if not (model.reads_windows or trained.as_read):
            return predict_logits(model, tokens, compute)
        rows = trained.as_read(work[SPLITS][name]) if trained.as_read else work[SPLITS][name]
        return logits_on(model, work[TOKENIZER], rows, compute)

    logits = {name: logits_of(name, tokens) for name, tokens in _scored(work).items()}
    sample = work[SPLIT_TOKENS][SAMPLE]
    layers, heads = (way(model, sample, compute) for way in (attention_by_layer, attention_by_head))
    return Outcome(logits, layers, heads, trained.curve)


def outcome_files(whose: str, folder: str) -> Files[Outcome]:
    def save(work: Work, path: Path, outcome: Outcome) -> None:
        for name, tokens in _scored(work).items():
            file = path / "predictions" / f"{name}.parquet"
            save_logits(file, outcome.logits[name], tokens, f"{work[ORIGIN]}/{whose}")
        layers = {"layers": matrix_column(outcome.attention), "heads": matrix_column(outcome.heads)}
        rows = work[SPLIT_TOKENS][SAMPLE].rows
        write_artifact(path / "attention.parquet", "attention by layer", layers, rows=rows)
        write_json(path / "loss.json", outcome.curve)

    def load(work: Work, path: Path) -> Outcome:
        origin, rows = f"{work[ORIGIN]}/{whose}", work[SPLIT_TOKENS][SAMPLE].rows
        logits = {
            name: load_logits(path / "predictions" / f"{name}.parquet", of.rows, of.classes, origin)
            for name, of in _scored(work).items()
        }
        attention = read_artifact(path / "attention.parquet", "attention by layer", rows=rows)
        layers, heads = map(attention.matrix, ("layers", "heads"))
        return Outcome(logits, layers, heads, read_json(path / "loss.json"))

    return Files(f"runs/{{task}}/{{encoder}}/{{seed}}/{folder}", save, load)


@cache
def student_outcome(row: str) -> Step[Outcome]:
    return Step(f"outcome of {row}", files=outcome_files(row, f"students/{row}"))


TEACHER_OUTCOME = Step(
    "teacher's outcome",
    lambda work: outcome_of(work, work[TEACHER]),
    outcome_files("teacher", "teacher"),
)
