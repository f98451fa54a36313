"""`huaslim check`: an audit's saved stress tests, as a gate for any classifier."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from huaslim.api.audit_folder import (
    FINDINGS_FILE,
    SUITE_FILE,
    VECTORS_FILE,
    audit_manifest,
    marks_for,
)
from huaslim.api.classifiers import GivenModel, given_model
from huaslim.api.display import Block, Result
from huaslim.api.each_label import EachLabel, refuse_marks
from huaslim.api.options import Asking, GateOptions
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import ComputeSettings
from huaslim.data.readers.labels import label_key
from huaslim.output.folders import (
    MANIFEST,
    atomic_output_file,
    owned_files,
    read_manifest,
    refuse_inputs,
)
from huaslim.output.sheets import as_markdown, markdown_text
from huaslim.shortcuts.finder.table import load_findings
from huaslim.shortcuts.report.advice import MARKS_FILE
from huaslim.shortcuts.report.junit import junit_xml
from huaslim.shortcuts.report.wording import points
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.stress.result import MAX_DROP, EditResult, StressResult
from huaslim.shortcuts.stress.suite import ModelDifference, Suite, difference

_PRINTED = 5


@dataclass(frozen=True, repr=False)
class Check(Result):
    """True if the model passed, so that a test can assert it. Figures are shares, from 0 to 1."""

    _max_drop: float  # in points
    _stress: StressResult
    _baseline: StressResult | None = None
    _difference: ModelDifference | None = None

    @property
    def status(self) -> str:
        """pass, fail or untested."""
        return self._stress.decision

    def __bool__(self) -> bool:
        return self.status == "pass"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        stress = self._stress
        result = {"status": self.status, "max_drop_points": self._max_drop}
        result |= {"why_untested": stress.why or None, "rows_needed": stress.rows_needed}
        result |= _figures(stress)
        if self._baseline and self._difference:
            result["baseline"] = _figures(self._baseline)
            result["less_baseline"] = {
                "accuracy": self._difference.accuracy._asdict(),
                "drops": [
                    {"group": group, "edit": edit, **drop._asdict()}
                    for (group, edit), drop in self._difference.drops.items()
                ],
            }
        return result

    def to_markdown(self, label: str = "") -> str:
        """A summary for a pull request."""
        parts = (
            f"{markdown_text(b)}\n" if isinstance(b, str) else as_markdown(b)
            for b in self._blocks()
        )
        return "\n".join(
            [f"### huaslim check{label and ' of '}{markdown_text(label)}: {self.status}\n", *parts]
        )

    def to_junit(self) -> str:
        return junit_xml(self._stress, self._verdict())

    def _blocks(self) -> list[Block]:
        notes = self._stress.notes
        return [self._verdict(), *self._table(), *self._comparison(), *notes]

    def _verdict(self) -> str:
        stress, worst = self._stress, self._stress.costliest
        accuracy = f"Accuracy is {stress.accuracy:.1%}."
        if self.status == "untested":
            return f"UNTESTED: {stress.why}. {accuracy}"
        if worst is None:
            return (
                f"PASS: the audit found no shortcut, and no item to review needs a mark. {accuracy}"
            )
        drop = stress.largest_drop
        measure = " of balanced accuracy" if drop.value >= worst.drop.value + 0.0005 else ""
        return (
            f"{self.status.upper()}: the largest drop{measure} is {points(drop)}, and "
            f"{self._max_drop:g} are allowed. {accuracy}"
        )

    def _table(self) -> list[Block]:
        own = _by_cost(self._stress)[:_PRINTED]
        rows = [["group", "edit", "drop in points"]]
        if not (self._baseline and self._difference):
            rows[0].append("in balanced accuracy")
            rows += [[e.group, e.edit, *(points(drop, "") for drop in e.drops)] for e in own]
            return [rows] if own else []
        rows[0] += ["baseline's", "difference"]
        ours, theirs = (
            {(each.group, each.edit): each.drop for each in _by_cost(stress)}
            for stress in (self._stress, self._baseline)
        )
        drops = self._difference.drops
        shown = sorted(drops, key=lambda test: -max(ours[test].value, theirs[test].value))
        rows += [
            [*test, *(points(each[test], "") for each in (ours, theirs, drops))]
            for test in shown[:_PRINTED]
        ]
        return [rows] if shown else []

    def _comparison(self) -> list[Block]:
        if not (self._baseline and self._difference):
            return []
        return [
            f"The baseline's accuracy is {self._baseline.accuracy:.1%}. On the same rows, the "
            f"model's differs by {points(self._difference.accuracy)}."
        ]


def _by_cost(stress: StressResult) -> list[EditResult]:
    suspects = (each for each in stress.outcomes if each.is_suspect)
    return sorted(suspects, key=lambda each: -max(drop.value for drop in each.drops))


def _figures(stress: StressResult) -> dict[str, Any]:
    return {
        "accuracy": stress.accuracy,
        "stressed_accuracy": stress.stressed_accuracy,
        "stressed_rows": stress.rows,
        "largest_drop": stress.largest_drop._asdict(),
        "not_tested": list(stress.not_tested),
        "notes": list(stress.notes),
        "tests": [
            {"group": each.group, "edit": each.edit, "is_suspect": each.is_suspect}
            | {"drop": each.drop._asdict(), "balanced_drop": each.balanced._asdict()}
            for each in sorted(stress.outcomes, key=lambda each: -each.judged.value)
        ],
    }


def check(
    model: Any,
    audit: str | Path,
    *,
    max_drop: float = 100 * MAX_DROP,
    baseline: Any = None,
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
) -> Check | EachLabel:
    """Put `model` to the stress tests that the audit in the folder `audit` saved.

    It passes if no shortcut can cost it more than `max_drop` points, of accuracy or of balanced
    accuracy. `model` and `baseline` are anything that `huaslim.audit` takes as a classifier.
    `junit` and `markdown` name files to write. In a test: `assert huaslim.check(...)`.
    """
    gate = GateOptions.parse({"max_drop": max_drop, "budget": budget, "max_tokens": max_tokens})
    hardware, folder = ComputeSettings.parse({"device": device}), Path(audit)
    outputs = {Path(p): how for p, how in ((junit, "to_junit"), (markdown, "to_markdown")) if p}
    for path in filter(Path.is_dir, outputs):
        raise HuaslimError(f"{path} is a folder. Name a file for --junit and --markdown.")
    saved = [path for each in folder.rglob(MANIFEST) for path in owned_files(each.parent)]
    refuse_inputs([model, baseline, marks, *saved], outputs)
    asking = Asking(label_map, gate.budget, windows, unseen, model_version)
    one = partial(_check, model, baseline, gate, hardware, asking)
    result: Check | EachLabel
    if (parent := read_manifest(folder)).get("kind") == "audits":
        refuse_marks(marks)
        result = EachLabel({})
        for label, name in parent["labels"].items():
            own = path if (path := folder / name / MARKS_FILE).exists() else None
            result.labels[label] = one(folder / name, own)
    else:
        result = one(folder, marks)
    for path, how in outputs.items():
        with atomic_output_file(path) as scratch:
            scratch.write_text(getattr(result, how)(), encoding="utf-8")
    return result


def _check(
    model: Any,
    baseline: Any,
    gate: GateOptions,
    hardware: ComputeSettings,
    asking: Asking,
    folder: Path,
    marks: str | Path | None,
) -> Check:
    label_map = asking.label_map or {}
    manifest = audit_manifest(folder)
    suite, one_label = _saved_suite(folder, manifest, marks), manifest.get("one_label")

    def under_test(given: GivenModel, renames: Mapping[str, str]) -> ModelUnderTest:
        renames = renames if baseline is None else given.own_part(renames)
        tested = given.under_test(
            suite.held_out, suite.classes, renames, hardware, asking.windows, folder / VECTORS_FILE
        )
        is_unseen = asking.unseen or manifest.get("has_new_dev", manifest.get("has_dev"))
        is_unseen = is_unseen or given.trained_on(manifest.get("rows", ""))
        return replace(tested, budget=asking.budget, rows_are_unseen=is_unseen)

    judged = given_model(model, gate.max_tokens, asking.model_version, one_label)
    models = [under_test(judged, label_map)]
    if baseline is not None:  # a label that it shares with the data is never renamed
        shared = set(map(label_key, suite.classes))
        renames = {a: b for a, b in label_map.items() if label_key(str(a)) not in shared}
        other = under_test(given_model(baseline, gate.max_tokens, None, one_label), renames)
        models.append(replace(other, rows_are_unseen=True))  # it is compared, and not passed
    own, *others = (suite.run(each, gate.max_drop / 100) for each in models)
    theirs = others[0] if others else None
    compared = difference(suite, (models[0], models[1]), (own, theirs)) if theirs else None
    refusals = [f"{warning}." for each in models for warning in each.finish()]
    return Check(gate.max_drop, replace(own, notes=[*own.notes, *refusals]), theirs, compared)


def _saved_suite(folder: Path, manifest: dict[str, Any], marks: str | Path | None) -> Suite:
    if SUITE_FILE not in manifest["files"]:
        raise HuaslimError(
            f"the audit in {folder} saved no stress tests, since they hold your texts. Run "
            "`huaslim audit` without --no-examples, or give it this model with --classifier."
        )
    language = manifest["options"].get("language", "en")
    if not (folder / FINDINGS_FILE).exists():
        if marks:
            raise HuaslimError(f"marks need {folder / FINDINGS_FILE}. Run `huaslim audit` again.")
        return Suite.load(folder / SUITE_FILE, None, language)
    findings = load_findings(folder / FINDINGS_FILE)
    suite = Suite.load(folder / SUITE_FILE, marks_for(manifest, None).applied(findings), language)
    return suite.under(marks_for(manifest, marks).applied(findings))
