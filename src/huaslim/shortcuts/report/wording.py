"""An examination in plain words, for the terminal, notebooks and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from huaslim.core.messages import listed
from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Row
from huaslim.data.examples import FIELDS
from huaslim.shortcuts.finder.families.measured import HIGH, LONG
from huaslim.shortcuts.finder.table import SPURIOUS, group_order, trained_against
from huaslim.shortcuts.report.groups import Group
from huaslim.shortcuts.stress.counter_examples import ACCURACY_COLUMNS, Accuracy, Robustness
from huaslim.shortcuts.stress.decision import Drop
from huaslim.shortcuts.stress.edits import TOGETHER
from huaslim.shortcuts.stress.probes import Probed
from huaslim.shortcuts.stress.result import EditResult, StressResult

_SHOWN, _LEAD = 100, 30  # characters of an example, and those before its first change


def points(drop: Drop, unit: str = " points") -> str:
    value, low, high = (round(100 * part, 1) + 0.0 for part in drop)
    return f"{value:.1f}{unit} (95% CI {low:.1f} to {high:.1f})"


def flip_lines(outcome: EditResult) -> list[str]:
    if not (flip := outcome.flip):
        return []
    before, after = contrasted(flip.before, flip.after)
    return [f"It is right on {before} ({flip.label}), and calls {after} {flip.answer}."]


def tried(stress: StressResult) -> list[str]:
    if not stress.outcomes:
        return list(stress.notes)
    edits = ", ".join(dict.fromkeys(each.edit for each in stress.outcomes))
    groups = dict.fromkeys(each.group for each in stress.outcomes)
    lines = [
        f"Tried on {stress.rows:,} held-out rows, each against a control edit: {edits} for "
        f"{listed(groups, 5)}."
    ]
    if stress.not_tested:
        lines.append(f"Not tested: {listed(stress.not_tested)}.")
    return [*lines, *stress.notes]


def contrasted(first: Row, second: Row) -> tuple[str, str]:
    """Both, from a little before where they part."""
    texts = [" // ".join(row) for row in (first, second)]
    parting = (place for place, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(next(parting, min(map(len, texts))) - _LEAD, 0)

    def shown(text: str) -> str:
        end = "..." if len(text) > start + _SHOWN else ""
        return repr(("..." if start else "") + text[start : start + _SHOWN] + end)

    return shown(texts[0]), shown(texts[1])


def probe_lines(probes: list[Probed], *, examples: bool) -> list[str]:
    lines = []
    for probe in (probe for probe in probes if probe.changes):
        line = (
            f"Probe of {probe.name}: the answer changes in {probe.sentences_changed} of "
            f"{probe.sentences} neutral sentences"
        )
        line += f" and {probe.rows_changed} of {probe.rows} rows." if probe.rows else "."
        if (example := probe.example) and (examples or probe.sentences_changed):
            first, second = contrasted(example.first, example.second)
            line += f" {first} is {example.first_answer}, but {second} is {example.second_answer}."
        lines.append(line)
    if lines:
        lines.append("Whether that matters to your task is for you to judge.")
    if still := [probe.name for probe in probes if not probe.changes]:
        lines.append(f"Probes that changed no answer: {', '.join(still)}.")
    return lines


def stress_change(before: StressResult, after: StressResult) -> str:
    def state(stress: StressResult) -> str:
        if stress.stressed_accuracy is None:
            return f"untested ({stress.why})"
        return f"{stress.stressed_accuracy:.1%} ({stress.status})"

    if after is before:
        return f"Under stress: {state(before)}."
    return (
        f"Under stress: from {state(before)} to {state(after)}. That covers the suspects found "
        "here, and promises nothing about data from elsewhere."
    )


_MOST_BARS = 6
_VERDICTS = {
    "alarm": "The model leans on a shortcut.",
    "warning": "The model leans a little on a shortcut.",
}


class Bar(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    kind: str  # usual, costly or slight


def verdict(stress: StressResult, groups: Sequence[Group]) -> str:
    suspects = [group.name for group in groups if group.verdict == SPURIOUS]
    if stress.accuracy is None:
        found = f"Suspects in the data: {listed(suspects, 3)}." if suspects else "No suspect."
        return f"No model was examined. {found}"
    if stress.status == "untested":
        return f"This is no all-clear: {stress.why}."
    if stress.decision == "fail":
        return _VERDICTS[stress.status]
    if lean := stress.undecided_lean:
        return f"The model leans on {lean.group!r}, which may or may not be evidence."
    return f"No suspect costs the model more than {100 * stress.max_drop:g} points."


def cost(stress: StressResult) -> str:
    if stress.accuracy is None:
        return "What they cost is not known yet."
    usual = f"Accuracy is {stress.accuracy:.1%} as it is"
    if stress.decision != "fail" and (lean := stress.undecided_lean):
        rest = f" Nor is it cleared of the rest: {stress.why}." if stress.why else ""
        return f"{usual}, and that group costs {points(lean.judged)}.{rest}"
    if stress.stressed_accuracy is None:
        return f"{usual}."
    worst, note = stress.costliest, ""
    drop = f": a drop of {points(worst.drop)}" if worst and worst.drop.value > 0 else ""
    if worst and stress.largest_drop.value >= worst.drop.value + 0.01:
        note = f" In balanced accuracy the drop is {points(stress.largest_drop)}."
    if stress.status == "clear":
        note += " What looks genuine, or is not in the data, was not tried."
    return f"{usual}, and {stress.stressed_accuracy:.1%} under stress{drop}.{note}"


def bars(stress: StressResult) -> list[Bar]:
    """Accuracy as it is, and under each of the costliest groups' stress."""
    if (usual := stress.accuracy) is None or not stress.outcomes:
        return []
    together = [each for each in stress.outcomes if each.group == TOGETHER]
    shown = sorted(together, key=lambda each: -each.drop.value)[:1]
    shown += list(stress.by_group().values())[:_MOST_BARS]

    def left(drop: float) -> float:
        return min(max(usual - drop, 0), 1)

    return [Bar("as it is", usual, usual, usual, "usual")] + [
        Bar(
            each.group if each.is_suspect else f"{each.group} (may be evidence)",
            left(each.drop.value),
            left(each.drop.high),
            left(each.drop.low),
            "costly" if each.drop.low > 0 else "slight",
        )
        for each in shown
    ]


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
    if (suspects["worth"] < _LITTLE).all():
        line += " The search found little: none says much of the label."
    return line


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
    moved = (
        ""
        if pd.isna(change)
        else f" {'fell' if change < 0 else 'rose'} by {abs(change):.1f} points"
    )
    lines = [f"Accuracy on held-out rows{moved}: from {before.overall} to {after.overall}."]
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
                old["feature"] + (f" (in {field_name(old, columns)})" if len(columns) > 1 else ""),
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
