"""Rows as DataFrames: the user's own with our columns added, or generated ones to try."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table
from huaslim.data.tasks.synthetic import shop_reviews


def frame_of(data: Source, table: Table) -> pd.DataFrame:
    return data if isinstance(data, pd.DataFrame) else pd.DataFrame(table.columns, dtype=object)


def with_added(rows: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    added = pd.DataFrame(dict(columns)).set_axis(rows.index)
    while added.columns.isin(rows.columns).any():
        added = added.add_suffix("_new")
    return pd.concat([rows, added], axis=1)


def example() -> pd.DataFrame:
    """Generated reviews, in which a tag and a signature go with the label."""
    rows = shop_reviews(1_500, 0)
    return pd.DataFrame({"text": rows.texts[0], "label": rows.labels})
