"""What `check` found, in words, as JSON, as Markdown and as JUnit XML."""

from dataclasses import dataclass
from typing import Any

from huaslim.gates.real_rows import BaselineGate, RealRowsGate
from huaslim.gates.stress_result import StressGate
from huaslim.output.sheets import as_markdown, markdown_text
from huaslim.report.junit import junit_xml
from huaslim.report.result import Block, Result, worst


@dataclass(frozen=True, repr=False)
class Check(Result):
    """True if the model passed, so that a test can assert it. Figures are shares, from 0 to 1."""

    _stressed: StressGate | None = None
    _real: RealRowsGate | None = None
    _regression: BaselineGate | None = None

    @property
    def _gates(self) -> dict[str, StressGate | RealRowsGate | BaselineGate]:
        every = {"gate": self._stressed, "test": self._real, "regression": self._regression}
        return {name: each for name, each in every.items() if each}

    @property
    def status(self) -> str:
        """pass, fail or untested."""
        return worst(each.decision for each in self._gates.values())

    def __bool__(self) -> bool:
        return self.status == "pass"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        gates = {name: each.to_dict() for name, each in self._gates.items()}
        return {"status": self.status, **gates.pop("gate", {}), **gates}

    def to_markdown(self, label: str = "") -> str:
        """A summary for a pull request."""
        parts = (
            f"{markdown_text(b)}\n" if isinstance(b, str) else as_markdown(b)
            for b in self._blocks()
        )
        return "\n".join(
            [f"### huaslim check{label and ' of '}{markdown_text(label)}: {self.status}\n", *parts]
        )

    def to_junit(self) -> str:
        gates = [(name, each.decision, each.verdict) for name, each in self._gates.items()]
        return junit_xml(self._stressed._stress if self._stressed else None, gates)

    def _verdict(self) -> str:
        """That of the worst gate comes first."""
        gates = sorted(self._gates.values(), key=lambda each: each.decision != self.status)
        gates.sort(key=lambda each: each is self._real and not each.minimums)  # only figures
        return "\n".join(each.verdict for each in gates)

    def _blocks(self) -> list[Block]:
        return [*self._verdict().split("\n"), *(self._stressed.details if self._stressed else [])]
