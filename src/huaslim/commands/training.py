"""`huaslim train`: any method, compared with the plain model and a TF-IDF baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from huaslim.commands import rivals
from huaslim.commands.audit_folder import FINDINGS_FILE, audit_manifest
from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import Inputs, read_beside, read_inputs, same_rows
from huaslim.commands.options import TRAINING_OPTIONS, Options
from huaslim.core.errors import HuaslimError
from huaslim.core.folders import output_folder
from huaslim.core.messages import say
from huaslim.core.ownership import MODEL_FILES
from huaslim.data.examples import Examples
from huaslim.finder.marks import Marks
from huaslim.finder.settings import FinderSettings
from huaslim.finder.table import load_findings
from huaslim.human.frequencies import frequency_lookup
from huaslim.human.sources import check_source
from huaslim.methods.registry import single_model
from huaslim.methods.settings import MethodSettings
from huaslim.readers.sources import Source
from huaslim.report import wording
from huaslim.report.advice import Commands, argument
from huaslim.report.page import AUDIT_FILES, Comparison, Page, write_audit
from huaslim.report.sheets import rows_of
from huaslim.report.stress_wording import stress_change
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.given import SEED, TRAINING
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.student import recipe_for, train_student
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import TOKENIZER
from huaslim.workflow.work import Work

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench
    from huaslim.evidence.examination import Examination
    from huaslim.models.classifier import Classifier

# On a CPU, each of `auto`'s rivals is asked about as many texts as hold this many tokens.
_EXAMINED_TOKENS = 900_000
_HEADLINE = ("status", "accuracy", "stressed_accuracy")
_BEFORE_AFTER = (
    "On held-out rows, the plain model and then the new one. 'Inserted' is the points of "
    "probability that the feature adds to its label. One seed, so small differences mean nothing."
)


@dataclass(frozen=True, repr=False)
class Training(Result):
    folder: Path
    summary: list[str]
    comparison: pd.DataFrame  # each suspect, before and after
    before: dict[str, Any]  # the plain model's status, accuracy and stressed_accuracy
    after: dict[str, Any]

    scores: pd.DataFrame  # of the new model, the plain one and TF-IDF, on each set of rows
    report: Path  # the folder with the report, which quotes the data
    _page: Page

    def _blocks(self) -> list[Block]:
        table = rivals.score_rows(self.scores)
        return [
            *self.summary,
            table,
            rivals.NOTE,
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
    own = MethodSettings(balance=balance).changed(
        dict.fromkeys(sources, chosen.attention) | dict(settings or {})
    )
    needs = single_model(method).needs_under(own)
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
        inputs = read_inputs(data, dev, chosen)
        check_source(needs.source, inputs.train)
        if earlier and earlier["rows"] != inputs.train.checksum:
            raise HuaslimError(
                f"the audit in {audit} was made on other rows. Pass the same file, columns, --dev, "
                "--seed and --max-rows, or leave out --audit."
            )
        more = _test_rows(tests, inputs, chosen)
        from huaslim.commands.workbench import Workbench  # torch, once the input is good

        bench = Workbench(inputs, _like(earlier, chosen), draft.checkpoints, own)
        bench.choose_encoder(
            warns=method != "finetune" and (method != "auto" or inputs.train.paired)
        )
        has_teacher = earlier is not None and _reuse(bench, Path(audit or ""), earlier)
        bench.obey(marked)
        work, tuned = bench.for_method(method, chosen)
        if work is not bench.work:
            say(f"The new model: {work[TRAINING].model}. It takes a few minutes on two cores.")
            tuned = tuned.changed(dict(settings or {}))
        bench.announce(method if work is bench.work else None, has_teacher=has_teacher)
        recipe = recipe_for(work, method, tuned)
        model = train_student(work, recipe, method).classifier
        used = "finetune" if recipe.is_plain else method
        say("Testing on held-out rows")
        before, after, scores, beaten = _compare(bench, work, model, more)
        inputs.warn(after.warnings)
        summary = [recipe.remark] if recipe.remark else []
        assert before.robustness and after.robustness
        summary += wording.costs(before.robustness, None if after is before else after.robustness)
        summary += [stress_change(before.headline, after.headline), *beaten]
        comparison = wording.before_and_after(before.table, after.table, inputs.field_names)
        comparison = comparison.head(0) if after is before else comparison
        table = Comparison("Each suspect, before and after", _BEFORE_AFTER, rows_of(comparison))
        flags = same_rows(dev, chosen) + ["--audit", argument(audit, "")] * (audit is not None)
        new_name = bench.describe(f"trained by {used}", work)
        page = bench.page(
            after,
            f"{new_name}. The plain one: {bench.describe('fine-tuned')}",
            Commands(argument(data, "FILE"), argument(out, ""), flags, is_audit=False),
            outcome=summary,
            rivals=Comparison("Scores", rivals.NOTE, rivals.score_rows(scores)),
            comparisons=[] if comparison.empty else [table],
        )
        write_audit(pages.folder, page, inputs.train.checksum)
        bench.save(draft.folder, model, used, work)
        draft.about.update(kind="model", method=method, settings=tuned.model_dump())
        pages.about.update(kind="report", summary=summary)
    old, new = (
        {name: getattr(each.headline, name) for name in _HEADLINE} for each in (before, after)
    )
    return Training(folder, summary, comparison, old, new, scores, beside, page)


def _test_rows(tests: list[Source], inputs: Inputs, options: Options) -> dict[str, Examples]:
    found: dict[str, Examples] = {}
    for number, source in enumerate(tests, 1):
        table, rows = read_beside(source, inputs.train, inputs.layout, options)
        name = Path(table.name).name
        found[f"{name} ({number})" if name in found else name] = rows
    return found


def _compare(
    bench: "Workbench", work: Work, model: "Classifier", more: Mapping[str, Examples]
) -> tuple["Examination", "Examination", pd.DataFrame, list[str]]:
    from huaslim.workflow.examine import subject

    plain, tests = bench.work[TEACHER].classifier, bench.examiner()
    subjects = {
        rivals.NEW: subject(work, model),
        rivals.PLAIN: subject(bench.work, plain),
        rivals.BASELINE: rivals.tfidf_subject(bench.inputs.train),
    }
    if model is plain:
        subjects[rivals.NEW] = subjects[rivals.PLAIN]
    if model.reads_windows and work[COMPUTE].device.type == "cpu":
        sample = work[TOKENIZER].windows(some := tests.held_out.sample(500, 0), [])
        budget = max(int(_EXAMINED_TOKENS * len(some) / len(sample.tokens.ids)), 1_500)
        for each in subjects.values():
            each.budget = budget
    new, old, baseline = subjects.values()
    before = tests.examine(old, tests.findings)
    after = before if new is old else tests.examine(new, tests.findings)
    headlines = dict(
        zip(
            subjects,
            (after.headline, before.headline, tests.suite.run(baseline, tests.max_drop)),
            strict=True,
        )
    )
    sets = {rivals.HELD_OUT: tests.suite.scored(new), **more}
    for each in subjects.values():
        each.budget = None
    scores = rivals.scoreboard(subjects, headlines, sets)
    return before, after, scores, rivals.where_beaten(subjects, scores, sets)


def _like(earlier: dict[str, Any] | None, options: Options) -> Options:
    """The audit's training settings, where the user names none."""
    used = (earlier or {}).get("training", {})
    unset = used.keys() & {*TRAINING_OPTIONS} - options.model_fields_set
    return options.changed({name: used[name] for name in unset})


def _reuse(bench: "Workbench", folder: Path, earlier: dict[str, Any]) -> bool:
    """What was made under other settings is made again. Returns whether the model was reused."""
    from huaslim.models.saving import load_saved
    from huaslim.training.trainer import Trained

    work, rows = bench.work, bench.inputs.train.checksum
    now = bench.inputs.finder  # the first release named no reader
    if FinderSettings.parse({"reader": now.reader} | earlier["finder"]) == now:
        work[FINDINGS] = load_findings(folder / FINDINGS_FILE, rows=rows)
    if "training" not in earlier:
        return False
    if (earlier["training"], earlier["seed"]) != (work[TRAINING].model_dump(), work[SEED]):
        say("The audit's model was trained with other settings, so a new one is trained")
        return False
    work[TEACHER] = Trained(load_saved(str(folder / "model")).classifier, [])
    say(f"Reusing the plain model of the audit in {folder}")
    return True
