"""The first things that a user reads: will the model hold elsewhere, its status, and the cause."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from huaslim.core.messages import listed
from huaslim.findings.groups import REST, Group, names_of, shortcuts_in
from huaslim.report.wording import cost_sentence, rough
from huaslim.stress.costs import Cost
from huaslim.stress.decision import ALARM, Interval
from huaslim.stress.edits import MOST_ROWS, TOGETHER
from huaslim.stress.status import StressResult

_NOT_A_WORD = "what is not a word"


def outlook(
    new_texts: Mapping[str, Any] | None, sources: Mapping[str, Any] | None, stress: StressResult
) -> str:
    """From the best evidence at hand. Texts without labels give no forecast."""
    if new_texts and new_texts["balanced_accuracy"] is not None:
        new = Interval(new_texts["balanced_accuracy"], *new_texts["balanced_interval"])
        usual = Interval(*new_texts["held_out_on_those_labels"])
        return (
            f"{_holds(usual, new, 'The model', 'on the new texts', stress.max_drop)}: its balanced "
            f"accuracy is {rough(new)} on {new_texts['scored_rows']:,} labelled ones, against "
            f"{usual.value:.0%} on held-out rows."
        )
    if sources:
        left_out, usual = (
            Interval(sources[f"{name}_balanced_accuracy"], *sources[f"{name}_interval"])
            for name in ("left_out", "random_split")
        )
        subject = "A TF-IDF model" + ", standing in for yours," * (stress.accuracy is not None)
        return (
            f"{_holds(usual, left_out, subject, 'on a new source', stress.max_drop)}: its balanced "
            f"accuracy is {rough(left_out)} there, against {usual.value:.0%} on a random split."
        )
    if new_texts and stress.accuracy is not None:
        rows = (
            f"the {new_texts['to_label']} in to_label.csv"
            if new_texts["to_label"]
            else "100 of them"
        )
        return f"Whether the model holds on the new texts is not known yet: label {rows}."
    return ""


def _holds(usual: Interval, other: Interval, subject: str, where: str, max_drop: float) -> str:
    loss = usual.value - other.value
    least = loss - np.hypot(usual.value - usual.low, other.high - other.value)
    most = loss + np.hypot(usual.high - usual.value, other.value - other.low)
    if least > 0 and loss > max_drop:
        return f"{subject} loses {100 * loss:.0f} points {where}"
    if most <= ALARM:
        return f"{subject} holds {where}" + f", to within {100 * most:.0f} points" * bool(
            most >= 0.015
        )
    return f"{subject} may or may not hold {where}"


def verdict(stress: StressResult, groups: Sequence[Group]) -> str:
    """One sentence on the status and its cause."""
    status, cause, shortcuts = stress.status, stress.status.cause, names_of(shortcuts_in(groups))
    if stress.accuracy is None:
        found = {0: "no known shortcut", 1: "one shortcut"}.get(
            len(shortcuts), f"{len(shortcuts)} shortcuts"
        )
        return f"No model was tested, and the data has {found}."
    if status.value == "clear":
        tested = ["the shortcuts found"] * bool(shortcuts)
        tested += [_NOT_A_WORD] * any(each.group == REST for each in stress.costs)
        few = f"a few {'unmarked ' * any(group.is_genuine for group in groups)}words"
        tested += [few] * any(each.role == "handful" for each in stress.costs)
        what = ", nor on ".join(tested) or "what was tested"
        return f"The model does not lean on {what}; only new rows can speak for its other words."
    if not cause:
        return f"This is no all-clear: {status.doubt}."
    if status.gate == "fail":
        if cause.group == TOGETHER:
            return f"The model leans on the shortcuts together: {listed(shortcuts, 3)}."
        if cause.group == REST and REST not in shortcuts:
            return (
                "The model leans on what is not a word, such as digits, codes, punctuation or case."
            )
        failed = [
            name for name, c in stress.by_group().items() if c.can_fail and c.decision == "fail"
        ]
        names = [name for name in failed if name not in (TOGETHER, REST)][:3] or [cause.group]
        return (
            f"The model leans on {'shortcuts' if names[1:] else 'a shortcut'}: {'; '.join(names)}."
        )
    if status.value == "warning":
        return _needs_a_mark(
            stress, cause, {group.name: group for group in groups}.get(cause.group)
        )
    return _still_open(stress, cause)


def _needs_a_mark(stress: StressResult, cause: Cost, group: Group | None) -> str:
    name = listed([cause.group])
    if cause.role == "handful":
        return (
            f"A handful of words carries the model, and they need a mark: {listed(cause.words, 5)}."
        )
    if cause.role == "word":
        words = [each.group for each in stress.costs if each.role == "word"]
        return f"One word overrules the rest of a text, and needs a mark: {listed(words, 5)}."
    if group and group.holds_elsewhere:
        what = _NOT_A_WORD if cause.group == REST else name
        return f"The model leans on {what}, but {group.verdict.reason}."
    what = ""
    if group and group.kind == "set":
        name = group.name.lower()
    elif group and cause.role == "weak":
        what = "a weak shortcut, "
    elif group and group.family == "names":
        what = "a name, "
    elif group and group.features[0].is_worded and (group.features[0].new_ratio or 0) < 1:
        what = "what the new texts lack, " * (group.features[0].new_ratio is not None)
    return f"The model leans on {what}{name}, which may or may not be evidence, and needs a mark."


def _still_open(stress: StressResult, cause: Cost) -> str:
    if cause.role == "style":
        return (
            "The model is wrong more often where a text's style points to another label: it leans "
            "on style, or those labels are wrong."
        )
    if cause.role == "handful" and not cause.words:
        return "This is no all-clear: no word was found that moves the model's answers."
    rows = f"{len(cause.losses):,} held-out rows are too few to tell whether"
    if cause.role == "handful":
        return f"{rows} a handful of words carries the model."
    what = {REST: _NOT_A_WORD, TOGETHER: "the shortcuts"}.get(cause.group, listed([cause.group]))
    if cause.judged.low > 0:
        return f"The model leans on {what}, but {rows} it costs too much."
    return f"No test found a fault, but {rows} the model leans on {what}."


def cost(stress: StressResult) -> str:
    """The figures behind the verdict."""
    if stress.accuracy is None:
        return ""
    cause, said = stress.status.cause, f"Accuracy on held-out rows is {stress.accuracy:.1%}."
    if not cause:
        return said
    said += f" {cost_sentence(cause)}"
    every = stress.by_group().get(TOGETHER)
    if (
        every
        and every is not cause
        and stress.status.gate == "fail"
        and every.judged.low > cause.judged.value
    ):
        said += f" All the shortcuts cost {100 * every.judged.value:.0f}."
    if stress.status.value != "untested" or cause.role not in ("required", "held"):
        return said
    said += f" A pass must rule out {100 * stress.max_drop:g}"
    if stress.rows_available:
        return f"{said}, and the audit's --stress-rows {stress.rows_available} edits all the rows."
    if stress.rows_needed and stress.rows_needed <= MOST_ROWS:
        return f"{said}, which takes about {stress.rows_needed:,} rows (see the audit's --dev)."
    return f"{said}. More rows of the rarest labels, or a higher --max-drop, may settle it."
