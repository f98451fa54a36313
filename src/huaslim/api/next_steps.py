"""The commands that a report offers. Each has the user's own flags, and replaces nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huaslim.api.audit_folder import TO_LABEL_FILE
from huaslim.api.new_texts import sources_in
from huaslim.api.options import Asking, Options, as_flags
from huaslim.data.layout import Layout
from huaslim.data.readers.sources import Source
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.report.advice import NextStep, argument, unused
from huaslim.shortcuts.stress.examination import Examination

_OF_CLEAN = [name for name in Layout.model_fields if name != "source"]
_OF_CHECK = ("max_drop", "max_tokens", "device")


@dataclass(frozen=True)
class Call:
    """What the user gave to `audit` or `train`."""

    data: Source
    dev: Source | None
    options: Options
    marks: str | Path | None
    classifier: Any = None
    asking: Asking = field(default_factory=Asking)
    new: Source | None = None

    def flags(self, names: Sequence[str] | None = None) -> list[str]:
        given = (n for n in Options.model_fields if n in self.options.model_fields_set)
        return as_flags({n: getattr(self.options, n) for n in given if names is None or n in names})

    @property
    def rows(self) -> list[str]:
        dev = [] if self.dev is None else ["--dev", argument(self.dev, "DEV_FILE")]
        return [argument(self.data), *dev, *self.flags()]

    def step(self, purpose: str, *words: str) -> NextStep:
        return NextStep(purpose, words, None if self.marks is None else argument(self.marks))


def after_audit(
    call: Call, out: str | Path | None, found: Examination, sources: list[str], has_new: bool
) -> list[NextStep]:
    folder, stress = None if out is None else argument(out), found.stress
    own = [] if call.classifier is None else ["--classifier", argument(call.classifier, "MODEL")]
    asking = as_flags(call.asking._asdict())
    again = ["audit", *call.rows, *own, *asking, *_new(call)]
    again += ["--out", unused("audit", "", out)]
    if folder is None:
        return [call.step("Write the report and the stress tests", *again)]
    steps, has_shortcuts = [], (found.table["verdict"] == SPURIOUS).any()
    source = as_flags({"source": sources[0]}) if sources else []
    if source:
        purpose = f"The column {sources[0]} looks like each row's source. To see what holds in all"
        steps.append(call.step(purpose, *again[:-2], *source, *again[-2:]))
    if stress.rows_available:
        more = ["--stress-rows", str(stress.rows_available)]
        steps.append(call.step("Test on all the held-out rows", *again[:-2], *more, *again[-2:]))
    steps += _mending(call, folder, source, has_new, has_shortcuts or bool(stress.to_settle))
    has_folder = own or call.options.one_label is None  # a label's audit keeps no model
    if stress.accuracy is None:
        steps.append(call.step("See what a baseline model leans on", *again))
    elif call.options.examples and has_folder:
        gate = ["check", own[-1] if own else folder, "--audit", folder, *call.flags(_OF_CHECK)]
        steps.append(call.step("Run the saved tests again, as CI would", *gate, *asking))
    return steps


def after_each_label(call: Call, out: Path, has_new: bool) -> list[NextStep]:
    return _mending(call, argument(out), [], has_new, True)


def _mending(
    call: Call, folder: str, source: list[str], has_new: bool, removes: bool
) -> list[NextStep]:
    train = ["train", *call.rows, *source, "--audit", folder]
    model, steps = ["--out", unused("model", "", folder)], []
    if has_new:
        sheet = str(Path(folder, TO_LABEL_FILE))
        purpose = f"Fill in the labels in {sheet}. For the accuracy on the new texts"
        steps.append(NextStep(purpose, ["estimate", sheet, "--audit", folder], takes_marks=False))
        if call.options.examples:
            steps.append(
                call.step(
                    "Then train the model that does best on them", *train, "--new", sheet, *model
                )
            )
    if removes and not (has_new and call.options.examples):
        what = (
            "does best on sources left out"
            if source or call.options.source
            else "does without the shortcuts"
        )
        steps.append(call.step(f"Train a model that {what}", *train, *model))
    if removes:
        clean = ["clean", argument(call.data), *call.flags(_OF_CLEAN), "--audit", folder]
        purpose = "Or clean the rows for your own training code"
        steps.append(call.step(purpose, *clean, "--out", unused("clean", ".csv", folder)))
    return steps


def after_training(
    call: Call, out: str | Path, audit: str | Path | None, flags: list[str], sheet: Path | None
) -> list[NextStep]:
    reuse = [] if audit is None else ["--audit", argument(audit)]
    again, model = ["train", *call.rows, *reuse, *flags], ["--out", unused("model", "", out, audit)]
    steps = [call.step("Train again, once you have marked more", *again, *_new(call), *model)]
    if sheet:
        purpose = f"Fill in the labels in {sheet}, and train again"
        steps.insert(0, call.step(purpose, *again, *_new(call), str(sheet), *model))
    if reuse and call.options.examples:
        gate = ["check", argument(out), *reuse, *call.flags(_OF_CHECK)]
        steps.insert(0, call.step("Put it to all the stress tests, as in CI", *gate))
    return steps


def _new(call: Call) -> list[str]:
    files = [argument(each, "NEW_FILE") for each in sources_in(call.new)]
    return ["--new", *files] if files else []
