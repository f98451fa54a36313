"""An audit's files. Several labels get a folder each, and share the page, sheet and vectors."""

import re
from collections.abc import Sequence
from typing import Any

from huaslim.audits.one_task import Audited
from huaslim.audits.saved import CHALLENGE_FILE, VECTORS_FILE, Audit
from huaslim.audits.seen_rows import write_seen
from huaslim.core.files import write_text
from huaslim.core.settings import OWN_READER
from huaslim.data.layout import Sampling
from huaslim.data.task import Task
from huaslim.findings.marks import Marks
from huaslim.findings.settings import FinderSettings
from huaslim.models.vectors import VectorStore
from huaslim.output.folders import Draft, write_manifest
from huaslim.output.sheets import write_csv
from huaslim.report.html import REPORT_FILE, write_report

_UNSAFE = re.compile(r"[^\w-]")  # in a folder's name


def label_folders(tasks: Sequence[Task]) -> dict[str, str]:
    labels = [task.label or "" for task in tasks] if tasks[1:] else []
    return {label: f"{n}-{_UNSAFE.sub('_', label)[:40]}" for n, label in enumerate(labels, 1)}


def write_audit(
    draft: Draft,
    audited: Sequence[Audited],
    pages: Sequence[str],
    front_page: str | None,
    marks: Marks,
    finder: FinderSettings,
    sampling: Sampling,
    vectors: VectorStore,
) -> None:
    folders = label_folders([each.task for each in audited])
    examples = audited[0].report.shows_texts
    for each, page in zip(audited, pages, strict=True):
        task = each.task
        (folder := draft.folder / folders.get(task.label or "", "")).mkdir(exist_ok=True)
        write_report(folder, each.report, page, task.train.checksum)
        if examples:
            write_seen(folder, task.whole_file)
            write_csv(folder / CHALLENGE_FILE, each.report.challenge)
        manifest = Audit(
            folder=folder,
            rows=task.train.checksum,
            label=task.label,
            all_labels=task.all_labels,
            options=_options_to_carry(task, finder, sampling) | {"examples": examples},
            found=each.found if examples else None,
            marks=marks,
            has_dev=task.has_dev,
            has_unseen_dev=task.has_unseen_dev,
            training=each.training,
            lists_by_degree=bool(each.report.top_words),
        ).save(each.suite)
        if folders:
            write_manifest(folder, manifest)
    if examples and vectors.by_encoder:
        vectors.save(draft.folder / VECTORS_FILE)
    if front_page:
        write_text(draft.folder / REPORT_FILE, front_page)
    draft.about.update({"kind": "audits", "labels": folders} if folders else manifest)


def _options_to_carry(task: Task, finder: FinderSettings, sampling: Sampling) -> dict[str, Any]:
    options = sampling.model_dump() | task.layout.model_dump(exclude_defaults=True)
    options |= finder.model_dump(include={"language", "task", "genuine", "spurious", "identity"})
    options |= {} if finder.reader == OWN_READER else {"reader": finder.reader}
    return options | {"finder_model": finder.encoder}
