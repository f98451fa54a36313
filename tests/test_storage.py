import errno

import numpy as np
import pytest
from toys import demo

from huaslim import HuaslimError
from huaslim.core import artifacts
from huaslim.core.files import atomic
from huaslim.data.examples import Examples
from huaslim.output.folders import output_folder
from huaslim.pipeline.predictions import load_logits, save_logits

ROWS = demo()["dev"].sample(20, 0)


def test_examples_survive_a_round_trip(tmp_path):
    ROWS.save(tmp_path / "rows.parquet")
    assert Examples.load(tmp_path / "rows.parquet") == ROWS


def test_predictions_of_another_model_or_other_rows_are_refused(tokenizer, tmp_path):
    path, tokens = tmp_path / "logits.parquet", tokenizer.tokenize(ROWS, ROWS.classes)
    save_logits(path, np.zeros((20, 2)), tokens, "teacher")
    right = {"rows": ROWS.checksum, "classes": ROWS.classes, "origin": "teacher"}
    assert load_logits(path, **right).shape == (20, 2)
    for key, wrong in (
        ("origin", "bias"),
        ("rows", ROWS.take(range(19)).checksum),
        ("classes", ROWS.classes[::-1]),
    ):
        with pytest.raises(HuaslimError, match=f"records {key}"):
            load_logits(path, **right | {key: wrong})
    with pytest.raises(HuaslimError, match="should hold examples"):
        Examples.load(path)


def test_truncated_and_newer_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "rows.parquet"
    monkeypatch.setattr(artifacts, "FORMAT_VERSION", 99)
    ROWS.save(path)
    with pytest.raises(HuaslimError, match="Upgrade huaslim"):
        Examples.load(path)
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(HuaslimError, match="damaged or cut short"):
        Examples.load(path)


def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("earlier")
    with pytest.raises(HuaslimError, match="disk is full"), atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def write(out, name, *, force=False, fail=False):
    with output_folder(out, force=force) as draft:
        (draft.folder / name).write_text(name)
        if fail:
            raise HuaslimError("it failed")


def test_an_output_folder_changes_only_on_success_and_keeps_the_users_files(tmp_path):
    def names():
        return sorted(path.name for path in tmp_path.iterdir())

    write(tmp_path, "first")
    (tmp_path / "mine").write_text("notes")
    with pytest.raises(HuaslimError, match="--force"):
        write(tmp_path, "second")
    with pytest.raises(HuaslimError, match="it failed"):
        write(tmp_path, "second", force=True, fail=True)
    assert names() == ["first", "huaslim.json", "mine"]
    write(tmp_path, "second", force=True)
    assert names() == ["huaslim.json", "mine", "second"]


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(HuaslimError):
        write(tmp_path / "out", "first", fail=True)
    assert not (tmp_path / "out").exists()


def test_two_runs_cannot_share_a_folder(tmp_path):
    with output_folder(tmp_path, force=False) as draft:
        (draft.folder / "first").write_text("kept")
        with pytest.raises(HuaslimError, match="another run"):
            write(tmp_path, "second", force=True)
    assert (tmp_path / "first").read_text() == "kept"


def test_a_users_file_with_a_results_name_is_kept(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    write(tmp_path, "README.md", force=True)
    assert (tmp_path / "README.md.old1").read_text() == "mine"
