"""A source past a limit is refused before it is in memory."""

import gzip
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from huaslim import HuaslimError, inspect

CAPPED = """
import resource, sys
from huaslim.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (300_000_000,) * 2)
main(["inspect", sys.argv[1]])
"""
ROW = b"some words " * 40 + b",x\n"
LABELLED = b"".join(b"some words of a row,%d\n" % n for n in range(200_000))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize(
    ("block", "copies", "limit"),
    [
        (ROW * 100_000, 50, "2,000,000,000 bytes"),
        (b"a,x\n" * 5_000_000, 60, "20,000,000 rows"),
        (b"a" * 30_000_000, 30, "12,000,000 bytes in a cell"),
        (LABELLED, 80, "1,000 labels"),
    ],
    ids=["size", "rows", "cell", "labels"],
)
def test_a_small_archive_cannot_fill_the_memory(block, copies, limit, saved):
    path = saved(gzip.compress(b"text,label\n") + gzip.compress(block, 1) * copies, "data.csv.gz")
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True)
    assert (done.returncode, f"past the limit of {limit}" in done.stderr) == (2, True), done.stderr


def test_parquet_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("huaslim.data.readers.table.MAX_BYTES", 1_000_000)
    table = pa.table({"text": ["word " * 200] * 5_000, "label": ["x"] * 5_000})
    pq.write_table(table, tmp_path / "data.parquet")
    assert (tmp_path / "data.parquet").stat().st_size < 20_000
    with pytest.raises(HuaslimError, match="1,000,000 bytes"):
        inspect(tmp_path / "data.parquet")


def test_a_key_for_each_row_is_refused(saved, monkeypatch):
    monkeypatch.setattr("huaslim.data.readers.table.MAX_COLUMNS", 50)
    with pytest.raises(HuaslimError, match="50 columns"):
        inspect(saved("".join(f'{{"key{n}": 1}}\n' for n in range(60)), "data.jsonl"))
