import bz2
import csv
import gzip
import io
import json
import lzma
import pickle

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huaslim import HuaslimError, inspect
from huaslim.data.layout import Layout
from huaslim.data.readers.annotations import starred_spans
from huaslim.data.readers.reading import read

ROWS = [
    ("Café, “très” good", "pos"),
    ('He said "no"; twice', "neg"),
    ("two\nlines", "pos"),
    ("null", "neg"),
    ("N/A", "pos"),
    ("None", "neg"),
    ("007", "pos"),
]
EXPECTED = [{"text_a": text, "label": label} for text, label in ROWS]
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]


def delimited(separator=",", rows=ROWS, header=("text", "label"), **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows([header, *rows])
    return text.getvalue()


VARIANTS = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(";"),
    "pipes.txt": delimited("|"),
    "quoted.tsv": delimited("\t"),
    "all-quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "declared.csv": "sep=;\n" + delimited(";"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "utf16.txt": delimited("\t").encode("utf-16"),
    "utf16-no-mark.csv": delimited().encode("utf-16-be"),
    "windows.csv": delimited().replace("\n", "\r\n").encode("cp1252"),
    "blank-rows.csv": delimited().replace("neg\n", "neg\n\n,\n"),
    "title.csv": "Reviews of May\n\n" + delimited(),
    "padded-title.csv": "Reviews,\n,\n" + delimited(),
    "header-case.csv": delimited(header=(" Text ", "LABEL")),
    "header-again.csv": delimited(rows=[*ROWS[:3], ("text", "label"), *ROWS[3:]]),
    "spellings.csv": delimited(rows=[(ROWS[0][0], " POS "), *ROWS[1:]]),
    "zipped.csv.gz": gzip.compress(delimited().encode()),
    "zipped.csv.bz2": bz2.compress(delimited().encode()),
    "zipped.csv.xz": lzma.compress(delimited().encode()),
    "zipped.csv.zst": pa.compress(delimited().encode(), "zstd", asbytes=True),
    "utf32.csv": delimited().encode("utf-32"),
    "joined.csv": "\ufeff"
    + delimited(rows=ROWS[:3])
    + "\ufeff"
    + delimited(rows=ROWS[3:], quoting=csv.QUOTE_ALL),
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)) + "\n\n",
    "array.json": json.dumps(OBJECTS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "pandas.json": pd.DataFrame(OBJECTS).to_json(),
    "table.parquet": pd.DataFrame(OBJECTS).to_parquet(),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_every_way_of_saving_gives_the_same_examples(saved, name):
    assert inspect(saved(VARIANTS[name], name)).examples == EXPECTED


def test_workbooks_dataframes_and_datasets(tmp_path):
    import datasets

    frame = pd.DataFrame(OBJECTS)
    frame.to_excel(tmp_path / "data.xlsx", index=False, startrow=2)
    dataset = datasets.Dataset.from_list(OBJECTS).class_encode_column("label")
    for source in (tmp_path / "data.xlsx", frame, dataset):
        assert inspect(source).examples == EXPECTED


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["0", "1", "-1", "-", ""], ["0", "1", "-1"]),
        (["ham", "spam", "-1"], ["ham", "spam"]),
        (["-1", "1", "1.0", "-1.0", "-"], ["-1", "1", "1", "-1"]),
        (["Spam", "Spam", "spam ", "SPAM.", "ham"], ["Spam", "Spam", "Spam", "Spam", "ham"]),
    ],
)
def test_labels(saved, labels, expected):
    reading = read(saved(delimited(rows=[("a text", label) for label in labels])), Layout())
    assert reading.examples.labels == expected
    assert sum(map(len, reading.left_out.values())) == len(labels) - len(expected)


@pytest.mark.parametrize("labels", [[0, 1, 2, -1], [0, 1] * 10 + [-1], [0, 1] + [-1] * 10])
def test_minus_one_that_may_mean_unlabelled_stops_the_run(labels, saved):
    path = saved("text,label\n" + "".join(f"text {n},{each}\n" for n, each in enumerate(labels)))
    with pytest.raises(HuaslimError, match="--keep-label=-1 or --drop-label=-1"):
        inspect(path)
    for option, expected in (("keep_labels", True), ("drop_labels", False)):
        reading = read(path, Layout.parse({option: "-1"}))
        assert ("-1" in reading.examples.labels) == expected


def test_unbalanced_quotes_in_a_tsv_are_text(saved):
    texts = ['"opened here', "between", 'closed here"', '"whole"']
    path = saved("text\tlabel\n" + "".join(f"{text}\tx\n" for text in texts), "data.tsv")
    assert read(path, Layout()).examples.texts[0] == texts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,x\nb,c,x\nd,x\n", "line 3: 3 cells"),
        ("text\tlabel\na\tx\nb\nd\tx\n", "line 3: 1 cell"),
        ('text,label\na,x\n"b,x\nd,x\n', "line 3: a quote is not closed"),
        ('text,label\na,x\n"b,y\nc,x\nd",y\n', "line 3: a quote opened here"),
        ("subject,body,label\na,b,x\n", "'subject', 'body'.*--join"),
        ("text,label,category\na,x,y\n", "could be 'label', 'category'"),
        ("foo,bar,baz\n1,2,3\n", "'foo', 'bar', 'baz'.*--text"),
        ("text,label\n", "no rows"),
        ("", "is empty"),
        ("text,label\na,\n", "no row has both"),
        ("<!DOCTYPE html><html></html>", "web page"),
        (pickle.dumps(ROWS), "pickle"),
        (gzip.compress(b"text,label\n" * 99)[:30], "cut-short gzip"),
        (VARIANTS["table.parquet"][:200], "cut-short Parquet"),
        (b"text,label\n\x81\x8d,x\n\xd8\xd8\xd8\xd8,x\n\n", "--encoding"),
        ("text,label\n" + "".join(f"a,c{n}\n" for n in range(1_001)), "limit of 1,000"),
        ("text,label\n" + "a" * 1_000_001 + ",x\n", "line 2.*limit of 1,000,000"),
    ],
    # Bytes may hold a timestamp, and every test worker must collect the same ids.
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_bad_files_name_the_cause(saved, content, message):
    with pytest.raises(HuaslimError, match=message):
        inspect(saved(content))


def test_bad_json_names_the_line(saved):
    with pytest.raises(HuaslimError, match="line 2: not valid JSON"):
        inspect(saved('{"text": "a", "label": 1}\n{"text": "b",\n', "data.jsonl"))


def test_columns_can_be_paired_or_joined(saved):
    path = saved("subject,body,queue\nHi,Help me,it\n")
    options = {"text": ["subject", "body"], "label": "queue"}
    assert inspect(path, **options).examples == [
        {"text_a": "Hi", "text_b": "Help me", "label": "it"}
    ]
    assert inspect(path, **options, join=True).examples == [
        {"text_a": "Hi\nHelp me", "label": "it"}
    ]


@pytest.mark.parametrize(
    ("text", "marked", "words"),
    [
        ("A dog, running", " A *dog,* running", ["dog,"]),
        ("A dog, running", "A *dog*, running", ["dog"]),
        ("A  big   dog", "A *big* *dog*", ["big", "dog"]),
        ("5 * 3 is *it*", "5 * *3* is *it*", ["3"]),
        ("5 * 3", "5 *** 3", ["*"]),
    ],
)
def test_starred_words(text, marked, words):
    assert [text[start:end] for start, end in starred_spans(text, marked)] == words


def test_own_attention_needs_a_value_for_each_word(saved):
    with pytest.raises(HuaslimError, match=r"line 3.*2 words"):
        inspect(saved("text,text_attention,label\na b,1 2,x\nc d,1,y\n"))


def test_warnings_of_conflicts_and_small_classes(saved):
    warnings = inspect(saved("text,label\nSame,x\nsame,y\n")).warnings
    assert "conflicting labels: 1" in warnings[0]
    assert "too small to judge" in warnings[1]


CELLS = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\r\x00\x1a"), min_size=1
)


@given(st.lists(CELLS.map(str.strip).filter(bool), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_text_survives_a_round_trip(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("round") / "data.csv"
    path.write_text(delimited(separator, [(text, "kept") for text in texts]), encoding="utf-8")
    assert read(path, Layout()).examples.texts[0] == texts


@given(
    st.binary(max_size=200), st.sampled_from([b"", b"text,label\n", b"{", b"[", b"text\tlabel\n"])
)
def test_any_bytes_are_read_or_refused_clearly(tmp_path_factory, content, start):
    path = tmp_path_factory.mktemp("noise") / "data"
    path.write_bytes(start + content)
    try:
        assert inspect(path).examples
    except HuaslimError as error:
        assert str(path) in str(error)


def test_the_publishers_layouts(benchmark_data):
    counts = {
        "glue_mnli_train": 29,
        "multinli": 26,
        "snli": 25,
        "glue_qqp": 9,
        "quora": 39,
        "paws_qqp": 31,
    }
    paths = list((benchmark_data / "formats").iterdir())
    assert paths
    for path in paths:
        expected = next(
            (count for start, count in counts.items() if path.name.startswith(start)), 30
        )
        assert len(inspect(path).examples) == expected, path.name


def test_an_empty_text_in_a_lone_column_is_a_row(saved):
    reading = read(saved('text\ngood\n""\n\nbad\n'), Layout(), labelled=False)
    assert reading.examples.texts == (["good", "", "bad"],)
