"""The real graph under DVC. It is the longest test, so its file comes early and holds no other."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from checkout import ROOT
from toy_grid import write_parameters


def test_dvc_reruns_only_what_a_change_reaches(encoder, tmp_path):
    for name in ("src", "stages"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("dvc.yaml", ".dvcignore", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path)
    write_parameters(tmp_path, encoder(), {"methods": ["finetune", "prior", "huaslim"]})
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    identity = {
        f"GIT_{role}_{part}": "test"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }
    environment = os.environ | identity | {"PATH": path, "DVC_NO_ANALYTICS": "1"}

    def shell(command):
        done = subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def stages_run(command):
        return set(re.findall("Running stage '(.*)'", shell(command)))

    shell("git init -q && dvc init -q && dvc config core.check_update false")
    assert "teacher@demo-toy-1" in stages_run("dvc repro")
    shell("git add -A && git commit -qm first")
    summary = json.loads((tmp_path / "metrics/summary.json").read_text())
    assert set(summary["demo"]["toy"]["huaslim"]) == {"dev", "clean", "misleading"}

    # The copy must run its own code, and not the installed package.
    with (tmp_path / "src/huaslim/evaluation/results.py").open("a") as source:
        source.write("\nprint('code of', __file__)\n")
    printed = shell("dvc exp run --temp --name half -S distill.lambda=0.5 evaluate")
    assert set(re.findall("Running stage '(.*)'", printed)) == {
        "plan",
        "estimate",
        "student@demo-toy-1",
        "evaluate",
    }
    assert re.findall("Training (.*) on", printed) == ["huaslim"]
    assert ".dvc/tmp/exps" in re.search("code of (.*)", printed)[1]
    assert "0.8" in shell("grep lambda params.yaml")
    assert "huaslim" in shell("python -m stages.tables half")
