import csv
import io
import json
import re
import shutil
import subprocess
import sys
import time

import pandas as pd
import pytest
from toys import embed, reviews

import huaslim
from huaslim.data.tasks.planting import Plant
from huaslim.models.vectors import Embedder

PLANT = Plant({"positive": ["tuesday"], "negative": ["dog"]}, rate=0.8)


def frame(examples):
    return pd.DataFrame({"review": examples.texts[0], "sentiment": examples.labels})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    frame(PLANT.apply(reviews(1_500), 1)).to_csv(folder / "train.csv", index=False)
    frame(PLANT.misleading().apply(reviews(200, 2), 3)).to_csv(
        folder / "misleading.csv", index=False
    )
    return folder


@pytest.fixture(scope="module")
def options(encoder):
    return {
        "model": encoder(),
        "finder_model": encoder(),
        "epochs": 3,
        "learning_rate": 0.005,
        "precision": "fp32",
        "top": 4,
    }


@pytest.fixture(scope="module")
def audited(folder, options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
        named = ["tuesday", "dog"]
        return huaslim.audit(folder / "train.csv", folder / "audit", spurious=named, **options)


def flags(options):
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


def test_an_audit_that_is_told_nothing_shows_what_the_model_relies_on(folder, options, monkeypatch):
    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
    audited = huaslim.audit(folder / "train.csv", folder / "untold", **options)
    table = pd.read_parquet(audited.folder / "shortcuts.parquet")
    reviewed = [group for group in audited.groups if group.list == "to review"]
    assert {(group.name, *group.labels) for group in reviewed} >= PLANT.truth
    assert table.set_index("feature")["relies"]["tuesday"] == "yes"
    assert set(table["verdict"]) == {"cannot tell"}
    assert audited.status == "warning"
    assert not table["by_user"].any()
    assert list(table["rank"]) == list(range(1, len(table) + 1))
    assert list(pd.read_csv(audited.folder / "shortcuts.csv")["feature"]) == list(table["feature"])
    assert "tuesday" in str(audited)
    assert "<iframe" in audited._repr_html_()


def test_auto_obeys_the_user_reuses_the_audit_and_removes_the_reliance(
    audited, folder, options, run
):
    arguments = ["--audit", audited.folder, *flags(options)]  # the audit holds the word list
    printed = run("train", folder / "train.csv", "--out", folder / "auto", *arguments)
    assert "Reusing the baseline model" in printed.err
    assert "trained against 'tuesday', 'dog'" in printed.out
    assert re.match(
        "Use the new model.* On the held-out rows, the new model costs .* No real rows", printed.out
    )
    stressed = re.search(r"under stress \((\S+) against (\S+)\)", printed.out)
    assert float(stressed[1]) > float(stressed[2]) + 40
    path = folder / "misleading.csv"
    before, after = (
        json.loads(run("evaluate", folder / name, path, "--json").out)[str(path)]
        for name in ("audit", "auto")
    )
    assert after["accuracy"] > before["accuracy"] + 0.2
    assert sum(map(sum, after["confusion_matrix"]["rows_are_gold"])) == 200


def test_with_nothing_to_train_against_auto_returns_its_control(options, tmp_path):
    rows = frame(reviews(300))
    result = huaslim.train(
        rows, tmp_path, genuine=list(set(" ".join(rows["review"]).split())), **options
    )
    assert result.summary[0] == "No better model was found. The control is what was saved."


@pytest.mark.parametrize("method", ["huaslim", "stacey-heads"])
def test_a_users_own_attention_changes_the_model(method, options, tmp_path):
    def probabilities(attention):
        rows = frame(reviews(100)).assign(review_attention=attention)
        huaslim.train(rows, tmp_path, method=method, attention="own", force=True, **options)
        return huaslim.load_model(tmp_path)(["a good hotel", "we saw a bad market"])

    assert not probabilities("9 0 0 0 0 0 0 0").equals(probabilities("0 0 0 0 0 0 0 9"))


def test_a_given_classifier_is_matched_by_name(audited, folder, options, run, refusal, tmp_path):
    model, path = (
        shutil.copytree(audited.folder / "model", tmp_path / "model"),
        folder / "misleading.csv",
    )
    config = json.loads((model / "config.json").read_text())

    def rename(*names):
        labels = {
            "id2label": dict(enumerate(names)),
            "label2id": {name: n for n, name in enumerate(names)},
        }
        (model / "config.json").write_text(json.dumps(config | labels))

    accuracy = huaslim.evaluate(model, path).accuracy
    rename("POSITIVE", "NEGATIVE")
    assert huaslim.evaluate(model, path).accuracy == pytest.approx(1 - accuracy)
    rename("LABEL_0", "LABEL_1")
    assert "--label-map LABEL_0=" in refusal("evaluate", model, path)
    mapping = [
        "--label-map",
        "LABEL_0=negative",
        "LABEL_1=positive",
        "--finder-model",
        options["model"],
    ]
    printed = run(
        "audit",
        folder / "train.csv",
        "--out",
        tmp_path / "out",
        "--classifier",
        model,
        "--ranking=degree",
        "--top=2",
        *mapping,
    )
    assert "tuesday" in printed.out


def test_missing_and_unknown_classes(audited):
    rows = frame(reviews(40))
    scores = huaslim.evaluate(audited.folder, rows[rows["sentiment"] == "positive"]).scores
    assert json.dumps(scores, allow_nan=False)
    assert scores["confusion_matrix"]["labels"] == ["negative", "positive"]
    with pytest.raises(huaslim.HuaslimError, match="'mixed'"):
        huaslim.evaluate(audited.folder, rows.assign(sentiment="mixed"))


def test_predict_keeps_every_row_and_column(audited, run, tmp_path):
    (tmp_path / "new.csv").write_text(
        "id,review,note\n007,good tuesday,N/A\n008,,=1+1\n009,bad dog,\n"
    )
    rows = list(csv.reader(io.StringIO(run("predict", audited.folder, tmp_path / "new.csv").out)))
    assert [row[:3] for row in rows] == [
        ["id", "review", "note"],
        ["007", "good tuesday", "N/A"],
        ["008", "", "'=1+1"],
        ["009", "bad dog", ""],
    ]
    assert rows[0][3:] == ["predicted_label", "probability_negative", "probability_positive"]
    assert (rows[1][3], rows[3][3]) == ("positive", "negative")


def test_gaze_takes_plain_text_and_overwrites_nothing(run, refusal, tmp_path):
    (tmp_path / "lines.txt").write_text('Well, a "cat" sat.\n\nnull 007\n')
    arguments = ("gaze", tmp_path / "lines.txt", "--out", tmp_path / "gaze.csv")
    run(*arguments)
    table = pd.read_csv(tmp_path / "gaze.csv", keep_default_na=False)
    assert list(table["word"]) == ["Well,", "a", '"cat"', "sat.", "null", "007"]
    assert (table["gaze_ms"] > 0).all()
    assert "--force" in refusal(*arguments)


def test_the_benchmark_scores_rankings_and_methods(options):
    result = huaslim.benchmark(
        frame(reviews(600)),
        features=["tuesday", "dog"],
        rate=0.9,
        runs=1,
        methods=["finetune"],
        **options,
    )
    assert result.rankings["association alone"].tolist() == [2]
    scores = result.methods.set_index("method")
    assert scores.loc["finetune", "misleading"] < scores.loc["never planted", "misleading"]
    assert "never planted" in str(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--epochs", "0"], "epochs is 0.0"),
        (["--method", "magic"], "no method 'magic'"),
        (["--set", "distill.lamda=1"], "distill.lamda is not a parameter"),
        (["--method", "stacey-layer"], "needs a column named explanation"),
        (["--method", "poe", "--spurious", "dog"], "cannot obey"),
        (["--spurious", "absent.txt"], "does not exist"),
        (["--label", "stars"], "no column 'stars'"),
        (["--language", "klingon"], "klingon"),
    ],
)
def test_bad_options_are_refused_before_any_work(arguments, message, folder, refusal, tmp_path):
    assert message in refusal("train", folder / "train.csv", "--out", tmp_path / "out", *arguments)
    assert not (tmp_path / "out").exists()


def test_an_audit_of_other_rows_is_not_reused(audited, folder, refusal, tmp_path):
    assert "other rows" in refusal(
        "train", folder / "misleading.csv", "--out", tmp_path, "--audit", audited.folder
    )


def test_control_codes_do_not_reach_the_terminal(run, tmp_path):
    (tmp_path / "data.csv").write_text("text,label\na,\x1b[2Jx\nb,y\n")
    assert "\x1b" not in run("inspect", tmp_path / "data.csv").out


def test_inspect_imports_nothing_heavy(folder):
    check = "assert not {'torch', 'pandas', 'scipy', 'pyarrow'} & set(sys.modules)"
    code = f"import sys; from huaslim.cli.main import main; main(sys.argv[1:]); {check}"
    subprocess.run([sys.executable, "-c", code, "inspect", folder / "train.csv"], check=True)


def test_a_killed_command_resumes_to_the_same_weights(audited, folder, options, run, tmp_path):
    arguments = [
        "audit",
        folder / "train.csv",
        "--out",
        tmp_path,
        "--checkpoint-seconds=0",
        *flags(options),
    ]
    with subprocess.Popen([sys.executable, "-m", "huaslim", *map(str, arguments)]) as process:
        while process.poll() is None and not list(tmp_path.glob(".huaslim-work/checkpoints/[!.]*")):
            time.sleep(0.02)
        process.kill()
    assert "Resuming from step" in run(*arguments).err
    resumed, unbroken = (
        (each / "model/model.safetensors").read_bytes() for each in (tmp_path, audited.folder)
    )
    assert resumed == unbroken
    assert not (tmp_path / ".huaslim-work").exists()


def test_an_output_may_not_replace_an_input(audited, folder, refusal):
    arguments = (folder / "train.csv", "--out", audited.folder, "--force")
    assert "is an input" in refusal("audit", *arguments, "--classifier", audited.folder / "model")
    assert "is an input" in refusal("train", *arguments, "--audit", audited.folder)
