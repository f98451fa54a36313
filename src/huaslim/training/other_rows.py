"""Rows from outside the training file: new texts to learn from, and files to report on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from huaslim.core.messages import HuaslimError, listed, warn
from huaslim.data.checks import SMALLEST_GROUP, new_rows
from huaslim.data.examples import Examples
from huaslim.data.features import MIN_ROWS
from huaslim.data.layout import Sampling
from huaslim.data.readers.sources import Source
from huaslim.data.splits import stratified_order
from huaslim.data.task import Task, read_beside, unseen_rows
from huaslim.labelling.new_texts import labelled, read_new, saved_texts

_MOST_LABELLED = 2_000  # new rows; with more, they are better given as the training file


@dataclass(frozen=True)
class OtherRows:
    labelled: Examples | None  # new rows that a model is chosen on
    unlabelled: Examples | None  # those that the next sheet is drawn from
    tests: dict[str, Examples]  # by the file's name


def read_other_rows(
    task: Task, new: Source | None, tests: Sequence[Source], sampling: Sampling, audit: Path | None
) -> OtherRows:
    """A sheet among the new rows may have been sent from the folder `audit`."""
    every = None if new is None else read_new(new, task, sampling.seed, [audit] if audit else [])
    with_labels = labelled(every)
    usable = with_labels and _usable(with_labels, task)
    if every and not usable:
        warn("no row of --new has a label, so none is learned from. Fill in `label`")
    unlabelled = every and new_rows(with_labels or task.train, every)
    if usable and len(unlabelled or ()) < SMALLEST_GROUP and (earlier := saved_texts(audit)):
        unlabelled = new_rows(usable, earlier)
    return OtherRows(usable, unlabelled or None, _test_rows(tests, task, usable, sampling))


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


def _test_rows(
    tests: Sequence[Source], task: Task, new: Examples | None, sampling: Sampling
) -> dict[str, Examples]:
    found = dict[str, Examples]()
    seen = task.whole_file + new if new else task.whole_file
    for number, source in enumerate(tests, 1):
        table, given = read_beside(source, task.train, seen.classes, task.layout)
        name = Path(table.name).name
        if not (rows := unseen_rows(seen, sampling.sample(given), name)):
            raise HuaslimError(
                f"every row of {name} is in the training file or in --new. Test on other rows."
            )
        found[f"{name} ({number})" if name in found else name] = rows
    return found
