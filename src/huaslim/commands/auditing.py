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
from huaslim.readers.sources import Source
from huaslim.report import wording
from huaslim.report.page import AUDIT_FILES, Page, write_audit
from huaslim.report.sheets import write_csv
from huaslim.shortcuts.degree_findings import degree_findings
from huaslim.shortcuts.findings import save_findings

if TYPE_CHECKING:
    from huaslim.commands.workbench import Workbench
    from huaslim.shortcuts.examination import Examination, Subject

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
        if classifier is None:
            bench.announce(trainings=1)
            findings = bench.findings
            subject, model = bench.subject(bench.teacher), bench.describe("plainly fine-tuned")
        else:
            subject, model = _given(bench, str(classifier), label_map), str(classifier)
            findings = bench.findings
        if ranking == "degree":
            human = bench.human({inputs.attention}).weights(inputs.attention)
            findings = degree_findings(
                inputs.train, bench.tokens, bench.teacher_outputs[1], human, findings
            )
        say("Testing the model on held-out rows")
        examination = bench.examiner.examine(subject, findings, rerank=ranking == "finder")
        inputs.warn(examination.warnings)
        page = bench.page(examination, model)
        if draft:
            _write(draft, bench, page, examination, trained=classifier is None)
    return Audit(examination.table, folder, page)


def _given(bench: "Workbench", name: str, label_map: Mapping[str, str] | None) -> "Subject":
    from huaslim.commands.encoder_choice import in_words, seconds_for
    from huaslim.models.saving import load_saved
    from huaslim.shortcuts.examination import Subject

    inputs, saved = bench.inputs, load_saved(name, bench.options.max_tokens)
    classes = spelled_as(
        renamed(saved.classifier.classes, label_map), inputs.train.classes, inputs.name
    )
    paired = saved.about.get("paired", inputs.train.paired)
    check_matches(inputs.train, inputs.name, classes, paired=paired)
    bench.teacher, bench.tokenizer = saved.classifier, saved.tokenizer
    if inputs.was_split:
        inputs.warn(
            [
                f"{name} may have been trained on the held-out rows, and would then look "
                "better than it is; pass --dev with rows that it has not seen"
            ]
        )
    rows = len(inputs.held_out) + 240 * bench.options.top + 1_500  # with the edited and the shaded
    seconds = seconds_for(
        saved.classifier.config, bench.compute, rows * bench.tokens.lengths.mean()
    )
    say(f"Examining {name}. Expected time: {in_words(seconds + 30)} ({bench.compute}).")
    return Subject(saved.classifier, saved.tokenizer, classes, bench.compute)


def _write(
    draft: Draft, bench: "Workbench", page: Page, examination: "Examination", *, trained: bool
) -> None:
    train, held_out = bench.inputs.train, bench.inputs.held_out
    write_audit(draft.folder, page, train.checksum)
    save_findings(draft.folder / "findings.parquet", bench.findings, rows=train.checksum)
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
        bench.save(draft.folder / "model", bench.teacher, "finetune")
        draft.about.update(training=bench.trainer.settings.model_dump(), seed=bench.options.seed)
