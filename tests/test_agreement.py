"""What the user has said holds in every command, and never takes a test away."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from shop import TAG, audit, honest, shop
from toys import BAD, GOOD, embed

import huaslim
from huaslim.audits.saved import load_audits
from huaslim.core.settings import ComputeSettings
from huaslim.findings.groups import GENUINE, SPURIOUS
from huaslim.models.vectors import Embedder
from huaslim.predictors.loading import Asking, load_predictor
from huaslim.stress.running import run_suite


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch):
    monkeypatch.setattr(Embedder, "__call__", lambda _, phrases: embed(phrases))


@pytest.fixture
def marks(saved):
    return lambda **lists: saved(json.dumps(lists), "given.json")


def plain(count, seed=0):
    return shop(count, lambda text, _: text, seed=seed)


def with_word(rows, word, where):
    return rows.assign(text=rows["text"].mask(where, rows["text"].str[:-1] + f" {word} too."))


def obeying(word, label):
    return lambda texts: [
        label if re.search(rf"(?i)\b{word}\b", text) else answer
        for text, answer in zip(texts, honest(texts), strict=True)
    ]


def verdict_on(name, result):
    return next(group.verdict for group in result.groups if group.name == name)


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


def test_a_misspelled_mark_is_pointed_out(encoder, tmp_path, marks, capsys):
    given = marks(spurious=["windw"])
    huaslim.check(honest, audit(plain(200), tmp_path / "A", encoder).folder, marks=given)
    assert "check their spelling: 'windw'" in capsys.readouterr().err
    audit(plain(200), None, encoder, marks=given)
    assert "check their spelling: 'windw'" in capsys.readouterr().err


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


@pytest.mark.parametrize("word", ["gasket", "lentil"])
def test_a_marked_word_may_be_in_any_of_the_rows(word, encoder, frozen, tmp_path, marks):
    rows = with_word(plain(300), "gasket", np.arange(300) < 4)
    dev = with_word(plain(200, seed=5), "lentil", np.arange(200) % 8 == 0)
    folder, given = audit(rows, tmp_path / "A", encoder, dev=dev).folder, marks(spurious=[word])
    assert verdict_on(word, audit(rows, None, encoder, dev=dev, marks=given)) == SPURIOUS
    assert huaslim.check(obeying(word, "positive"), folder, marks=given).status == "fail"
    assert huaslim.clean([f"A {word} rug"], folder, marks=given)["text"][0] == "A rug"
    trained = huaslim.train(rows, tmp_path / "M", dev=dev, audit=folder, marks=given, **frozen)
    assert f"trained against '{word}'" in " ".join(trained.summary)


@pytest.mark.parametrize(("mark", "groups"), [("gasket", "ab"), ("gasket in text_b", "b")])
def test_in_a_pair_a_mark_names_one_text_or_both(mark, groups, encoder, marks):
    found = audit(pairs(plain(200)), None, encoder, marks=marks(spurious=[mark]))
    marked = [g.name for g in found.groups if g.verdict == SPURIOUS and "gasket" in g.name]
    assert marked == [f"gasket in text_{side}" for side in groups]


def test_a_mark_on_a_groups_only_pattern_is_on_the_group(encoder, marks):
    rows = shop(
        400,
        lambda text, random: text.replace(
            " and ", f" https://shop.example/{random.integers(999)} and "
        ),
    )
    found = audit(rows, None, encoder, marks=marks(genuine=["[links]"]))
    assert verdict_on("Links", found) == GENUINE


def test_a_new_audit_obeys_the_marks_in_its_folder(encoder, tmp_path):
    audit(rows := plain(200), tmp_path, encoder)
    (tmp_path / "marks.json").write_text('{"spurious": ["rug"]}')
    assert verdict_on("rug", audit(rows, tmp_path, encoder, force=True)) == SPURIOUS


def test_marks_in_a_labels_folder_are_no_output(encoder, tmp_path):
    rows = plain(200)
    rows["label"] = [[y, "lamp"] if "lamp" in t else [y] for t, y in rows.to_numpy()]
    given = audit(rows, tmp_path, encoder).labels["lamp"].folder / "marks.json"
    given.write_text('{"spurious": ["rug"]}')
    again = audit(rows, tmp_path, encoder, force=True, marks=given)
    assert verdict_on("rug", again.labels["positive"]) == SPURIOUS
    assert given.exists()


def test_the_check_that_train_suggests_knows_its_word_lists(encoder, frozen, tmp_path):
    found = audit(rows := shop(400), tmp_path / "A", encoder)
    tag = found.groups[0].name
    trained = huaslim.train(rows, tmp_path / "M", audit=found.folder, genuine=[tag], **frozen)
    *_, flag, file = shlex.split(trained._steps[0].command)
    assert flag == "--marks"
    assert huaslim.clean([f"{TAG} Good."], found.folder, marks=file)["text"][0] == f"{TAG} Good."


def test_an_audits_word_list_is_read_once(encoder, frozen, tmp_path, saved):
    rows = with_word(plain(300), "window, shelf", np.arange(300) % 5 == 0)
    audit(rows, tmp_path / "A", encoder, spurious=saved("window, shelf\n", "words.txt"))
    trained = huaslim.train(rows, tmp_path / "M", audit=tmp_path / "A", **frozen)
    table = pd.read_csv(trained.report / "shortcuts.csv")
    assert list(table["feature"][table["verdict"] == SPURIOUS]) == ["window , shelf"]


def test_clean_looks_again_with_the_audits_task(encoder, tmp_path, capsys):
    rows = shop(400, lambda text, _: f"She says {text}")
    audit(rows, tmp_path, encoder, task="the writer's gender")
    capsys.readouterr()
    huaslim.clean(rows, tmp_path)
    assert "Gendered words" not in capsys.readouterr().err


def test_a_next_audit_trains_no_model_unless_it_says_so(encoder, tmp_path):
    found = audit(shop(200).assign(site=["a", "b"] * 100), tmp_path, encoder)
    steps = {step.purpose.split()[0]: "--no-model" in step.words for step in found._steps}
    assert steps == {"The": True, "Train": False, "Or": False, "See": False}


def test_names_in_the_new_texts_are_hidden(encoder, tmp_path):
    new = with_word(plain(200, seed=3), "for Margaret Wilson", np.arange(200) % 2 == 0)[["text"]]
    found = audit(plain(300), tmp_path, encoder, new=new, examples=False)
    shown = f"{found} {found.to_dict()} {(tmp_path / 'report.html').read_text()}"
    assert "'too'" in shown
    assert not re.search("(?i)margaret|wilson", shown)


def test_a_marked_word_is_hidden_and_keeps_its_hidden_name(encoder, tmp_path, marks):
    rows = with_word(plain(300), "zorblat", np.arange(300) % 10 == 0)
    given = marks(spurious=["zorblat"], genuine=[*GOOD, *BAD])
    found = audit(rows, tmp_path / "A", encoder, marks=given, examples=False)
    assert "zorblat" not in f"{found} {(found.folder / 'report.html').read_text()}"
    for later in (None, marks(spurious=[found.groups[0].name])):
        cleaned = huaslim.clean(rows, found.folder, marks=later)
        assert not cleaned["text"].str.contains("zorblat").any()


def pairs(rows):
    return rows.rename(columns={"text": "text_a"}).assign(text_b=plain(len(rows), 7)["text"])


def amid(word):
    def put(text):
        *first, before, last = text.split()
        return " ".join([*first, word, before, last])

    return put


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


@pytest.mark.parametrize("as_a_mark", [False, True])
@pytest.mark.parametrize(("entry", "sides"), [("gasket", "ab"), ("gasket in text_b", "b")])
def test_a_word_is_marked_in_the_texts_that_are_named_wherever_it_was_found(
    entry, sides, as_a_mark, encoder, marks
):
    rows = plain(300)
    has_it = (rows["label"] == "positive") & (rows.index % 2 == 0)
    rows = pairs(rows.assign(text=rows["text"].mask(has_it, rows["text"].map(amid("gasket")))))
    given = {"marks": marks(spurious=[entry])} if as_a_mark else {"spurious": [entry]}
    found = audit(rows, None, encoder, **given)
    table = found.shortcuts.query("by_user and verdict == @SPURIOUS")
    assert sorted(table["feature"] + table["field"]) == [f"gaskettext_{side}" for side in sides]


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


def test_a_broken_pattern_in_the_marks_is_named(encoder, marks):
    with pytest.raises(huaslim.HuaslimError, match=r"re:INC-\( is no regular expression"):
        audit(plain(200), None, encoder, marks=marks(spurious=["re:INC-("]))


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


@pytest.mark.parametrize("entry", ["margaret zorblat", "re:Zorb[a-z]+"])
def test_a_mark_on_a_part_of_a_group_is_hidden(entry, encoder, tmp_path, marks):
    rows = shop(400, lambda text, _: f"Posted by Margaret Zorblat. {text}")
    found = audit(rows, tmp_path / "A", encoder, marks=marks(genuine=[entry]), examples=False)
    files = [file for file in found.folder.iterdir() if file.name != "huaslim.json"]
    shown = f"{found} {found.to_dict()} {[file.read_bytes() for file in files]}"
    assert not re.search("(?i)zorb", shown)
    assert huaslim.clean(rows, found.folder)["text"].str.contains("Zorblat").sum() > 100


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


@pytest.mark.parametrize("as_a_mark", [False, True])
@pytest.mark.parametrize(("broad", "narrow"), [("genuine", "spurious"), ("spurious", "genuine")])
def test_in_a_pair_the_narrower_mark_wins(broad, narrow, as_a_mark, encoder, marks):
    lists = {broad: ["gasket"], narrow: ["gasket in text_b"]}
    found = audit(
        pairs(plain(200)), None, encoder, **{"marks": marks(**lists)} if as_a_mark else lists
    )
    assert verdict_on("gasket in text_a", found) == f"looks {broad}"
    assert verdict_on("gasket in text_b", found) == f"looks {narrow}"


@pytest.mark.parametrize("as_a_mark", [True, False])
def test_in_a_pair_a_groups_name_covers_both_texts(as_a_mark, encoder, marks):
    lists = {"spurious": ["Links", "Length"], "genuine": ["Length in text_b"]}
    found = audit(
        pairs(plain(200)), None, encoder, **{"marks": marks(**lists)} if as_a_mark else lists
    )
    names = [f"{group} in text_{side}" for group in ("Links", "Length") for side in "ab"]
    assert [verdict_on(name, found) for name in names] == [SPURIOUS] * 3 + [GENUINE]


def test_a_genuine_word_stays_when_its_family_is_spurious(encoder):
    rows = shop(400, lambda text, random: f"{text[:-1]} for {random.choice(['her', 'him'])} too.")
    table = audit(rows, None, encoder, spurious=["identity"], genuine=["her"]).shortcuts
    assert dict(table.set_index("feature")["verdict"][["her", "him"]]) == {
        "her": GENUINE,
        "him": SPURIOUS,
    }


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


def test_a_group_from_another_label_does_not_spoil_the_repeated_search(encoder, tmp_path, marks):
    rows = shop(400)
    rows["label"] = [[y, "lamp"] if "lamp" in t else [y] for t, y in rows.to_numpy()]
    first = audit(rows, None, encoder, examples=False)
    given = marks(spurious=[first.labels["positive"].groups[0].name])
    found = audit(rows, tmp_path / "A", encoder, examples=False, marks=given)
    assert found.labels["lamp"].groups[0].verdict == SPURIOUS
    assert "onfirmed" not in f"{found.to_dict()}"
    assert not huaslim.clean(rows, found.folder)["text"].str.contains(TAG).any()


@pytest.mark.parametrize("as_a_mark", [False, True])
def test_a_group_that_goes_with_no_label_can_be_marked(as_a_mark, encoder, tmp_path, marks):
    rows = with_word(plain(700), "links https://shop.example/7", np.arange(700) % 10 == 0)
    rows = with_word(rows, "for her", np.arange(700) % 10 == 5)
    lists = {"spurious": ["Links", "Gendered words"]}
    found = audit(
        rows, tmp_path / "A", encoder, **{"marks": marks(**lists)} if as_a_mark else lists
    )
    cleaned = huaslim.clean(["Good links https://a.example/b for her rug"], found.folder)
    assert cleaned["text"][0] == "Good links for rug"
    assert huaslim.check(obeying("her", "negative"), found.folder, unseen=True).status == "fail"
    assert huaslim.check(honest, found.folder, unseen=True).status == "pass"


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


def test_of_two_marks_on_the_same_characters_the_rarer_wins(encoder, tmp_path, marks):
    rows = shop(600, lambda text, random: f"{random.integers(10, 99)} {text}")
    rows["text"] = [f"{text[:-1]} for {n % 7 + 2} days." for n, text in enumerate(rows["text"])]
    given = marks(spurious=["The number at the start"], genuine=["Digits"])
    folder = audit(rows, tmp_path / "A", encoder, marks=given).folder
    assert huaslim.clean(["12 rugs for 3 days"], folder)["text"][0] == "rugs for 3 days"


def test_a_word_list_is_not_shown_through_the_probes(encoder, tmp_path):
    rows = with_word(plain(300), "quuxle", np.arange(300) % 10 == 0)
    model, lists = obeying("quuxle", "positive"), {"spurious": ["quuxle"], "identity": ["quuxle"]}
    found = audit(rows, tmp_path, encoder, classifier=model, examples=False, **lists)
    assert "quuxle" not in f"{found.probes} {found.summary}"
    shown = audit(rows, None, encoder, classifier=model, **lists)
    assert "quuxle" in [probe["name"] for probe in shown.probes]


def test_a_name_in_one_text_of_a_pair_is_hidden_in_the_other(encoder, marks):
    rows = pairs(with_word(plain(300), "for Margaret", np.arange(300) % 10 == 0))
    found = audit(rows, None, encoder, marks=marks(spurious=["margaret"]), examples=False)
    assert "margaret" not in f"{found.to_dict()} {found.shortcuts.to_csv()}"
