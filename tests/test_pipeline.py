"""The real graph on a toy encoder, with every stage in one process."""

import re
from importlib import import_module
from itertools import product
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from imports import ROOT
from publishers import published_files, serving
from toy_grid import write_parameters

from huaslim.methods.registry import METHODS
from stages._layout import Cell


def run_in_process(parameters):
    """Every stage of dvc.yaml in its order, without the cost of a process for each."""
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items():
        keys = [value.strip("${}") for value in stage.get("matrix", {}).values()]
        axes = [map(str, attrgetter(key)(parameters)) for key in keys]
        for place in product(*axes, *[[str(parameters.seeds[0])]] * (name == "report")):
            import_module(f"stages.{name}").main(Cell(*place))
    return pd.read_csv("metrics/results.csv")


def test_every_method_runs_on_the_demo(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = run_in_process(
        write_parameters(tmp_path, encoder(), {"methods": list(METHODS), "seeds": [1, 2]})
    )
    scores = results.query("split == 'misleading' and measure == 'accuracy'").set_index("method")
    assert list(scores.index) == list(METHODS)
    assert (scores["n"] == 2).all()
    assert scores.loc[["poe", "shuffled-beta"], "reference"].tolist() == ["finetune", "huaslim"]
    tables = Path("artifacts/tables")
    for name in (
        "methods",
        "ablations",
        "controls",
        "masking",
        "stacey",
        "top-tokens",
        "share-masked",
    ):
        assert len(pd.read_csv(tables / f"demo-toy-{name}.csv")) >= 6
        assert r"\begin{tabular}" in (tables / f"demo-toy-{name}.tex").read_text()
    shares = pd.read_csv(tables / "demo-toy-attention-by-part-of-speech.csv", index_col=0)
    assert shares.sum(axis=1).tolist() == pytest.approx([100] * len(METHODS), abs=0.5)
    assert "synthetic" in (tables / "README.md").read_text()
    assert len(list(Path("artifacts/figures").glob("*.png"))) == 2


def test_the_public_tasks_run_from_their_publishers_layouts(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving(published_files()) as (address, _):
        changes = {
            "tasks": ["mnli", "fever", "qqp", "esnli"],
            "methods": ["finetune", "poe", "huaslim"],
        }
        changes |= {"data.mirror": address, "student.keep_weights": False}
        results = run_in_process(write_parameters(tmp_path, encoder("roberta"), changes))
    assert results.groupby("task")["split"].nunique().to_dict() == {
        "mnli": 3,
        "fever": 3,
        "qqp": 2,
        "esnli": 7,
    }
    assert results["mean"].between(0, 100).all()
    assert not list(Path("artifacts").glob("runs/*/*/*/students/*/model"))
    table = pd.read_csv("artifacts/tables/qqp-toy-methods.csv", index_col="split")
    papers = table["the paper's figure (BERT-base, full data)"]
    assert papers["dev"].notna().all()
    assert papers["paws-wiki"].isna().all()


def test_variants_and_planted_shortcuts(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variants = {"idle": {"method": "poe", "bias": {"strength": 0}}}
    changes = {"variants": variants, "methods": ["finetune", "idle", "poe"], "data.tune": True}
    changes |= {"planted.tasks": ["demo"], "planted.methods": ["finetune"], "planted.count": 4}
    run_in_process(write_parameters(tmp_path, encoder(), changes))
    plain, idle, poe = (
        np.stack(pd.read_parquet(Cell("demo", "toy", "1", name).predictions("dev"))["logits"])
        for name in changes["methods"]
    )
    assert idle == pytest.approx(plain, abs=1e-5)
    assert poe != pytest.approx(plain, abs=1e-3)
    assert "neutral accuracy" in set(pd.read_csv("metrics/runs.csv")["measure"])
    planted = Cell("demo", "toy", "1").planted
    assert len(pd.read_csv(planted / "rankings.csv")["planted"].item().split(", ")) == 4
    assert list(pd.read_csv(planted / "methods.csv")["method"]) == ["finetune", "never planted"]


def test_autos_student_takes_over_the_winning_trial(encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huaslim.preparation.strength.best_strength", lambda *_: 0.5)
    changes = {"methods": ["auto"], "data.max_rows": 1_000, "balance": True}
    run_in_process(write_parameters(tmp_path, encoder(), changes))
    assert re.search(r"Training auto .*\nResuming from step (\d+) of \1", capsys.readouterr().err)
    assert not list(Path(".checkpoints").rglob("*.safetensors"))
