"""An audit in plain words, for the terminal, notebooks and the report alike."""

from collections.abc import Sequence

from huaslim.core.arrays import Array
from huaslim.core.messages import listed
from huaslim.data.editing import Row
from huaslim.data.examples import FIELDS
from huaslim.data.intervals import Interval, accuracy_of
from huaslim.findings.groups import REST, Group, features_of, names_of, shortcuts_in
from huaslim.stress.costs import Cost
from huaslim.stress.edits import TOGETHER
from huaslim.stress.probes import Probed
from huaslim.stress.status import StressResult

_SHOWN, _LEAD = 100, 30  # characters of an example, and those before its first change
_EDITS = {
    "remove": "when it is taken out of the texts that have it",
    "transplant": "when it is put into texts of another label",
    "add": "when it is put into texts of the label that it goes with here",
    "swap": "when it is swapped for another of its kind",
    "exchange": "when a text keeps its words and takes all else from one of another label",
    "match": "on texts in which it points to another label",
}
_LENGTH_EDITS = {
    "remove": "when short texts are repeated to make them longer",
    "transplant": "when texts of another label are made as long, or left as short",
    "add": "when texts of the label that it goes with here are made as long, or left as short",
}


def points(drop: Interval, unit: str = " points") -> str:
    value, low, high = (round(100 * part, 1) + 0.0 for part in drop)
    return f"{value:.1f}{unit} (95% CI {low:.1f} to {high:.1f})"


def percent(share: Interval) -> str:
    return f"{share.value:.1%} (95% CI {share.low:.1%} to {share.high:.1%})"


def rough(share: Interval) -> str:
    return f"{share.value:.0%} (95% CI {share.low:.0%} to {share.high:.0%})"


def in_the_data(groups: Sequence[Group]) -> str:
    names = names_of(shortcuts_in(groups))
    held = [group.name for group in groups if group.holds_elsewhere]
    said = ["No known shortcut is in the data."]
    if names:
        said = [f"Shortcuts in the data: {listed(names, 4)}."]
    if held:
        said.append(f"These hold elsewhere too, and may be evidence: {listed(held, 3)}.")
    return " ".join(said)


def _loses(cost: Cost) -> str:
    if round(100 * cost.judged.value, 1) > 0:
        return f"loses {figure(cost)}"
    return f"loses nothing (at most {max(100 * cost.judged.high, 0):.1f} points, by the 95% CI)"


def figure(cost: Cost) -> str:
    measure = "" if cost.judged == cost.drop else " of balanced accuracy"
    return points(cost.judged, f" points{measure}")


def cost_sentence(cost: Cost, family: str = "") -> str:
    if cost.share and cost.role == "handful":
        return (
            f"Without its top words, the model loses {rough(cost.share)} of its lead over guessing."
        )
    if cost.share:
        word = listed([cost.group])
        return f"Put into a text, {word} turns {rough(cost.share)} of the other answers."
    edit = (_LENGTH_EDITS if family == "length" else _EDITS)[cost.edit]
    if cost.group == TOGETHER:
        edit = edit.replace("it is", "they are").replace("have it", "have them")
        edit = edit.replace("its", "their")
    is_noise = cost.judged.low <= 0 < round(100 * cost.judged.value, 1)
    doubt = ", which is not significant" if is_noise else ""
    return f"The model {_loses(cost)} {edit}{doubt}."


def group_cost(group: Group, cost: Cost | None, *, has_model: bool) -> str:
    if group.family == "column":
        return "A text model never sees it. Keep it out of any other model's input."
    if cost is None:
        return "Its cost was not measured." if has_model and group.is_shortcut else ""
    return cost_sentence(cost, group.family)


def tried(stress: StressResult) -> list[str]:
    lines = [f"Not tested: {listed(stress.not_tested)}."] if stress.not_tested else []
    if stress.costs:
        lines.insert(0, f"The edits were tried on up to {stress.rows:,} held-out rows.")
    lines += [
        cost_sentence(c) for c in stress.costs if c.group == REST or c.role in ("handful", "word")
    ][:3]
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


def summary(
    groups: Sequence[Group], right: Array | None, hard: tuple[Array, Array] | None
) -> list[str]:
    shortcuts = names_of(shortcuts_in(groups))
    count = sum(feature.q_value is not None for feature in features_of(groups))
    lines = [f"The search found {count:,} features that go with a label."]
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
