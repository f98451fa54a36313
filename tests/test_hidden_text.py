"""Under `--no-examples`, no name, marked word or word list shows in the output."""

import re

import numpy as np
import pytest
from shop import audit, obeying, pairs, plain, shop, with_word
from toys import BAD, GOOD

import huaslim

pytestmark = pytest.mark.usefixtures("no_encoder")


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


@pytest.mark.parametrize("entry", ["margaret zorblat", "re:Zorb[a-z]+"])
def test_a_mark_on_a_part_of_a_group_is_hidden(entry, encoder, tmp_path, marks):
    rows = shop(400, lambda text, _: f"Posted by Margaret Zorblat. {text}")
    found = audit(rows, tmp_path / "A", encoder, marks=marks(genuine=[entry]), examples=False)
    files = [file for file in found.folder.iterdir() if file.name != "huaslim.json"]
    shown = f"{found} {found.to_dict()} {[file.read_bytes() for file in files]}"
    assert not re.search("(?i)zorb", shown)
    assert huaslim.clean(rows, found.folder)["text"].str.contains("Zorblat").sum() > 100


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
