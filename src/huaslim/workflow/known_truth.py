"""How the finder does on a shortcut whose rows are known."""

from typing import Any

import numpy as np

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.finder.groups import group_order
from huaslim.finder.table import presence
from huaslim.workflow.find import findings_in
from huaslim.workflow.work import Work

_SAME_ROWS = 0.5  # the correlation from which a finding counts as the planted one


def recovery(work: Work, examples: Examples, mask: Array) -> dict[str, Any]:
    """The first group with a finding in much the same rows as the truth."""
    table = findings_in(work, examples)
    present, share = presence(table, examples), mask.mean()
    rates, together = present.mean(axis=0), (present.T @ mask) / len(mask)
    spread = np.sqrt(rates * (1 - rates) * share * (1 - share)).clip(1e-9)
    matches = table[(together - rates * share) / spread >= _SAME_ROWS]
    for place, name in enumerate(group_order(table), 1):
        if len(own := matches[matches["group"] == name]):
            return {"place": place, **own[["group", "family", "verdict"]].iloc[0].to_dict()}
    return {"place": None, "group": "", "family": "", "verdict": "not found"}
