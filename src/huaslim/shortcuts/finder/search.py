"""The shortcut finder: what goes with a label, in groups, and what of that looks spurious."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from huaslim.core.arrays import Array
from huaslim.core.messages import say
from huaslim.core.settings import FinderSettings
from huaslim.data.examples import Examples
from huaslim.shortcuts.finder.association import q_values
from huaslim.shortcuts.finder.candidates import Candidates
from huaslim.shortcuts.finder.experts import out_of_fold, skill
from huaslim.shortcuts.finder.families import FAMILIES
from huaslim.shortcuts.finder.families.family import Corpus
from huaslim.shortcuts.finder.judge import FEW_LABELS, JudgeModel
from huaslim.shortcuts.finder.marks import with_user_verdicts
from huaslim.shortcuts.finder.meaning import Embed
from huaslim.shortcuts.finder.table import (
    COLUMNS,
    GENUINE,
    SPURIOUS,
    UNCLEAR,
    complete,
    presence,
    ranked,
)
from huaslim.shortcuts.finder.verdict import judged

_SELF_SUFFICIENT = 0.5  # the skill at which one text of a pair carries the label itself
# Shares of the label's entropy, for a pair's words, a word among many labels, and a column.
_WORTH_LEARNING, _AMONG_MANY, _GIVES_AWAY = 0.005, 0.01, 0.05
_MOST_ROWS = 20_000


def find_shortcuts(
    examples: Examples, settings: FinderSettings, embed: Embed, reader: JudgeModel | None = None
) -> pd.DataFrame:
    """Every significant feature, the most suspect first. It reads the data, and no classifier."""
    say(f"Looking for shortcuts in {len(examples):,} rows")
    fields = [
        Candidates.of(Corpus(examples, side, settings)) for side in range(len(examples.texts))
    ]
    adjusted = q_values([field.p_values for field in fields])
    found = [field.findings(q) for field, q in zip(fields, adjusted, strict=True)]
    relation = examples.paired and not any(map(_carries_label, fields, found, [embed] * 2))
    parts = []
    for field, own in zip(fields, found, strict=True):
        own = (
            _of_a_relation(own)
            if relation
            else judged(own, field, embed, reader or JudgeModel(None))
        )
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
    words = judged(words, field, embed, JudgeModel(None))
    return enough(words[words["verdict"] == GENUINE])


def _of_a_relation(found: pd.DataFrame) -> pd.DataFrame:
    reason = "a label that relates two texts should not follow from one"
    reasons = np.where(found["kind"] == "overlap", FAMILIES["overlap"].reason, reason)
    return found.assign(verdict=SPURIOUS, reason=reasons, evidence=0.0, outruns=False)


def _by_worth(found: pd.DataFrame, relation: bool, labels: int) -> pd.DataFrame:
    """In a pair every such word is a shortcut of sorts, but most are worth nothing to a model."""
    least = np.where(found["family"] == "column", _GIVES_AWAY, _WORTH_LEARNING * relation)
    found["minor"] = found["worth"] < least
    found.loc[found["minor"], ["verdict", "reason"]] = UNCLEAR, "it tells little of the label"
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


_ALIKE = 0.5  # the mean cosine, or share of rows in common, within a group of words
_MOST_WORDS = 1_000  # of a label; weaker ones stay alone
_NAMED_BY = 3  # words
_ACROSS_LABELS = ("header lines", "quoted lines", "signatures", "length", "overlap")


def grouped(found: pd.DataFrame, present: sparse.csc_array, embed: Embed) -> pd.Series:
    """Each finding's group. `present` has a column for each of them."""
    names, places = found["group"].copy(), pd.Series(range(len(found)), found.index)
    loose = found[(names == "") & (found["family"] == "words")].sort_values(
        "score", ascending=False
    )
    for _, own in loose.groupby(["label", "verdict"]):
        own = own.head(_MOST_WORDS)
        clusters = _clusters(list(own["feature"]), present[:, places[own.index].to_numpy()], embed)
        names[own.index] = (
            own["feature"]
            .groupby(clusters)
            .transform(lambda words: " / ".join(words.head(_NAMED_BY)))
        )
    by_label = (found["group"] != "") & ~found["group"].str.startswith(("[", "column ", "one text"))
    by_label &= ~found["group"].isin(_ACROSS_LABELS)
    names[by_label] += " (" + found["label"][by_label] + ")"
    return names.where(names != "", found["feature"])


def _clusters(words: list[str], present: sparse.csc_array, embed: Embed) -> Array:
    if len(words) < 2:
        return np.zeros(len(words))
    vectors, together = embed(words), (present.T @ present).toarray()
    rows = together.diagonal()
    alike = np.maximum(vectors @ vectors.T, together / (rows + rows[:, None] - together))
    tree = linkage(squareform((1 - alike).clip(0), checks=False), "average")
    return np.asarray(fcluster(tree, 1 - _ALIKE, "distance"))


def worth(found: pd.DataFrame, present: sparse.csc_array, labels: list[str]) -> pd.Series:
    """The share of the label's entropy that each finding's group removes, by its features' vote."""
    classes, gold = np.unique(labels, return_inverse=True)
    whole, result = entropy(np.bincount(gold)), pd.Series(0.0, found.index)
    targets, strength = np.searchsorted(classes, found["label"]), found["score"].to_numpy().clip(0)
    for places in found.reset_index(drop=True).groupby("group").indices.values():
        cells = present[:, places].tocoo()
        rows, members = np.unique(cells.row, return_inverse=True)
        votes = np.zeros((len(rows), len(classes)))
        np.add.at(votes, (members, targets[places][cells.col]), strength[places][cells.col])
        table = np.zeros((len(classes) + 1, len(classes)), dtype=int)
        np.add.at(table, (votes.argmax(1), gold[rows]), 1)
        table[-1] = np.bincount(gold) - table.sum(0)
        result.iloc[places] = mutual_info_score(None, None, contingency=table) / whole
    return result
