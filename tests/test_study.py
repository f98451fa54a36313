"""docs/results.md says what the committed numbers say."""

import re
import shlex
from itertools import pairwise

import pandas as pd
import pytest
from checkout import ROOT

from experiments import page_tables, pages
from experiments.claims import Claim, at_chance, attention_claims, confidence_claims, verdict
from experiments.kept import Kept
from experiments.parts import PARTS
from experiments.study import settings_of
from experiments.sweep import with_variants
from huaslim.pipeline.parameters import Parameters, dotted
from huaslim.pipeline.rows import check_names

FINISHED = [name for name in PARTS if Kept(name).exists]


@pytest.mark.parametrize("name", pages.PAGES)
def test_a_page_is_the_one_that_the_numbers_give(name):
    assert (pages.DOCS / name).read_text("utf-8") == pages.render(name), (
        "run python -m experiments.pages"
    )


def test_the_readmes_table_is_the_one_that_its_command_prints():
    readme = (ROOT / "README.md").read_text("utf-8")
    parts = ["fever-bert-base", "fever-bert-base-again"]
    assert page_tables.paper_table(parts, "table-1", "table-2") in readme
    line = re.search(r"(?m)^dvc exp run.*max_rows.*", readme.replace("\\\n", " "))[0]
    changes = [value for flag, value in pairwise(shlex.split(line)) if flag == "-S"]
    first, again = (Kept(part).about for part in parts)
    assert first["data"] == again["data"]
    ran = again["changes"] | {"seeds": first["changes"]["seeds"] + again["changes"]["seeds"]}
    defaults = Parameters.load(ROOT / "params.yaml")
    assert Parameters.with_overrides(ROOT / "params.yaml", changes) == defaults.changed(ran)


def test_the_sweep_changes_one_setting_at_a_time_and_scores_no_test_split():
    grid = Parameters.with_overrides(ROOT / "params.yaml", with_variants(["methods=[poe]"]))
    assert (grid.data.tune, len(grid.methods)) == (True, 1 + 2 * 7)
    for row in grid.methods[1:]:
        changed = [each for each in changed_settings_of(grid, row) if "teacher_output" not in each]
        assert len(changed) == ("-" in row), row


def changed_settings_of(grid, row):
    own, usual = (dict(dotted(grid.row("demo", name)[1].model_dump())) for name in (row, "poe"))
    return [key for key in own if own[key] != usual[key]]


@pytest.mark.parametrize("name", PARTS)
def test_a_parts_command_is_valid_and_is_the_one_that_gave_its_numbers(name):
    changes = settings_of(name)
    check_names(Parameters.load(ROOT / "params.yaml").changed(changes))
    assert name not in FINISHED or Kept(name).about["changes"] == changes


@pytest.mark.parametrize("name", FINISHED)
def test_the_means_are_those_of_the_seeds(name):
    keys = ["encoder", "split", "method", "measure"]
    means = Kept(name).table("runs").groupby(keys)["value"].mean()
    stated = Kept(name).table("results").set_index(keys)["mean"]
    assert stated[means.index].to_numpy() == pytest.approx(means.to_numpy(), abs=1e-3)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (1, 7, "holds"),
        (1, 4, "holds, but smaller"),
        (-1, 4, "does not hold"),
        (-3, -1, "does not hold"),
        (-1, 6, "cannot be judged"),
    ],
)
def test_a_verdict_follows_the_interval_whichever_way_the_paper_points(low, high, expected):
    assert verdict(5, low, high) == verdict(-5, -high, -low) == expected


def test_a_model_that_gives_one_answer_or_guesses_is_at_chance():
    def recalls(*values):
        return pd.Series(values, [f"class {place}" for place in range(len(values))])

    assert at_chance(recalls(99, 5))
    assert at_chance(recalls(30, 35, 36))
    assert not at_chance(recalls(80, 30))


def huaslim_against_poe(monkeypatch, recalls):
    results = pd.DataFrame(
        {"method": ["finetune", "poe", "huaslim"], "task": "fever", "split": "sym1"}
    )
    by_class = [results.assign(measure=f"class {name}", mean=recalls) for name in "ab"]
    direct = {"split": "sym1", "other": "poe", "measure": "accuracy"}
    direct |= {"difference": 7, "low": 2, "high": 12}
    tables = {"results": pd.concat(by_class), "head-to-head": pd.DataFrame([direct])}
    monkeypatch.setattr(Kept, "table", lambda _, name: tables[name])
    return Claim("words", "fever", "sym1", "poe").row()


def test_a_claim_has_the_interval_of_its_own_two_methods(monkeypatch):
    assert huaslim_against_poe(monkeypatch, 60)[2:] == ["+3.6", "+7.0 (+2.0 to +12.0)", "holds"]


@pytest.mark.parametrize(
    ("recalls", "expected"),
    [((60, 50, 50), "cannot be judged: chance"), ((50, 50, 60), "holds"), ((50, 60, 50), "holds")],
)
def test_a_claim_is_at_chance_only_if_both_of_its_models_are(monkeypatch, recalls, expected):
    assert huaslim_against_poe(monkeypatch, recalls)[-1] == expected


def test_the_flattest_curve_is_the_one_with_most_entropy(monkeypatch):
    shares = {
        "finetune": (0, 0, 0, 100),
        "reweight": (0, 0, 50, 50),
        "poe": (25, 25, 25, 25),
        "confidence": (100, 0, 0, 0),
        "huaslim": (50, 25, 0, 25),
    }
    table = pd.DataFrame(shares, ["0.6", "0.7", "0.8", "0.9"]).T.rename_axis("method")
    monkeypatch.setattr(Kept, "table", lambda *_: table.reset_index())
    lower, flattest = confidence_claims("fever")
    assert lower[3:] == ["mean 0.95 to 0.75", "same direction"]
    assert flattest[3:] == ["entropy 1.50 bits; poe 2.00", "not the same direction"]


def test_the_shares_of_attention_stand_beside_the_papers(monkeypatch):
    columns = ["first text", "noun", "verb", "adjective", "determiner", "punctuation"]
    table = pd.DataFrame(dict.fromkeys(columns, (10, 20, 5)))
    table = table.assign(method="stacey-heads", attention=["plain model", "supervised", "target"])
    monkeypatch.setattr(Kept, "table", lambda *_: table)
    rows = attention_claims("esnli")
    assert rows[0] == ["premise", "22.9 to 50.9", "10 to 20", "5"]
