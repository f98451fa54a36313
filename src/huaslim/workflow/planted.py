"""Plant known shortcuts, and score each ranking and method against them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from huaslim.core.messages import say
from huaslim.data.examples import Examples
from huaslim.degree.ranking import ranking_scores
from huaslim.degree.settings import Ranking, RankSettings
from huaslim.evidence.whole_word_degree import word_mass
from huaslim.finder.association import excess
from huaslim.finder.families.family import WORDED
from huaslim.finder.table import SPURIOUS, by_attention
from huaslim.methods.settings import MethodSettings
from huaslim.tasks.planting import Plant, draw_features
from huaslim.tasks.settings import PlantSettings
from huaslim.workflow.almi import TEACHER_VIEW
from huaslim.workflow.examine import examiner, subject
from huaslim.workflow.find import FINDINGS
from huaslim.workflow.gaze import SOURCE, human_attention
from huaslim.workflow.given import SEED, SPLITS, TRAIN
from huaslim.workflow.student import recipe_for, train_student
from huaslim.workflow.teacher import TEACHER
from huaslim.workflow.tokenize import TOKENIZER, TOKENS
from huaslim.workflow.work import Work

_PAPERS_RANKINGS: tuple[Ranking, ...] = ("lmi", "attention", "neural-almi", "human-almi", "degree")
_ROOM = 8  # tokens kept free for the planted feature


def planted_scores(
    clean: Work,
    settings: PlantSettings,
    methods: Sequence[str],
    features: Sequence[str] = (),
    set_up: Callable[[str, Work], tuple[Work, MethodSettings]] | None = None,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """How many planted features each ranking finds, and each method's accuracies.

    `set_up` may give a method another encoder and other settings.
    """
    seed, held_out = clean[SEED], clean[SPLITS]["dev"]
    words = features or draw_features(settings.count, seed)
    plant = Plant.dealt(words, clean[TRAIN].classes, settings.rate, settings.strength)
    say(f"Seed {seed}: planting {', '.join(words)}")
    work = clean.with_given({TRAIN: _planted(clean, plant, clean[TRAIN], seed)})
    found = {"seed": seed, "planted": ", ".join(words), **dict(_ranking_scores(work, plant))}
    tests = {
        "planted": _planted(work, plant, held_out, seed + 1),
        "clean": held_out,
        "misleading": _planted(work, plant.misleading(), held_out, seed + 2),
    }
    accuracies = []
    for name in [*methods, "never planted"] if methods else []:
        if name == "never planted":
            model = subject(work, clean[TEACHER].classifier)
        else:
            own, chosen = set_up(name, work) if set_up else (work, MethodSettings())
            model = subject(own, train_student(own, recipe_for(own, name, chosen), name).classifier)
        scores = {test: 100 * model.right(rows).mean() for test, rows in tests.items()}
        accuracies.append({"seed": seed, "method": name, **scores})
    return found, accuracies


def _planted(work: Work, plant: Plant, examples: Examples, seed: int) -> Examples:
    """Planted where the model will see it, before the text is cut."""
    tokens = work[TOKENIZER].tokenize(examples, [])
    limits = []
    for row in range(len(tokens)):
        span = tokens.span(row)
        ends = tokens.ends[span][tokens.fields[span] == len(examples.texts) - 1]
        free = work[TOKENIZER].max_tokens - (span.stop - span.start)
        limits.append(int(ends[: max(len(ends) + free - _ROOM, 0)].max(initial=0)))
    return plant.apply(examples, seed, limits)


def _ranking_scores(work: Work, plant: Plant) -> Iterator[tuple[str, int]]:
    train, table = work[TRAIN], work[FINDINGS]

    def found(ranked: pd.DataFrame, most: int = len(plant.truth)) -> int:
        return plant.found_among(list(zip(ranked["feature"], ranked["label"], strict=True))[:most])

    gap = examiner(work, 0).attention(subject(work, work[TEACHER].classifier), table)
    yield "finder", found(by_attention(table.join(gap.table)))
    yield "finder without attention", found(table)
    words = table[table["kind"].isin(WORDED)]
    share, rows, prior = words[["share", "rows", "prior"]].to_numpy().T
    z = excess(share * rows, rows, prior)
    yield "association alone", found(words.iloc[np.argsort(-z)])
    human = human_attention(work, work[SOURCE])
    mass, vocabulary = word_mass(train, work[TOKENS], work[TEACHER_VIEW].attention, human)
    names = np.array(vocabulary, dtype=object)[mass.ids // 2]
    for ranking in _PAPERS_RANKINGS:
        scores = ranking_scores(mass, ranking, RankSettings())
        listing = pd.DataFrame(
            {"feature": names, "label": np.array(train.classes)[scores.argmax(1)]}
        )
        yield ranking, found(listing.iloc[np.argsort(-scores.max(1), kind="stable")])
    suspects = words[words["verdict"] == SPURIOUS]
    yield "(called spurious: planted)", found(suspects, len(suspects))
    yield "(called spurious: in all)", len(suspects)
