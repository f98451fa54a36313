"""Train each method. HuaSLIM's student learns from the teacher by Eq. 3, 7 and 8."""

import math
import os
from functools import partial

from huaslim.attention.degree import TokenMass
from huaslim.core.artifacts import read_artifact
from huaslim.core.files import read_json, write_json
from huaslim.core.messages import HuaslimError
from huaslim.core.process import side_by_side
from huaslim.data.tasks.catalog import TASKS, Task
from huaslim.methods.bias_left import bias_meter
from huaslim.methods.bias_models import linear_kind
from huaslim.methods.method import TrainingInputs
from huaslim.methods.registry import METHODS
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import load_token_values
from huaslim.models.trainer import Trainer
from huaslim.pipeline.finished import FinishedRuns
from huaslim.pipeline.loading import Predictions, load_human_attention, load_logits, load_trainer
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.shortcuts.finder.table import load_findings
from stages import run


def train_students(params: Parameters, paths: Paths, rows: list[str]) -> None:
    trainer = load_trainer(params, paths)
    inputs = load_inputs(params, paths, trainer)
    finished = FinishedRuns(paths, trainer, inputs.tokens)
    inputs.reuse = finished.result
    bias_left = bias_meter(*inputs.biases.values(), inputs.tokens.labels)
    for row in rows:
        method, settings = params.row(paths.task, row)
        recipe, out = METHODS[method].recipe(inputs, settings), paths.students / row
        if not recipe.is_plain:
            train = partial(trainer.train, inputs.tokens, recipe, row)
            finished.model(out, recipe, train, row, params.student.keep_weights)
        elif trainer.compute.is_main:  # it would only repeat the teacher
            Predictions.load(paths.teacher, paths).save(out, paths)
        trainer.forget_checkpoints()
        if trainer.compute.is_main:
            notes = {"remark": recipe.remark, "masked": recipe.masked_percent(inputs.tokens)}
            as_weights = recipe.inputs is recipe.minority is recipe.readout is recipe.system is None
            left = bias_left(recipe) if as_weights else math.nan
            notes["bias left"] = None if math.isnan(left) else left
            source = METHODS[method].needs_under(settings).source
            supervised = {"heads": recipe.objective.attention_heads, "source": source}
            write_json(out / "notes.json", notes | supervised)


def load_inputs(params: Parameters, paths: Paths, trainer: Trainer) -> TrainingInputs:
    people = load_human_attention(params, paths, trainer.compute)
    tokens, source, origin = people.tokens, params.human.source, paths.origin
    kind = linear_kind(TASKS.get(paths.task, Task()).bias_model)
    inputs = TrainingInputs(
        examples=people.examples,
        tokenizer=Tokenizer.load(paths.tokenizer),
        tokens=tokens,
        trainer=trainer,
        people=people,
        findings=load_findings(paths.findings, rows=tokens.rows),
        teacher=load_saved(str(paths.teacher / "model")).classifier,
        heads=tuple(read_json(paths.heads)["heads"]),
        masses={source: TokenMass.load(paths.almi, origin=origin)},
        biases={kind: read_artifact(paths.bias / "train.parquet", "bias").matrix("scores")},
    )
    inputs.teacher_output = (
        load_logits(paths.logits, tokens.rows, tokens.classes, origin),
        load_token_values(paths.attention, "attention", tokens, origin=origin),
    )
    return inputs


def main(params: Parameters, paths: Paths) -> None:
    jobs = min(params.student.jobs, len(params.methods))
    if jobs == 1:
        return train_students(params, paths, params.methods)
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise HuaslimError("student.jobs and a launcher both share out the GPUs. Set only one.")
    side_by_side(partial(train_students, params, paths), [[row] for row in params.methods], jobs)


if __name__ == "__main__":
    run(main)
