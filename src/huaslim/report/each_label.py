"""The audits, or the checks, of rows with several labels as one result."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huaslim.report.junit import joined_junit
from huaslim.report.next_steps import NextStep
from huaslim.report.result import Block, Result, worst


@dataclass(frozen=True, repr=False)
class EachLabel(Result):
    labels: dict[str, Any]  # each label's audit or check
    folder: Path | None = None
    test: Any = None  # the check on real rows, which is of all the labels at once
    _steps: Sequence[NextStep] = ()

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
        labels_of = defaultdict[str, list[str]](list)
        for label, each in self._parts.items():
            for line in each._verdict().split("\n"):
                labels_of[line].append(label)
        lines = [f"{', '.join(labels)}: {line}" for line, labels in labels_of.items()]
        where = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        return [
            f"{self.status.upper()}, for the worst of {len(self.labels)} labels.",
            *lines,
            *(f"{step.purpose}: {step.command}" for step in self._steps[:2]),
            *where,
        ]
