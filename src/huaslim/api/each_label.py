"""Rows with several labels: an audit, or a check, of each label against the rest."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from huaslim.api.display import Block, Result
from huaslim.api.inputs import labels_in
from huaslim.api.next_steps import Call
from huaslim.core.files import write_text
from huaslim.core.messages import HuaslimError, say
from huaslim.data.readers.sources import read_table
from huaslim.output.folders import check_free, output_folder
from huaslim.shortcuts.report.junit import joined_junit
from huaslim.shortcuts.report.page import render

_UNSAFE = re.compile(r"[^\w-]")  # in a folder's name
_WORST_FIRST = ("alarm", "fail", "warning", "untested", "clear", "pass")


@dataclass(frozen=True, repr=False)
class EachLabel(Result):
    labels: dict[str, Any]  # each label's audit or check
    folder: Path | None = None

    @property
    def status(self) -> str:
        """That of the worst label."""
        return str(min((each.status for each in self.labels.values()), key=_WORST_FIRST.index))

    def __bool__(self) -> bool:
        return self.status in ("clear", "pass")

    def to_dict(self) -> dict[str, Any]:
        each = {label: result.to_dict() for label, result in self.labels.items()}
        return {"status": self.status, "labels": each}

    def to_markdown(self) -> str:
        return "\n".join(each.to_markdown(label) for label, each in self.labels.items())

    def to_junit(self) -> str:
        return joined_junit({label: each.to_junit() for label, each in self.labels.items()})

    def _blocks(self) -> list[Block]:
        lines = [f"{label}: {each._verdict()}" for label, each in self.labels.items()]
        where = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        return [f"{self.status.upper()}, for the worst of {len(lines)} labels.", *lines, *where]


def audit_each_label(
    call: Call, out: str | Path | None, audit: Callable[..., Any], *, force: bool
) -> EachLabel:
    refuse_marks(call.marks)
    if out is not None:
        check_free(Path(out), force=force)
    labels = labels_in(read_table(call.data, call.options.layout), call.options.layout)
    folders = {label: f"{n}-{_UNSAFE.sub('_', label)[:40]}" for n, label in enumerate(labels, 1)}
    results, shared = {}, dict[str, Any]()
    for label, name in folders.items():
        say(f"The label {label}, against the rest")
        own = replace(call, options=call.options.model_copy(update={"one_label": label}))
        results[label] = audit(own, None if out is None else Path(out, name), shared)
    result = EachLabel(results, None if out is None else Path(out))
    if result.folder:
        with output_folder(result.folder, force=True) as draft:
            page = render("labels.html", results=results, folders=folders)
            write_text(draft.folder / "report.html", page)
            draft.about.update(kind="audits", labels=folders)
    return result


def refuse_marks(marks: object) -> None:
    if marks:
        raise HuaslimError(
            "marks belong to one label's report. Save each marks.json in its label's folder, where "
            "`check` finds it, and leave out --marks."
        )
