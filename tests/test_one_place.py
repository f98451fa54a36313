"""Every command has the same findings, marks and budget, for one label or for several."""

import json
import re

import pandas as pd
import pytest
from shop import TAG, audit, honest, sentence, shop, tag_only

import huaslim
from huaslim.audits import run
from huaslim.findings.groups import (
    GENUINE,
    SPURIOUS,
    UNCLEAR,
    Evidence,
    Feature,
    Group,
    Verdict,
    names_of,
    verdict_of,
)
from huaslim.findings.privacy import Privacy

pytestmark = pytest.mark.usefixtures("no_encoder")

MARK = Verdict(GENUINE, "you said so", by_user=True)


@pytest.mark.parametrize(
    ("evidence", "mark", "verdict"),
    [
        (Evidence(), None, UNCLEAR),
        (Evidence("it is a tag"), None, SPURIOUS),
        (Evidence("it is a tag", is_weak=True), None, UNCLEAR),
        (Evidence("it is a tag", holds_in="every source"), None, UNCLEAR),
        (Evidence("it is a tag", holds_in="every source"), MARK, GENUINE),
    ],
)
def test_the_verdict(evidence, mark, verdict):
    assert verdict_of("pattern", evidence, mark).value == verdict


@pytest.fixture
def cleaned(saved):
    def cleaned(text, folder, **marks):
        return huaslim.clean([text], folder, marks=saved(json.dumps(marks), "m.json"))["text"][0]

    return cleaned


def test_a_sign_stays_with_its_number_or_name(encoder, tmp_path, cleaned):
    rows = shop(500, lambda text, random: f"{text[:-1]} {random.choice([*'-#+%.'])} ok!")
    audit(rows, tmp_path / "A", encoder)
    kept = "It was -5 or +2 and 5% or .5 at #1 in C# or C++"
    assert cleaned(f"{kept} - # + %", tmp_path / "A") == kept


def test_a_marked_word_goes_from_a_compound(encoder, tmp_path, cleaned):
    audit(shop(300, lambda text, _: f"An acme {text}"), tmp_path / "A", encoder, spurious=["acme"])
    assert cleaned("An Acme-brand or non-acme rug", tmp_path / "A") == "An brand or non rug"


def test_a_mark_on_a_tag_is_narrower_than_one_on_rare_words(encoder, tmp_path, cleaned):
    def mark(text, random):
        text = f"{text[:-1]} {random.choice(['flumph', 'grebnok', 'vrisk'])} too."
        return "[zorblat quux] " * (random.random() < 0.6) + text.replace(" is ", " zorblat is ")

    found = audit(shop(400, mark), tmp_path / "A", encoder)
    tag = next(group.name for group in found.groups if "zorblat quux]" in group.name)
    marks = {"genuine": [tag], "spurious": ["Rare words"]}
    assert cleaned("[zorblat quux] A vrisk rug", tmp_path / "A", **marks) == "[zorblat quux] A rug"


def test_an_audit_without_examples_cleans_by_what_it_showed(encoder, tmp_path):
    rows, new = shop(400), shop(200, seed=1)
    found = audit(rows, tmp_path, encoder, examples=False, new=new)
    assert any("holds in the labelled new rows" in group.reason for group in found.groups)
    assert list(huaslim.clean(rows, tmp_path)["text"]) == list(rows["text"])


def test_it_refuses_where_the_repeated_search_differs(encoder, tmp_path, monkeypatch):
    audit(rows := shop(400), tmp_path, encoder, examples=False)
    monkeypatch.setattr("huaslim.findings.search.MOST_SHORTCUTS", 0)
    with pytest.raises(huaslim.HuaslimError, match="now finds something else"):
        huaslim.clean(rows, tmp_path)


def test_later_words_go_on_top_of_a_cause_that_the_model_showed(encoder, frozen, tmp_path):
    def code(random, label):
        number = random.integers(100, 200) + 700 * (label == "positive")
        return f"{sentence(random, label)} ref {number}"

    def by_code(texts):
        return ["positive" if re.search(r"\b8\d\d", text) else "negative" for text in texts]

    rows = shop(600, lambda text, _: text, text=code)
    cause = audit(rows, tmp_path / "A", encoder, classifier=by_code, unseen=True).groups[0]
    assert "leans on it" in cause.reason
    trained = huaslim.train(rows, tmp_path / "M", audit=tmp_path / "A", spurious=["rug"], **frozen)
    table = pd.read_csv(trained.report / "shortcuts.csv")
    assert {cause.name, "rug"} <= set(table["group"][table["verdict"] == SPURIOUS])


def several(count):
    rows = shop(count)
    labels = zip(rows["text"], rows["label"], strict=True)
    return rows.assign(label=[[y, *["lamp"] * ("lamp" in t)] for t, y in labels])


def test_several_labels_share_one_budget(encoder, tmp_path):
    asked = []

    def model(texts):
        asked.extend(texts)
        return [[y, *["lamp"] * ("lamp" in t)] for t, y in zip(texts, tag_only(texts), strict=True)]

    found = audit(several(1_000), tmp_path, encoder, classifier=model, unseen=True, budget=2_500)
    assert len({*asked}) == len(asked) <= 2_500
    assert found.labels["positive"].status == "alarm"
    asked.clear()
    assert huaslim.check(model, tmp_path, unseen=True, budget=2_000).status == "fail"
    assert len(asked) <= 2_000


def test_several_labels_share_one_set_of_marks(encoder, tmp_path):
    found = audit(several(300), tmp_path, encoder)
    pages = [
        folder / "report.html" for folder in (tmp_path, *(a.folder for a in found.labels.values()))
    ]
    assert len({re.search(r'"rows":"(\w+)"', page.read_text())[1] for page in pages}) == 1
    tag = found.labels["positive"].groups[0].name
    (found.labels["lamp"].folder / "marks.json").write_text(json.dumps({"genuine": [tag]}))
    assert huaslim.clean([f"{TAG} Good."], tmp_path)["text"][0] == f"{TAG} Good."


def test_several_labels_are_written_whole_or_not_at_all(encoder, tmp_path, monkeypatch):
    real, calls = run.audit_task, []

    def interrupted(*arguments, **more):
        calls.append(1)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return real(*arguments, **more)

    monkeypatch.setattr(run, "audit_task", interrupted)
    with pytest.raises(KeyboardInterrupt):
        audit(several(200), tmp_path / "A", encoder)
    assert not (tmp_path / "A").exists()
    assert len(audit(several(200), tmp_path / "A", encoder).labels) == 3
    audit(shop(200), tmp_path / "A", encoder, force=True)
    assert not [path for path in (tmp_path / "A").iterdir() if path.is_dir() or ".old" in path.name]


def test_no_new_texts_are_a_clear_error(encoder):
    with pytest.raises(huaslim.HuaslimError, match="--new has 0 texts"):
        audit(shop(100), None, encoder, classifier=honest, new=[])


def test_a_hidden_name_is_one_labels_alone():
    groups = [Group(word, (Feature(word, "word"),)) for word in ("flumph", "grebnok")]
    first = Privacy(examples=False).renamed(groups[:1], "joy")
    both = Privacy(examples=False).renamed([*first, groups[1]], "joy")
    assert names_of(both) == ("Hidden word 1 (joy)", "Hidden word 2 (joy)")


def test_a_later_word_list_is_hidden_too(encoder, frozen, tmp_path):
    rows = shop(400, lambda text, _: f"{text[:-1]} flumph too.")
    audit(rows, tmp_path / "A", encoder, examples=False, genuine=[], language="en")
    found = huaslim.train(
        rows, tmp_path / "M", audit=tmp_path / "A", spurious=["flumph too"], **frozen
    )
    assert "flumph" not in " ".join(found.summary) + (found.report / "shortcuts.csv").read_text()


def test_other_sources_than_the_audits_are_refused(encoder, frozen, tmp_path):
    rows = shop(300).assign(site=["a", "b"] * 150, month=["x", "y", "z"] * 100)
    audit(rows, tmp_path / "A", encoder, source="site")
    with pytest.raises(huaslim.HuaslimError, match="took its sources from 'site'"):
        huaslim.train(rows, tmp_path / "M", audit=tmp_path / "A", source="month", **frozen)
