"""`huaslim audit`: what a model leans on, and how we know."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from huaslim.commands.class_names import renamed, spelled_as
from huaslim.commands.display import Block, Result
from huaslim.commands.inputs import read_inputs
from huaslim.commands.options import Options
from huaslim.core.errors import HuaslimError
from huaslim.core.folders import Draft, output_folder
from huaslim.core.messages import say
from huaslim.data.checks import check_matches
from huaslim.data.examples import FIELDS
from huaslim.evidence.whole_word_degree import degree_findings
from huaslim.finder.table import save_findings
from huaslim.readers.sources import Source
from huaslim.report import wording
from huaslim.report.page import AUDIT_FILES, Page, write_audit
from huaslim.report.sheets import write_csv
from huaslim.tokens.tokenizer import truncation_warnings
from huaslim.workflow.almi import TEACHER_VIEW
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.gaze import SOURCE, human_attention
from huaslim.workflow.given import TRAINING
from huaslim.workflow.hardware import COMPUTE
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import TOKENIZER, TOKENS

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench
    from huaslim.evidence.examination import Examination, Subject

_PRINTED = 15
_WRITTEN = (*AUDIT_FILES, "findings.parquet", "challenge.csv", "model")


@dataclass(frozen=True, repr=False)
class Audit(Result):
    shortcuts: pd.DataFrame
    folder: Path | None
    _page: Page

    @property
    def summary(self) -> list[str]:
        return wording.summary(self.shortcuts, self._page.robustness, self._page.columns)

    def _blocks(self) -> list[Block]:
        table: list[Block] = [wording.top_rows(self.shortcuts, self._page.columns, _PRINTED)]
        where = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        return [*(table if len(self.shortcuts) else []), *self.summary, *where]


def audit(
    data: Source,
    out: str | Path | None = None,
    *,
    dev: Source | None = None,
    classifier: str | Path | None = None,
    label_map: Mapping[str, str] | None = None,
    ranking: str = "finder",
    force: bool = False,
    **options: Any,
) -> Audit:
    """Find the shortcuts in `data`, and test a model on them: `classifier`, or one trained here.

    `ranking="degree"` lists words by HuaSLIM's shortcut degree instead. With `out`, the table,
    the report and the trained model are written there.
    """
    chosen = Options.parse(options)
    if ranking not in ("finder", "degree"):
        raise HuaslimError(f"ranking is {ranking!r}. Choose finder or degree.")
    if classifier and chosen.model:
        raise HuaslimError("--classifier examines a model and --model trains one. Pass only one.")
    folder = None if out is None else Path(out)
    sources = [data, dev, classifier, *chosen.files]
    with (
        nullcontext()
        if folder is None
        else output_folder(folder, force=force, inputs=sources, names=_WRITTEN)
    ) as draft:
        inputs = read_inputs(data, dev, chosen)
        from huaslim.commands.workbench import Workbench  # torch, once the input is good

        bench = Workbench(inputs, chosen, draft.checkpoints if draft else None)
        examination, model = _examine(bench, classifier, label_map, ranking)
        inputs.warn(examination.warnings)
        page = bench.page(examination, model)
        if draft:
            _write(draft, bench, page, examination, trained=classifier is None)
    return Audit(examination.table, folder, page)


def _examine(
    bench: "Workbench", classifier: Any, label_map: Mapping[str, str] | None, ranking: str
) -> tuple["Examination", str]:
    from huaslim.workflow.examine import examiner, subject

    if classifier is None:
        bench.choose_encoder()
        findings = bench.work[FINDINGS]
        bench.announce()
        examined = subject(bench.work, bench.work[TEACHER].classifier)
        name = bench.describe("plainly fine-tuned")
    else:
        examined, name = _given(bench, str(classifier), label_map), str(classifier)
        findings = bench.work[FINDINGS]
    work = bench.work
    if ranking == "degree":
        neural, human = work[TEACHER_VIEW].attention, human_attention(work, work[SOURCE])
        findings = degree_findings(bench.inputs.train, work[TOKENS], neural, human, findings)
    say("Testing the model on held-out rows")
    tests = examiner(work, bench.options.top)
    return tests.examine(examined, findings, rerank=ranking == "finder"), name


def _given(bench: "Workbench", name: str, label_map: Mapping[str, str] | None) -> "Subject":
    from huaslim.evidence.examination import Subject
    from huaslim.models.saving import load_saved
    from huaslim.training.timing import in_words, seconds_per_token
    from huaslim.training.trainer import Trained

    inputs, work, saved = bench.inputs, bench.work, load_saved(name, bench.options.max_tokens)
    classes = spelled_as(
        renamed(saved.classifier.classes, label_map), inputs.train.classes, inputs.name
    )
    paired = saved.about.get("paired", inputs.train.paired)
    check_matches(inputs.train, inputs.name, classes, paired=paired)
    work[TEACHER], work[TOKENIZER] = Trained(saved.classifier, []), saved.tokenizer
    inputs.warn(truncation_warnings(work[TOKENS], work[TOKENIZER].max_tokens))
    if inputs.was_split:
        inputs.warn(
            [
                f"{name} may have been trained on the held-out rows, and would then look "
                "better than it is; pass --dev with rows that it has not seen"
            ]
        )
    compute = work[COMPUTE]
    seconds = bench.examined_tokens * seconds_per_token(saved.classifier, work[TOKENS], compute)
    say(f"Examining {name}. Expected time: {in_words(seconds)} ({compute}).")
    return Subject(saved.classifier, saved.tokenizer, classes, compute)


def _write(
    draft: Draft, bench: "Workbench", page: Page, examination: "Examination", *, trained: bool
) -> None:
    train, held_out = bench.inputs.train, bench.inputs.held_out
    write_audit(draft.folder, page, train.checksum)
    save_findings(draft.folder / "findings.parquet", bench.work[FINDINGS], rows=train.checksum)
    if bench.options.examples:
        rows = zip(examination.counter_examples, *held_out.texts, held_out.labels, strict=True)
        header = [*FIELDS[: len(train.texts)], "label"]
        write_csv(draft.folder / "challenge.csv", [header, *(row[1:] for row in rows if row[0])])
    finder = bench.inputs.finder
    carried = {"language": bench.options.language, "finder_model": finder.encoder}
    carried |= finder.model_dump(include={"genuine", "spurious"})
    carried |= bench.inputs.layout.model_dump(exclude_defaults=True)
    draft.about.update(
        kind="audit", rows=train.checksum, finder=finder.model_dump(), options=carried
    )
    if trained:
        bench.save(draft.folder / "model", bench.work[TEACHER].classifier, "finetune")
        draft.about.update(training=bench.work[TRAINING].model_dump(), seed=bench.options.seed)
