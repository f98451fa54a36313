"""What people's models return is read rightly, or refused with the cause."""

import asyncio
import math
import shutil

import numpy as np
import pandas as pd
import pytest
import transformers
from shop import TAG, THINGS, audit, honest, sentence, shop
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import huaslim

ROWS = shop(40, seed=3)


def chances(texts):
    return np.where(np.equal(honest(texts), "positive"), 0.9, 0.1)


async def awaited(texts):
    return honest(texts)


class ZeroShot:
    task = "zero-shot-classification"

    def __call__(self, texts, candidate_labels):
        ranked = (sorted(candidate_labels, key=own.__ne__) for own in honest(texts))
        return [{"sequence": "x", "labels": each, "scores": [0.8, 0.2]} for each in ranked]


def of_a_frame(*others):
    rows = shop(300, lambda text, _: text).assign(stars=3)
    parts = [("words", CountVectorizer(), "text"), ("rest", "passthrough", list(others))]
    pipeline = make_pipeline(ColumnTransformer(parts), LogisticRegression())
    return pipeline.fit(rows[["text", *others]], rows["label"])


FORMS = {
    "logits": lambda texts: np.c_[3 - 9 * chances(texts), 9 * chances(texts) - 5],
    "log probabilities": lambda texts: np.log(np.c_[1 - chances(texts), chances(texts)]),
    "one log probability": lambda texts: [{label: math.log(0.9)} for label in honest(texts)],
    "one label's score": lambda texts: [{"label": "positive", "score": p} for p in chances(texts)],
    "one column": lambda texts: chances(texts)[:, None],
    "NumPy scalars": lambda texts: list(chances(texts).astype(np.float32)),
    "async": awaited,
    "zero-shot": ZeroShot(),
    "DataFrame": of_a_frame(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_command_reads_the_answer_rightly(form, tagged):
    assert huaslim.evaluate(FORMS[form], ROWS).accuracy == 1
    assert huaslim.check(FORMS[form], tagged).to_dict()["accuracy"] == 1


@pytest.mark.parametrize(
    "model", [lambda texts: 9 * chances(texts) - 5, of_a_frame("stars")], ids=["logit", "columns"]
)
def test_what_cannot_be_read_gets_a_wrapper(model, tagged):
    with pytest.raises(huaslim.HuaslimError, match=r"def classify\(texts\):\n.*return"):
        huaslim.check(model, tagged)


def test_a_folder_with_one_logit_gets_a_wrapper(encoder, tagged, tmp_path):
    shutil.copytree(encoder(), tmp_path, dirs_exist_ok=True)
    network = transformers.AutoModelForSequenceClassification
    network.from_pretrained(encoder(), num_labels=1).save_pretrained(tmp_path)
    with pytest.raises(huaslim.HuaslimError, match="def classify"):
        huaslim.check(tmp_path, tagged)


def test_an_accuracy_far_below_chance_is_a_likely_mix_up(tagged):
    found = huaslim.check(lambda texts: 1 - chances(texts), tagged)
    assert found.status == "untested"
    assert "mixed up" in str(found)


def test_numbered_labels_are_in_numeric_order(encoder, tmp_path):
    random, topics = np.random.default_rng(0), [*THINGS, "apple", "cloud", "guitar", "island"]
    labels = random.integers(12, size=700)
    texts = [
        f"{TAG * int(label == 0)} About the {topics[label]} {sentence(random, '').split('and')[-1]}"
        for label in labels
    ]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, labels)
    audit(pd.DataFrame({"text": texts, "label": labels}), tmp_path, encoder)
    by_column, by_label = (
        huaslim.check(lambda texts, ask=ask: ask(texts), tmp_path).to_dict()
        for ask in (model.predict_proba, model.predict)
    )
    assert by_column["accuracy"] == 1
    assert by_column["status"] == by_label["status"]
    assert by_column["stressed_accuracy"] == by_label["stressed_accuracy"]


class Hosted:
    """Out of quota after `quota` texts."""

    def __init__(self):
        self.asked, self.state = [], {"quota": math.inf, "rule": honest}

    def __call__(self, texts):
        if len(self.asked) >= self.state["quota"]:
            raise ConnectionError("429")
        self.asked += texts
        return self.state["rule"](texts)


def cut_off(tagged, **version):
    hosted = Hosted()
    hosted.state["quota"] = 400
    advice = "answers so far are kept" if version else "--model-version"
    with pytest.raises(huaslim.HuaslimError, match=rf"429.*{advice}"):
        huaslim.check(hosted, tagged, **version)
    hosted.state["quota"] = math.inf
    return hosted


def test_a_rerun_of_a_named_version_asks_only_the_rest(tagged):
    hosted = cut_off(tagged, model_version="cut off")
    assert huaslim.check(hosted, tagged, model_version="cut off", unseen=True)
    assert len(hosted.asked) == len(set(hosted.asked))


def test_a_model_that_changed_in_one_answer_is_not_served_the_old_ones(tagged):
    hosted = cut_off(tagged)
    first = hosted.asked[5]
    hosted.state["rule"] = lambda texts: [None if t == first else honest([t])[0] for t in texts]
    assert huaslim.check(hosted, tagged).to_dict()["accuracy"] == 199 / 200


def test_a_finished_run_is_reused_only_under_the_same_version(tagged):
    def asked(**version):
        huaslim.check(hosted := Hosted(), tagged, **version)
        return len(hosted.asked)

    runs = [asked(), asked(), *(asked(model_version=name) for name in ("v1", "v1", "v2"))]
    assert [count / runs[0] for count in runs] == [1, 1, 1, 0, 1]


def test_a_few_refusals_are_counted_and_shown(tagged):
    refused = []

    def choosy(texts):
        refused[:] = refused or texts[:1]
        if refused[0] in texts:
            raise ValueError("content filter")
        return honest(texts)

    found = huaslim.check(choosy, tagged)
    assert found.to_dict()["accuracy"] == 199 / 200
    assert "no answer to 1 of" in str(found)
    assert "content filter" in str(found)


def test_predict_and_evaluate_take_a_functions_name(run, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    assert "accuracy 100.0%" in run("evaluate", "shop:honest", tmp_path / "rows.csv").out
    found = huaslim.predict("shop:honest", list(ROWS["text"]))
    assert list(found["predicted_label"]) == list(ROWS["label"])


def test_a_label_map_leaves_a_baseline_with_the_datas_labels_alone(tagged):
    def coded(texts):
        return [f"LABEL_{int(label == 'positive')}" for label in honest(texts)]

    names = {"LABEL_0": "negative", "LABEL_1": "positive"}
    for model, baseline in ((coded, honest), (honest, coded)):
        found = huaslim.check(model, tagged, baseline=baseline, label_map=names).to_dict()
        assert found["accuracy"] == found["baseline"]["accuracy"] == 1


def test_an_async_client_keeps_its_loop_from_one_run_to_the_next():
    loops = []

    async def hosted(texts):
        loops.append(asyncio.get_running_loop())
        return await loops[0].run_in_executor(None, honest, texts)

    assert [huaslim.evaluate(hosted, shop(40)).accuracy for _ in range(2)] == [1, 1]


def test_frames_come_in_through_arrow(tmp_path):
    import polars
    import pyarrow as pa
    import pyarrow.parquet as pq

    def scores(texts):
        said = honest(texts)
        return polars.DataFrame(
            {name: [1.0 * (s == name) for s in said] for name in ("positive", "negative")}
        )

    rows = shop(40)
    far = pa.table(rows).append_column("until", pa.array([3_000_000] * 40, pa.date32()))
    pq.write_table(far, tmp_path / "far.parquet")
    for given in (polars.from_pandas(rows), far, tmp_path / "far.parquet"):
        assert huaslim.evaluate(scores, given).accuracy == 1
    column = polars.from_pandas(rows)["text"]
    assert list(huaslim.predict(honest, column)["predicted_label"]) == list(rows["label"])


def test_a_cache_that_cannot_be_written_only_costs_time(saved, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(saved("a file, and no folder")))
    assert huaslim.evaluate(honest, shop(40), model_version="1").accuracy == 1
