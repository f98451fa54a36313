"""With no option, the result is right or the run stops and asks."""

import numpy as np
import pandas as pd
import pytest
from shop import TAG, audit, honest, sentence, shop, tag_only
from toys import embed

import huaslim
from huaslim.models.vectors import Embedder
from huaslim.predictors.functions import FunctionPredictor
from huaslim.stress.running import run_suite
from huaslim.stress.suite import Suite

PADDING = "we saw the market in this year " * 8


def test_a_target_column_beside_another_label_is_asked_about():
    rows = shop(40).rename(columns={"label": "stance"}).assign(target=["tax", "trade"] * 20)
    with pytest.raises(huaslim.HuaslimError, match="--label"):
        huaslim.inspect(rows)
    assert huaslim.inspect(rows.drop(columns="stance")).examples[0]["label"] == "tax"


def test_text_that_is_not_english_asks_for_its_language():
    texts = [
        "".join(each) for each in np.random.default_rng(0).choice([*"房间很好差服务"], (80, 12))
    ]
    with pytest.raises(huaslim.HuaslimError, match="--language"):
        huaslim.audit(pd.DataFrame({"text": texts, "label": ["a", "b"] * 40}))


def test_a_models_folder_holds_no_text_of_the_data(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
    rows = shop(200, lambda text, _: f"{text} Ask Quillfeather of Elm Street about it today.")
    options = {"model": encoder(), "finder_model": encoder(), "reader": "none", "epochs": 1}
    result = huaslim.train(pd.concat([rows, rows[:9]]), tmp_path / "M", top=0, **options)
    assert "Quillfeather" in (result.report / "report.html").read_text()
    for path in (tmp_path / "M").iterdir():
        assert b"quillfeather" not in path.read_bytes().lower(), path.name


def test_the_plain_model_reads_texts_to_their_end(encoder):
    def review(random, label):
        return " ".join([*random.choice(PADDING.split(), 24), sentence(random, label).split()[3]])

    options = {"max_tokens": 24, "epochs": 6, "learning_rate": 0.003, "top": 0}
    rows = shop(400, lambda text, _: text, text=review)
    assert audit(rows, None, encoder, model=encoder(), **options).accuracy > 0.9


def test_edits_fall_where_a_model_with_a_token_limit_reads(encoder, tmp_path):
    def review(random, label):
        return f"{sentence(random, label)} {PADDING}{sentence(random, label)}"

    def answer(texts):  # it reads 200 characters, and believes the tag
        starts = [text[:200] for text in texts]
        positive = np.equal(honest(starts), "positive") | np.equal(tag_only(starts), "positive")
        return np.c_[~positive, positive].astype(float)

    audit(shop(300, lambda text, _: f"{text} {TAG}", text=review), tmp_path, encoder)
    suite = Suite.load(tmp_path / "stress.parquet")
    subject = FunctionPredictor("rule", answer).matched(suite.classes)
    subject.max_tokens = 40
    assert run_suite(suite, subject).status.gate != "fail"
    subject.reach = lambda rows: {row: [200] for row in range(len(rows))}
    found = run_suite(suite, subject)
    assert found.status.gate == "fail"
    assert "reads 40 tokens" in found.notes[0]


def test_a_check_says_how_much_a_network_read(small_audit):
    assert "reads 8 tokens" in str(huaslim.check(small_audit, small_audit, max_tokens=8))
