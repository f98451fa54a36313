"""The graph's declarations, and the checks that come before any training."""

import re
import shutil

import pytest
import yaml
from dvc.utils.hydra import apply_overrides
from imports import ROOT, reachable

from huaslim import HuaslimError
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.plan import describe, plan

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
DEFAULTS = Parameters.load(ROOT / "params.yaml")


def covers(dependency, path):
    return path == dependency or path.startswith(f"{dependency}/")


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_declares_the_code_that_it_imports_and_no_other(name):
    declared = [each for each in STAGES[name]["deps"] if each.startswith(("src/", "stages/"))]
    imported = reachable(re.search(r"-m (\S+)", STAGES[name]["cmd"])[1]) | {"stages/__init__.py"}
    assert not [path for path in imported if not any(covers(each, path) for each in declared)]
    unused = [each for each in declared if not any(covers(each, path) for path in imported)]
    assert unused == ["src/huaslim/report/templates"] * (name == "report")


@pytest.mark.parametrize("name", ["teacher", "student"])
def test_training_depends_on_neither_reporting_nor_the_list_of_methods(name):
    assert not [
        each
        for each in STAGES[name]["deps"]
        if re.search("huaslim/(report|methods|shortcuts|cli)", each)
    ]


def test_every_setting_has_a_line_so_that_dvc_can_set_it():
    written = yaml.safe_load((ROOT / "params.yaml").read_text())
    for section, value in DEFAULTS.model_dump().items():
        assert (
            set(value) == set(written[section]) if isinstance(value, dict) else section in written
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"distill.lambda": 1.5}, "distill.lambda is 1.5"),
        ({"distill.temperature": 0}, "distill.temperature is 0"),
        ({"rank.tops": 3}, "rank.tops is not a parameter"),
        ({"encoder.tiny.epochs": "many"}, "encoder.tiny.epochs is 'many'"),
        ({"encoder.tiny.tasks.demo.epochs": -1}, "encoder.tiny.tasks.demo: epochs is -1"),
        ({"methods": ["finetune", "pooe"]}, "Did you mean 'poe'"),
        ({"encoders": ["huge"]}, "encoders names 'huge'"),
        ({"seeds": [1, 1]}, "seeds is"),
        ({"tasks": ["a; b"]}, "tasks.0 is"),
        ({"gaze.language": "klingon"}, "klingon"),
        ({"variants.warm.distill.temperature": 2}, "there is no method 'warm'"),
        ({"variants.huaslim.distill.heat": 2}, "variants.huaslim: distill.heat is not a param"),
        ({"variants.huaslim.bias.model": "shallow"}, "variants.huaslim changes bias.model"),
        ({"variants.auto.balance": True}, "variants.auto changes balance"),
        ({"planted.tasks": ["sst2"]}, "add it to tasks"),
    ],
)
def test_a_wrong_parameter_is_refused_by_name(change, message):
    with pytest.raises(HuaslimError, match=re.escape(message)):
        plan(DEFAULTS.changed(change))


def test_a_learning_rate_that_yaml_reads_as_text_is_a_number():
    changed = DEFAULTS.changed({"encoder.tiny.learning_rate": yaml.safe_load("2e-5")})
    assert changed.training("fever", "tiny").learning_rate == 0.00002


def test_words_that_older_yaml_takes_for_booleans_stay_words(tmp_path):
    path = shutil.copy(ROOT / "params.yaml", tmp_path / "params.yaml")
    apply_overrides(path, ["finder.genuine=[no,not,on,404]"])
    assert Parameters.load(path).finder.genuine == ("no", "not", "on", "404")


def test_only_auto_on_fever_is_balanced_by_default():
    files = plan(DEFAULTS.changed({"tasks": ["fever", "mnli"]}))
    balanced = [
        (task, name)
        for task in ("fever", "mnli")
        for name, own in files[f"{task}/methods"].items()
        if own["settings"]["balance"]
    ]
    assert balanced == [("fever", "auto")]


def test_a_variant_changes_its_own_row_alone():
    variants = {
        "warm": {"method": "huaslim", "distill": {"temperature": 2}},
        "poe": {"bias": {"strength": 0.5}},
    }
    methods = ["huaslim", "warm", "poe", "reweight"]
    rows = plan(DEFAULTS.changed({"variants": variants, "methods": methods}))["demo/methods"]
    assert [
        (
            row["method"],
            row["settings"]["distill"]["temperature"],
            row["settings"]["bias"]["strength"],
        )
        for row in rows.values()
    ] == [("huaslim", 1, 1), ("huaslim", 2, 1), ("poe", 1, 0.5), ("reweight", 1, 1)]


def test_the_size_of_the_grid():
    grid = DEFAULTS.changed(
        {"seeds": [1, 2], "encoders": ["bert-base"], "methods": ["finetune", "huaslim", "prior"]}
    )
    assert (
        describe(grid, plan(grid))
        == "6 training runs (2 teachers, 4 students). Disk needed: about 5.5 GB."
    )
