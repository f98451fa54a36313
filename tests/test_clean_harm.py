"""`clean` removes the suspect, and nothing else."""

import datetime
import json
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from shop import TAG, audit, sentence, shop

import huaslim
from huaslim.findings import removing
from huaslim.findings.marks import Marks
from huaslim.findings.table import load_findings


def cleaned(folder, *texts, **options):
    return list(huaslim.clean(pd.DataFrame({"text": texts}), folder, **options)["text"])


def cleaner(folder, *genuine):
    findings = Marks(genuine=genuine).applied(load_findings(folder / "findings.parquet"))
    return partial(removing.cleaned, groups=removing.shortcut_editors(findings))


@pytest.fixture(scope="module")
def punctuated(encoder, tmp_path_factory):
    def mark(text, random):
        return f"{text[:-1]}, and/or {random.choice(['a', 'the'])} rain."

    return audit(shop(500, mark), tmp_path_factory.mktemp("marks"), encoder).folder


def test_only_the_signature_goes(encoder, tmp_path):
    def mail(random, label):
        return f"{sentence(random, label)}\n{sentence(random, label)}"

    rows = shop(400, lambda text, _: f"{text}\nThanks\nKim", text=mail)
    audit(rows, tmp_path, encoder)
    prose = "Order 5\nThanks\nThe rug is awful.\nIt tore at once.\nI want it replaced."
    ruled = "My view\n---\nThe rug is great.\nIt lies flat."
    texts = [prose, ruled, "The rug is great.\nIt lies flat.\nThanks\nKim"]
    assert cleaned(tmp_path, *texts) == [prose, ruled, "The rug is great.\nIt lies flat."]
    motto = "The rug is great.\nIt lies flat.\n-- \nLee\nA rug is half of the home."
    assert cleaned(tmp_path, motto) == [motto]
    (tmp_path / "marks.json").write_text('{"spurious": ["Signatures"]}')
    assert cleaned(tmp_path, motto, prose, ruled) == [
        "The rug is great.\nIt lies flat.",
        prose,
        ruled,
    ]


def test_only_the_closing_goes(encoder, tmp_path):
    def article(random, label):
        return " ".join(sentence(random, label) for _ in range(12))

    rows = shop(150, lambda text, _: f"{text} Learn more at Shopline.", text=article)
    audit(rows, tmp_path, encoder)
    own = "I learn more at night, since the lamp is great for my eyes."
    assert cleaned(tmp_path, own, f"{own} Learn more at Shopline.") == [own, own]


def test_numbers_and_links_stay_whole_and_words_stay_apart(punctuated, capsys):
    link = "See https://shop.example/a/b,c for it"
    found = cleaned(punctuated, "Scored 2/10, wide,flat,grey", link, "1,250.50 paid", "/")
    assert found == ["Scored 2/10 wide flat grey", link, "1,250.50 paid", ""]
    assert "now empty" in capsys.readouterr().err


def test_it_says_how_much_went_and_shows_the_largest_edit(tagged, capsys):
    assert cleaned(tagged, f"{TAG} It is good.", "It is poor.") == ["It is good.", "It is poor."]
    said = capsys.readouterr().err
    assert "Removed 17 of 39 characters" in said
    assert TAG in said


def test_cells_that_were_not_edited_read_back_the_same(tagged, run, tmp_path):
    texts = ["@shop it is awful", "  two\r\nlines ", "=1+1", f"{TAG} -5 stars\r\nbut good"]
    rows = pd.DataFrame({"id": ["007", "+1 555", " x", "NA"], "text": texts})
    rows.to_csv(tmp_path / "0.csv", index=False)
    for step in (1, 2):
        path = tmp_path / f"{step}.csv"
        run("clean", tmp_path / f"{step - 1}.csv", "--audit", tagged, "--out", path)
        found = pd.read_csv(path, dtype=str, keep_default_na=False)
        assert list(found["id"]) == list(rows["id"])
        assert list(found["text"]) == [*texts[:3], "-5 stars\r\nbut good"]
    assert "'=1+1" in run("clean", path, "--audit", tagged, "--guard-formulas").out


def test_parquet_keeps_its_types_and_metadata(tagged, run, tmp_path):
    columns = {
        "text": [f"{TAG} It is good.", "It is poor."],
        "when": pa.array([1, 2], pa.timestamp("ns")),
        "key": pa.array([2**64 - 1, 1], pa.uint64()),
        "shop": pa.array(["a", "b"]).dictionary_encode(),
    }
    pq.write_table(pa.table(columns, metadata={"owner": "us"}), tmp_path / "a.parquet")
    run("clean", tmp_path / "a.parquet", "--audit", tagged, "--out", tmp_path / "b.parquet")
    before, after = (pq.read_table(tmp_path / f"{name}.parquet") for name in "ab")
    assert after.select([1, 2, 3]).equals(before.select([1, 2, 3]), check_metadata=True)
    assert after["text"].to_pylist() == ["It is good.", "It is poor."]


def test_a_workbook_keeps_its_types(tagged, run, tmp_path):
    workbook, rest = Workbook(), (datetime.datetime(2020, 2, 3), 1.5, "007")
    workbook.active.append(["text", "when", "price", "code"])
    workbook.active.append([f"{TAG} It is good.", *rest])
    workbook.save(tmp_path / "a.xlsx")
    run("clean", tmp_path / "a.xlsx", "--audit", tagged, "--out", tmp_path / "b.xlsx")
    assert list(load_workbook(tmp_path / "b.xlsx").active.values)[1][:4] == ("It is good.", *rest)


def test_equal_texts_of_a_label_get_equal_weights(tagged):
    rows = shop(300)
    rows = pd.concat([rows, rows.replace(f"{TAG} ", "", regex=True)])
    assert set(huaslim.clean(rows, tagged).groupby(["text", "label"])["weight"].nunique()) == {1}


def test_highlights_that_no_longer_fit_are_kept_and_named(tagged, capsys):
    rows = shop(40)
    rows["highlights"] = [[len(text.split()) - 1] for text in rows["text"]]
    assert huaslim.clean(rows, tagged)["highlights"].equals(rows["highlights"])
    assert "no longer fit" in capsys.readouterr().err


def test_rows_with_blank_labels_are_cleaned(tagged):
    rows = pd.DataFrame({"text": [f"{TAG} It is good.", "It is poor."], "label": ["", None]})
    assert list(huaslim.clean(rows, tagged)["text"]) == ["It is good.", "It is poor."]


def test_no_other_group_edits_one_that_is_marked_genuine(encoder, tmp_path):
    rows = shop(
        400, lambda text, r: f"{text.replace(' and ', r.choice([' and ', ' AND ']))} (FACS)"
    )
    found = audit(
        rows, tmp_path / "A", encoder, spurious="[words in capitals]"
    ).shortcuts.set_index("feature")
    assert found.query("verdict == 'looks spurious'")["group"].nunique() > 1
    (tmp_path / "marks.json").write_text(json.dumps({"genuine": [found["group"]["(FACS)"]]}))
    assert cleaned(tmp_path / "A", "it is good (FACS)") == ["it is good"]
    kept = cleaned(tmp_path / "A", "it is good (FACS)", marks=tmp_path / "marks.json")
    assert kept == ["it is good (FACS)"]


PLAIN = ["The rug", "is good", "Buyers", " ", "  ", "\n", "\r\n", "\t", "é", "好", "3.5", "@x", "!"]
MIXED = st.lists(st.sampled_from([*PLAIN, TAG, f" {TAG} ", ",", "/", "and/or"])).map("".join)


def test_properties(tagged, punctuated):
    cleaners, with_comma = [cleaner(tagged), cleaner(punctuated)], cleaner(punctuated, ",")

    @given(st.lists(st.sampled_from(PLAIN)).map("".join), MIXED)
    def hold(plain, mixed):
        for each in cleaners:
            assert each(plain) == (plain, [])
            once = each(mixed).text
            assert each(once).text == once
            assert once.count("rug") == mixed.count("rug")
        assert with_comma(mixed).text.count(",") == mixed.count(",")

    hold()
