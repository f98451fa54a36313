"""What to do next, as commands that can be pasted. Each has the user's own flags, and replaces
nothing. `typed` holds the keywords that the user gave."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.layout import Layout
from huaslim.data.task import Task
from huaslim.findings.elsewhere import source_columns
from huaslim.findings.marks import MARKS_FILE
from huaslim.labelling.new_texts import sources_in
from huaslim.labelling.sheet import TO_LABEL_FILE
from huaslim.report.lists import SHORTCUTS
from huaslim.report.report import Report

Typed = Mapping[str, Any]
_OF_ASKING = ("label_map", "budget", "windows", "unseen", "model_version")
_NOT_OF_TRAIN = (*_OF_ASKING, "classifier", "new", "no_model", "ranking")
_OF_CLEAN = [name for name in Layout.model_fields if name != "source"]
_OF_CHECK = ("max_drop", "max_tokens", "device", *_OF_ASKING)
_FLAGS = {"keep_labels": "keep-label", "drop_labels": "drop-label", "label_columns": "label"}
_STAND_INS = {"dev": "DEV_FILE", "classifier": "MODEL", "new": "NEW_FILE", "test": "FILE"}


class NextStep(NamedTuple):
    purpose: str
    words: Sequence[str]
    marks: str | None = None  # the file of marks that the user gave
    takes_marks: bool = True

    @property
    def command(self) -> str:
        return self._given(self.marks)

    @property
    def with_new_marks(self) -> str:
        """It writes elsewhere, since the plain command may have been run already."""
        words = list(self.words)
        if self.takes_marks and words[-2] == "--out":
            words[-1] = unused(f"{Path(words[-1]).stem}-marked", Path(words[-1]).suffix)
        return self._replace(words=words)._given(MARKS_FILE)

    def _given(self, marks: str | None) -> str:
        more = ["--marks", marks] if marks and self.takes_marks else []
        return shlex.join(["huaslim", *self.words, *more])


def argument(value: object, stand_in: str = "FILE") -> str:
    """A path as the user gave it. What is in memory has none."""
    if not isinstance(value, str | os.PathLike):
        return stand_in
    return f"./{value}" if str(value).startswith("-") else str(value)


def unused(stem: str, suffix: str, *taken: object) -> str:
    """The first of stem, stem-2, stem-3 and so on that would replace nothing."""
    reserved = {Path(argument(each)).resolve() for each in taken}

    def is_free(name: str) -> bool:
        return not os.path.lexists(name) and Path(name).resolve() not in reserved

    names = (f"{stem}{'' if number == 1 else f'-{number}'}{suffix}" for number in count(1))
    return next(name for name in names if is_free(name) and is_free(f"{name}-report"))


def as_flags(typed: Typed, only: Collection[str] | None = None) -> list[str]:
    """Keywords as the command line spells them. What it cannot spell is left out."""
    words = []
    for name, value in typed.items():
        flag = _FLAGS.get(name, name.replace("_", "-"))
        if value is None or name in ("data", "marks") or (only is not None and name not in only):
            continue
        if name in _STAND_INS:
            given = sources_in(value) if name == "new" else value if name == "test" else [value]
            files = [argument(each, _STAND_INS[name]) for each in given]
            words += [f"--{flag}", *files] if files else []
        elif isinstance(value, bool):
            is_default = name != "header" and value == (
                name in ("examples", "speedups", "length_groups")
            )
            words += [] if is_default else [f"--{'' if value else 'no-'}{flag}"]
        elif isinstance(value, Mapping):
            words += [f"--{flag}={old}={new}" for old, new in value.items()]
        elif not callable(value):
            for each in value if isinstance(value, tuple | list) else [value]:
                text = f"{each:g}" if isinstance(each, float) else str(each)
                words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return words


def _step(purpose: str, typed: Typed, *words: str) -> NextStep:
    return NextStep(purpose, words, typed.get("marks") and argument(typed["marks"]))


def _again(purpose: str, command: str, typed: Typed, out: str, **changes: Any) -> NextStep:
    flags = as_flags({**typed, **changes})
    return _step(purpose, typed, command, argument(typed["data"]), *flags, "--out", out)


def after_audit(
    typed: Typed,
    out: Path | None,
    tasks: Sequence[Task],
    reports: Sequence[Report],
    *,
    has_sheet: bool,
) -> list[NextStep]:
    taken: list[object] = [out]
    stem = "audit" if out is None else argument(out).rstrip("/")

    def free(name: str, suffix: str = "") -> str:
        """Named after this audit, so that another's steps do not take it first."""
        is_usual = Path(stem).name in ("audit", "", ".", "..")
        taken.append(found := unused(name if is_usual else f"{stem}-{name}", suffix, *taken))
        return found

    def audit(purpose: str, **changes: Any) -> NextStep:
        return _again(purpose, "audit", typed, free("audit"), **changes)

    if out is None:
        return [audit("Write the report and the stress tests")]
    task, folder, examples = tasks[0], argument(out), reports[0].shows_texts
    source = task.layout.source or next(iter(source_columns(task.train)), None)

    def train(purpose: str, **changes: Any) -> NextStep:
        kept = {name: value for name, value in typed.items() if name not in _NOT_OF_TRAIN}
        changes = {"source": source, "audit": folder, **changes}
        return _again(purpose, "train", kept, free("model"), **changes)

    steps, sheet = [], Path(folder, TO_LABEL_FILE)
    has_labels = len(task.labelled or ()) >= SMALLEST_GROUP
    if has_labels:
        steps.append(train("Train the model that does best on the new rows", new=typed["new"]))
    elif has_sheet:
        purpose = "With the labels filled in, get the accuracy"
        estimate = ["estimate", str(sheet), "--audit", folder]
        steps.append(NextStep(purpose, estimate, takes_marks=False))
        if examples:
            steps.append(train("Then train on them", new=sheet))
    if source and not task.layout.source:
        purpose = f"The column {source} looks like each row's source. To see what holds in all"
        steps.append(audit(purpose, source=source))
    if more_rows := max(report.stress.rows_available or 0 for report in reports):
        steps.append(audit("Test on all the held-out rows", stress_rows=more_rows))
    if any(report.lists[SHORTCUTS] or report.stress.to_mark for report in reports):
        if not (has_labels or (has_sheet and examples)):
            what = "does best on sources left out" if source else "does without the shortcuts"
            steps.append(train(f"Train a model that {what}"))
        clean = ["clean", argument(typed["data"]), *as_flags(typed, _OF_CLEAN), "--audit", folder]
        purpose = "Or clean the rows for your own training code"
        steps.append(_step(purpose, typed, *clean, "--out", free("clean", ".csv")))
    classifier = typed.get("classifier")
    if reports[0].stress.accuracy is None:
        steps.append(audit("See what a baseline model leans on", no_model=False))
    elif examples and (classifier is not None or len(tasks) == 1):  # else no model was saved
        model = folder if classifier is None else argument(classifier, "MODEL")
        gate = ["check", model, "--audit", folder, *as_flags(typed, _OF_CHECK)]
        steps.append(_step("Run the saved tests again, as CI would", typed, *gate))
    return steps


def after_training(
    typed: Typed, out: Path, report: Path, marks: Path | None, *, wants_labels: bool
) -> list[NextStep]:
    """`marks` is a file with the run's word lists too, since `check` takes none."""
    model, steps = unused(argument(out), "", out, typed.get("audit")), []
    other = unused(argument(out), "", out, typed.get("audit"), model) if wants_labels else model
    if typed.get("audit") and typed.get("examples", True):
        gate = ["check", argument(out), *as_flags(typed, ("audit", *_OF_CHECK))]
        given = {"marks": marks} if marks else typed
        steps.append(_step("Put it to all the stress tests, as in CI", given, *gate))
    if wants_labels:
        sheet = report / TO_LABEL_FILE
        new = [Path(argument(each, "NEW_FILE")) for each in sources_in(typed.get("new"))]
        purpose = f"Fill in the labels in {sheet}, and train again"
        steps.append(_again(purpose, "train", typed, model, new=[*new, sheet]))
    return [*steps, _again("Train again, once you have marked more", "train", typed, other)]
