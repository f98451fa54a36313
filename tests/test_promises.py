"""What a release offered keeps working, and what it stored keeps opening.

Add to tests/released when the surface grows or a format changes. Never change what is there.
"""

import argparse
import dataclasses
import inspect
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

import huaslim
from huaslim.cli.arguments import build_parser
from huaslim.commands.options import GazeOptions, Options
from huaslim.core.artifacts import read_artifact
from huaslim.experiments.parameters import Parameters
from huaslim.finder.marks import Marks
from huaslim.finder.table import load_findings
from huaslim.methods.registry import METHODS

RELEASED = Path(__file__).with_name("released")
STORED = RELEASED / "format-1"


def surface():
    def arguments(function):
        own = inspect.signature(function).parameters.values()
        return [
            each.name if each.kind == each.KEYWORD_ONLY else f"{place}:{each.name}"
            for place, each in enumerate(own)
            if each.kind != each.VAR_KEYWORD
        ]

    def attributes(function):
        result = inspect.signature(function).return_annotation
        fields = dataclasses.fields(result) if dataclasses.is_dataclass(result) else ()
        return [*dir(result), *(field.name for field in fields)]

    (commands,) = (
        action.choices
        for action in build_parser()._actions
        if isinstance(action, argparse._SubParsersAction)
    )
    functions = [name for name in huaslim.__all__ if name != "HuaslimError"]
    return {
        "names": huaslim.__all__,
        "options": [*(Options.model_fields | GazeOptions.model_fields)],
        "methods": list(METHODS),
        **{f"huaslim.{name}": arguments(getattr(huaslim, name)) for name in functions},
        **{f"huaslim.{name}()": attributes(getattr(huaslim, name)) for name in functions},
        **{f"huaslim {name}": [*own._option_string_actions] for name, own in commands.items()},
    }


def test_the_public_surface_only_grows():
    now = surface()
    for place, promised in json.loads((RELEASED / "surface.json").read_text()).items():
        assert set(promised.split()) <= set(now[place]), place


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
    assert "Reusing the plain model" in capsys.readouterr().err


def test_stored_stress_tests_and_marks_still_serve():
    def rule(texts):
        return ["positive" if "tuesday" in text else "negative" for text in texts]

    found = huaslim.check(rule, STORED / "suite").to_dict()
    assert (found["status"], found["accuracy"], found["stressed_rows"]) == ("fail", 0.9, 40)
    assert [test["drop"]["value"] for test in found["tests"][:3]] == pytest.approx(
        [0.9, 0.5, 0.375]
    )
    assert Marks.load(STORED / "marks.json") == Marks(genuine=("dog",), spurious=("length",))
