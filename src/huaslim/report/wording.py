"""An examination in plain words, for the terminal, notebooks and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from huaslim.core.messages import listed
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import FIELDS
from huaslim.evidence.counter_examples import ACCURACY_COLUMNS, Accuracy, Robustness
from huaslim.finder.families.length import LONG
from huaslim.finder.families.overlap import HIGH
from huaslim.finder.groups import group_order
from huaslim.finder.table import SPURIOUS, trained_against

Finding = Mapping[Any, Any]
_LITTLE = 0.05  # of the label's entropy


def field_name(finding: Finding, columns: Sequence[str]) -> str:
    return dict(zip(FIELDS, columns, strict=False)).get(finding["field"], "both texts")


def accuracy_of(finding: Finding, group: str) -> Accuracy:
    rows, value, low, high = (finding[f"{group}_{part}"] for part in ACCURACY_COLUMNS)
    return Accuracy(int(rows), value, low, high)


def effect_of(finding: Finding, test: str) -> str:
    effect, low, high = (100 * finding[f"{test}_{part}"] for part in ("effect", "low", "high"))
    if pd.isna(effect):
        return "not tested" if finding["relies"] == "not tested" else "cannot tell"
    return f"{effect:+.0f} ({low:+.0f} to {high:+.0f})"


def summary(
    table: pd.DataFrame, robustness: Robustness | None, columns: Sequence[str]
) -> list[str]:
    suspects = table[table["verdict"] == SPURIOUS]
    lines = [_found(table, suspects)]
    tested = suspects[suspects["relies"] != "not tested"]
    if len(tested):
        relied = tested["feature"][tested["relies"] == "yes"]
        named = f": {listed(relied, 6)}" if len(relied) else ""
        lines.append(
            f"One by one, the model relies on {len(relied)} of the {len(tested)} suspects "
            f"tested{named}."
        )
    measured = suspects[suspects["kind"].isin(("overlap", "length", "alone"))]
    firsts = measured.drop_duplicates(["kind", "field"]).to_dict("records")
    lines += [_structure(finding, columns) for finding in firsts]
    if robustness is None:
        return lines
    lines.append(f"Accuracy on held-out rows: {robustness.overall}.")
    # Where most rows go against one suspect or another, their accuracy would only flatter.
    if SMALLEST_GROUP <= robustness.counter_examples.rows <= robustness.overall.rows / 2:
        lines.append(
            f"On natural counter-examples, where a suspect points the wrong way and others may "
            f"still help: {robustness.counter_examples}."
        )
        lines.append(f"Worst group, {robustness.worst_group_name}: {robustness.worst_group}.")
    return lines


def _found(table: pd.DataFrame, suspects: pd.DataFrame) -> str:
    if table.empty:
        return "No word, phrase or form goes with a label more than chance explains."
    found, groups = f"Features that go with a label: {len(table):,}", group_order(suspects)
    if suspects.empty:
        return f"{found}; none stands out as spurious, so the search found little."
    line = f"{found}; suspect groups: {len(groups):,}, led by {listed(groups[:4])}."
    little = (suspects["worth"] < _LITTLE).all()
    return line + " The search found little: none says much of the label." * bool(little)


def _structure(finding: Finding, columns: Sequence[str]) -> str:
    field, threshold = field_name(finding, columns), finding["threshold"]
    bound = "at least" if finding["feature"] in (LONG, HIGH) else "at most"
    condition = {
        "overlap": f"Overlap: when {bound} {threshold:.0%} of the second text is in the first",
        "length": f"Length: when {field} has {bound} {threshold:.0f} words",
        "alone": f"One text alone: when the words of {field} point to it",
    }[finding["kind"]]
    return (
        f"{condition}, the label is {finding['label']} in {finding['share']:.0%} of rows, against "
        f"{finding['prior']:.0%} overall."
    )


def top_rows(table: pd.DataFrame, columns: Sequence[str], most: int) -> list[list[str]]:
    """The head of the table, narrow enough for a terminal."""
    rows = [["rank", "feature", "in", "label", "rows", "with label", "model relies", "verdict"]]
    rows += [
        [
            str(finding["rank"]),
            finding["feature"],
            field_name(finding, columns),
            finding["label"],
            f"{finding['rows']:,}",
            f"{finding['share']:.0%}",
            finding["relies"],
            finding["verdict"],
        ]
        for finding in table.head(most).to_dict("records")
    ]
    return rows if len(columns) > 1 else [row[:2] + row[3:] for row in rows]


def costs(before: Robustness, after: Robustness | None) -> list[str]:
    if after is None:
        return [f"Accuracy on held-out rows: {before.overall}."]
    change = 100 * (after.overall.value - before.overall.value)
    cost = "" if pd.isna(change) else f" The change in distribution is {change:+.1f} points."
    lines = [f"Accuracy on held-out rows: from {before.overall} to {after.overall}.{cost}"]
    if pd.notna(before.counter_examples.value):
        lines.append(
            f"On counter-examples: from {before.counter_examples} to {after.counter_examples}."
        )
    return lines


def before_and_after(
    before: pd.DataFrame, after: pd.DataFrame, columns: Sequence[str]
) -> pd.DataFrame:
    """One row for each suspect. Both tables list the same findings in the same order."""

    def change(values: tuple[float, float], form: str) -> str:
        return "cannot tell" if pd.isna(values[0]) else " -> ".join(map(form.format, values))

    rows = []
    chosen = trained_against(before[before["verdict"] == SPURIOUS]).index
    suspects = (table.loc[chosen].to_dict("records") for table in (before, after))
    for old, new in zip(*suspects, strict=True):
        inserted = change((100 * old["insertion_effect"], 100 * new["insertion_effect"]), "{:+.0f}")
        rows.append(
            (
                old["feature"] + f" (in {field_name(old, columns)})" * (len(columns) > 1),
                old["label"],
                "not tested" if old["relies"] == "not tested" else inserted,
                change((old["counter_accuracy"], new["counter_accuracy"]), "{:.0%}")
                + f" ({old['counter_rows']})",
                change((old["agreeing_accuracy"], new["agreeing_accuracy"]), "{:.0%}")
                + f" ({old['agreeing_rows']})",
            )
        )
    return pd.DataFrame(
        rows, columns=["feature", "label", "inserted", "counter-examples (rows)", "agreeing (rows)"]
    )
