"""The first thing that a user reads rests on real rows, where there are any."""

import numpy as np
import pytest
from shop import TAG, audit, honest, shop, tag_only

import huaslim
from huaslim.cli.main import main


def untagged(rows):
    return shop(rows, lambda text, _: text, seed=1)


@pytest.mark.parametrize(
    ("model", "new", "start"),
    [
        (tag_only, untagged(200), "The model loses 4"),
        (honest, untagged(200), "The model holds on the new texts"),
        (honest, untagged(200)[["text"]], "Whether the model holds on the new texts is not known"),
        (tag_only, None, "ALARM"),
    ],
)
def test_labelled_new_rows_lead_and_drift_makes_no_forecast(model, new, start, encoder, tmp_path):
    found = audit(shop(800), tmp_path, encoder, classifier=model, new=new, unseen=True)
    assert found.summary[0].startswith(start)
    assert str(found).startswith(start)
    page = (tmp_path / "report.html").read_text()
    assert page.split('class="verdict">')[1].replace('<b class="badge">', "").startswith(start)
    has_labels = new is not None and "label" in new
    assert ("huaslim estimate" in str(found)) == (new is not None and not has_labels)


def test_new_rows_of_one_label_give_no_all_clear(encoder):
    new = untagged(200).query("label == 'negative'")
    found = audit(shop(600), None, encoder, classifier=tag_only, new=new)
    assert found.summary[0].startswith("Whether the model holds on the new texts is not known")
    assert any("have one label" in each for each in found.to_dict()["warnings"])


def test_sources_lead_where_no_new_row_has_a_label(encoder):
    rows = shop(600).assign(site=np.resize(["north", "south", "west"], 600))
    found = audit(rows, None, encoder, classifier=honest, source="site", new=[TAG] * 40)
    assert found.summary[0].startswith("A TF-IDF model, standing in for yours, holds on a new")


def test_the_data_alone_gets_one_plain_sentence(encoder):
    said = audit(untagged(300), None, encoder).summary[0]
    assert said == "UNTESTED: No model was tested, and the data has no known shortcut."


def test_check_names_what_is_not_a_word(encoder, tmp_path):
    def model(texts):
        return np.where(["#" in text for text in texts], "positive", honest(texts))

    def tagged(text, random):
        return text.replace(" and ", " and #") if random.random() < 0.3 else text

    audit(shop(1_500, tagged), tmp_path, encoder)
    assert "Hashtags" in str(huaslim.check(model, tmp_path, unseen=True)).splitlines()[0]


def test_every_warning_is_in_the_report(encoder, tmp_path):
    found = audit(shop(300), tmp_path, encoder, classifier=honest, spurious=["zebra"])
    assert any("not in the training rows" in each for each in found.to_dict()["warnings"])
    assert "not in the training rows" in (tmp_path / "report.html").read_text()


def test_the_help_has_a_dozen_flags_and_a_way_to_the_rest(capsys):
    counts = []
    for flag in ("--help", "--help-all"):
        with pytest.raises(SystemExit):
            main(["audit", flag])
        counts.append(capsys.readouterr().out.count("\n  --"))
    assert counts[0] <= 13 < 40 < counts[1]
