"""The graph's declarations, and the checks that come before any training."""

import math
import re
import shlex
import shutil
import subprocess
from itertools import product
from operator import attrgetter
from types import SimpleNamespace

import pytest
import yaml
from checkout import ROOT
from dvc.utils.hydra import apply_overrides

from huaslim import HuaslimError
from huaslim.commands.encoder_choice import default_learning_rate
from huaslim.core.code import code_checksum, source_files
from huaslim.experiments.parameters import Parameters
from huaslim.experiments.plan import plan

STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
DEFAULTS = Parameters.load(ROOT / "params.yaml")


def changed_files(changes):
    before, after = plan(DEFAULTS), plan(DEFAULTS.changed(changes))
    return {name.split("/")[0] for name in before if before[name] != after[name]}


def test_every_stage_depends_on_a_plan_that_holds_its_code():
    files = plan(DEFAULTS)
    for name in STAGES.keys() - {"plan"}:
        assert any(each.startswith(f"artifacts/plan/{name}") for each in STAGES[name]["deps"])
        own = files.get(f"{name}/demo") or files[f"{name}/demo/tiny"]
        assert own["code"] == code_checksum(f"stages.{name}")


@pytest.mark.parametrize(
    ("stage", "used", "unused"),
    [
        ("teacher", ["training/losses.py", "models/speedups/dropout.py"], "methods|finder|report"),
        ("gaze", ["human/ez_reader.py"], "training/trainer|methods|report"),
        ("report", ["report/templates/report.css", "evidence/reliance.py"], "cli|commands"),
    ],
)
def test_a_stages_code_is_what_it_can_import(stage, used, unused):
    files = [path.relative_to(ROOT).as_posix() for path in source_files(f"stages.{stage}")]
    assert {f"stages/{stage}.py", *(f"src/huaslim/{name}" for name in used)} <= set(files)
    assert not [name for name in files if re.match(f"src/huaslim/({unused})", name)]


def test_imports_point_one_way():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    packages = [path.parent for path in (ROOT / "src/huaslim").glob("*/__init__.py")]
    assert sorted(order) == sorted(package.name for package in packages)
    for package in packages:
        source = "".join(path.read_text() for path in package.rglob("*.py"))
        used = set(re.findall(r"(?:from|import) huaslim\.(\w+)", source))
        assert used <= set(order[: order.index(package.name) + 1]), package.name


def test_a_setting_reaches_only_the_stages_that_read_it():
    assert changed_files({"distill.lambda": 0.5}) == {"estimate", "student"}
    assert changed_files({"report.top": 3}) == {"report"}
    assert changed_files({"seeds": [1, 2]}) == {"estimate", "evaluate", "analyse"}


@pytest.mark.parametrize(
    ("encoder", "kind", "width"),
    [
        ("tiny", "bert", 128),
        ("minilm", "bert", 384),
        ("bert-base", "bert", 768),
        ("roberta-base", "roberta", 768),
    ],
)
def test_both_doors_give_an_encoder_the_same_learning_rate(encoder, kind, width):
    config = SimpleNamespace(model_type=kind, hidden_size=width)
    assert default_learning_rate(config) == DEFAULTS.training("own", encoder).learning_rate


@pytest.mark.parametrize(
    ("target", "runs"),
    [("table-1", 21), ("ablations", 24), ("huaslim-paper", 720), ("stacey-paper", 200)],
)
def test_a_papers_grid_is_one_experiment_of_under_200_stages(target, runs):
    make = ["make", "--dry-run", "--old-file=.venv/installed", target, "DATA=/my data"]
    words = shlex.split(subprocess.check_output(make, cwd=ROOT, text=True))
    overrides = [words[place + 1] for place, word in enumerate(words) if word == "-S"]
    overrides.remove("tasks=[$tasks]")  # those that can be had
    grid = Parameters.with_overrides(ROOT / "params.yaml", overrides)
    assert (words.count("exp"), grid.data.dir) == (1, "/my data")
    assert math.prod(map(len, (grid.tasks, grid.encoders, grid.seeds, grid.methods))) == runs
    matrices = (stage.get("matrix", {}).values() for stage in STAGES.values())
    sizes = ([len(attrgetter(axis.strip("${}"))(grid)) for axis in axes] for axes in matrices)
    assert sum(map(math.prod, sizes)) < 200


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
        ({"variants.warm.distill.temperature": 2}, "there is no method 'warm'"),
        ({"variants.huaslim.distill.heat": 2}, "variants.huaslim: distill.heat is not a param"),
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
    rows = product(("fever", "mnli"), DEFAULTS.methods)
    balanced = [(task, row) for task, row in rows if DEFAULTS.row(task, row)[1].balance]
    assert balanced == [("fever", "auto")]


def test_a_variant_changes_its_own_row_alone():
    variants = {
        "warm": {"method": "huaslim", "distill": {"temperature": 2}},
        "poe": {"bias": {"strength": 0.5}},
    }
    methods = ["huaslim", "warm", "poe", "reweight"]
    grid = DEFAULTS.changed({"variants": variants, "methods": methods})
    rows = [grid.row("demo", row) for row in methods]
    assert [(method, own.distill.temperature, own.bias.strength) for method, own in rows] == [
        ("huaslim", 1, 1),
        ("huaslim", 2, 1),
        ("poe", 1, 0.5),
        ("reweight", 1, 1),
    ]
