"""The tests of a model's own words: does a handful carry it, and does one overrule the rest?"""

import json

import numpy as np
import pandas as pd
import pytest
from shop import FILLER, audit

import huaslim
from huaslim.data.examples import Examples
from huaslim.findings.groups import is_in_name
from huaslim.predictors.functions import FunctionPredictor
from huaslim.stress.vocabulary import Vocabulary
from huaslim.stress.words import lost_lead, turned_share

STEMS = "time year day way thing world life hand part child eye place work week case point".split()  # noqa: SIM905
MORE = """water room money story fact month book job word business side kind head house service
friend father power hour game line member law car city name team minute idea body back face level
office door health person art war history party result change morning reason research moment air
teacher force foot boy age policy music market sense nation plan college interest death course
class field""".split()  # noqa: SIM905
EVIDENCE = {"positive": (STEMS + MORE)[::2], "negative": (STEMS + MORE)[1::2]}
CUES = ["anyway", "basically", "indeed", "meanwhile", "somehow", "frankly", "honestly", "besides"]


def rows(plant=lambda words, on, random: words, count=1_500):
    """Three of a label's forty words decide it. `on` goes with the label nine times in ten."""
    random = np.random.default_rng(0)
    labels, texts = random.choice(list(EVIDENCE), count), []
    for label in labels:
        words = [*random.choice(FILLER[:8], 7), *random.choice(EVIDENCE[label], 3, replace=False)]
        on = (label == "positive") == (random.random() < 0.9)
        texts.append(" ".join(plant([*random.permutation(words)], on, random)))
    return pd.DataFrame({"text": texts, "label": labels})


def sound(texts):
    counts = (
        {y: len({*own} & {*text.lower().split()}) for y, own in EVIDENCE.items()} for text in texts
    )
    return [{y: (n + 0.1) / (sum(each.values()) + 0.2) for y, n in each.items()} for each in counts]


def put(words, word, place):
    return [*words[:place], word, *words[place:]]


PLANTED = {
    "a word": (
        lambda words, on, r: put(words, "indeed", r.integers(1, 9)) if on else words,
        lambda words: "positive" if "indeed" in words else None,
    ),
    "a list of words": (
        lambda words, on, r: put(words, r.choice(CUES), r.integers(1, 9)) if on else words,
        lambda words: "positive" if {*CUES} & {*words} else None,
    ),
    "a word for each label": (
        lambda words, on, r: put(words, "indeed" if on else "anyway", r.integers(1, 9)),
        lambda words: (
            "positive" if "indeed" in words else "negative" if "anyway" in words else None
        ),
    ),
    "three words for each label": (
        lambda words, on, r: put(words, r.choice(CUES[:3] if on else CUES[3:6]), r.integers(1, 9)),
        lambda words: {1: "positive", -1: "negative"}.get(
            np.sign(len({*CUES[:3]} & {*words}) - len({*CUES[3:6]} & {*words}))
        ),
    ),
    "a word's place": (
        lambda words, on, r: put(words, "indeed", r.integers(1, 4) if on else r.integers(6, 9)),
        lambda words: "positive" if "indeed" in words[:5] else None,
    ),
    "one place of many": (
        lambda words, on, r: put(words, "indeed", 2 if on and r.random() < 0.4 else r.integers(10)),
        lambda words: "positive" if words[2:3] == ["indeed"] else None,
    ),
    "a word in the middle": (
        lambda words, on, r: put(words, "indeed", r.choice([4, 5, 6] if on else [1, 2, 8, 9])),
        lambda words: "positive" if "indeed" in words[len(words) // 3 : -len(words) // 3] else None,
    ),
}


def obeying(read, otherwise):
    return lambda texts: [
        {label: 1} if (label := read(text.split())) else own
        for text, own in zip(texts, otherwise(texts), strict=True)
    ]


def audited(table, folder, encoder, model, **more):
    options = {"classifier": model, "unseen": True, "genuine": [], "language": "en"}
    return audit(table, folder, encoder, **options | more)


def test_the_share_of_the_lead_by_hand():
    labels, before = np.arange(1_000) % 2, np.arange(1_000) < 900
    decision, share = lost_lead(before, np.arange(1_000) < 580, labels, 1)
    assert (decision, share.value) == ("fail", pytest.approx((0.9 - 0.58) / (0.9 - 0.5)))
    assert lost_lead(before, np.arange(1_000) < 800, labels, 1)[0] == "pass"
    assert lost_lead(before[::25], (np.arange(1_000) < 660)[::25], labels[::25], 1)[0] == "untested"


@pytest.mark.parametrize(
    ("turned", "tried", "is_last", "decision"),
    [
        (1, 3, False, "pass"),
        (3, 3, False, "untested"),
        (3, 3, True, "pass"),
        (10, 10, True, "fail"),
        (100, 100, False, "fail"),
        (91, 100, True, "fail"),
        (85, 100, True, "pass"),
    ],
)
def test_a_word_overrules_from_nine_answers_in_ten(turned, tried, is_last, decision):
    assert turned_share(np.arange(tried) < turned, is_last) == decision


def test_a_model_that_spreads_its_weight_passes_with_no_marks(encoder, tmp_path):
    found = audited(rows(), tmp_path, encoder, sound)
    assert found.summary[0].startswith("CLEAR: The model does not lean on")
    assert "only new rows can speak for its other words" in found.summary[0]
    assert huaslim.check(sound, tmp_path, unseen=True)


@pytest.mark.parametrize("name", PLANTED)
def test_a_model_that_obeys_a_planted_word_needs_a_mark(name, encoder, tmp_path):
    """The audit is of another model, so `check` must find these models' words anew."""
    plant, read = PLANTED[name]
    assert audited(rows(plant), tmp_path, encoder, sound).status == "clear"
    for otherwise in (sound, lambda texts: [{"negative": 1}] * len(texts)):
        checked = huaslim.check(obeying(read, otherwise), tmp_path, unseen=True)
        named = checked.to_dict()["why_untested"].split("a mark: ")[1]
        assert checked.status == "untested"
        assert any(cue in named for cue in CUES)
        assert not any(f"'{word}'" in named for word in FILLER)


def test_a_mark_settles_the_word_that_it_names(encoder, tmp_path):
    plant, read = PLANTED["a word"]
    model = obeying(read, sound)
    assert audited(rows(plant), tmp_path, encoder, model).status == "warning"
    for mark, status in (("genuine", "pass"), ("spurious", "fail")):
        (tmp_path / "marks.json").write_text(json.dumps({mark: ["indeed"]}))
        assert huaslim.check(model, tmp_path, unseen=True).status == status


def test_words_that_carry_a_model_only_together_are_named(encoder):
    def both(words, on, random):
        return [*words[:4], "anyway", *words[4:6], "indeed", *words[6:]] if on else words

    def needs_both(texts):
        return ["positive" if "anyway" in t and "indeed" in t else "negative" for t in texts]

    said = audited(rows(both), None, encoder, needs_both).summary[0]
    assert said.startswith("WARNING: A handful of words carries the model")
    assert ("'anyway'" in said, "'indeed'" in said) == (True, True)


def test_a_labels_own_name_needs_no_mark(encoder):
    table = rows(lambda words, on, r: put(words, "refunds", r.integers(1, 9)) if on else words)

    def model(texts):
        own = obeying(lambda words: "positive" if "refunds" in words else None, sound)(texts)
        return [{y.replace("positive", "get_refund"): p for y, p in each.items()} for each in own]

    assert audited(table.replace("positive", "get_refund"), None, encoder, model).status == "clear"


def test_a_budget_that_cannot_pay_for_them_gives_no_pass(encoder):
    found = audited(rows(), None, encoder, sound, budget=900)
    assert (found.status, "--budget" in found.summary[0]) == ("untested", True)


@pytest.mark.parametrize(
    ("word", "label", "expected"),
    [
        ("cards", "lost_card", True),
        ("really", "real", False),
        ("not", "not_spam", False),
        ("activating", "activate_card", True),
    ],
)
def test_a_labels_name_is_its_words_and_their_inflections(word, label, expected):
    assert is_in_name(word, label) == expected


def test_a_name_that_only_the_model_leans_on_is_hidden(encoder, tmp_path):
    table = rows(lambda words, _, r: put(words, "Campbell", 4) if r.random() < 0.2 else words)
    model = obeying(lambda words: "positive" if "Campbell" in words else None, sound)
    found = audited(table, tmp_path, encoder, model, examples=False)
    assert (found.status, "--no-examples hides" in found.summary[0]) == ("warning", True)
    for path in tmp_path.glob("*.*"):
        assert b"campbell" not in path.read_bytes().lower()


def test_a_word_is_put_in_as_the_model_obeys_it():
    table = rows(lambda words, on, r: put(words, "INDEED" if on else "indeed", r.integers(9)))
    held_out = Examples.of_texts((list(table["text"]),))
    model = obeying(lambda words: "positive" if "INDEED" in words else None, sound)
    vocabulary = Vocabulary(held_out, FunctionPredictor("it", model).matched([*EVIDENCE]), [])
    assert ("indeed", "positive") in vocabulary.placed
    assert {each.spelling for each in vocabulary.insertions("indeed", "positive")} == {"INDEED"}
