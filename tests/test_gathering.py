"""Experiments gathered into one table."""

import numpy as np
import pandas as pd
import pytest
from toys import labelled

from huaslim.core.messages import HuaslimError
from huaslim.evaluation.paper_tables import paper_tables
from huaslim.evaluation.runs import Experiment, Run, Runs, gathered
from huaslim.evaluation.tables import Results

ROWS = labelled([f"text {n}" for n in range(40)], ["a", "b"] * 20)
SUMMARY = {"source": "local files", "rows": {"dev": 40}, "notes": [], "checksum": "any"}


def experiment(name, settings, models, rows=ROWS):
    """`models[method][seed]` is a number that stands for a trained model."""

    def run(method, number):
        logits = np.random.default_rng(number).normal(size=(len(rows), 2))
        return Run({"dev": logits}, {"reference": "huaslim" if "no-" in method else "finetune"})

    runs = {m: {seed: run(m, n) for seed, n in seeds.items()} for m, seeds in models.items()}
    bias = np.log(np.full((len(rows), 2), 0.5))
    return Experiment(
        name, settings, Runs("fever", "toy", SUMMARY, ["a", "b"], {"dev": rows}, bias, runs)
    )


def seeds_of(*experiments):
    return {name: list(seeds) for name, seeds in gathered(experiments).rows.items()}


def test_seeds_and_methods_of_several_experiments_score_as_one_grid():
    whole = experiment("all", {}, {"finetune": {1: 1, 2: 2}, "poe": {1: 3, 2: 4}})
    parts = [
        experiment("b", {}, {"finetune": {2: 2}, "poe": {2: 4}}),
        experiment("a", {}, {"finetune": {1: 1}}),
        experiment("c", {}, {"poe": {1: 3}}),
    ]
    assert gathered(parts).scores[1].equals(whole.runs.scores[1])


def test_a_sweep_has_a_row_for_each_setting_that_changed_a_method():
    sweep = [
        experiment(
            "",
            {"distill.lambda": mix, "epochs": 3},
            {"finetune": {seed: seed}, "huaslim": {seed: seed + n}},
        )
        for n, mix in ((10, 0.5), (20, 1))
        for seed in (1, 2)
    ]
    names = ["finetune", "huaslim (distill.lambda=0.5)", "huaslim (distill.lambda=1)"]
    assert seeds_of(*sweep) == {name: [1, 2] for name in names}


def test_other_predictions_under_the_same_settings_are_named_by_their_experiment():
    runs = (experiment(name, {}, {"poe": {1: n}}) for n, name in enumerate(("before", "after")))
    assert list(seeds_of(*runs)) == ["poe (before)", "poe (after)"]


def test_methods_are_compared_on_the_seeds_that_they_share():
    models = {"finetune": {1: 1, 2: 2, 3: 3}, "poe": {2: 2, 3: 3}}
    results = experiment("", {}, models).runs.scores[1].query("measure == 'accuracy'")
    assert results[["n", "difference"]].to_numpy()[1].tolist() == [2, 0]


def test_experiments_that_scored_other_rows_are_refused():
    first, second = (
        experiment(f"on {n}", {}, {"poe": {1: 1}}, ROWS.sample(n, 0)) for n in (30, 40)
    )
    with pytest.raises(HuaslimError, match="on 30 and on 40 scored other rows"):
        gathered([first, second])


def test_each_table_has_its_own_rows_and_a_caption_that_is_true_of_them():
    methods = ["finetune", "prior", "huaslim", "no-model-bias"]
    runs = experiment("", {}, {method: {1: n} for n, method in enumerate(methods)}).runs
    first, second = paper_tables([Results("fever", "toy", runs.scores[1], SUMMARY)])
    assert list(first.frame["method"]) == ["Fine-tuning", "prior", "HuaSLIM"]
    assert list(second.frame["method"]) == ["Fine-tuning", "HuaSLIM", "w/o model bias"]
    assert "Not in Ren and Xiong's paper: prior." in first.caption
    assert "Not in Ren and Xiong's paper" not in second.caption
    assert "one seed" in second.caption


FEVERS_ROWS = {"train": 242_911, "dev": 16_664, "sym1": 717, "sym2": 712}


@pytest.mark.parametrize(
    ("encoder", "train", "cells"),
    [
        ("bert-base", 242_911, ["72.8 (55.3)", "74.6 (58.1)"]),
        ("bert-base", 67_321, ["72.8", "74.6, +1.8 (+2.8)"]),
        ("tiny", 242_911, ["72.8", "74.6, +1.8 (+2.8)"]),
    ],
)
def test_scores_stand_beside_the_papers_only_for_its_rows_and_encoder(encoder, train, cells):
    table = pd.DataFrame({"method": ["finetune", "poe"], "mean": [72.8, 74.6]})
    table = table.assign(
        split="sym1", measure="accuracy", sd=np.nan, n=1, reference=[None, "finetune"]
    )
    summary = SUMMARY | {"rows": FEVERS_ROWS | {"train": train}}
    (sheet,) = paper_tables([Results("fever", encoder, table, summary)])
    assert list(sheet.frame["FEVER sym1"]) == cells
    assert ("compare gains and not scores" in sheet.caption) == ("+" in cells[1])
