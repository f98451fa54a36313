"""What the user has said holds in every command."""

import shlex

import numpy as np
import pandas as pd
import pytest
from shop import TAG, audit, honest, obeying, pairs, plain, shop, with_word

import huaslim
from huaslim.findings.groups import GENUINE, SPURIOUS

pytestmark = pytest.mark.usefixtures("no_encoder")


def verdict_on(name, result):
    return next(group.verdict for group in result.groups if group.name == name)


def test_a_misspelled_mark_is_pointed_out(encoder, tmp_path, marks, capsys):
    given = marks(spurious=["windw"])
    huaslim.check(honest, audit(plain(200), tmp_path / "A", encoder).folder, marks=given)
    assert "check their spelling: 'windw'" in capsys.readouterr().err
    audit(plain(200), None, encoder, marks=given)
    assert "check their spelling: 'windw'" in capsys.readouterr().err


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


def amid(word):
    def put(text):
        *first, before, last = text.split()
        return " ".join([*first, word, before, last])

    return put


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


def test_a_broken_pattern_in_the_marks_is_named(encoder, marks):
    with pytest.raises(huaslim.HuaslimError, match=r"re:INC-\( is no regular expression"):
        audit(plain(200), None, encoder, marks=marks(spurious=["re:INC-("]))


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


def test_of_two_marks_on_the_same_characters_the_rarer_wins(encoder, tmp_path, marks):
    rows = shop(600, lambda text, random: f"{random.integers(10, 99)} {text}")
    rows["text"] = [f"{text[:-1]} for {n % 7 + 2} days." for n, text in enumerate(rows["text"])]
    given = marks(spurious=["The number at the start"], genuine=["Digits"])
    folder = audit(rows, tmp_path / "A", encoder, marks=given).folder
    assert huaslim.clean(["12 rugs for 3 days"], folder)["text"][0] == "rugs for 3 days"
