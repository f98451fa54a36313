"""The four models together: rationalizer, generator, selector and final model."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from huaslim.core.code import code_checksum
from huaslim.core.errors import HuaslimError
from huaslim.core.files import digest
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.methods.lirex.rationalizer import Rationalizer, bracketed, highlighted_rows
from huaslim.methods.method import Materials, Method, Needs
from huaslim.methods.settings import LirexSettings
from huaslim.training.recipe import Recipe
from huaslim.training.settings import TrainSettings

if TYPE_CHECKING:
    from huaslim.training.trainer import Trained

_EXPLANATION_TOKENS = 30


def prompts(premises: Sequence[str], marked: Sequence[str]) -> list[str]:
    """The generator never sees a label."""
    pairs = zip(premises, marked, strict=True)
    return [f"Premise: {first}\nHypothesis: {second}\nExplanation:" for first, second in pairs]


def sampled(probabilities: Array, seed: int) -> Array:
    draws = np.random.default_rng(seed).random((len(probabilities), 1))
    return np.asarray((probabilities.cumsum(1)[:, :-1] < draws).sum(1))


@dataclass(frozen=True)
class Lirex:
    materials: Materials
    settings: LirexSettings

    @property
    def checksum(self) -> str:
        extras = self.materials.examples.extras
        given = [extras.get(name) for name in ("explanation", "highlights_b")]
        return digest(self.settings.model_dump(), given, code_checksum(__name__))

    def _generator(self) -> Callable[[Sequence[str]], list[str]]:
        from huaslim.training.writer import Writer

        rows = highlighted_rows(self.materials.examples)
        rows = rows.take(np.flatnonzero(list(map(bool, rows.extras.get("explanation", [])))))
        if not len(rows):
            raise HuaslimError("lirex needs rows with both highlights and an explanation.")
        own = self.settings.model_dump(exclude={"generator"})
        training = TrainSettings(model=self.settings.generator, **own)
        writer = Writer(training, self.materials.trainer.compute, _EXPLANATION_TOKENS)
        marked = list(map(bracketed, rows.texts[1], rows.extras["highlights_b"]))
        writer.fit(prompts(rows.texts[0], marked), rows.extras["explanation"], self.materials.seed)
        return writer

    def train(self) -> "Trained":
        """The selector is the plain model. Of a row's explanations, one for each label, only the
        selected one is ever read, so only that one is written."""
        materials, classes = self.materials, self.materials.tokens.classes
        trainer, tokenizer, selector = materials.trainer, materials.tokenizer, materials.teacher
        rationalize, write = Rationalizer.trained(materials), self._generator()

        def explained(rows: Examples, selected: Array) -> Examples:
            marked = rationalize(rows, [classes[label] for label in selected])
            written = zip(rows.texts[1], write(prompts(rows.texts[0], marked)), strict=True)
            return replace(rows, texts=(rows.texts[0], list(map(" ".join, written))))

        def as_read(rows: Examples) -> Examples:
            return explained(rows, trainer.logits_on(selector, tokenizer, rows).argmax(1))

        beliefs = softmax(materials.teacher_logits, 1)
        rows = explained(materials.examples, sampled(beliefs, materials.seed))
        tokens, recipe = tokenizer.tokenize(rows, classes), Recipe(targets=beliefs)
        return trainer.fit(deepcopy(selector), tokens, recipe, "lirex")._replace(as_read=as_read)


LIREX = Method(
    lambda materials, settings: Recipe(system=Lirex(materials, settings.lirex)),
    lambda _: Needs("highlights", passes=3, is_system=True),
)
