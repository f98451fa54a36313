"""Two models that took the same stress tests, row against row."""

from typing import NamedTuple

import numpy as np

from huaslim.evidence.decision import Drop, paired_drop
from huaslim.evidence.headline import Headline
from huaslim.evidence.subject import Subject
from huaslim.evidence.suite import Suite


class Difference(NamedTuple):
    """The first model's figure less the second's, with a paired interval."""

    accuracy: Drop
    drops: dict[tuple[str, str], Drop]  # by group and edit, for the suspects


def difference(
    suite: Suite, subjects: tuple[Subject, Subject], headlines: tuple[Headline, Headline]
) -> Difference:
    scored = suite.scored(subjects[0])
    gold = scored.label_ids(suite.classes)
    shares = np.bincount(gold, minlength=len(suite.classes)) / len(gold)
    gains = subjects[0].right(scored).astype(int) - subjects[1].right(scored)
    first, second = (
        {(each.group, each.edit): each.losses for each in headline.outcomes if each.is_suspect}
        for headline in headlines
    )
    labels, drops = suite.sample.label_ids(suite.classes), {}
    for test in (test for test in first if test in second):
        rows = min(len(first[test]), len(second[test]))
        # Two models' losses can differ by 2, and an interval is for those from -1 to 1.
        halves = (first[test][:rows] - second[test][:rows]) / 2
        drops[test] = Drop(*(2 * end for end in paired_drop(halves, labels[:rows], shares)))
    return Difference(paired_drop(gains, gold, shares), drops)
