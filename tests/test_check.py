"""The gate. Rules stand in for models, so that what each one leans on is known exactly."""

import json
import subprocess
import sys

import pandas as pd
import pytest
from test_stress import PLANT, follows, frame, genuine
from toys import GOOD, embed, reviews

import huaslim
from huaslim.models.vectors import Embedder

leaning = follows("tuesday")


def guessing(texts):
    return ["positive"] * len(texts)


def broken(texts):
    raise RuntimeError("out of order")


@pytest.fixture(scope="module")
def audited(tmp_path_factory, encoder):
    """An audit of the data alone."""
    rows, folder = frame(PLANT.apply(reviews(1_500), 1)), tmp_path_factory.mktemp("check")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
        options = {
            "finder_model": encoder(),
            "spurious": ["tuesday", "dog"],
            "genuine": GOOD,
            "top": 2,
        }
        huaslim.audit(rows, folder / "data", no_model=True, **options)
        return folder / "data", huaslim.audit(rows, classifier=leaning, **options)


def test_the_saved_tests_give_the_audits_own_figures(audited):
    folder, direct = audited
    found = huaslim.check(leaning, folder).to_dict()
    assert (found["accuracy"], found["stressed_accuracy"]) == pytest.approx(
        (direct.accuracy, direct.stressed_accuracy)
    )


def test_the_allowed_drop_decides(audited):
    failed = huaslim.check(leaning, audited[0])
    drop = 100 * max(test["drop"]["value"] for test in failed.to_dict()["tests"])
    assert (bool(failed), failed.status) == (False, "fail")
    assert drop > 30
    assert huaslim.check(leaning, audited[0], max_drop=drop - 10).status == "fail"
    assert huaslim.check(leaning, audited[0], max_drop=drop - 1).status == "untested"
    assert huaslim.check(leaning, audited[0], max_drop=100, unseen=True)
    assert huaslim.check(genuine, audited[0], unseen=True)


@pytest.mark.parametrize(("model", "more"), [(guessing, {}), (genuine, {"budget": 40})])
def test_a_model_that_could_not_be_tested_does_not_pass(model, more, audited):
    found = huaslim.check(model, audited[0], **more)
    assert (bool(found), found.status) == (False, "untested")


def test_a_baseline_is_compared_row_against_row(audited):
    found = huaslim.check(genuine, audited[0], baseline=leaning).to_dict()["less_baseline"]
    assert min(drop["high"] for drop in found["drops"]) < -0.3
    same = huaslim.check(leaning, audited[0], baseline=leaning).to_dict()["less_baseline"]
    assert all(drop["value"] == 0 and drop["high"] < 0.08 for drop in same["drops"])


@pytest.mark.parametrize(
    ("model", "code"), [("guessing", 1), ("leaning", 1), ("broken", 2), ("missing", 2)]
)
def test_the_exit_code_tells_a_failure_from_an_error(model, code, audited, run):
    with pytest.raises(SystemExit) as stop:
        run("check", f"test_check:{model}", "--audit", audited[0])
    assert stop.value.code == code


def test_a_function_passes_with_json_and_without_torch(audited, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import sys\n"
        "def rule(texts):\n"
        "    assert 'torch' not in sys.modules\n"
        "    print('noise')\n"
        "    good = {'good', 'great', 'lovely', 'superb'}\n"
        "    return ['positive' if good & {*t.split()} else 'negative' for t in texts]\n"
    )
    command = [
        sys.executable,
        "-m",
        "huaslim",
        "check",
        "mine:rule",
        "--json",
        "--unseen",
        "--audit",
    ]
    printed = subprocess.check_output([*command, audited[0]], cwd=tmp_path)
    assert json.loads(printed)["status"] == "pass"


def test_an_audit_without_texts_says_why_it_cannot_serve(encoder, tmp_path, refusal):
    options = {"finder_model": encoder(), "reader": "none", "examples": False}
    huaslim.audit(frame(reviews(200)), tmp_path, no_model=True, **options)
    assert "--no-examples" in refusal("check", "test_check:leaning", "--audit", tmp_path)


def test_the_terminal_gives_the_answer_in_one_screen(audited):
    lines = [line for line in str(audited[1]).splitlines() if line]
    assert len(lines) <= 16
    assert lines[0].startswith("ALARM")


def test_duplicates_are_listed_by_row(encoder, tmp_path):
    rows = frame(reviews(200))
    rows.loc[5] = (
        rows["text"][2].upper(),
        {"positive": "negative"}.get(rows["label"][2], "positive"),
    )
    rows.to_csv(tmp_path / "train.csv", index=False)
    pd.concat([frame(reviews(80, 1)), rows[9:10]]).to_csv(tmp_path / "dev.csv", index=False)
    options = {"finder_model": encoder(), "reader": "none", "dev": tmp_path / "dev.csv"}
    huaslim.audit(tmp_path / "train.csv", tmp_path / "A", no_model=True, **options)
    listed = pd.read_csv(tmp_path / "A" / "duplicates.csv").groupby("problem")["where"].agg(list)
    assert listed.to_dict() == {
        "conflicting labels": ["train.csv, line 4", "train.csv, line 7"],
        "in both splits": ["train.csv, line 11", "dev.csv, line 82"],
    }
