"""Rows from outside the training file: new texts to learn from, and files to report on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.data.checks import SMALLEST_GROUP, new_rows
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.readers.sources import Source
from huaslim.data.splits import stratified_order
from huaslim.data.task import Task, read_beside, unseen_rows
from huaslim.labelling.new_texts import saved_texts, with_new_rows

_MOST_LABELLED = 2_000  # new rows; with more, they are better given as the training file


def with_other_rows(
    task: Task, new: Source | None, tests: Sequence[Source], audit: Path | None
) -> Task:
    """It keeps the labelled rows that a model can be chosen on, and the texts that have no label.

    A sheet among the new rows may have been sent from the folder `audit`.
    """
    task = with_new_rows(task, new, [audit] if audit else [])
    usable = task.labelled and _usable(task.labelled, task)
    if task.new and not usable:
        warn("no row of --new has a label, so none is learned from. Fill in `label`")
    unlabelled = task.new and new_rows(task.labelled or task.train, task.new)
    if usable and len(unlabelled or ()) < SMALLEST_GROUP and (earlier := saved_texts(audit)):
        unlabelled = new_rows(usable, earlier)
    task = replace(task, new=unlabelled or None, labelled=usable)
    return replace(task, tests=_test_rows(tests, task))


def _usable(given: Examples, task: Task) -> Examples:
    new, known = new_rows(task.train + task.held_out, given), task.train.classes
    if len(new) < len(given):
        warn(f"new rows left out as repeats of old ones: {len(given) - len(new):,}")
    if len(new) < SMALLEST_GROUP:
        raise HuaslimError(
            f"--new has {len(new)} different labelled rows, and choosing a model takes at least "
            f"{SMALLEST_GROUP}. Label more of them."
        )
    (commonest, count), *_ = Counter(new.labels).most_common()
    if len(new) - count < MIN_ROWS and not task.label:
        raise HuaslimError(
            f"{count} of the {len(new)} labelled new rows are {commonest!r}, so a model that gave "
            f"no other answer would win. Label rows until at least {MIN_ROWS} have another label."
        )
    if added := [label for label in new.classes if label not in known]:
        if len(added) == len(new.classes) > 1:
            raise HuaslimError(
                f"the new rows are labelled {listed(added)}, and the training rows "
                f"{listed(known)}. Use the same names."
            )
        warn(f"these labels are only in the new rows, and become classes: {listed(added)}")
    if len(new) > _MOST_LABELLED:
        warn(f"learning from {_MOST_LABELLED:,} of the new rows; put more in the training file")
    return new.take(np.sort(stratified_order(new.label_ids())[:_MOST_LABELLED]))


def _test_rows(tests: Sequence[Source], task: Task) -> dict[str, Examples]:
    found = dict[str, Examples]()
    seen = task.whole_file + task.labelled if task.labelled else task.whole_file
    for number, source in enumerate(tests, 1):
        table, given = read_beside(source, task.train, seen.classes, task.layout)
        name = Path(table.name).name
        if not (rows := unseen_rows(seen, task.sampling.sample(given), name)):
            raise HuaslimError(
                f"every row of {name} is in the training file or in --new. Test on other rows."
            )
        found[f"{name} ({number})" if name in found else name] = rows
    return found
