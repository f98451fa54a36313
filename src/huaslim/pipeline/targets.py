"""From what the stages have saved to the one file that decides a student's training."""

import math
from pathlib import Path
from typing import Any

from huaslim.attention.degree import TokenMass
from huaslim.core.artifacts import read_about, write_artifact
from huaslim.core.files import code_checksum, digest, file_checksum, read_json
from huaslim.core.settings import MethodSettings
from huaslim.methods.bias_left import bias_left
from huaslim.methods.bias_models import linear_bias_of, out_of_fold_bias, shallow_bias
from huaslim.methods.method import TrainingInputs, teacher_output, token_mass
from huaslim.methods.stacey import selected_heads
from huaslim.models.recipe import Recipe
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import Tokenizer
from huaslim.pipeline.loading import load_human_attention, load_trainer, save_trained
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.plan import known_bias, method_of
from huaslim.pipeline.predictions import load_attention, load_bias, load_logits

ORDER = "an order to train"


def load_inputs(params: Parameters, paths: Paths) -> TrainingInputs:
    people = load_human_attention(params, paths)
    tokens, bias = people.tokens, known_bias(paths.task)
    known: dict[tuple[Any, ...], Any] = {
        (teacher_output,): (
            load_logits(paths.logits, tokens.rows, tokens.classes, paths.origin),
            load_attention(paths.attention, tokens, paths.origin).column("attention"),
        ),
        (token_mass, read_about(paths.almi)["source"]): TokenMass.load(
            paths.almi, origin=paths.origin
        ),
        (out_of_fold_bias, bias == "overlap"): load_bias(paths.bias / "train.parquet"),
    }
    if paths.shallow.exists():
        known[shallow_bias,] = load_bias(paths.shallow)
    for path in paths.heads.glob("*.json"):
        own = read_json(path)
        known[selected_heads, own["source"], own["weight"]] = tuple(own["heads"])
    given = (people.examples, Tokenizer.load(paths.tokenizer), tokens, load_trainer(params, paths))
    inputs = TrainingInputs(*given, people, known_bias=bias, known=known)
    if not paths.findings.exists():
        return inputs
    from huaslim.shortcuts.auto.inputs import AuditedInputs
    from huaslim.shortcuts.finder.table import load_findings

    return AuditedInputs(**vars(inputs), findings=load_findings(paths.findings, rows=tokens.rows))


def notes_on(recipe: Recipe, inputs: TrainingInputs) -> dict[str, Any]:
    """For the tables. They lie apart from the recipe, so that they retrain nothing."""
    tokens, edited = inputs.tokens, recipe.inputs
    notes: dict[str, Any] = {"remark": recipe.remark, "heads": recipe.objective.attention_heads}
    if edited and edited.ids.shape == tokens.ids.shape:
        notes["masked"] = float(100 * (edited.ids != tokens.ids)[tokens.in_text].mean())
    if edited is None and recipe.minority is None and recipe.readout is None:
        left = bias_left(recipe, linear_bias_of(inputs, "task"), tokens.labels)
        notes |= {} if math.isnan(left) else {"bias left": round(left, 4)}
    return notes


def write_targets(
    paths: Paths, name: str, settings: MethodSettings, inputs: TrainingInputs
) -> dict[str, Any]:
    """Gives the row's notes."""
    method = method_of(name)
    notes = {"reference": method.reference, "source": method.needs_under(settings).source}
    if method.trains:
        _write_order(paths, name, settings.changed(method.changes))
        return notes
    recipe = method.recipe(inputs, settings)
    recipe.save(paths.targets, inputs.tokens)
    return notes | notes_on(recipe, inputs)


def _write_order(paths: Paths, name: str, settings: MethodSettings) -> None:
    """For a method that must train to make its recipe: all that the recipe will depend on."""
    method = method_of(name)
    assert method.trains
    needs, files = method.needs(settings), [Path(__file__), paths.rows(), paths.logits]
    sections = {"balance"}
    if needs.source:
        sections |= {"human", "rank"}
        files += [paths.gaze, paths.almi, *sorted(paths.human.glob(f"{needs.source}.parquet"))]
    if needs.bias:
        sections |= {"bias"}
        files += [paths.bias / "train.parquet", *[paths.shallow] * paths.shallow.exists()]
    files += [paths.findings] * needs.findings + sorted(
        paths.heads.glob("*") if needs.heads else ()
    )
    own = settings.model_dump(mode="json", include=sections)
    own[method.trains.key] = method.trains.read(settings).model_dump(mode="json")
    checksum = digest(code_checksum(method.build.__module__), *map(file_checksum, files))
    write_artifact(paths.targets, ORDER, {}, method=name, settings=own, checksum=checksum)


def train_to_order(params: Parameters, paths: Paths) -> None:
    order, inputs = read_about(paths.targets), load_inputs(params, paths)
    method, settings = method_of(order["method"]), MethodSettings.parse(order["settings"])
    inputs.teacher = load_saved(str(paths.teacher)).classifier
    notes: dict[str, Any] = {"checksum": order["checksum"]}
    if method.system:
        trained = method.system.train(inputs, settings, paths.student)
        notes["system"] = order["method"]
    else:
        recipe = method.recipe(inputs, settings)
        trained = inputs.trainer.train(inputs.tokens, recipe, paths.row)
        notes |= notes_on(recipe, inputs)
    save_trained(paths.student, inputs.trainer, trained, inputs.tokens, paths.row, **notes)
