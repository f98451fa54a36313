"""An audit in plain words, for the terminal, notebooks and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any

from huaslim.core.arrays import Array
from huaslim.core.messages import listed
from huaslim.data.editing import Row
from huaslim.data.examples import FIELDS
from huaslim.findings.groups import REST, Group, names_of, shortcuts_in
from huaslim.stress.decision import Interval, accuracy_of
from huaslim.stress.edits import MISSING, TOGETHER
from huaslim.stress.probes import Probed
from huaslim.stress.result import EditResult, StressResult

_SHOWN, _LEAD = 100, 30  # characters of an example, and those before its first change
_EDITS = {
    "remove": "when it is taken out of the texts that have it",
    "transplant": "when it is put into texts of another label",
    "swap": "when it is swapped for another of its kind",
    "exchange": "when a text keeps its words and takes all else from one of another label",
    "match": "on texts in which it points to another label",
}
_LENGTH_EDITS = {
    "remove": "when short texts are repeated to make them longer",
    "transplant": "when texts of another label are repeated to make them as long",
}


def points(drop: Interval, unit: str = " points") -> str:
    value, low, high = (round(100 * part, 1) + 0.0 for part in drop)
    return f"{value:.1f}{unit} (95% CI {low:.1f} to {high:.1f})"


def percent(share: Interval) -> str:
    return f"{share.value:.1%} (95% CI {share.low:.1%} to {share.high:.1%})"


def in_the_data(groups: Sequence[Group]) -> str:
    names = names_of(shortcuts_in(groups))
    held = [group.name for group in groups if group.holds_elsewhere]
    said = (
        f"Shortcuts in the data: {listed(names)}." if names else "No known shortcut is in the data."
    )
    return said + (
        f" These hold elsewhere too, and may be evidence: {listed(held)}." if held else ""
    )


def _loses(outcome: EditResult) -> str:
    if round(100 * outcome.judged.value, 1) > 0:
        return f"loses {figure(outcome)}"
    return f"loses nothing (at most {max(100 * outcome.judged.high, 0):.1f} points, by the 95% CI)"


def figure(outcome: EditResult) -> str:
    measure = "" if outcome.judged == outcome.drop else " of balanced accuracy"
    return points(outcome.judged, f" points{measure}")


def group_cost(group: Group, outcome: EditResult | None, *, has_model: bool) -> str:
    if group.family == "column":
        return "A text model never sees it. Keep it out of any other model's input."
    if outcome is None:
        return "Its cost was not measured." if has_model else ""
    edit = (_LENGTH_EDITS if group.family == "length" else _EDITS)[outcome.edit]
    noise = " That is not significant." * (
        outcome.judged.low <= 0 < round(100 * outcome.judged.value, 1)
    )
    return f"The model {_loses(outcome)} {edit}.{noise}"


def verdict(stress: StressResult, groups: Sequence[Group]) -> str:
    shortcuts = names_of(shortcuts_in(groups))
    if stress.accuracy is None:
        count = {0: "no known shortcut", 1: "one shortcut"}.get(len(shortcuts))
        return f"No model was tested. The data has {count or f'{len(shortcuts)} shortcuts'}."
    if stress.decision == "fail" and (worst := blamed(stress)):
        if worst.group == TOGETHER:
            return f"The model leans on the shortcuts together: {listed(shortcuts, 5)}."
        if worst.group != REST or REST in shortcuts:
            return f"The model leans on a shortcut: {worst.group}."
        return (
            "The model leans on something that is not a word, such as digits, codes, punctuation, "
            "spacing or case."
        )
    if leans := stress.to_settle:
        if leans[0].group == MISSING:
            return "The model leans on features that the new texts lack, or have in other amounts."
        own = next((group for group in groups if group.name == leans[0].group), None)
        if own and own.holds_elsewhere:
            return f"The model leans on {listed([own.name])}, but {own.verdict.reason}."
        return f"The model leans on {listed([leans[0].group])}, which may or may not be evidence."
    if stress.status == "untested":
        return f"This is no all-clear: {stress.why}."
    return (
        "Neither a shortcut that was found nor anything that is not a word costs the model more "
        f"than {100 * stress.max_drop:g} points."
    )


def blamed(stress: StressResult) -> EditResult | None:
    """The test that the headline is about. One shortcut is blamed only if it fails by itself."""
    if stress.decision != "fail" and (leans := stress.to_settle):
        return leans[0]
    failed = [each for each in stress.outcomes if each.is_suspect and each.costs(stress.max_drop)]
    order = {TOGETHER: 1, REST: 2}
    return min(
        failed, key=lambda e: (order.get(e.group, 0), -e.judged.value), default=stress.costliest
    )


def cost(stress: StressResult) -> str:
    if stress.accuracy is None:
        return "That is not known until a model is tested."
    usual, worst = f"Accuracy on held-out rows is {stress.accuracy:.1%}.", blamed(stress)
    if not worst or worst.judged.value <= 0 or stress.status == "clear":
        note = " A shortcut that this data does not show was not tested."
        return usual + (note if stress.status == "clear" else "")
    names = {TOGETHER: "all the shortcuts", REST: REST.lower(), MISSING: "those features"}
    what = names.get(worst.group, listed([worst.group]))
    said = f"{usual} With {what} turned against it, the model loses {figure(worst)}."
    said += " That is not significant." * (worst.judged.low <= 0)
    most = stress.costliest
    if most and most.group == TOGETHER != worst.group and most.judged.low > worst.judged.value:
        said += f" With all the shortcuts, it loses {figure(most)}."
    return said


def tried(stress: StressResult) -> list[str]:
    lines = [f"Not tested: {listed(stress.not_tested)}."] if stress.not_tested else []
    if stress.outcomes:
        lines.insert(0, f"The edits were tried on up to {stress.rows:,} held-out rows.")
    if rest := stress.rest:
        lines.append(f"The model {_loses(rest)} {_EDITS[rest.edit]}.")
    return [*lines, *stress.notes]


def contrasted(first: Row, second: Row) -> tuple[str, str]:
    """Both, from a little before where they part."""
    texts = [" // ".join(row) for row in (first, second)]
    parting = (place for place, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(next(parting, min(map(len, texts))) - _LEAD, 0)

    def shown(text: str) -> str:
        end = "..." if len(text) > start + _SHOWN else ""
        return '"' + ("..." if start else "") + " ".join(text[start:][:_SHOWN].split()) + end + '"'

    return shown(texts[0]), shown(texts[1])


def probe_lines(probes: list[Probed]) -> list[str]:
    lines = []
    for probe in (probe for probe in probes if probe.changes):
        line = (
            f"Probe of {probe.name}: the answer changes in {probe.sentences_changed} of "
            f"{probe.sentences} neutral sentences"
        )
        line += f" and {probe.rows_changed} of {probe.rows} rows." if probe.rows else "."
        if example := probe.example:
            first, second = contrasted(example.first, example.second)
            line += f" {first} is {example.first_answer}, but {second} is {example.second_answer}."
        lines.append(line)
    if still := [probe.name for probe in probes if not probe.changes]:
        lines.append(f"Probes that changed no answer: {', '.join(still)}.")
    return lines


def in_new_texts(ratio: float) -> str:
    if ratio == 0:
        return "The new texts never have it."
    times = max(ratio, 1 / ratio)
    return f"It is {times:.0f} times {'rarer' if ratio < 1 else 'commoner'} in the new texts."


def new_texts_lines(found: Mapping[str, Any]) -> list[str]:
    lines = [f"The {found['rows']:,} new texts lack nothing that the model was seen to lean on."]
    if names := [each["feature"] for each in found["features"]]:
        share = found["share_of_answers"]
        rests = (
            ""
            if share is None
            else f" Taking them out of held-out rows changes {share:.0%} of the model's answers."
        )
        lines = [f"Far rarer or commoner in the new texts: {listed(names, 6)}.{rests}"]
    if names := [each["feature"] for each in found["only_in_new"]]:
        lines.append(f"Only the new texts have these: {listed(names, 6)}.")
    if found["accuracy"] is not None:
        share = percent(Interval(found["accuracy"], *found["accuracy_interval"]))
        lines.append(f"Accuracy on {found['scored_rows']:,} labelled new rows is {share}.")
    return lines


def sources_lines(found: Mapping[str, Any]) -> list[str]:
    names, lines = [each["feature"] for each in found["features"]], []
    if scored := [each for each in found["each"] if each.get("accuracy") is not None]:
        scored.sort(key=lambda each: each["accuracy"])
        own = ", ".join(
            f"{each['accuracy']:.0%} in {listed([each['source']])}" for each in scored[:6]
        )
        more = f", and at least as much in {len(scored) - 6} more" * (len(scored) > 6)
        lines.append(f"The model's accuracy on held-out rows is {own}{more}.")
    return [
        *lines,
        f"On a source that it has not seen, a TF-IDF model's balanced accuracy is "
        f"{found['left_out_balanced_accuracy']:.1%}. On a random split it is "
        f"{found['random_split_balanced_accuracy']:.1%}."
        + (f" These belong to one source: {listed(names, 6)}." if names else ""),
    ]


def summary(
    groups: Sequence[Group], right: Array | None, hard: tuple[Array, Array] | None
) -> list[str]:
    shortcuts = names_of(shortcuts_in(groups))
    count = sum(len(group.features) for group in groups)
    lines = [f"{count:,} features go with a label more than chance explains."]
    lines.append(f"Shortcuts: {listed(shortcuts)}." if shortcuts else "None is a known shortcut.")
    titles = ["Accuracy on held-out rows", "On rows where a shortcut points to another label"]
    titles += ["On the worst group of such rows"]
    for title, rows in zip(titles, [] if right is None else [right, *(hard or ())], strict=False):
        lines.append(f"{title}: {percent(accuracy_of(rows))}, on {len(rows):,} rows.")
    return lines


def top_rows(groups: Sequence[Group], columns: Sequence[str], most: int) -> list[list[str]]:
    """The first features, narrow enough for a terminal."""
    names = dict(zip(FIELDS, columns, strict=False))
    features = [(feature, group) for group in groups[:most] for feature in group.features]
    rows = [["rank", "feature", "in", "label", "rows", "with label", "verdict"]] + [
        [
            *(str(rank), each.name, names.get(each.field, "both texts"), each.label),
            *(f"{each.rows:,}", f"{each.share:.0%}", group.verdict.value),
        ]
        for rank, (each, group) in enumerate(features, 1)
    ]
    return rows if len(columns) > 1 else [row[:2] + row[3:] for row in rows]
