"""The stress tests and the probes in plain words."""

from huaslim.core.messages import listed
from huaslim.data.editing import Row
from huaslim.evidence.decision import Drop
from huaslim.evidence.headline import Headline, Outcome
from huaslim.evidence.probes import Probed
from huaslim.evidence.stress import TOGETHER

_SHOWN, _LEAD = 100, 30  # characters of an example, and those before its first change


def points(drop: Drop, unit: str = " points") -> str:
    value, low, high = (round(100 * part, 1) + 0.0 for part in drop)
    return f"{value:.1f}{unit} (95% CI {low:.1f} to {high:.1f})"


def flip_lines(outcome: Outcome) -> list[str]:
    if not (flip := outcome.flip):
        return []
    before, after = contrasted(flip.before, flip.after)
    return [f"It is right on {before} ({flip.label}), and calls {after} {flip.answer}."]


def headline_lines(headline: Headline, *, examples: bool = False) -> list[str]:
    status, worst = headline.status.upper(), headline.costliest
    why = f" Note: {headline.why}." * bool(headline.why)
    if headline.status == "untested":
        accuracy = "" if headline.accuracy is None else f" Accuracy is {headline.accuracy:.1%}."
        return [f"{status}: {headline.why}.{accuracy}"]
    drop = f": a drop of {points(worst.drop)}" if worst and worst.drop.value > 0 else ""
    drop += f" by {TOGETHER}" if drop and worst and worst.group == TOGETHER else ""
    lines = [
        f"{status}: accuracy is {headline.accuracy:.1%} as it is, and "
        f"{headline.stressed_accuracy:.1%} under stress{drop}.{why}"
    ]
    groups = headline.by_group()
    leader = next((each for each in groups.values() if each.is_suspect), None)
    if leader and leader.drop.low > 0:
        lines.append(
            f"The costliest group is {leader.group!r}: {points(leader.drop)} by {leader.edit}."
        )
        lines += flip_lines(leader) if examples else []
    edits = ", ".join(dict.fromkeys(each.edit for each in headline.outcomes))
    together = any(each.group == TOGETHER for each in headline.outcomes)
    lines.append(
        f"Tried on {headline.rows:,} held-out rows, each against a control edit: {edits} for "
        f"{listed(list(groups), 4)}{f', and for {TOGETHER}' * together}."
        + " What looks genuine, or is not in the data, was not tried."
        * (headline.status == "clear")
    )
    if headline.not_tested:
        lines.append(f"Not tested: {listed(headline.not_tested)}.")
    return [*lines, *headline.notes]


def contrasted(first: Row, second: Row) -> tuple[str, str]:
    """Both, from a little before where they part."""
    texts = [" // ".join(row) for row in (first, second)]
    parting = (place for place, (a, b) in enumerate(zip(*texts, strict=False)) if a != b)
    start = max(next(parting, min(map(len, texts))) - _LEAD, 0)
    before, after = (
        repr(
            "..." * bool(start)
            + text[start : start + _SHOWN]
            + "..." * (len(text) > start + _SHOWN)
        )
        for text in texts
    )
    return before, after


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
    lines += ["Whether that matters to your task is for you to judge."] * bool(lines)
    if still := [probe.name for probe in probes if not probe.changes]:
        lines.append(f"Probes that changed no answer: {', '.join(still)}.")
    return lines


def stress_change(before: Headline, after: Headline) -> str:
    def state(headline: Headline) -> str:
        if headline.stressed_accuracy is None:
            return f"untested ({headline.why})"
        return f"{headline.stressed_accuracy:.1%} ({headline.status})"

    if after is before:
        return f"Under stress: {state(before)}."
    return (
        f"Under stress: from {state(before)} to {state(after)}. That covers the suspects found "
        "here, and promises nothing about data from elsewhere."
    )
