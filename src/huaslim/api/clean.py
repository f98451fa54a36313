"""`huaslim clean`: the user's rows with the shortcuts made useless, for any training code."""

from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.audits.saved import load_audits, marks_for
from huaslim.cleaning.rows import Cleaning, clean_rows
from huaslim.core.messages import HuaslimError
from huaslim.data.layout import Layout, Sampling
from huaslim.data.readers.sources import Source


def clean(
    data: Source,
    audit: str | Path,
    *,
    how: str = "remove",
    marks: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Every row and column of `data`, in order, with `weight` and `changed`.

    The shortcuts of the audit in the folder `audit` are taken out of the texts or, with
    `how="spread"`, dealt out anew to rows of every label. `weight` undoes what no edit can.
    """
    return cleaning(data, audit, how=how, marks=marks, **options).frame


def cleaning(
    data: Source,
    audit: str | Path,
    *,
    how: str = "remove",
    marks: str | Path | None = None,
    seed: int = 0,
    **layout: Any,
) -> Cleaning:
    if how not in ("remove", "spread"):
        raise HuaslimError(f"how is {how!r}. Choose remove or spread.")
    seed, audits = Sampling.parse({"seed": seed}).seed, load_audits(audit)
    return clean_rows(data, audits, marks_for(audits, marks), Layout.parse(layout), how, seed)
