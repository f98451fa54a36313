"""Parquet files, data frames, and data sets of the Hugging Face Hub."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import IO, Any

from huaslim.core.messages import HuaslimError, is_disk_full
from huaslim.data.readers.table import Table, check_size, from_columns, from_texts

HUB_NAME = re.compile(
    r"(?P<path>\w[\w.-]*/\w[\w.-]*)(/(?P<name>[\w.-]+))?(@(?P<revision>[\w.-]+))?(:(?P<split>.+))?"
)
_MEASURED_ROWS = 256  # at a time: with the longest texts, a quarter of a gigabyte


def read_parquet(file: IO[bytes], name: str) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        stored = pq.ParquetFile(file)
        about = stored.metadata
        size = sum(about.row_group(each).total_byte_size for each in range(about.num_row_groups))
        check_size(name, size=size, rows=about.num_rows)
        _check_batches(name, stored.iter_batches(_MEASURED_ROWS))
        table = stored.read()
        columns = _cells(table)
        described = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise HuaslimError(
            f"{name} is a damaged or cut-short Parquet file. Copy it again."
        ) from None
    return _with_names(name, columns, described.get("info", {}).get("features") or {})


def read_arrow(frame: Any) -> Table:
    """Whatever has Arrow's stream interface, such as a Polars frame or one of its columns."""
    import pyarrow as pa

    stream = pa.chunked_array(frame)
    check_size("the frame", size=stream.nbytes, rows=len(stream))
    if not pa.types.is_struct(stream.type):
        return from_texts(stream.to_pylist())
    return from_columns("the frame", _cells(pa.Table.from_struct_array(stream)))


def _cells(table: Any) -> dict[str, list[Any]]:
    columns = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            columns[name] = column.to_pylist()
        except (OverflowError, ValueError):  # a date past 9999, which Python has no value for
            columns[name] = column.cast("string").to_pylist()
    return columns


def _check_batches(name: str, batches: Iterator[Any]) -> None:
    """Parquet stores a repeated value once, so its own figures can be far too low."""
    size = 0
    for batch in batches:
        size += batch.nbytes
        check_size(name, size=size)


def read_dataset(dataset: Any, name: str = "the Dataset") -> Table:
    share = len(dataset) / max(dataset.data.num_rows, 1)  # a selection keeps the whole table
    check_size(name, size=int(share * dataset.data.nbytes), rows=len(dataset))
    return _with_names(name, dataset.to_dict(), dataset.features.to_dict())


def read_hub(source: str) -> Table:
    """`OWNER/NAME[/CONFIG][@REVISION][:SPLIT]`."""
    import datasets  # takes seconds

    named = HUB_NAME.fullmatch(source)
    assert named
    wanted = named.groupdict()
    split = wanted.pop("split") or "train"
    name = source if named["split"] else f"{source}:{split}"
    try:
        builder = datasets.load_dataset_builder(**wanted)
        if known := (builder.info.splits or {}).get(split):
            check_size(name, size=known.num_bytes or 0, rows=known.num_examples or 0)
        builder.download_and_prepare()
        return read_dataset(builder.as_dataset(split), name)
    except Exception as error:  # each library underneath has its own exception types
        if isinstance(error, HuaslimError) or is_disk_full(error):
            raise
        reason = " ".join(str(error).split())[:300]
        raise HuaslimError(
            f"{source} is no file here, and the Hub did not give it as a data set ({reason}). "
            "Check the path, or the network and the form OWNER/NAME[/CONFIG][:SPLIT]."
        ) from error


def _with_names(name: str, columns: dict[str, list[Any]], features: Mapping[str, Any]) -> Table:
    for column in columns.keys() & features.keys():
        columns[column] = [_named(cell, features[column]) for cell in columns[column]]
    return from_columns(name, columns)


def _named(cell: Any, feature: Any) -> Any:
    if isinstance(cell, list):
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
        return [_named(item, inner) for item in cell]
    if isinstance(cell, int) and isinstance(feature, Mapping) and (names := feature.get("names")):
        return None if cell < 0 else names[cell] if cell < len(names) else cell
    return cell
