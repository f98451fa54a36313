"""A user's rows as a DataFrame, with our columns added."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from huaslim.data.readers.sources import Source
from huaslim.data.readers.table import Table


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
