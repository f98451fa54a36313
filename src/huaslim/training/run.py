"""`train` from start to end: a model for each task, set beside its control, and saved as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from huaslim.attention.options import AttentionOptions
from huaslim.audits.evidence import findings_of
from huaslim.audits.saved import MODEL_FOLDER, Audit
from huaslim.audits.seen_rows import write_seen
from huaslim.core.files import write_text
from huaslim.core.messages import say
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.data.checks import SMALLEST_GROUP, fingerprints
from huaslim.data.task import Task
from huaslim.debiasing.baselines import (
    about_model,
    auto_settings,
    training_inputs,
)
from huaslim.debiasing.encoders import default_encoder, trainer_for
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.debiasing.options import EncoderOptions
from huaslim.findings.groups import Group
from huaslim.findings.marks import MARKS_FILE, Marks
from huaslim.findings.privacy import Privacy
from huaslim.findings.settings import FinderSettings
from huaslim.labelling.new_texts import draw_sheet, to_ask
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.saving import load_saved
from huaslim.models.vectors import Embedder, VectorStore
from huaslim.output.folders import Draft
from huaslim.report.html import REPORT_FILE, marking, page_of, page_of_labels, write_report
from huaslim.report.next_steps import NextStep, Typed, after_training
from huaslim.stress.options import StressOptions
from huaslim.training import several_labels
from huaslim.training.comparison import Compared
from huaslim.training.one_task import train_task
from huaslim.training.result import TrainedLabels, Training


def run_training(
    tasks: Sequence[Task],
    audits: Sequence[Audit],
    marks: Marks,
    *,
    method: str,
    changes: Mapping[str, Any],
    encoder: EncoderOptions,
    finder: FinderSettings,
    stress: StressOptions,
    attention: AttentionOptions,
    hardware: ComputeSettings,
    privacy: Privacy,
    draft: Draft,
    pages: Draft,
    typed: Typed,
) -> Training | TrainedLabels:
    """`audits`, if there are any, has one for each task. `changes` are to the method's settings.
    The model goes to `draft`, and its report to `pages`."""
    compute = choose_compute(hardware)
    several = len(tasks) > 1
    vectors = VectorStore.load(*(audit.vectors_file for audit in audits))
    embed = Embedder(finder.encoder, compute, vectors)
    found, marks = findings_of(tasks, audits, marks, finder, embed, privacy)
    findings = list(map(marks.applied, found))
    has_sheet = privacy.examples and len(tasks[0].new or ()) >= SMALLEST_GROUP
    asked = to_ask(tasks[0], None) if has_sheet else None

    compared, heads, scores, as_learned = {}, {}, {}, []
    for task, groups, audit in zip_longest(tasks, findings, audits):
        if several:
            say(f"The label {task.label}, against the rest")
        inputs, frozen = _inputs(
            task, groups, audit, method, encoder, attention, compute, vectors, draft.checkpoints
        )
        settings = auto_settings(compute, frozen=frozen or several).changed(changes)
        settings = settings.changed({"auto.fine_tune": False}) if several else settings
        trained = train_task(
            task,
            inputs,
            method,
            settings,
            finder,
            stress,
            attention,
            privacy,
            is_one_of_several=several,
            keeps_held_out=bool(audit or task.has_dev),
        )
        compared[task.label or ""] = trained.compared
        as_learned.append(replace(task, train=trained.inputs.examples))
        if several and task.label:
            heads[task.label] = several_labels.head_of(trained.model, task.label)
        if asked:
            scores[task.label] = trained.predictor.probabilities(asked)

    model = several_labels.joined(trained.model, heads) if several else trained.model
    about = about_model(as_learned, "finetune" if trained.is_plain else method)
    # Six digits know a row again among a few thousand, and are too few to tell its text.
    if learned := {each for t in tasks if t.labelled for each in fingerprints(t.labelled, 6)}:
        about["learned_from"] = sorted(learned)
    trained.inputs.trainer.save(draft.folder, model, trained.inputs.tokens, **about)
    draft.about.update(kind="model", method=method, settings=settings.model_dump())
    if privacy.examples:
        write_seen(pages.folder, tasks[0].whole_file)
    if asked:
        draw_sheet(pages.folder, asked, scores, encoder.seed, examples=True)

    wants_labels = bool(asked) and any(each.labels_would_help for each in compared.values())
    marks_file = None
    if audits and privacy.examples and _word_lists(finder) != _word_lists(audits[0].finder):
        marks = marks.with_those_of(chain(*found))
        marks.save(pages.folder / MARKS_FILE)
        marks_file = pages.out / MARKS_FILE
    steps = after_training(typed, draft.out, pages.out, marks_file, wants_labels=wants_labels)
    result = _reported(tasks, compared, marks, steps, draft.out, pages)
    pages.about.update(kind="report", summary=result.summary)
    return result


def _word_lists(finder: FinderSettings) -> tuple[Sequence[str], Sequence[str]]:
    return finder.genuine, finder.spurious


def _reported(
    tasks: Sequence[Task],
    compared: Mapping[str, Compared],
    marks: Marks,
    steps: Sequence[NextStep],
    out: Path,
    pages: Draft,
) -> Training | TrainedLabels:
    """The result, once its page is written."""
    shared = marking(marks, tasks)
    if tasks[1:]:
        result = TrainedLabels.of(out, pages.out, compared)
        reports = {label: each.report for label, each in compared.items()}
        outcomes = {label: each.outcome for label, each in compared.items()}
        page = page_of_labels(reports, shared, steps, outcomes=outcomes, scores=result._table)
        write_text(pages.folder / REPORT_FILE, page)
        return result
    (only,) = compared.values()
    page = page_of(only.report, shared, steps, outcome=only.outcome, comparisons=[only.costs_table])
    write_report(pages.folder, only.report, page, tasks[0].train.checksum)
    return Training.of(out, pages.out, only, steps, page)


def _inputs(
    task: Task,
    groups: list[Group],
    audit: Audit | None,
    method: str,
    encoder: EncoderOptions,
    attention: AttentionOptions,
    compute: Compute,
    vectors: VectorStore,
    checkpoints: Path,
) -> tuple[AuditedInputs, bool]:
    """With the audit's settings where the user names none, and whether the encoder is frozen."""
    used = (audit and audit.training) or {}
    default = default_encoder(task.train, encoder, compute)
    frozen = (
        method == "auto" and encoder.freezes(task.train) and used.get("model", default) == default
    )
    if not frozen:
        unset = used.keys() & EncoderOptions.model_fields.keys() - encoder.model_fields_set
        encoder = encoder.changed({name: used[name] for name in unset})
    trainer = trainer_for(task.train, encoder, compute, checkpoints, frozen=frozen)
    inputs = training_inputs(task.train, groups, trainer, attention.gaze, attention, vectors)
    if audit and used and not frozen:
        inputs.teacher = _audits_model(audit, trainer.settings, trainer.seed)
    return inputs, frozen


def _audits_model(audit: Audit, settings: TrainSettings, seed: int) -> Classifier | None:
    if (TrainSettings.parse(audit.training or {}), audit.options.get("seed")) != (settings, seed):
        say("The audit's model was trained with other settings, so a new one is trained")
        return None
    say(f"Reusing the baseline model of the audit in {audit.folder}")
    return load_saved(str(audit.folder / MODEL_FOLDER)).classifier
