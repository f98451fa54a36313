"""An audit from start to end: find, mark, test, report."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

from huaslim.attention.options import AttentionOptions
from huaslim.audits.evidence import search
from huaslim.audits.one_task import audit_task
from huaslim.audits.result import AuditResult
from huaslim.audits.saved import MODEL_FOLDER
from huaslim.audits.writing import label_folders, write_audit
from huaslim.core.messages import say
from huaslim.core.settings import ComputeSettings
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.layout import Sampling
from huaslim.data.task import Task
from huaslim.findings.elsewhere import source_columns, with_new_texts
from huaslim.findings.marks import Marks
from huaslim.findings.settings import FinderSettings
from huaslim.fitting.baselines import human_for, train_baseline
from huaslim.fitting.options import EncoderOptions
from huaslim.labelling.new_texts import draw_sheet, labelled, save_texts, to_ask
from huaslim.labelling.sampling import TO_LABEL
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.vectors import Embedder, VectorStore
from huaslim.output.folders import Draft
from huaslim.predictors.loading import Asking, load_predictor
from huaslim.predictors.predictor import Predictor
from huaslim.report import wording
from huaslim.report.each_label import EachLabel
from huaslim.report.html import marking, page_of, page_of_labels
from huaslim.report.next_steps import Typed, after_audit
from huaslim.stress.options import StressOptions

_FIRST_ROWS = 16


def run_audit(
    tasks: Sequence[Task],
    new: Sequence[Examples | None],
    marks: Marks,
    *,
    classifier: Any,
    asking: Asking,
    baseline: EncoderOptions | None,
    finder: FinderSettings,
    stress: StressOptions,
    attention: AttentionOptions,
    sampling: Sampling,
    hardware: ComputeSettings,
    by_degree: bool,
    examples: bool,
    draft: Draft | None,
    out: Path | None,
    typed: Typed,
) -> AuditResult | EachLabel:
    """`new` has each task's new texts. The model is the user's `classifier`, a `baseline` that is
    trained here, or none. The files go to `draft`, which will become `out`."""
    compute, vectors, several = choose_compute(hardware), VectorStore(), len(tasks) > 1
    budget = asking.budget and max(asking.budget // len(tasks), 1)
    models: Iterator[Predictor | None] = repeat(None)
    if classifier is not None:
        models = _given(classifier, tasks, asking, hardware)
    elif baseline:
        trained = _baselines(tasks, baseline, compute, vectors, draft, needs_attention=by_degree)
        models = (
            (m.reading_windows() if asking.windows else m).with_budget(budget) for m in trained
        )

    embed, found = Embedder(finder.encoder, compute, vectors), []
    for task, texts in zip(tasks, new, strict=True):
        groups = search(task, labelled(texts), finder, embed, private=not examples)
        groups = marks.with_their_words(groups, task.whole_file)
        found.append(with_new_texts(groups, task.train, texts) if texts else groups)
    marks.check_names(found, tasks[0].all_labels)

    asked = to_ask(new[0], budget, sampling.seed) if draft and new[0] else None
    audit_one = partial(
        audit_task,
        is_unseen=asking.unseen,
        by_degree=by_degree,
        examples=examples,
        to_label=min(len(asked or ()), TO_LABEL),
    )
    audited, scores = [], {}
    for task, texts, groups in zip(tasks, new, found, strict=True):
        say(f"{task.label}: " * several + wording.in_the_data(marks.applied(groups)))
        if (model := next(models)) and asked:
            scores[task.label] = model.probabilities(asked)
        human = human_for(task.train, attention, compute, model)
        audited.append(audit_one(task, groups, marks, model, texts, finder, stress, human))

    reports = [each.report for each in audited]
    steps = after_audit(
        typed,
        out,
        source=None if tasks[0].layout.source else next(iter(source_columns(tasks[0].train)), None),
        more_rows=max(report.stress.rows_available or 0 for report in reports),
        has_model=model is not None,
        has_shortcuts=any(each.lists["shortcuts"] or each.stress.to_mark for each in reports),
        has_sheet=bool(scores),
        has_labels=len(labelled(new[0]) or ()) >= SMALLEST_GROUP,
        can_check=classifier is not None or not several,
    )
    shared, folders = marking(marks, tasks), label_folders(tasks)
    pages = [page_of(report, shared, steps, human_source=attention.source) for report in reports]
    by_label = {task.label or "": report for task, report in zip(tasks, reports, strict=True)}
    if draft:
        front = page_of_labels(by_label, shared, steps, folders=folders) if several else None
        write_audit(draft, audited, pages, front, marks, finder, sampling, vectors)
        if asked and scores:
            draw_sheet(draft.folder, asked, scores, sampling.seed, examples=examples)
            if examples:
                save_texts(draft.folder, asked)
    results = {
        label: AuditResult(out and out / folders.get(label, ""), report, steps, page)
        for (label, report), page in zip(by_label.items(), pages, strict=True)
    }
    return EachLabel(results, out, None, steps) if several else results[tasks[0].label or ""]


def _baselines(
    tasks: Sequence[Task],
    encoder: EncoderOptions,
    compute: Compute,
    vectors: VectorStore,
    draft: Draft | None,
    *,
    needs_attention: bool,
) -> Iterator[Predictor]:
    """Each is trained when it is needed. Several labels' are not saved."""
    folders = (
        draft.checkpoints if draft else None,
        draft.folder / MODEL_FOLDER if draft and not tasks[1:] else None,
    )
    for task in tasks:
        yield train_baseline(
            task, encoder, compute, vectors, *folders, needs_attention=needs_attention
        )


def _given(
    classifier: Any, tasks: Sequence[Task], asking: Asking, hardware: ComputeSettings
) -> Iterator[Predictor]:
    """It is asked at once, so that a faulty model fails before the search."""
    model, task = load_predictor(classifier, asking, hardware), tasks[0]
    model.check_fields(task.train, "the data")
    each = [(task.train.classes, task.label) for task in tasks]
    views = model.for_each(each, task.all_labels, asking.label_map, asking.budget)
    first = next(views)
    first(task.held_out.sample(min(_FIRST_ROWS, (first.budget or 99) // 4 or 1), 0).rows)
    return chain([first], views)
