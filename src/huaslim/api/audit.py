"""`huaslim audit`: what a model leans on, and how we know."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from huaslim.api.audit_folder import FINDINGS_FILE, SUITE_FILE
from huaslim.api.classifiers import given_model
from huaslim.api.display import Block, Result
from huaslim.api.inputs import UserData, read_inputs, same_rows
from huaslim.api.options import WORD_LISTS, GateOptions, Options
from huaslim.core.messages import HuaslimError, say
from huaslim.core.outputs import Draft, output_folder
from huaslim.core.settings import OWN_READER
from huaslim.core.sheets import write_csv
from huaslim.data.examples import FIELDS
from huaslim.data.readers.sources import Source
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.table import save_findings
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.advice import Commands, argument
from huaslim.shortcuts.report.groups import Group
from huaslim.shortcuts.report.page import AUDIT_FILES, Page, write_audit
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in
from huaslim.shortcuts.stress.word_attention import degree_findings

if TYPE_CHECKING:
    from huaslim.api.run import Run

_PRINTED, _FIRST_ROWS = 15, 16
_WRITTEN = (*AUDIT_FILES, FINDINGS_FILE, SUITE_FILE, "challenge.csv", "model")


@dataclass(frozen=True, repr=False)
class Audit(Result):
    shortcuts: pd.DataFrame
    folder: Path | None
    _page: Page
    _by_degree: bool = False

    @property
    def status(self) -> str:
        """alarm, warning, clear or untested."""
        return self._page.examination.stress.status

    @property
    def accuracy(self) -> float | None:
        return self._page.examination.stress.accuracy

    @property
    def stressed_accuracy(self) -> float | None:
        return self._page.examination.stress.stressed_accuracy

    @property
    def groups(self) -> list[Group]:
        return self._page.groups

    @property
    def probes(self) -> list[dict[str, Any]]:
        probes = self._page.examination.probes
        shown = (
            p if self._page.examples or p.sentences_changed else replace(p, example=None)
            for p in probes
        )
        return [vars(p) | {"example": p.example and p.example._asdict()} for p in shown]

    @property
    def summary(self) -> list[str]:
        return [*self._page.summary, *self._page.probes, *self._page.stress_lines]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        names = ("status", "accuracy", "stressed_accuracy", "summary", "groups", "probes")
        return {name: getattr(self, name) for name in names} | {"warnings": self._page.warnings}

    def _blocks(self) -> list[Block]:
        where = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        listing = self._by_degree and wording.top_rows(self.shortcuts, self._page.columns, _PRINTED)
        return [*([listing] if listing else []), *self._page.brief, *where]

    def _report(self) -> str:
        return self._page.html()


def audit(
    data: Source,
    out: str | Path | None = None,
    *,
    dev: Source | None = None,
    classifier: Any = None,
    label_map: Mapping[str, str] | None = None,
    ranking: str = "finder",
    force: bool = False,
    no_model: bool = False,
    budget: int | None = None,
    windows: bool = False,
    marks: str | Path | None = None,
    unseen: bool = False,
    model_version: str | None = None,
    **options: Any,
) -> Audit:
    """Find shortcuts in `data`, and stress a model by them: `classifier`, or one trained here.

    `classifier` is a Transformers classifier or its name, what `load_model` returns, a fitted
    scikit-learn pipeline, or a function from texts to labels or probabilities. It is asked about
    at most `budget` texts. `ranking="degree"` lists words by HuaSLIM's shortcut degree instead.
    `unseen` says that it was not trained on the held-out rows, and `model_version` that a
    function's answers may be reused while this name stays the same.
    `marks` is a file saved from an earlier report. With `out`, the table, the report, the stress
    tests and the trained model are written there.
    """
    chosen, is_given = Options.parse(options), classifier is not None
    if ranking not in ("finder", "degree"):
        raise HuaslimError(f"ranking is {ranking!r}. Choose finder or degree.")
    budget, marked = GateOptions.parse({"budget": budget}).budget, Marks.load(marks)
    if is_given and chosen.model:
        raise HuaslimError("--classifier examines a model and --model trains one. Pass only one.")
    if no_model and (is_given or chosen.model or ranking == "degree"):
        raise HuaslimError(
            "--no-model audits the data alone. Leave out what names or needs a model."
        )
    folder = None if out is None else Path(out)
    sources = [data, dev, classifier, marks, *chosen.files]
    with (
        nullcontext()
        if folder is None
        else output_folder(folder, force=force, inputs=sources, names=_WRITTEN)
    ) as draft:
        rows = read_inputs(data, dev, chosen)
        from huaslim.api.run import Run, described  # torch, once the input is good
        from huaslim.methods.training import fine_tune, under_test

        run, model, name = Run(rows, chosen, draft.checkpoints if draft else None), None, "none"
        trainer = None if is_given or no_model else run.trainer(chosen)
        if is_given:
            given = given_model(classifier, chosen.max_tokens, model_version)
            model = given.under_test(
                rows.train, rows.train.classes, label_map, chosen.compute, windows
            )
            model.budget, name = budget, given.name
            model.rows_are_unseen = (
                unseen or dev is not None or given.trained_on(rows.train.checksum)
            )
            # So that a faulty model fails at once. These rows are scored later in any case.
            model(rows_in(rows.held_out.sample(min(_FIRST_ROWS, (budget or 99) // 4 or 1), 0)))
        findings = marked.applied(run.find(rows.train))
        if trainer:
            inputs = run.inputs(rows.train, findings, trainer)
            run.announce(inputs, [])
            baseline = fine_tune(inputs, whole_texts=True)
            model, name = under_test(inputs, baseline, windows), described(trainer, "fine-tuned")
            model.budget = budget
            if draft:
                run.save(draft.folder / "model", inputs, baseline, "finetune")
                draft.about.update(training=trainer.settings.model_dump(), seed=chosen.seed)
        listing = _by_degree(run, model, name, findings) if ranking == "degree" else None
        say("Testing the model on held-out rows" if model else "Making the stress tests")
        examination = run.examiner(findings).examine(model, listing)
        rows.warn(examination.warnings + (model.finish() if model else []))
        commands = Commands(argument(data, "FILE"), argument(out, "AUDIT"), same_rows(dev, chosen))
        page = run.page(examination, name, commands)
        if draft:
            _write(draft, rows, chosen, page)
    return Audit(examination.table, folder, page, ranking == "degree")


def _by_degree(
    run: "Run", model: ModelUnderTest | None, name: str, findings: pd.DataFrame
) -> pd.DataFrame:
    if not (model and model.attend):
        raise HuaslimError(f"the degree needs attention, which {name} lacks. Leave out --ranking.")
    tokens, neural = model.attend(train := run.data.train)
    return degree_findings(train, tokens, neural, run.human(train, tokens), findings)


def _write(draft: Draft, rows: UserData, options: Options, page: Page) -> None:
    checksum, finder, examination = rows.train.checksum, rows.finder, page.examination
    write_audit(draft.folder, page, checksum)
    save_findings(draft.folder / FINDINGS_FILE, examination.findings, rows=checksum)
    if options.examples:
        examination.suite.save(draft.folder / SUITE_FILE)
        against = examination.counter_examples
        lines = zip(*against.texts, against.labels, strict=True)
        write_csv(
            draft.folder / "challenge.csv", [[*FIELDS[: len(against.texts)], "label"], *lines]
        )
    carried = {"language": options.language, "finder_model": finder.encoder}
    carried |= finder.model_dump(include={"task", *WORD_LISTS})
    carried |= {} if finder.reader == OWN_READER else {"reader": finder.reader}
    carried |= rows.layout.model_dump(exclude_defaults=True)
    draft.about.update(kind="audit", rows=checksum, finder=finder.model_dump(), options=carried)
    draft.about.update(has_dev=not rows.was_split)
