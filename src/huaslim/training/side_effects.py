"""What else changed from the control to the new model: by label, by group and by probe."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from huaslim.data.checks import SMALLEST_GROUP
from huaslim.report.wording import points
from huaslim.stress.assessment import Assessment
from huaslim.stress.status import StressResult
from huaslim.training.scoreboard import CONTROL, NEW

_NOTABLY = 0.05  # of a label's rows, or of a probe's


def what_got_worse(before: Assessment, after: Assessment) -> Iterator[str]:
    hits = pd.DataFrame({CONTROL: before.right, NEW: after.right})
    by_label = hits.groupby(np.array(after.rows.labels))
    for label, (old, new) in by_label.mean()[by_label.size() >= SMALLEST_GROUP].iterrows():
        if old - new >= _NOTABLY:
            shares = f"{new:.0%} of the held-out {label} rows"
            yield f"It is right on {shares}, and the control on {old:.0%}."
    earlier, unsettled = before.stress.by_group(), after.stress.to_mark
    more = [
        f"{name} ({100 * now.judged.value:.0f} points, against {100 * was.judged.value:.0f})"
        for name, now in after.stress.by_group().items()
        if (now.can_fail or (name in unsettled and not now.share))
        and (was := earlier.get(name))
        and now.judged.low > max(was.judged.value, 0)
    ]
    if more:
        yield f"It leans more than the control on {', '.join(more)}."
    for first, second in zip(before.probes, after.probes, strict=False):
        if second.rows_changed - first.rows_changed > max(_NOTABLY * second.rows, 1):
            yield (
                f"A change of {second.name} alters its answer in {second.rows_changed} of "
                f"{second.rows} rows, and the control's in {first.rows_changed}."
            )


def costs_before_and_after(before: StressResult, after: StressResult) -> pd.DataFrame:
    old, new = before.by_group(), after.by_group()
    rows = [
        [name, *(points(each[name].judged, "") for each in (old, new))]
        for name in old
        if name in new and not old[name].share
    ]
    return pd.DataFrame(rows, columns=["group", CONTROL, NEW])
