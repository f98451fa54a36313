"""The sheet of texts to label: how it is sent, and how its labels are joined to those texts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pandas as pd

from huaslim.core.artifacts import read_artifact, write_artifact
from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError, private, quoted
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.readers.columns import named_column
from huaslim.data.readers.labels import label_key
from huaslim.data.readers.table import Table
from huaslim.data.scores import chosen_labels, chosen_sets
from huaslim.output.sheets import rows_of, write_csv

TO_LABEL_FILE, ANSWERS_FILE = "to_label.csv", "to_label.parquet"
USERS_COLUMN = "sheet:"  # starts the name of an extra that goes on the sheet
OUR_COLUMNS = ("row", *FIELDS, "label", "key")
_ANSWERS = ("predicted_label", "probability_")  # the columns that `predict` adds
_KIND = "rows to label"
_SORTING = "sort a sheet only with all its columns selected"
_SHOWN = 3


def _key(text: str) -> str:
    """Of its letters, which a spreadsheet leaves alone. It must not look like a number."""
    return f"k{digest(''.join(filter(str.isalpha, text)))[:8]}"


def write_sheet(
    folder: Path,
    rows: Examples,
    strata: pd.DataFrame,
    scores: pd.DataFrame,
    *,
    examples: bool,
    several: bool,
) -> None:
    """The sheet lacks the model's answers, which would sway the labeller. A second file keeps
    them, with the texts as they were sent."""
    numbers = [int(name) + 1 for name in rows.ids]
    keys = list(map(_key, rows.texts[0]))
    texts = dict(zip(FIELDS, rows.texts, strict=False)) if examples else {}
    sheet: dict[str, Any] = {"row": numbers, **texts, "label": ""}
    for extra, cells in rows.extras.items() if examples else ():
        if (name := extra.removeprefix(USERS_COLUMN)) != extra and not name.startswith(_ANSWERS):
            sheet[f"your {name}" if name.casefold() in OUR_COLUMNS else name] = cells
    write_csv(folder / TO_LABEL_FILE, rows_of(pd.DataFrame(sheet | {"key": keys})))
    answers = chosen_sets(scores) if several else list(chosen_labels(scores))
    sent = {"row": numbers, "key": keys, "answer": answers, **texts, **dict(strata.items())}
    write_artifact(folder / ANSWERS_FILE, _KIND, sent, classes=list(scores))


def sent_rows(folder: Path) -> tuple[pd.DataFrame, list[str]]:
    """The rows of the sheet that was sent from there, and the model's classes."""
    stored = read_artifact(folder / ANSWERS_FILE, _KIND)
    sent = stored.table.to_pandas()
    return sent.assign(row=sent["row"].map(str)), stored.about["classes"]


def is_sheet(table: Table) -> bool:
    return {"row", FIELDS[0]} <= table.columns.keys()


def row_numbers(table: Table) -> list[str]:
    return [*map(label_key, table.text(named_column(table, "row", "the first column's name")))]


def places_in(sent: pd.DataFrame, table: Table, label_column: str) -> list[int | None]:
    """For each row of a returned sheet, the row that was sent. None for any other.

    A row is known by its number with its key or, where that column was dropped, with its text.
    """
    numbers, has_keys = row_numbers(table), "key" in table.columns
    _refuse_sorted_labels(sent, numbers, table, label_column)
    by_number = {number: place for place, number in enumerate(sent["row"])}
    of_texts = [*map(_key, table.text(FIELDS[0]))] if FIELDS[0] in table.columns else []
    keys = table.text("key") if has_keys else of_texts
    if not keys or "key" not in sent:  # the first release stored none
        return list(map(by_number.get, numbers))
    pairs = {pair: place for place, pair in enumerate(zip(sent["row"], sent["key"], strict=True))}
    places = [pairs.get(pair) for pair in zip(numbers, keys, strict=True)]
    sent_keys, is_this_sheet = {*sent["key"]}, 2 * places.count(None) <= len(places)
    # A text or a key of the sheet stands in another of its rows, or its texts are all lost.
    has_moved = any(a != b and b in sent_keys for a, b in zip(keys, of_texts, strict=False))
    if {*numbers} <= by_number.keys():
        lost = {key for key, place in zip(keys, places, strict=True) if place is None}
        has_moved |= bool(lost & sent_keys) if is_this_sheet else not has_keys or lost <= sent_keys
    if has_moved:
        raise HuaslimError(
            f"the texts in {table.name} are not those that were sent in its rows. Check --audit, "
            f"and {_SORTING}."
        )
    if is_this_sheet and not has_keys:  # the other texts were damaged
        free = {number: place for number, place in by_number.items() if place not in places}
        return [
            free.get(n) if place is None else place
            for n, place in zip(numbers, places, strict=True)
        ]
    return places


def _refuse_sorted_labels(
    sent: pd.DataFrame, numbers: list[str], table: Table, label_column: str
) -> None:
    labels = [label_key(cell) for cell in table.text(label_column) if cell]
    is_sorted = 1 < len(list(groupby(labels))) == len(set(labels))
    # One odd label at an end is no sign of a sort.
    if (
        is_sorted
        and numbers == list(sent["row"])
        and max(Counter(labels).values()) < len(labels) - 1
    ):
        raise HuaslimError(
            f"the labels in {table.name} are sorted, and its rows are not. Undo that sort, and "
            f"{_SORTING}."
        )


def as_sent(table: Table, folders: Iterable[Path]) -> Table:
    """A returned sheet with the texts that one of these folders sent. Rows may have been added."""
    columns = {name: list(cells) for name, cells in table.columns.items()}
    keys = table.text("key") if "key" in columns else [""] * len(table)
    sheets = [sent_rows(each)[0] for each in folders if (each / ANSWERS_FILE).is_file()]
    for sent in sheets if "label" in columns else ():
        for row, place in enumerate(places_in(sent, table, "label")):
            if place is not None:
                keys[row] = sent["key"][place] if "key" in sent else ""
                for field in columns.keys() & {*FIELDS} & {*sent}:
                    columns[field][row] = sent[field][place]
    joined = replace(table, columns=columns)
    for row, (key, text) in enumerate(zip(keys, joined.text(FIELDS[0]), strict=True)):
        if key not in ("", _key(text)):
            raise HuaslimError(
                f"{table.where(row)}: the text is no longer the one that was sent, perhaps because "
                "of the file's encoding. Save the sheet as UTF-8, or put it into the folder that "
                "it came from."
            )
    return joined


def agreed(
    keys: Iterable[Hashable], labels: Sequence[Any], names: Sequence[str]
) -> tuple[list[Any], list[str]]:
    """Each row's label by a majority of the rows with its key, and a warning if any disagree.

    A tie gives None, as does a row that nobody labelled.
    """
    rows, votes = list(keys), defaultdict[Hashable, Counter[Any]](Counter)
    for key, label in zip(rows, labels, strict=True):
        votes[key].update([] if label is None else [label])
    winners = {}
    for key, counts in votes.items():
        first, second = [*counts.most_common(2), (None, 0), (None, 0)][:2]
        winners[key] = first[0] if first[1] > second[1] else None
    named = dict(zip(rows, names, strict=True))
    disputed = sorted((named[key], key) for key, counts in votes.items() if len(counts) > 1)
    shown = "; ".join(
        f"{quoted(name)} ({private(' / '.join(sorted(map(str, votes[key].elements()))))})"
        for name, key in disputed[:_SHOWN]
    )
    twice = sum(counts.total() > 1 for counts in votes.values())
    ties = sum(winners[key] is None for _, key in disputed)
    warning = (
        f"the labels disagree on {len(disputed):,} of the {twice:,} texts that have several. The "
        f"majority decides, and {ties:,} ties are left out. For example: {shown}"
    )
    return [winners[key] for key in rows], [warning] if disputed else []
