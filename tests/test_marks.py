"""Every mark is obeyed or accounted for, and `clean` changes nothing else."""

import json
import re
import zipfile

import pandas as pd
import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from shop import TAG, audit, sentence, shop

import huaslim
from huaslim.findings.table import load_findings
from huaslim.stress.suite import Suite

HOSTS = {"positive": "athos.rutgers.edu", "negative": "mantis.tower.org"}


def post(random, label):
    host, name = HOSTS[label], {"positive": "Kim", "negative": "Lee"}[label]
    place = {"positive": ["Sydney", "Sydney's harbour"], "negative": ["Oslo"]}[label]
    lines = [f"From: user{random.integers(9)}@{host}", f"Posting-Host: {host}", ""]
    lines += [
        sentence(random, label),
        f"We met in {random.choice(place)} once.",
        sentence(random, label),
    ]
    return "\n".join([*lines, *["--", f"{name} of the choir"] * (random.random() < 0.7)])


@pytest.fixture(scope="module")
def posts():
    return shop(400, lambda text, _: text, text=post)


@pytest.fixture(scope="module")
def folder(posts, encoder, tmp_path_factory):
    return audit(posts, tmp_path_factory.mktemp("posts"), encoder).folder


@pytest.fixture
def clean(posts, folder, saved):
    def clean(rows=posts, **marks):
        return huaslim.clean(rows, folder, marks=saved(json.dumps(marks), "marks.json"))["text"]

    return clean


def test_a_marked_word_takes_its_address_and_its_possessive(clean):
    texts = clean(genuine=["Header lines"], spurious=["rutgers", "sydney"])
    assert not texts.str.contains("rutgers|athos|Sydney").any()
    assert texts.str.contains("From:").all()
    assert texts.str.contains("@mantis.tower.org").any()


def test_a_genuine_group_does_not_shield_a_spurious_one(clean, posts):
    texts = clean(genuine=["Signatures"], spurious=["Header lines"])
    assert not texts.str.contains("From:|Posting-Host").any()
    assert texts.str.contains("of the choir").equals(posts["text"].str.contains("of the choir"))


def test_the_narrower_mark_wins(clean, posts):
    texts = clean(genuine=["kim"], spurious=["Signatures"])
    assert texts.str.contains("Kim").equals(posts["text"].str.contains("Kim"))
    assert not texts.str.contains("choir|Lee").any()


def test_every_mark_on_the_page_changes_the_rows_or_is_accounted_for(clean, posts, folder, capsys):
    page = (folder / "report.html").read_text()
    features = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["features"]
    names, rows = (
        {each[key] for each in features for key in ("mark", "group")},
        posts[["text"]][:40],
    )
    assert len(names) > 20
    plain = clean(rows)
    for name in sorted(names):
        for verdict in ("genuine", "spurious"):
            capsys.readouterr()
            texts, said = clean(rows, **{verdict: [name]}), capsys.readouterr().err
            assert re.search(f"is marked {verdict}, (and (stays|changed)|but no row)", said), name
            if verdict == "spurious" and name.isalpha() and name.islower():
                assert not texts.str.contains(rf"(?i)(?<![\w-]){name}(?![\w-])").any(), name
            assert verdict == "spurious" or texts.str.len().sum() >= plain.str.len().sum()


def test_what_is_tested_is_what_is_removed(folder):
    suite = Suite.load(folder / "stress.parquet", load_findings(folder / "findings.parquet"))
    (together,) = (
        test for test in suite.tests if "together" in test.group and test.edit == "remove"
    )
    texts = huaslim.clean(pd.DataFrame({"text": suite.sample.texts[0]}), folder)["text"]
    assert len(together.cases) == len(texts)
    assert [case.edited[0].split() for case in together.cases] == list(texts.str.split())


def test_it_looks_at_its_own_output(tagged, capsys):
    huaslim.clean(shop(300), tagged)
    assert "No shortcut gives the label away" in capsys.readouterr().err
    huaslim.clean(shop(300, lambda text, _: f"{TAG} {text} [via app]"), tagged)
    assert re.search(
        r"still give the label away: .*via app.*100% positive", capsys.readouterr().err
    )


def test_a_row_that_was_only_a_shortcut_has_no_weight(tagged):
    rows = pd.DataFrame({"text": [TAG, f"{TAG} !", f"{TAG} It is good.", "?"]})
    assert list(huaslim.clean(rows, tagged)["weight"]) == [0, 0, 1, 1]


def test_a_closing_needs_no_full_stop_before_it(encoder, tmp_path):
    rows = shop(400, lambda text, _: f"{text[:-1]} typed on my old tablet")
    audit(rows, tmp_path, encoder)
    texts = huaslim.clean(rows, tmp_path)["text"]
    assert not texts.str.contains("typed|tablet").any()
    assert set(texts.str.split().str.len()) == {12}


def test_marks_in_the_audits_folder_are_found(encoder, tmp_path):
    found = audit(shop(300), tmp_path, encoder)
    (tmp_path / "marks.json").write_text(json.dumps({"genuine": [found.groups[0].name]}))
    assert TAG in huaslim.clean([f"{TAG} It is good."], tmp_path)["text"][0]


def test_formulas_charts_and_other_sheets_come_out_as_they_went_in(tagged, run, refusal, tmp_path):
    workbook, chart = Workbook(), BarChart()
    for row in (
        ["text", "size"],
        [f"{TAG} It is <good>.", "=LEN(A2)"],
        ["It is poor.", 3, "=B3*2"],
    ):
        workbook.active.append(row)
    chart.add_data(Reference(workbook.active, 2, 1, 2, 3))
    workbook.create_sheet("totals").add_chart(chart)
    workbook["totals"]["A1"] = "=SUM(Sheet!B:B)"
    workbook.save(first := tmp_path / "a.xlsx")
    run("clean", first, "--audit", tagged, "--out", second := tmp_path / "b.xlsx")
    old, new = (
        {name: each.read(name) for name in each.namelist()}
        for each in map(zipfile.ZipFile, (first, second))
    )
    assert [name for name in old if old[name] != new[name]] == ["xl/worksheets/sheet1.xml"]
    header, edited, plain = load_workbook(second).active.values
    assert (header[3:], edited[:2], plain[:4]) == (
        ("weight", "changed"),
        ("It is <good>.", "=LEN(A2)"),
        ("It is poor.", 3, "=B3*2", 1),
    )
    with zipfile.ZipFile(first, "w") as archive:
        for name, content in old.items():
            formula = f'<c r="A3" t="str"><f>B9</f><v>{TAG} Fine.</v></c>'.encode()
            archive.writestr(name, re.sub(rb'<c r="A3".*?</c>', formula, content))
    assert "A3 is a formula" in refusal(
        "clean", first, "--audit", tagged, "--out", tmp_path / "c.xlsx"
    )


def test_a_card_highlights_all_that_its_group_removes(encoder, tmp_path):
    huaslim.audit(huaslim.example(), tmp_path, no_model=True, finder_model=encoder())
    marked = set(
        re.findall(
            "<mark>([^<]*(?:phone|Sent)[^<]*)</mark>", (tmp_path / "report.html").read_text()
        )
    )
    assert marked == {"Sent from my phone"}


def test_a_cut_at_the_start_leaves_no_space_to_stand_for_it(encoder, tmp_path):
    rows = huaslim.example()
    rows["text"] = rows["text"].str.replace("purchase. ", "purchase.   ")
    huaslim.audit(rows, tmp_path, no_model=True, finder_model=encoder())
    texts = huaslim.clean(rows, audit=tmp_path)["text"]
    assert not texts.str.contains(r"^\s|Verified").any()
