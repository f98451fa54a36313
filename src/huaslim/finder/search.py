"""The shortcut finder: what goes with a label, and what of that looks spurious."""

import numpy as np
import pandas as pd

from huaslim.data.examples import Examples
from huaslim.finder.association import q_values
from huaslim.finder.candidates import Candidates
from huaslim.finder.experts import out_of_fold, skill
from huaslim.finder.families.family import Corpus
from huaslim.finder.families.registry import FAMILIES
from huaslim.finder.grouping import grouped, worth
from huaslim.finder.meaning import Embed
from huaslim.finder.reader import FEW_LABELS, Reader
from huaslim.finder.settings import FinderSettings
from huaslim.finder.table import (
    COLUMNS,
    GENUINE,
    SPURIOUS,
    UNCLEAR,
    WORTH_LITTLE,
    complete,
    presence,
    ranked,
)
from huaslim.finder.user_verdicts import with_user_verdicts
from huaslim.finder.verdict import judged

_SELF_SUFFICIENT = 0.5  # the skill at which one text of a pair carries the label itself
# Shares of the label's entropy, for a pair's words, a word among many labels, and a column.
_WORTH_LEARNING, _AMONG_MANY, _GIVES_AWAY = 0.005, 0.01, 0.05
_MOST_ROWS = 20_000


def find_shortcuts(
    examples: Examples, settings: FinderSettings, embed: Embed, reader: Reader | None = None
) -> pd.DataFrame:
    """Every significant feature, the most suspect first. It reads the data, and no classifier."""
    fields = [
        Candidates.of(Corpus(examples, side, settings)) for side in range(len(examples.texts))
    ]
    adjusted = q_values([field.p_values for field in fields])
    found = [field.findings(q) for field, q in zip(fields, adjusted, strict=True)]
    relation = examples.paired and not any(map(_carries_label, fields, found, [embed] * 2))
    parts = []
    for field, own in zip(fields, found, strict=True):
        own = _of_a_relation(own) if relation else judged(own, field, embed, reader or Reader(None))
        own = field.claimed(own, judged=True)
        present = field.presence[:, own.index].tocsc()
        own["group"] = grouped(own, present, embed)
        if examples.paired:
            own["group"] += np.where(own["field"] == "both", "", " in " + own["field"])
        own = _one_verdict_each(own)
        own["worth"] = worth(own, present, examples.labels)
        parts.append(_by_worth(own, relation, len(examples.classes)))
    table = with_user_verdicts(pd.concat(parts, ignore_index=True), examples, settings)
    table = _one_verdict_each(complete(table))
    if (split := table["group"].isin(table["group"][table["by_user"]])).any():
        table.loc[split, "worth"] = worth(
            table[split], presence(table[split], examples), examples.labels
        )
    return _in_order(table)


def _carries_label(field: Candidates, found: pd.DataFrame, embed: Embed) -> bool:
    """Whether a text's meaningful words give the label, as a ticket's subject gives its queue."""
    labels = field.corpus.examples.label_ids()
    rows = np.random.default_rng(0).permutation(len(labels))[:_MOST_ROWS]

    def enough(words: pd.DataFrame) -> bool:
        features = field.presence[rows][:, words.index]
        scores = out_of_fold(features, labels[rows], field.groups[rows], len(field.prior))
        return skill(scores, labels[rows]) >= _SELF_SUFFICIENT

    if not enough(words := found[found["family"] == "words"]):
        return False
    words = judged(words, field, embed, Reader(None))
    return enough(words[words["verdict"] == GENUINE])


def _of_a_relation(found: pd.DataFrame) -> pd.DataFrame:
    reason = "a label that relates two texts should not follow from one"
    reasons = np.where(found["kind"] == "overlap", FAMILIES["overlap"].reason, reason)
    return found.assign(verdict=SPURIOUS, reason=reasons, evidence=0.0, outruns=False)


def _by_worth(found: pd.DataFrame, relation: bool, labels: int) -> pd.DataFrame:
    """In a pair every such word is a shortcut of sorts, but most are worth nothing to a model."""
    least = np.where(found["family"] == "column", _GIVES_AWAY, _WORTH_LEARNING * relation)
    found.loc[found["worth"] < least, ["verdict", "reason"]] = UNCLEAR, WORTH_LITTLE
    # Among many labels, a rare word of one may be all that tells it, with none like it to vouch.
    rare = (found["family"] == "words") & (found["worth"] < _AMONG_MANY) & (labels > FEW_LABELS)
    rare &= found["verdict"] == SPURIOUS
    found.loc[rare, ["verdict", "reason"]] = UNCLEAR, "it may be its label's own word"
    return found


def _one_verdict_each(table: pd.DataFrame) -> pd.DataFrame:
    """A group is split by verdict. Its suspects, or else its strongest, keep its name."""
    order = table.assign(suspect=table["verdict"] == SPURIOUS).sort_values(
        ["suspect", "score"], ascending=False
    )
    first = order.groupby("group")["verdict"].transform("first")[table.index]
    apart = table["verdict"] != first
    table.loc[apart, "group"] += ", " + table["verdict"][apart].str.removeprefix("looks ")
    return table


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """Suspects and unexplained words by their strength, and then the rest by their evidence."""
    suspect, overruled = (
        table["verdict"] == SPURIOUS,
        table["by_user"] & (table["verdict"] == GENUINE),
    )
    suspect |= table["outruns"].eq(True) & (table["verdict"] == UNCLEAR)
    unread = table["kind"].isin(("alone", "column"))  # a model is given neither
    tier = np.select([overruled, suspect & unread, suspect], [3, 1, 0], default=2)
    evidence = table["evidence"].fillna(0).where(~suspect, 0)
    return ranked(table.iloc[np.lexsort((-table["score"], evidence, tier))][list(COLUMNS)])
