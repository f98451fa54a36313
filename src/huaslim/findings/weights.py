"""Sample weights under which the shortcuts that cannot be edited no longer tell the label.

In a pair a word may carry the meaning ("not"), so there the text stays.
"""

from collections.abc import Iterable

import numpy as np

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.findings.groups import MEASURED, Group, features_of
from huaslim.findings.matching import presence
from huaslim.methods.linear import out_of_fold_lift


def is_edited(group: Group, examples: Examples) -> bool:
    return group.kind not in MEASURED and not examples.paired


def expert_offsets(suspects: Iterable[Group], examples: Examples) -> Array:
    """ln p(label | suspects) - ln p(label), out of fold. The class prior is left alone."""
    return out_of_fold_lift(presence(features_of(suspects), examples).tocsr(), examples)


_LARGEST_WEIGHT = 20.0


def neutral_weights(offsets: Array, labels: Array) -> Array:
    """p(y) / p(y | suspects), from its negative logarithm `offsets` [rows, classes].

    Counter-examples count for more, and a model gains nothing by following or by opposing them.
    """
    weights = np.exp(-offsets[np.arange(len(labels)), labels]).clip(max=_LARGEST_WEIGHT)
    return weights / weights.sum()
