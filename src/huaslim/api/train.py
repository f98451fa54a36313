"""`huaslim train`: any method, compared with the baseline model and a TF-IDF baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api import scoreboard
from huaslim.api.audit_folder import FINDINGS_FILE, audit_manifest
from huaslim.api.display import Block, Result
from huaslim.api.inputs import UserData, read_beside, read_inputs, same_rows
from huaslim.api.options import TRAINING_OPTIONS, Options
from huaslim.api.run import Run, described
from huaslim.attention.frequencies import frequency_lookup
from huaslim.attention.human import check_source
from huaslim.core.messages import HuaslimError, say
from huaslim.core.outputs import MODEL_FILES, output_folder
from huaslim.core.settings import FinderSettings, MethodSettings, TrainSettings
from huaslim.core.sheets import rows_of
from huaslim.data.examples import Examples
from huaslim.data.readers.sources import Source
from huaslim.methods.method import TrainingInputs
from huaslim.methods.registry import single_model
from huaslim.methods.training import fine_tune, train_method, under_test
from huaslim.models.classifier import Classifier
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import truncation_warnings
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.table import load_findings
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.advice import Commands, argument
from huaslim.shortcuts.report.page import AUDIT_FILES, Comparison, Page, write_audit
from huaslim.shortcuts.stress.examination import Examination

# On a CPU, `auto` and its baselines are each asked about as many texts as hold this many tokens.
_EXAMINED_TOKENS = 900_000
_HEADLINE = ("status", "accuracy", "stressed_accuracy")
_BEFORE_AFTER = (
    "On held-out rows, the baseline model and then the new one. 'Inserted' is the points of "
    "probability that the feature adds to its label. One seed, so small differences mean nothing."
)


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    summary: list[str]
    comparison: pd.DataFrame  # each suspect, before and after
    before: dict[str, Any]  # the baseline model's status, accuracy and stressed_accuracy
    after: dict[str, Any]

    scores: pd.DataFrame  # of the new model, the plain one and TF-IDF, on each set of rows
    report: Path  # the folder with the report, which quotes the data
    _page: Page

    def _blocks(self) -> list[Block]:
        table = scoreboard.score_rows(self.scores)
        return [
            *self.summary,
            table,
            scoreboard.NOTE,
            f"Model: {self.folder}",
            f"Report: {self.report / 'report.html'}",
        ]

    def _report(self) -> str:
        return self._page.html()


def train(
    data: Source,
    out: str | Path,
    *,
    method: str = "auto",
    dev: Source | None = None,
    balance: bool = False,
    audit: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    force: bool = False,
    test: Source | Sequence[Source] = (),
    marks: str | Path | None = None,
    report: str | Path | None = None,
    **options: Any,
) -> Training:
    """Train a model by `method`, and write it to `out` as a Hugging Face folder.

    That folder holds no text of the data. The report goes to `report`, by default OUT-report.
    `audit` names an earlier audit's folder, whose model, findings and word lists are reused.
    `marks` is a file saved from its report. `test` gives more rows to report on.
    `settings` takes the methods' keys of params.yaml, as in `{"distill.lambda": 0.5}`.
    """
    earlier = None if audit is None else audit_manifest(Path(audit))
    chosen, folder = Options.parse((earlier["options"] if earlier else {}) | options), Path(out)
    sources = ("human.source", "stacey.source") if "attention" in options else ()
    changes = dict.fromkeys(sources, chosen.attention) | {"balance": balance, **(settings or {})}
    needs = single_model(method).needs_under(MethodSettings().changed(changes))
    marked, tests = Marks.load(marks), list(test) if isinstance(test, list | tuple) else [test]
    if (options.get("genuine") or options.get("spurious") or marked) and not needs.findings:
        raise HuaslimError(
            f"the method {method} cannot obey --genuine, --spurious or --marks. Use auto, or "
            "huaslim with --set rank.finder=meaning."
        )
    if needs.source in ("gaze", "piece-gaze"):
        frequency_lookup(chosen.language)
    read = [data, dev, audit, marks, *tests, *chosen.files]
    beside = Path(
        report or f"{folder if folder.name not in ('', '..') else folder.resolve()}-report"
    )
    if beside.resolve().is_relative_to(folder.resolve()):
        raise HuaslimError("the report quotes your data. Name a folder outside --out for --report.")
    with (
        output_folder(folder, force=force, inputs=read, names=MODEL_FILES) as draft,
        output_folder(beside, force=force, inputs=read, names=AUDIT_FILES) as pages,
    ):
        rows = read_inputs(data, dev, chosen)
        check_source(needs.source, rows.train)
        if earlier and earlier["rows"] != rows.train.checksum:
            raise HuaslimError(
                f"the audit in {audit} was made on other rows. Pass the same file, columns, --dev, "
                "--seed and --max-rows, or leave out --audit."
            )
        more = _test_rows(tests, rows, chosen)
        run = Run(rows, _like(earlier, chosen), draft.checkpoints)
        trainer = run.trainer(run.options)
        findings, teacher = _reused(Path(audit or ""), earlier, rows, trainer)
        findings = marked.applied(run.find(rows.train) if findings is None else findings)
        baseline = replace(run.inputs(rows.train, findings, trainer), teacher=teacher)
        if method != "finetune" and (method != "auto" or rows.train.paired):
            rows.warn(truncation_warnings(baseline.tokens, trainer.settings.max_tokens))
        inputs, defaults = run.for_method(method, baseline, chosen)
        tuned = defaults.changed(changes)
        if inputs is not baseline:
            say(f"The new model: {inputs.trainer.settings.model}. It takes minutes on two cores.")
        students = [needs] if inputs is baseline and method != "finetune" else []
        if students or not teacher:
            run.announce(baseline, students)
        baseline.teacher = teacher or fine_tune(baseline, whole_texts=True)
        model, recipe = train_method(inputs, method, tuned)
        used = "finetune" if recipe.is_plain else method
        say("Testing on held-out rows")
        before, after, scores, beaten = _compare(run, baseline, inputs, model, more)
        rows.warn(after.warnings)
        summary = [recipe.remark] if recipe.remark else []
        assert before.robustness and after.robustness
        summary += wording.costs(before.robustness, None if after is before else after.robustness)
        summary += [wording.stress_change(before.stress, after.stress), *beaten]
        comparison = wording.before_and_after(before.table, after.table, rows.field_names)
        comparison = comparison.head(0) if after is before else comparison
        table = Comparison("Each suspect, before and after", _BEFORE_AFTER, rows_of(comparison))
        flags = same_rows(dev, chosen) + (["--audit", argument(audit, "")] if audit else [])
        new_name = described(inputs.trainer, f"trained by {used}")
        page = run.page(
            after,
            f"{new_name}. The baseline model: {described(trainer, 'fine-tuned')}",
            Commands(argument(data, "FILE"), argument(out, ""), flags, is_audit=False),
            outcome=summary,
            scores=Comparison("Scores", scoreboard.NOTE, scoreboard.score_rows(scores)),
            comparisons=[] if comparison.empty else [table],
        )
        write_audit(pages.folder, page, rows.train.checksum)
        run.save(draft.folder, inputs, model, used)
        draft.about.update(kind="model", method=method, settings=tuned.model_dump())
        pages.about.update(kind="report", summary=summary)
    old, new = ({name: getattr(e.stress, name) for name in _HEADLINE} for e in (before, after))
    return Training(folder, summary, comparison, old, new, scores, beside, page)


def _test_rows(tests: list[Source], inputs: UserData, options: Options) -> dict[str, Examples]:
    found: dict[str, Examples] = {}
    for number, source in enumerate(tests, 1):
        table, rows = read_beside(source, inputs.train, inputs.layout, options)
        name = Path(table.name).name
        found[f"{name} ({number})" if name in found else name] = rows
    return found


def _compare(
    run: Run,
    baseline: TrainingInputs,
    inputs: TrainingInputs,
    model: Classifier,
    more: Mapping[str, Examples],
) -> tuple[Examination, Examination, pd.DataFrame, list[str]]:
    assert baseline.teacher
    tests, old = run.examiner(baseline.findings), under_test(baseline, baseline.teacher)
    new = old if model is baseline.teacher else under_test(inputs, model)
    tfidf = scoreboard.tfidf_baseline(run.data.train)
    models = {scoreboard.NEW: new, scoreboard.BASELINE: old, scoreboard.TFIDF: tfidf}
    if model.reads_windows and run.compute.device.type == "cpu":
        sample = inputs.tokenizer.windows(some := tests.held_out.sample(500, 0), [])
        budget = max(int(_EXAMINED_TOKENS * len(some) / len(sample.tokens.ids)), 1_500)
        for each in models.values():
            each.budget = budget
    before = tests.examine(old, tests.findings)
    after = before if new is old else tests.examine(new, tests.findings)
    stressed = (after.stress, before.stress, tests.suite.run(tfidf, tests.max_drop))
    sets = {scoreboard.HELD_OUT: tests.suite.scored(new), **more}
    for each in models.values():
        each.budget = None
    scores = scoreboard.scoreboard(models, dict(zip(models, stressed, strict=True)), sets)
    return before, after, scores, scoreboard.where_beaten(models, scores, sets)


def _like(earlier: dict[str, Any] | None, options: Options) -> Options:
    """The audit's training settings, where the user names none."""
    used = (earlier or {}).get("training", {})
    unset = used.keys() & {*TRAINING_OPTIONS} - options.model_fields_set
    return options.changed({name: used[name] for name in unset})


def _reused(
    folder: Path, earlier: dict[str, Any] | None, rows: UserData, trainer: Trainer
) -> tuple[pd.DataFrame | None, Classifier | None]:
    """An audit's findings and its model, each only if it was made under the same settings."""
    findings, now = None, rows.finder
    # An audit from before the judge model names none.
    if earlier and FinderSettings.parse({"reader": now.reader} | earlier["finder"]) == now:
        findings = load_findings(folder / FINDINGS_FILE, rows=rows.train.checksum)
    if not earlier or "training" not in earlier:
        return findings, None
    if (TrainSettings.parse(earlier["training"]), earlier["seed"]) != (
        trainer.settings,
        trainer.seed,
    ):
        say("The audit's model was trained with other settings, so a new one is trained")
        return findings, None
    say(f"Reusing the baseline model of the audit in {folder}")
    return findings, load_saved(str(folder / "model")).classifier
