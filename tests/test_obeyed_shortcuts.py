"""A model that obeys a shortcut does not pass, and a mark takes no other test away."""

import re

import numpy as np
import pytest
from shop import audit, honest, obeying, pairs, plain, shop, with_word
from toys import BAD, GOOD

import huaslim
from huaslim.audits.saved import load_audits
from huaslim.core.settings import ComputeSettings
from huaslim.predictors.loading import Asking, load_predictor
from huaslim.stress.running import run_suite

pytestmark = pytest.mark.usefixtures("no_encoder")


@pytest.mark.parametrize("label", ["positive", "negative"])
@pytest.mark.parametrize("share", [0.1, 0])
def test_a_spurious_word_is_tested_whichever_label_a_model_takes_it_for(
    label, share, encoder, tmp_path, marks
):
    rows = with_word(plain(700), "gasket", np.random.default_rng(1).random(700) < share)
    model = obeying("gasket", label)
    found = audit(rows, tmp_path / "S", encoder, classifier=model, unseen=True, spurious="gasket")
    assert found.status == "alarm"
    assert huaslim.check(honest, found.folder, unseen=True).status == "pass"
    unmarked = audit(rows, tmp_path / "U", encoder).folder
    later = huaslim.check(model, unmarked, unseen=True, marks=marks(spurious=["gasket"]))
    assert later.status == "fail"


def test_a_group_that_holds_is_still_tested_after_other_marks(encoder, tmp_path, marks):
    rows, chance = plain(1_000), np.random.default_rng(1).random(1_000)
    is_positive = rows["label"] == "positive"
    rows = with_word(rows, "she", is_positive & (chance < 0.4))
    rows = with_word(rows, "her", is_positive & (chance > 0.6)).assign(source=["a", "b"] * 500)
    model = obeying("she", "positive")
    folder = audit(rows, tmp_path / "A", encoder).folder
    assert huaslim.check(model, folder, unseen=True).status == "untested"
    assert not huaslim.check(model, folder, unseen=True, marks=marks(genuine=["her"]))
    cleared = audit(rows, tmp_path / "B", encoder, marks=marks(genuine=["Gendered words"])).folder
    assert huaslim.check(model, cleared, unseen=True)
    assert not huaslim.check(model, cleared, unseen=True, marks=marks())


def with_a_ticket(count):
    """Only positive rows have one."""
    rows = plain(count)
    return with_word(rows, "INC-42", (rows["label"] == "positive") & (rows.index % 3 == 0))


def test_a_spurious_pattern_is_tested_towards_its_own_label_too(encoder, tmp_path, marks):
    rows, model, entry = with_a_ticket(700), obeying(r"INC-\d+", "negative"), r"re:INC-\d+"
    dev = plain(400, seed=5)
    listed = audit(rows, tmp_path / "A", encoder, dev=dev, spurious=[entry]).folder
    assert huaslim.check(model, listed).status == "fail"
    assert huaslim.check(honest, listed).status == "pass"


@pytest.mark.parametrize("word", ["Acme", "ACME", "acme.com", "iPhone", "McDonald's", "Paid post"])
def test_a_spurious_word_that_no_row_has_is_tested_as_people_write_it(word, encoder, tmp_path):
    def model(texts):
        return ["positive" if word in t else y for t, y in zip(texts, honest(texts), strict=True)]

    folder = audit(plain(700), tmp_path, encoder, spurious=[word]).folder
    assert huaslim.check(model, folder, unseen=True).status == "fail"
    assert huaslim.check(honest, folder, unseen=True).status == "pass"


def test_a_pattern_that_no_row_has_cannot_be_passed_and_is_still_removed(
    encoder, frozen, tmp_path, marks, capsys
):
    rows, given = plain(700), marks(spurious=[r"re:INC-\d+"])
    listed = audit(rows, tmp_path / "A", encoder, spurious=[r"re:INC-\d+"]).folder
    assert "not in the training rows" in capsys.readouterr().err
    assert huaslim.check(honest, listed, unseen=True).status == "untested"
    folder = audit(rows, tmp_path / "B", encoder).folder
    assert huaslim.check(honest, folder, unseen=True, marks=given).status == "untested"
    assert huaslim.clean(["A INC-7 rug"], folder, marks=given)["text"][0] == "A rug"
    huaslim.train(rows, tmp_path / "M", audit=folder, marks=given, **frozen)
    assert "check their spelling" in capsys.readouterr().err


def test_a_genuine_word_inside_a_shortcut_counts_as_it_would_in_a_new_audit(
    encoder, tmp_path, marks
):
    rows, model, kept = shop(700), obeying("buyer", "positive"), marks(genuine=["buyer"])
    unmarked = audit(rows, tmp_path / "A", encoder, spurious=["re:Confirmed buyer"]).folder
    marked = audit(rows, tmp_path / "B", encoder, spurious=["re:Confirmed buyer"], marks=kept)
    assert huaslim.check(model, marked.folder, unseen=True).status == "pass"
    assert huaslim.check(model, unmarked, unseen=True, marks=kept).status == "pass"
    assert huaslim.check(model, unmarked, unseen=True).status == "fail"
    assert huaslim.check(model, marked.folder, unseen=True, marks=marks()).status == "fail"


def test_a_test_that_the_budget_leaves_out_is_a_doubt(encoder, tmp_path):
    rows, genuine = plain(900), [*GOOD, "Length", "Everything but the words"]
    rows = with_word(rows, "gasket", (rows["label"] == "positive") & (rows.index % 9 == 0))
    folder = audit(rows, tmp_path, encoder, spurious="gasket", genuine=genuine).folder
    suite, partly = load_audits(folder)[0].suite(), []
    for budget in range(80, 300, 10):
        model = load_predictor(honest, Asking(), ComputeSettings())
        model = next(model.for_each([(suite.classes, None)], [], {}, budget))
        if 0 < len((result := run_suite(suite, model, with_words=False)).costs) < len(suite.tests):
            partly.append(result.not_tested)
    assert partly
    assert all(names == ["gasket"] for names in partly)


def shouted(text, _):
    return text.upper()


def obeying_capitals(texts):
    return ["positive" if t.isupper() else y for t, y in zip(texts, honest(texts), strict=True)]


@pytest.mark.parametrize(
    "later", [{"spurious": ["rug"]}, {"genuine": ["rug"]}, {"genuine": ["Links"]}, None]
)
@pytest.mark.parametrize(
    ("rows", "model"),
    [(shop(700), obeying("confirmed", "positive")), (shop(700, shouted), obeying_capitals)],
)
def test_later_marks_keep_the_tests_of_a_shortcut_that_dev_lacks(
    rows, model, later, encoder, tmp_path, marks
):
    def sound(texts):
        return honest([text.lower() for text in texts])

    found = audit(rows, tmp_path / "A", encoder, dev=plain(500, seed=5))
    given = marks(**later or {"spurious": [g.name for g in found.groups[:1]]})
    assert huaslim.check(model, found.folder, marks=given).status == "fail"
    assert huaslim.check(sound, found.folder, marks=given).status == "pass"


def test_a_stored_test_goes_once_it_edits_what_is_genuine(encoder, tmp_path, marks):
    model, dev = obeying("buyer", "positive"), plain(500, seed=5)
    folder = audit(shop(700), tmp_path / "A", encoder, dev=dev).folder
    assert huaslim.check(model, folder).status == "fail"
    assert huaslim.check(model, folder, marks=marks(genuine=["buyer"])).status != "fail"


def test_a_pattern_that_dev_has_under_another_label_is_still_put_in(encoder, tmp_path, marks):
    dev = plain(500, seed=5)
    dev = with_word(dev, "https://shop.example/7", (dev["label"] == "negative") & (dev.index < 9))
    rows = plain(700)
    rows = with_word(
        rows, "https://shop.example/7", (rows["label"] == "positive") & (rows.index < 99)
    )
    found = audit(rows, tmp_path / "A", encoder, dev=dev, marks=marks(genuine=["Links"]))
    result = huaslim.check(
        obeying("https", "positive"), found.folder, marks=marks(spurious=["Links"])
    )
    assert result.status == "fail"
    assert ("Links", "transplant") in {(c.group, c.edit) for c in result._stressed._stress.costs}


@pytest.mark.parametrize("entry", [r"re:INC-\d+", r"re:INC-\d+ in text_b"])
def test_a_pattern_is_tested_in_the_text_of_a_pair_that_lacks_it(entry, encoder, tmp_path, capsys):
    def sound(first, _):
        return honest(first)

    def model(first, second):
        return ["positive" if "INC" in t else y for t, y in zip(second, honest(first), strict=True)]

    genuine = [*GOOD, *BAD, "One text alone"]
    found = audit(pairs(with_a_ticket(900)), tmp_path, encoder, spurious=[entry], genuine=genuine)
    assert huaslim.check(model, found.folder, unseen=True).status == "fail"
    assert huaslim.check(sound, found.folder, unseen=True).status == "pass"


@pytest.mark.parametrize("how", ["a list", "a mark", "a later mark"])
def test_a_group_that_is_marked_for_one_label_is_tested_for_all(how, encoder, tmp_path, marks):
    def model(texts):
        scores = zip(texts, honest(texts), strict=True)
        return [[y, "lamp"] if "lamp" in t or "onfirmed" in t else [y] for t, y in scores]

    rows = shop(900)
    rows["label"] = [[y, "lamp"] if "lamp" in t else [y] for t, y in rows.to_numpy()]
    first = audit(rows, tmp_path / "A", encoder)
    tag, folder = first.labels["positive"].groups[0].name, first.folder
    given = {"spurious": [tag]} if how == "a list" else {"marks": marks(spurious=[tag])}
    if how != "a later mark":
        folder, given = audit(rows, tmp_path / "B", encoder, **given).folder, {}
    result = huaslim.check(model, folder, unseen=True, **given)
    assert result.labels["lamp"].status == "fail"


@pytest.mark.parametrize("label", ["positive", "negative"])
def test_a_marked_length_is_tested_whichever_label_a_model_takes_it_for(label, encoder, tmp_path):
    def model(texts):
        return [
            label if len(t.split()) > 22 else y for t, y in zip(texts, honest(texts), strict=True)
        ]

    rows = with_word(plain(700), "and then some more of it", np.arange(700) % 3 == 0)
    folder = audit(rows, tmp_path, encoder, spurious=["Length"]).folder
    assert huaslim.check(model, folder, unseen=True).status == "fail"
    assert huaslim.check(honest, folder, unseen=True).status == "pass"


@pytest.mark.parametrize(("spurious", "label"), [([], "positive"), (["Length"], "negative")])
def test_a_model_that_obeys_a_short_text_is_not_clear(spurious, label, encoder, tmp_path):
    def model(texts):
        return [
            label if len(t.split()) < 14 else y for t, y in zip(texts, honest(texts), strict=True)
        ]

    rows, chance = plain(1_500), np.random.default_rng(1).random(1_500)
    is_long = chance > np.where(rows["label"] == "positive", 0.7, 0.2)
    rows = with_word(rows, "and then some more of it", is_long)
    found = audit(rows, tmp_path, encoder, spurious=spurious, classifier=model, unseen=True)
    assert re.match(r"(ALARM|WARNING): The model leans on [^.]*Length", found.summary[0])
    assert "or left as short" in (found.folder / "report.html").read_text("utf-8")
    assert huaslim.check(honest, found.folder, unseen=True).status == "pass"


def test_a_tag_is_put_in_with_its_telling_words(encoder, tmp_path):
    def model(texts):
        answers = zip(texts, honest(texts), strict=True)
        return ["positive" if "(Gasket Weekly)" in text else y for text, y in answers]

    def mark(text, random):
        return f"(Gasket Weekly) {text}" if random.random() < 0.3 else f"{text[:-1]} gasket too."

    folder = audit(shop(900, mark), tmp_path, encoder).folder
    assert huaslim.check(model, folder, unseen=True).status == "fail"
    assert huaslim.check(honest, folder, unseen=True).status == "pass"


def test_a_tag_is_put_into_every_text_though_some_rows_have_only_its_word(encoder, tmp_path):
    def mark(text, random):
        return f"(Gasket) {text}" if random.random() < 0.92 else f"{text[:-1]} says gasket."

    suite = load_audits(audit(shop(900, mark), tmp_path, encoder).folder)[0].suite()
    (test,) = (t for t in suite.tests if "(Gasket)" in t.group and t.edit == "transplant")
    assert len(test.cases) == suite.sample.labels.count("negative")
