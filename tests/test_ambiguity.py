"""A file with two plausible readings is never read in silence."""

import json
from collections import Counter

import pandas as pd
import pytest
from toys import reviews

import huaslim
from huaslim import HuaslimError, inspect


def with_labels(*labels):
    texts = [f"the text of row {row}" for row in range(len(labels))]
    return pd.DataFrame({"text": texts, "label": labels})


def classes(found):
    return Counter(row["label"] for row in found.examples)


@pytest.mark.parametrize(
    "content",
    [
        'id,label,text\n1,up,"fine pan\n2,down,it rusts\n3,down,a lid of 9"\n4,up,ok\n5,down,no\n',
        'text,label\n"fine pan,1.0\nit rusts,0.0\na lid of 9",0.0\nok,1.0\nno,0.0\n',
        'text,label\n"fine pan,joy\nit rusts,anger\na lid of 9",up\nok,up\nno,down\n',
        'text;label\n"fine pan;UP\nit rusts;down\n\na lid of 9";down\nok;up\nno;down\n',
    ],
)
def test_a_stray_quote_swallows_no_row(content, saved):
    with pytest.raises(HuaslimError, match=r"line 2: .*--quotes text.*--quotes csv"):
        inspect(saved(content))
    assert len(inspect(saved(content), quotes="text").examples) == 5
    assert len(inspect(saved(content), quotes="csv").examples) == 3


@pytest.mark.parametrize("text", ["My order:\n1,2 and 3 are late", "Hi Ann,\nthanks, all is well"])
def test_a_text_of_several_lines_is_one_row(text, saved):
    assert inspect(saved(f'text,label\n"{text}",1\nbad,0\n')).examples[0]["text_a"] == text


def test_a_title_is_not_taken_for_the_text_beside_it():
    rows = with_labels("a", "b").rename(columns={"text": "story"}).assign(title=["One", "Two"])
    with pytest.raises(HuaslimError, match=r"'title', 'story'.*--text"):
        inspect(rows)
    assert inspect(rows.drop(columns="story")).text_columns == ("title",)
    assert inspect(rows.rename(columns={"story": "text"})).text_columns == ("text",)


@pytest.mark.parametrize("ids", [["1", "2"], ["a41f-77", "b9c2-10"]])
def test_ids_are_not_classified(ids, small_audit):
    with pytest.raises(HuaslimError, match="no text column"):
        huaslim.predict(small_audit, pd.DataFrame({"key": ids, "label": ["+ve", "-ve"]}))


def test_a_first_text_is_not_taken_for_a_header(small_audit, saved, capsys):
    path = saved("the hotel was great\nthe market was awful\nthe garden was poor\n")
    with pytest.raises(HuaslimError, match=r"--no-header.*--header"):
        huaslim.predict(small_audit, path)
    assert [len(huaslim.predict(small_audit, path, header=has)) for has in (False, True)] == [3, 2]
    assert len(huaslim.predict(small_audit, saved("feedback\ngreat\n"))) == 1
    assert "took line 1, 'feedback', as the header" in capsys.readouterr().err


@pytest.mark.parametrize("first", ["the pan is fine,up", "fine,y", "fine,question"])
def test_a_labelled_first_row_is_not_taken_for_a_header(first, saved):
    with pytest.raises(HuaslimError, match="--no-header"):
        inspect(saved(f"{first}\nit rusts,n\nalso good,{first.split(',')[1]}\n"))


@pytest.mark.parametrize("several", [["a", "b"], "['a', 'b']", "['a' 'b']"], ids=str)
def test_a_list_is_several_labels(several):
    assert inspect(with_labels("a", "b", several, "a")).examples[2]["label"] == "a;b"


@pytest.mark.parametrize("several", ["a#late", "b|a", "a, b", "a b", "a/b", "{a,b}", "a\nlate"])
def test_several_labels_in_a_row_are_refused(several):
    with pytest.raises(HuaslimError, match=r"row 3: .* several labels"):
        inspect(with_labels("a", "b", several, "a"))


def test_a_class_can_be_confirmed_and_ordinary_names_need_no_confirming():
    assert len(classes(inspect(with_labels("a", "b", "a|b"), keep_labels="a|b"))) == 3
    names = ["Sci/Tech", "C#", "C++", "Food & Drink", "Food", "very good", "good", "[spam]", "(b)"]
    found = inspect(with_labels(*names * 2))
    assert (list(classes(found)), found.notes) == (names, [])


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1.0, 0, "1", False, True, "0"], {"1": 3, "0": 3}),
        ([True, False, "TRUE"], {"True": 2, "False": 1}),
        (["0,5", "1,0", "1,5", "0"], {"0,5": 1, "1": 1, "1,5": 1, "0": 1}),
        (["+", "-", "-", ""], {"+": 1, "-": 2}),
        (["a", "b", "\\N", "#N/A", "#DIV/0!", "[]"], {"a": 1, "b": 1}),
    ],
)
def test_what_a_label_means(labels, expected, saved):
    rows = (json.dumps({"text": "some words", "label": label}) for label in labels)
    assert classes(inspect(saved("\n".join(rows), "data.jsonl"))) == expected


@pytest.mark.parametrize(
    "stray", ["n.a.", "--", "Total", "Label", "x;y", "17", "\u2014", "#NV", "-999", "a/z"]
)
def test_a_class_that_may_be_something_else_stops_the_run(stray):
    rows = with_labels("a", "b", "a", "b", stray, *[stray] * (stray != "17"))
    with pytest.raises(huaslim.HuaslimError, match="--keep-label") as stop:
        inspect(rows)
    assert f"the label {stray!r}" in str(stop.value)
    assert inspect(rows, keep_labels=stray).notes == []
    assert classes(inspect(rows, drop_labels=stray)) == {"a": 2, "b": 2}


@pytest.mark.parametrize("missing", ["NULL", "nan", "N/A", "<NA>"])
def test_a_missing_label_is_left_out_and_counted(missing):
    rows = with_labels("a", "b", "a", "b", missing, missing)
    assert classes(inspect(rows)) == {"a": 2, "b": 2}
    assert inspect(rows).notes[0].startswith("left out 2 rows")
    assert classes(inspect(rows, keep_labels=missing))[missing] == 2


def test_totals_and_further_headers_are_no_examples(saved):
    found = inspect(saved("text\tlabel\nfine\t1\nreview\tsentiment\nbad\t0\nTotal:\t1\n", "a.tsv"))
    assert classes(found) == {"1": 1, "0": 1}
    assert [note.split(": ")[1] for note in found.notes] == ["the header again", "a row of totals"]


def test_a_file_that_is_not_utf8_says_so_and_takes_an_encoding(saved):
    path = saved(("text,label\n" + "привет" + ",x\n").encode("cp1251"))
    assert "not UTF-8" in inspect(path).notes[0] and "--encoding" in inspect(path).notes[0]
    for name in ("cp1251", "Windows-1251"):
        found = inspect(path, encoding=name)
        assert (found.examples[0]["text_a"], found.notes) == ("привет", [])
    with pytest.raises(HuaslimError, match="encoding is 'rot13'"):
        inspect(path, encoding="rot13")
    with pytest.raises(HuaslimError, match="not text in utf-8"):
        inspect(path, encoding="utf-8")


def test_a_stray_byte_does_not_garble_a_utf8_file(saved):
    with pytest.raises(HuaslimError, match="line 3 is not text in UTF-8"):
        inspect(saved("text,label\n“café” à Noël,x\n".encode() + b"caf\xe9,y\n"))
    assert inspect(saved("\ufefftext,label\ncafé,x\n"), encoding="utf-8-sig").notes == []


def test_two_exports_with_an_index_can_be_joined(saved):
    assert len(inspect(saved(",text,label\n0,a b c,x\n1,d e f,y\n" * 2)).examples) == 4


@pytest.mark.parametrize("text", ["it didnâ€™t work", "é", "好", "😀", "!?%é\x01"])
def test_valid_utf8_is_read_as_it_stands(text, saved):
    found = inspect(saved(f"text,label\n{text},x\n"))
    assert (found.examples[0]["text_a"], found.notes) == (text, [])


def test_every_command_names_its_columns_and_train_takes_over_the_audits(quick, run, tmp_path):
    rows, path = reviews(120), tmp_path / "rows.csv"
    columns = {"title": "Hello", "story": rows.texts[0], "mood": rows.labels, "label": "x"}
    pd.DataFrame(columns).to_csv(path, index=False)
    run("audit", path, "--out", tmp_path / "A", "--text=story", "--label=mood", *quick)
    said = "text: 'story'; label: 'mood'"
    training = ["train", path, "--audit", tmp_path / "A", "--method=finetune", "--top=0", "--out"]
    assert said in run(*training, tmp_path / "M").err
    assert said in run("evaluate", tmp_path / "M", path).err
    assert "text: 'story'" in run("predict", tmp_path / "M", path).err
    assert "text: 'story'" in run("gaze", path, "--text=story", "--readers=1").err


def test_a_language_without_gaze_is_audited_all_the_same(
    small_audit, quick, run, refusal, tmp_path
):
    arguments = [small_audit.parent / "train.csv", "--out", tmp_path / "A", "--language=th", *quick]
    assert "--attention length" in refusal("train", *arguments, "--method=huaslim")
    assert "no simulated gaze for 'th'" in run("audit", *arguments).err
    assert "human attention (length)" in (tmp_path / "A" / "report.html").read_text()


@pytest.mark.parametrize("word", ["cafe", "café"])
def test_one_nul_byte_does_not_make_a_file_utf16(word, saved):
    found = inspect(saved(f"text,label\na\0b {word},x\nsome words,y\nmore words,y\nsome more,x\n"))
    assert (found.examples[0]["text_a"], found.notes) == (f"a\0b {word}", [])
