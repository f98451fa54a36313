"""What `huaslim.audit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.report import wording
from huaslim.report.lists import GroupSummary
from huaslim.report.next_steps import NextStep
from huaslim.report.report import Report, cost_record
from huaslim.report.result import Block, Result

_STEPS = 2  # in a terminal. The report has them all.


@dataclass(frozen=True, repr=False)
class AuditResult(Result):
    folder: Path | None
    _found: Report
    _steps: Sequence[NextStep]
    _page: str

    @property
    def status(self) -> str:
        """alarm, warning, clear or untested."""
        return self._found.status

    @property
    def accuracy(self) -> float | None:
        return self._found.stress.accuracy

    @property
    def stressed_accuracy(self) -> float | None:
        return self._found.stress.stressed_accuracy

    @property
    def shortcuts(self) -> pd.DataFrame:
        return self._found.table

    @property
    def groups(self) -> list[GroupSummary]:
        return self._found.groups

    @property
    def probes(self) -> list[dict[str, Any]]:
        return self._found.probes

    @property
    def summary(self) -> list[str]:
        found = self._found
        status = " ".join(filter(None, [found.status_line, found.in_the_data, found.cost]))
        first = [found.outlook, status] if found.outlook else [status]
        return [*first, *found.elsewhere, *found.summary, *found.probe_lines]

    @property
    def new_texts(self) -> dict[str, Any] | None:
        return self._found.new_texts.to_dict() if self._found.new_texts else None

    @property
    def sources(self) -> dict[str, Any] | None:
        return self._found.sources.to_dict() if self._found.sources else None

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        cause = self._found.stress.status.cause
        names = "status accuracy stressed_accuracy summary groups probes new_texts sources"
        more = {"cost": cause and cost_record(cause), "warnings": self._found.warnings}
        return {name: getattr(self, name) for name in names.split()} | more

    def _verdict(self) -> str:
        cause = self._found.stress.status.cause if self.status != "untested" else None
        new_texts = self._found.new_texts
        has_forecast = self._found.sources or (new_texts and new_texts.score)
        lines = [self._found.outlook] if has_forecast else []
        return " ".join(
            [*lines, self._found.status_line, *([wording.cost_sentence(cause)] if cause else [])]
        )

    def _blocks(self) -> list[Block]:
        steps = [f"{step.purpose}: {step.command}" for step in self._steps[:_STEPS]]
        where = [f"Report: {self.folder / 'report.html'}"] if self.folder else []
        return [*filter(None, [self._found.top_words]), *self._found.brief, *steps, *where]

    def _report(self) -> str:
        return self._page
