"""Nothing of the user's is lost, and what is written reads back unchanged."""

import csv
import json
import os
import shutil
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from checkout import ROOT
from hypothesis import example, given
from hypothesis import strategies as st

import huaslim
from huaslim.data.layout import Layout
from huaslim.data.readers.sources import read_table
from huaslim.output.folders import output_folder
from huaslim.output.sheets import is_formula, write_csv, write_workbook


@pytest.fixture
def audit(small_audit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(small_audit.parent / "train.csv", tmp_path)
    return shutil.copytree(small_audit, tmp_path / "A")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write(out, *names):
    with output_folder(out, force=True) as draft:
        for name in names:
            (draft.folder / name).parent.mkdir(exist_ok=True)
            (draft.folder / name).write_text("ours")


def test_a_users_files_outlive_another_audit(audit, quick, run):
    (audit / "model" / "notes.txt").write_text("mine")
    (audit / "challenge.csv").write_text("my corrections")
    run("audit", "train.csv", "--out", "A", "--force", *quick)
    assert (audit / "model" / "notes.txt").read_text() == "mine"
    assert [path.read_text() for path in audit.rglob("*.old*")] == ["my corrections"]


def test_the_first_releases_manifest_owns_only_what_it_wrote(tmp_path):
    out = shutil.copytree(ROOT / "tests/released/format-1/audit", tmp_path / "A")
    (out / "model" / "notes.txt").write_text("mine")
    write(out, "report.html")
    assert {path.name for path in contents(out)} == {"huaslim.json", "report.html", "notes.txt"}


@pytest.mark.parametrize("mine", ['{"files": ["notes.txt"]}', "[1]", "not JSON"])
def test_someone_elses_file_with_the_manifests_name_is_kept(mine, tmp_path):
    (tmp_path / "huaslim.json").write_text(mine)
    (tmp_path / "notes.txt").write_text("notes")
    write(tmp_path, "result")
    assert (tmp_path / "huaslim.json.old1").read_text() == mine
    assert (tmp_path / "notes.txt").read_text() == "notes"


def test_neither_a_link_nor_a_manifest_leads_out_of_the_folder(saved, tmp_path):
    mine = saved("ours", "elsewhere/config.json")
    files = ["model", "../elsewhere/config.json", str(mine)]
    saved(json.dumps({"format_version": 1, "files": files}), "A/huaslim.json")
    (tmp_path / "A" / "model").symlink_to(mine.parent)
    inode = mine.stat().st_ino
    write(tmp_path / "A", "model/config.json")
    assert mine.stat().st_ino == inode
    assert (tmp_path / "A" / "model.old1").is_symlink()


@pytest.mark.parametrize(
    "command",
    [
        "audit A/model/train.csv --out A",
        "audit train.csv --dev A/challenge.csv --out A",
        "audit train.csv --dev link.csv --out A/model/..",
        "audit train.csv --spurious A/shortcuts.csv --out A",
        "audit train.csv --finder-model A/model --out A",
        "audit B/challenge.csv --out B",
        "gaze train.csv --out train.csv",
        "predict A train.csv --out A/../train.csv",
        "predict A train.csv --out hard.csv",
        "predict A train.csv --out new/../train.csv",
        "audit B/challenge.csv --out new/../B",
        "predict A link.csv --out A/challenge.csv",
        "predict A train.csv --out A/shortcuts.csv",
    ],
)
def test_an_output_never_replaces_an_input(command, audit, refusal, tmp_path):
    (tmp_path / "B").mkdir()
    for copy in ("A/model/train.csv", "B/challenge.csv"):
        shutil.copy("train.csv", copy)
    os.link("train.csv", "hard.csv")
    (tmp_path / "link.csv").symlink_to("A/challenge.csv")
    before = contents(tmp_path)
    assert "is an input" in refusal(*command.split(), "--force")
    assert contents(tmp_path) == before


def test_force_replaces_an_earlier_table_and_keeps_any_other_file(audit, run, saved, tmp_path):
    saved("text,predicted_label\nmy own,x\n", "out.csv")
    for _ in range(2):
        run("predict", "A", "train.csv", "--out", "out.csv", "--force")
    assert [path.read_text() for path in tmp_path.glob("*.old*")] == [
        "text,predicted_label\nmy own,x\n"
    ]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_predictions_read_back_unchanged(suffix, audit, run, saved):
    texts = ["great\r=1+1", "@sam é 好", "'=1", "007", 'a\t"b"', "_x000D_\x07", "great \ud83d"]
    path = saved("".join(f"{json.dumps({'text': text})}\n" for text in texts), "in.jsonl")
    run("predict", "A", path, "--out", f"out{suffix}")
    found = huaslim.inspect(f"out{suffix}", label="predicted_label").examples
    assert [row["text_a"] for row in found] == ["great\n=1+1", *texts[1:-1], "great ?"]
    assert {row["label"] for row in found} <= {"+ve", "-ve"}


def test_a_spreadsheet_finds_text_and_no_formula(tmp_path):
    rows = [["text_a", "n"], ["great\r=1+1", 1.5], ["=A1", 2], ["007", None], ["é", 3]]
    write_csv(tmp_path / "a.csv", rows)
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[0] for row in csv.reader(file)]
    assert cells == ["text_a", "great\r=1+1", "'=A1", "007", "é"]
    write_workbook(tmp_path / "a.xlsx", rows)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in (sheet["A3"], sheet["A4"], sheet["B2"])] == [
        ("=A1", "s"),
        ("007", "s"),
        (1.5, "n"),
    ]


CELLS = st.text("'\"=+-@,;\t\n a1é", min_size=1).map(str.strip).filter(bool)


@given(st.lists(CELLS, min_size=1, max_size=5), st.sampled_from(",\t"))
@example(["''=a", "'a", "-1"], ",")
def test_any_text_survives_being_written(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("written") / "data.csv"
    write_csv(path, [("text_a", "label"), *((text, "kept") for text in texts)], separator)
    assert read_table(path, Layout()).text("text_a") == texts
    assert not pd.read_csv(path, sep=separator, dtype=str)["text_a"].map(is_formula).any()


def test_the_apostrophes_of_other_files_stay(saved):
    assert huaslim.inspect(saved("text,label\n'@ann hi',x\n")).examples[0]["text_a"] == "'@ann hi'"


def test_an_audits_challenge_set_can_be_scored(small_audit):
    assert "'-ve" in (small_audit / "challenge.csv").read_text()
    assert huaslim.evaluate(small_audit, small_audit / "challenge.csv").scores["rows"] > 3


def test_redirected_output_is_utf8_on_any_console(saved):
    command = [sys.executable, "-m", "huaslim", "inspect", saved("text,label\na,这\nb,é\n")]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "这" in subprocess.check_output(command, env=environment).decode()
