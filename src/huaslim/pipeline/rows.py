"""The rows of a grid: each one's method and settings."""

from collections.abc import Collection
from importlib import import_module
from typing import Any, NamedTuple

from huaslim.core.messages import HuaslimError
from huaslim.core.settings import MethodSettings, Section
from huaslim.methods.method import Method, Needs
from huaslim.methods.registry import METHODS, check_sections, method_named
from huaslim.methods.stacey import StaceySettings
from huaslim.pipeline.parameters import Parameters, dotted
from huaslim.pipeline.paths import checkout

_SECTIONS_OF_THE_AUDIT = ("huaslim.findings.settings", "huaslim.debiasing.options")
_READ_BY_COMMANDS = ("report", "planted")


class Row(NamedTuple):
    method_name: str
    method: Method
    settings: MethodSettings  # with the method's own changes

    @property
    def needs(self) -> Needs:
        return self.method.needs(self.settings)


def method_of(name: str) -> Method:
    if name == "auto":  # only then is the audit imported
        from huaslim.debiasing.auto import AUTO

        return AUTO
    if name not in METHODS and (left_out := _methods_left_out()):
        raise HuaslimError(
            f"there is no method {name!r} in the experiment's copy, which has only what git "
            f"tracks. Run: git add {left_out}"
        )
    return method_named(name)


def _methods_left_out() -> str:
    names = (path.relative_to(checkout()) for path in checkout().glob("src/huaslim/methods/*.py"))
    return " ".join(str(name) for name in names if not name.exists())


def rows_of_grid(
    params: Parameters, task: str, sections: Collection[str] | None = None
) -> dict[str, Row]:
    """A stage that reads only some `sections` of params.yaml gets the defaults for the others."""
    rows = {}
    for row in params.methods:
        name, settings = params.row(task, row, sections)
        method = method_of(name)
        rows[row] = Row(name, method, settings.changed(method.changes))
    return rows


def sharing_heads(params: Parameters) -> Parameters:
    """With each source that a row selects heads under, so that its seeds select them once."""
    weight = StaceySettings.read(params).weight
    rows = rows_of_grid(params, params.tasks[0])
    wanted = filter(None, (row.needs.heads for row in rows.values()))
    sources = {source for source, its_weight in wanted if its_weight == weight}
    return params.changed({"stacey.select": sorted(sources)})


def check_names(params: Parameters) -> None:
    """What `Parameters` cannot check without importing every method."""
    unchecked, is_audited = ("auto", "finder", *_READ_BY_COMMANDS), False
    check_sections(params, unchecked)
    for row in (*params.methods, *params.variants):
        name, settings = params.row(params.tasks[0], row)
        method = method_of(name)
        try:
            check_sections(settings, unchecked)
        except HuaslimError as error:
            raise HuaslimError(f"variants.{row}: {error}") from None
        is_audited |= method.needs_under(settings).findings
    if is_audited:
        from huaslim.findings.marks import check_word_lists
        from huaslim.findings.settings import FinderSettings

        finder = FinderSettings.read(params)
        check_word_lists(finder.genuine, finder.spurious)
        for name in _SECTIONS_OF_THE_AUDIT:
            import_module(name)
        check_sections(params, _READ_BY_COMMANDS)


def changed_settings(params: Parameters, task: str, encoder: str) -> list[str]:
    """For a table's caption: the encoder, and every setting that is not the default."""
    packages: tuple[str, ...] = ("huaslim.methods",)
    if any(row.needs.findings for row in rows_of_grid(params, task).values()):
        packages += tuple(import_module(name).__name__ for name in _SECTIONS_OF_THE_AUDIT)
    changed: dict[str, Any] = {"mode": "json", "exclude_defaults": True}
    training = params.training(task, encoder)
    values = training.model_dump(**changed) | {"epochs": f"{training.epochs:g}"}
    shared = {"balance", "human", "rank", "bias", "gaze", "compute", "variants"}
    values |= params.model_dump(
        include=shared, exclude={"compute": {"checkpoint_seconds"}}, **changed
    )
    values["data"] = params.data.model_dump(include={"seed"}, **changed)
    for section in sorted(Section.__subclasses__(), key=lambda each: each.key):
        if section.__module__.startswith(packages):
            values[section.key] = section.read(params).model_dump(**changed)
    return [f"{key}={value}" for key, value in dotted(values)]
