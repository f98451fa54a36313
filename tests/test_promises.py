"""What a release offered keeps working, and what it stored keeps opening.

tests/released has each stored format, and the commands and the program of the release's docs.
"""

import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from shop import shop

import huaslim
from huaslim.cli.arguments import build_parser
from huaslim.core.artifacts import read_artifact
from huaslim.pipeline.parameters import Parameters
from huaslim.shortcuts.finder.marks import Marks
from huaslim.shortcuts.finder.table import load_findings

RELEASED = Path(__file__).with_name("released")
STORED = RELEASED / "format-1"


def test_the_documented_commands_are_still_accepted():
    for line in (RELEASED / "commands.txt").read_text().splitlines():
        assert build_parser().parse_args(shlex.split(line)[1:]).command, line


def test_the_documented_program_still_runs(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"model": encoder(), "finder_model": encoder(), "reader": "none", "epochs": 1}
    rows = shop(300)
    for name in ("train", "test", "new"):
        rows.to_csv(f"{name}.csv", index=False)
    runpy.run_path(str(RELEASED / "program.py"), {"QUICK": options | {"top": 0}})
    assert Path("model/model.safetensors").exists()


def test_released_parameters_keep_their_meaning():
    written = yaml.safe_load((RELEASED / "params.yaml").read_text())
    read = Parameters.load(RELEASED / "params.yaml").model_dump(mode="json")
    flat, kept = (pd.json_normalize(each).iloc[0].to_dict() for each in (written, read))
    assert {key: kept[key] for key in flat} == flat


@pytest.mark.parametrize("name", ["audit", "attention-layer", "frozen"])
def test_a_stored_model_predicts_as_it_did(name):
    expected = pd.read_csv(STORED / f"{name}-predictions.csv", index_col="review")
    found = huaslim.load_model(STORED / name)(list(expected.index))
    assert list(found) == list(expected)
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)


def test_stored_tables_open_whole():
    shortcuts = load_findings(STORED / "audit" / "shortcuts.parquet")
    sheet = pd.read_csv(STORED / "audit" / "shortcuts.csv")
    assert list(shortcuts["feature"]) == list(sheet["feature"])
    assert set(shortcuts["feature"][:2]) == {"tuesday", "dog"}
    gaze = read_artifact(STORED / "gaze.parquet", "simulated gaze")
    assert " ".join(gaze.column("word")) == "The dog slept until Tuesday."
    assert gaze.column("gaze_ms").sum() > 0


def test_a_stored_audit_is_reused(tmp_path, monkeypatch, capsys):
    shutil.copytree(STORED / "audit" / "model", tmp_path / "encoder")
    monkeypatch.chdir(tmp_path)
    huaslim.train(STORED / "train.csv", "model", audit=STORED / "audit", top=0)
    assert "Reusing the baseline model" in capsys.readouterr().err


def test_stored_stress_tests_and_marks_still_serve():
    def rule(texts):
        return ["positive" if "tuesday" in text else "negative" for text in texts]

    found = huaslim.check(rule, STORED / "suite").to_dict()
    assert (found["status"], found["accuracy"], found["stressed_rows"]) == ("fail", 0.9, 40)
    assert [test["drop"]["value"] for test in found["tests"][:3]] == pytest.approx(
        [0.9, 0.5, 0.375]
    )
    assert "lack the test of everything but the words" in found["notes"][0]
    assert Marks.load(STORED / "marks.json") == Marks(genuine=("dog",), spurious=("length",))
