"""From a user's rows to a trained model and its control. `train` reports on them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from huaslim.api.audit_folder import (
    FINDINGS_FILE,
    NEW_TEXTS_FILE,
    VECTORS_FILE,
    audit_manifest,
    marks_for,
)
from huaslim.api.encoders import default_encoder
from huaslim.api.inputs import UserData, read_beside, read_inputs, unseen_rows
from huaslim.api.new_texts import labelled, read_new
from huaslim.api.next_steps import Call
from huaslim.api.options import TRAINING_OPTIONS, Options
from huaslim.api.run import Run
from huaslim.attention.frequencies import language_warnings
from huaslim.attention.human import check_source
from huaslim.core.messages import HuaslimError, listed, say
from huaslim.core.settings import MethodSettings, TrainSettings
from huaslim.data.checks import SMALLEST_GROUP, new_rows
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.readers.sources import Source
from huaslim.models.classifier import Classifier
from huaslim.models.pretrained import MEAN_POOLED, load_config
from huaslim.models.recipe import Recipe
from huaslim.models.saving import load_saved
from huaslim.models.tokenizer import truncation_warnings
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.auto.new_rows import Learned
from huaslim.shortcuts.auto.refitting import refitted
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.holding import with_holding
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.table import load_findings
from huaslim.shortcuts.settings import AutoSettings, FinderSettings
from huaslim.shortcuts.stress.edits import in_turns
from huaslim.shortcuts.training import fine_tune, frozen_control, single_model, train_method
from huaslim.shortcuts.vectors import VectorStore

_MOST_LABELLED = 2_000  # new rows; with more, they are better given as the training file


@dataclass(frozen=True)
class Order:
    """What `train` was asked for, beyond the rows."""

    method: str
    changes: Mapping[str, Any]  # of the methods' settings
    tests: Sequence[Source]
    checkpoints: Path
    sent_from: Sequence[Path]  # folders whose sheet may be among the new rows


@dataclass(frozen=True)
class Fitted:
    run: Run
    inputs: AuditedInputs
    settings: MethodSettings
    marks: Marks
    model: Classifier
    control: Classifier
    remark: str
    removed: tuple[str, ...]
    tests: dict[str, Examples]
    new: Examples | None  # the labelled ones, which it was chosen on
    unlabelled: Examples | None
    learned: Learned | None


def fit(call: Call, order: Order, audit: Path | None, vectors: VectorStore | None = None) -> Fitted:
    earlier, options, method = audit_manifest(audit) if audit else None, call.options, order.method
    marks = marks_for(audit, call.marks)
    marks = marks if audit else marks.changed({"of_all_labels": bool(options.one_label)})
    rows = read_inputs(call.data, call.dev, options)
    check_source(
        single_model(method).needs_under(MethodSettings().changed(order.changes)).source, rows.train
    )
    if earlier and earlier["rows"] != rows.train.checksum:
        raise HuaslimError(
            f"the audit in {audit} was made on other rows. Pass the same file, columns, --dev, "
            "--seed and --max-rows, or leave out --audit."
        )
    every = None if call.new is None else read_new(call.new, rows, options, order.sent_from)
    with_labels = labelled(every)
    new = _evidence(with_labels, rows)
    if every and not new:
        rows.warn(["no row of --new has a label, so none is learned from. Fill in `label`"])
    tests = _test_rows(order.tests, rows, new, options)
    run = Run(rows, options, order.checkpoints, vectors)
    if audit:
        run.vectors.add(VectorStore.load(audit / VECTORS_FILE))
    findings = marks.applied(_findings(run, audit or Path(), earlier, new))
    used, frozen = _training_options(run, earlier, method)
    inputs = run.inputs(rows.train, findings, run.trainer(used, frozen=frozen))
    inputs.teacher = None if frozen else _teacher(audit or Path(), earlier, inputs)
    settings = run.settings(frozen=frozen).changed(order.changes)
    model, control, recipe = _trained(run, inputs, method, settings)
    remark, removed, learned = recipe.remark, recipe.removed, None
    if new:
        say(f"Choosing a model by cross-validation on {len(new):,} labelled new rows")
        is_open = (
            method == "auto" and not (findings["by_user"] & (findings["verdict"] == SPURIOUS)).any()
        )
        found = refitted(
            inputs, settings, ({(): control} if is_open else {}) | {removed: model}, new
        )
        model, learned, removed = found.model, found.learned, found.learned.way.removed
        remark = (
            f"It was trained against {listed(removed, 10)}." if removed else "Nothing was removed."
        )
        remark = remark if method == "auto" else recipe.remark
    unlabelled = every and new_rows(with_labels or rows.train, every)
    if (
        new
        and len(unlabelled or ()) < SMALLEST_GROUP
        and audit
        and (audit / NEW_TEXTS_FILE).exists()
    ):
        unlabelled = new_rows(new, Examples.load(audit / NEW_TEXTS_FILE))
    own = (tests, new, unlabelled or None, learned)
    return Fitted(run, inputs, settings, marks, model, control, remark, removed, *own)


def _evidence(given: Examples | None, data: UserData) -> Examples | None:
    if not given:
        return None
    new, known = new_rows(data.train + data.held_out, given), data.train.classes
    if len(new) < len(given):
        data.warn([f"new rows left out as repeats of old ones: {len(given) - len(new):,}"])
    if len(new) < SMALLEST_GROUP:
        raise HuaslimError(
            f"--new has {len(new)} different labelled rows, and choosing a model takes at least "
            f"{SMALLEST_GROUP}. Label more of them."
        )
    (commonest, count), *_ = Counter(new.labels).most_common()
    if len(new) - count < MIN_ROWS and not data.one_label:
        raise HuaslimError(
            f"{count} of the {len(new)} labelled new rows are {commonest!r}, so a model that gave "
            f"no other answer would win. Label rows until at least {MIN_ROWS} have another label."
        )
    if added := [label for label in new.classes if label not in known]:
        if len(added) == len(new.classes) > 1:
            raise HuaslimError(
                f"the new rows are labelled {listed(added)}, and the training rows "
                f"{listed(known)}. Use the same names."
            )
        data.warn([f"these labels are only in the new rows, and become classes: {listed(added)}"])
    if len(new) > _MOST_LABELLED:
        data.warn(
            [f"learning from {_MOST_LABELLED:,} of the new rows; put more in the training file"]
        )
    return new.take(np.sort(in_turns(new.label_ids())[:_MOST_LABELLED]))


def _test_rows(
    tests: Sequence[Source], data: UserData, new: Examples | None, options: Options
) -> dict[str, Examples]:
    found, classes = (
        dict[str, Examples](),
        sorted({*data.train.classes, *(new.classes if new else [])}),
    )
    for number, source in enumerate(tests, 1):
        table, given = read_beside(source, data.train, classes, data.layout, options)
        name = Path(table.name).name
        if not (
            rows := unseen_rows(data.whole_file + new if new else data.whole_file, given, name)
        ):
            raise HuaslimError(
                f"every row of {name} is in the training file or in --new. Test on other rows."
            )
        found[f"{name} ({number})" if name in found else name] = rows
    return found


def _findings(
    run: Run, folder: Path, earlier: dict[str, Any] | None, new: Examples | None
) -> pd.DataFrame:
    """An audit's own, if it made them under the same settings."""
    now, rows = run.data.finder, run.data.train
    if earlier and FINDINGS_FILE in earlier["files"]:
        same = (
            FinderSettings.parse(earlier["finder"] | now.model_dump(include={"reader", "language"}))
            == now
        )
        for name, default in (("source", None), ("examples", True)):
            same &= earlier["options"].get(name, default) == getattr(run.options, name)
        if same:
            found = load_findings(folder / FINDINGS_FILE, rows=rows.checksum)
            # Labels say more than the guess that the model needs what the new texts lack.
            return with_holding(found.assign(new_ratio=np.nan), rows, new) if new else found
    return run.find(rows, new)


def _training_options(
    run: Run, earlier: dict[str, Any] | None, method: str
) -> tuple[Options, bool]:
    """With the audit's settings where the user names none, and whether to freeze the encoder."""
    asked, used, train = run.options, (earlier or {}).get("training", {}), run.data.train
    default = default_encoder(train, asked, run.compute)
    if run.freezes(method) and used.get("model", default) == default:
        return asked, True
    unset = used.keys() & {*TRAINING_OPTIONS} - asked.model_fields_set
    return asked.changed({name: used[name] for name in unset}), False


def _teacher(
    folder: Path, earlier: dict[str, Any] | None, inputs: AuditedInputs
) -> Classifier | None:
    if not earlier or "training" not in earlier:
        return None
    trainer = inputs.trainer
    if (TrainSettings.parse(earlier["training"]), earlier["seed"]) != (
        trainer.settings,
        trainer.seed,
    ):
        say("The audit's model was trained with other settings, so a new one is trained")
        return None
    say(f"Reusing the baseline model of the audit in {folder}")
    return load_saved(str(folder / "model")).classifier


def _trained(
    run: Run, inputs: AuditedInputs, method: str, settings: MethodSettings
) -> tuple[Classifier, Classifier, Recipe]:
    """The new model, its control, and what the method decided."""
    train, max_tokens = run.data.train, inputs.trainer.settings.max_tokens
    needs, encoder = single_model(method).needs_under(settings), inputs.trainer.settings.model
    if needs.source in ("gaze", "piece-gaze"):
        run.data.warn(language_warnings(train.texts[0], run.options.language))
    if method == "auto" and not train.paired and load_config(encoder).model_type in MEAN_POOLED:
        if AutoSettings.read(settings).fine_tune:
            run.announce(inputs, [])
        else:
            say(f"Encoder: {encoder}, frozen ({run.compute})")
    else:
        if method != "finetune" and (method != "auto" or train.paired):
            run.data.warn(truncation_warnings(inputs.tokens, max_tokens))
        if method != "finetune" or not inputs.teacher:
            run.announce(inputs, [] if method == "finetune" else [needs])
        inputs.teacher = inputs.teacher or fine_tune(inputs, whole_texts=True)
    model, recipe = train_method(inputs, method, settings)
    if model.is_mean_pooled:
        return model, frozen_control(inputs, settings) if recipe.removed else model, recipe
    if not inputs.teacher:
        inputs.teacher = model if recipe.is_plain else fine_tune(inputs, whole_texts=True)
    return model, inputs.teacher, recipe
