"""The sheet of texts to label, on its way to a colleague and back."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from shop import audit, honest, shop

import huaslim
from huaslim.data.layout import Layout, Sampling
from huaslim.data.task import read_tasks
from huaslim.labelling.new_texts import with_new_rows

OTHER = {"positive": "negative", "negative": "positive"}
OLD = shop(200)


@pytest.fixture(scope="module")
def sent(encoder, tmp_path_factory):
    """An audit's folder. Its new texts come from two files, and have letters beyond Latin."""
    folder, months = tmp_path_factory.mktemp("sent"), []
    for seed in (1, 2):
        rows = shop(120, lambda text, _: f"{text} Дякую", seed=seed)[["text"]]
        months.append(
            rows.assign(ticket=rows.index + 1_000 * seed, key="theirs", predicted_label="x")
        )
    return audit(OLD, folder / "A", encoder, classifier=honest, new=months, top=0).folder


def filled(folder):
    sheet = pd.read_csv(folder / "to_label.csv")
    return sheet.assign(label=honest(sheet["text_a"]))


def learned(sheets, folder, **options):
    (task,) = read_tasks(OLD, None, Layout(), Sampling())
    task = replace(task, layout=task.layout.changed(options))
    rows = with_new_rows(task, sheets, [folder]).labelled
    return list(zip(rows.texts[0], rows.labels, strict=True))


def test_it_keeps_the_users_columns_and_numbers_the_rows_through_the_files(sent):
    sheet = filled(sent)
    assert list(sheet) == ["row", "text_a", "label", "ticket", "your key", "key"]
    assert list(sheet["row"]) == [n % 1_000 + 1 + 120 * (n >= 2_000) for n in sheet["ticket"]]
    assert huaslim.estimate(sheet, sent).accuracy == 1


def test_labels_are_joined_to_the_texts_that_were_sent(sent, saved, tmp_path):
    sheet = filled(sent)
    damaged = saved(sheet.to_csv(index=False).encode("cp1252", "replace"))
    assert learned(damaged, sent) == learned(sheet, sent)
    assert huaslim.estimate(damaged, sent).rows == 100
    with pytest.raises(huaslim.HuaslimError, match=r"line 2.*no longer the one that was sent"):
        learned(damaged, tmp_path)
    assert learned(sheet, tmp_path) == learned(sheet.drop(columns="key"), sent)


@pytest.mark.parametrize("column", ["row", "text_a", "label", "key"])
def test_a_column_that_was_sorted_alone_is_refused_for_training_too(sent, column):
    sheet = filled(sent)
    with pytest.raises(huaslim.HuaslimError, match="all its columns selected"):
        learned(sheet.assign(**{column: np.sort(sheet[column])}), sent)


def test_rows_may_be_added_to_it(sent):
    more = pd.DataFrame({"text_a": ["A lovely hotel."], "label": ["positive"]})
    assert learned(pd.concat([filled(sent), more]), sent)[-1] == ("A lovely hotel.", "positive")


def test_another_sheet_without_keys_keeps_its_own_texts(sent):
    other = shop(300, seed=3).rename(columns={"text": "text_a"}).assign(row=range(1, 301))
    assert learned(other, sent) == learned(other.drop(columns="row"), sent)


def test_a_sheet_that_was_half_filled_in_leads_to_one_that_is_taken_back(sent, frozen, tmp_path):
    half = filled(sent)
    half.loc[50:, "label"] = None
    second = filled(huaslim.train(OLD, tmp_path / "M", audit=sent, new=half, **frozen).report)
    assert {*second["row"]} <= {*half["row"][50:]}
    assert set(learned([half, second], sent)) == set(learned(filled(sent), sent))


def test_the_flags_of_the_training_file_do_not_spoil_it(sent, saved):
    path = saved(filled(sent).to_csv(index=False))
    assert learned(path, sent, header=False, encoding="cp1251") == learned(path, sent)


def test_labellers_who_disagree_are_counted_and_their_order_decides_nothing(sent, capsys):
    first = filled(sent).drop_duplicates("text_a")
    second = first.assign(label=[*first["label"][:10].map(OTHER), *first["label"][10:]])[::-1]
    both = learned([first, second], sent)
    assert f"disagree on 10 of the {len(first)} texts" in capsys.readouterr().err
    assert both == learned([second, first], sent)
    assert set(both) == set(learned(first[10:], sent))
    assert set(learned([second, first, first], sent)) == set(learned(first, sent))
    found = huaslim.estimate([second, first], sent)
    assert (found.accuracy, found.rows) == (1, len(first) - 10)


def test_the_next_sheet_is_drawn_from_the_audits_texts(sent, frozen, tmp_path):
    sheet = filled(sent)
    result = huaslim.train(OLD, tmp_path / "M", audit=sent, new=sheet, **frozen)
    second = filled(result.report)
    assert len(second) == 100
    assert not {*second["text_a"]} & {*sheet["text_a"]}
    assert not {*second["ticket"]} & {*sheet["ticket"]}
    is_asked = "Fill in the labels" in str(result)
    assert is_asked == ("more labels are unlikely to" not in str(result))
    modes = {path.stat().st_mode for path in result.folder.iterdir()}
    assert len(modes) == 1


def test_no_examples_does_not_keep_a_filled_sheet_beside_it(sent, encoder, tmp_path):
    folder = shutil.copytree(sent, tmp_path / "A")
    filled(sent).to_csv(folder / "to_label.csv", index=False)
    options = {"classifier": honest, "examples": False, "force": True, "top": 0}
    with pytest.raises(huaslim.HuaslimError, match=r"to_label\.csv may hold your texts"):
        audit(OLD, folder, encoder, **options)
    (folder / "to_label.csv").unlink()
    audit(OLD, folder, encoder, new=shop(100, seed=1)[["text"]].assign(ticket="T-17"), **options)
    assert list(pd.read_csv(folder / "to_label.csv")) == ["row", "label", "key"]
    assert not (folder / "new_texts.parquet").exists()
    assert "text_a" not in pd.read_parquet(folder / "to_label.parquet")
