import json
import os
import re
import shutil
import subprocess
from html import unescape

import pandas as pd
import pytest
from toys import reviews

import huaslim
from huaslim.tasks.planting import Plant

MARKUP = "<img/src=x/onerror=document.title='ran'>"
LABEL = "</td><script>document.title='ran'</script>"
DRIVER = """<script>
const shown = () => [...table.tBodies].filter((body) => !body.hidden)
  .map((body) => body.rows[0].cells);
const seen = {title: document.title, images: document.images.length, text: document.body.innerText};
table.tHead.rows[1].cells[3].firstElementChild.click();
seen.sorted = shown().map((cells) => Number(cells[3].dataset.value));
Object.assign(document.getElementById("search"), {value: "TUESD"})
  .dispatchEvent(new Event("input"));
seen.found = shown().map((cells) => cells[1].firstElementChild.textContent);
document.body.innerHTML = "<pre></pre>";
document.body.firstChild.textContent = JSON.stringify(seen);
</script>"""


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


def test_in_a_browser_text_stays_text_and_the_table_sorts_and_searches(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs chromium or google-chrome on PATH")
    (tmp_path / "page.html").write_text(page.replace("</body>", f"{DRIVER}</body>"))
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet)]
    flags += ["--no-sandbox"] * (os.geteuid() == 0) + [f"--user-data-dir={tmp_path / 'profile'}"]
    command = [browser, *flags, "--dump-dom", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    seen = json.loads(unescape(re.search("<pre>(.*)</pre>", dom)[1]))
    assert (seen["title"], seen["images"]) == ("Shortcuts in the DataFrame", 0)
    assert MARKUP in seen["text"]
    assert LABEL in seen["text"]
    assert len(seen["sorted"]) > 2
    assert seen["sorted"] == sorted(seen["sorted"])
    assert seen["found"] == ["tuesday"]
