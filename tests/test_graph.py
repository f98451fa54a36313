"""The graph's declarations, and the checks that come before any training."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from checkout import ROOT
from dvc.utils.hydra import apply_overrides
from toy_grid import stages_of

from commands.grid import experiments
from huaslim import HuaslimError
from huaslim.api.encoders import default_learning_rate
from huaslim.core.settings import Section
from huaslim.methods.huaslim import DistillSettings
from huaslim.pipeline.parameters import Parameters, dotted
from huaslim.pipeline.preflight import check_names
from huaslim.shortcuts.settings import FinderSettings

DEFAULTS = Parameters.load(ROOT / "params.yaml")


def stale_after(key):
    """The stages that declare this parameter."""
    return {stage.name for stage in stages_of(DEFAULTS) if stage.reads(key)}


def test_no_stage_of_the_papers_depends_on_the_audit():
    for stage in stages_of(DEFAULTS):
        assert not [
            dep for dep in stage.deps if Path("src/huaslim/shortcuts/finder").is_relative_to(dep)
        ]
        assert "shortcuts" not in "".join(stage.deps)


def test_the_graph_asks_only_for_settings_that_a_released_file_has():
    released = Parameters.load(ROOT / "tests/released/params.yaml")
    written = dict(dotted(yaml.safe_load((ROOT / "tests/released/params.yaml").read_text())))
    for stage in stages_of(released.changed({"planted.tasks": ["demo"]})):
        for key in (key for key in stage.params if isinstance(key, str)):
            assert any(f"{each}.".startswith(f"{key}.") for each in written), key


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
    cheap = {"preflight", "targets"}
    assert stale_after("distill.lambda") == stale_after("report.top") == cheap
    assert stale_after("data.eval_rows") - cheap == {"prepare"}
    assert stale_after("seeds") - cheap == {"estimate", "evaluate", "analyse"}
    assert not stale_after("compute.checkpoint_seconds") & {"teacher", "student"}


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
    [("table-1", 27), ("ablations", 24), ("huaslim-paper", 960), ("stacey-paper", 200)],
)
def test_a_papers_grid_runs_once_in_experiments_of_at_most_200_stages(target, runs):
    make = ["make", "--dry-run", "--old-file=.venv/installed", target, "DATA=/my data"]
    words = shlex.split(subprocess.check_output(make, cwd=ROOT, text=True))
    overrides = [words[place + 1] for place, word in enumerate(words) if word == "-S"]
    grid = Parameters.with_overrides(ROOT / "params.yaml", overrides)
    check_names(grid)
    assert grid.data.dir == "/my data"
    parts = [list(stages_of(part)) for part in experiments(grid)]
    students = [
        tuple(stage.arguments) for part in parts for stage in part if stage.name == "student"
    ]
    assert len(students) == len(set(students)) == runs
    assert max(map(len, parts)) <= 200
    assert (len(parts) == 1) == (runs < 100)


def test_jobs_get_experiments_of_their_own():
    grid = DEFAULTS.changed({"seeds": [1, 2, 3]})
    assert [part.seeds for part in experiments(grid, 2)] == [[1], [2, 3]]
    assert [part.seeds for part in experiments(grid, 8)] == [[1], [2], [3]]


def test_every_setting_has_a_line_so_that_dvc_can_set_it():
    written = yaml.safe_load((ROOT / "params.yaml").read_text())
    import_module("huaslim.shortcuts.settings")
    sections = {each.key: each.read(DEFAULTS).model_dump() for each in Section.__subclasses__()}
    for section, value in (DEFAULTS.model_dump() | sections).items():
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
        ({"distil.lambda": 1}, "distil is not a parameter"),
        ({"methods": ["auto"], "auto.strength": -1}, "auto.strength is -1"),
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
    assert FinderSettings.read(Parameters.load(path)).genuine == ("no", "not", "on", "404")


def test_only_auto_on_fever_is_balanced_by_default():
    rows = product(("fever", "mnli"), ("finetune", "huaslim", "auto"))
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
    assert [
        (method, DistillSettings.read(own).temperature, own.bias.strength) for method, own in rows
    ] == [
        ("huaslim", None, 1),
        ("huaslim", 2, 1),
        ("poe", None, 0.5),
        ("reweight", None, 1),
    ]
