"""The shortcut finder: what goes with a label, and what of that looks spurious."""

import numpy as np
import pandas as pd
from scipy import sparse

from huaslim.core.ragged import Array
from huaslim.data.examples import FIELDS, Examples
from huaslim.finder import association
from huaslim.finder.experts import skill
from huaslim.finder.meaning import Embed
from huaslim.finder.settings import FinderSettings
from huaslim.finder.structure import guess_from_one_text, quartiles
from huaslim.finder.table import COLUMNS, GENUINE, SPURIOUS, UNCLEAR, ranked
from huaslim.finder.user_verdicts import with_user_verdicts
from huaslim.finder.word_verdicts import FieldCounts

_SELF_SUFFICIENT = 0.5  # the skill at which one text of a pair carries the label itself
_MOST_ROWS = 20_000


def find_shortcuts(examples: Examples, settings: FinderSettings, embed: Embed) -> pd.DataFrame:
    """Every significant feature, the most suspect first. It reads the data, and no classifier."""
    labels, classes = examples.label_ids(), examples.classes
    totals, rate = np.bincount(labels), settings.false_discovery_rate
    fields = [FieldCounts.of(texts, labels, len(classes)) for texts in examples.texts]
    structures = pd.concat(
        [_measured(examples, fields[0].groups), _alone(examples, fields[0].groups)]
    )
    *word_q, structure_q = association.q_values(
        [association.cautious_p_values(field.independent, labels, field.groups) for field in fields]
        + [structures["p_value"].to_numpy(dtype=float)]
    )
    found = [field.associated(q, rate) for field, q in zip(fields, word_q, strict=True)]
    relation = examples.paired and not any(
        _carries_label(field, words, labels, embed)
        for field, words in zip(fields, found, strict=True)
    )
    if relation:  # a label that relates two texts cannot follow from the words of one
        found = [words.assign(verdict=SPURIOUS) for words in found]
    else:
        found = [
            field.judged(words, labels, embed) for field, words in zip(fields, found, strict=True)
        ]
    structures = structures.assign(q_value=structure_q)
    structures = structures[structure_q <= rate].sort_values("score", ascending=False)
    structures = structures.drop_duplicates(["feature", "field"])
    structures["verdict"] = np.where(relation & (structures["kind"] == "alone"), SPURIOUS, UNCLEAR)

    parts = [words.assign(field=name) for name, words in zip(FIELDS, found, strict=False)]
    table = pd.concat([*parts, structures], ignore_index=True).reindex(columns=list(COLUMNS))
    places = table["label"].to_numpy(dtype=int)
    table = table.assign(
        label=np.array(classes)[places], prior=totals[places] / len(labels), by_user=False
    )
    return _in_order(with_user_verdicts(table, examples, settings).astype(COLUMNS), relation)


def _carries_label(field: FieldCounts, found: pd.DataFrame, labels: Array, embed: Embed) -> bool:
    """Whether a text's meaningful words give the label, as a ticket's subject gives its queue."""

    def enough(words: pd.DataFrame) -> bool:
        sampled = field.predictions(words["place"].to_numpy(), labels)
        return skill(sampled.scores, sampled.labels) >= _SELF_SUFFICIENT

    if not enough(found):
        return False
    judged = field.judged_by_meaning(found, embed)
    return enough(judged[judged["verdict"] == GENUINE])


def _tested(masks: Array, labels: Array, groups: Array, classes: int) -> pd.DataFrame:
    """One row for each column of `masks` and each label."""
    present, totals = sparse.csr_array(masks.astype(float)), np.bincount(labels, minlength=classes)
    counts = association.label_counts(present, labels, classes)
    once = association.label_counts(association.once_per_group(present, groups), labels, classes)
    mask, label = np.indices(counts.shape).reshape(2, -1)
    return pd.DataFrame(
        {
            "mask": mask,
            "label": label,
            "score": association.excess(
                once, once.sum(1, keepdims=True), totals / totals.sum()
            ).ravel(),
            "rows": counts.sum(1)[mask],
            "share": (counts / counts.sum(1, keepdims=True).clip(1)).ravel(),
            "p_value": association.cautious_p_values(once, labels, groups).ravel(),
        }
    )


def _measured(examples: Examples, groups: Array) -> pd.DataFrame:
    structures, masks = zip(*quartiles(examples), strict=True)
    tested = _tested(np.stack(masks, 1), examples.label_ids(), groups, len(examples.classes))
    return tested.join(pd.DataFrame(structures), on="mask")


def _alone(examples: Examples, groups: Array) -> pd.DataFrame | None:
    """For pairs: the rows that one text alone assigns to a label, on a quarter held out."""
    held = np.random.default_rng(0).random(len(examples))[groups] < 0.25
    if not examples.paired or held.all() or not held.any():
        return None
    rest, asked = examples.take(np.flatnonzero(~held)), np.flatnonzero(held)[:_MOST_ROWS]
    labels, parts = examples.label_ids()[asked], []
    for field in FIELDS:
        guesses = np.array(rest.classes)[guess_from_one_text(rest, examples.take(asked), field)]
        masks = guesses[:, None] == np.array(examples.classes)
        tested = _tested(masks, labels, groups[asked], len(examples.classes))
        own = tested[tested["mask"] == tested["label"]]
        parts.append(own.assign(feature="[one text alone]", kind="alone", field=field))
    return pd.concat(parts)


def _in_order(table: pd.DataFrame, relation: bool) -> pd.DataFrame:
    """Length and `alone` are scored on another scale than words, so they follow the suspects."""
    suspect = (table["verdict"] == SPURIOUS) | (relation & (table["kind"] == "overlap"))
    summary = table["kind"].isin(
        ("alone", "length") if relation else ("alone", "length", "overlap")
    )
    overruled = table["by_user"] & (table["verdict"] == GENUINE)
    tier = np.select([overruled, summary & ~table["by_user"], suspect], [3, 2, 0], default=1)
    return ranked(table.iloc[np.lexsort((-table["score"], tier))])
