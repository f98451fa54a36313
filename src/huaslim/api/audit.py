"""`huaslim audit`: what a model leans on, and how we know."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from huaslim.api.audit_folder import (
    FINDINGS_FILE,
    NEW_TEXTS_FILE,
    SUITE_FILE,
    VECTORS_FILE,
)
from huaslim.api.classifiers import given_model
from huaslim.api.display import Block, Result
from huaslim.api.each_label import EachLabel, Shared, audit_each_label
from huaslim.api.inputs import UserData, read_inputs
from huaslim.api.new_texts import draw_sheet, labelled, read_new, sources_in, to_ask
from huaslim.api.next_steps import Call, after_audit
from huaslim.api.options import WORD_LISTS, Asking, GateOptions, Options
from huaslim.api.seen_rows import SEEN_FILE, write_seen
from huaslim.core.messages import HuaslimError, say, texts_hidden
from huaslim.core.settings import OWN_READER
from huaslim.data.examples import FIELDS
from huaslim.data.readers.label_sets import SeveralLabels
from huaslim.data.readers.sources import Source
from huaslim.output.folders import Draft, output_folder, refuse_edited
from huaslim.output.sheets import write_csv
from huaslim.shortcuts.finder.elsewhere import source_columns, with_new_texts
from huaslim.shortcuts.finder.holding import with_holding
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.table import save_findings
from huaslim.shortcuts.report import wording
from huaslim.shortcuts.report.groups import Group
from huaslim.shortcuts.report.new_texts import NewTexts
from huaslim.shortcuts.report.page import AUDIT_FILES, Page, write_audit
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in
from huaslim.shortcuts.stress.narrowing import narrowed
from huaslim.shortcuts.stress.word_attention import degree_findings

if TYPE_CHECKING:
    from huaslim.api.run import Run

_PRINTED, _FIRST_ROWS = 15, 16
_WRITTEN = (
    *AUDIT_FILES,
    FINDINGS_FILE,
    SUITE_FILE,
    VECTORS_FILE,
    SEEN_FILE,
    "challenge.csv",
    "model",
)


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
        page = self._page
        return [f"{self._verdict()} {page.cost}", *page.elsewhere, *page.summary, *page.probes]

    @property
    def new_texts(self) -> dict[str, Any] | None:
        return self._page.new_texts

    @property
    def sources(self) -> dict[str, Any] | None:
        return self._page.sources

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        names: tuple[str, ...] = (
            "status",
            "accuracy",
            "stressed_accuracy",
            "summary",
            "groups",
            "probes",
        )
        names += ("new_texts", "sources")
        more = {"cost": self._page.headline, "warnings": self._page.warnings}
        return {name: getattr(self, name) for name in names} | more

    def _verdict(self) -> str:
        return f"{self.status.upper()}: {self._page.verdict}"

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
    new: Source | None = None,
    **options: Any,
) -> Audit | EachLabel:
    """Find shortcuts in `data`, and test a model on them: `classifier`, or one trained here.

    `classifier` is a Transformers classifier or its name, what `load_model` returns, a fitted
    scikit-learn pipeline, or a function from texts to labels or probabilities. It is asked about
    at most `budget` texts. `ranking="degree"` lists words by HuaSLIM's shortcut degree instead.
    `unseen` says that it was not trained on the held-out rows, and `model_version` that a
    function's answers may be reused while this name stays the same.
    `new` gives texts from where the model will run, labelled or not, and `source` names the column
    with each row's site or month. With `multi_label`, each label is audited against the rest.
    `marks` is a file saved from an earlier report. With `out`, the table, the report, the stress
    tests and the trained model are written there.
    """
    chosen, is_given = Options.parse(options), classifier is not None
    if ranking not in ("finder", "degree"):
        raise HuaslimError(f"ranking is {ranking!r}. Choose finder or degree.")
    budget = GateOptions.parse({"budget": budget}).budget
    if is_given and chosen.model:
        raise HuaslimError("--classifier examines a model and --model trains one. Pass only one.")
    if no_model and (is_given or chosen.model or ranking == "degree"):
        raise HuaslimError(
            "--no-model audits the data alone. Leave out what names or needs a model."
        )
    if force and out is not None and not chosen.examples:
        refuse_edited(Path(out))
    asking = Asking(label_map, budget, windows, unseen, model_version)
    call = Call(data, dev, chosen, marks, classifier, asking, new)
    one = partial(_audit, force=force, no_model=no_model, by_degree=ranking == "degree")
    with texts_hidden(not chosen.examples):
        with suppress(SeveralLabels):
            return one(call, out)
        return audit_each_label(call, out, one, force=force)


def _audit(
    call: Call,
    out: str | Path | None,
    shared: Shared | None = None,
    *,
    force: bool,
    no_model: bool,
    by_degree: bool,
) -> Audit:
    chosen, marked = call.options, Marks.load(call.marks).changed({"of_all_labels": bool(shared)})
    sources = [
        call.data,
        call.dev,
        call.classifier,
        call.marks,
        *sources_in(call.new),
        *chosen.files,
    ]
    with (
        output_folder(Path(out), force=force, inputs=sources, names=_WRITTEN)
        if out is not None
        else nullcontext()
    ) as draft:
        rows = read_inputs(call.data, call.dev, chosen)
        new = None if call.new is None else read_new(call.new, rows, chosen)
        from huaslim.api.run import Run  # torch, once the input is good

        run = Run(
            rows, chosen, draft.checkpoints if draft else None, shared.vectors if shared else None
        )
        if shared is not None:
            shared.vectors = run.vectors
        model, name = (None, "none") if call.classifier is None else _given(call, rows)
        with_labels = labelled(new)
        found = run.find(rows.train, with_labels)
        found = with_new_texts(found, rows.train, new) if new else found
        findings = marked.applied(found)
        say(wording.in_the_data(findings))
        keeps_model = draft if shared is None else None
        if not (model or no_model):
            model, name = _baseline(run, findings, call, keeps_model, by_degree)
        listing = _by_degree(run, model, name, findings) if by_degree else None
        if draft and new and model:
            asked = (shared and shared.asked) or to_ask(new, model, chosen.seed)
            scores = model.probabilities(asked)
            draw_sheet(draft.folder, asked, scores, chosen)
            if chosen.examples:
                replace(asked, labels=[""] * len(asked)).save(draft.folder / NEW_TEXTS_FILE)
            if shared and chosen.one_label:
                shared.asked, shared.scores[chosen.one_label] = asked, scores[chosen.one_label]
        say("Testing the model on held-out rows" if model else "Making the stress tests")
        examination = run.examiner(findings, model).examine(model, listing)
        if model and not (narrow := narrowed(found, examination, model)).equals(found):
            found = with_holding(narrow, rows.train, with_labels)
            examination = run.examiner(marked.applied(found), model).examine(model, listing)
        news = new and NewTexts.of(new, with_labels, rows.train, model)
        rows.warn(examination.warnings + (model.finish() if model else []))
        likely = [] if chosen.source else source_columns(rows.train)
        steps = after_audit(call, out, examination, likely, bool(new and model))
        page = run.page(examination, name, steps, marks=marked, new=news or None)
        if draft:
            _write(draft, run, page, found)
    return Audit(page.table, None if out is None else Path(out), page, by_degree)


def _given(call: Call, rows: UserData) -> tuple[ModelUnderTest, str]:
    asking, options = call.asking, call.options
    given = given_model(call.classifier, options.max_tokens, asking.model_version, rows.one_label)
    model = given.under_test(
        rows.train, rows.train.classes, asking.label_map, options.compute, asking.windows
    )
    model.budget = asking.budget
    is_unseen = asking.unseen or rows.has_new_dev
    model.rows_are_unseen = is_unseen or given.trained_on(rows.train.checksum)
    # So that a faulty model fails at once. These rows are scored later in any case.
    model(rows_in(rows.held_out.sample(min(_FIRST_ROWS, (model.budget or 99) // 4 or 1), 0)))
    return model, given.name


def _baseline(
    run: "Run", findings: pd.DataFrame, call: Call, draft: Draft | None, needs_attention: bool
) -> tuple[ModelUnderTest, str]:
    """The model that `train` will have as its control."""
    from huaslim.api.run import described
    from huaslim.shortcuts.training import fine_tune, frozen_control, under_test

    train = run.data.train
    frozen = run.freezes("auto") and not needs_attention
    inputs = run.inputs(train, findings, trainer := run.trainer(run.options, frozen=frozen))
    if frozen:
        say(f"Reading the texts with {trainer.settings.model} ({run.compute})")
        baseline = frozen_control(inputs, run.settings(frozen=True))
    else:
        run.announce(inputs, [])
        baseline = fine_tune(inputs, whole_texts=True)
    if draft:
        about = run.about("control" if frozen else "finetune")
        trainer.save(draft.folder / "model", baseline, inputs.tokens, **about)
        draft.about.update({} if frozen else {"training": trainer.settings.model_dump()})
    model = under_test(inputs, baseline, call.asking.windows, run.stress_tokens())
    return replace(model, budget=call.asking.budget), described(trainer, baseline)


def _by_degree(
    run: "Run", model: ModelUnderTest | None, name: str, findings: pd.DataFrame
) -> pd.DataFrame:
    if not (model and model.attend):
        raise HuaslimError(f"the degree needs attention, which {name} lacks. Leave out --ranking.")
    tokens, neural = model.attend(train := run.data.train)
    return degree_findings(train, tokens, neural, run.human(train, tokens), findings)


def _write(draft: Draft, run: "Run", page: Page, unmarked: pd.DataFrame) -> None:
    rows, options, examination = run.data, run.options, page.examination
    checksum, finder = rows.train.checksum, rows.finder
    write_audit(draft.folder, page, checksum)
    if options.examples:
        save_findings(draft.folder / FINDINGS_FILE, unmarked, rows=checksum)
        examination.examiner.suite.save(draft.folder / SUITE_FILE)
        write_seen(draft.folder, rows)
        against = examination.counter_examples
        lines = zip(*against.texts, against.labels, strict=True)
        write_csv(
            draft.folder / "challenge.csv", [[*FIELDS[: len(against.texts)], "label"], *lines]
        )
        if run.vectors.by_encoder:
            run.vectors.save(draft.folder / VECTORS_FILE)
    carried = options.model_dump(include={"language", "examples", "seed", "max_rows"})
    carried |= {"finder_model": finder.encoder} | finder.model_dump(include={"task", *WORD_LISTS})
    carried |= {} if finder.reader == OWN_READER else {"reader": finder.reader}
    carried |= rows.layout.model_dump(exclude_defaults=True)
    draft.about.update(kind="audit", rows=checksum, finder=finder.model_dump(), options=carried)
    draft.about.update(has_dev=not rows.was_split, has_new_dev=rows.has_new_dev)
    draft.about.update(seed=options.seed, one_label=rows.one_label)
    draft.about.update(marks=page.marks.model_dump())
