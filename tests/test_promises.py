"""What a release offered keeps working, and what it stored keeps opening.

tests/released has each stored format, and the commands and the program of the release's docs.
"""

import json
import runpy
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from shop import shop, tag_only
from toys import embed

import huaslim
from huaslim.cli.arguments import build_parser
from huaslim.core.artifacts import read_artifact
from huaslim.findings.marks import Marks
from huaslim.findings.table import as_table, load_findings
from huaslim.models.vectors import Embedder
from huaslim.pipeline.parameters import Parameters

RELEASED = Path(__file__).with_name("released")
STORED = RELEASED / "format-1"
LATER = RELEASED / "e9fa590"
ANSWERS = json.loads((LATER / "answers.json").read_text())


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
    shortcuts = as_table(load_findings(STORED / "audit" / "shortcuts.parquet"))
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


def test_audits_of_e9fa590_give_the_same_answers():
    def several(texts):
        return [
            [y] + ["kettle"] * ("kettle" in t) for t, y in zip(texts, tag_only(texts), strict=True)
        ]

    each = huaslim.check(several, LATER / "labels", unseen=True).to_dict()["labels"]
    marked = huaslim.check(tag_only, LATER / "marked", unseen=True).to_dict()
    for found, then in [
        (marked, ANSWERS["marked"]),
        *((each[y], ANSWERS["labels"][y]) for y in each),
    ]:
        assert (found["status"], found["accuracy"]) == (then["status"], then["accuracy"])
        drops = {
            f"{test['group']}: {test['edit']}": test["drop"]["value"] for test in found["tests"]
        }
        assert {name: drops[name] for name in then["drops"]} == pytest.approx(then["drops"])
    assert (
        huaslim.estimate(LATER / "labelled.csv", LATER / "marked").accuracy == ANSWERS["estimate"]
    )


@pytest.mark.parametrize("name", ["marked", "labels", "private"])
def test_audits_of_e9fa590_clean_as_they_did(name, monkeypatch):
    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
    rows = huaslim.clean(LATER / ("several.csv" if name == "labels" else "train.csv"), LATER / name)
    then = pd.read_csv(LATER / f"{name}-cleaned.csv", keep_default_na=False)
    assert rows.head(len(then)).to_dict("list") == then.to_dict("list")
