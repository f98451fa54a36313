"""`auto`: a product of experts, where the expert sees only what looks spurious."""

import numpy as np
import pandas as pd

from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.data.splits import first_alike
from huaslim.methods.method import Materials, Method
from huaslim.methods.settings import MethodSettings
from huaslim.shortcuts.experts import class_prior, out_of_fold
from huaslim.shortcuts.findings import presence, trained_against
from huaslim.training.recipe import Recipe


def shortcut_offsets(findings: pd.DataFrame, examples: Examples) -> Array:
    """ln p(label | suspect features) - ln p(label), out of fold. The class prior is left alone."""
    labels, classes = examples.label_ids(), len(examples.classes)
    features = presence(trained_against(findings), examples).tocsr()
    expert = out_of_fold(features, labels, first_alike(examples.texts[0]), classes)
    return expert - np.log(class_prior(labels, classes))


def _build(materials: Materials, settings: MethodSettings) -> Recipe:
    strength = materials.strength if settings.auto.strength is None else settings.auto.strength
    if strength == 0 or trained_against(materials.findings).empty:
        return Recipe()
    return Recipe(offsets=strength * shortcut_offsets(materials.findings, materials.examples))


AUTO = Method(_build, lambda s: {"findings", *["strength"] * (s.auto.strength is None)})
