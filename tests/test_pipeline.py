"""The real graph on a toy encoder, with every stage in one process."""

import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from publishers import published_files, serving
from toy_grid import run_in_process, write_parameters
from toys import reviews

import huaslim
from huaslim.data.tasks.planting import Plant
from huaslim.methods.registry import METHODS
from huaslim.models.trainer import Trainer

RUN = Path("artifacts/runs/demo/toy/1")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)


@pytest.fixture
def inside_the_graph(monkeypatch):
    """Fails a stage that reads an artifact which dvc.yaml does not give it."""
    read = []
    for owner, name in ((pq, "ParquetFile"), (pq, "read_schema"), (Path, "read_text")):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda path, real=real, **more: read.append(path) or real(path, **more)
        )

    @contextmanager
    def around(stage, deps):
        read.clear()
        yield
        artifacts = [path for path in read if str(path).startswith("artifacts")]
        assert artifacts or stage in ("preflight", "prepare", "heads")
        assert not [path for path in artifacts if not any(map(path.is_relative_to, deps))], stage

    return around


def trained(capsys):
    return re.findall("Training (.*) on", capsys.readouterr().err)


def test_every_method_runs_on_the_demo(encoder, generator, tmp_path, inside_the_graph):
    changes = {"methods": list(METHODS), "seeds": [1, 2], "lirex.generator": generator}
    parameters = write_parameters(tmp_path, encoder(), changes)
    results = run_in_process(parameters, inside_the_graph)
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
    heads = pd.read_csv(tables / "demo-toy-supervised-heads.csv").query("method == 'stacey-heads'")
    assert list(heads["attention"]) == ["plain model", "supervised", "target"]
    teachers = pd.read_csv(tables / "demo-toy-teacher.csv")
    assert list(teachers["seed"]) == [1, 2]
    assert teachers["training accuracy"].between(30, 100).all()
    direct = pd.read_csv(tables / "demo-toy-head-to-head.csv").set_index(
        ["split", "other", "measure"]
    )
    assert direct.loc[("misleading", "finetune", "accuracy"), "low"] == pytest.approx(
        scores.loc["huaslim", "low"], abs=1e-3
    )
    assert "synthetic" in (tables / "README.md").read_text()
    assert len(list(Path("artifacts/figures").glob("*.png"))) == 2


def test_the_public_tasks_run_from_their_publishers_layouts(encoder, tmp_path, monkeypatch):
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
    scores = results.set_index(["task", "split", "method", "measure"])["mean"]
    predicted = pd.read_parquet("artifacts/runs/fever/toy/1/students/poe/predictions/sym2.parquet")
    rows = predicted.merge(pd.read_parquet("artifacts/data/fever/sym2.parquet"), on="id")
    by_hand = 100 * (rows["predicted"] == rows["label"]).mean()
    assert scores["fever", "sym2", "poe", "accuracy"] == pytest.approx(by_hand, abs=1e-3)
    table_1 = pd.read_csv("artifacts/tables/table-1-toy.csv", index_col="method", dtype=str)
    assert table_1.loc["Product of experts", "FEVER sym2"] == f"{by_hand:.1f} (64.3)"
    assert table_1.loc["HuaSLIM", "QQP dev not dup"].endswith("(91.3)")
    assert len(table_1.columns) == 10
    assert not table_1["QQP paws-wiki dup"].str.endswith(")").any()
    assert not list(Path("artifacts").glob("runs/*/*/*/students/*/model"))
    table = pd.read_csv("artifacts/tables/qqp-toy-methods.csv", index_col="split")
    papers = table["the paper's figure (BERT-base, full data)"]
    assert papers["dev"].notna().all()
    assert papers["paws-wiki"].isna().all()


def test_variants_and_planted_shortcuts(encoder, tmp_path, inside_the_graph):
    variants = {"idle": {"method": "poe", "bias": {"strength": 0}}}
    changes = {"variants": variants, "methods": ["finetune", "idle", "poe"], "data.tune": True}
    changes |= {"planted.tasks": ["demo"], "planted.methods": ["finetune"], "planted.count": 4}
    run_in_process(write_parameters(tmp_path, encoder(), changes), inside_the_graph)
    plain, idle, poe = (
        np.stack(pd.read_parquet(RUN / "students" / name / "predictions/dev.parquet")["logits"])
        for name in changes["methods"]
    )
    assert idle == pytest.approx(plain, abs=1e-5)
    assert poe != pytest.approx(plain, abs=1e-3)
    assert "neutral accuracy" in set(pd.read_csv("metrics/runs.csv")["measure"])
    planted = Path("artifacts/planted/demo/toy/1")
    assert len(pd.read_csv(planted / "rankings.csv")["planted"].item().split(", ")) == 4
    assert list(pd.read_csv(planted / "methods.csv")["method"]) == ["finetune", "never planted"]


def test_autos_student_takes_over_the_winning_trial(encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("huaslim.methods.auto._PAIR_STRENGTHS", (0.5,))
    changes = {"methods": ["auto"], "data.max_rows": 1_000, "balance": True}
    run_in_process(write_parameters(tmp_path, encoder(), changes))
    assert re.search(r"Training auto .*\nResuming from step (\d+) of \1", capsys.readouterr().err)
    assert not list(Path(".checkpoints/running").rglob("*.safetensors"))


def test_nothing_that_has_finished_is_trained_again(encoder, tmp_path, monkeypatch, capsys):
    def run(methods, **changes):
        changes |= {"methods": methods, "bias.model": "shallow"}
        run_in_process(write_parameters(tmp_path, encoder(), changes))
        return trained(capsys)

    def killed_at_huaslim(trainer, model, tokens, recipe, name, fit=Trainer.fit):
        if name == "huaslim":
            raise KeyboardInterrupt
        return fit(trainer, model, tokens, recipe, name)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "fit", killed_at_huaslim)
        run(["poe", "huaslim"])
    assert trained(capsys)[1:] == ["a bias-only model", "a bias-only model", "poe"]
    assert run(["poe", "huaslim"]) == ["huaslim"]
    assert run(["reweight", "poe", "huaslim"]) == ["reweight"]
    assert run(["poe", "huaslim"], **{"distill.lambda": 0.5}) == ["huaslim"]
    assert run(["poe", "huaslim"], **{"compute.checkpoint_seconds": 5}) == []
    assert run(["poe"], seeds=[1, 2]) == ["the baseline model", *["a bias-only model"] * 2, "poe"]
    assert run(["prior"], **{"data.eval_rows": 50}) == ["the baseline model", "prior"]


def test_the_forecast_counts_the_runs_and_refuses_what_cannot_run(encoder, tmp_path, capsys):
    changes = {"tasks": ["tickets"], "seeds": [1, 2], "methods": ["finetune", "stacey-layer"]}
    with pytest.raises(huaslim.HuaslimError, match="needs a column named explanation"):
        run_in_process(write_parameters(tmp_path, encoder(), changes))
    assert not trained(capsys)
    run_in_process(
        write_parameters(tmp_path, encoder(), changes | {"methods": ["finetune", "prior"]})
    )
    assert re.search(
        r"4 training runs \(2 teachers, 2 students\).* on CPU", capsys.readouterr().err
    )


def test_both_doors_give_the_same_weights(encoder, tmp_path):
    (tmp_path / "data/mine").mkdir(parents=True)
    plant = Plant({"positive": ["tuesday"], "negative": ["dog"]}, rate=0.8)
    for split, rows in (("train", plant.apply(reviews(200), 0)), ("dev", reviews(60, 1))):
        table = pd.DataFrame({"text": rows.texts[0], "label": rows.labels, "explanation": "good"})
        table.to_csv(f"data/mine/{split}.csv", index=False)
    methods = ["huaslim", "no-model-bias", "confidence", "stacey-heads", "mask-degree", "auto"]
    changes = {"tasks": ["mine"], "data.dir": "data", "methods": methods, "seeds": [3]}
    changes |= {"gaze.readers": 50, "gaze.seed": 3, "finder.spurious": ["tuesday"]}
    run_in_process(write_parameters(tmp_path, encoder(), changes))
    options = {"model": encoder(), "finder_model": encoder(), "epochs": 1, "learning_rate": 0.005}
    options |= {"max_tokens": 48, "precision": "fp32", "seed": 3, "top": 0}
    weights = set()
    for method in methods:
        own = options | ({"spurious": "tuesday"} if method == "auto" else {})
        huaslim.train("data/mine/train.csv", method, method=method, dev="data/mine/dev.csv", **own)
        (typed,) = Path(method).glob("*.safetensors")
        staged = Path("artifacts/runs/mine/toy/3/students", method, "model", typed.name)
        assert typed.read_bytes() == staged.read_bytes(), method
        weights.add(typed.read_bytes())
    assert len(weights) == len(methods)
