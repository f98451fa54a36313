import json
import os
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from toys import reviews

import huaslim
from huaslim.data.tasks.planting import Plant
from huaslim.shortcuts.finder.marks import Marks

MARKUP = "<img/src=x/onerror=document.title='ran'>"
LABEL = "</td><script>document.title='ran'</script>"


def report(encoder, out, **options):
    rows = Plant({"positive": ["tuesday"], "negative": ["dog"]}, rate=0.8).apply(reviews(400), 1)
    table = pd.DataFrame(
        {"text": [f"{MARKUP} {text}" for text in rows.texts[0]], "label": rows.labels}
    )
    huaslim.audit(
        table.replace({"negative": LABEL}),
        out,
        model=encoder(),
        finder_model=encoder(),
        epochs=1,
        top=2,
        spurious="tuesday",
        **options,
    )
    return (out / "report.html").read_text()


@pytest.fixture(scope="module")
def page(encoder, tmp_path_factory):
    return report(encoder, tmp_path_factory.mktemp("report"))


def test_the_page_needs_nothing_else_and_says_what_it_holds(page):
    assert not re.search(r"<link|<img|\ssrc=|https?://|@import", page)
    assert "holds example texts from your data" in page
    assert "simulated gaze" in page


def test_no_examples_leaves_the_texts_out_of_every_file(encoder, tmp_path):
    assert "no example texts" in report(encoder, tmp_path, examples=False)
    assert not [path for path in tmp_path.glob("*.*") if b"onerror" in path.read_bytes()]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program and not os.environ.get("CI"):
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program or "chromium")


@pytest.fixture
def tab(browser, page, tmp_path):
    (tmp_path / "page.html").write_text(page, encoding="utf-8")
    tab, errors = browser.new_page(viewport={"width": 1280, "height": 720}), []
    tab.on("pageerror", errors.append)
    tab.goto((tmp_path / "page.html").as_uri())
    yield tab
    tab.close()
    assert not errors


def open_everything(tab):
    tab.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")


def test_text_stays_text(tab):
    open_everything(tab)
    assert (tab.title(), tab.locator("img").count()) == ("Shortcuts in the DataFrame", 0)
    assert MARKUP in tab.inner_text("body")
    assert LABEL in tab.inner_text("body")


def test_the_first_screen_has_the_answer_and_the_table_is_folded(tab):
    box = tab.locator("#answer").bounding_box()
    assert box["y"] + box["height"] <= 720
    assert "huaslim " in tab.inner_text("#answer")
    assert tab.locator("#answer .bar").count() > 1
    assert not tab.locator("#shortcuts").is_visible()


def test_nothing_overflows_a_phone(tab):
    tab.set_viewport_size({"width": 360, "height": 740})
    open_everything(tab)
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_table_sorts_and_searches(tab):
    open_everything(tab)
    tab.get_by_role("button", name="Rows", exact=True).press("Enter")
    cells = tab.locator("#shortcuts tbody:visible tr:first-child td:nth-child(4)").all()
    counts = [int(cell.get_attribute("data-value")) for cell in cells]
    assert len(counts) > 2
    assert counts == sorted(counts)
    tab.fill("#search", "TUESD")
    assert tab.locator("#shortcuts tbody:visible .feature bdi").all_inner_texts() == ["tuesday"]


def test_the_keyboard_alone_marks_a_group_and_saves_the_file(tab):
    tab.keyboard.press("Tab")
    group = json.loads(tab.locator(":focus").get_attribute("data-group"))
    tab.keyboard.press("ArrowDown")
    for _ in range(10):
        if tab.locator("#save:focus").count() == 0:
            tab.keyboard.press("Tab")
    with tab.expect_download() as download:
        tab.keyboard.press("Enter")
    assert Marks.load(download.value.path()) == Marks(genuine=(group,))


def test_a_notebook_shows_the_page_in_a_frame(browser, encoder):
    rows = pd.DataFrame({"text": reviews(200).texts[0], "label": reviews(200).labels})
    audit = huaslim.audit(rows, no_model=True, finder_model=encoder(), reader="none")
    tab = browser.new_page()
    tab.set_content(audit._repr_html_())
    assert "No model was examined" in tab.frame_locator("iframe").locator("#answer").inner_text()
