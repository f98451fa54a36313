"""`huaslim audit`: what a model leans on, and how we know."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import Field

from huaslim.commands.audit_folder import FINDINGS_FILE, SUITE_FILE
from huaslim.commands.display import Block, Result
from huaslim.commands.given_model import GivenModel, given_model
from huaslim.commands.inputs import read_inputs, same_rows
from huaslim.commands.options import WORD_LISTS, Options
from huaslim.core.errors import HuaslimError
from huaslim.core.folders import Draft, output_folder
from huaslim.core.messages import say
from huaslim.core.settings import Settings
from huaslim.data.examples import FIELDS
from huaslim.evidence.subject import Subject, rows_in
from huaslim.evidence.whole_word_degree import degree_findings
from huaslim.finder.marks import Marks
from huaslim.finder.settings import OWN_READER
from huaslim.finder.table import save_findings
from huaslim.readers.sources import Source
from huaslim.report import wording
from huaslim.report.advice import Commands, argument
from huaslim.report.groups import Group
from huaslim.report.page import AUDIT_FILES, Page, write_audit
from huaslim.report.sheets import write_csv
from huaslim.workflow.almi import TEACHER_VIEW
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.gaze import SOURCE, human_attention
from huaslim.workflow.given import TRAINING
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import TOKENS

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench
    from huaslim.evidence.examination import Examination

_PRINTED, _FIRST_ROWS = 15, 16
_WRITTEN = (*AUDIT_FILES, FINDINGS_FILE, SUITE_FILE, "challenge.csv", "model")


class _Asking(Settings):
    budget: int | None = Field(ge=1)
    windows: bool


@dataclass(frozen=True, repr=False)
class Audit(Result):
    shortcuts: pd.DataFrame
    folder: Path | None
    _page: Page
    _by_degree: bool = False

    @property
    def status(self) -> str:
        """alarm, warning, clear or untested."""
        return self._page.examination.headline.status

    @property
    def accuracy(self) -> float | None:
        return self._page.examination.headline.accuracy

    @property
    def stressed_accuracy(self) -> float | None:
        return self._page.examination.headline.stressed_accuracy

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
        return [*self._page.summary, *self._page.probes, *self._page.headline]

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
    asking, marked = _Asking.parse({"budget": budget, "windows": windows}), Marks.load(marks)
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
        inputs = read_inputs(data, dev, chosen)
        from huaslim.commands.workbench import Workbench  # torch, once the input is good

        bench = Workbench(
            inputs, chosen, draft.checkpoints if draft else None, budget=asking.budget
        )
        examined, name = None, "none"
        if is_given:
            given = given_model(classifier, chosen.max_tokens, model_version)
            examined, name = _given(bench, given, label_map, asking.windows), given.name
            examined.rows_are_unseen = (
                unseen or dev is not None or given.trained_on(inputs.train.checksum)
            )
        elif not no_model:
            bench.choose_encoder()
        bench.obey(marked)
        if not is_given and not no_model:
            examined, name = _trained(bench, asking.windows)
        examination = _examine(bench, examined, name, ranking == "degree")
        inputs.warn(examination.warnings + (examined.finish() if examined else []))
        commands = Commands(argument(data, "FILE"), argument(out, "AUDIT"), same_rows(dev, chosen))
        page = bench.page(examination, name, commands)
        if draft:
            _write(draft, bench, page, examination, trained=not is_given and not no_model)
    return Audit(examination.table, folder, page, ranking == "degree")


def _trained(bench: "Workbench", windows: bool) -> tuple[Subject, str]:
    from huaslim.workflow.examine import subject

    bench.announce()
    examined = subject(bench.work, bench.work[TEACHER].classifier, windows=windows)
    examined.budget = bench.budget
    return examined, bench.describe("plainly fine-tuned")


def _given(
    bench: "Workbench", given: GivenModel, label_map: Mapping[str, str] | None, windows: bool
) -> Subject:
    inputs = bench.inputs
    reading = (inputs.train, inputs.train.classes, label_map, bench.options.compute)
    examined = given.subject(*reading, windows=windows)
    examined.budget = bench.budget
    if given.network:
        bench.adopt(given.network, given.name)
    # So that a faulty model fails at once. These rows are scored later in any case.
    examined(rows_in(inputs.held_out.sample(min(_FIRST_ROWS, (bench.budget or 99) // 4 or 1), 0)))
    return examined


def _examine(
    bench: "Workbench", examined: Subject | None, name: str, by_degree: bool
) -> "Examination":
    work, listing = bench.work, None
    if by_degree:
        if not (examined and examined.attend):
            raise HuaslimError(
                f"the degree needs attention, which {name} lacks. Leave out --ranking."
            )
        neural, human = work[TEACHER_VIEW].attention, human_attention(work, work[SOURCE])
        listing = degree_findings(bench.inputs.train, work[TOKENS], neural, human, work[FINDINGS])
    say("Testing the model on held-out rows" if examined else "Making the stress tests")
    return bench.examiner().examine(examined, listing)


def _write(
    draft: Draft, bench: "Workbench", page: Page, examination: "Examination", *, trained: bool
) -> None:
    train = bench.inputs.train
    write_audit(draft.folder, page, train.checksum)
    save_findings(draft.folder / FINDINGS_FILE, bench.work[FINDINGS], rows=train.checksum)
    if bench.options.examples:
        examination.suite.save(draft.folder / SUITE_FILE)
        against = examination.counter_examples
        header = [*FIELDS[: len(train.texts)], "label"]
        write_csv(
            draft.folder / "challenge.csv",
            [header, *zip(*against.texts, against.labels, strict=True)],
        )
    finder = bench.inputs.finder
    carried = {"language": bench.options.language, "finder_model": finder.encoder}
    carried |= finder.model_dump(include={"task", *WORD_LISTS})
    carried |= {} if finder.reader == OWN_READER else {"reader": finder.reader}
    carried |= bench.inputs.layout.model_dump(exclude_defaults=True)
    draft.about.update(
        kind="audit",
        rows=train.checksum,
        finder=finder.model_dump(),
        options=carried,
        has_dev=not bench.inputs.was_split,
    )
    if trained:
        bench.save(draft.folder / "model", bench.work[TEACHER].classifier, "finetune")
        draft.about.update(training=bench.work[TRAINING].model_dump(), seed=bench.options.seed)
