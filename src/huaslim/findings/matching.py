"""Which rows have a feature, and which editor finds a group in a text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from huaslim.data.editing import Phrases
from huaslim.data.examples import Examples
from huaslim.findings.editor import Editor
from huaslim.findings.families import FAMILIES
from huaslim.findings.groups import MEASURED, UNEDITED, Feature, Group, features_of, names_of


def presence(features: Sequence[Feature], examples: Examples) -> sparse.csc_array:
    """[rows, features]."""
    alike = defaultdict[tuple[str, str], list[int]](list)
    for place, feature in enumerate(features):
        alike["" if feature.is_worded else feature.family, feature.field].append(place)
    parts, order = [sparse.csc_array((len(examples), 0))], list[int]()
    for (family, _), places in alike.items():
        some = [features[place] for place in places]
        if family:
            parts.append(FAMILIES[family].has(some, examples))
        else:
            phrases = Phrases([feature.name for feature in some])
            parts.append(phrases.presence(examples.texts[some[0].side]))
        order += places
    matrix = sparse.hstack(parts, format="csc")[:, np.argsort(order).astype(int)]
    indices = (each.astype(np.int32) for each in (matrix.indices, matrix.indptr))
    return sparse.csc_array((matrix.data.astype(float), *indices), shape=matrix.shape)


def editors(chosen: Iterable[Group], every: Sequence[Group]) -> dict[str, Editor]:
    """One for each chosen group that can be edited. `every` group says what to leave alone."""
    chosen, evidence = list(chosen), evidence_words(every)
    names = {*names_of(chosen)}  # what is genuine is tested too
    genuine = [
        editor_of(group, evidence)
        for group in every
        if group.is_genuine and group.is_marked
        if group.kind not in MEASURED and group.name not in names
    ]
    return {g.name: editor_of(g, evidence, genuine) for g in chosen if g.kind not in UNEDITED}


def editor_of(group: Group, evidence: frozenset[str], genuine: Sequence[Editor] = ()) -> Editor:
    return FAMILIES[group.family].editor(group, evidence, genuine)


def evidence_words(groups: Iterable[Group]) -> frozenset[str]:
    """The ordinary words that go with a label."""
    features = features_of(group for group in groups if not group.is_shortcut)
    return frozenset(f.name for f in features if f.kind == "word" and f.family == "words")
