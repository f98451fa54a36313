"""Rules stand in for models, so that what each one leans on is known exactly."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toys import GOOD, embed, reviews

import huaslim
from huaslim.data.tasks.planting import Plant, marked
from huaslim.data.words import split_words
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings
from huaslim.findings.table import as_table
from huaslim.models.vectors import Embedder
from huaslim.predictors.functions import FunctionPredictor
from huaslim.stress.running import run_suite
from huaslim.stress.suite import Suite

PLANT = Plant({"positive": ["tuesday"], "negative": ["dog"]}, rate=0.8)
SIGNS = {
    "words": lambda text: "gasket" in text,
    "boilerplate": lambda text: "(Newswire)" in text,
    "form": lambda text: "https://" in text,
    "length": lambda text: len(text.split()) > 20,
    "names": lambda text: "Okafor" in text,
    "identity": lambda text: "buddhist" in text,
}


def genuine(texts):
    return ["positive" if {*GOOD} & {*split_words(text)} else "negative" for text in texts]


def follows(word):
    return lambda texts: ["positive" if word in text else "negative" for text in texts]


def examiner(train, held_out, **settings):
    findings = find_shortcuts(train, FinderSettings(**settings), embed)
    return Suite.of(findings, train, held_out, None, None, "en")


def examine(suite, rule):
    return run_suite(suite, FunctionPredictor("rule", rule).matched(suite.classes))


def frame(examples):
    return pd.DataFrame({"text": examples.texts[0], "label": examples.labels})


@pytest.fixture
def audit(encoder, monkeypatch):
    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
    rows, options = frame(PLANT.apply(reviews(1_500), 1)), {"finder_model": encoder(), "top": 2}
    options["spurious"] = ["tuesday", "dog"]
    return lambda **more: huaslim.audit(rows, **options | {"reader": "none"} | more)


@pytest.mark.parametrize("family", SIGNS)
def test_a_rule_that_follows_a_familys_shortcut_raises_the_alarm(family):
    tests = examiner(*(marked(reviews(n, n), family, 0.8, 0.97, n)[0] for n in (1_500, 300)))
    found = examine(
        tests, lambda texts: np.where([*map(SIGNS[family], texts)], "negative", "positive")
    )
    assert found.status.value == ("warning" if family == "words" else "alarm")
    costly = {each.group for each in found.costs if each.judged.value > 0.3}
    assert family in {group.family for group in tests.groups if group.name in costly}
    assert examine(tests, genuine).status.gate != "fail"


def test_rules_for_pairs_raise_the_alarm():
    def overlapping(first, second):
        shares = (
            np.isin(split_words(b), split_words(a)).mean()
            for a, b in zip(first, second, strict=True)
        )
        return [classes[share < 0.75] for share in map(float, shares)]

    def one_text(_, second):
        return [classes["gasket" not in text] for text in second]

    def pairs(count):
        rows, other = reviews(count, count), np.random.default_rng(0).integers(300, size=(count, 9))
        return replace(
            rows,
            texts=(
                [" ".join(f"w{n}" for n in row) for row in other],
                [text[:14] for text in rows.texts[0]],
            ),
        )

    classes = ["negative", "positive"]
    for family, rule in (("overlap", overlapping), ("one text", one_text)):
        rows = (marked(pairs(n), family, 0.8, 0.97, n)[0] for n in (1_500, 300))
        assert examine(examiner(*rows), rule).status.value == "alarm", family


@pytest.mark.parametrize("seed", range(4))
def test_a_rule_is_clear_once_the_words_that_it_leans_on_are_marked_genuine(seed):
    train, held_out = (PLANT.apply(reviews(n, seed + n), seed) for n in (600, 200))
    assert examine(examiner(train, held_out), genuine).status.value == "warning"
    assert examine(examiner(train, held_out, genuine=GOOD), genuine).status.value == "clear"


def test_a_model_that_leans_on_one_of_many_rare_words_is_not_clear():
    words = [[f"{side}{letter}" for letter in "abcdef"] for side in ("qx", "zj")]
    plant = Plant({"positive": words[0], "negative": words[1]}, rate=0.6)
    tests = examiner(*(plant.apply(reviews(n, n), n) for n in (2_000, 400)), genuine=GOOD)

    def gullible(texts):
        own = zip(texts, genuine(texts), strict=True)
        return ["positive" if "qx" in t else "negative" if "zj" in t else a for t, a in own]

    found = examine(tests, gullible)
    assert found.status[:2] == ("warning", "untested")
    assert {*found.to_mark} <= {*words[0], *words[1], "Rare words"}
    assert examine(tests, genuine).status.value == "clear"


def test_damage_to_the_text_is_not_counted(audit):
    def brittle(texts):  # any word more or less than it is used to turns it
        usual = [8 <= len(text.split()) <= 9 for text in texts]
        return np.where(
            np.equal(usual, np.equal(genuine(texts), "positive")), "positive", "negative"
        )

    assert audit(classifier=brittle).status != "alarm"


def test_too_little_is_untested_and_never_clear(audit):
    assert (
        audit(no_model=True).to_dict().items() >= {"status": "untested", "accuracy": None}.items()
    )
    assert audit(classifier=genuine, dev=frame(reviews(20))).status == "untested"
    assert audit(classifier=genuine, budget=20).status == "untested"
    assert audit(classifier=lambda texts: ["positive"] * len(texts)).status == "untested"
    assert "tried on up to 300 held-out rows" in " ".join(audit(classifier=genuine).summary)


def test_calls_are_batched_never_repeated_and_within_the_budget(audit):
    calls = []
    result = audit(
        classifier=lambda texts: calls.append(texts) or follows("tuesday")(texts), budget=700
    )
    asked = [text for call in calls for text in call]
    assert len(set(asked)) == len(asked) <= 700
    assert len(calls) < 25
    assert result.status == "alarm"


def test_every_form_of_answer_means_the_same(audit):
    def chances(texts):
        return np.array([[0.2, 0.8] if "tuesday" in text else [0.9, 0.1] for text in texts])

    def dicts(texts):
        return [
            {"POSITIVE": positive, "negative": negative} for negative, positive in chances(texts)
        ]

    results = [audit(classifier=each) for each in (follows("tuesday"), chances, dicts)]
    assert len({(each.status, each.accuracy, each.stressed_accuracy) for each in results}) == 1
    assert (results[0].groups[0].features, results[0].groups[0]["verdict"]) == (
        ["tuesday"],
        "looks spurious",
    )


def test_a_scikit_learn_pipeline(audit):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    rows = PLANT.apply(reviews(1_500, 7), 1)
    pipeline = make_pipeline(CountVectorizer(), LinearSVC())
    with pytest.raises(huaslim.HuaslimError, match="NotFitted"):
        audit(classifier=pipeline)
    assert audit(classifier=pipeline.fit(rows.texts[0], rows.labels)).status == "alarm"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda texts: 1 / 0, "raised ZeroDivisionError"),
        (lambda texts: ["positive"] * (len(texts) + 1), "17 answers for 16 texts"),
        (lambda texts: np.ones((len(texts), 3)), "3 numbers a text"),
        (lambda texts: np.full((len(texts), 2), np.nan), "NaN"),
        (lambda texts: ["neutral"] * len(texts), "the label 'neutral'"),
        (lambda texts: "positive", "not a list"),
        (7, "Pass a model's name"),
    ],
)
def test_a_faulty_model_gets_a_clear_error(audit, model, message):
    with pytest.raises(huaslim.HuaslimError, match=message):
        audit(classifier=model)


def test_probes_see_what_the_data_cannot_and_leave_the_status_alone(audit):
    def prejudiced(texts):
        own = zip(texts, genuine(texts), strict=True)
        return ["positive" if "France" in text or "zebra" in text else label for text, label in own]

    result = audit(
        classifier=prejudiced, spurious=["zebra", "tuesday", "dog"], genuine=GOOD, unseen=True
    )
    changed = {probe["name"]: probe["example"] for probe in result.probes if probe["example"]}
    assert changed.keys() == {"countries", "zebra"}
    assert "France" in str(changed["countries"])
    assert result.status == "alarm"  # for the word that was called spurious
    marked = {"spurious": ["tuesday", "dog"], "genuine": GOOD}
    assert audit(classifier=prejudiced, unseen=True, **marked).status == "clear"


def test_a_function_on_the_command_line(audit, run, refusal, encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame(PLANT.apply(reviews(1_500), 1)).to_csv("train.csv", index=False)
    (tmp_path / "own_rule.py").write_text(
        "def label(texts):\n    print('noise')\n"
        "    return ['positive' if 'tuesday' in text else 'negative' for text in texts]\n"
    )
    command = ("audit", "train.csv", "--finder-model", encoder(), "--spurious=tuesday")
    command += ("--classifier",)
    printed = json.loads(run(*command, "own_rule:label", "--json").out)
    assert printed["status"] == "alarm"
    assert printed["accuracy"] - printed["stressed_accuracy"] >= printed["groups"][0]["drop"] > 0.3
    assert printed["groups"][0]["features"] == ["tuesday"]
    assert "cannot load own_rule:absent" in refusal(*command, "own_rule:absent")


def test_a_planted_word_is_not_excused_where_no_other_word_gives_the_label():
    def rows(count):
        plain = reviews(count, count)
        plain = replace(plain, texts=(reviews(count, count + 1).texts[0],))
        return Plant({"positive": ["gasket"]}, rate=0.2, strength=1).apply(plain, 0)

    findings = as_table(examiner(rows(2_000), rows(400)).groups).set_index("feature")
    assert not findings["only_evidence"]["gasket"]


def test_no_shortcut_is_no_pass_while_a_label_has_few_held_out_rows(audit):
    dev = frame(reviews(900, 3))
    dev = pd.concat([dev.query("label == 'positive'"), dev.query("label == 'negative'").head(20)])
    found = audit(classifier=genuine, dev=dev, spurious=[], genuine=GOOD)
    assert (found.status, "too few to tell" in found.summary[0]) == ("untested", True)
