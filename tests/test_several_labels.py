"""Rows with several labels, from the audit to one model for them all."""

import json

import numpy as np
import pandas as pd
import pytest
import transformers
from scipy import sparse
from shop import FILLER, TAG, audit

import huaslim

CUES = {"pets": "dog", "days": "tuesday", "trips": "hotel"}  # not in sorted order


def tickets(rows, seed=0):
    random, table = np.random.default_rng(seed), []
    for _ in range(rows):
        labels = [label for label in CUES if random.random() < 0.4]
        words = [*random.choice(FILLER, 5), *(CUES[label] for label in labels for _ in range(3))]
        tag = f"{TAG} " * ("pets" in labels and random.random() < 0.9)
        table.append((f"{tag}{' '.join(random.permutation(words))}.", labels))
    return pd.DataFrame(table, columns=["text", "labels"])


def names(texts):
    return [[label for label, cue in CUES.items() if cue in text] for text in texts]


def hot(texts, order=sorted(CUES)):  # noqa: B008
    return np.array([[int(label in own) for label in order] for own in names(texts)])


MODELS = {
    "lists": names,
    "an array": hot,
    "a sparse matrix": lambda texts: sparse.csr_matrix(hot(texts)),
    "an array for each label": lambda texts: [
        np.column_stack([1.0 - own, own]) for own in hot(texts).T
    ],
    "a frame": lambda texts: pd.DataFrame(0.9 * hot(texts, CUES), columns=list(CUES)),
}


@pytest.mark.parametrize("kind", MODELS)
def test_every_usual_answer_is_read(kind):
    scores = huaslim.evaluate(MODELS[kind], tickets(80)).scores
    assert (scores["accuracy"], scores["micro_f1"], scores["macro_f1"]) == (1, 1, 1)


def test_labels_may_be_numbers_or_have_other_names():
    def numbers(texts):
        return [list(np.flatnonzero(row)) for row in hot(texts)]

    def unnamed(texts):
        return [{f"LABEL_{n}": share for n, share in enumerate(row)} for row in hot(texts, CUES)]

    rows, renames = tickets(80), {f"LABEL_{n}": label for n, label in enumerate(CUES)}
    assert huaslim.evaluate(numbers, rows.assign(labels=numbers(rows["text"]))).accuracy == 1
    assert huaslim.evaluate(hot, rows.assign(labels=hot(rows["text"]).tolist())).accuracy == 1
    assert huaslim.evaluate(unnamed, rows, label_map=renames).accuracy == 1
    assert huaslim.evaluate(unnamed, rows, label_map=renames, one_label="days").accuracy == 1
    with pytest.raises(huaslim.HuaslimError, match="--label-map"):
        huaslim.evaluate(unnamed, rows)


@pytest.mark.parametrize("options", [{"label": list(CUES)}, {"multi_label": True}])
def test_each_label_may_have_a_column(options, encoder):
    rows = tickets(150)[["text"]]
    rows[list(CUES)] = hot(rows["text"], CUES)
    assert huaslim.evaluate(lambda texts: hot(texts, CUES), rows, **options).accuracy == 1
    found = audit(rows, None, encoder, **options).labels
    assert list(found) == list(CUES)
    assert not any("column" in set(each.shortcuts["kind"]) for each in found.values())


def test_f1_by_hand():
    rows = pd.DataFrame(
        {
            "text": ["dog", "dog hotel", "hotel", "a"],
            "labels": [["pets"], ["pets"], ["trips", "days"], ["days"]],
        }
    )
    scores = huaslim.evaluate(names, rows).scores
    assert scores["accuracy"] == 1 / 4
    assert scores["micro_f1"] == pytest.approx(2 * 3 / (5 + 4))
    assert scores["macro_f1"] == pytest.approx((1 + 2 / 3 + 0) / 3)
    assert list(huaslim.predict(names, rows, multi_label=True)["predicted_labels"]) == names(
        rows["text"]
    )


@pytest.fixture(scope="module")
def audited(encoder, tmp_path_factory):
    new = tickets(150, 1)[["text"]]
    return audit(
        tickets(400), tmp_path_factory.mktemp("tickets"), encoder, classifier=names, new=new, top=0
    )


def filled(folder):
    sheet = pd.read_csv(folder / "to_label.csv")
    return sheet.assign(label=[";".join(own) or "none" for own in names(sheet["text_a"])])


def test_one_sheet_gives_the_f1_on_new_texts(audited):
    sheet = filled(audited.folder)
    found = huaslim.estimate(sheet, audited.folder)
    assert (found.accuracy, found.micro_f1, found.rows) == (1, 1, 100)
    found = huaslim.estimate(sheet.replace({"label": {"none": "days"}}), audited.folder)
    assert found.macro_f1 < 1 > found.accuracy


def test_a_label_that_only_the_new_rows_have_is_refused(encoder, tmp_path):
    new = tickets(60, 1)
    new["labels"] = [[*labels, "travel"][: 1 + n % 3] for n, labels in enumerate(new["labels"])]
    with pytest.raises(huaslim.HuaslimError, match="no training row has: 'travel'"):
        huaslim.train(tickets(100), tmp_path / "M", new=new, model=encoder())


def test_one_file_of_marks_serves_every_label(audited, saved):
    rows = tickets(100, 2)
    assert not huaslim.clean(rows, audited.folder)["text"].str.contains(TAG).any()
    marks = saved(json.dumps({"spurious": ["tuesday"]}), "marks.json")
    assert (
        not huaslim.clean(rows, audited.folder, marks=marks)["text"].str.contains("tuesday").any()
    )
    result = huaslim.check(names, audited.folder, marks=marks)
    assert [label for label, each in result.labels.items() if each.status == "fail"] == ["days"]
    assert 'classname="huaslim.check.days"' in result.to_junit()
    with pytest.raises(huaslim.HuaslimError, match="not found here"):
        huaslim.clean(rows, audited.folder, marks=saved('{"spurious": ["[lynx]"]}', "other.json"))


def test_train_gives_one_stock_model_for_all_the_labels(audited, encoder, tmp_path):
    options = {"audit": audited.folder, "model": encoder(), "top": 0}
    result = huaslim.train(tickets(400), tmp_path / "M", new=filled(audited.folder), **options)
    rows = tickets(150, 3)
    scores = huaslim.evaluate(result.folder, rows).scores
    said = result.scores.set_index(["on", "model"])["micro_f1"]["held out", "the new model"]
    assert scores["micro_f1"] == pytest.approx(said, abs=0.1)
    assert scores["macro_f1"] > 0.75
    pipeline = transformers.pipeline("text-classification", str(result.folder), top_k=None)
    stock = [
        sorted(a["label"] for a in own if a["score"] > 0.5)
        for own in pipeline(list(rows["text"][:20]))
    ]
    assert stock == list(huaslim.predict(result.folder, rows[:20])["predicted_labels"])
    checked = huaslim.check(result.folder, audited.folder, test=rows, min_accuracy=99).to_dict()
    assert (checked["status"], checked["test"]["micro_f1"]) == ("fail", scores["micro_f1"])
    assert checked["labels"]["days"]["accuracy"] > 0.75
    assert all(label in (result.report / "report.html").read_text() for label in CUES)


def test_inspect_counts_each_label():
    rows = pd.DataFrame({"text": ["one", "two", "three"], "labels": ["joy;anger", "", "joy"]})
    found = huaslim.inspect(rows, multi_label=True)
    assert [row["label"] for row in found.examples] == ["anger;joy", "none", "joy"]
    assert "3 rows, 2 labels" in str(found)
    assert ["joy", "2", "66.7%"] in [line.split() for line in str(found).splitlines()]
