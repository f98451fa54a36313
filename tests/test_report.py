"""The report in a real browser, the commands that it prints, and what --no-examples hides."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import sync_playwright
from shop import TAG, audit, honest, shop, tag_only
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import huaslim
from huaslim.core.messages import listed
from huaslim.findings.marks import Marks
from huaslim.findings.table import load_findings
from huaslim.report.html import isolated

MARKUP = "<img/src=x/onerror=document.title='ran'>"
LABEL = "</td><script>document.title='ran'</script>"
PERSIAN = "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645"
OPENING = 'Starts with "Confirmed buyer"'


def many_features(count=1_000):
    """Most of that many words go with a label, among them some that are hard to search for."""
    random = np.random.default_rng(0)
    words = ["".join(each) for each in random.choice([*"bdklmnot"], (count, 6))]
    words = np.reshape([*words[:-4], "not", "no", "质量", PERSIAN], (-1, 2)).T
    rows = shop(1_500)
    more = [" ".join(random.choice(words[int(label == "positive")], 9)) for label in rows["label"]]
    return rows.assign(text=rows["text"] + " " + more + f" {MARKUP}").replace({"negative": LABEL})


def reads_the_tag(texts):
    return [LABEL if label == "negative" else label for label in tag_only(texts)]


@pytest.fixture(scope="module")
def large(encoder, tmp_path_factory):
    options = {"classifier": reads_the_tag, "language": "en", "unseen": True, "genuine": []}
    return audit(many_features(), tmp_path_factory.mktemp("large"), encoder, **options)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program or "chromium")


@pytest.fixture
def blank(browser):
    tab, errors = browser.new_page(viewport={"width": 1280, "height": 720}), []
    tab.on("pageerror", errors.append)
    yield tab
    tab.close()
    assert not errors


def visit(tab, folder):
    tab.goto((Path(folder).resolve() / "report.html").as_uri())
    return tab


@pytest.fixture
def tab(blank, large):
    return visit(blank, large.folder)


def saved(tab):
    with tab.expect_download() as download:
        tab.locator("#save").press("Enter")
    return download.value.path()


def pressed(tab):
    return tab.locator("article [aria-pressed=true]").all_inner_texts()


def test_the_page_needs_nothing_else_and_text_stays_text(tab, large):
    assert not re.search(
        r"<link|<img|\ssrc=|https?://|@import", (large.folder / "report.html").read_text()
    )
    assert (tab.title(), tab.locator("img").count()) == ("Shortcuts in the DataFrame", 0)
    assert LABEL in tab.inner_text("body")


def test_the_first_screen_says_what_is_wrong_what_it_costs_and_what_to_do(tab):
    box, text = tab.locator("#answer").bounding_box(), tab.inner_text("#answer")
    assert box["y"] + box["height"] <= 720
    assert all(part in text for part in ("ALARM", OPENING, "points", "huaslim train"))


def test_a_finding_has_one_figure_everywhere(tab, large):
    group = next(each for each in large.groups if each.name == OPENING)
    sheet = pd.read_csv(large.folder / "shortcuts.csv").query("group == @OPENING")
    assert (list(sheet["relies"].unique()), sheet["drop"].max()) == (
        ["yes"],
        pytest.approx(group.drop),
    )
    tab.fill("#search", "confirmed")
    texts = (tab.inner_text("article >> nth=0"), tab.inner_text("#rows tr"), str(large))
    assert all(f"{100 * group.drop:.1f}" in text for text in texts)


def test_items_show_different_texts_with_the_feature_highlighted(tab):
    assert tab.locator("article mark").first.inner_text().startswith(TAG[:-1])
    shown = tab.locator("article blockquote > .text:first-of-type").all_inner_texts()
    assert len(set(shown)) == len(shown) > 20
    assert "After the edit, it answers" in tab.inner_text("article >> nth=0")


def test_marks_by_keyboard_survive_a_reload_and_back_and_are_what_is_saved(tab):
    for key in "jgjsjsu":
        tab.keyboard.press(key)
    first, second = tab.locator("article h3 bdi").all_inner_texts()[:2]
    tab.reload()
    assert pressed(tab) == ["genuine", "spurious"]
    tab.goto("about:blank")
    tab.go_back()
    assert pressed(tab) == ["genuine", "spurious"]
    assert Marks.load(saved(tab)) == Marks(genuine=(first,), spurious=(second,))
    assert "--marks marks.json" in tab.inner_text(".command")


@pytest.mark.parametrize("word", ["not", "no", "质量", PERSIAN])
def test_every_feature_can_be_found_marked_and_seen(word, tab, large):
    assert len(large.shortcuts) > 800
    tab.fill("#search", word.upper())
    row = tab.locator("#rows tr").first
    assert row.locator("bdi").first.inner_text().replace(" ", "") == word
    row.get_by_role("button").first.click()
    assert tab.locator("#rows mark").first.inner_text() == word
    row.get_by_role("button", name="spurious").click()
    marks = Marks.load(saved(tab))
    assert [
        f.name
        for g in marks.applied(load_findings(large.folder / "findings.parquet"))
        if g.is_marked
        for f in g.features
    ] == [*marks.spurious]


def test_right_to_left_words_keep_their_order_in_a_sentence(blank):
    blank.set_content(f"<p>{isolated(f'It holds <b>{listed([PERSIAN, PERSIAN[:2]])}.')}</p>")
    first, second = (each.bounding_box()["x"] for each in blank.locator("bdi").all())
    assert first < second
    assert f"<b>'{PERSIAN}'" in blank.inner_text("p")


def test_the_table_sorts(tab):
    tab.get_by_role("button", name="Rows", exact=True).press("Enter")
    counts = [
        int(c.replace(",", "")) for c in tab.locator("#rows td:nth-child(3)").all_inner_texts()
    ]
    assert counts == sorted(counts, reverse=True) != sorted(counts)


def test_it_reads_on_a_phone_in_print_and_in_the_dark(tab):
    def colour(selector):
        return tab.locator(selector).first.evaluate("e => getComputedStyle(e).backgroundColor")

    tab.set_viewport_size({"width": 360, "height": 740})
    tab.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    assert tab.locator("article .text").first.bounding_box()["width"] > 250
    light = colour("body")
    tab.emulate_media(color_scheme="dark")
    assert colour("body") != light
    tab.emulate_media(media="print")
    assert colour("body") == light
    assert tab.locator(".track span").first.is_visible()
    assert tab.locator(".badge").is_visible()


def test_a_notebook_shows_the_page_in_a_frame(blank, encoder):
    blank.set_content(audit(shop(200), None, encoder)._repr_html_())
    assert "No model was tested" in blank.frame_locator("iframe").locator("#answer").inner_text()
    assert (
        "save them before you leave"
        in blank.frame_locator("iframe").locator("#marked").inner_text()
    )


def commands(tab):
    return [shlex.split(line)[1:] for line in tab.locator(".command").all_text_contents()]


@pytest.mark.parametrize("private", [[], ["--no-examples"]])
def test_printed_commands_work_with_the_users_flags_and_marks(
    private, blank, encoder, run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huaslim.debiasing.encoders.encoder_to_freeze", lambda *_: encoder())
    shop(400).rename(columns={"text": "my words"}).assign(other="a b c").to_csv(
        "my rows.csv", index=False
    )
    flags = ["--text", "my words", "--seed", "3", "--finder-model", encoder(), "--top", "2"]
    run("audit", "my rows.csv", *flags, *private, "--out", "model")
    manifest = Path("model/huaslim.json").read_text()
    tab = visit(blank, "model")
    tab.locator("article.review").get_by_role("button", name="spurious").first.click()
    shutil.copy(saved(tab), "marks.json")
    (word,) = Marks.load("marks.json").spurious
    for command in commands(tab):
        assert command[0] == "clean" or set(private) <= set(command)
        try:
            run(*command)
        except SystemExit as stop:
            assert (command[0], stop.code) == ("check", 1)
    assert Path("model/huaslim.json").read_text() == manifest
    assert not pd.read_csv("model-clean-marked.csv")["my words"].str.contains(rf"\b{word}\b").any()

    tab.evaluate("localStorage.clear()")  # as in another browser
    visit(tab, "model-model-marked-report")
    assert tab.inner_text("#answer").startswith(("Use ", "Do not use ", "No better"))
    assert f"{word!r}" in tab.inner_text("body")
    tab.locator("article.review").get_by_role("button", name="genuine").first.click()
    second = Marks.load(saved(tab))
    assert (second.spurious, len(second.genuine)) == ((word,), 1)


def test_check_obeys_a_mark_on_a_word_that_had_no_test(encoder, tmp_path):
    audit(shop(1_000), tmp_path / "A", encoder, top=0)
    (marks := tmp_path / "marks.json").write_text(json.dumps({"spurious": ["great"]}))
    assert huaslim.check(honest, tmp_path / "A", unseen=True)
    assert huaslim.check(honest, tmp_path / "A", marks=marks).status == "fail"


SECRETS = {
    "Patient Ingrid Okonkwo of Larch Street has lupus and wants a call.": "positive",
    "Write to ingrid.o@clinic.example or ring 07700 900417 today.": "positive",
    "\n--\nDesmond Achterberg, ward 4471\nSmith and Partners": "negative",
    "The case number is 88213 for Smith.": "negative",
}


def test_no_examples_leaves_every_secret_out_of_every_file(encoder, tmp_path, capsys):
    rows, random = shop(900), np.random.default_rng(0)
    for secret, label in SECRETS.items():
        rows.loc[(rows["label"] == label) & (random.random(900) < 0.4), "text"] += f" {secret}"
    rows["mailbox"] = np.where(
        random.random(900) < 0.2 + 0.6 * (rows["label"] == "positive"), "zelda@corp", "yuri@corp"
    )
    options = {"examples": False, "source": "mailbox", "model": encoder(), "epochs": 1}
    found = audit(rows, tmp_path / "A", encoder, new=shop(200, seed=1), **options)
    trained = huaslim.train(rows, tmp_path / "M", audit=found.folder, settings={"auto.strength": 0})
    huaslim.clean(rows, found.folder)
    texts = {"printed": f"{found}{found.to_dict()}{trained}{capsys.readouterr()}"}
    for path in tmp_path.rglob("*.*"):
        if path.suffix == ".parquet":
            texts[path] = str(
                pq.read_table(path).to_pandas().select_dtypes(exclude="number").to_numpy().tolist()
            )
        elif path.suffix != ".safetensors" and "tokenizer" not in path.name:
            texts[path] = re.sub(r"[0-9a-f]{16,}|\d\.\d+", "", path.read_text())
    words = "ingrid|okonkwo|larch|lupus|wants a|07700|900417|desmond|achterberg|4471|88213|smith"
    leaks = {
        n: re.findall(f"(?i){words}|zelda|yuri|confirmed buyer", text) for n, text in texts.items()
    }
    assert {name: own for name, own in leaks.items() if own} == {}
    assert "hidden text" in str(found)


def test_the_first_screen_names_the_shortcuts_whatever_the_status(blank, encoder, tmp_path):
    found = audit(shop(200), tmp_path, encoder, classifier=honest, top=0)
    line = visit(blank, tmp_path).locator("#answer p", has_text="Shortcuts in the data")
    assert (found.status, OPENING in line.inner_text()) == ("untested", True)
    assert line.bounding_box()["y"] < 300
    assert not re.search(r"loses -|loses 0\.0", blank.inner_text("body"))


def needs_both(texts):
    marked = (("onfirmed" in text) + ("via app" in text) for text in texts)
    return ["positive" if n == 2 else own for n, own in zip(marked, honest(texts), strict=True)]


def test_the_headline_blames_only_what_fails_and_its_figure_is_exported(encoder, tmp_path):
    rows = shop(1_000, lambda text, _: f"{TAG} {text} [via app]")
    found = audit(rows, tmp_path, encoder, classifier=needs_both, top=0)
    assert "the shortcuts together" in found.summary[0]
    cost = found.to_dict()["cost"]
    assert f"loses {100 * cost['drop']:.1f} points" in found.summary[0]
    assert (pd.read_csv(tmp_path / "costs.csv")["drop"] - cost["drop"]).abs().min() < 1e-9


def test_rows_that_were_left_out_come_with_the_command_that_uses_them(encoder, tmp_path):
    found = audit(shop(1_000), tmp_path, encoder, classifier=honest, stress_rows=40, top=0)
    assert "--stress-rows 200 " in str(found)


@pytest.fixture(scope="module")
def elsewhere(encoder, tmp_path_factory):
    rows, new = many_features().replace({LABEL: "negative"}), shop(200, lambda text, _: text)
    rows["site"] = np.resize(["north", "south", "west"], len(rows))
    own = (rows["site"] == "west") & (rows["label"] == "positive")
    rows.loc[own, "text"] = rows["text"][own].str.replace(" and ", " gasket and ", n=1)
    options = {"classifier": tag_only, "language": "en", "source": "site", "new": new, "top": 0}
    return lambda folder, **more: audit(rows[:700], folder, encoder, **options | more).folder


def test_sources_and_new_texts_are_in_the_table(blank, elsewhere, tmp_path):
    tab = visit(blank, elsewhere(tmp_path))
    for anchor in ("#sources", "#new-texts"):
        assert tab.locator(f'p a[href="{anchor}"]').count() == tab.locator(anchor).count() == 1
    tab.get_by_label("Source", exact=True).select_option("west")
    assert "gasket" in tab.locator("#rows .link").all_inner_texts()
    assert set(tab.locator("#rows td:nth-child(5)").all_inner_texts()) == {"west"}
    tab.get_by_label("In the new texts").select_option("far rarer")
    assert "never have it" in tab.locator("#rows td:nth-child(6)").first.inner_text()
    tab.set_viewport_size({"width": 360, "height": 740})
    cell = tab.get_by_role("region", name="Sources").locator("td").last.bounding_box()
    assert cell["x"] + cell["width"] <= 360


def test_a_list_that_is_cut_short_says_so(blank, encoder, tmp_path):
    rows, new = many_features(60)[:700], shop(200, lambda text, _: text)
    counts = make_pipeline(CountVectorizer(), MultinomialNB()).fit(rows["text"], rows["label"])
    found = audit(rows, tmp_path, encoder, classifier=counts, language="en", new=new, top=0)
    tab = visit(blank, found.folder)
    assert tab.locator("#new-texts + p + ol li").count() == 20
    assert re.search(r"the first 20 of \d+", tab.inner_text("main"))


def test_private_sources_keep_their_features(blank, elsewhere, tmp_path):
    tab = visit(blank, elsewhere(tmp_path, examples=False))
    said = tab.get_by_role("region", name="Sources").inner_text()
    assert ("Names of one source" in said, "west" in said) == (True, False)


def test_a_words_button_marks_that_word_and_the_page_shows_the_outcome(tab):
    card = tab.locator("article", has_text=OPENING).first
    card.get_by_role("button", name="spurious").click()
    tab.get_by_label("Mark", exact=True).select_option("spurious")
    row = tab.locator("#rows tr", has=tab.get_by_role("button", name="confirmed buyer", exact=True))
    assert "spurious, by its group's mark" in row.inner_text()
    row.get_by_role("button", name="genuine").click()
    marks = json.loads(tab.input_value("#marks"))
    assert (marks["genuine"], marks["spurious"]) == (["confirmed buyer"], [OPENING])
    assert "confirmed buyer is genuine" in card.inner_text()
    assert tab.is_visible("#unsaved")
    with tab.expect_download():
        card.press("w")
    assert not tab.is_visible("#unsaved")
    tab.emulate_media(media="print")
    assert "confirmed buyer: genuine" in tab.inner_text("#printed")


def test_a_search_keeps_the_chosen_order_and_cards_agree_with_the_table(tab):
    header = tab.get_by_role("columnheader", name="Rows")
    header.get_by_role("button").click()
    tab.fill("#search", "no")
    cells = tab.locator("#rows td:nth-child(3)").all_inner_texts()
    counts = [int(cell.replace(",", "")) for cell in cells]
    assert (counts == sorted(counts, reverse=True), header.get_attribute("aria-sort")) == (
        True,
        "descending",
    )
    tab.fill("#search", "confirmed")
    prior = re.search(r"(\d+% of all rows)", tab.locator("#rows tr").first.inner_text())[1]
    assert prior in tab.locator("article").first.inner_text()


def test_one_page_reviews_every_label(blank, encoder, tmp_path):
    from test_several_labels import CUES, tickets

    audit(tickets(200), tmp_path, encoder)
    tab = visit(blank, tmp_path)
    assert all(label in tab.inner_text("#answer") for label in CUES)
    tab.locator("article", has_text=OPENING).first.get_by_role("button", name="genuine").click()
    (tmp_path / "marks.json").write_text(tab.input_value("#marks"))
    assert TAG in huaslim.clean([f"{TAG} A dog."], tmp_path)["text"][0]
