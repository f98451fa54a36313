"""`check --test`: the gates on real rows, and which rows count."""

import json

import numpy as np
import pandas as pd
import pytest
from shop import audit, honest, shop, tag_only
from sklearn.metrics import f1_score
from toys import labelled

import huaslim
from huaslim.data.checks import is_among, new_rows
from huaslim.data.intervals import macro_f1_of


def right_on(share):
    def model(texts):
        other = {"positive": "negative", "negative": "positive"}
        return [
            a if sum(map(ord, t)) % 100 < share else other[a]
            for t, a in zip(texts, honest(texts), strict=True)
        ]

    return model


@pytest.mark.parametrize(("least", "status"), [(70, "pass"), (80, "untested"), (90, "fail")])
def test_the_gate_on_real_rows_has_three_outcomes(least, status):
    result = huaslim.check(right_on(80), test=shop(400), min_accuracy=least)
    assert (result.status, bool(result)) == (status, status == "pass")
    assert ("<failure" in result.to_junit()) == (status != "pass")


def test_copies_of_a_row_do_not_narrow_the_interval():
    assert (
        huaslim.check(honest, test=pd.concat([shop(10)] * 50), min_accuracy=90).status == "untested"
    )


def test_a_model_that_is_significantly_worse_than_the_last_fails(tagged):
    def status(share, **options):
        return huaslim.check(right_on(share), baseline=right_on(90), **options).status

    rows = shop(400)
    assert [status(share, test=rows) for share in (95, 89, 75)] == ["pass", "pass", "fail"]
    assert status(75, test=rows, max_regression=20) == "pass"
    result = huaslim.check(right_on(70), tagged, baseline=honest, max_regression=0)
    assert json.loads(json.dumps(result.to_dict()))["regression"]["status"] == "fail"


def test_a_failed_stress_test_is_not_outweighed_by_real_rows(tagged):
    result = huaslim.check(tag_only, tagged, test=shop(300), min_accuracy=80)
    assert (result.status, result.to_dict()["test"]["status"]) == ("fail", "pass")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "nothing to check"),
        ({"test": "x.csv"}, "needs a limit"),
        ({"test": "x.csv", "min_accuracy": 0.9}, "percent"),
    ],
)
def test_a_gate_that_cannot_fail_is_refused(options, cause):
    with pytest.raises(huaslim.HuaslimError, match=cause):
        huaslim.check(honest, **options)


def test_a_model_cannot_pass_on_its_training_file(frozen, encoder, tmp_path, capsys):
    rows, later = shop(400), shop(200, lambda text, _: f"{text} later")
    found = audit(rows, tmp_path / "A", encoder, classifier=honest, top=0)
    trained = huaslim.train(rows, tmp_path / "M", **frozen)
    for model, folder in ((honest, found.folder), (trained.folder, None)):
        with pytest.raises(huaslim.HuaslimError, match="400 in the training file"):
            huaslim.check(model, folder, test=rows, min_accuracy=50)
    mixed = huaslim.check(trained.folder, test=pd.concat([rows, later, later]), min_accuracy=50)
    alone = huaslim.check(trained.folder, test=later, min_accuracy=50)
    assert mixed.to_dict() == alone.to_dict()
    repeats = 400 - later["text"].nunique()
    assert f"400 in the training file, {repeats} repeats" in capsys.readouterr().err
    assert not (trained.folder / "training-rows.txt").exists()


def skewed():
    rows = shop(1_600).drop_duplicates("text")
    return pd.concat([rows.query("label == 'negative'"), rows.query("label == 'positive'")[:40]])


def always_negative(texts):
    return ["negative"] * len(texts)


@pytest.mark.parametrize(
    "limit", [{"min_accuracy": 85}, {"min_macro_f1": 70}, {"min_recall": {"Positive": 70}}]
)
def test_no_gate_passes_a_model_that_gives_one_answer(limit):
    assert huaslim.check(always_negative, test=skewed(), **limit).status == "fail"
    assert huaslim.check(honest, test=skewed(), **limit).status == "pass"


@pytest.mark.parametrize(
    "limit",
    [
        {"min_accuracy": 20},
        {"min_macro_f1": 20},
        {"min_recall": {"positive": 20}},
        {"baseline": honest},
        {"baseline": honest, "max_regression": 40},
    ],
)
def test_too_few_rows_are_untested_for_every_gate(limit):
    result = huaslim.check(honest, test=shop(12), **limit)
    assert (result.status, str(result)[:8]) == ("untested", "UNTESTED")


def test_each_minimum_is_judged_and_the_worst_comes_first():
    limits = {"min_recall": {"negative": 90, "positive": 50}}
    result = huaslim.check(always_negative, test=skewed(), **limits)
    assert str(result).startswith("FAIL: the recall of 'positive' on the 40 rows")
    found = result.to_dict()["test"]["minimums"]
    assert [(each["status"], each["value"]) for each in found] == [("pass", 1), ("fail", 0)]
    with pytest.raises(huaslim.HuaslimError, match=r"'postive'.*'positive'"):
        huaslim.check(honest, test=skewed(), min_recall={"postive": 50})


def test_a_rare_label_does_not_keep_an_equal_model_from_passing():
    rows = skewed()[:-38]
    assert huaslim.check(honest, test=rows, baseline=honest).status == "pass"
    with pytest.raises(huaslim.HuaslimError, match="macro-F1 takes two"):
        huaslim.check(always_negative, test=rows[:-2], min_macro_f1=90)


def test_the_lead_over_a_baseline_is_negative_for_a_worse_model():
    found = huaslim.check(right_on(70), test=shop(300), baseline=honest).to_dict()
    assert found["regression"]["lead"]["high"] < 0


@pytest.mark.parametrize(("shares", "rows"), [((0.5, 0.5), 60), ((0.9, 0.07, 0.03), 300)])
def test_the_interval_of_macro_f1_covers(shares, rows):
    random, every = np.random.default_rng(0), np.arange(len(shares))

    def drawn(count):
        gold = random.choice(every, count, p=shares)
        return gold, np.where(random.random(count) < 0.85, gold, random.choice(every, count))

    truth, covered = f1_score(*drawn(200_000), average="macro"), []
    for _ in range(100):
        gold, said = drawn(rows)
        found = macro_f1_of(gold[:, None] == every, said[:, None] == every)
        covered.append(found.low <= truth <= found.high)
    assert found.value == pytest.approx(f1_score(gold, said, average="macro"))
    assert np.mean(covered) >= 0.95
    assert found.high - found.low < 0.3


def test_other_case_spacing_or_punctuation_makes_no_new_row():
    seen = labelled(["It doesn't work, sadly.", ":)"])
    rows = labelled(["it does n\u2019t work sadly", "It does work, sadly.", ":(", ":)"])
    assert new_rows(seen, rows).texts[0] == ["It does work, sadly.", ":("]


def test_the_fingerprints_of_format_1_still_match():
    rows = labelled(["It doesn't  work, sadly.", "It works."])
    for stored in ("828abdaf473a", "828abd"):
        assert is_among(rows, {stored}).tolist() == [True, False]


def test_rows_beyond_the_audits_sample_are_no_test(encoder, tmp_path):
    rows = shop(600)
    found = audit(rows, tmp_path / "A", encoder, classifier=honest, max_rows=200, dev=rows, top=0)
    assert found.status == "untested"
    assert "may have been trained" in " ".join(found.summary)
    with pytest.raises(huaslim.HuaslimError, match="600 in the training file"):
        huaslim.check(honest, found.folder, test=rows, min_accuracy=50)
