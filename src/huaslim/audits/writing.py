"""An audit's pages and files. Several labels get a folder each, under a page for them all."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from huaslim.audits.one_task import Audited
from huaslim.audits.result import AuditResult
from huaslim.audits.saved import CHALLENGE_FILE, Audit
from huaslim.audits.seen_rows import write_seen
from huaslim.core.files import write_text
from huaslim.data.task import Task
from huaslim.findings.marks import Marks
from huaslim.findings.settings import FinderSettings
from huaslim.output.folders import Draft, write_manifest
from huaslim.output.sheets import write_csv
from huaslim.report.each_label import EachLabel
from huaslim.report.html import REPORT_FILE, marking, page_of, page_of_labels, write_report
from huaslim.report.next_steps import NextStep

_UNSAFE = re.compile(r"[^\w-]")  # in a folder's name


def reported(
    audited: Sequence[Audited],
    marks: Marks,
    shown_marks: Marks,
    steps: Sequence[NextStep],
    finder: FinderSettings,
    draft: Draft | None,
) -> AuditResult | EachLabel:
    """Later commands need the `marks` as they were given, and a page has them as it may."""
    shared = marking(shown_marks, [each.task for each in audited])

    def result(each: Audited, subfolder: str) -> AuditResult:
        page = page_of(each.report, shared, steps)
        if draft and subfolder:
            folder = draft.folder / subfolder
            write_manifest(folder, _write(folder, each, page, marks, finder))
        elif draft:
            draft.about.update(_write(draft.folder, each, page, marks, finder))
        return AuditResult(draft.out / subfolder if draft else None, each.report, steps, page)

    if len(audited) == 1:
        return result(audited[0], "")
    by_label = {str(each.task.label): each for each in audited}
    folders = {y: f"{n}-{_UNSAFE.sub('_', y)[:40]}" for n, y in enumerate(by_label, 1)}
    results = {label: result(each, folders[label]) for label, each in by_label.items()}
    if draft:
        reports = {label: each.report for label, each in by_label.items()}
        page = page_of_labels(reports, shared, steps, folders=folders)
        write_text(draft.folder / REPORT_FILE, page)
        draft.about.update(kind="audits", labels=folders)
    return EachLabel(results, draft.out if draft else None, None, steps)


def _write(
    folder: Path, audited: Audited, page: str, marks: Marks, finder: FinderSettings
) -> dict[str, Any]:
    """Gives what belongs in the folder's manifest."""
    task, report = audited.task, audited.report
    write_report(folder, report, page, task.train.checksum)
    if report.shows_texts:
        write_seen(folder, task.whole_file)
        write_csv(folder / CHALLENGE_FILE, report.challenge)
    return Audit(
        folder=folder,
        rows=task.train.checksum,
        label=task.label,
        all_labels=task.all_labels,
        options=_options_to_carry(task, finder) | {"examples": report.shows_texts},
        found=audited.found if report.shows_texts else None,
        marks=marks,
        has_dev=task.has_dev,
        has_unseen_dev=task.has_unseen_dev,
        training=audited.training,
        lists_by_degree=bool(report.top_words),
    ).save(audited.suite)


def _options_to_carry(task: Task, finder: FinderSettings) -> dict[str, Any]:
    options = task.sampling.model_dump() | task.layout.model_dump(exclude_defaults=True)
    options |= finder.model_dump(include={"language", "task", "genuine", "spurious", "identity"})
    options |= {"reader": finder.reader} if isinstance(finder.reader, str) else {}
    return options | {"finder_model": finder.encoder}
