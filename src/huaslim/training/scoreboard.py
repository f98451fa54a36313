"""A trained model beside its control and TF-IDF, on held-out and test rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.examples import Examples
from huaslim.data.scores import auc_by_row, balanced_accuracy, chosen_labels
from huaslim.report.wording import points
from huaslim.stress.assessment import Assessment
from huaslim.stress.decision import Interval, paired_drop
from huaslim.stress.status import StressResult

NEW, CONTROL, TFIDF = "the new model", "the control", "TF-IDF"
HELD_OUT, STRESSED, NEW_ROWS = "held out", "under stress", "new rows"
NOTE = (
    "In percent. The last columns give each label's share of the answers. The control is the same "
    "encoder on the same training rows, with nothing removed. Under stress, the shortcuts are "
    "turned against a model. No row is scored by a model that it helped to choose or train."
)
Answers = Mapping[str, Mapping[str, pd.DataFrame]]  # probabilities, by set of rows and by model
_MOST_LABELS = 6  # in a printed table
_NOTABLY = 0.05  # of a label's rows, or of a probe's


def is_right(shares: pd.DataFrame, rows: Examples) -> np.ndarray:
    return np.asarray(chosen_labels(shares).to_numpy() == np.array(rows.labels))


def _auc(shares: pd.DataFrame, rows: Examples) -> float | None:
    """Of each label against the rest, as their mean."""
    scores, gold = shares.reindex(columns=rows.classes, fill_value=0), np.array(rows.labels)
    if len(rows.classes) < 2:
        return None
    return float(
        np.mean([auc_by_row(scores[name].to_numpy(), gold == name).mean() for name in scores])
    )


def scoreboard(
    answers: Answers, sets: Mapping[str, Examples], results: Mapping[str, StressResult]
) -> pd.DataFrame:
    """A row for each model and set of rows. Stress has only an accuracy."""
    rows: list[tuple[Any, ...]] = []
    for on, examples in sets.items():
        for name, shares in answers[on].items():
            right, said = is_right(shares, examples), chosen_labels(shares)
            figures = (
                right.mean(),
                balanced_accuracy(right, examples.labels),
                _auc(shares, examples),
            )
            rows.append(
                (name, on, len(examples), *figures, said.value_counts(normalize=True).to_dict())
            )
        if on == HELD_OUT:
            rows += [
                (name, STRESSED, stress.rows, stress.stressed_accuracy, None, None, {})
                for name, stress in results.items()
            ]
    columns = ["model", "on", "rows", "accuracy", "balanced_accuracy", "auc", "predicted_shares"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:6], float))


def score_rows(scores: pd.DataFrame, most: int | None = _MOST_LABELS) -> list[list[str]]:
    """With many labels, those whose shares differ most between the models."""
    shares = pd.DataFrame(list(scores["predicted_shares"]))
    shares[shares.any(axis=1)] = shares.fillna(0)
    moved = shares.groupby(scores["on"]).std().max().sort_values(ascending=False)
    labels = sorted(moved.index[:most])
    more = [f"({len(moved) - len(labels)} more in the report)"] * (len(labels) < len(moved))
    figures = scores[["accuracy", "balanced_accuracy", "auc"]].to_numpy(), shares[labels].to_numpy()
    firsts = scores["on"].mask(scores["on"].duplicated(), "")
    return [["", "", "accuracy", "balanced", "AUC", *labels, *more]] + [
        [on, model, *("" if np.isnan(x) else f"{100 * x:.1f}" for x in row), *[""] * len(more)]
        for on, model, row in zip(firsts, scores["model"], np.hstack(figures), strict=True)
    ]


def gain(answers: Mapping[str, pd.DataFrame], rows: Examples, first: str, second: str) -> Interval:
    """In balanced accuracy."""
    gains = is_right(answers[first], rows).astype(int) - is_right(answers[second], rows)
    return paired_drop(gains, rows.label_ids(), np.full(len(rows.classes), 1 / len(rows.classes)))


def leads(
    first: str,
    second: str,
    answers: Answers,
    sets: Mapping[str, Examples],
    results: Mapping[str, StressResult],
    scores: pd.DataFrame,
) -> dict[str, str]:
    """In words, for each set of rows on which the first model is significantly better."""
    figures = scores["balanced_accuracy"].fillna(scores["accuracy"])
    figures = figures.set_axis(pd.MultiIndex.from_frame(scores[["model", "on"]]))
    places = {}
    for name, score in figures[first].items():
        other = figures[second][name]
        if name == STRESSED:  # the two drops' intervals must not reach across the gap
            ahead, behind = (results[each].largest_drop for each in (first, second))
            is_better = score - other > np.hypot(
                ahead.high - ahead.value, behind.value - behind.low
            )
        else:
            is_better = gain(answers[str(name)], sets[str(name)], first, second).low > 0
        place = _PLACES.get(str(name), f"on {name}")
        if is_better:
            places[str(name)] = f"{place} ({100 * score:.1f} against {100 * other:.1f})"
    return places


_PLACES = {STRESSED: STRESSED, HELD_OUT: "on the held-out rows", NEW_ROWS: "on the new rows"}


def label_counts(answers: Answers, sets: Mapping[str, Examples], label: str | None) -> pd.DataFrame:
    """What F1 over several labels needs of the one that is set against the rest."""
    rows = [
        (on, name, (said & gold).sum(), gold.sum(), said.sum())
        for on, examples in sets.items()
        for name, shares in answers[on].items()
        for said, gold in [
            (chosen_labels(shares).to_numpy() == label, np.array(examples.labels) == label)
        ]
    ]
    return pd.DataFrame(rows, columns=["on", "model", "hits", "rows", "predicted"])


def is_better(name: str, places: Mapping[str, str]) -> list[str]:
    return (
        [f"{name[0].upper()}{name[1:]} is better {' and '.join(places.values())}."]
        if places
        else []
    )


def what_got_worse(before: Assessment, after: Assessment) -> Iterator[str]:
    hits = pd.DataFrame({CONTROL: before.right, NEW: after.right})
    by_label = hits.groupby(np.array(after.rows.labels))
    for label, (old, new) in by_label.mean()[by_label.size() >= SMALLEST_GROUP].iterrows():
        if old - new >= _NOTABLY:
            shares = f"{new:.0%} of the held-out {label} rows"
            yield f"It is right on {shares}, and the control on {old:.0%}."
    earlier, unsettled = before.stress.by_group(), after.stress.to_mark
    more = [
        f"{name} ({100 * now.judged.value:.0f} points, against {100 * was.judged.value:.0f})"
        for name, now in after.stress.by_group().items()
        if (now.can_fail or (name in unsettled and not now.share))
        and (was := earlier.get(name))
        and now.judged.low > max(was.judged.value, 0)
    ]
    if more:
        yield f"It leans more than the control on {', '.join(more)}."
    for first, second in zip(before.probes, after.probes, strict=False):
        if second.rows_changed - first.rows_changed > max(_NOTABLY * second.rows, 1):
            yield (
                f"A change of {second.name} alters its answer in {second.rows_changed} of "
                f"{second.rows} rows, and the control's in {first.rows_changed}."
            )


def costs_before_and_after(before: StressResult, after: StressResult) -> pd.DataFrame:
    old, new = before.by_group(), after.by_group()
    rows = [
        [name, *(points(each[name].judged, "") for each in (old, new))]
        for name in old
        if name in new and not old[name].share
    ]
    return pd.DataFrame(rows, columns=["group", CONTROL, NEW])
