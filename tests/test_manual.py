"""The manual's commands run, and its links lead somewhere."""

import re
import shlex
from itertools import pairwise

import pandas as pd
import pytest
from checkout import ROOT
from dvc.utils.hydra import apply_overrides

from huaslim.pipeline.parameters import Parameters
from huaslim.pipeline.rows import check_names

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text(encoding="utf-8"))


def test_the_tutorial_runs_from_top_to_bottom(encoder, run, tmp_path, monkeypatch):
    """With a toy encoder, so the figures are not those of the page."""
    page, printed = ROOT / "docs/tutorial.md", ""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huaslim.debiasing.encoders.encoder_to_freeze", lambda *_: encoder())
    monkeypatch.setattr("huaslim.models.vectors.Embedder.__call__", None)
    lines = "".join(blocks(page, "sh")).splitlines()
    for line in lines:
        try:
            printed += run(*shlex.split(line)[1:]).out
        except SystemExit as stop:
            assert (line.split()[1], stop.code) == ("check", 1)
    for said in (
        'Starts with "Verified purchase"',
        "by cross-validation on",
    ):
        assert said in printed
    answers = pd.read_csv("new.csv")["answer"][pd.read_csv("labelled.csv")["row"] - 1]
    assert list(pd.read_csv("labelled.csv")["label"]) == list(answers)
    in_readme = re.findall(r"(?m)^(huaslim \w.*?) +#", (ROOT / "README.md").read_text())
    assert len(in_readme) == 5
    assert set(in_readme) <= set(lines)


def test_every_setting_that_the_manual_passes_to_dvc_is_valid(tmp_path):
    commands = [
        shlex.split(line)
        for page in PAGES
        for block in blocks(page, "(?:sh|text)")
        for line in block.replace("\\\n", " ").splitlines()
        if "dvc exp run" in line and "$" not in line.lstrip("$")
    ]
    table = re.findall(r"\| `no-[\w-]+` \| `(.*)` \|", (ROOT / "docs/reproduce.md").read_text())
    changes = [[b for a, b in pairwise(words) if a == "-S"] for words in commands]
    assert (len(table), len(changes) >= 3) == (6, True)
    for own in [*changes, *([each] for each in table)]:
        (path := tmp_path / "params.yaml").write_bytes((ROOT / "params.yaml").read_bytes())
        apply_overrides(path, own)
        check_names(Parameters.load(path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(
        r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{name}#{anchor}"
