"""`huaslim check`: a gate for any classifier, on an audit's stress tests and on real rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huaslim.audits.saved import carried_options, load_audits, marks_for
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import ComputeSettings
from huaslim.data.layout import Layout
from huaslim.data.readers.sources import Source
from huaslim.findings.marks import Marks
from huaslim.gates.limits import Limits
from huaslim.gates.result import Check
from huaslim.gates.run import run_check
from huaslim.output.folders import MANIFEST, atomic_output_file, owned_files, refuse_inputs
from huaslim.predictors.loading import Asking
from huaslim.report.each_label import EachLabel

_OF_THE_LABELS = ("one_label", "multi_label")  # the audit's options that hold for a test file too


def check(
    model: Any,
    audit: str | Path | None = None,
    *,
    max_drop: float = 3,
    test: Source | None = None,
    min_accuracy: float | None = None,
    min_macro_f1: float | None = None,
    min_recall: Mapping[str, float] | None = None,
    baseline: Any = None,
    max_regression: float | None = None,
    label_map: Mapping[str, str] | None = None,
    budget: int | None = None,
    windows: bool = False,
    max_tokens: int | None = None,
    device: str = "auto",
    marks: str | Path | None = None,
    unseen: bool = False,
    model_version: str | None = None,
    junit: str | Path | None = None,
    markdown: str | Path | None = None,
    **layout: Any,
) -> Check | EachLabel:
    """Put `model` to the stress tests in the folder `audit`, to the labelled rows `test`, or both.

    It passes if no shortcut can cost it more than `max_drop` points, and on `test` it surely
    reaches `min_accuracy`, `min_macro_f1` and each label's `min_recall`, all in percent. It fails
    if it is significantly worse than `baseline` there, by more than `max_regression` points. Both
    are anything that `huaslim.audit` takes as a classifier. `junit` and `markdown` name files to
    write. In a test: `assert huaslim.check(...)`.
    """
    limits = Limits.parse(
        {"max_drop": max_drop, "max_regression": max_regression, "min_accuracy": min_accuracy}
        | {"min_macro_f1": min_macro_f1, "min_recall": min_recall or {}}
    )
    asking = Asking.parse(
        {"label_map": label_map, "budget": budget, "windows": windows, "unseen": unseen}
        | {"max_tokens": max_tokens, "model_version": model_version}
    )
    hardware = ComputeSettings.parse({"device": device})
    Layout.parse(layout)
    limits.refuse_idle(
        has_audit=audit is not None, has_test=test is not None, has_baseline=baseline is not None
    )
    outputs = {Path(p): how for p, how in ((junit, "to_junit"), (markdown, "to_markdown")) if p}
    for path in filter(Path.is_dir, outputs):
        raise HuaslimError(f"{path} is a folder. Name a file for --junit and --markdown.")
    manifests = Path(audit).rglob(MANIFEST) if audit else ()
    refuse_inputs(
        [model, baseline, marks, test, *(p for m in manifests for p in owned_files(m.parent))],
        outputs,
    )
    audits = load_audits(audit)
    marked = marks_for(audits, marks) if audits else Marks()
    carried = {k: v for k, v in carried_options(audits).items() if k in _OF_THE_LABELS}
    columns = Layout.parse(carried | layout)
    result = run_check(model, baseline, audits, marked, test, columns, limits, asking, hardware)
    for path, how in outputs.items():
        with atomic_output_file(path) as scratch:
            scratch.write_text(getattr(result, how)(), encoding="utf-8")
    return result
