"""A trained model beside its control and TF-IDF, on held-out and test rows."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from huaslim.data.checks import SMALLEST_GROUP
from huaslim.data.editing import Row
from huaslim.data.examples import Examples
from huaslim.data.scores import balanced_accuracy
from huaslim.shortcuts.report.wording import points
from huaslim.shortcuts.stress.decision import paired_drop
from huaslim.shortcuts.stress.examination import Examination
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest, rows_in
from huaslim.shortcuts.stress.result import StressResult
from huaslim.shortcuts.stress.sources import TFIDF_HEAD, tfidf

NEW, CONTROL, TFIDF = "the new model", "the control", "TF-IDF"
HELD_OUT, STRESSED = "held out", "under stress"
NOTE = (
    "Accuracy in percent, with balanced accuracy in brackets. The control is the same encoder on "
    "the same rows, with nothing removed. Under stress, the shortcuts are turned against a model. "
    "These rows were not used for model selection."
)
_MOST_ROWS = 100_000
_NOTABLY = 0.05  # of a label's rows, or of a probe's


def tfidf_baseline(train: Examples) -> ModelUnderTest:
    rows = train.sample(_MOST_ROWS, 0)
    model = make_pipeline(tfidf(), LogisticRegression(max_iter=500, **TFIDF_HEAD))
    model.fit(rows_in(rows), rows.labels)

    def answer(asked: list[Row]) -> np.ndarray:
        found = pd.DataFrame(model.predict_proba(asked), columns=model.classes_)
        return found.reindex(columns=train.classes, fill_value=0).to_numpy()

    return ModelUnderTest(train.classes, answer)


def scoreboard(
    models: Mapping[str, ModelUnderTest],
    results: Mapping[str, StressResult],
    sets: Mapping[str, Examples],
) -> pd.DataFrame:
    """A row for each model and set of rows. Stress has no balanced figure."""
    rows: list[tuple[Any, ...]] = []
    for name, model in models.items():
        for on, examples in sets.items():
            right = model.right(examples)
            rows.append(
                (
                    name,
                    on,
                    len(examples),
                    float(right.mean()),
                    balanced_accuracy(right, examples.labels),
                )
            )
            if on == HELD_OUT:
                stress = results[name]
                rows.append((name, STRESSED, stress.rows, stress.stressed_accuracy, None))
    columns = ["model", "on", "rows", "accuracy", "balanced_accuracy"]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[3:], float))


def score_rows(scores: pd.DataFrame) -> list[list[str]]:
    def cell(accuracy: float, balanced: float) -> str:
        if np.isnan(accuracy):
            return "untested"
        return f"{100 * accuracy:.1f}" + ("" if np.isnan(balanced) else f" ({100 * balanced:.1f})")

    return [["", *scores["on"].unique()]] + [
        [str(model), *map(cell, own["accuracy"], own["balanced_accuracy"])]
        for model, own in scores.groupby("model", sort=False)
    ]


def leads(
    first: str,
    second: str,
    models: Mapping[str, ModelUnderTest],
    results: Mapping[str, StressResult],
    scores: pd.DataFrame,
    sets: Mapping[str, Examples],
) -> dict[str, str]:
    """In words, for each set of rows on which the first model has the higher balanced accuracy."""
    figures = scores["balanced_accuracy"].fillna(scores["accuracy"])
    figures = figures.set_axis(pd.MultiIndex.from_frame(scores[["model", "on"]]))
    places = {}
    for name in figures[first].index[figures[first] - figures[second] >= 0.0005]:
        if rows := sets.get(name):
            gains = models[first].right(rows).astype(int) - models[second].right(rows)
            alike = np.full(len(rows.classes), 1 / len(rows.classes))
            is_significant = paired_drop(gains, rows.label_ids(), alike).low > 0
        else:  # under stress, the two drops' intervals must not reach across the gap
            ahead, behind = (results[each].largest_drop for each in (first, second))
            error = np.hypot(ahead.high - ahead.value, behind.value - behind.low)
            is_significant = figures[first][name] - figures[second][name] > error
        noise = "" if is_significant else ", not significant"
        place = {STRESSED: STRESSED, HELD_OUT: "on the held-out rows"}.get(name, f"on {name}")
        own, other = 100 * figures[first][name], 100 * figures[second][name]
        places[name] = f"{place} ({own:.1f} against {other:.1f}{noise})"
    return places


def is_better(name: str, places: Mapping[str, str]) -> list[str]:
    return (
        [f"{name[0].upper()}{name[1:]} is better {' and '.join(places.values())}."]
        if places
        else []
    )


def what_got_worse(
    before: Examination, after: Examination, models: Mapping[str, ModelUnderTest], rows: Examples
) -> Iterator[str]:
    hits = pd.DataFrame({name: models[name].right(rows) for name in (CONTROL, NEW)})
    by_label = hits.groupby(np.array(rows.labels))
    for label, (old, new) in by_label.mean()[by_label.size() >= SMALLEST_GROUP].iterrows():
        if old - new >= _NOTABLY:
            shares = f"{new:.0%} of the held-out {label} rows"
            yield f"It is right on {shares}, and the control on {old:.0%}."
    earlier, unsettled = before.stress.by_group(), after.stress.to_settle
    more = [
        f"{name} ({100 * now.judged.value:.0f} points, against {100 * was.judged.value:.0f})"
        for name, now in after.stress.by_group().items()
        if (now.is_suspect or now in unsettled)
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
        if name in new
    ]
    return pd.DataFrame(rows, columns=["group", CONTROL, NEW])
