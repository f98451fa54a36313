import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from toys import labelled

from huaslim.data import scores
from huaslim.evaluation.comparison import compare, corrected, holm, score_split
from huaslim.evaluation.published import published_gain
from huaslim.evaluation.tables import comparison_cells
from huaslim.output.sheets import as_csv, as_latex, as_markdown

NLI = ["contradiction", "entailment", "neutral"]


def means(logits, classes, examples):
    return {
        name: rows.mean()
        for name, rows in scores.measures_by_row(logits, classes, examples).items()
    }


def test_hans_is_scored_both_ways_and_by_cell():
    rows = labelled(["a", "b"], ["non-entailment", "entailment"], heuristic=["overlap"] * 2)
    found = means(np.log([[0.3, 0.4, 0.3], [0.1, 0.8, 0.1]]), NLI, rows)
    assert (found["accuracy"], found["accuracy, probabilities added"]) == (0.5, 1)
    assert (found["overlap, entailment"], found["overlap, non-entailment"]) == (1, 0)


def test_a_class_that_the_split_lacks_is_simply_wrong():
    found = means(
        np.eye(3)[[2, 0, 0, 1]],
        ["no", "yes", "unsure"],
        labelled(list("abcd"), ["no", "no", "no", "yes"]),
    )
    assert [found["accuracy"], found["balanced accuracy"]] == pytest.approx([0.75, 5 / 6])
    gold, said = ["no", "no", "no", "yes"], ["unsure", "no", "no", "yes"]
    summary = scores.Predictions.of(gold, said, ["no", "yes", "unsure"]).scores(several=False)
    assert summary["confusion_matrix"]["rows_are_gold"] == [[2, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert summary["macro_f1"] == pytest.approx(0.9)
    assert summary["per_class"]["unsure"] == {"rows": 0, "precision": 0, "recall": None, "f1": 0}


def test_auc_with_ties():
    random = np.random.default_rng(0)
    values, positive = random.integers(6, size=200).astype(float), random.random(200) < 0.3
    assert scores.auc_by_row(values, positive).mean() == pytest.approx(
        roc_auc_score(positive, values)
    )


def test_calibration():
    logits = np.log([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]])
    assert scores.calibration_error(logits, np.array([0, 1, 1, 1])) == pytest.approx(
        (0.45 + 0.35) / 2
    )
    assert scores.confidence_shares(logits)[[6, 9]].tolist() == [0.5, 0.5]


def test_holm():
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx(
        [0.06, np.nan, 0.03, 0.06], nan_ok=True
    )


def test_with_only_seed_noise_the_interval_is_students():
    found = compare(np.array([[1.0] * 4, [2.0] * 4, [3.0] * 4]), np.arange(4))
    assert found == pytest.approx((2, 2 - 2.4841, 2 + 2.4841, 0.0742), abs=1e-4)


def share_called_different(seeds, seed_noise, row_noise, advantage=0.0, trials=400):
    random, clusters = np.random.default_rng(0), np.arange(400) // 5

    def runs(skill):
        own = random.normal(0, seed_noise, (seeds, 1)) + random.normal(0, row_noise, 80)[clusters]
        return (random.random((seeds, 400)) < expit(skill + own)).astype(float)

    difficulty = random.normal(0.5, 1.5, 400)
    results = [
        compare(runs(difficulty + advantage) - runs(difficulty), clusters) for _ in range(trials)
    ]
    assert all((each.p_value < 0.05) == (each.low > 0 or each.high < 0) for each in results)
    return np.mean([each.p_value < 0.05 for each in results])


@pytest.mark.parametrize(
    ("seeds", "seed_noise", "row_noise"), [(3, 0.5, 0), (10, 0.2, 0), (10, 0.1, 1)]
)
def test_equal_methods_are_called_different_about_as_often_as_the_level(
    seeds, seed_noise, row_noise
):
    assert 0.015 <= share_called_different(seeds, seed_noise, row_noise) <= 0.08


def test_a_real_difference_is_found():
    assert share_called_different(5, 0.1, 0, advantage=0.6, trials=50) > 0.9


def test_one_seed_names_no_winner():
    rows = labelled([str(n) for n in range(200)], ["a", "b"] * 100)
    perfect = np.tile(np.eye(2), (100, 1))
    logits = {"finetune": {1: 1 - perfect}, "other": {1: perfect}}
    _, results = score_split(rows, ["a", "b"], logits, dict.fromkeys(logits, "finetune"))
    result = (
        corrected(results, "accuracy").query("method == 'other' and measure == 'accuracy'").iloc[0]
    )
    assert comparison_cells(result) == ("+100.0 on finetune", "one seed: no claim")
    assert pd.isna(result["low"])


def test_the_papers_paws_figure_never_stands_beside_paws_wiki():
    gains = [published_gain("qqp", "tiny", s, "huaslim", "finetune") for s in ("paws", "paws-wiki")]
    assert gains == pytest.approx([(91.0 - 85.2 + 52.7 - 23.2) / 2, np.nan], nan_ok=True)


def test_text_stays_text_in_every_sheet():
    assert as_csv([["=1+1", "@x", " -2+3", "-1.5", "-"]]) == "'=1+1,'@x,' -2+3,-1.5,-\n"
    assert as_markdown([["h"], ["a|b <i>"]]).endswith("| a\\|b \\<i> |\n")
    assert r"\textbackslash{}input\{x\} 5\%" in as_latex(
        [["h"], [r"\input{x} 5%"]], "caption", "tab"
    )
