"""`huaslim estimate`: the audited model's accuracy on new texts, from a few labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huaslim.audits.saved import load_audits
from huaslim.data.layout import Layout
from huaslim.data.readers.sources import Source
from huaslim.labelling.estimate import estimated
from huaslim.labelling.new_texts import sources_in
from huaslim.report.result import Block, Result


@dataclass(frozen=True, repr=False)
class Estimate(Result):
    accuracy: float
    interval: tuple[float, float]
    rows: int
    unlabelled: int
    micro_f1: float | None = None  # with several labels a row, where accuracy needs them all right
    macro_f1: float | None = None

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def _blocks(self) -> list[Block]:
        low, high = self.interval
        lines: list[Block] = [
            f"Accuracy on the new texts is about {self.accuracy:.0%} (95% CI {low:.0%} to "
            f"{high:.0%}), from {self.rows} labels."
        ]
        if self.micro_f1 is not None:
            lines.append(
                f"That counts a row with all its labels right. Micro-F1 is {self.micro_f1:.0%}, "
                f"and macro-F1 {self.macro_f1:.0%}."
            )
        if left := self.unlabelled:
            lines.append(
                f"{left} rows have no label. If those were the hard ones, this is too high."
            )
        return lines


def estimate(labelled: Source | Sequence[Source], audit: str | Path, **options: Any) -> Estimate:
    """`labelled` is the to_label.csv of the audit in the folder `audit`, filled in, or a list of
    several labellers' copies."""
    several, layout = len(load_audits(audit)) > 1, Layout.parse(options)
    found, rows, left, f1 = estimated(sources_in(labelled), Path(audit), layout, several=several)
    return Estimate(
        found.value, (found.low, found.high), rows, left, f1.get("micro_f1"), f1.get("macro_f1")
    )
