"""Plant known shortcuts, and score the finder, each ranking and each method against them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from huaslim.attention.degree import ranking_scores
from huaslim.core.arrays import Array
from huaslim.core.messages import say
from huaslim.core.settings import HumanSource, MethodSettings, Ranking, RankSettings
from huaslim.data.examples import Examples
from huaslim.data.features import excess
from huaslim.data.tasks.planting import Plant, draw_features
from huaslim.methods.method import teacher_output
from huaslim.models.tokenizer import Tokenizer
from huaslim.shortcuts.auto.inputs import AuditedInputs
from huaslim.shortcuts.finder.editor import WORDED
from huaslim.shortcuts.finder.families.family import SPURIOUS
from huaslim.shortcuts.finder.table import group_order, presence
from huaslim.shortcuts.settings import PlantSettings
from huaslim.shortcuts.stress.word_attention import word_mass
from huaslim.shortcuts.training import fine_tune, frozen_control, train_method, under_test

_PAPERS_RANKINGS: tuple[Ranking, ...] = ("lmi", "attention", "neural-almi", "human-almi", "degree")
_ROOM = 8  # tokens kept free for the planted feature
_SAME_ROWS = 0.5  # the correlation from which a finding counts as the planted one
SetUp = Callable[[str, AuditedInputs], tuple[AuditedInputs, MethodSettings]]


def planted_scores(
    clean: AuditedInputs,
    held_out: Examples,
    inputs_for: Callable[[Examples], AuditedInputs],
    settings: PlantSettings,
    methods: Sequence[str],
    source: HumanSource = "gaze",
    features: Sequence[str] = (),
    set_up: SetUp = lambda _, inputs: (inputs, MethodSettings()),
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """How many planted features each ranking finds, and each method's accuracies.

    `inputs_for` runs the finder on the planted rows. `set_up` may give a method another encoder.
    """
    seed, tokenizer = clean.trainer.seed, clean.tokenizer
    words = features or draw_features(settings.count, seed)
    plant = Plant.dealt(words, clean.examples.classes, settings.rate, settings.strength)
    say(f"Seed {seed}: planting {', '.join(words)}")
    inputs = inputs_for(_planted(tokenizer, plant, clean.examples, seed))
    inputs.teacher = fine_tune(inputs, whole_texts=False)
    found = {"seed": seed, "planted": ", ".join(words), **dict(_found(inputs, plant, source))}
    tests = {
        "planted": _planted(tokenizer, plant, held_out, seed + 1),
        "clean": held_out,
        "misleading": _planted(tokenizer, plant.misleading(), held_out, seed + 2),
    }
    accuracies = []
    for name in [*methods, "never planted"] if methods else []:
        control = {}
        if name == "never planted":
            model = under_test(clean, fine_tune(clean, whole_texts=False))
        else:
            own, chosen = set_up(name, inputs)
            model = under_test(own, trained := train_method(own, name, chosen)[0])
            if trained.is_mean_pooled:
                control = {f"{name}'s control": under_test(own, frozen_control(own, chosen))}
        for title, each in ({name: model} | control).items():
            scores = {test: 100 * each.right(rows).mean() for test, rows in tests.items()}
            accuracies.append({"seed": seed, "method": title, **scores})
    return found, accuracies


def _planted(tokenizer: Tokenizer, plant: Plant, examples: Examples, seed: int) -> Examples:
    """Planted where the model will see it, before the text is cut."""
    tokens, limits = tokenizer.tokenize(examples, []), []
    for row in range(len(tokens)):
        span = tokens.span(row)
        ends = tokens.ends[span][tokens.fields[span] == len(examples.texts) - 1]
        free = tokenizer.max_tokens - (span.stop - span.start)
        limits.append(int(ends[: max(len(ends) + free - _ROOM, 0)].max(initial=0)))
    return plant.apply(examples, seed, limits)


def _found(inputs: AuditedInputs, plant: Plant, source: HumanSource) -> Iterator[tuple[str, int]]:
    """For each ranking, the planted features among as many top findings."""
    train, table, people = inputs.examples, inputs.findings, inputs.people
    assert inputs.teacher

    def found(ranked: pd.DataFrame, most: int = len(plant.truth)) -> int:
        return plant.found_among(list(zip(ranked["feature"], ranked["label"], strict=True))[:most])

    yield "finder", found(table)
    words = table[table["kind"].isin(WORDED)]
    share, rows, prior = words[["share", "rows", "prior"]].to_numpy().T
    yield "association alone", found(words.iloc[np.argsort(-excess(share * rows, rows, prior))])
    attention = (inputs.cached(teacher_output)[1], people.weights(source))
    mass, vocabulary = word_mass(train, inputs.tokens, *attention)
    names, classes = np.array(vocabulary, dtype=object)[mass.ids // 2], np.array(train.classes)
    for ranking in _PAPERS_RANKINGS:
        scores = ranking_scores(mass, ranking, RankSettings())
        listing = pd.DataFrame({"feature": names, "label": classes[scores.argmax(1)]})
        yield ranking, found(listing.iloc[np.argsort(-scores.max(1), kind="stable")])
    suspects = words[words["verdict"] == SPURIOUS]
    yield "(called spurious: planted)", found(suspects, len(suspects))
    yield "(called spurious: in all)", len(suspects)


def recovery(findings: pd.DataFrame, examples: Examples, mask: Array) -> dict[str, Any]:
    """The first group with a finding in much the same rows as a known shortcut's."""
    present, share = presence(findings, examples), mask.mean()
    rates, together = present.mean(axis=0), (present.T @ mask) / len(mask)
    spread = np.sqrt(rates * (1 - rates) * share * (1 - share)).clip(1e-9)
    matches = findings[(together - rates * share) / spread >= _SAME_ROWS]
    for place, name in enumerate(group_order(findings), 1):
        if len(own := matches[matches["group"] == name]):
            return {"place": place, **own[["group", "family", "verdict"]].iloc[0].to_dict()}
    return {"place": None, "group": "", "family": "", "verdict": "not found"}
