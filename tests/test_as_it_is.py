"""A user's model is asked as its owner asks it, and a figure is never believable and wrong."""

import json
import traceback

import numpy as np
import pandas as pd
import pytest
import transformers
from shop import audit, honest, shop, tag_only
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from toys import toy_tokenizer

import huaslim

TEXTS = [" a good one", "a bad one\n", "two\r\nlines\t", "plain\u00a0"]
SECRET = "Quillfeather"


@pytest.mark.parametrize("form", ["frame", "csv", "jsonl", "parquet"])
def test_a_model_gets_each_text_as_the_file_has_it(form, tmp_path):
    rows, asked = pd.DataFrame({"label": ["a", "b"] * 2, "text": TEXTS}), []
    path = tmp_path / f"rows.{form}"
    if form == "jsonl":
        path.write_text("\n".join(map(json.dumps, rows.to_dict("records"))))
    elif form != "frame":
        getattr(rows, f"to_{form}")(path, index=False)
    for call in (huaslim.evaluate, huaslim.predict):
        call(
            lambda texts: asked.append(texts) or ["a"] * len(texts),
            rows if form == "frame" else path,
        )
    assert asked == [TEXTS, TEXTS]


def test_a_scikit_learn_model_decides_by_its_own_threshold(tagged):
    rows = shop(200)
    inner = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model = FixedThresholdClassifier(inner, threshold=0.75).fit(rows["text"], rows["label"])
    own = model.score(rows["text"], rows["label"])
    assert huaslim.evaluate(model, rows).accuracy == pytest.approx(own)
    assert own < model.estimator_.score(rows["text"], rows["label"])
    found = huaslim.predict(model, rows)
    assert list(found["predicted_label"]) == list(model.predict(rows["text"]))
    assert found["probability_positive"].to_numpy() == pytest.approx(
        model.predict_proba(rows["text"])[:, 1]
    )
    accuracies = (
        huaslim.check(each, tagged).to_dict()["accuracy"]
        for each in (model, lambda t: model.predict(t))
    )
    assert next(accuracies) == next(accuracies)


def test_a_model_that_keeps_the_end_of_a_text_is_given_the_end(encoder):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(encoder()).eval()
    tokenizer = toy_tokenizer("wordpiece")
    tokenizer.truncation_side, tokenizer.model_max_length = "left", 8
    pipe = transformers.pipeline(
        "text-classification", network, tokenizer=tokenizer, truncation=True, top_k=None
    )
    texts = ["the hotel " * 40 + "was good", "the hotel " * 40 + "in a garden"]
    theirs = [
        next(each["score"] for each in own if each["label"] == "LABEL_0") for own in pipe(texts)
    ]
    assert list(huaslim.predict(pipe, texts)["probability_LABEL_0"]) == pytest.approx(
        theirs, abs=1e-5
    )


def test_several_labels_keep_their_own_scores_and_names(encoder):
    rows = pd.DataFrame(
        {
            "text": ["C# and food", "only C#", "food"],
            "label": [["C#", "Food, Drink"], ["C#"], ["Food, Drink"]],
        }
    )

    def scores(texts):
        return [
            {"C#": 0.6 * ("C#" in text), "Food, Drink": 0.9 * ("food" in text)} for text in texts
        ]

    assert huaslim.evaluate(scores, rows, one_label="C#").accuracy == 1
    assert list(huaslim.predict(scores, rows[["text"]], one_label="C#")["probability_C#"]) == [
        0.6,
        0.6,
        0,
    ]
    many = huaslim.inspect(pd.concat([rows] * 20), one_label="Food, Drink").examples
    assert {row["label"] for row in many} == {"Food, Drink", "not Food, Drink"}
    hot = rows.assign(label=[[1, 0, 1], [1, 0, 0], [0, 1, 1]])
    assert [row["label"] for row in huaslim.inspect(hot, one_label="2").examples] == [
        "2",
        "not 2",
        "2",
    ]


@pytest.mark.parametrize(
    "written", [lambda when: when, lambda when: when.strftime("%d/%m/%Y %H:%M")]
)
def test_a_date_that_gives_the_label_away_is_named(written, encoder):
    rows = shop(300, lambda text, _: text).sort_values("label")
    found = audit(
        rows.assign(made=written(pd.date_range("2024-01-01", periods=300, freq="30h"))),
        None,
        encoder,
    )
    assert [group.name for group in found.groups if group.list == "shortcuts"] == [
        "The column made"
    ]


def test_timestamps_are_no_sources(encoder):
    with pytest.raises(huaslim.HuaslimError, match="month"):
        audit(
            shop(100).assign(at=pd.date_range("2024-01-01", periods=100)),
            None,
            encoder,
            source="at",
        )


def test_an_everyday_word_of_one_source_gets_no_verdict_in_any_language(encoder):
    rows = shop(600, lambda text, _: text).assign(site=["a", "b"] * 300)
    rows.loc[(rows["site"] == "a") & (rows["label"] == "positive"), "text"] += " fuego zorblat"
    rows.loc[rows.index[::6], "text"] = rows["text"].str.replace(" zorblat", "")
    table = audit(rows, None, encoder, source="site", language="es").shortcuts.set_index("feature")
    assert list(table["verdict"][["fuego", "zorblat"]]) == ["cannot tell", "looks spurious"]


def test_an_opening_behind_markup_is_not_missing(encoder):
    new = "<p> " + shop(300, seed=1)[["text"]] + " </p>"
    found = audit(shop(400), None, encoder, classifier=tag_only, new=new)
    assert not [each for each in found.new_texts["features"] if "onfirmed" in each["feature"]]


@pytest.mark.parametrize("examples", [True, False])
def test_a_sheet_that_is_not_the_audits_own_is_refused(examples, encoder, tmp_path):
    new = {name: shop(80, seed=seed) for seed, name in enumerate("ab", 1)}
    for name, rows in new.items():
        audit(
            shop(200),
            tmp_path / name,
            encoder,
            classifier=honest,
            new=rows[["text"]],
            examples=examples,
        )
    sheet = pd.read_csv(tmp_path / "a/to_label.csv")
    sheet["label"] = new["a"]["label"][sheet["row"] - 1].to_numpy()
    assert huaslim.estimate(sheet.sort_values("label"), tmp_path / "a").accuracy == 1
    for column in sheet:
        with pytest.raises(huaslim.HuaslimError, match="all its columns selected"):
            huaslim.estimate(sheet.assign(**{column: np.sort(sheet[column])}), tmp_path / "a")
    with pytest.raises(huaslim.HuaslimError, match="Check --audit"):
        huaslim.estimate(sheet, tmp_path / "b")
    sheet.loc[:19, "label"] = "spam"
    assert huaslim.estimate(sheet, tmp_path / "a", keep_labels=["spam"]).accuracy == 0.75


def raises(texts):
    raise ValueError(f"cannot read {texts[0]}")


def now_and_then(texts):
    return raises(texts[::-1]) if len(texts[-1]) % 97 == 0 else honest(texts)


@pytest.mark.parametrize(
    "model",
    [
        raises,
        now_and_then,
        lambda texts: texts,
        lambda texts: [{"positive": t} for t in texts],
        None,
    ],
)
def test_no_examples_keeps_texts_out_of_errors_and_warnings(model, encoder, tmp_path, capsys):
    rows = shop(200)
    rows["text"] = f"{SECRET} café " + rows["text"]
    rows.to_csv(path := tmp_path / "rows.csv", index=False, encoding="cp1252", header=bool(model))
    try:
        said = str(
            audit(path, tmp_path / "out", encoder, classifier=model or honest, examples=False)
        )
    except huaslim.HuaslimError as error:
        said = "".join(traceback.format_exception(error))
    written = "".join(file.read_text(errors="ignore") for file in (tmp_path / "out").glob("*.*"))
    assert "hidden" in (said := said + "".join(capsys.readouterr()))
    assert SECRET[4:] not in said + written


def test_clean_keeps_columns_that_only_have_the_names_of_its_own(tagged, capsys):
    rows = shop(40)
    cleaned = huaslim.clean(rows.assign(weight=1.0, changed="in May"), tagged)
    assert list(cleaned)[2:] == ["weight", "changed", "weight_new", "changed_new"]
    assert "'weight_new'" in capsys.readouterr().err
    binary = huaslim.clean(rows.assign(text=rows["text"].str.encode("utf-8")), tagged)
    assert list(binary["text"].str.decode("utf-8")) == list(cleaned["text"])


def test_a_folder_is_no_place_for_a_checks_file(tagged, tmp_path):
    with pytest.raises(huaslim.HuaslimError, match="is a folder"):
        huaslim.check(honest, tagged, junit=tmp_path)
