"""The shortcut finder: what goes with a label, and which of that is spurious by its nature.

An ordinary word gets no verdict, because one file cannot tell whether it will hold elsewhere.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import entropy
from sklearn.metrics import confusion_matrix

from huaslim.core.arrays import Array
from huaslim.core.messages import say
from huaslim.data.examples import FIELDS, Examples
from huaslim.data.features import excess
from huaslim.data.words import split_words
from huaslim.methods.linear import out_of_fold, skill
from huaslim.shortcuts.finder.association import q_values
from huaslim.shortcuts.finder.candidates import Candidates
from huaslim.shortcuts.finder.cleaning import without_boilerplate
from huaslim.shortcuts.finder.editor import WORDED, compiled
from huaslim.shortcuts.finder.elsewhere import with_sources
from huaslim.shortcuts.finder.families import FAMILIES
from huaslim.shortcuts.finder.families.boilerplate import ASIDES, NAMED, TAGS, without
from huaslim.shortcuts.finder.families.family import (
    SAMPLE_ROWS,
    SENTENCES,
    SPURIOUS,
    UNCLEAR,
    Corpus,
)
from huaslim.shortcuts.finder.families.parts import STYLE, part_lift, without_strongest_words
from huaslim.shortcuts.finder.marks import with_user_verdicts
from huaslim.shortcuts.finder.meaning import Embed, Meaning, log_odds
from huaslim.shortcuts.finder.table import (
    COLUMNS,
    complete,
    group_order,
    names_its_label,
    presence,
    ranked,
)
from huaslim.shortcuts.settings import FinderSettings

MOST_SHORTCUTS = 10  # a longer list is not read, and the weaker ones are still tested
_SELF_SUFFICIENT = 0.5  # the skill at which one text of a pair carries the label itself
_WORTH_IN_A_PAIR = 0.005  # of the label's entropy
_STAMPED = 0.15  # of a label's rows
_FAINT = 1.0  # log odds that the regression may give even a neutral phrase
_SURE, _MOST_DECIDED = 0.85, 0.7  # of a word's rows, and of a label's
_LITTLE_ELSE = 0.15  # of the evidence that a label's rows usually have
# A style is listed from this share of the label's entropy, of the skill of all the words, and from
# this many standard errors. Below that, nearly every data set has a style.
_PART_WORTH, _PART_SHARE, _PART_ERRORS = 0.07, 0.3, 3


def find_shortcuts(examples: Examples, settings: FinderSettings, embed: Embed) -> pd.DataFrame:
    """Every significant feature, the shortcuts first. It reads the data, and no classifier."""
    say(f"Looking for shortcuts in {len(examples):,} rows")
    fields = [
        Candidates.of(Corpus(examples, side, settings)) for side in range(len(examples.texts))
    ]
    adjusted = _adjusted(fields)
    found = [field.findings(q) for field, q in zip(fields, adjusted, strict=True)]
    relation = examples.paired and not any(map(_carries_label, fields, found, [embed] * 2))
    parts = [_judged(own, field, embed, relation) for field, own in zip(fields, found, strict=True)]
    table = pd.concat(parts, ignore_index=True)
    if not examples.paired:
        table = pd.concat([table, _style(table, fields[0])], ignore_index=True)
    table = complete(with_user_verdicts(_shortlisted(complete(table)), examples, settings))
    places = {name: place for place, name in enumerate(group_order(table))}
    order = np.lexsort((-table["score"], table["group"].map(places)))
    return ranked(table.iloc[order][list(COLUMNS)])


def _adjusted(fields: list[Candidates]) -> list[Array]:
    """Values are corrected apart: they pass easily, and would let more words pass by chance."""
    result = [np.ones(field.p_values.shape) for field in fields]
    for of_values in (False, True):
        chosen = [(field.table["family"] == "values").to_numpy() == of_values for field in fields]
        own = q_values([field.p_values[rows] for field, rows in zip(fields, chosen, strict=True)])
        for whole, rows, part in zip(result, chosen, own, strict=True):
            whole[rows] = part
    return result


def _judged(found: pd.DataFrame, field: Candidates, embed: Embed, relation: bool) -> pd.DataFrame:
    """One text field's findings, with their groups and verdicts."""
    examples = field.corpus.examples
    if found.empty:
        return found
    found = _with_sentences_weighed(found, field, embed)
    if examples.paired and not relation:  # then it is one text in two fields
        found.loc[found["kind"] == "alone", "reason"] = ""
    found.loc[(found["group"] == TAGS) & names_its_label(found), "reason"] = ""
    found["verdict"] = np.where(found["reason"] != "", SPURIOUS, UNCLEAR)
    apart = (found["reason"] == "") & found["kind"].isin(("sentence", "pattern"))
    found.loc[apart, "group"] = '"' + found["feature"][apart] + '"'
    found = with_sources(field.claimed(_without_needed_sets(found)), field)
    least = found["family"].map({name: each.least_worth for name, each in FAMILIES.items()})
    # Among many labels, almost any way of writing goes a little with one of them.
    least = least.where(
        found["family"] == "boilerplate", least.astype(float) * max(_bits(field.prior), 1) ** 0.5
    )
    if relation:
        words = (found["reason"] == "") & (found["family"] != "values")
        found.loc[words, ["verdict", "reason"]] = SPURIOUS, FAMILIES["one text"].reason
        found.loc[words & found["kind"].isin(WORDED), "family"] = "words"
        found["only_evidence"], least = False, least.where(~words, _WORTH_IN_A_PAIR)
    found["group"] = _named(found)
    if examples.paired:
        found["group"] += np.where(found["field"] == "both", "", " in " + found["field"])
    found["worth"] = _own_worth(found, field)
    found["minor"] = (found["verdict"] == SPURIOUS) & (found["worth"] < least)
    return found


def _without_needed_sets(found: pd.DataFrame) -> pd.DataFrame:
    """Words that are their rows' only evidence are so together too."""
    words, needed = found[found["kind"] == "word"], []
    for pattern in found["pattern"][found["kind"] == "set"].unique():
        members = (
            words[list(map(bool, map(compiled(pattern).fullmatch, words["feature"])))]
            if len(words)
            else words
        )
        needed += [pattern] * bool(members["only_evidence"].mean() > 0.5)
    return found[~found["pattern"].isin(needed)]


def _bits(shares: Array) -> float:
    return float(entropy(shares, base=2))


def _only_evidence(found: pd.DataFrame, field: Candidates) -> Array:
    """Whether a finding's rows have next to no other word for their label. Any model needs it."""
    gold, result = np.array(field.corpus.examples.labels), np.zeros(len(found), dtype=bool)
    present, odds = field.presence[:, found.index].tocsc(), _log_odds(found, field).clip(0)
    fixed = found[(found["family"] == "boilerplate") & (found["reason"] != "")]
    in_fixed = {word for feature in fixed["feature"] for word in split_words(feature)}
    words = [frozenset(split_words(feature)) for feature in found["feature"]]
    is_free = np.array([not own & in_fixed for own in words], dtype=bool)
    for label, places in found.reset_index(drop=True).groupby("label").indices.items():
        own = places[found["kind"].iloc[places].isin(WORDED).to_numpy() & is_free[places]]
        support = present[:, own] @ odds[own]
        odds_of = {words[each]: odds[each] for each in own}
        elsewhere, usual = support[gold != label].mean(), support[gold == label].mean()
        # A planted word would pass too, where the real evidence is not in single words. So words
        # qualify only if words like them decide most of the label's rows.
        sure = own[found["share"].iloc[own] >= _SURE]
        decided = (present[:, sure].sum(axis=1) > 0)[gold == label].mean()
        kinds = (*SENTENCES, *WORDED) if decided >= _MOST_DECIDED and len(sure) > 1 else SENTENCES
        for place in places[found["kind"].iloc[places].isin(kinds).to_numpy()]:
            rows = present.indices[present.indptr[place] : present.indptr[place + 1]]
            parts = {words[place], *(frozenset([word]) for word in words[place])}
            same = sum(odds_of.get(part, 0) for part in parts)
            rest = support[rows[gold[rows] == label]] - same - elsewhere
            at_most = rest.mean() + 2 * rest.std() / np.sqrt(len(rest))
            result[place] = at_most <= _LITTLE_ELSE * max(usual - elsewhere, 0)
    return result


def _log_odds(found: pd.DataFrame, field: Candidates) -> Array:
    labels = np.searchsorted(field.corpus.examples.classes, found["label"])
    return log_odds(field.independent[found.index], field.prior)[np.arange(len(found)), labels]


def _with_sentences_weighed(found: pd.DataFrame, field: Candidates, embed: Embed) -> pd.DataFrame:
    """A recurring sentence gets no verdict if its meaning gives half of its log odds, or if its
    rows need it. A template has a finding for each label, and they stand or fall together."""
    found, rows = found.copy(), field.corpus.examples.sample(4 * SAMPLE_ROWS, 0)
    own = found[found["kind"].isin(SENTENCES) & (found["reason"] != "")]

    def doubt(doubted: pd.Series) -> None:
        whole = doubted.groupby(own["feature"]).transform("all").astype(bool)
        found.loc[own.index[whole], "reason"] = ""

    spoken_for = pd.Series(False, found.index)
    if len(own):
        rest = without(own["pattern"].unique(), rows.texts[field.corpus.side])
        meaning, half = Meaning.of(rest, rows.label_ids(), embed), _log_odds(own, field) / 2
        phrases, labels = own["feature"].to_numpy(), np.searchsorted(rows.classes, own["label"])
        explained = meaning.of_own_words(list(phrases))[np.arange(len(own)), labels] >= half
        spoken_for[own.index[explained]] = True
        # People do not write one sentence this often by chance, whatever it means.
        rare = own["rows"] * own["share"] < _STAMPED * own["prior"] * len(field.corpus.examples)
        if (rare := (rare & (own["kind"] == "sentence")).to_numpy() & ~explained).any():
            meant = meaning.of_phrases(list(phrases[rare]))[np.arange(rare.sum()), labels[rare]]
            explained[rare] = meant >= np.maximum(half[rare], _FAINT)
        doubt(pd.Series(explained, own.index))
    found["only_evidence"] = _only_evidence(found, field)
    doubt(found["only_evidence"][own.index])
    # Where its words are findings of their own, they stand for it.
    spoken_for |= (found["group"] == ASIDES) & (found["reason"] == "")
    return found[~spoken_for | (found["kind"] == "template")]


def _carries_label(field: Candidates, found: pd.DataFrame, embed: Embed) -> bool:
    """Whether a text's meaningful words give the label, as a ticket's subject gives its queue."""
    if _skill(field, (words := found[found["kind"] == "word"]).index) < _SELF_SUFFICIENT:
        return False
    meaning = Meaning.of(field.corpus.texts, field.corpus.examples.label_ids(), embed)
    own = (np.arange(len(meaning.words)), meaning.odds.argmax(1))
    explained = np.array(meaning.words)[meaning.of_words[own] >= meaning.odds[own] / 2]
    return _skill(field, words.index[words["feature"].isin(explained)]) >= _SELF_SUFFICIENT


def _skill(field: Candidates, places: pd.Index | Array) -> float:
    labels = field.corpus.examples.label_ids()
    rows = np.random.default_rng(0).permutation(len(labels))[:SAMPLE_ROWS]
    features = field.presence[rows][:, places]
    scores = out_of_fold(features, labels[rows], field.groups[rows], len(field.prior))
    return skill(scores, labels[rows])


def _named(found: pd.DataFrame) -> pd.Series:
    names = found["group"].copy()
    for group, own in found[names.isin(NAMED) & (found["pattern"] != "")].groupby("group"):
        how = NAMED[str(group)] if len(own) == 1 else f"{group} such as"
        names[names == group] = f'{how} "{own["feature"][own["score"].idxmax()]}"'
    return names


def _is_fixed(found: pd.DataFrame) -> pd.Series:
    """Boilerplate, and recurring sentences that got no verdict."""
    has_verdict = (found["family"] == "boilerplate") & (found["verdict"] == SPURIOUS)
    return has_verdict | found["kind"].isin(("sentence", "pattern"))


def _own_worth(found: pd.DataFrame, field: Candidates) -> pd.Series:
    """A signature makes its text longer and adds marks to it. Those are not further shortcuts."""
    examples, side = field.corpus.examples, field.corpus.side
    result = worth(found, field.presence[:, found.index].tocsc(), examples.labels)
    fixed = found[_is_fixed(found)]
    rows = examples.sample(SAMPLE_ROWS, 0)
    rest = without(filter(None, fixed["pattern"].unique()), rows.texts[side])
    for family in ("form", "length"):
        own = found[(found["family"] == family) & (result >= FAMILIES[family].least_worth)]
        if len(own):
            rest = without_strongest_words(found, rest) if family == "length" else rest
            left = presence(own, replace(rows, texts=tuple(rest for _ in rows.texts)))
            result[own.index] = np.minimum(result[own.index], worth(own, left, rows.labels))
    return result


def _style(found: pd.DataFrame, field: Candidates) -> pd.DataFrame:
    """One finding, if a model that sees only the style can tell the label."""
    cut = found.assign(verdict=found["verdict"].mask(_is_fixed(found), SPURIOUS))
    rows = without_boilerplate(cut[~cut["minor"]], field.corpus.examples.sample(SAMPLE_ROWS, 0))
    labels, classes = rows.label_ids(), len(rows.classes)
    prior = np.bincount(labels) / len(labels)

    def confusion(findings: pd.DataFrame) -> Array:
        guessed = part_lift(STYLE, findings, rows).argmax(1)
        return np.asarray(confusion_matrix(guessed, labels, labels=range(classes)))

    counts = confusion(found)
    if _entropy_share(counts) >= _PART_WORTH:  # the cut may be what it sees
        counts = min(counts, confusion(found[:0]), key=_entropy_share)
    z, accuracy = excess(counts.diagonal(), counts.sum(1), prior), counts.diagonal() / counts.sum(0)
    own, best = (classes * accuracy.mean() - 1) / (classes - 1), z.argmax()
    if _entropy_share(counts) < _PART_WORTH or z[best] < _PART_ERRORS:
        return pd.DataFrame()
    if own < _PART_SHARE * _skill(field, np.flatnonzero(field.words.is_word())):
        return pd.DataFrame()
    reason = (
        f"length, punctuation and formality alone give a balanced accuracy of "
        f"{accuracy.mean():.0%}, where guessing gives {1 / classes:.0%}"
    )
    return pd.DataFrame(
        [
            {"feature": STYLE, "kind": "part", "family": "part", "field": FIELDS[0]}
            | {"group": "Style alone", "label": rows.classes[best], "reason": reason}
            | {"verdict": SPURIOUS, "score": z[best], "worth": _entropy_share(counts)}
            | {"rows": counts[best].sum(), "share": counts[best, best] / counts[best].sum()}
            | {"prior": prior[best]}
        ]
    )


def _shortlisted(table: pd.DataFrame) -> pd.DataFrame:
    listed = (table["verdict"] == SPURIOUS) & ~table["minor"]
    columns = table["group"][listed & (table["kind"] == "column")]
    if len(names := columns.str.removeprefix("The column ").unique()) > 1:
        table.loc[columns.index, "group"] = f"The columns {', '.join(names)}"
    strong = table[listed].sort_values("worth", ascending=False)["group"].unique()
    minor = (table["verdict"] == SPURIOUS) & ~table["group"].isin(strong[:MOST_SHORTCUTS])
    table.loc[minor, ["verdict", "minor"]] = UNCLEAR, True
    table.loc[minor, "reason"] += ", but it is too weak to be listed"
    table.loc[table["reason"] == "", "reason"] = "the data cannot tell whether it is evidence"
    return table


def worth(found: pd.DataFrame, present: sparse.csc_array, labels: list[str]) -> pd.Series:
    """The share of the label's entropy that each finding's group removes, by its features' vote."""
    classes, gold = np.unique([*labels, *found["label"]], return_inverse=True)
    gold, targets = gold[: len(labels)], gold[len(labels) :]
    result, strength = np.zeros(len(found)), found["score"].to_numpy().clip(0)
    for places in found.reset_index(drop=True).groupby("group").indices.values():
        cells = present[:, places].tocoo()
        rows, members = np.unique(cells.row, return_inverse=True)
        votes = np.zeros((len(rows), len(classes)))
        np.add.at(votes, (members, targets[places][cells.col]), strength[places][cells.col])
        table = np.zeros((len(classes) + 1, len(classes)), dtype=int)
        np.add.at(table, (votes.argmax(1), gold[rows]), 1)
        table[-1] = np.bincount(gold, minlength=len(classes)) - table.sum(0)
        result[places] = _entropy_share(table)
    return pd.Series(result, found.index)


def _entropy_share(table: Array) -> float:
    """[values, classes] to the mutual information, as a share of the label's entropy."""
    rows, labels = _bits(table.sum(1)), _bits(table.sum(0))
    return (rows + labels - _bits(table.ravel())) / labels
