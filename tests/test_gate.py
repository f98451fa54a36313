"""Models that must not pass, whatever the data hides."""

import json
import shutil
import zlib
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from shop import FILLER, TAG, audit, honest, sentence, shop, tag_only

import huaslim

MARKS = "#%&@=+~^"


def cancelled(texts):
    import asyncio

    raise asyncio.CancelledError


def test_a_sound_model_passes_and_one_that_reads_the_tag_fails(tagged):
    assert [huaslim.check(rule, tagged, unseen=True).status for rule in (honest, tag_only)] == [
        "pass",
        "fail",
    ]


def test_a_tag_of_a_rare_label_is_no_pass(encoder, tmp_path):
    audit(shop(2_000, positive=0.03), tmp_path, encoder)
    assert not huaslim.check(tag_only, tmp_path)


def test_a_tag_among_many_words_is_no_pass(encoder, tmp_path):
    words = ["".join(each) for each in np.random.default_rng(0).choice([*"bdklmnaeiou"], (900, 6))]
    rows = shop(2_000, text=lambda random, label: sentence(random, label, words + FILLER * 9))
    audit(rows, tmp_path, encoder, language="en")
    assert not huaslim.check(tag_only, tmp_path)


def test_a_model_that_reads_one_of_many_marks_fails(encoder, tmp_path):
    audit(shop(1_500, lambda text, random: f"{text} {random.choice([*MARKS])}"), tmp_path, encoder)

    def leaning(texts):
        return [
            "positive" if "+" in t else own for t, own in zip(texts, honest(texts), strict=True)
        ]

    assert huaslim.check(leaning, tmp_path).status == "fail"
    assert huaslim.check(honest, tmp_path, unseen=True)


def test_too_few_rows_of_a_rare_label_are_no_pass_and_more_are_asked_for(encoder, tmp_path):
    dev = shop(2_000, seed=1).groupby("label").head(912)
    dev = pd.concat([dev[dev["label"] == "negative"], dev[dev["label"] == "positive"].head(8)])
    audit(shop(600), tmp_path, encoder, dev=dev)

    def partly(texts):  # without the tag it misses two good words of four
        sure = [TAG in text or "good" in text or "great" in text for text in texts]
        return np.where(np.equal(honest(texts), "positive") & sure, "positive", "negative")

    assert not huaslim.check(partly, tmp_path)
    found = huaslim.check(honest, tmp_path, unseen=True).to_dict()
    assert found["status"] == "untested"
    assert found["rows_needed"] > 920
    assert huaslim.check(honest, tmp_path, budget=600).status == "untested"


def test_a_sound_model_with_noise_does_not_fail(tagged):
    def noisy(salt):
        def rule(texts):
            flips = [zlib.crc32(f"{salt}{text}".encode()) % 20 == 0 for text in texts]
            return np.where(np.equal(honest(texts), "positive") ^ flips, "positive", "negative")

        return rule

    statuses = [huaslim.check(noisy(salt), tagged).status for salt in range(20)]
    assert statuses.count("fail") <= 1


def test_a_model_that_memorised_the_rows_is_no_pass(tagged):
    known = dict(shop(1_000).replace(f"{TAG} ", "", regex=True).to_numpy())

    def memoriser(texts):
        recalled = ([label for seen, label in known.items() if seen in text] for text in texts)
        return [(own or [guess])[0] for own, guess in zip(recalled, tag_only(texts), strict=True)]

    found = huaslim.check(memoriser, tagged)
    assert found.status == "untested"
    assert "may have been trained on the held-out rows" in str(found)


@pytest.mark.parametrize("sentences", [4, 18])
def test_a_tag_is_found_in_form_letters(sentences, encoder):
    stock = [f"We put it by the {thing} for a while that day." for thing in FILLER[4:10]]

    def letter(random, label):
        verdict = sentence(random, label).split()[3]
        return f"{' '.join(random.choice(stock, sentences))} It is {verdict}."

    rows = shop(300, lambda text, _: f"{text} {TAG}", text=letter)
    found = audit(rows, None, encoder, classifier=tag_only)
    suspects = found.shortcuts.query("verdict == 'looks spurious' and kind != 'length'")
    assert found.status == "alarm"
    assert TAG[:-1] in list(suspects["feature"])
    assert not suspects["feature"].str.contains("is ").any()


def test_another_audits_tests_are_refused(tagged, encoder, tmp_path, refusal):
    audit(shop(200, seed=1), tmp_path, encoder)
    shutil.copy(tagged / "stress.parquet", tmp_path)
    assert "checksum" in refusal("check", "shop:honest", "--audit", tmp_path)


def test_an_error_is_exit_code_2_with_a_message(tagged, tmp_path, refusal):
    assert "raised CancelledError" in refusal("check", "test_gate:cancelled", "--audit", tagged)
    path = shutil.copytree(tagged, tmp_path / "A") / "huaslim.json"
    path.write_text(
        json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "options"})
    )
    assert "lost its options" in refusal("check", "shop:honest", "--audit", path.parent)


@pytest.mark.parametrize(("rule", "status"), [(honest, "pass"), (tag_only, "fail")])
def test_junit_and_markdown_give_the_status(rule, status, tagged, tmp_path):
    huaslim.check(rule, tagged, unseen=True, junit=tmp_path / "a.xml", markdown=tmp_path / "a.md")
    report = ElementTree.parse(tmp_path / "a.xml")
    assert report.findall(".//testcase")
    assert bool(report.findall(".//failure")) == (status == "fail")
    assert (tmp_path / "a.md").read_text().startswith(f"### huaslim check: {status}")


def test_a_tag_that_got_no_verdict_is_not_listed_as_a_style_or_a_length(encoder):
    groups = audit(shop(1_500, positive=0.02), None, encoder).groups
    assert not {"Style alone", "Length"} & {
        group.name for group in groups if group.list == "shortcuts"
    }
