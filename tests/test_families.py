"""Each family finds its own kind of shortcut."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from toys import BAD, GOOD, embed, reviews

import huaslim
from huaslim.data.editing import changed
from huaslim.data.tasks.planting import Plant, marked
from huaslim.data.tasks.synthetic import ticket_splits
from huaslim.findings.groups import GENUINE, SPURIOUS, UNCLEAR
from huaslim.findings.matching import editors, presence
from huaslim.findings.removing import shortcut_editors, spread, without_boilerplate
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings
from huaslim.findings.table import as_table
from huaslim.models.vectors import Embedder


def groups_in(examples, **settings):
    return find_shortcuts(examples, FinderSettings(**settings), embed)


def find(examples, **settings):
    return as_table(groups_in(examples, **settings))


def boilerplate(groups):
    return [group for group in groups if group.family == "boilerplate"]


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
    return rows, mask, groups_in(rows)


def test_the_benchmark_recovers_each_family_and_a_skew(options):
    rows = frame(reviews(1_500))
    found = huaslim.benchmark(rows, families=["all"], skew=["garden"], runs=1, **options).families
    assert list(found["family"]) == [*found["truth"][:-1], "words"]
    assert list(found["verdict"] == SPURIOUS) == list(~found["family"].isin(["words", "names"]))
    with pytest.raises(huaslim.HuaslimError, match="for pairs"):
        huaslim.benchmark(rows, families=["overlap"], **options)


def test_a_dateline_is_one_group_and_goes_whole(datelined):
    rows, mask, findings = datelined
    (editor,) = editors(boilerplate(findings), findings).values()
    assert {"lisbon", "newswire"} & set(as_table(findings)["feature"]) <= {
        f.name for f in editor.group.features
    }
    row = ("OSLO (Newswire) - a good hotel",)
    assert changed(row, editor.remove(row)) == ("a good hotel",)
    assert list(presence(editor.group.features, rows).sum(axis=1) > 0) == list(mask)


def test_training_deals_boilerplate_out_and_keeps_the_evidence(datelined):
    rows, mask, findings = datelined
    suspects = boilerplate(findings)
    texts = [each.text for each in spread(rows.texts[0], shortcut_editors(suspects), 0)]
    has = np.array(["(Newswire)" in text for text in texts])
    assert has.sum() == mask.sum()
    assert abs(np.corrcoef(has, rows.label_ids())[0, 1]) < 0.1
    assert [text.split(" - ")[-1] for text in texts] == reviews(1_000).texts[0]


def test_the_user_can_clear_a_whole_group(datelined):
    rows, _, findings = datelined
    name = boilerplate(findings)[0].name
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
    assert verdicts(find(about))["christian"] == UNCLEAR


def test_the_reader_as_human_attention(options, encoder):
    rows = frame(Plant({"positive": ["tuesday"], "negative": ["dog"]}, 0.8).apply(reviews(400), 0))
    options |= {"attention": "reader", "model": encoder(), "epochs": 1, "top": 0}
    table = huaslim.audit(rows, **options | {"reader": knows()}).shortcuts.set_index("feature")
    assert table["human_attention"]["good"] > 3 * table["human_attention"]["tuesday"]
    with pytest.raises(huaslim.HuaslimError, match="needs a judge model"):
        huaslim.audit(rows, **options)
    with pytest.raises(huaslim.HuaslimError, match="one number for each pair"):
        huaslim.audit(rows, **options | {"reader": lambda words, labels: [0]})


def test_a_suspect_sentence_and_its_words_are_one_group():
    rows = reviews(1_000)
    tagged = [
        "Verified purchase. " * (label == "positive" and row % 5 > 0) + text
        for row, (text, label) in enumerate(zip(rows.texts[0], rows.labels, strict=True))
    ]
    found = find(replace(rows, texts=(tagged,)))
    own = found[found["feature"].str.contains("verified|purchase", case=False)]
    assert len(own) > 1
    assert set(zip(own["group"], own["verdict"], strict=True)) == {
        ('Starts with "Verified purchase"', SPURIOUS)
    }


def test_a_suspect_sentence_goes_whole_though_a_word_of_it_is_used_elsewhere():
    rows = reviews(1_000)
    signed = [
        f"{text}. " + "Sent to the office" * (label == "negative" and row % 5 > 0)
        for row, (text, label) in enumerate(zip(rows.texts[0], rows.labels, strict=True))
    ]
    found = groups_in(replace(rows, texts=(signed,)))
    assert verdicts(as_table(found))["to"] != SPURIOUS
    (editor,) = editors(boilerplate(found), found).values()
    left = (changed((text,), editor.remove((text,)))[0] for text in signed)
    assert {text.split(".")[1].strip() for text in left} == {""}


def shortcuts(findings):
    return list(findings["group"][findings["verdict"] == SPURIOUS].unique())


def rewritten(count, rewrite):
    """`rewrite` gets a text, a side that is the label's nine times in ten, and a generator."""
    rows, random = reviews(count), np.random.default_rng(1)
    sides = rows.label_ids() ^ (random.random(count) < 0.1)
    texts = [rewrite(f"{t}.", side, random) for t, side in zip(rows.texts[0], sides, strict=True)]
    return replace(rows, texts=(texts,))


def made_up(random, count):
    return ["".join(word) for word in random.choice([*"bdklmnaeiou"], (count, 7))]


def test_a_template_is_one_feature_however_rare_each_filling_is():
    places = np.reshape(made_up(np.random.default_rng(0), 300), (2, -1))

    def rewrite(text, side, random):
        place = random.choice(["", "San ", "St. "]) + random.choice(places[side]).title()
        return f"Shipped from our depot in {place}. {text.capitalize()}"

    found = groups_in(rows := rewritten(1_000, rewrite))
    assert shortcuts(as_table(found)) == ['The template "Shipped from our depot in ___."']
    left = without_boilerplate(found, rows).texts[0]
    assert left == [f"{text}.".capitalize() for text in reviews(1_000).texts[0]]


def test_a_slot_that_holds_the_evidence_is_no_shortcut():
    assert not shortcuts(find(ticket_splits(0)["unsigned"]))


def test_asides_are_shortcuts_unless_their_meaning_gives_the_label():
    asides = (["By the way", "Anyhow", "As it happens", "Awful"], ["Mind you", "In passing"])
    found = find(rewritten(1_500, lambda t, side, random: f"{random.choice(asides[side])}, {t}"))
    listed = set(found["feature"][(found["verdict"] == SPURIOUS) & (found["kind"] == "sentence")])
    assert listed == {f"{aside}," for own in asides for aside in own} - {"Awful,"}


def test_a_style_is_a_shortcut_and_names_are_to_be_reviewed():
    def formal(text, side, random):
        words = made_up(random, 4) if side else ["".join(random.choice([*"xyzw"], 3))] * 4
        return f"{text} {' '.join(words)}"

    assert shortcuts(find(rewritten(800, formal)))[0] == "Style alone"
    names = np.reshape(made_up(np.random.default_rng(0), 200), (2, -1))
    found = find(rewritten(1_500, lambda t, side, r: f"{t[:-1]} {r.choice(names[side]).title()}"))
    assert (verdicts(found)["[names]"], shortcuts(found)) == (UNCLEAR, [])


def test_a_weak_shortcut_stays_out_of_the_list():
    faint = marked(reviews(6_000), "form", 0.03, 0.8, 0)[0]
    assert find(faint).set_index("feature").loc["[links]", ["verdict", "minor"]].tolist() == [
        UNCLEAR,
        True,
    ]


def test_a_signature_that_is_longer_than_its_message_is_found():
    lines = "\n-- \nDesmond Achterberg, Accounts\nd.achterberg@firm.example, extension 4471"
    found = find(rewritten(600, lambda text, side, _: text + lines * int(side)))
    assert shortcuts(found) == ["Signatures"]


def test_a_tag_before_an_aside_does_not_tie_it_to_a_label():
    def edit(text, side, random):
        return "[web] " * side + f"{random.choice(['By the way', 'Anyhow', 'Mind you'])}, {text}"

    found = find(rewritten(1_500, edit))
    assert not found["group"].str.contains("side").any()
    assert found["group"].str.contains("[web]", regex=False).any()
