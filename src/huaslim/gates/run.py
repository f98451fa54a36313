"""`check` from start to end: the real rows, and then each task's stress tests."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from huaslim.audits.saved import Audit
from huaslim.audits.seen_rows import stored_fingerprints
from huaslim.core.settings import ComputeSettings
from huaslim.data.layout import Layout
from huaslim.data.readers.sources import Source
from huaslim.findings.marks import Marks
from huaslim.gates.evaluation import load_for_scoring
from huaslim.gates.limits import Limits
from huaslim.gates.real_rows import on_real_rows
from huaslim.gates.result import Check
from huaslim.gates.stress_gate import on_stress_tests
from huaslim.predictors.loading import Asking, load_predictor
from huaslim.report.each_label import EachLabel


def run_check(
    model: Any,
    baseline: Any,
    audits: Sequence[Audit],
    marks: Marks,
    test: Source | None,
    layout: Layout,
    limits: Limits,
    asking: Asking,
    hardware: ComputeSettings,
) -> Check | EachLabel:
    """The baseline is a gate on `test` or, without one, on the audit's held-out rows."""
    given = [(model, asking)]
    if baseline is not None:  # the version that the user has named is the model's
        given.append((baseline, asking.changed({"model_version": None})))

    on_test = Check()
    if test is not None:
        models = [load_for_scoring(each, how, hardware.device) for each, how in given]
        seen = stored_fingerprints([model, baseline, *(audit.folder for audit in audits[:1])])
        real, regression = on_real_rows(models, asking, test, layout, limits, seen)
        on_test = Check(None, real, regression)
        asking = asking.changed({"budget": asking.budget and max(asking.budget - real.rows, 1)})
    if not audits:
        return on_test

    judged, *others = (load_predictor(each, how, hardware) for each, how in given)
    other = others[0] if others else None
    max_regression = limits.max_regression if test is None else None
    found = on_stress_tests(judged, other, audits, marks, asking, limits.max_drop, max_regression)
    checks = [Check(stressed, None, regression) for stressed, regression in found]
    if audits[1:]:
        labels = {str(audit.label): check for audit, check in zip(audits, checks, strict=True)}
        return EachLabel(labels, None, None if test is None else on_test)
    return checks[0] if test is None else replace(on_test, _stressed=checks[0]._stressed)
