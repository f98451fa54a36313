"""The commands that a report offers. Each has the user's own flags, and replaces nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from huaslim.api.audit_folder import TO_LABEL_FILE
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
    new = [] if call.new is None else ["--new", argument(call.new, "NEW_FILE")]
    asking = as_flags(call.asking._asdict())
    again = ["audit", *call.rows, *own, *asking, *new]
    again += ["--out", unused("audit", "", out)]
    if folder is None:
        return [call.step("Write the report and the stress tests", *again)]
    train = ["train", *call.rows, "--audit", folder, "--out", unused("model", "", out)]
    clean = ["clean", argument(call.data), *call.flags(_OF_CLEAN), "--audit", folder]
    steps, has_shortcuts = [], (found.table["verdict"] == SPURIOUS).any()
    if has_shortcuts or stress.to_settle:
        what = "the shortcuts" if has_shortcuts else "what you mark spurious"
        steps.append(call.step(f"Train a model that does without {what}", *train))
        purpose = "Or clean the rows for your own training code"
        steps.append(call.step(purpose, *clean, "--out", unused("clean", ".csv", out)))
    has_folder = own or call.options.one_label is None  # a label's audit keeps no model
    if stress.accuracy is None:
        steps.append(call.step("See what a baseline model leans on", *again))
    elif call.options.examples and has_folder:
        gate = ["check", own[-1] if own else folder, "--audit", folder, *call.flags(_OF_CHECK)]
        steps.append(call.step("Run the saved tests again, as CI would", *gate, *asking))
    if has_new:
        sheet = str(Path(folder, TO_LABEL_FILE))
        purpose = f"For the accuracy on the new texts, fill in the labels in {sheet}, and then"
        steps.append(NextStep(purpose, ["estimate", sheet, "--audit", folder], takes_marks=False))
    for column in sources[:1]:
        purpose = f"The column {column} looks like each row's source. To test on unseen sources"
        steps.append(NextStep(purpose, [*again, *as_flags({"source": column})], takes_marks=False))
    return steps


def after_training(
    call: Call, out: str | Path, audit: str | Path | None, flags: list[str]
) -> list[NextStep]:
    reuse = [] if audit is None else ["--audit", argument(audit)]
    again = ["train", *call.rows, *reuse, *flags, "--out", unused("model", "", out, audit)]
    steps = [call.step("Train again, once you have marked more", *again)]
    if reuse and call.options.examples:
        gate = ["check", argument(out), *reuse, *call.flags(_OF_CHECK)]
        steps.insert(0, call.step("Put it to all the stress tests, as in CI", *gate))
    return steps
