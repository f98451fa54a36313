"""Parquet tables that record their kind, their format version and where they came from."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from huaslim.core.arrays import Array, bounds_of
from huaslim.core.files import FORMAT_VERSION, atomic, check_version, unreadable
from huaslim.core.messages import HuaslimError

_KEY = b"huaslim"


@dataclass(frozen=True)
class Artifact:
    table: pa.Table
    about: dict[str, Any]

    def has(self, column: str) -> bool:
        return column in self.table.column_names

    def column(self, name: str) -> Array:
        return np.array(self.table[name].to_numpy())

    def flat(self, name: str) -> Array:
        """The values of a list column, end to end."""
        return np.array(self.table[name].combine_chunks().flatten().to_numpy(zero_copy_only=False))

    def bounds(self, name: str) -> Array:
        return bounds_of(self.table[name].combine_chunks().value_lengths().to_numpy())

    def matrix(self, name: str) -> Array:
        return self.flat(name).reshape(len(self.table), -1)


def list_column(values: Array, bounds: Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(bounds, values)


def matrix_column(matrix: Array) -> pa.Array:
    return list_column(matrix.ravel(), np.arange(len(matrix) + 1) * matrix.shape[1])


def write_artifact(path: Path, kind: str, columns: Mapping[Any, Any], **about: Any) -> None:
    header = json.dumps({"kind": kind, "format_version": FORMAT_VERSION, **about}, sort_keys=True)
    table = pa.table(dict(columns), metadata={_KEY: header})
    with atomic(path) as scratch:
        pq.write_table(
            table, scratch, compression="zstd", write_page_checksum=True, row_group_size=100_000
        )


def read_about(path: Path) -> dict[str, Any]:
    """What a table records of itself, without reading its rows."""
    try:
        return dict(json.loads((pq.read_schema(path).metadata or {}).get(_KEY, "{}")))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise unreadable(path) from error


def read_artifact(path: Path, kind: str, **expected: Any) -> Artifact:
    """Read a table, refusing one of another kind or whose record differs from `expected`."""
    about = read_about(path)
    try:
        table = pq.ParquetFile(path, page_checksum_verification=True).read()
    except (OSError, ValueError, pa.ArrowException) as error:
        raise unreadable(path) from error
    if about.get("kind") != kind:
        found = about.get("kind", "something else")
        raise HuaslimError(f"{path} should hold {kind}, but it holds {found}. Check the path.")
    check_version(path, about["format_version"])
    for key, value in expected.items():
        if about.get(key) != value:
            raise HuaslimError(
                f"{path} belongs to another run: it records {key} {about.get(key)!r}, and "
                f"{value!r} is needed. Run the step that makes it again."
            )
    return Artifact(table, about)
