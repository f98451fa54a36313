import pandas as pd
import pytest
from publishers import published_files, serving
from toys import reviews

from huaslim import HuaslimError
from huaslim.readers.arrow import HUB_NAME
from huaslim.readers.table import from_columns
from huaslim.tasks.loading import load_task
from huaslim.tasks.settings import DataSettings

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
    assert not set(splits["dev"].texts[0]) & set(splits["train"].texts[0])


def test_a_row_limit_takes_a_seeded_sample():
    first, again, other = (
        load_task("demo", DataSettings(max_rows=50, seed=seed)).summary() for seed in (0, 0, 1)
    )
    assert first["checksum"] == again["checksum"] != other["checksum"]
    assert (first["rows"]["train"], first["source"]) == (50, "synthetic")


@pytest.mark.parametrize(
    ("files", "cut_short", "message", "attempts"),
    [
        ({}, 0, "HTTP 404", 3),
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
    assert not list(cache.iterdir())


def test_a_download_is_retried_and_then_cached():
    with serving(FILES, cut_short=1) as (address, requests):
        for _ in range(2):
            assert len(load_task("fever", DataSettings(mirror=address)).splits["train"]) == 120
    assert len(requests) == 5


def test_hub_splits_come_through_datasets_at_their_pinned_revision(monkeypatch):
    asked = []

    def read_hub(name):
        asked.append(name)
        columns = {"question1": ["a", "b"] * 9, "question2": ["c", "d"] * 9, "label": [0, 1] * 9}
        return from_columns(name, columns)

    monkeypatch.setattr("huaslim.tasks.loading.read_hub", read_hub)
    assert load_task("qqp", DataSettings()).splits["dev"].classes == ["duplicate", "not_duplicate"]
    assert HUB_NAME.fullmatch(asked[1]).groupdict() == {
        "path": "nyu-mll/glue",
        "name": "qqp",
        "revision": "bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c",
        "split": "validation",
    }


def test_a_local_folder_never_falls_back_to_a_download(tmp_path):
    with pytest.raises(HuaslimError, match="lacks fever/train"):
        load_task("fever", DataSettings(dir=str(tmp_path)))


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
