"""`huaslim train`: any method, compared with its control and with TF-IDF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api import scoreboard
from huaslim.api.audit_folder import FINDINGS_FILE, VECTORS_FILE, audit_manifest, marks_for
from huaslim.api.display import Block, Result
from huaslim.api.encoders import default_encoder
from huaslim.api.inputs import UserData, read_beside, read_inputs
from huaslim.api.next_steps import Call, after_training
from huaslim.api.options import TRAINING_OPTIONS, Options, as_flags
from huaslim.api.run import STRESS_TOKENS, Run, described
from huaslim.api.scoreboard import CONTROL, HELD_OUT, NEW, TFIDF
from huaslim.attention.frequencies import frequency_lookup, language_warnings
from huaslim.attention.human import check_source
from huaslim.core.messages import HuaslimError, say, texts_hidden
from huaslim.core.settings import MethodSettings, TrainSettings
from huaslim.data.examples import Examples
from huaslim.data.readers.sources import Source
from huaslim.methods.method import Needs
from huaslim.methods.registry import check_sections
from huaslim.models.classifier import Classifier
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import truncation_warnings
from huaslim.output.folders import MODEL_FILES, output_folder
from huaslim.output.sheets import rows_of
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.finder.table import load_findings
from huaslim.shortcuts.report.advice import argument
from huaslim.shortcuts.report.page import AUDIT_FILES, Comparison, Outcome, Page, write_audit
from huaslim.shortcuts.settings import AutoSettings, FinderSettings
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.training import (
    fine_tune,
    frozen_control,
    single_model,
    train_method,
    under_test,
)
from huaslim.shortcuts.vectors import VectorStore

# Without an audit's vectors, the stress tests read this share of the training tokens, or so many.
_FOR_STRESS, _LEAST_FOR_STRESS = 0.25, 60_000
_HEADLINE = ("status", "accuracy", "stressed_accuracy")
_COSTS = "The points of accuracy that each group costs the control and the new model."


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    summary: list[str]
    comparison: pd.DataFrame  # what each group costs the control and the new model
    before: dict[str, Any]  # the control's status, accuracy and stressed_accuracy
    after: dict[str, Any]
    scores: pd.DataFrame  # of the new model, the control and TF-IDF, on each set of rows
    report: Path  # the folder with the report, which quotes the data
    _page: Page

    def _blocks(self) -> list[Block]:
        first, *rest = self.summary
        where = [f"Model: {self.folder}", f"Report: {self.report / 'report.html'}"]
        rest += [f"{step.purpose}: {step.command}" for step in self._page.steps[:-1]]
        return [first, scoreboard.score_rows(self.scores), scoreboard.NOTE, *rest, *where]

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
    `audit` names an earlier audit's folder, whose findings, marks and work are reused.
    `marks` is a file saved from its report. `test` gives more rows to report on.
    `settings` takes the methods' keys of params.yaml, as in `{"distill.lambda": 0.5}`.
    """
    earlier = None if audit is None else audit_manifest(Path(audit))
    chosen, folder = Options.parse((earlier["options"] if earlier else {}) | options), Path(out)
    sources = ("human.source", "stacey.source") if "attention" in options else ()
    changes = dict.fromkeys(sources, chosen.attention) | {"balance": balance, **(settings or {})}
    check_sections(MethodSettings().changed(changes))
    needs = single_model(method).needs_under(MethodSettings().changed(changes))
    marked, tests = (
        marks_for(earlier, marks),
        list(test) if isinstance(test, list | tuple) else [test],
    )
    if (options.get("genuine") or options.get("spurious") or marks) and not needs.findings:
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
        texts_hidden(not chosen.examples),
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
        vectors = VectorStore.load(Path(audit, VECTORS_FILE)) if audit else None
        run = Run(rows, chosen, draft.checkpoints, vectors)
        findings = marked.applied(_findings(run, Path(audit or ""), earlier))
        options_used, frozen = _training_options(run, earlier, method)
        inputs = run.inputs(rows.train, findings, run.trainer(options_used, frozen=frozen))
        inputs.teacher = None if frozen else _teacher(Path(audit or ""), earlier, inputs)
        tuned = run.settings(frozen=frozen).changed(changes)
        model, control, remark = _trained(run, inputs, method, tuned, needs)
        say("Testing on held-out rows")
        is_read = bool(earlier and earlier.get("has_vectors"))
        before, after, scores, outcome = _compare(
            run, inputs, model, control, more, is_read, remark
        )
        rows.warn(after.warnings)
        comparison = scoreboard.costs_before_and_after(before.stress, after.stress)
        own = {"method": None if method == "auto" else method, "balance": balance, "set": settings}
        flags = as_flags(own | {"test": list(map(argument, tests))})
        call = Call(data, dev, Options.parse(options | {"examples": chosen.examples}), marks)
        page = run.page(
            after,
            f"{described(inputs.trainer, model)}, trained by {method}",
            after_training(call, out, audit, flags),
            marks=marked,
            outcome=outcome,
            comparisons=[Comparison("Each group, before and after", _COSTS, rows_of(comparison))],
        )
        state = f"{after.stress.status.upper()}: {page.verdict}"
        summary = [outcome.verdict, *outcome.worse, *outcome.notes, state]
        write_audit(pages.folder, page, rows.train.checksum)
        run.save(draft.folder, inputs, model, "finetune" if model is inputs.teacher else method)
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


def _findings(run: Run, folder: Path, earlier: dict[str, Any] | None) -> pd.DataFrame:
    """An audit's own, if it made them under the same settings."""
    now, rows = run.data.finder, run.data.train
    if earlier and FINDINGS_FILE in earlier["files"]:
        same = (
            FinderSettings.parse(earlier["finder"] | now.model_dump(include={"reader", "language"}))
            == now
        )
        for name, default in (("source", None), ("examples", True)):
            same &= earlier["options"].get(name, default) == getattr(run.options, name)
        if same:
            return load_findings(folder / FINDINGS_FILE, rows=rows.checksum)
    return run.find(rows)


def _training_options(
    run: Run, earlier: dict[str, Any] | None, method: str
) -> tuple[Options, bool]:
    """With the audit's settings where the user names none, and whether to freeze the encoder."""
    asked, used, train = run.options, (earlier or {}).get("training", {}), run.data.train
    default = default_encoder(train, asked, run.compute)
    if run.freezes(method) and used.get("model", default) == default:
        return asked, True
    unset = used.keys() & {*TRAINING_OPTIONS} - asked.model_fields_set
    return asked.changed({name: used[name] for name in unset}), False


def _teacher(
    folder: Path, earlier: dict[str, Any] | None, inputs: AuditedInputs
) -> Classifier | None:
    if not earlier or "training" not in earlier:
        return None
    trainer = inputs.trainer
    if (TrainSettings.parse(earlier["training"]), earlier["seed"]) != (
        trainer.settings,
        trainer.seed,
    ):
        say("The audit's model was trained with other settings, so a new one is trained")
        return None
    say(f"Reusing the baseline model of the audit in {folder}")
    return load_saved(str(folder / "model")).classifier


def _trained(
    run: Run, inputs: AuditedInputs, method: str, settings: MethodSettings, needs: Needs
) -> tuple[Classifier, Classifier, str]:
    """The new model, its control, and what the method decided."""
    train, max_tokens = run.data.train, inputs.trainer.settings.max_tokens
    if needs.source in ("gaze", "piece-gaze"):
        run.data.warn(language_warnings(train.texts[0], run.options.language))
    if method == "auto" and not train.paired:
        if AutoSettings.read(settings).fine_tune:
            run.announce(inputs, [])
        else:
            say(f"Encoder: {inputs.trainer.settings.model}, frozen ({run.compute})")
    else:
        if method != "finetune":
            run.data.warn(truncation_warnings(inputs.tokens, max_tokens))
        if method != "finetune" or not inputs.teacher:
            run.announce(inputs, [] if method == "finetune" else [needs])
        inputs.teacher = inputs.teacher or fine_tune(inputs, whole_texts=True)
    model, recipe = train_method(inputs, method, settings)
    if model.is_mean_pooled:
        return model, frozen_control(inputs, settings), recipe.remark
    if not inputs.teacher:
        inputs.teacher = model if recipe.is_plain else fine_tune(inputs, whole_texts=True)
    return model, inputs.teacher, recipe.remark


def _compare(
    run: Run,
    inputs: AuditedInputs,
    model: Classifier,
    control: Classifier,
    more: Mapping[str, Examples],
    is_read: bool,
    remark: str,
) -> tuple[Examination, Examination, pd.DataFrame, Outcome]:
    """`is_read` says that an audit has the vectors of the stress tests already."""
    share = max(int(_FOR_STRESS * len(inputs.tokens.ids)), _LEAST_FOR_STRESS)
    tokens = run.stress_tokens(STRESS_TOKENS if is_read else share)
    old, new = (under_test(inputs, each, tokens=tokens) for each in (control, model))
    new, tests = old if model is control else new, run.examiner(inputs.findings, old)
    tfidf = scoreboard.tfidf_baseline(run.data.train)
    tfidf.cost = new.cost  # so that it is tested on the same rows
    models = {NEW: new, CONTROL: old, TFIDF: tfidf}
    # The words to review take most of the time, and can only stop a model that would be clear.
    brief = replace(tests, tests_reviewed=False)
    if new.cost and not is_read and any(test.is_suspect for test in brief.suite.tests):
        tests = tests if brief.suite.run(new, tests.max_drop).decision == "pass" else brief
    before = tests.examine(old)
    after = before if new is old else tests.examine(new)
    stressed = (after.stress, before.stress, tests.suite.run(tfidf, tests.max_drop))
    sets = {HELD_OUT: run.data.held_out, **more}
    results = dict(zip(models, stressed, strict=True))
    scores = scoreboard.scoreboard(models, results, sets)
    behind, ahead, beaten = (
        scoreboard.leads(first, second, models, results, scores, sets)
        for first, second in ((CONTROL, NEW), (NEW, CONTROL), (TFIDF, NEW))
    )
    lines = scoreboard.is_better(CONTROL, behind) + scoreboard.is_better(NEW, ahead)
    outcome = Outcome(
        " ".join(lines) or "The new model scores the same as its control.",
        bool(ahead) and behind.keys() <= {HELD_OUT},
        list(scoreboard.what_got_worse(before, after, models, run.data.held_out)),
        Comparison("Scores", scoreboard.NOTE, scoreboard.score_rows(scores)),
        [*filter(None, [remark]), *scoreboard.is_better(TFIDF, beaten), *after.stress.notes],
    )
    return before, after, scores, outcome
