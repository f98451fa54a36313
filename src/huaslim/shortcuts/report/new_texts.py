"""What the audit knows of the texts from where the model will run."""

from dataclasses import dataclass

import pandas as pd

from huaslim.data.examples import Examples
from huaslim.shortcuts.finder.elsewhere import only_in_new
from huaslim.shortcuts.stress.decision import Drop, accuracy_of
from huaslim.shortcuts.stress.model_under_test import ModelUnderTest

_MOST_SCORED = 500  # labelled rows, which give an accuracy to within five points


@dataclass(frozen=True)
class NewTexts:
    rows: int
    only_there: pd.DataFrame
    scored: int = 0
    accuracy: Drop | None = None

    @classmethod
    def of(
        cls, new: Examples, labelled: Examples | None, train: Examples, model: ModelUnderTest | None
    ) -> "NewTexts":
        found = only_in_new(train, new)
        if not (model and labelled and {*labelled.classes} & {*train.classes}) or model.budget:
            return cls(len(new), found)
        rows = labelled.sample(_MOST_SCORED, 0)
        return cls(len(new), found, len(rows), accuracy_of(model.right(rows)))
