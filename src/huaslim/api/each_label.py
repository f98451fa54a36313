"""Rows with several labels: an audit, or a check, of each label against the rest."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.api.display import Block, Result, worst
from huaslim.api.new_texts import draw_sheet, sources_in
from huaslim.api.next_steps import Call, after_each_label
from huaslim.core.files import write_text
from huaslim.core.messages import HuaslimError, say
from huaslim.data.examples import Examples
from huaslim.data.readers.label_sets import labels_in
from huaslim.data.readers.sources import read_table
from huaslim.output.folders import check_free, output_folder
from huaslim.shortcuts.report.advice import NextStep
from huaslim.shortcuts.report.junit import joined_junit
from huaslim.shortcuts.report.page import page_of_labels

_UNSAFE = re.compile(r"[^\w-]")  # in a folder's name


@dataclass(frozen=True, repr=False)
class EachLabel(Result):
    labels: dict[str, Any]  # each label's audit or check
    folder: Path | None = None
    test: Any = None  # the check on real rows, which is of all the labels at once
    _steps: list[NextStep] = field(default_factory=list)

    @property
    def _parts(self) -> dict[str, Any]:
        return self.labels | ({} if self.test is None else {"all the labels": self.test})

    @property
    def status(self) -> str:
        """That of the worst label."""
        return worst(each.status for each in self._parts.values())

    def __bool__(self) -> bool:
        return self.status in ("clear", "pass")

    def to_dict(self) -> dict[str, Any]:
        each = {label: result.to_dict() for label, result in self.labels.items()}
        return ({} if self.test is None else self.test.to_dict()) | {
            "status": self.status,
            "labels": each,
        }

    def to_markdown(self) -> str:
        return "\n".join(each.to_markdown(label) for label, each in self._parts.items())

    def to_junit(self) -> str:
        return joined_junit({label: each.to_junit() for label, each in self._parts.items()})

    def _blocks(self) -> list[Block]:
        lines = [
            f"{label}: {line}"
            for label, each in self._parts.items()
            for line in each._verdict().split("\n")
        ]
        where = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        return [
            f"{self.status.upper()}, for the worst of {len(self.labels)} labels.",
            *lines,
            *(f"{step.purpose}: {step.command}" for step in self._steps),
            *where,
        ]


def each_label(call: Call) -> Iterator[tuple[str, Call]]:
    layout = call.options.layout.changed({"multi_label": True})
    if not (labels := labels_in(read_table(call.data, layout), layout)):
        raise HuaslimError("no row has a label. Check --label.")
    for label in labels:
        say(f"The label {label}, against the rest")
        changes = {"one_label": label, "multi_label": True}
        yield label, replace(call, options=call.options.model_copy(update=changes))


@dataclass
class Shared:
    """What the labels' runs have in common."""

    vectors: Any = None
    asked: Examples | None = None  # of the new texts
    scores: dict[str, Any] = field(default_factory=dict)  # each label's probability for those


def audit_each_label(
    call: Call, out: str | Path | None, audit: Callable[..., Any], *, force: bool
) -> EachLabel:
    if out is not None:
        check_free(Path(out), force=force)
    results, folders, shared = {}, {}, Shared()
    for number, (label, own) in enumerate(each_label(call), 1):
        folders[label] = f"{number}-{_UNSAFE.sub('_', label)[:40]}"
        results[label] = audit(own, None if out is None else Path(out, folders[label]), shared)
    steps = [] if out is None else after_each_label(call, Path(out), bool(shared.asked))
    result = EachLabel(results, None if out is None else Path(out), None, steps)
    if result.folder:
        inputs = [call.data, call.marks, *sources_in(call.new)]
        with output_folder(result.folder, force=True, inputs=inputs) as draft:
            if shared.asked:
                options = call.options.changed({"multi_label": True})
                draw_sheet(draft.folder, shared.asked, pd.DataFrame(shared.scores), options)
            parts = {
                label: each._page.part()._replace(folder=folders[label])
                for label, each in results.items()
            }
            write_text(draft.folder / "report.html", page_of_labels(parts, steps))
            draft.about.update(kind="audits", labels=folders)
    return result
