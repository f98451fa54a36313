"""`huaslim train`: the model that does best on the user's real evidence, beside its control."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huaslim.api.options import Keywords
from huaslim.api.shared import SETTINGS, check_readable, finder_settings
from huaslim.attention.frequencies import frequency_lookup
from huaslim.attention.human import check_source
from huaslim.attention.options import AttentionOptions
from huaslim.audits.saved import audits_of, carried_options, load_audits, marks_for
from huaslim.audits.seen_rows import SEEN_FILE
from huaslim.core.messages import HuaslimError, recording_warnings, texts_hidden
from huaslim.core.settings import ComputeSettings, MethodSettings
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.sources import Source
from huaslim.data.task import read_tasks
from huaslim.debiasing.baselines import single_model
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderOptions
from huaslim.labelling.new_texts import sources_in
from huaslim.labelling.sheet import ANSWERS_FILE, TO_LABEL_FILE
from huaslim.methods.registry import check_sections
from huaslim.output.folders import MODEL_FILES, output_folder, refuse_edited
from huaslim.report.html import REPORT_FILES
from huaslim.stress.options import StressOptions
from huaslim.training.other_rows import with_other_rows
from huaslim.training.result import TrainedLabels, Training
from huaslim.training.run import run_training

_BESIDE = (*REPORT_FILES, TO_LABEL_FILE, ANSWERS_FILE, SEEN_FILE)


@recording_warnings()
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
    new: Source | Sequence[Source] | None = None,
    **options: Any,
) -> Training | TrainedLabels:
    """Train a model by `method`, and write it to `out` as a Hugging Face folder.

    That folder holds no text of the data. The report goes to `report`, by default OUT-report.
    `new` gives texts from where the model will run: it learns from those that have a label, and
    they choose what is removed. `audit` names an earlier audit's folder, whose findings, marks and
    work are reused. `marks` is a file saved from its report. `test` gives more rows to report on.
    `settings` takes the methods' keys of params.yaml, as in `{"distill.lambda": 0.5}`.
    """
    audits = load_audits(audit)
    given = Keywords(merged := carried_options(audits) | options, *SETTINGS)
    attention, examples = given[AttentionOptions], given[Privacy].examples
    sources = ("human.source", "stacey.source") if "attention" in options else ()
    changes = dict.fromkeys(sources, attention.attention) | {"balance": balance, **(settings or {})}
    check_sections(MethodSettings().changed(changes))
    needs = single_model(method).needs_under(MethodSettings().changed(changes))
    if (options.get("genuine") or options.get("spurious") or marks) and not needs.findings:
        raise HuaslimError(
            f"the method {method} cannot obey --genuine, --spurious or --marks. Use auto, or "
            "huaslim with --set rank.finder=meaning."
        )
    if needs.source in ("gaze", "piece-gaze"):
        frequency_lookup(attention.language)
    folder = Path(out)
    tests = list(test) if isinstance(test, list | tuple) else [test]
    beside = Path(
        report or f"{folder if folder.name not in ('', '..') else folder.resolve()}-report"
    )
    if beside.resolve().is_relative_to(folder.resolve()):
        raise HuaslimError("the report quotes your data. Name a folder outside --out for --report.")
    if force and not examples:
        refuse_edited(beside)
    read = [data, dev, audit, marks, *tests, *sources_in(new), given[EncoderOptions].model]
    read += given[FinderOptions].files
    typed = {"data": data, "dev": dev, **options, "examples": examples, "audit": audit}
    typed |= {"method": None if method == "auto" else method, "balance": balance, "set": settings}
    with (
        texts_hidden(not examples),
        output_folder(folder, force=force, inputs=read, names=MODEL_FILES) as draft,
        output_folder(beside, force=force, inputs=read, names=_BESIDE) as pages,
    ):
        marked = marks_for(audits, marks)
        finder = finder_settings(given[FinderOptions], audits[0].finder if audits else None)
        tasks = read_tasks(data, dev, given[Layout], given[Sampling])
        check_readable(tasks[0], attention, merged)
        check_source(needs.source, tasks[0].train)
        if tasks[1:] and method != "auto":
            raise HuaslimError(
                f"only auto takes several labels a row. For {method}, pass --one-label."
            )
        audits = audits_of(tasks, audits)
        sent_from = None if audit is None else Path(audit)
        return run_training(
            [with_other_rows(task, new, tests, sent_from) for task in tasks],
            audits,
            marked,
            method=method,
            changes=changes,
            encoder=given[EncoderOptions],
            finder=finder,
            stress=given[StressOptions],
            attention=attention,
            hardware=given[ComputeSettings],
            privacy=given[Privacy],
            draft=draft,
            pages=pages,
            typed=typed | {"test": tests, "new": new, "marks": marks},
        )
