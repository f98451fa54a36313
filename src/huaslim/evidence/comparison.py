"""Two models that took the same stress tests, row against row."""

from typing import NamedTuple

import numpy as np

from huaslim.evidence.headline import LEVEL, Drop, Headline, paired_drop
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
    rows = min(headline.rows for headline in headlines)
    labels, level = suite.sample.label_ids(suite.classes)[:rows], LEVEL / max(len(first), 1)
    drops = {
        test: paired_drop(losses[:rows] - second[test][:rows], labels, shares, level)
        for test, losses in first.items()
        if test in second
    }
    return Difference(paired_drop(gains, gold, shares, LEVEL), drops)
