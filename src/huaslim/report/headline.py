"""The first things that a user reads: will the model hold elsewhere, its status, and the cause."""

from collections.abc import Sequence

import numpy as np

from huaslim.core.messages import listed
from huaslim.data.intervals import Interval
from huaslim.findings.groups import REST, Group, names_of, shortcuts_in
from huaslim.report.new_texts import NewTexts
from huaslim.report.sources import Sources
from huaslim.report.wording import cost_sentence, rough
from huaslim.stress.costs import Cost
from huaslim.stress.decision import ALARM
from huaslim.stress.edits import MOST_ROWS, TOGETHER
from huaslim.stress.status import StressResult

_NOT_A_WORD = "what is not a word"


def outlook(new_texts: NewTexts | None, sources: Sources | None, stress: StressResult) -> str:
    """From the best evidence at hand. Texts without labels give no forecast."""
    has_model = stress.accuracy is not None
    if new_texts and (score := new_texts.score):
        usual, new = score.held_out, score.new.balanced
        return (
            f"The model {_holds(usual, new, 'on the new texts', stress.max_drop)}: its balanced "
            f"accuracy is {rough(new)} on {score.new.rows:,} labelled ones, against "
            f"{usual.value:.0%} on held-out rows."
        )
    if sources:
        usual, left_out = sources.random_split.balanced, sources.left_out.balanced
        subject = "A TF-IDF model, standing in for yours," if has_model else "A TF-IDF model"
        return (
            f"{subject} {_holds(usual, left_out, 'on a new source', stress.max_drop)}: its "
            f"balanced accuracy is {rough(left_out)} there, against {usual.value:.0%} on a random "
            "split."
        )
    if new_texts and has_model:
        rows = f"the {new_texts.to_label} in to_label.csv" if new_texts.to_label else "100 of them"
        return f"Whether the model holds on the new texts is not known yet: label {rows}."
    return ""


def _holds(usual: Interval, other: Interval, where: str, max_drop: float) -> str:
    loss = usual.value - other.value
    least = loss - np.hypot(usual.value - usual.low, other.high - other.value)
    most = loss + np.hypot(usual.high - usual.value, other.value - other.low)
    if least > 0 and loss > max_drop:
        return f"loses {100 * loss:.0f} points {where}"
    if most < 0.015:  # which would be printed as a point or less
        return f"holds {where}"
    if most <= ALARM:
        return f"holds {where}, to within {100 * most:.0f} points"
    return f"may or may not hold {where}"


def verdict(stress: StressResult, groups: Sequence[Group]) -> str:
    """One sentence on the status and its cause."""
    status, shortcuts = stress.status, names_of(shortcuts_in(groups))
    if stress.accuracy is None:
        few = {0: "no known shortcut", 1: "one shortcut"}
        found = few.get(len(shortcuts), f"{len(shortcuts)} shortcuts")
        return f"No model was tested, and the data has {found}."
    if status.value == "clear":
        return _clear(stress, groups)
    if not (cause := status.cause):
        return f"This is no all-clear: {status.doubt}."
    if status.gate == "fail":
        return _failed(stress, cause, shortcuts)
    if status.value == "warning":
        return _needs_a_mark(
            stress, cause, next((g for g in groups if g.name == cause.group), None)
        )
    return _still_open(cause)


def _clear(stress: StressResult, groups: Sequence[Group]) -> str:
    words = "a few unmarked words" if any(g.is_genuine for g in groups) else "a few words"
    was_tested = {
        "the shortcuts found": bool(shortcuts_in(groups)),
        _NOT_A_WORD: any(each.group == REST for each in stress.costs),
        words: any(each.role == "handful" for each in stress.costs),
    }
    what = ", nor on ".join(name for name in was_tested if was_tested[name]) or "what was tested"
    return f"The model does not lean on {what}; only new rows can speak for its other words."


def _failed(stress: StressResult, cause: Cost, shortcuts: Sequence[str]) -> str:
    if cause.group == TOGETHER:
        return f"The model leans on the shortcuts together: {listed(shortcuts, 3)}."
    if cause.group == REST and REST not in shortcuts:
        return f"The model leans on {_NOT_A_WORD}, such as digits, codes, punctuation or case."
    failed = (c.group for c in stress.by_group().values() if c.can_fail and c.decision == "fail")
    names = [name for name in failed if name not in (TOGETHER, REST)][:3] or [cause.group]
    return f"The model leans on {'shortcuts' if names[1:] else 'a shortcut'}: {'; '.join(names)}."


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
    elif group and group.features[0].is_worded and group.features[0].is_lacking:
        what = "what the new texts lack, "
    return f"The model leans on {what}{name}, which may or may not be evidence, and needs a mark."


def _still_open(cause: Cost) -> str:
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
    if stress.status.value != "untested" or not cause.must_pass:
        return said
    said += f" A pass must rule out {100 * stress.max_drop:g}"
    if stress.rows_available:
        return f"{said}, and the audit's --stress-rows {stress.rows_available} edits all the rows."
    if stress.rows_needed and stress.rows_needed <= MOST_ROWS:
        return f"{said}, which takes about {stress.rows_needed:,} rows (see the audit's --dev)."
    return f"{said}. More rows of the rarest labels, or a higher --max-drop, may settle it."
