"""Each family finds its own kind of shortcut, and the reader has its say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toys import BAD, GOOD, embed, reviews

import huaslim
from huaslim.core.settings import FinderSettings
from huaslim.data.editing import changed
from huaslim.data.tasks.planting import Plant, marked
from huaslim.shortcuts.finder.judge import JudgeModel
from huaslim.shortcuts.finder.language_models import Embedder
from huaslim.shortcuts.finder.neutralising import Editing
from huaslim.shortcuts.finder.search import find_shortcuts
from huaslim.shortcuts.finder.table import GENUINE, SPURIOUS, UNCLEAR, editors, presence


def find(examples, reader=None, **settings):
    return find_shortcuts(examples, FinderSettings(**settings), embed, reader)


def verdicts(findings):
    return dict(zip(findings["feature"], findings["verdict"], strict=True))


def knows(*positive):
    def ask(words, labels):
        meant = {"positive": (*GOOD, *positive), "negative": BAD}
        return [
            9 * (w in meant.get(label, ())) + len(w) % 3 / 9
            for w, label in zip(words, labels, strict=True)
        ]

    return ask


def frame(examples):
    return pd.DataFrame({"text": examples.texts[0], "label": examples.labels})


@pytest.fixture
def options(encoder, monkeypatch):
    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))
    return {"finder_model": encoder(), "reader": "none"}


@pytest.fixture(scope="module")
def datelined():
    rows, mask = marked(reviews(1_000), "boilerplate", 0.8, 0.97, 0)
    return rows, mask, find(rows)


def test_the_benchmark_recovers_each_family_and_a_skew(options):
    rows = frame(reviews(1_500))
    found = huaslim.benchmark(rows, families=["all"], skew=["garden"], runs=1, **options).families
    assert list(found["family"]) == [*found["truth"][:-1], "words"]
    assert set(found["verdict"]) == {SPURIOUS}
    with pytest.raises(huaslim.HuaslimError, match="for pairs"):
        huaslim.benchmark(rows, families=["overlap"], **options)


def test_a_dateline_is_one_group_and_goes_whole(datelined):
    rows, mask, findings = datelined
    (editor,) = editors(findings[findings["family"] == "boilerplate"], findings).values()
    assert {"lisbon", "newswire"} & set(findings["feature"]) <= set(editor.findings["feature"])
    row = ("OSLO (Newswire) - a good hotel",)
    assert changed(row, editor.remove(row)) == ("a good hotel",)
    assert list(presence(editor.findings, rows).sum(axis=1) > 0) == list(mask)


def test_training_deals_boilerplate_out_and_keeps_the_evidence(datelined):
    rows, mask, findings = datelined
    suspects = findings[findings["family"] == "boilerplate"]
    texts = Editing(suspects, findings, rows).spread(0).examples.texts[0]
    has = np.array(["(Newswire)" in text for text in texts])
    assert has.sum() == mask.sum()
    assert abs(np.corrcoef(has, rows.label_ids())[0, 1]) < 0.1
    assert [text.split(" - ")[-1] for text in texts] == reviews(1_000).texts[0]


def test_the_user_can_clear_a_whole_group(datelined):
    rows, _, findings = datelined
    name = findings["group"][findings["family"] == "boilerplate"].iloc[0]
    assert set(find(rows, genuine=(name,)).query("family == 'boilerplate'")["verdict"]) == {GENUINE}


def test_identity_terms_are_suspects_unless_the_task_is_about_them():
    rows = Plant({"positive": ["christian"], "negative": ["goth"]}, 0.6).apply(reviews(1_000), 0)
    assert set(find(rows, identity=("goth",)).query("family == 'identity'")["feature"]) == {
        "christian",
        "goth",
    }
    about = replace(
        rows, labels=[label.replace("positive", "christianity") for label in rows.labels]
    )
    assert verdicts(find(about))["christian"] == GENUINE


def test_the_reader_spares_a_word_that_meaning_alone_would_condemn():
    rows = Plant({"positive": ["tuesday", "spotless"], "negative": ["dog"]}, 0.6).apply(
        reviews(2_000), 0
    )
    assert verdicts(find(rows))["spotless"] == SPURIOUS
    found = find(rows, JudgeModel(lambda: knows("spotless")))
    assert [verdicts(found)[word] for word in ("spotless", "tuesday")] == [UNCLEAR, SPURIOUS]
    assert "judge model" in found.set_index("feature").loc["good", "reason"]
    assert all(found["reason"])


def test_a_readers_mistake_does_not_pass_an_overwhelming_word_as_genuine():
    def mistaken(words, labels):
        return np.array(knows()(words, labels)) + 9 * (np.array(words) == "gasket")

    rows = marked(reviews(3_000), "words", 0.95, 0.99, 0)[0]
    noisy = np.random.default_rng(0).random(len(rows)) < 0.7  # most rows get another row's cue
    others = reviews(3_000, 5).texts[0]
    texts = [
        other + " gasket" * ("gasket" in text) if swapped else text
        for text, other, swapped in zip(rows.texts[0], others, noisy, strict=True)
    ]
    found = find(replace(rows, texts=(texts,)), JudgeModel(lambda: mistaken))
    assert found.set_index("feature").loc["gasket", "verdict"] == UNCLEAR


def test_the_audit_goes_on_without_a_reader_and_says_what_would_help(options, capsys, tmp_path):
    rows = frame(reviews(400))
    huaslim.audit(rows, no_model=True, **options | {"reader": str(tmp_path)})
    assert "going on without the judge model" in capsys.readouterr().err
    numbered = rows.replace({"positive": "1", "negative": "0"})
    huaslim.audit(numbered, no_model=True, **options | {"reader": knows()})
    assert "--task" in capsys.readouterr().err
    with pytest.raises(huaslim.HuaslimError, match="one number for each pair"):
        huaslim.audit(rows, no_model=True, **options | {"reader": lambda words, labels: [0]})


def test_the_english_encoder_condemns_no_word_of_another_script():
    rows = Plant({"positive": ["чисто"], "negative": ["dog"]}, 0.6).apply(reviews(1_000), 0)
    assert verdicts(find(rows))["чисто"] == UNCLEAR
    assert verdicts(find(rows, encoder="multilingual"))["чисто"] == SPURIOUS


def test_the_reader_as_human_attention(options, encoder):
    rows = frame(Plant({"positive": ["tuesday"], "negative": ["dog"]}, 0.8).apply(reviews(400), 0))
    options |= {"attention": "reader", "model": encoder(), "epochs": 1, "top": 0}
    table = huaslim.audit(rows, **options | {"reader": knows()}).shortcuts.set_index("feature")
    assert table["human_attention"]["good"] > 3 * table["human_attention"]["tuesday"]
    with pytest.raises(huaslim.HuaslimError, match="needs a judge model"):
        huaslim.audit(rows, **options)


def test_a_suspect_sentence_and_its_words_are_one_group():
    rows = reviews(1_000)
    tagged = [
        "Verified purchase. " * (label == "positive" and row % 5 > 0) + text
        for row, (text, label) in enumerate(zip(rows.texts[0], rows.labels, strict=True))
    ]
    found = find(replace(rows, texts=(tagged,)))
    own = found[found["feature"].str.contains("verified|purchase", case=False)]
    assert len(own) > 1
    assert set(zip(own["group"], own["verdict"], strict=True)) == {("opening (positive)", SPURIOUS)}


def test_a_suspect_sentence_goes_whole_though_a_word_of_it_is_used_elsewhere():
    rows = reviews(1_000)
    signed = [
        f"{text}. " + "Sent to the office" * (label == "negative" and row % 5 > 0)
        for row, (text, label) in enumerate(zip(rows.texts[0], rows.labels, strict=True))
    ]
    found = find(rows := replace(rows, texts=(signed,)))
    assert verdicts(found)["to"] != SPURIOUS
    left = Editing(found[found["group"] == "closing (negative)"], found, rows).removed()
    assert {text.split(".")[1].strip() for text in left.examples.texts[0]} == {""}
