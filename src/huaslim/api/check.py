"""`huaslim check`: a gate for any classifier, on an audit's stress tests and on real rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from huaslim.api.audit_folder import (
    FINDINGS_FILE,
    SUITE_FILE,
    VECTORS_FILE,
    audit_folders,
    audit_manifest,
    label_folders,
    marks_for,
)
from huaslim.api.classifiers import GivenModel, given_model
from huaslim.api.each_label import EachLabel
from huaslim.api.gate import Check, Stressed
from huaslim.api.options import Asking, GateOptions
from huaslim.api.real_rows import RealRows, Regression, on_real_rows
from huaslim.api.scoring import Scorer
from huaslim.core.messages import HuaslimError
from huaslim.core.settings import ComputeSettings
from huaslim.data.layout import Layout
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.sources import Source
from huaslim.output.folders import MANIFEST, atomic_output_file, owned_files, refuse_inputs
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.table import load_findings
from huaslim.shortcuts.stress.decision import MAX_DROP
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.stress.suite import Suite, difference


def check(
    model: Any,
    audit: str | Path | None = None,
    *,
    max_drop: float = 100 * MAX_DROP,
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
    limits: dict[str, Any] = {"max_drop": max_drop, "max_regression": max_regression}
    limits |= {"min_accuracy": min_accuracy, "min_macro_f1": min_macro_f1}
    limits |= {"min_recall": min_recall or {}, "budget": budget, "max_tokens": max_tokens}
    gate = GateOptions.parse(limits)
    Layout.parse(layout)
    _refuse_idle(gate, audit is not None, test is not None, baseline is not None)
    hardware, folders = ComputeSettings.parse({"device": device}), label_folders(audit)
    outputs = {Path(p): how for p, how in ((junit, "to_junit"), (markdown, "to_markdown")) if p}
    for path in filter(Path.is_dir, outputs):
        raise HuaslimError(f"{path} is a folder. Name a file for --junit and --markdown.")
    manifests = Path(audit).rglob(MANIFEST) if audit else ()
    saved = [path for each in manifests for path in owned_files(each.parent)]
    refuse_inputs([model, baseline, marks, test, *saved], outputs)
    asking = Asking(label_map, gate.budget, windows, unseen, model_version)
    real = behind = None
    if test is not None:
        first = audit_folders(audit)[0] if audit else None
        carried = audit_manifest(first)["options"] if first else {}
        own = {"multi_label": True} if folders else {"one_label": carried.get("one_label")}
        real, behind = _on_test(model, baseline, test, gate, asking, device, own | layout, first)
        rest = gate.budget and max(gate.budget - real.rows, 1)
        asking, gate = asking._replace(budget=rest), gate.changed({"max_regression": None})
    one = partial(_check, model, baseline, gate, hardware, asking, marks)
    result: Check | EachLabel
    if folders:
        each_label = {label: one(folder) for label, folder in folders.items()}
        result = EachLabel(each_label, None, real and Check(None, real, behind))
    else:
        alone = Check() if audit is None else one(Path(audit))
        result = Check(alone._stressed, real, behind or alone._regression)
    for path, how in outputs.items():
        with atomic_output_file(path) as scratch:
            scratch.write_text(getattr(result, how)(), encoding="utf-8")
    return result


def _refuse_idle(gate: GateOptions, has_audit: bool, has_test: bool, has_baseline: bool) -> None:
    """A gate that cannot fail would pass for one that has passed."""
    if not (has_audit or has_test):
        raise HuaslimError("there is nothing to check. Pass --audit, or --test, or both.")
    minimums = [("--min-accuracy", gate.min_accuracy), ("--min-macro-f1", gate.min_macro_f1)]
    minimums += [("--min-recall", least) for least in gate.min_recall.values()]
    given = [(flag, least) for flag, least in minimums if least is not None]
    if has_test and not given and not has_baseline:
        raise HuaslimError(
            "--test needs a limit. Pass --min-accuracy, --min-macro-f1, --min-recall or --baseline."
        )
    if gate.max_regression is not None and not has_baseline:
        raise HuaslimError("--max-regression needs a model to compare with. Pass --baseline.")
    for flag, least in given:
        if not has_test:
            raise HuaslimError(f"{flag} needs labelled rows. Pass them with --test.")
        if least <= 1:
            raise HuaslimError(f"{flag} is in percent. For nine in ten, pass 90.")


def _on_test(
    model: Any,
    baseline: Any,
    test: Source,
    gate: GateOptions,
    asking: Asking,
    device: str,
    layout: dict[str, Any],
    audit: Path | None,
) -> tuple[RealRows, Regression | None]:
    def scorer(given: Any, version: str | None) -> Scorer:
        loading = {
            "max_tokens": gate.max_tokens,
            "model_version": version,
            "label_map": asking.label_map,
        }
        loading |= {"device": device} if device != "auto" else {}
        own = {name: value for name, value in loading.items() if value}
        return Scorer(
            given, own | {"one_label": layout.get("one_label")}, shares_map=baseline is not None
        )

    scorers = [
        scorer(model, asking.model_version),
        *([] if baseline is None else [scorer(baseline, None)]),
    ]
    rows = {"max_rows": gate.budget and max(gate.budget // 2, 1)}  # the rest is for stress tests
    return on_real_rows(scorers, test, layout | rows, gate, (model, baseline, audit))


def _check(
    model: Any,
    baseline: Any,
    gate: GateOptions,
    hardware: ComputeSettings,
    asking: Asking,
    marks: str | Path | None,
    folder: Path,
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
    if judged.network and judged.network.about.get("learned_from"):
        # Labelled new rows say more than the guess that it needs what the new texts lack.
        suite = replace(suite, tests=[test for test in suite.tests if test.role != "missing"])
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
    stressed = Stressed(
        gate.max_drop, replace(own, notes=[*own.notes, *refusals]), theirs, compared
    )
    if gate.max_regression is None:
        return Check(stressed)
    rows = suite.scored(models[0])
    hits = (models[0].right(rows), models[1].right(rows), rows.label_ids())
    return Check(
        stressed, None, Regression.of("the held-out rows", *hits, gate.max_regression / 100)
    )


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
    suite = Suite.load(
        folder / SUITE_FILE, Marks.parse(manifest.get("marks", {})).applied(findings), language
    )
    return suite.under(marks_for(folder, marks).applied(findings))
