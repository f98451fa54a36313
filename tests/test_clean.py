"""Rows to take away, and the marks that `clean` and `train` obey."""

import json

import numpy as np
import pandas as pd
import pytest
from test_stress import PLANT
from toys import embed, reviews

import huaslim
from huaslim.models.vectors import Embedder


@pytest.fixture(scope="module")
def options(encoder):
    return {"no_model": True, "finder_model": encoder(), "reader": "none", "top": 0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, options):
    folder, rows = tmp_path_factory.mktemp("clean"), PLANT.apply(reviews(1_000), 1)
    codes = [f"{row * 7 % 1_000:05}" for row in range(1_000)]
    table = pd.DataFrame({"code": codes, "body": rows.texts[0], "mood": rows.labels})
    table.to_csv(folder / "train.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
        huaslim.audit(
            folder / "train.csv",
            folder / "A",
            text="body",
            label="mood",
            spurious=["tuesday", "dog"],
            **options,
        )
    return folder


def as_typed(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_every_row_and_column_stays_and_only_the_suspects_go(folder, run, tmp_path):
    run("clean", folder / "train.csv", "--audit", folder / "A", "--out", tmp_path / "clean.csv")
    before, after = as_typed(folder / "train.csv"), as_typed(tmp_path / "clean.csv")
    assert list(after) == [*before, "weight", "changed"]
    assert after[["code", "mood"]].equals(before[["code", "mood"]])
    for old, new, changed in zip(before["body"], after["body"], after["changed"], strict=True):
        assert new.split() == [word for word in old.split() if word not in ("tuesday", "dog")]
        assert changed == "tuesday" * ("tuesday" in old) + "dog" * ("dog" in old)


def test_spreading_keeps_a_suspect_and_makes_it_useless(folder):
    before = as_typed(folder / "train.csv")
    after = huaslim.clean(folder / "train.csv", folder / "A", how="spread")
    has = after["body"].str.contains("tuesday")
    assert has.sum() == before["body"].str.contains("tuesday").sum()
    assert (after["mood"][has] == "positive").mean() == pytest.approx(0.5, abs=0.06)


def test_new_rows_need_no_label(folder):
    new = pd.DataFrame({"body": ["a good tuesday hotel", "", "=1+1"]}, index=[7, 3, 5])
    cleaned = huaslim.clean(new, folder / "A")
    assert cleaned["body"].to_dict() == {7: "a good hotel", 3: "", 5: "=1+1"}
    assert cleaned["weight"].tolist() == [1, 0, 1]


def test_pairs_keep_their_words_and_are_weighed(options, tmp_path):
    rows = PLANT.apply(reviews(1_000), 1)
    table = pd.DataFrame({"text_a": reviews(1_000, 5).texts[0], "text_b": rows.texts[0]})
    table["label"] = rows.labels
    huaslim.audit(table, tmp_path, spurious=["tuesday", "dog"], **options)
    cleaned = huaslim.clean(table, tmp_path)
    assert cleaned[list(table)].equals(table)
    own = cleaned[cleaned["text_b"].str.contains("tuesday")]
    assert (own["label"] == "positive").mean() > 0.9
    assert np.average(own["label"] == "positive", weights=own["weight"]) < 0.75


def test_marks_overrule_the_audit(folder, saved, encoder):
    marks = saved(json.dumps({"format_version": 1, "genuine": ["tuesday"]}), "marks.json")
    cleaned = huaslim.clean(folder / "train.csv", folder / "A", marks=marks)
    assert set(cleaned["changed"]) == {"", "dog"}
    options = {"model": encoder(), "epochs": 1, "top": 0, "settings": {"auto.fine_tune": False}}
    trained = huaslim.train(
        folder / "train.csv", folder / "model", audit=folder / "A", marks=marks, **options
    )
    assert "trained against 'dog'." in " ".join(trained.summary)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"spurious": ["Lynx"]}', "not found here: 'Lynx'"),
        ('{"spurious": ["dog"], "genuine": ["dog"]}', "both genuine and spurious"),
        ('{"format_version": 99}', "Upgrade huaslim"),
        pytest.param("[" * 100_000, "Save them from the report again", id="deep"),
        ("<html>", "Save them from the report again"),
    ],
)
def test_bad_marks_name_their_fault(content, cause, folder, saved, refusal):
    marks = saved(content, "marks.json")
    assert cause in refusal(
        "clean", folder / "train.csv", "--audit", folder / "A", "--marks", marks
    )


def test_predict_takes_a_list_of_strings(small_audit):
    texts = ["a good hotel", "=dog", "0012"]
    found = huaslim.predict(small_audit, texts)
    assert found["text"].tolist() == texts
    expected = huaslim.load_model(small_audit)(texts).to_numpy()
    assert found.filter(like="probability_").to_numpy() == pytest.approx(expected)
