"""The real graph on a toy encoder, with every stage in one process."""

import inspect
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from checkout import ROOT
from publishers import published_files, serving
from toy_grid import run_in_process, write_parameters
from toys import reviews

import huaslim
from experiments import figure, forecast, planted, report
from huaslim.core.artifacts import read_about, write_artifact
from huaslim.core.settings import Settings
from huaslim.data.tasks.planting import Plant
from huaslim.methods.registry import METHODS
from huaslim.models.recipe import Recipe
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.targets import load_inputs
from stages import targets

ORDERED = ("auto", "jtt", "lirex", "interpoll")
RUN = Path("artifacts/runs/demo/toy/1")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)


def with_others_changed(stage, parameters):
    """Each setting that the stage does not declare gets a value that no stage could use."""

    def spoilt(section, prefix):
        copy = section.model_copy()
        for name, value in section:
            if isinstance(value, Settings) and not stage.reads(prefix + name):
                value = spoilt(value, f"{prefix}{name}.")
            elif not stage.reads(prefix + name) and name not in ("encoder", "checkpoint_seconds"):
                value = Undeclared()
            (vars(copy) if name in vars(copy) else copy.model_extra)[name] = value
        return copy

    spoiled = spoilt(parameters, "")
    if not stage.reads("encoder.toy"):
        vars(spoiled)["encoder"] = Undeclared()
    return spoiled


class Undeclared:
    def fail(self, *_):
        raise AssertionError("a stage read a setting that it does not declare")

    __getattr__ = __getitem__ = __iter__ = __bool__ = __eq__ = __contains__ = __str__ = fail


@pytest.fixture
def inside_the_graph(monkeypatch):
    """Fails a stage that reads an artifact or a setting, or calls code, that it does not declare.

    What has a checksum in the stage's file of targets counts as declared.
    """
    read, called = [], set()
    for owner, name in ((pq, "ParquetFile"), (pq, "read_schema"), (Path, "read_text")):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda path, real=real, **more: read.append(path) or real(path, **more)
        )

    def note(frame, event, _):
        called.add(frame.f_code)

    @contextmanager
    def around(stage, parameters):
        read.clear(), called.clear()
        tracer = sys.gettrace()
        sys.settrace(note)
        try:
            yield with_others_changed(stage, parameters)
        finally:
            sys.settrace(tracer)
        code = {Path(each.co_filename) for each in called if each.co_flags & inspect.CO_OPTIMIZED}
        used = {path.relative_to(ROOT) for path in code if path.is_relative_to(ROOT / "src")}
        used |= {path for path in read if str(path).startswith("artifacts")}
        declared = [*stage.deps, *(out for out in stage.outs if isinstance(out, str))]
        row = stage.arguments[-1] if stage.arguments else ""
        if stage.name in (
            "gaze",
            "rank",
        ):  # they ask `auto` what it needs, which is nothing of theirs
            declared += ["src/huaslim/debiasing"]
        if stage.name in ("student", "evaluate") and row in ("focal", "lirex"):
            declared += ["src/huaslim/methods", "src/huaslim/data", RUN / "teacher"]
        if not (stage.name == "student" and row in ORDERED):
            assert used
            assert not [p for p in used if not any(map(p.is_relative_to, declared))], stage.name

    return around


def trained(capsys):
    return re.findall("Training (.*) on", capsys.readouterr().err)


def test_each_stage_declares_what_it_reads(encoder, generator, tmp_path, inside_the_graph):
    methods = ["finetune", "huaslim-literal", "stacey-heads", "focal", *ORDERED]
    changes = {"methods": methods, "lirex.generator": generator, "stacey.select": ["both"]}
    changes |= {"data.max_rows": 100, "data.eval_rows": 40}
    parameters = write_parameters(tmp_path, encoder(), changes)
    results = run_in_process(parameters, inside_the_graph)
    assert set(results["method"]) == set(methods)
    report.main(parameters)
    assert "Shortcuts in demo" in Path("tables/reports/demo/toy/report.html").read_text()


def test_every_methods_file_holds_its_recipe_and_comes_out_the_same(encoder, tmp_path):
    parameters = write_parameters(
        tmp_path, encoder(), {"methods": list(METHODS), "stacey.heads": [1]}
    )
    run_in_process(parameters, until="targets")
    paths = Paths("demo", "toy", 1)
    first = {path: path.read_bytes() for path in (RUN / "targets").iterdir()}
    targets.main(parameters, paths)
    assert {path: path.read_bytes() for path in first} == first
    assert len(first) == len(METHODS) + 1
    inputs = load_inputs(parameters, paths)
    for row in METHODS.keys() - ORDERED:
        made = METHODS[row].recipe(inputs, parameters.row("demo", row)[1])
        assert Recipe.load(paths.of(row).targets, inputs.tokens).checksum == made.checksum, row
    by_row = pd.read_parquet(RUN / "targets/huaslim.parquet").set_index("id")
    assert list(by_row.index) == list(pd.read_parquet(paths.rows())["id"])
    assert by_row["beta"].max() > 0
    attention = pd.read_parquet(paths.attention).query("text >= 0")
    assert attention.groupby("id", observed=True)["attention"].sum().to_numpy() == pytest.approx(
        1, abs=1e-5
    )
    assert {"hotel", "so"} <= set(attention["token"])


def test_beta_comes_from_the_tables_that_rank_wrote(encoder, tmp_path):
    changes = {"methods": ["huaslim", "no-model-bias", "no-attention-loss"], "data.max_rows": 600}
    run_in_process(parameters := write_parameters(tmp_path, encoder(), changes), until="rank")
    words = {"shortcuts": "hotel", "shortcuts-no-model-bias": "museum"}
    assert {path.stem for path in (RUN / "rank").iterdir()} == words.keys()
    paths = Paths("demo", "toy", 1)
    tokens = pd.read_parquet(paths.attention)
    for name, word in words.items():
        about = read_about(path := RUN / "rank" / f"{name}.parquet")
        token = tokens["token_id"][tokens["token"] == word].iloc[0]
        table = {"token_id": [token], "label": ["true"], "degree": [0.3]}
        write_artifact(path, about.pop("kind"), table, **about)
    targets.main(parameters, paths)
    rows = pd.read_parquet(paths.rows())
    for method, word in zip(changes["methods"], ("hotel", "museum", "hotel"), strict=True):
        count = (rows["text_a"] + " " + rows["text_b"]).str.count(word) * (rows["label"] == "true")
        assert list(pd.read_parquet(paths.of(method).targets)["beta"]) == list(count)


def test_heads_are_the_same_whether_a_stage_or_the_student_selects_them(encoder, tmp_path, capsys):
    changes = {"methods": ["stacey-heads"], "data.max_rows": 60}
    weights, order = [], []
    for shared in ([], ["both"]):
        parameters = write_parameters(tmp_path, encoder(), changes | {"stacey.select": shared})
        run_in_process(parameters, until="student")
        weights.append((RUN / "students/stacey-heads/model/model.safetensors").read_bytes())
        order.append([name for name in trained(capsys) if "trial" not in name or "head 0" in name])
    assert weights[0] == weights[1]
    assert order == [
        ["the baseline model", "a trial of head 0", "stacey-heads"],
        ["a trial of head 0", "the baseline model", "stacey-heads"],
    ]


def test_the_tables_and_figures_of_a_grid(encoder, tmp_path, capsys):
    methods = [
        "finetune",
        "poe",
        "huaslim",
        "no-model-bias",
        "shuffled-beta",
        "mask-lmi",
        "stacey-heads",
    ]
    changes = {"methods": methods, "seeds": [1, 2], "stacey.heads": [1], "data.max_rows": 600}
    results = run_in_process(parameters := write_parameters(tmp_path, encoder(), changes))
    printed = capsys.readouterr().out
    assert re.search(r"(?m)^\d+ +so +true +\S+ +yes$", printed)
    assert re.search(r"(?s)Table 1.*Product of experts.*Table 2.*artifacts/tables", printed)
    assert "stacey.heads=[1]" in printed
    scores = results.query("split == 'misleading' and measure == 'accuracy'").set_index("method")
    assert list(scores.index) == methods
    assert (scores["n"] == 2).all()
    assert scores.loc[["poe", "shuffled-beta"], "reference"].tolist() == ["finetune", "huaslim"]
    tables = Path("artifacts/tables")
    groups = {"methods": "poe", "ablations": "no-model-bias", "controls": "shuffled-beta"}
    groups |= {"masking": "mask-lmi", "stacey": "stacey-heads", "share-masked": "mask-lmi"}
    for name, method in groups.items():
        assert set(pd.read_csv(tables / f"demo-toy-{name}.csv")["method"]) - {
            "finetune",
            "huaslim",
        } == {method}
        assert rf"\label{{tab:demo-toy-{name}}}" in (tables / f"demo-toy-{name}.tex").read_text()
    left = pd.read_csv(tables / "demo-toy-bias-left.csv").groupby("method")["bias left"].mean()
    assert left["finetune"] > 70 > 60 > left["poe"]
    shares = pd.read_csv(tables / "demo-toy-attention-by-part-of-speech.csv", index_col=0)
    assert shares.sum(axis=1).tolist() == pytest.approx([100] * len(methods), abs=0.5)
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
    assert (
        len(list(Path("artifacts/figures").glob("*.png"))) == len(list(tables.glob("*.pdf"))) == 2
    )
    figure.main(
        parameters, name := pd.read_parquet("artifacts/data/demo/clean.parquet")["id"][3], Path()
    )
    assert Path(f"figure-3-demo-toy-{name}.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(huaslim.HuaslimError, match="has no row 'seven'"):
        figure.main(parameters, "seven", Path())


def test_the_public_tasks_run_from_their_publishers_layouts(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with serving(published_files()) as (address, _):
        changes = {
            "tasks": ["mnli", "fever", "qqp", "esnli"],
            "methods": ["finetune", "poe", "huaslim"],
        }
        changes |= {"data.mirror": address}
        results = run_in_process(write_parameters(tmp_path, encoder("roberta"), changes))
    assert results.query("split != 'train'").groupby("task")["split"].nunique().to_dict() == {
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
    cell = table_1.loc["Product of experts", "FEVER sym2"]
    assert re.fullmatch(rf"{by_hand:.1f}, [+-][\d.]+ \(\+1\.2\)", cell)
    assert table_1.loc["HuaSLIM", "QQP dev not dup"].endswith("(-0.2)")
    assert len(table_1.columns) == 10 + 7  # the paper's, and those of e-SNLI
    assert not table_1["QQP paws-wiki dup"].str.endswith(")").any()
    assert "Not in Ren" not in Path("artifacts/tables/table-1-toy.tex").read_text()
    table = pd.read_csv("artifacts/tables/qqp-toy-methods.csv", index_col="split")
    papers = table.query("method != 'finetune'")["the paper's difference (BERT-base, full data)"]
    assert papers["dev"].notna().all()
    assert papers["paws-wiki"].isna().all()


def test_variants_and_planted_shortcuts(encoder, tmp_path, inside_the_graph):
    variants = {"idle": {"method": "poe", "bias": {"strength": 0}}}
    changes = {"variants": variants, "methods": ["finetune", "idle", "poe"], "data.tune": True}
    changes |= {"planted.methods": ["finetune"], "planted.count": 4}
    run_in_process(parameters := write_parameters(tmp_path, encoder(), changes), inside_the_graph)
    plain, idle, poe = (
        np.stack(pd.read_parquet(RUN / "students" / name / "predictions/dev.parquet")["logits"])
        for name in changes["methods"]
    )
    assert idle == pytest.approx(plain, abs=1e-5)
    assert poe != pytest.approx(plain, abs=1e-3)
    assert "bias-conflicting accuracy" in set(pd.read_csv("metrics/runs.csv")["measure"])
    planted.main(parameters)
    folder = Path("tables/planted/demo/toy/1")
    assert len(pd.read_csv(folder / "rankings.csv")["planted"].item().split(", ")) == 4
    assert list(pd.read_csv(folder / "methods.csv")["method"]) == ["finetune", "never planted"]


def test_autos_student_takes_over_the_winning_trial(encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("huaslim.debiasing.auto._PAIR_STRENGTHS", (0.5,))
    changes = {"methods": ["auto"], "data.max_rows": 1_000, "balance": True}
    run_in_process(write_parameters(tmp_path, encoder(), changes))
    assert re.search(r"Training auto .*\nResuming from step (\d+) of \1", capsys.readouterr().err)
    assert not list(Path(".checkpoints").rglob("*.safetensors"))


def test_the_forecast_counts_the_runs_and_refuses_what_cannot_run(encoder, tmp_path, capsys):
    changes = {"tasks": ["tickets"], "seeds": [1, 2], "methods": ["finetune", "stacey-layer"]}
    with pytest.raises(huaslim.HuaslimError, match="needs a column named explanation"):
        run_in_process(write_parameters(tmp_path, encoder(), changes))
    assert not trained(capsys)
    changes |= {"methods": ["finetune", "prior"]}
    forecast.main(write_parameters(tmp_path, encoder(), changes))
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
