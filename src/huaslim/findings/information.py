"""How much of the label a group gives away, and whether that is enough to list it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.stats import entropy

from huaslim.core.arrays import Array
from huaslim.data.examples import Examples
from huaslim.findings.families import FAMILIES
from huaslim.findings.groups import Group, features_of

_LEAST_IN_A_PAIR = 0.005  # for the words of one text, which add up


def information_of(
    groups: Sequence[Group], present: sparse.csc_array, labels: list[str]
) -> list[float]:
    """The share of the label's entropy that each group removes, by a vote of its features.

    `present` has a column for each feature, in the groups' order.
    """
    features, result, start = features_of(groups), [], 0
    classes, gold = np.unique([*labels, *(each.label for each in features)], return_inverse=True)
    gold, targets = gold[: len(labels)], gold[len(labels) :]
    strength = np.array([max(feature.score, 0) for feature in features])
    for group in groups:
        places = slice(start, start := start + len(group.features))
        cells = present[:, places].tocoo()
        rows, members = np.unique(cells.row, return_inverse=True)
        votes = np.zeros((len(rows), len(classes)))
        np.add.at(votes, (members, targets[places][cells.col]), strength[places][cells.col])
        table = np.zeros((len(classes) + 1, len(classes)), dtype=int)
        np.add.at(table, (votes.argmax(1), gold[rows]), 1)
        table[-1] = np.bincount(gold, minlength=len(classes)) - table.sum(0)
        result.append(entropy_share(table))
    return result


def entropy_share(table: Array) -> float:
    """[values, classes] to the mutual information, as a share of the label's entropy."""
    rows, labels, both = (entropy(each) for each in (table.sum(1), table.sum(0), table.ravel()))
    return float((rows + labels - both) / labels)


def with_information(group: Group, information: float, examples: Examples) -> Group:
    if not (suspicion := group.evidence.suspicion):
        return group.with_evidence(information=information)
    least = FAMILIES[group.family].least_information
    if suspicion == FAMILIES["one text"].reason and group.kind != "alone":
        least = _LEAST_IN_A_PAIR
    elif group.family != "boilerplate":
        # Among many labels, almost any way of writing goes a little with one of them.
        least *= max(entropy(np.bincount(examples.label_ids()), base=2), 1) ** 0.5
    return group.with_evidence(information=information, is_weak=bool(information < least))
