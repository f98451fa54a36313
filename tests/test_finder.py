from dataclasses import replace

import numpy as np
import pytest
from toys import BAD, GOOD, demo, embed, labelled, reviews

from huaslim import HuaslimError
from huaslim.data.editing import Change, changed, insert, merged, occurrences
from huaslim.data.features import excess
from huaslim.data.tasks.planting import Plant
from huaslim.data.tasks.synthetic import PLANT
from huaslim.data.words import dictionary_words
from huaslim.findings.association import p_values, q_values
from huaslim.findings.groups import features_of, trained_against
from huaslim.findings.meaning import Meaning
from huaslim.findings.search import find_shortcuts
from huaslim.findings.settings import FinderSettings
from huaslim.findings.table import as_table
from huaslim.report.counter_examples import Challenge

PLANTED = Plant({"positive": ["tuesday"], "negative": ["kind regards"]}, rate=0.6)


def groups_in(examples, **settings):
    return find_shortcuts(examples, FinderSettings(**settings), embed)


def find(examples, **settings):
    return as_table(groups_in(examples, **settings))


def suspects(groups):
    return {(feature.name, feature.label) for feature in features_of(trained_against(groups))}


@pytest.fixture(scope="module")
def planted():
    return PLANTED.apply(reviews(2_000), 1)


def test_statistics_by_hand():
    assert p_values(np.array([[3.0, 0.0]]), np.array([5, 5]))[0] == pytest.approx([10 / 120, 1])
    assert excess(np.array(8.0), np.array(8.0), np.array(0.5)) == pytest.approx(
        np.sqrt(16 * np.log(2))
    )
    assert np.concatenate(q_values([np.array([0.01, 0.5]), np.array([0.04])])) == pytest.approx(
        [0.03, 0.5, 0.06]
    )


def test_a_word_is_explained_by_words_of_like_meaning_and_never_by_itself(planted):
    meaning = Meaning.of(planted.texts[0], planted.label_ids(), embed)
    expected = dict(zip(meaning.words, meaning.of_words[:, 1], strict=True))
    assert min(expected[word] for word in GOOD) > 1 > abs(expected["tuesday"])


def test_no_ordinary_word_gets_a_verdict(planted):
    findings = find(planted).set_index("feature")
    words = ["tuesday", "kind regards", *GOOD, *BAD]
    assert set(findings["verdict"][words]) == {"cannot tell"}
    assert list(findings["group"][words]) == words
    assert not findings.index.str.contains("tuesday .|. tuesday").any()


def test_a_word_is_the_only_evidence_unless_its_rows_have_more(planted):
    assert find(reviews(2_000)).set_index("feature")["only_evidence"][[*GOOD, *BAD]].all()
    assert not find(planted).set_index("feature")["only_evidence"]["tuesday"]


def test_texts_of_nothing_but_suspects():
    texts = [f"{word} w{row}" for row, word in enumerate(["cab", "elm"] * 50)]
    findings = find(labelled(texts, ["a", "b"] * 50)).query("kind != 'value'")
    assert set(zip(findings["feature"], findings["label"], strict=True)) == {
        ("cab", "a"),
        ("elm", "b"),
    }


def test_shuffled_labels_rarely_give_a_finding(planted):
    rows, random = planted.sample(400, 0), np.random.default_rng(0)
    runs = [
        find(replace(rows, labels=random.permutation(rows.labels).tolist())) for _ in range(100)
    ]
    assert sum(not findings.empty for findings in runs) <= 5


def test_copies_of_one_text_are_not_evidence():
    rows = reviews(600) + labelled(["a zebra crossed our quiet street"] * 40, ["positive"] * 40)
    assert "zebra" not in set(find(rows)["feature"])


def test_in_a_pair_words_belong_to_their_field_and_structure_is_found():
    findings = as_table(groups := groups_in(demo()["train"].sample(3_000, 0)))
    first = [group for group in groups if group.kind == "word"][:6]
    assert (suspects(first), {group.side for group in first}) == (PLANT.truth, {1})
    assert set(findings["field"][findings["kind"] == "alone"]) == {"text_b"}
    assert "overlap" in set(findings["kind"])


def test_a_pair_whose_label_one_text_really_carries_is_not_a_relation():
    rows = reviews(1_500)
    findings = groups_in(replace(rows, texts=(reviews(1_500, seed=5).texts[0], rows.texts[0])))
    assert len(findings) >= 8
    assert not suspects(findings)


def test_the_user_has_the_last_word(planted):
    findings = groups_in(planted, genuine=("Regards",), spurious=("Good", "hotel", "tuesday"))
    assert {feature for feature, _ in suspects(findings)} == {"tuesday", "good", "hotel"}
    marked = as_table(findings).query("by_user and verdict == 'looks genuine'")
    assert set(marked["feature"]) == {"kind regards", "regards"}
    with pytest.raises(HuaslimError, match="both genuine and spurious"):
        find(planted, genuine=("good",), spurious=("GOOD",))
    marked = find(planted, genuine=("on tuesday",)).query("verdict == 'looks genuine'")
    assert list(marked["feature"]) == ["on tuesday"]


def remove(text, *phrases):
    spans = merged(text, (span for phrase in phrases for span in occurrences(text, phrase)))
    return changed((text,), (Change(0, *span, "") for span in spans))[0]


@pytest.mark.parametrize("lead", ["", "so "])
def test_a_word_that_is_added_where_one_was_cut_stays_apart_from_the_next(lead):
    end = len(lead) + len("tuesday")
    changes = [Change(0, len(lead), end, ""), Change(0, end, end, " dog")]
    assert changed((f"{lead}tuesday great",), changes) == (f"{lead}dog great",)


def test_counter_examples_and_small_groups(planted):
    findings = groups_in(planted, spurious=("tuesday",))[:1]
    for against, accuracy in ((40, [0.25, 0.25]), (29, [])):
        rows = labelled(
            ["on tuesday"] * (50 + against) + ["no"],
            ["positive"] * 50 + ["negative"] * (against + 1),
        )
        challenge = Challenge.of(findings, rows)
        assert len(challenge.counter_examples) == against
        hard = challenge.hard_groups(np.arange(len(rows)) < 60) or ()
        assert [right.mean() for right in hard] == accuracy


def test_editing_touches_whole_words_only():
    assert remove("Not a knot, NOT that", "not") == "a knot, that"
    assert remove("so sent from home ok", "sent from", "from home", "from") == "so ok"
    assert insert("one two three", "x", 0.99, limit=7) == "one two x three"


def test_planting_keeps_its_rate_and_strength():
    planted = PLANTED.apply(reviews(6_000), 2)
    has = np.array(["tuesday" in text for text in planted.texts[0]])
    assert has.mean() == pytest.approx(0.3, abs=0.03)
    assert np.mean(np.array(planted.labels)[has] == "positive") == pytest.approx(0.95, abs=0.025)
    misled = PLANTED.misleading().apply(reviews(50), 0)
    assert ["tuesday" in text for text in misled.texts[0]] == [
        label == "negative" for label in misled.labels
    ]


def test_a_class_that_repeats_itself_gives_no_findings():
    words = np.random.default_rng(0).zipf(1.3, (1_200, 10)) % 500
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    assert find(labelled(texts + texts[600:] * 2, ["ham"] * 600 + ["spam"] * 1_800)).empty


def test_scripts_without_spaces():
    assert insert("电影很好", "周 二", 0.5) == "电影周二很好"
    assert remove("电影周二很好", "周 二") == "电影很好"
    assert dictionary_words("ดีมาก") == ["ดี", "มาก"]
    assert dictionary_words("这家酒店很方便") == ["这", "家", "酒店", "很", "方便"]
