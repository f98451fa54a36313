"""What labelling tools, spreadsheets and hubs export."""

import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest

from huaslim import HuaslimError, inspect
from huaslim.data.readers.arrow import read_hub

ROWS = [
    ("the kettle boils fast", "pos"),
    ("the lid came off", "neg"),
    ("a bright little lamp", "pos"),
    ("it hums all night", "neg"),
]
EXPECTED = [{"text_a": text, "label": label} for text, label in ROWS]
CSV = "text,label\n" + "".join(f"{text},{label}\n" for text, label in ROWS)


def lines(make):
    return "".join(f"{json.dumps(make(*row))}\n" for row in ROWS)


def zipped(**files):
    raw = io.BytesIO()
    with zipfile.ZipFile(raw, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return raw.getvalue()


def label_studio(text, label):
    answers = [
        {"result": [{"value": {"choices": ["wrong"]}}], "was_cancelled": True},
        *[{"result": [{"type": "choices", "value": {"choices": [label]}}]}] * 2,
    ]
    guessed = [{"result": [{"value": {"choices": [text[0].replace("a", "i")]}}]}]
    return {"predictions": guessed, "annotations": answers, "data": {"text": text}}


def argilla(text, label):
    return {"fields": {"text": text}, "responses": {"label": [{"value": label, "user_id": "u"}]}}


def printed(form):
    return pd.DataFrame([(text, form(label)) for text, label in ROWS], columns=["text", "label"])


EXPORTS = {
    "one-item-lists.jsonl": (lines(lambda text, label: {"text": text, "label": [label]}), {}),
    "choices.jsonl": (
        lines(lambda text, label: {"text": text, "accept": [label], "answer": "accept"}),
        {"label": "accept"},
    ),
    "printed-lists.csv": (printed(lambda label: str([label])).to_csv(index=False), {}),
    "spans.csv": (
        printed(lambda label: json.dumps([{"start": 0, "labels": [label]}])).to_csv(index=False),
        {"label": "label.labels"},
    ),
    "nested.jsonl": (lines(argilla), {"text": "fields.text", "label": "responses.label[0].value"}),
    "dotted.jsonl": (
        lines(lambda text, label: {"text": text, "mood.responses": [{"value": label}]}),
        {"label": "mood.responses.value"},
    ),
    "no-header.csv": (CSV.partition("\n")[2], {"header": False}),
    "numbered.tsv": (
        "".join(f"{label}\t9\t{text}\n" for text, label in ROWS),
        {"header": False, "text": 3, "label": 1},
    ),
    "fasttext.txt": ("".join(f"__label__{label} {text}\n" for text, label in ROWS), {}),
    "fasttext-commas.txt": ("".join(f"__label__{label} , {text}\n" for text, label in ROWS), {}),
    "fasttext-last.txt": ("".join(f"{text} __label__{label}\n" for text, label in ROWS), {}),
    "discarded.jsonl": (
        lines(lambda text, label: {"text": text, "label": label, "label.status": ["submitted"]})
        + json.dumps({"text": "no", "label": "pos", "label.status": ["discarded"]}),
        {},
    ),
    "one.csv.zip": (zipped(**{"one.csv": CSV, "__MACOSX/._one.csv": "x"}), {}),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_loads(name, saved):
    content, options = EXPORTS[name]
    assert inspect(saved(content, name), **options).examples == EXPECTED


@pytest.mark.parametrize("make", [label_studio, argilla])
def test_the_paths_that_an_error_suggests_are_the_right_ones(make, saved, refusal, run):
    path = saved(json.dumps([make(*row) for row in ROWS]), "export.json")
    flags = refusal("inspect", path).partition("try: ")[2].split()
    assert (
        list(map(json.loads, run("inspect", path, "--jsonl", *flags).out.splitlines())) == EXPECTED
    )


def test_rejected_rows_are_left_out_and_counted(saved):
    others = [{"text": "no", "label": "pos", "answer": answer} for answer in ("reject", "ignore")]
    accepted = lines(lambda text, label: {"text": text, "label": label, "answer": "accept"})
    path = saved(accepted + "\n".join(map(json.dumps, others)), "data.jsonl")
    assert inspect(path).examples == EXPECTED
    assert "left out 1 row (line 5): its 'answer' is 'reject'" in inspect(path).notes[0]
    assert len(inspect(path, label="answer").examples) == 6


def test_a_lone_line_is_a_row_whatever_it_holds(saved):
    row = {"text": "Oslo is cold", "label": "neg", "spans": [{"text": "Oslo", "label": "CITY"}]}
    assert inspect(saved(json.dumps(row), "one.jsonl")).examples[0]["label"] == "neg"


def test_a_folder_for_each_class(saved, tmp_path):
    for number, (text, label) in enumerate(ROWS):
        saved(f"{text}\r\n", f"reviews/{label}/{number}.txt")
    saved("\0", "reviews/pos/.DS_Store")
    saved("x", "reviews/pos/photo.png")
    found = inspect(tmp_path / "reviews")
    assert sorted(found.examples, key=str) == sorted(EXPECTED, key=str)
    assert "'photo.png'" in found.notes[0]
    with pytest.raises(HuaslimError, match="one folder for each class"):
        inspect(tmp_path)


@pytest.fixture
def dataset():
    import datasets

    columns = {"text": [*(text for text, _ in ROWS), "unlabelled"], "label": [1, 0, 1, 0, -1]}
    features = {
        "text": datasets.Value("string"),
        "label": datasets.ClassLabel(names=["neg", "pos"]),
    }
    return datasets.Dataset.from_dict(columns, datasets.Features(features))


def test_parquet_keeps_its_class_names(dataset, tmp_path):
    dataset.to_parquet(tmp_path / "data.parquet")
    assert inspect(tmp_path / "data.parquet").examples == EXPECTED


def test_a_hub_data_set_stands_in_for_a_file(dataset, saved, tmp_path, monkeypatch):
    import datasets

    configs = "configs:\n- {config_name: shop, data_files: [{split: test, path: test.parquet}]}"
    saved(f"---\n{configs}\n---\n", "hub/someone/reviews/README.md")
    dataset.to_parquet(tmp_path / "hub/someone/reviews/test.parquet")
    builder = datasets.load_dataset_builder

    def from_the_folder(path, **options):
        assert (tmp_path / "hub" / path).is_dir()
        return builder(str(tmp_path / "hub" / path), cache_dir=str(tmp_path / "cache"), **options)

    monkeypatch.setattr(datasets, "load_dataset_builder", from_the_folder)
    assert inspect("someone/reviews/shop:test").examples == EXPECTED
    with pytest.raises(HuaslimError, match="Unknown split"):
        read_hub("someone/reviews")
    for mistyped in ("data/trian.csv", "tests/absent"):
        with pytest.raises(HuaslimError, match="does not exist"):
            inspect(mistyped)


@pytest.fixture
def workbook():
    book = openpyxl.Workbook()
    for row in [("text", "label"), *ROWS]:
        book.active.append(row)
    return book


def from_workbook(book, folder, **options):
    book.save(folder / "data.xlsx")
    return inspect(folder / "data.xlsx", **options)


def test_a_sheet_is_chosen_by_flag(workbook, tmp_path):
    codes = workbook.create_sheet("Codes", 0)
    for row in [("code", "meaning"), ("pos", "happy")]:
        codes.append(row)
    with pytest.raises(HuaslimError, match=r"'Codes', 'Sheet'.*--sheet"):
        from_workbook(workbook, tmp_path)
    for sheet in ("Sheet", 2):
        assert from_workbook(workbook, tmp_path, sheet=sheet).examples == EXPECTED


def test_merged_cells_errors_and_line_breaks_in_a_sheet(workbook, tmp_path):
    sheet = workbook.active
    for row in [("one_x000D_\ntwo", "pos"), ("merged", None), ("#NAME?", "pos"), ("x", "#REF!")]:
        sheet.append(row)
    sheet.merge_cells("B6:B7")
    found = from_workbook(workbook, tmp_path)
    added = [{"text_a": text, "label": "pos"} for text in ("one\ntwo", "merged")]
    assert found.examples == EXPECTED + added
    assert [note.split(": ")[1] for note in found.notes] == [
        "an error code in place of the text",
        "labelled '#REF!' (if that is a class, pass it to --keep-label)",
    ]


def test_formatting_far_below_the_rows_builds_no_cells(workbook, tmp_path, monkeypatch):
    workbook.active["H1048576"].font = openpyxl.styles.Font(bold=True)
    workbook.save(tmp_path / "data.xlsx")
    monkeypatch.setattr("openpyxl.worksheet.worksheet.Cell", None)
    assert inspect(tmp_path / "data.xlsx").examples == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '// exported in May\n{"text": "a", "label": 1}\n', "line 1.*comment"),
        ("a.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        ("a.zip", zipped(train=CSV, test=CSV), "'train', 'test'. Unpack"),
        ("a.json", "[" * 100_000, "nested too deeply"),
    ],
    ids=["comment", "pointer", "archive", "depth"],
)
def test_what_is_not_data_is_named(name, content, message, saved):
    with pytest.raises(HuaslimError, match=message):
        inspect(saved(content, name))
