"""The groups of a table of findings."""

import pandas as pd

from huaslim.finder.table import GENUINE, SPURIOUS, UNCLEAR

_TIERS = {SPURIOUS: 0, UNCLEAR: 1, GENUINE: 2}
_UNREAD = 0.5  # a model is not given another column, or one text alone, so these count half


def group_order(findings: pd.DataFrame) -> list[str]:
    """The suspects first, and within a verdict by what they are worth to a model."""
    unread = findings["family"].isin(("column", "one text"))
    table = findings.assign(
        tier=findings["verdict"].map(_TIERS),
        worth=-findings["worth"].fillna(0) * (1 - _UNREAD * unread),
    )
    return list(table.sort_values(["tier", "worth"], kind="stable")["group"].unique())
