"""Rows as DataFrames: the user's own with our columns added, or generated ones to try."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from huaslim.api.options import SeededLayout
from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.tasks.synthetic import later_reviews, shop_reviews


def frame_of(data: Source, table: Table) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    return pd.DataFrame(
        table.columns, data.index if isinstance(data, pd.Series) else None, dtype=object
    )


def with_added(rows: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    added = pd.DataFrame(dict(columns)).set_axis(rows.index)
    while added.columns.isin(rows.columns).any():
        added = added.add_suffix("_new")
    return pd.concat([rows, added], axis=1)


def example(*, later: bool = False, seed: int = 0) -> pd.DataFrame:
    """Generated reviews, in which a tag and a signature go with the label.

    The `later` ones are worded otherwise, and the tag means nothing. Their labels are in `answer`,
    which `--new` does not read.
    """
    rows = (later_reviews if later else shop_reviews)(
        1_500, SeededLayout.parse({"seed": seed}).seed
    )
    return pd.DataFrame({"text": rows.texts[0], "answer" if later else "label": rows.labels})
