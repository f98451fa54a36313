"""Rows in which the suspects no longer tell the label: edited where that is safe, else weighed.

In a single text a suspect is something that the text can do without. In a pair it may carry the
meaning ("not"), so the text stays.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from huaslim.core.arrays import Array
from huaslim.core.messages import progress
from huaslim.data.editing import changed
from huaslim.data.examples import Examples
from huaslim.data.splits import first_alike
from huaslim.methods.linear import class_prior, out_of_fold
from huaslim.shortcuts.finder.excision import Cleaner
from huaslim.shortcuts.finder.families.family import Editor
from huaslim.shortcuts.finder.families.form import PUNCTUATION
from huaslim.shortcuts.finder.table import MEASURED, editors, presence


def is_edited(findings: pd.DataFrame, examples: Examples) -> pd.Series:
    return ~findings["kind"].isin(MEASURED) & (not examples.paired)


def expert_offsets(suspects: pd.DataFrame, examples: Examples) -> Array:
    """ln p(label | suspects) - ln p(label), out of fold. The class prior is left alone."""
    labels, classes = examples.label_ids(), len(examples.classes)
    features = presence(suspects, examples).tocsr()
    expert = out_of_fold(features, labels, first_alike(examples.texts[0]), classes)
    return expert - np.log(class_prior(labels, classes))


@dataclass(frozen=True)
class Editing:
    suspects: pd.DataFrame
    every: pd.DataFrame
    examples: Examples

    @cached_property
    def _groups(self) -> list[list[tuple[str, Editor]]]:
        """For each row, the groups that it has."""
        suspects = self.suspects[is_edited(self.suspects, self.examples)]
        present, own = presence(suspects, self.examples), editors(suspects, self.every)
        groups: list[list[tuple[str, Editor]]] = [[] for _ in self.examples.ids]
        for name, editor in own.items():
            columns = np.flatnonzero(suspects["group"] == name)
            for row in np.unique(present[:, columns].indices):
                groups[row].append((name, editor))
        return groups

    def spread(self, seed: int, share: float = 1) -> Examples:
        """A share of the rows give up their suspects and take those of a random one among them."""
        random, given = np.random.default_rng(seed), self.examples.texts[0]
        rows, texts = np.flatnonzero(random.random(len(given)) < share), list(given)
        with progress("editing", len(rows)) as bar:
            for row, donor in zip(rows, random.permutation(rows), strict=True):
                own = (given[row],)
                changes = {name: editor.remove(own) for name, editor in self._groups[row]}
                for name, editor in self._groups[donor]:
                    changes[name] = editor.transplant(own, (given[donor],), random)
                if every := [change for each in changes.values() for change in each]:
                    texts[row] = changed(own, every)[0]
                bar.update()
        return replace(self.examples, texts=(texts, *self.examples.texts[1:]))


def without_boilerplate(findings: pd.DataFrame, examples: Examples) -> Examples:
    """Nor links, markup and the like. What is left has the writer's own style."""
    added = findings["family"].isin(("boilerplate", "form", "values", "words"))
    cleaner = Cleaner(findings[added & (findings["group"] != PUNCTUATION)])
    return replace(examples, texts=([cleaner.clean(text).text for text in examples.texts[0]],))


_LARGEST_WEIGHT = 20.0


def neutral_weights(offsets: Array, labels: Array) -> Array:
    """p(y) / p(y | suspects), from its negative logarithm `offsets` [rows, classes].

    Counter-examples count for more, and a model gains nothing by following or by opposing them.
    """
    weights = np.exp(-offsets[np.arange(len(labels)), labels]).clip(max=_LARGEST_WEIGHT)
    return weights / weights.sum()
