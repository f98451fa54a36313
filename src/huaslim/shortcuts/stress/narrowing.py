"""Where a model leans on something that is not a word: asking it what that is."""

import numpy as np
import pandas as pd

from huaslim.data.examples import FIELDS, Examples
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.family import SPURIOUS, UNCLEAR, mostly_inside
from huaslim.shortcuts.finder.families.form import PUNCTUATION
from huaslim.shortcuts.finder.families.values import has_letters
from huaslim.shortcuts.finder.marks import own_names
from huaslim.shortcuts.finder.table import is_held, with_rest
from huaslim.shortcuts.stress.edits import ROWS_FOR_A_WORD, TOGETHER, stress_tests
from huaslim.shortcuts.stress.examination import Examination, Examiner
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest
from huaslim.shortcuts.stress.result import EditResult, run_tests

_ASKED = 6  # single marks and symbols, of those that a linear imitation of the model leans on most
_REASON = "the model leans on it, and it is not a word"
_NOT_WORDS = ("form", "spacing", "values")


def narrowed(found: pd.DataFrame, first: Examination, model: ModelUnderTest) -> pd.DataFrame:
    """`found`, which has no marks applied, with what the model leans on as shortcuts."""
    examiner, stress, rest = first.examiner, first.stress, first.stress.rest
    if not rest or not rest.costs(stress.max_drop) or model.budget:
        return found
    findings, found = examiner.findings, found.copy()
    is_symbol = (findings["kind"] == "word") & ~findings["feature"].map(has_letters).astype(bool)
    is_open = (findings["verdict"] == UNCLEAR) & ~findings["by_user"] & (findings["kind"] != "set")
    is_open &= ~is_held(findings)
    suspects = findings[is_open & (findings["family"].isin(_NOT_WORDS) | is_symbol)]
    is_single = suspects["group"].str.startswith(PUNCTUATION) | is_symbol[suspects.index]
    names, outcomes = suspects["group"].mask(is_single, own_names(findings)), stress.by_group()
    untested = (
        examiner.leans[names.index].groupby(names).max().drop(list(outcomes), errors="ignore")
    )
    apart = findings.assign(group=names.combine_first(findings["group"]))
    outcomes |= _costs(examiner, apart, list(untested.nlargest(_ASKED).index), model)
    costs = {name: each.judged.value for name, each in outcomes.items() if each.judged.low > 0}
    chosen = names[names.map(costs) > stress.max_drop]
    found.loc[chosen.index, "group"] = chosen
    found.loc[chosen.index, ["verdict", "minor", "reason"]] = SPURIOUS, False, _REASON
    found = _with_their_words(
        found, chosen.index[findings["kind"][chosen.index] == "value"], examiner.train
    )
    listed = found["group"][(found["verdict"] == SPURIOUS) & (found["family"] != "identity")]
    is_named = max(costs.get(name, 0) for name in (*listed, TOGETHER)) > rest.judged.value / 2
    return found if is_named else with_rest(found, examiner.train.classes[0])


def _costs(
    examiner: Examiner, findings: pd.DataFrame, names: list[str], model: ModelUnderTest
) -> dict[str, EditResult]:
    suite = examiner.suite
    sample = suite.sample.take(range(min(len(suite.sample), ROWS_FOR_A_WORD)))
    tests = stress_tests(
        findings.assign(verdict=UNCLEAR, new_ratio=np.nan), examiner.train, sample, names
    )
    return run_tests(
        model, tests, sample, suite.scored(model), suite.classes, examiner.max_drop
    ).by_group()


def _with_their_words(found: pd.DataFrame, values: pd.Index, train: Examples) -> pd.DataFrame:
    """A common code is a word too, and goes or stays with its place."""
    for field, own in found.loc[values].groupby("field"):
        words = found[
            found["kind"].isin(WORDED) & (found["field"] == field) & (found["verdict"] == UNCLEAR)
        ]
        patterns = dict(zip(own["group"], own["pattern"], strict=True))
        groups = pd.Series(
            mostly_inside(words, patterns, train.texts[FIELDS.index(str(field))]), words.index
        )
        inside = groups[groups.isin(patterns)]
        found.loc[inside.index, "group"] = inside
        found.loc[inside.index, ["family", "verdict", "reason"]] = "values", SPURIOUS, _REASON
    return found
