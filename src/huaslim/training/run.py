"""`train` from start to end: a model for each task, set beside its control, and saved as one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from huaslim.attention.frequencies import language_warnings
from huaslim.attention.judge import WordRelevance
from huaslim.attention.options import AttentionOptions
from huaslim.audits.evidence import saved_findings, search, with_later_evidence
from huaslim.audits.saved import MODEL_FOLDER, Audit
from huaslim.audits.seen_rows import write_seen
from huaslim.core.files import write_text
from huaslim.core.messages import say, warn
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.data.checks import SMALLEST_GROUP, fingerprints
from huaslim.data.examples import Examples
from huaslim.data.task import Task
from huaslim.findings.groups import Group
from huaslim.findings.marks import Marks
from huaslim.findings.meaning import Embed
from huaslim.findings.privacy import private_names, with_private_names
from huaslim.findings.settings import FinderSettings
from huaslim.fitting.baselines import (
    about_model,
    auto_settings,
    human_for,
    predictor_of,
    single_model,
    training_inputs,
)
from huaslim.fitting.encoders import default_encoder, trainer_for
from huaslim.fitting.inputs import AuditedInputs
from huaslim.fitting.options import EncoderOptions
from huaslim.labelling.new_texts import draw_sheet, to_ask
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.saving import load_saved
from huaslim.models.vectors import Embedder, VectorStore
from huaslim.output.folders import Draft
from huaslim.report.html import REPORT_FILE, marking, page_of, page_of_labels, write_report
from huaslim.report.next_steps import Typed, after_training
from huaslim.stress.decision import ALARM
from huaslim.stress.options import StressOptions
from huaslim.training import several_labels
from huaslim.training.choice import choose_model, on_more_rows
from huaslim.training.comparison import compare
from huaslim.training.other_rows import OtherRows
from huaslim.training.result import TrainedLabels, Training

_TRAINED_AGAIN = (
    "After it was scored, the same model was trained on the held-out rows too, and saved."
)
_KEPT_AS_SCORED = (
    "Training it again with the held-out rows made it worse, so it is saved as scored."
)


def run_training(
    tasks: Sequence[Task],
    others: Sequence[OtherRows],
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
    examples: bool,
    drafts: tuple[Draft, Draft],
    outs: tuple[Path, Path],
    typed: Typed,
) -> Training | TrainedLabels:
    """`others` and `audits`, if there are any, have one for each task. `changes` are to the
    method's settings. The model and its report go to the `drafts`, which will become the `outs`."""
    (draft, pages), compute, several = drafts, choose_compute(hardware), len(tasks) > 1
    vectors = VectorStore.load(*(audit.vectors_file for audit in audits))
    private = None if examples else finder.language
    embed = Embedder(finder.encoder, compute, vectors)
    findings, marks = _findings(tasks, others, audits, marks, finder, embed, private)
    unlabelled = others[0].unlabelled if examples else None
    asked = (
        to_ask(unlabelled, None, encoder.seed)
        if unlabelled and len(unlabelled) >= SMALLEST_GROUP
        else None
    )

    compared, heads, scores, learned_from = {}, {}, {}, []
    for number, (task, other, groups) in enumerate(zip(tasks, others, findings, strict=True)):
        if several:
            say(f"The label {task.label}, against the rest")
        audit = audits[number] if audits else None
        inputs, frozen = _inputs(
            task, groups, audit, method, encoder, attention, compute, vectors, draft.checkpoints
        )
        settings = auto_settings(compute, frozen=frozen or several).changed(changes)
        settings = settings.changed({"auto.fine_tune": False}) if several else settings
        if "gaze" in (single_model(method).needs_under(settings).source or ""):
            for warning in language_warnings(task.train.texts[0], finder.language):
                warn(warning)
        choice = choose_model(inputs, method, settings, other.labelled)
        is_plain = choice.model is inputs.teacher
        if several and task.label:
            choice = several_labels.for_f1(choice, task.label, other.labelled or task.train)
        model = control = predictor_of(inputs, choice.control)
        if choice.model is not choice.control:
            model = predictor_of(inputs, choice.model)
        say("Testing on held-out rows")
        human = human_for(task.train, attention, compute, model)
        found = compare(
            task, groups, other, choice, (model, control), method, finder, stress, human, private
        )
        if not (audit or task.has_dev):  # then no stored test needs the held-out rows
            say("Training the same model on the held-out rows too")
            every = _with_rows(inputs, task.train + task.held_out, attention)
            final = on_more_rows(choice, every, method, settings, other.labelled)
            if several and task.label:
                final = several_labels.for_f1(final, task.label, other.labelled or task.train)
            again, note = predictor_of(every, final.model), _KEPT_AS_SCORED
            before, after = (each.is_right(task.held_out).mean() for each in (model, again))
            if after >= before - ALARM / 2:  # a fresh run of fine-tuning can fail to learn
                inputs, choice, model, note = every, final, again, _TRAINED_AGAIN
            found = found.with_note(note)
        compared[task.label or ""] = found
        learned_from.append(inputs.examples)
        if several and task.label:
            heads[task.label] = several_labels.head_of(choice.model, task.label)
        if asked:
            scores[task.label] = model.probabilities(asked)

    trained = several_labels.joined(choice.model, heads) if several else choice.model
    tasks_learned = [
        replace(task, train=rows) for task, rows in zip(tasks, learned_from, strict=True)
    ]
    about = about_model(tasks_learned, "finetune" if is_plain else method)
    # Six digits know a row again among a few thousand, and are too few to tell its text.
    if learned := {each for o in others if o.labelled for each in fingerprints(o.labelled, 6)}:
        about["learned_from"] = sorted(learned)
    inputs.trainer.save(draft.folder, trained, inputs.tokens, **about)
    draft.about.update(kind="model", method=method, settings=settings.model_dump())
    if examples:
        write_seen(pages.folder, tasks[0].whole_file)
    if asked:
        draw_sheet(pages.folder, asked, scores, encoder.seed, examples=examples)

    wants_labels = bool(asked) and any(each.labels_would_help for each in compared.values())
    steps, shared = after_training(typed, *outs, wants_labels=wants_labels), marking(marks, tasks)
    result: Training | TrainedLabels
    if several:
        result = TrainedLabels.of(*outs, compared)
        reports = {label: each.report for label, each in compared.items()}
        outcomes = {label: each.outcome for label, each in compared.items()}
        page = page_of_labels(reports, shared, steps, outcomes=outcomes, scores=result._table)
        write_text(pages.folder / REPORT_FILE, page)
    else:
        (only,) = compared.values()
        page = page_of(
            only.report,
            shared,
            steps,
            human_source=attention.source,
            outcome=only.outcome,
            comparisons=[only.costs_table],
        )
        write_report(pages.folder, only.report, page, tasks[0].train.checksum)
        result = Training.of(*outs, only, steps, page)
    pages.about.update(kind="report", summary=result.summary)
    return result


def _findings(
    tasks: Sequence[Task],
    others: Sequence[OtherRows],
    audits: Sequence[Audit],
    marks: Marks,
    finder: FinderSettings,
    embed: Embed,
    private: str | None,
) -> tuple[list[list[Group]], Marks]:
    """Each task's groups with the marks applied, and the marks under the names that are shown."""
    found, each_task, shown = [], [], marks
    for number, (task, other) in enumerate(zip(tasks, others, strict=True)):
        if audits:
            groups = saved_findings(audits[number], task.train, embed)
            groups = with_later_evidence(groups, audits[number], task, other.labelled, finder)
        else:
            groups = search(task, other.labelled, finder, embed, private=bool(private))
        groups, names = marks.with_their_words(groups, task.whole_file), {}
        if private:  # a mark may give either name
            names = private_names(groups, private, task.label)
            groups = with_private_names(groups, private, task.label)
        found.append(groups)
        each_task.append(marks.renamed(names))
        shown = shown.renamed(names)
    shown.check_names(found, tasks[0].all_labels)
    return [each.applied(groups) for each, groups in zip(each_task, found, strict=True)], shown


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
    used, default = (audit and audit.training) or {}, default_encoder(task.train, encoder, compute)
    frozen = (
        method == "auto" and encoder.freezes(task.train) and used.get("model", default) == default
    )
    if not frozen:
        unset = used.keys() & EncoderOptions.model_fields.keys() - encoder.model_fields_set
        encoder = encoder.changed({name: used[name] for name in unset})
    trainer = trainer_for(task.train, encoder, compute, checkpoints, frozen=frozen)
    relevance = WordRelevance(task.train, attention.judge, compute, attention.reader)
    inputs = training_inputs(task.train, groups, trainer, attention.gaze, relevance, vectors)
    if audit and used and not frozen:
        inputs.teacher = _audits_model(audit, trainer.settings, trainer.seed)
    return inputs, frozen


def _with_rows(inputs: AuditedInputs, rows: Examples, attention: AttentionOptions) -> AuditedInputs:
    relevance = WordRelevance(rows, attention.judge, inputs.trainer.compute, attention.reader)
    return training_inputs(
        rows, inputs.groups, inputs.trainer, attention.gaze, relevance, inputs.vectors
    )


def _audits_model(audit: Audit, settings: TrainSettings, seed: int) -> Classifier | None:
    if (TrainSettings.parse(audit.training or {}), audit.options.get("seed")) != (settings, seed):
        say("The audit's model was trained with other settings, so a new one is trained")
        return None
    say(f"Reusing the baseline model of the audit in {audit.folder}")
    return load_saved(str(audit.folder / MODEL_FOLDER)).classifier
