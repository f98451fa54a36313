"""`check --audit`: any classifier on an audit's saved stress tests."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from huaslim.audits.saved import Audit, marked_findings
from huaslim.data.readers.labels import label_key
from huaslim.findings.marks import Marks, warn_of_absent
from huaslim.gates.real_rows import BaselineGate
from huaslim.gates.stress_result import StressGate, beside
from huaslim.predictors.labels import part_of_map
from huaslim.predictors.loading import Asking
from huaslim.predictors.predictor import Predictor
from huaslim.report import headline
from huaslim.stress.later_marks import with_later_marks
from huaslim.stress.narrowing import causes_of, has_unnamed_cause
from huaslim.stress.running import run_suite
from huaslim.stress.status import StressResult, status_of
from huaslim.stress.suite import Suite


def on_stress_tests(
    model: Predictor,
    baseline: Predictor | None,
    audits: Sequence[Audit],
    marks: Marks,
    asking: Asking,
    max_drop: float,
    max_regression: float | None,
) -> Iterator[tuple[StressGate, BaselineGate | None]]:
    """For each task. The limits are in points."""
    saved = [audit.suite() for audit in audits]
    suites = list(map(with_later_marks, saved, marked_findings(audits, marks)))
    warn_of_absent([g for g in suites[0].groups if g not in saved[0].groups], "held-out")
    tasks = [(suite.classes, audit.label) for suite, audit in zip(suites, audits, strict=True)]

    def views(predictor: Predictor, label_map: dict[str, str]) -> Iterator[Predictor]:
        predictor.check_fields(suites[0].held_out, "the data")
        predictor = predictor.with_vectors(audit.vectors_file for audit in audits)
        label_map = part_of_map(label_map, predictor.labels) if baseline else label_map
        return predictor.for_each(tasks, audits[0].all_labels, label_map, asking.budget)

    label_map = dict(asking.label_map or {})
    shared = set(map(label_key, suites[0].classes))
    # A label that the baseline shares with the data is never renamed.
    others = baseline and views(
        baseline, {a: b for a, b in label_map.items() if label_key(str(a)) not in shared}
    )
    for audit, suite, judged in zip(audits, suites, views(model, label_map), strict=True):
        is_unseen = asking.unseen or audit.has_unseen_dev or judged.was_trained_on(audit.rows)
        result = _with_its_causes(
            run_suite(suite, judged, max_drop / 100, is_unseen=is_unseen), suite, judged
        )
        other = next(others) if others else None
        compared = beside(other, judged, result, suite) if other else None
        refusals = [
            f"{each}." for m in filter(None, (judged, other)) for each in m.refusal_warnings()
        ]
        regression = None
        if other and max_regression is not None:
            rows = judged.to_score(suite.held_out)
            ours, theirs = judged.is_right(rows), other.is_right(rows)
            allowed = max_regression / 100
            regression = BaselineGate.of(
                "the held-out rows", ours, theirs, rows.label_ids(), allowed
            )
        result = replace(result, notes=[*result.notes, *refusals])
        yield StressGate(headline.verdict(result, suite.groups), result, compared), regression


def _with_its_causes(result: StressResult, suite: Suite, model: Predictor) -> StressResult:
    if result.status.gate != "fail" or not has_unnamed_cause(result):
        return result
    costs = [*result.costs, *causes_of(suite, model, suite.held_out, result.max_drop)]
    return replace(result, costs=costs, status=status_of(costs, ()))
