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
    write_parameters(tmp_path, encoder(), {"methods": ["finetune", "huaslim"]})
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

    shell("git init -q && dvc init -q && dvc config core.check_update false")
    assert "teacher@demo-toy-1" in shell("dvc repro")
    shell("git add -A && git commit -qm first")
    summary = json.loads((tmp_path / "metrics/summary.json").read_text())
    assert set(summary["demo"]["toy"]["huaslim"]) == {"dev", "clean", "misleading"}

    params = (tmp_path / "params.yaml").read_text()
    (tmp_path / "params.yaml").write_text(params.replace("max_rows: 200", "max_rows: 150"))
    assert list(json.loads(shell("dvc status --json"))) == ["prepare@demo"]
    shell("dvc repro -s prepare@demo")
    assert (
        json.loads((tmp_path / "artifacts/data/demo/summary.json").read_text())["rows"]["train"]
        == 150
    )
    shell("git checkout -q . && dvc checkout")

    # The copy must run its own code, and not the installed package.
    with (tmp_path / "src/huaslim/pipeline/comparison.py").open("a") as source:
        source.write("\nprint('code of', __file__)\n")
    printed = shell("dvc exp run --temp --name half -S distill.lambda=0.5 evaluate")
    assert set(re.findall("Running stage '(.*)'", printed)) == {"student@demo-toy-1", "evaluate"}
    assert re.findall("Training (.*) on", printed) == ["huaslim"]
    assert ".dvc/tmp/exps" in re.search("code of (.*)", printed)[1]
    assert "0.8" in shell("grep lambda params.yaml")
    assert "huaslim" in shell("python -m stages.tables half")

    shell("dvc exp run --temp --name no-loss -S distill.attention_weight=0 evaluate")
    changes = json.loads(shell("dvc metrics diff --all --json half no-loss"))
    assert changes["metrics/summary.json"]["demo.toy.huaslim.dev"].keys() >= {"old", "new"}
    changed = json.loads(shell("dvc params diff --json half no-loss"))["params.yaml"]
    assert changed.keys() == {"distill.lambda", "distill.attention_weight"}
