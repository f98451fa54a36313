"""What can be shown of the GPU paths without a GPU, and that a host program is left as it was."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from checkout import ROOT
from toys import demo

from huaslim.attention.human import HumanAttention
from huaslim.core.settings import TrainSettings
from huaslim.models.classifier import new_classifier
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.speedups import only_seen_words
from huaslim.models.trainer import Optimizer, Trainer

ROWS = demo()["dev"].sample(48, 0)
META = torch.device("meta")  # it holds no values, and has neither foreach nor fused kernels

BARE_NODE = """
import importlib.metadata, runpy, sys
sys.path[:] = [path for path in sys.path if not path.endswith("src")]
sys.modules.update(dict.fromkeys(sys.argv.pop(1).split()))
version = importlib.metadata.version
importlib.metadata.version = lambda name: version(name.replace("huaslim", "not-installed"))
runpy.run_module("benchmarks.gpu_check", run_name="__main__")
from huaslim.cli import main
assert main.__file__.startswith(sys.path[0])
main.main(["--version"])
"""
HOST = """
import csv, ctypes, os, sys
import torch, transformers
from accelerate.state import PartialState
import huaslim

def state():
    logs = transformers.logging
    return [logs.get_verbosity(), logs.is_progress_bar_enabled(), csv.field_size_limit(),
            torch.get_rng_state().tolist(), dict(PartialState._shared_state),
            os.environ.get("LRU_CACHE_CAPACITY")]

torch.set_num_threads(1)
before, opened, library = state(), [], ctypes.CDLL
ctypes.CDLL = lambda name, *rest, **more: opened.append(name) or library(name, *rest, **more)
huaslim.train(sys.argv[1], sys.argv[2], method="finetune", model=sys.argv[3],
              finder_model=sys.argv[3], epochs=1, top=0, attention="length")
huaslim.predict(sys.argv[2], sys.argv[1])
assert state() == before
assert None not in opened, "the C library was opened, to change its allocator"
"""


@pytest.mark.parametrize(
    "objective",
    [
        Objective(head="softmax-layer", attention_weight=1),
        Objective(attention_loss="summed-squared", attention_weight=1, attention_heads=(1, 0)),
    ],
    ids=["attention layer", "chosen heads"],
)
def test_steps_run_on_another_device_and_read_nothing_back(
    objective, encoder, tokenizer, compute, monkeypatch
):
    tokens, reads = tokenizer.tokenize(ROWS, ROWS.classes), []
    target = HumanAttention(ROWS, tokens).weights("highlights").astype(np.float64)
    recipe = Recipe(objective, np.full((48, 2), 0.5), np.zeros((48, 2)), np.ones(48), target)

    def tolist(tensor):
        reads.append(len(tensor))
        return [[0.0] * 3] * len(tensor)

    def to(tensor, *arguments, to=torch.Tensor.to, **options):
        assert tensor.dtype != torch.float64, "MPS has no float64"
        return to(tensor, *arguments, **options)

    model = new_classifier(encoder(), ROWS.classes, objective.head, 0)
    monkeypatch.setattr(torch.Tensor, "tolist", tolist)
    monkeypatch.setattr(torch.Tensor, "to", to)
    monkeypatch.setattr(Optimizer, "_seed_dropout", lambda *_: None)
    monkeypatch.setattr("huaslim.models.trainer._adam", lambda own, _: torch.optim.SGD(own))
    trainer = Trainer(TrainSettings(model="toy", batch_size=16), replace(compute, device=META), 0)
    for _ in range(2):  # the second time, the model is on the device already
        trainer.fit(model, tokens, recipe, "toy")
    assert reads == [9, 9]  # once for all the steps; any other read would have raised


def test_unseen_words_stay_on_their_device(encoder):
    network = new_classifier(encoder(), ["a", "b"], "standard", 0).network.to(META)
    with only_seen_words(network, np.array([5, 7]), 0, 1.0):
        assert network.get_input_embeddings().places.device == META
    assert network.get_input_embeddings().weight.device == META


def test_cuda_attention_leaves_cudnn_out(compute):
    with replace(compute, device=torch.device("cuda")).running():
        assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_the_gpu_check_runs_from_a_copy_on_a_bare_node(tmp_path):
    for name in ("src", "benchmarks"):
        shutil.copytree(ROOT / name, tmp_path / name)
    missing = "datasets dvc wordfreq openpyxl textblob langcodes pooch ruamel"
    done = subprocess.run(
        [sys.executable, "-c", BARE_NODE, missing, "cpu"],
        cwd=tmp_path,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "stock, dynamic padding" in done.stdout


def test_a_library_call_leaves_its_host_as_it_was(small_audit, encoder, tmp_path):
    arguments = [small_audit.parent / "train.csv", tmp_path / "model", encoder()]
    environment = {name: value for name, value in os.environ.items() if "CACHE_CAP" not in name}
    subprocess.run([sys.executable, "-c", HOST, *arguments], check=True, env=environment)
