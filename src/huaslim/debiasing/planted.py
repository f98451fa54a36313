"""Plant known shortcuts, and score the finder, each ranking and each method against them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from huaslim.attention.degree import ranking_scores
from huaslim.attention.words import word_mass
from huaslim.core.arrays import Array
from huaslim.core.messages import say
from huaslim.core.settings import HumanSource, MethodSettings, Ranking, RankSettings, Settings
from huaslim.data.examples import Examples
from huaslim.data.features import excess
from huaslim.data.tasks.planting import Plant, draw_features
from huaslim.debiasing.baselines import fine_tune, frozen_control, predictor_of, train_method
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.findings.groups import Feature, Group, features_of, shortcuts_in
from huaslim.findings.matching import presence
from huaslim.methods.method import teacher_output
from huaslim.models.tokenizer import Tokenizer

_PAPERS_RANKINGS: tuple[Ranking, ...] = ("lmi", "attention", "neural-almi", "human-almi", "degree")
_ROOM = 8  # tokens kept free for the planted feature
_SAME_ROWS = 0.5  # the correlation from which a finding counts as the planted one
SetUp = Callable[[str, AuditedInputs], tuple[AuditedInputs, MethodSettings]]


class PlantSettings(Settings):
    count: int = Field(default=12, ge=2, le=48)
    rate: float = Field(default=0.6, gt=0, le=1)
    strength: float = Field(default=0.95, ge=0, le=1)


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
            model = predictor_of(clean, fine_tune(clean, whole_texts=False))
        else:
            its_inputs, chosen = set_up(name, inputs)
            model = predictor_of(its_inputs, trained := train_method(its_inputs, name, chosen)[0])
            if trained.is_mean_pooled:
                control = {
                    f"{name}'s control": predictor_of(
                        its_inputs, frozen_control(its_inputs, chosen)
                    )
                }
        for title, each in ({name: model} | control).items():
            scores = {test: 100 * each.is_right(rows).mean() for test, rows in tests.items()}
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
    train, features, people = inputs.examples, features_of(inputs.groups), inputs.people
    assert inputs.teacher

    def found(ranked: Iterable[Feature], most: int = len(plant.truth)) -> int:
        return plant.found_among([(feature.name, feature.label) for feature in ranked][:most])

    yield "finder", found(features)
    words = [feature for feature in features if feature.is_worded]
    share, rows, prior = np.array([(w.share, w.rows, w.prior) for w in words]).reshape(-1, 3).T
    yield (
        "association alone",
        found(words[n] for n in np.argsort(-excess(share * rows, rows, prior))),
    )
    attention = (inputs.cached(teacher_output)[1], people.weights(source))
    mass, vocabulary = word_mass(train, inputs.tokens, *attention)
    names = np.array(vocabulary, dtype=object)[mass.ids // 2]
    classes = np.array(train.classes)
    for ranking in _PAPERS_RANKINGS:
        scores = ranking_scores(mass, ranking, RankSettings())
        top = np.argsort(-scores.max(1), kind="stable")[: len(plant.truth)]
        yield (
            ranking,
            found(Feature(names[n], "word", label=classes[scores[n].argmax()]) for n in top),
        )
    suspects = [each for each in features_of(shortcuts_in(inputs.groups)) if each.is_worded]
    yield "(called spurious: planted)", found(suspects, len(suspects))
    yield "(called spurious: in all)", len(suspects)


def recovery(groups: list[Group], examples: Examples, mask: Array) -> dict[str, Any]:
    """The first group with a finding in much the same rows as a known shortcut's."""
    present, share = presence(features := features_of(groups), examples), mask.mean()
    rates, together = present.mean(axis=0), (present.T @ mask) / len(mask)
    spread = np.sqrt(rates * (1 - rates) * share * (1 - share)).clip(1e-9)
    matches = {
        features[n] for n in np.flatnonzero((together - rates * share) / spread >= _SAME_ROWS)
    }
    for place, group in enumerate(groups, 1):
        if matches.intersection(group.features):
            return {
                "place": place,
                "group": group.name,
                "family": group.family,
                "verdict": group.verdict.value,
            }
    return {"place": None, "group": "", "family": "", "verdict": "not found"}
