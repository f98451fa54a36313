"""Results that print well and show well in a notebook."""

from collections.abc import Iterable, Sequence
from typing import Any

from huaslim.core.messages import printable
from huaslim.output.sheets import as_columns

Block = str | Sequence[Sequence[Any]]  # a paragraph, or a table with its header
_WORST_FIRST = ("alarm", "fail", "warning", "untested", "clear", "pass")


def worst(statuses: Iterable[str]) -> str:
    return min(statuses, key=_WORST_FIRST.index)


class Result:
    def _blocks(self) -> list[Block]:
        raise NotImplementedError

    def _report(self) -> str | None:
        """A page to show under the blocks, in a notebook."""
        return None

    def __repr__(self) -> str:
        parts = (
            printable(b) if isinstance(b, str) else f"\n{as_columns(b)}\n" for b in self._blocks()
        )
        return "\n".join(parts).strip("\n")

    def _repr_html_(self) -> str:
        from huaslim.report.html import render

        return render("notebook.html", blocks=self._blocks(), report=self._report())
