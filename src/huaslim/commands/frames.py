"""The user's rows as they gave them, with columns of ours after theirs."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from huaslim.readers.sources import Source
from huaslim.readers.table import Table


def frame_of(data: Source, table: Table) -> pd.DataFrame:
    return data if isinstance(data, pd.DataFrame) else pd.DataFrame(table.columns, dtype=object)


def with_added(rows: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    added = pd.DataFrame(dict(columns)).set_axis(rows.index)
    while added.columns.isin(rows.columns).any():
        added = added.add_suffix("_new")
    return pd.concat([rows, added], axis=1)
