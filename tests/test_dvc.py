"""The real graph under DVC. It is the longest test, so its file comes early and holds no other."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from checkout import ROOT
from toy_grid import write_parameters
from warm_python import warm_python

NEW_METHOD = """
from huaslim.core.settings import Section
from huaslim.methods.method import Method
from huaslim.models.recipe import Recipe
from functools import partial

class Own(Section):
    key = "own"
    scale: float = 1

def loss(logits, targets, scale):
    return scale * ((logits.softmax(1) - targets) ** 2).sum(1)

METHODS = {"own": Method(lambda _, s: Recipe(loss=partial(loss, scale=Own.read(s).scale)))}
"""


def append(path, text):
    path.write_text(path.read_text() + text)


def test_dvc_trains_only_what_a_change_reaches_also_in_another_clone(encoder, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    for name in ("src", "stages", "inputs"):
        shutil.copytree(ROOT / name, first / name, ignore=shutil.ignore_patterns("links"))
    shutil.copytree(
        ROOT / "experiments", first / "experiments", ignore=shutil.ignore_patterns("results")
    )
    for name in ("dvc.yaml", ".dvcignore", ".gitignore"):
        shutil.copy(ROOT / name, first)
    model = shutil.copytree(encoder(), tmp_path / "encoder")
    changes = {"methods": ["finetune", "poe", "huaslim"], "finder.encoder": "not/downloaded"}
    write_parameters(first, str(model), changes)
    identity = {
        f"GIT_{role}_{part}": "test"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }

    with warm_python(tmp_path) as programs:
        path = os.pathsep.join(
            [str(programs), str(Path(sys.executable).parent), os.environ["PATH"]]
        )
        environment = os.environ | identity | {"PATH": path, "DVC_NO_ANALYTICS": "1"}

        def shell(command, where=second):
            done = subprocess.run(
                command, shell=True, cwd=where, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout + done.stderr

        def trained(command, where=second):
            return re.findall("Training (.*) on", shell(command, where))

        shell("git init -q && dvc init -q && dvc config core.check_update false", first)
        shell(f"dvc remote add -d folder {tmp_path / 'remote'}", first)
        assert trained("dvc repro", first) == ["the baseline model", "poe", "huaslim"]
        assert json.loads(shell("dvc status --json", first)) == {}
        assert not [
            line for line in (tmp_path / "imported").read_text().split() if "shortcuts" in line
        ]
        shell("git add -A && git commit -qm first && dvc push && git clone -q . ../second", first)
        shell("dvc pull")

        append(second / "src/huaslim/findings/families/form.py", "\nPATTERNS = {}\n")
        # The new clone has not yet linked the local encoder.
        stale = {"tokenize@demo-toy", "targets@demo-toy-1"}
        assert json.loads(shell("dvc status --json")).keys() == stale

        # The copy must run its own code, and not the installed package.
        append(second / "src/huaslim/evaluation/comparison.py", "\nprint('code of', __file__)\n")
        printed = shell("dvc exp run --temp --name half -S distill.lambda=0.5")
        assert re.findall("Training (.*) on", printed) == ["huaslim"]
        assert "distill.lambda=0.5" in printed.partition("Table 1")[2]
        assert ".dvc/tmp/exps" in re.search("code of (.*)", printed)[1]
        assert "0.8" in shell("grep lambda params.yaml")
        differences = json.loads(shell("dvc metrics diff --json workspace half"))
        assert list(differences) == ["scores/demo/toy/huaslim.json"]
        assert "train.bias left" in differences["scores/demo/toy/huaslim.json"]
        shell("python -m experiments.gather HEAD half --out tables")
        assert list(pd.read_csv(second / "tables/demo-toy-methods.csv")["method"][:4]) == [
            *("finetune", "poe", "huaslim (distill.lambda=0.8)", "huaslim (distill.lambda=0.5)")
        ]

        (second / "src/huaslim/methods/own.py").write_text(NEW_METHOD)
        changes |= {"methods": [*changes["methods"], "own"], "own.scale": 2, "data.eval_rows": 50}
        write_parameters(second, str(model), changes)
        assert trained("dvc repro") == ["own"]
        assert trained("dvc repro --force -s student@demo-toy-1-poe") == ["poe"]
        append(second / "src/huaslim/methods/own.py", "\n# An edit to its loss\n")
        assert trained("dvc repro student") == ["own"]

        # A copy is renamed over the old file, as many programs save.
        (model / "next").write_text((model / "config.json").read_text() + "\n")
        (model / "next").replace(model / "config.json")
        assert trained("dvc repro student@demo-toy-1-poe") == ["the baseline model", "poe"]
