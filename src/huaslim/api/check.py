"""`huaslim check`: a gate for any classifier, on an audit's stress tests and on real rows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huaslim.api.options import Keywords
from huaslim.audits.saved import carried_options, load_audits, marks_for
from huaslim.audits.seen_rows import stored_fingerprints
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import ComputeSettings
from huaslim.data.layout import Layout
from huaslim.data.readers.sources import Source
from huaslim.gates.evaluation import load_for_scoring
from huaslim.gates.limits import Limits
from huaslim.gates.real_rows import on_real_rows
from huaslim.gates.result import Check
from huaslim.gates.stress_gate import on_stress_tests
from huaslim.output.folders import MANIFEST, atomic_output_file, owned_files, refuse_inputs
from huaslim.predictors.loading import Asking, load_predictor
from huaslim.report.each_label import EachLabel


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
    given: dict[str, Any] = {"max_drop": max_drop, "max_regression": max_regression}
    given |= {
        "min_accuracy": min_accuracy,
        "min_macro_f1": min_macro_f1,
        "min_recall": min_recall or {},
    }
    given |= {"label_map": label_map, "budget": budget, "windows": windows, "unseen": unseen}
    parsed = Keywords(
        given | {"max_tokens": max_tokens, "model_version": model_version}, Limits, Asking
    )
    limits, asking, hardware = (
        parsed[Limits],
        parsed[Asking],
        ComputeSettings.parse({"device": device}),
    )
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
    audits, unversioned = load_audits(audit), asking.changed({"model_version": None})
    models = [(model, asking), *([] if baseline is None else [(baseline, unversioned)])]

    real = behind = None
    if test is not None:
        carried = {
            k: v for k, v in carried_options(audits).items() if k in ("one_label", "multi_label")
        }
        scored = [load_for_scoring(each, how, device) for each, how in models]
        seen = stored_fingerprints([model, baseline, *(each.folder for each in audits[:1])])
        real, behind = on_real_rows(
            scored, asking, test, Layout.parse(carried | layout), limits, seen
        )
        asking = asking.changed({"budget": budget and max(budget - real.rows, 1)})
    checks = [Check(None, real, behind)]
    if audits:
        judged, *others = (load_predictor(each, how, hardware) for each, how in models)
        allowed = (limits.max_drop, limits.max_regression if test is None else None)
        found = on_stress_tests(
            judged, next(iter(others), None), audits, marks_for(audits, marks), asking, *allowed
        )
        checks = [Check(stressed, None, regression) for stressed, regression in found]
    result: Check | EachLabel = Check(checks[0]._stressed, real, behind or checks[0]._regression)
    if audits[1:]:
        each_label = {str(each.label): check for each, check in zip(audits, checks, strict=True)}
        result = EachLabel(each_label, None, real and Check(None, real, behind))
    for path, how in outputs.items():
        with atomic_output_file(path) as scratch:
            scratch.write_text(getattr(result, how)(), encoding="utf-8")
    return result
