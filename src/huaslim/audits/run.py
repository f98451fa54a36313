"""An audit from start to end: find, mark, test, report."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Any

from huaslim.attention.options import AttentionOptions
from huaslim.audits.evidence import findings_of
from huaslim.audits.one_task import audit_task
from huaslim.audits.result import AuditResult
from huaslim.audits.saved import MODEL_FOLDER, VECTORS_FILE
from huaslim.audits.writing import reported
from huaslim.core.messages import say
from huaslim.core.settings import ComputeSettings
from huaslim.data.task import Task
from huaslim.debiasing.baselines import human_for, train_baseline
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.elsewhere import with_new_texts
from huaslim.findings.marks import Marks
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.labelling.new_texts import draw_sheet, save_texts, to_ask
from huaslim.labelling.sampling import TO_LABEL
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.vectors import Embedder, VectorStore
from huaslim.output.folders import Draft
from huaslim.predictors.loading import Asking, load_predictor
from huaslim.predictors.predictor import Predictor
from huaslim.report import wording
from huaslim.report.each_label import EachLabel
from huaslim.report.next_steps import Typed, after_audit
from huaslim.stress.options import StressOptions

_FIRST_ROWS = 16


def run_audit(
    tasks: Sequence[Task],
    marks: Marks,
    *,
    classifier: Any,
    asking: Asking,
    baseline: EncoderOptions | None,
    finder: FinderSettings,
    stress: StressOptions,
    attention: AttentionOptions,
    privacy: Privacy,
    hardware: ComputeSettings,
    by_degree: bool,
    draft: Draft | None,
    typed: Typed,
) -> AuditResult | EachLabel:
    """The model is the user's `classifier`, a `baseline` that is trained here, or none."""
    compute, vectors, first = choose_compute(hardware), VectorStore(), tasks[0]
    budget = asking.budget and max(asking.budget // len(tasks), 1)
    models: Iterator[Predictor | None] = repeat(None)
    if classifier is not None:
        models = _given(classifier, tasks, asking, hardware)
    elif baseline:
        trained = _baselines(tasks, baseline, compute, vectors, draft, needs_attention=by_degree)
        models = (
            (m.reading_windows() if asking.windows else m).with_budget(budget) for m in trained
        )

    embed = Embedder(finder.encoder, compute, vectors)
    found, shown_marks = findings_of(tasks, [], marks, finder, embed, privacy)

    asked = to_ask(first, budget) if draft else None
    audit_one = partial(
        audit_task,
        is_unseen=asking.unseen,
        by_degree=by_degree,
        to_label=min(len(asked or ()), TO_LABEL),
    )
    audited, scores = [], {}
    for task, groups in zip(tasks, found, strict=True):
        groups = with_new_texts(groups, task.train, task.new) if task.new else groups
        in_the_data = wording.in_the_data(shown_marks.applied(groups))
        say(f"{task.label}: {in_the_data}" if tasks[1:] else in_the_data)
        if (model := next(models)) and asked:
            scores[task.label] = model.probabilities(asked)
        human = human_for(task.train, attention, compute, model)
        audited.append(audit_one(task, groups, shown_marks, model, finder, stress, privacy, human))

    reports = [each.report for each in audited]
    out = draft.out if draft else None
    steps = after_audit(typed, out, tasks, reports, has_sheet=bool(scores))
    if draft and asked and scores:
        draw_sheet(draft.folder, asked, scores, first.sampling.seed, examples=privacy.examples)
        if privacy.examples:
            save_texts(draft.folder, asked)
    if draft and privacy.examples and vectors.by_encoder:
        vectors.save(draft.folder / VECTORS_FILE)
    return reported(audited, marks, shown_marks, steps, finder, draft)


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
    checkpoints = draft.checkpoints if draft else None
    folder = draft.folder / MODEL_FOLDER if draft and not tasks[1:] else None
    for task in tasks:
        yield train_baseline(
            task, encoder, compute, vectors, checkpoints, folder, needs_attention=needs_attention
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
