"""The graph's declarations, and the checks that come before any training."""

import re
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import networkx
import pytest
import yaml
from checkout import ROOT
from dvc.utils.hydra import apply_overrides
from toy_grid import stages_of

from experiments.grid import experiments
from huaslim import HuaslimError
from huaslim.core import files
from huaslim.core.settings import Section
from huaslim.debiasing.encoders import default_learning_rate
from huaslim.findings.settings import FinderSettings
from huaslim.methods.huaslim import DistillSettings
from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.rows import check_names, sharing_heads

DEFAULTS = Parameters.load(ROOT / "params.yaml")


def stale_after(key):
    """The stages that declare this parameter."""
    return {stage.name for stage in stages_of(DEFAULTS) if stage.reads(key)}


def test_an_edit_to_the_audit_reaches_only_the_targets():
    audit = Path("src/huaslim/findings")
    stale = {s.name for s in stages_of(DEFAULTS) if any(map(audit.is_relative_to, s.deps))}
    assert stale == {"targets"}


def test_each_script_is_a_stage_and_the_readme_draws_them():
    stages = {s.name: s for s in stages_of(DEFAULTS.changed({"methods": ["poe"]}))}
    assert {path.stem for path in (ROOT / "stages").glob("[!_]*")} == {*stages, "heads"}

    def feeds(first, second):
        outs = [Path(out) for out in first.outs if isinstance(out, str)]
        pairs = product(outs, map(Path, second.deps))
        return any(a.is_relative_to(b) or b.is_relative_to(a) for a, b in pairs)

    edges = [(a, b) for a, b in product(stages, stages) if feeds(stages[a], stages[b])]
    chains = re.findall(r"(?m)^ +(\w+(?: --> \w+)+)$", (ROOT / "README.md").read_text())
    drawn = {edge for chain in chains for edge in pairwise(chain.split(" --> "))}
    assert drawn == set(networkx.transitive_reduction(networkx.DiGraph(edges)).edges)


@pytest.mark.parametrize("line", ["from .b import x", "from . import b", "import huaslim.own.b"])
def test_a_modules_checksum_covers_what_it_imports_in_any_way(line, tmp_path, monkeypatch):
    (package := tmp_path / "huaslim/own").mkdir(parents=True)
    for name, text in {"__init__": "", "a": line, "b": "x = 1"}.items():
        (package / f"{name}.py").write_text(text)
    monkeypatch.setattr(files, "__file__", str(tmp_path / "huaslim/core/files.py"))
    assert files.imported_modules.__wrapped__("huaslim.own.a")["huaslim.own.b"] == b"x = 1"


def test_imports_point_one_way():
    order = re.findall(
        r"\w+", re.search("`core`, .*", (ROOT / "docs/architecture.md").read_text())[0]
    )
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
    cheap = {"targets"}
    assert stale_after("distill.lambda") == stale_after("report.top") == cheap
    assert stale_after("data.eval_rows") - cheap == {"prepare"}
    assert stale_after("seeds") - cheap == {"tables"}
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
    parts = [list(stages_of(part)) for part in experiments(sharing_heads(grid))]
    selected = {stage.arguments[-1] for stage in parts[0] if stage.name == "heads"}
    assert selected == ({"both", "explanations", "highlights"} if "stacey" in target else set())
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
    import_module("experiments.report"), import_module("experiments.planted")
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
        ({"stacey.select": ["gaize"]}, "stacey.select.0 is 'gaize'"),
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
        ("huaslim", 1, 1),
        ("huaslim", 2, 1),
        ("poe", 1, 0.5),
        ("reweight", 1, 1),
    ]
