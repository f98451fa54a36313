"""What can end a long run is named before anything trains."""

import subprocess
from types import SimpleNamespace

import pytest
import torch
from publishers import published_files, serving
from toy_grid import write_parameters

from experiments.grid import available_tasks
from huaslim import HuaslimError
from huaslim.core.settings import ComputeSettings
from huaslim.models import compute
from huaslim.models.pretrained import load_config
from huaslim.pipeline.machine import check_machine
from huaslim.pipeline.paths import Paths
from huaslim.pipeline.rows import check_names
from stages import prepare, tokenize


@pytest.fixture
def grid(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda changes: write_parameters(tmp_path, encoder(), changes)


def test_a_task_that_cannot_be_had_is_named_and_the_others_run(grid, capsys):
    files = {path: body for path, body in published_files().items() if "Generative-NLI" not in path}
    with serving(files) as (address, _):
        parameters = grid({"tasks": ["mnli", "fever", "qqp"], "data.mirror": address})
        assert available_tasks(parameters) == ["mnli", "qqp"]
        assert "put fever/train.jsonl in a folder" in capsys.readouterr().err
        with pytest.raises(HuaslimError, match=r"(?s)fever.*HTTP 404.*tasks=\[mnli,qqp\]"):
            prepare.check_tasks(parameters)
        with pytest.raises(HuaslimError, match="fever cannot be had"):
            available_tasks(parameters.changed({"tasks": ["fever"]}))


def test_an_experiment_in_a_shallow_clone_is_refused(grid, tmp_path, monkeypatch):
    commit = "git -C first -c user.name=a -c user.email=a commit -q --allow-empty -m a"
    clone = f"git clone -q --depth 1 file://{tmp_path}/first second"
    subprocess.run(f"git init -q first && {commit} && {commit} && {clone}", shell=True, check=True)
    monkeypatch.setenv("DVC_ROOT", "second")
    check_machine(grid({}))  # `dvc repro` needs no history
    monkeypatch.setenv("DVC_EXP_BASELINE_REV", "any")
    with pytest.raises(HuaslimError, match="git fetch --unshallow"):
        check_machine(grid({}))


def test_too_little_disk_is_refused(grid, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1_000))
    with pytest.raises(HuaslimError, match="GB of disk"):
        check_machine(grid({}))


@pytest.mark.parametrize(
    ("cuda", "usable", "cause"),
    [(None, False, "CPU only"), ("13.0", False, "its driver"), ("13.0", True, "of this age")],
)
def test_a_gpu_that_torch_cannot_use_is_named(grid, monkeypatch, capsys, cuda, usable, cause):
    monkeypatch.setattr(compute, "_nvidia_card", lambda: "Tesla V100")
    monkeypatch.setattr(torch.version, "cuda", cuda)
    answers = {"is_available": usable, "get_arch_list": ["sm_75", "sm_90a", "compute_120"]}
    answers |= {"get_device_capability": (7, 0), "get_device_name": "Tesla V100"}
    for name, answer in answers.items():
        monkeypatch.setattr(torch.cuda, name, lambda answer=answer: answer)
    with pytest.raises(HuaslimError, match=rf"V100.*{cause}.*pytorch.org.*compute.device=cpu"):
        check_machine(grid({"tasks": ["fever"]}))
    assert compute.choose_compute(ComputeSettings()).device.type == "cpu"
    assert cause in capsys.readouterr().err


def test_running_out_of_memory_while_loading_is_not_blamed_on_the_network(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("DefaultCPUAllocator: can't allocate memory")

    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", fail)
    with pytest.raises(HuaslimError, match="out of memory while loading"):
        load_config("some/model")


@pytest.mark.parametrize(
    ("built", "card", "usable"),
    [
        ("sm_80 sm_90", (8, 6), True),
        ("sm_80 sm_90", (12, 0), False),
        ("sm_80 sm_90 compute_90", (12, 0), True),
        ("sm_86 sm_100", (8, 0), False),
        ("sm_86 sm_100", (10, 3), True),
    ],
)
def test_a_card_needs_kernels_of_its_own_generation(monkeypatch, built, card, usable):
    monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
    assert compute.has_kernels(card) == usable


def test_a_folder_that_an_experiments_copy_lacks_is_explained(grid, tmp_path, monkeypatch):
    (tmp_path / "checkout/copies").mkdir(parents=True)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "checkout"))
    with pytest.raises(HuaslimError, match=rf"only what git tracks.*{tmp_path}/checkout/copies"):
        tokenize.main(grid({"encoder.toy.model": "copies"}), Paths("demo", "toy"))


def test_a_new_method_that_git_does_not_track_is_explained(grid, tmp_path, monkeypatch):
    (folder := tmp_path / "checkout/src/huaslim/methods").mkdir(parents=True)
    (folder / "mine.py").touch()
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "checkout"))
    with pytest.raises(HuaslimError, match=r"git add src/huaslim/methods/mine\.py$"):
        check_names(grid({"methods": ["mine"]}))
