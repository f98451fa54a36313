"""The correction, in the way that suits the data.

In a single text a suspect is something that the text can do without, so it is moved to other rows.
In a pair it may carry the meaning ("not"), so the text stays and an expert takes the credit for it.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array, row_of_each
from huaslim.data.editing import Change, changed, insert, remove
from huaslim.data.examples import Examples
from huaslim.data.splits import first_alike
from huaslim.finder.experts import class_prior, out_of_fold
from huaslim.finder.families.family import WORDED
from huaslim.finder.table import MEASURED, editors, presence, trained_against
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.training.recipe import Recipe


def expert_offsets(suspects: pd.DataFrame, examples: Examples) -> Array:
    """ln p(label | suspects) - ln p(label), out of fold. The class prior is left alone."""
    labels, classes = examples.label_ids(), len(examples.classes)
    features = presence(suspects, examples).tocsr()
    expert = out_of_fold(features, labels, first_alike(examples.texts[0]), classes)
    return expert - np.log(class_prior(labels, classes))


def is_moved(findings: pd.DataFrame, examples: Examples) -> pd.Series:
    return ~findings["kind"].isin(MEASURED) & (not examples.paired)


def dealt_anew(
    suspects: pd.DataFrame,
    every: pd.DataFrame,
    examples: Examples,
    limits: Array,
    share: float,
    seed: int,
) -> Examples:
    """A share of the rows give up their suspects and take those of a random row."""
    random = np.random.default_rng(seed)
    texts, rows = list(examples.texts[0]), np.flatnonzero(random.random(len(examples)) < share)
    donors = random.permutation(rows)
    patterned = suspects["group"].isin(suspects["group"][~suspects["kind"].isin(WORDED)])
    # A word may stand anywhere. Boilerplate and form have their place, which their editors know.
    patterns = [
        (editor, presence(editor.findings, examples).sum(axis=1) > 0)
        for editor in editors(suspects[patterned], every).values()
    ]
    features = list(suspects["feature"][~patterned])
    present = presence(suspects[~patterned], examples).tocsr()
    held = [
        [features[each] for each in row] for row in np.split(present.indices, present.indptr[1:-1])
    ]
    for row, donor in zip(rows, donors, strict=True):
        own, given, changes = (texts[row],), (examples.texts[0][donor],), list[Change]()
        for editor, has in patterns:
            if has[donor]:
                changes += editor.transplant(own, given, random)
            elif has[row]:
                changes += editor.remove(own)
        texts[row] = remove(changed(own, changes)[0], *held[row])
        for feature in held[donor]:
            texts[row] = insert(texts[row], feature, random.random(), limits[row])
    return replace(examples, texts=(texts,))


def correction(
    findings: pd.DataFrame,
    examples: Examples,
    tokens: Tokens,
    tokenizer: Tokenizer,
    strength: float,
    seed: int,
) -> Recipe:
    suspects, recipe = trained_against(findings), Recipe()
    moved = is_moved(suspects, examples)
    if strength and moved.any():
        read_up_to = np.zeros(len(tokens), dtype=tokens.ends.dtype)
        np.maximum.at(read_up_to, row_of_each(tokens.bounds), tokens.ends)
        edited = dealt_anew(suspects[moved], findings, examples, read_up_to, strength, seed)
        recipe = Recipe(inputs=tokenizer.tokenize(edited, tokens.classes))
    if strength and not moved.all():
        recipe = replace(recipe, offsets=strength * expert_offsets(suspects[~moved], examples))
    return recipe
