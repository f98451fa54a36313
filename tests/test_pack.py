"""A pack, from the machine that makes it to a bare node and back."""

import os
import re
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

import pandas as pd
import pytest
from publishers import published_files, serving
from safetensors.numpy import load_file
from toy_grid import write_parameters

from experiments import gather, pack
from huaslim import HuaslimError
from huaslim.pipeline.packs import WHEELS, adjusted

MISSING = "datasets dvc wordfreq openpyxl langcodes pooch ruamel numba icu4py"


def test_a_pack_runs_on_a_bare_node_and_its_scores_come_back(
    encoder, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    changes = {"tasks": ["fever"], "methods": ["finetune", "poe", "huaslim-literal", "auto"]}
    with serving(published_files()) as (address, _):
        parameters = write_parameters(tmp_path, encoder(), changes | {"data.mirror": address})
        pack.main(parameters, Path("fever.pyz"), [], "3.12")

    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/sitecustomize.py").write_text(
        f"import sys; sys.modules.update(dict.fromkeys({MISSING.split()}))\n"
        "sys.path[:] = [path for path in sys.path if not path.endswith('src')]"
    )
    node = os.environ | {"PYTHONPATH": str(tmp_path / "bare")}
    command = [sys.executable, "fever.pyz", "--jobs=2"]
    done = subprocess.run(command, env=node, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Table 1" in done.stdout

    (weights,) = map(load_file, tmp_path.glob("fever-*/encoder/model.safetensors"))
    words = weights["embeddings.word_embeddings.weight"]
    assert words.dtype == "float16"
    assert 0 < (words == 0).all(1).sum() < len(words) - 50

    gather.main(["fever-scores.zip"], Path("tables"))
    assert capsys.readouterr().out.split("Table 1")[1].strip() in done.stdout
    assert len(pd.read_csv("tables/table-1-toy.csv")) == 4
    again = subprocess.run(
        [*command[:2], "--methods", "poe"], env=node, capture_output=True, text=True
    )
    assert (again.returncode, "Training" in done.stderr, "Training" in again.stderr) == (
        0,
        True,
        False,
    )


def test_a_pack_carries_all_that_pydantic_needs():
    needed = {re.match(r"[\w-]+", each)[0] for each in requires("pydantic") if "extra" not in each}
    assert needed <= set(WHEELS)


def test_a_node_may_change_how_it_trains_but_not_its_rows(tmp_path):
    packed = write_parameters(tmp_path, "encoder", {})
    assert adjusted(packed, {"encoder.toy.batch_size": 128}).encoder["toy"].batch_size == 128
    for change in ({"data.max_rows": 50}, {"encoder.toy.max_tokens": 16}):
        with pytest.raises(HuaslimError, match="Make another pack"):
            adjusted(packed, change)


def test_a_pack_refuses_a_method_that_it_cannot_carry(tmp_path):
    with pytest.raises(HuaslimError, match="generator"):
        pack.main(write_parameters(tmp_path, "encoder", {"methods": ["lirex"]}), Path("a"), [], "")
