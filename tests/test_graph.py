"""The graph's declarations, and the checks that come before any training."""

import math
import re
import shlex
import shutil
import subprocess
import sys
from itertools import product
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from checkout import ROOT
from dvc.utils.hydra import apply_overrides
from toy_grid import STAGES

from huaslim import HuaslimError
from huaslim.api.encoders import default_learning_rate
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.preflight import check_names

DEFAULTS = Parameters.load(ROOT / "params.yaml")


def stale_after(key):
    """The stages that declare this parameter."""
    declared = {
        name: {each.split(".$")[0] for each in own["params"]} for name, own in STAGES.items()
    }
    return {name for name, own in declared.items() if own & {key, key.split(".")[0]}}


@pytest.mark.parametrize("name", STAGES)
def test_a_stage_depends_on_its_script_and_on_the_code_that_it_calls(name):
    deps, script = STAGES[name]["deps"], f"stages/{name}.py"
    modules = re.findall(r"from (huaslim\S+) import", (ROOT / script).read_text())
    files = {script, *(f"src/{module.replace('.', '/')}.py" for module in modules)}
    # These only read and write the artifacts and the parameters, which are declared themselves.
    loaders = "pipeline/(parameters|paths|loading|finished)|examples|token|compute"
    called = [file for file in files if not re.search(loaders, file.removeprefix(script))]
    assert not [file for file in called if not any(map(Path(file).is_relative_to, deps))]


def test_imports_point_one_way():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    packages = [path.parent for path in (ROOT / "src/huaslim").glob("*/__init__.py")]
    assert sorted(order) == sorted(package.name for package in packages)
    for package in packages:
        source = "".join(path.read_text() for path in package.rglob("*.py"))
        used = set(re.findall(r"(?:from|import) huaslim\.(\w+)", source))
        assert used <= set(order[: order.index(package.name) + 1]), package.name


def test_any_module_can_be_the_first_to_be_imported():
    files = (ROOT / "src").rglob("[!_]*.py")
    names = [".".join(path.relative_to(ROOT / "src").with_suffix("").parts) for path in files]
    code = """import sys
for name in sys.argv[1:]:
    for known in [each for each in sys.modules if each.startswith("huaslim.")]:
        if ".core" not in known and ".ez_reader" not in known:  # slow, and at the bottom
            del sys.modules[known]
    __import__(name)"""
    subprocess.run([sys.executable, "-c", code, *names], check=True)


def test_a_setting_reaches_only_the_stages_that_read_it():
    assert stale_after("distill.lambda") == {"student"}
    assert stale_after("report.top") == {"report"}
    assert stale_after("data.max_rows") == {"prepare"}
    assert stale_after("seeds") == {"preflight", "estimate", "evaluate", "analyse"}


def test_every_setting_is_declared_by_a_stage():
    for section, value in DEFAULTS.model_dump(exclude={"launcher"}).items():
        keys = [f"{section}.{key}" for key in value] if isinstance(value, dict) else [section]
        assert all(map(stale_after, keys)), section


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
        check_names(DEFAULTS.changed(change))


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
