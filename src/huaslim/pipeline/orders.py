"""Rows whose recipe takes a training or the audit, and so is made in the row's own student.

Such a row's file of targets is an order: its settings, and a checksum of its code and inputs.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

from huaslim.core.artifacts import read_about, write_artifact
from huaslim.core.files import code_checksum, digest, file_checksum, imported_modules
from huaslim.core.settings import MethodSettings, Section
from huaslim.methods.method import TrainingInputs
from huaslim.methods.stacey import selected_heads
from huaslim.models.saving import load_saved
from huaslim.pipeline.loading import save_trained
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.paths import SELECTION, Paths
from huaslim.pipeline.rows import Row, method_of
from huaslim.pipeline.targets import load_inputs, notes_on

_KIND = "an order to train"
_OWN_CODE = [Path(__file__).with_stem(name) for name in ("orders", "targets", "inputs")]
_AUDIT = "huaslim.pipeline.findings"


def needs_an_order(row: Row, inputs: TrainingInputs) -> bool:
    needs = row.needs
    selects_heads = needs.heads and (selected_heads, *needs.heads) not in inputs.known
    trains = row.method.trains or selects_heads or needs.is_shallow(inputs.known_bias)
    return bool(trains or needs.findings)


def write_order(paths: Paths, row: Row) -> None:
    needs, build = row.needs, getattr(row.method.build, "func", row.method.build)
    modules = [build.__module__, _AUDIT] if needs.findings else [build.__module__]
    code = set[str]()
    for module in modules:
        import_module(module)  # which defines its sections
        code |= imported_modules(module).keys()
    files = [paths.rows(), paths.tokens(SELECTION), paths.logits, paths.bias / "train.parquet"]
    shared = {"balance", "bias"}
    if needs.source:
        shared |= {"human", "rank"}
        files += [paths.almi, *paths.simulated.glob(f"{needs.source}.parquet")]
    settings = row.settings.model_dump(mode="json", include=shared)
    for section in Section.__subclasses__():
        if section.__module__ in code:
            settings[section.key] = section.read(row.settings).model_dump(mode="json")
    checksum = digest(*map(code_checksum, modules), *map(file_checksum, [*_OWN_CODE, *files]))
    about = {"method": row.method_name, "settings": settings, "checksum": checksum}
    write_artifact(paths.targets, _KIND, {}, **about)


def train_to_order(params: Parameters, paths: Paths) -> None:
    order, inputs = read_about(paths.targets), load_inputs(params, paths)
    method, settings = method_of(order["method"]), MethodSettings.parse(order["settings"])
    inputs.teacher = load_saved(str(paths.teacher)).classifier
    if method.needs(settings).findings:
        inputs = import_module(_AUDIT).with_findings(inputs, settings, paths)
    notes: dict[str, Any] = {"checksum": order["checksum"]}
    if method.system:
        trained = method.system.train(inputs, settings, paths.student)
        notes["system"] = order["method"]
    else:
        recipe = method.recipe(inputs, settings)
        trained = inputs.trainer.train(inputs.tokens, recipe, paths.row)
        notes |= notes_on(recipe, inputs)
    save_trained(paths.student, inputs.trainer, trained, inputs.tokens, paths.row, **notes)
