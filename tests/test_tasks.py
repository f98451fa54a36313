import re
import subprocess

import pandas as pd
import pytest
from publishers import published_files, serving
from toys import reviews

from huaslim import HuaslimError
from huaslim.data.layout import DataSettings
from huaslim.data.tasks.catalog import TASKS
from huaslim.data.tasks.download import address, check_reachable, lines_of
from huaslim.data.tasks.loading import _unwrapped, check_available, load_task

FILES = published_files()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    return tmp_path / "cache" / "huaslim"


def fetched(task, **settings):
    with serving(FILES) as (address, _):
        return load_task(task, DataSettings(mirror=address, **settings))


def test_numbered_labels_get_their_names():
    splits = fetched("mnli").splits
    assert splits["train"].labels[:3] == ["entailment", "neutral", "contradiction"]
    assert len(set(splits["hans"].extras["group"])) == 12


def test_fever_trains_on_three_classes_and_clusters_symmetric_by_claim():
    splits = fetched("fever").splits
    assert (len(splits["train"].classes), len(splits["sym1"].classes)) == (3, 2)
    assert splits["sym1"].extras["group"][:4] == ["10", "10", "10", "11"]


def test_paws_wiki_stands_in_under_its_own_name():
    data = fetched("qqp")
    assert list(data.splits) == ["train", "dev", "paws-wiki"]
    assert "paws is not public" in data.notes[0]


def test_moved_dev_rows_neither_select_nor_count():
    data = fetched("esnli", dev_to_train=0.5)
    parts = [
        [name for name in data.splits[split].ids if name.startswith("dev")]
        for split in ("train", "dev", "selection")
    ]
    assert all(parts)
    assert sum(map(len, parts)) == len(set().union(*parts)) == 120
    assert f"{len(parts[0])} dev rows were moved" in data.notes[0]
    assert data.splits["train"].extras["highlights_a"][0][0][0] == 0


def test_a_tuning_run_sees_no_reported_split():
    splits = fetched("fever", tune=True).splits
    assert list(splits) == ["train", "dev"]
    assert all(name.startswith("train") for name in splits["dev"].ids)
    train, dev = (set(zip(*splits[name].texts, strict=True)) for name in splits)
    assert not train & dev
    assert not set(splits["train"].ids) & set(splits["dev"].ids)


def test_a_row_limit_takes_a_seeded_sample():
    first, again, other = (
        load_task("demo", DataSettings(max_rows=50, seed=seed)).summary() for seed in (0, 0, 1)
    )
    assert first["checksum"] == again["checksum"] != other["checksum"]
    assert (first["rows"]["train"], first["source"]) == (50, "synthetic")


@pytest.mark.parametrize(
    ("files", "cut_short", "message", "attempts"),
    [
        ({}, 0, "HTTP 404", 1),
        (dict.fromkeys(FILES, b"<!DOCTYPE html><p>Sign in"), 0, "web page", 1),
        (FILES, 99, "connection failed", 3),
    ],
    ids=["dead link", "web page", "lost connection"],
)
def test_a_failed_download_offers_the_local_route_and_caches_nothing(
    files, cut_short, message, attempts, cache
):
    with (
        serving(files, cut_short) as (address, requests),
        pytest.raises(HuaslimError, match=f"{message}.*data.dir"),
    ):
        load_task("fever", DataSettings(mirror=address))
    assert len(requests) == attempts
    assert not list(cache.glob("*"))


def test_a_download_is_retried_and_then_cached():
    with serving(FILES, cut_short=2) as (address, requests):
        for _ in range(2):
            load_task("mnli", DataSettings(mirror=address))
    assert len(requests) == 4 + 2


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again_after_the_pause_that_it_names(status, monkeypatch):
    pauses = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", pauses.append)
    with serving(FILES, busy=[status]) as (address, requests):
        check_available("mnli", DataSettings(mirror=address))
    assert (len(requests), pauses) == (4 + 1, [7])


def test_the_hubs_data_come_from_its_endpoint_and_only_it_gets_the_token(monkeypatch):
    tokens = []
    with serving(FILES, tokens=tokens) as (server, _):
        monkeypatch.setenv("HF_ENDPOINT", f"{server}/huggingface.co")
        monkeypatch.setenv("HF_TOKEN", "generated")
        splits = TASKS["mnli"].splits
        check_reachable(address(splits["train"].published[0], None))
        check_reachable(address(splits["hans"].published[0], server))
    assert tokens == ["Bearer generated", None]


def test_every_source_is_pinned():
    splits = [split for task in TASKS.values() for split in task.splits.values()]
    for split in splits + [split.stand_in[1] for split in splits if split.stand_in]:
        assert all(split.checksum or re.search("/[0-9a-f]{40}/", url) for url in split.published)


def test_a_file_with_another_checksum_is_refused():
    files = {path: body + b"\n" * ("hard" in path) for path, body in FILES.items()}
    with serving(files) as (address, _), pytest.raises(HuaslimError, match=r"checksum.*test_hard"):
        load_task("esnli", DataSettings(mirror=address))


def test_fever_is_joined_from_its_texts_and_its_labels():
    train = fetched("fever").splits["train"]
    (lines,) = (body.decode() for path, body in FILES.items() if "train_source" in path)
    assert list(map("|||".join, zip(*train.texts, strict=True))) == lines.splitlines()
    assert train.labels[:4] == ["SUPPORTS", "REFUTES", "NOT-ENOUGH-INFO", "SUPPORTS"]


def test_a_file_is_checked_by_the_id_that_git_gives_it(saved):
    path = saved("one\u2028line\r\ntwo\n")
    command = ["git", "hash-object", "--no-filters", path]
    blob = subprocess.check_output(command, text=True).strip()
    assert lines_of(blob, path) == ["one\u2028line", "two"]


def test_labels_that_have_slipped_by_a_line_are_refused_and_not_cached(cache):
    files = {path: b"REFUTES\n" * ("train_lbl" in path) + body for path, body in FILES.items()}
    with serving(files) as (address, _), pytest.raises(HuaslimError, match=r"lbl_file.*checksum"):
        load_task("fever", DataSettings(mirror=address))
    assert not list(cache.glob("*lbl*"))


def test_a_folder_supplies_what_it_has_and_the_rest_is_downloaded(saved, tmp_path):
    (symmetric,) = (body for path, body in FILES.items() if "v0.2" in path)
    saved(b"\n".join(symmetric.split(b"\n")[:30]), "mine/fever/train.jsonl")
    with serving(FILES) as (address, requests):
        data = load_task("fever", DataSettings(dir=str(tmp_path / "mine"), mirror=address))
    assert (len(data.splits["train"]), data.source) == (30, "local files and mirror")
    assert not [path for path in requests if "fever_train" in path]


def test_a_users_own_task(tmp_path):
    (tmp_path / "mine").mkdir()
    rows = reviews(200)
    frame = pd.DataFrame({"words": rows.texts[0], "mood": rows.labels})
    frame.to_csv(tmp_path / "mine/train.csv", index=False)
    frame.assign(mood=frame["mood"].str.upper()).to_parquet(tmp_path / "mine/later.parquet")
    splits = load_task("mine", DataSettings(dir=str(tmp_path), text=["words"], label="mood")).splits
    assert {name: len(rows) for name, rows in splits.items()} == {
        "train": 180,
        "later": 200,
        "dev": 20,
    }
    assert splits["later"].classes == ["negative", "positive"]


def test_texts_that_were_published_as_bytes_values_are_unwrapped():
    assert _unwrapped(["b'caf\\xc3\\xa9'", 'b"it\'s"']) == ["café", "it's"]
