"""The judge model (`--reader`): it knows the task from the labels' names, and not the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import regex

from huaslim.attention.human import check_source
from huaslim.attention.spans import Spans, texts_in_order
from huaslim.core.arrays import Array
from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import HuaslimError, warn
from huaslim.core.settings import NO_READER, OWN_READER, FinderSettings
from huaslim.data.examples import Examples
from huaslim.data.words import Words
from huaslim.shortcuts.finder.association import excess, label_counts

if TYPE_CHECKING:
    from huaslim.models.compute import Compute

# For each word and the label beside it, a number: higher, the more the word speaks for the label.
# NaN stands for a word that it cannot read.
Ask = Callable[[list[str], list[str]], Any]

_QUESTIONS = 1_200  # about 20 seconds on two cores
_USUAL_WORDS, _FOR_CALIBRATION = 40, 300  # words for a label, and questions for all the labels
_RELEVANCE_QUESTIONS = 6_000  # two minutes on two cores, and the words that make up most text
_LEAST_RELEVANCE = 0.25  # in standard deviations: even an idle word is glanced at
FEW_LABELS = 4  # up to this many, each word is set against every label
_UNNAMED = regex.compile(r"(?i)(label|class|category|c|y)?[\W_]*\d*|true|false|yes|no|\p{Latin}")


@dataclass
class JudgeModel:
    """`load` is called at the first question. Where that fails, it knows nothing."""

    load: Callable[[], Ask] | None
    task: str | None = None
    _ask: Ask | None = None
    _answers: dict[tuple[str, str], float] = field(default_factory=dict)

    def bearing(
        self,
        words: Sequence[str],
        labels: Array,
        classes: Sequence[str],
        vocabulary: Sequence[str],
        questions: int = _QUESTIONS,
    ) -> Array:
        """[2, words]: how far each stands above the `vocabulary`'s usual words, in deviations.

        First for its own label, then for any, as "disappoint" bears on praise in "does not
        disappoint". With many labels only its own is asked. The first words are asked first, and
        the rest get NaN.
        """
        result = np.full((2, len(words)), np.nan)
        if not len(words) or not self._is_ready(classes):
            return result
        names = [
            " ".join(regex.split(r"_+|(?<=\p{Ll})(?=\p{Lu})", name)).lower() for name in classes
        ]
        every = len(classes) <= FEW_LABELS
        count = min(len(words), questions // len(names) if every else questions - _FOR_CALIBRATION)
        asked = np.tile(np.arange(len(names)), (count, 1)) if every else labels[:count, None]
        usual = np.random.default_rng(0).permutation(sorted(filter(str.isalpha, vocabulary)))
        usual = usual[: min(max(_FOR_CALIBRATION // len(names), 4), _USUAL_WORDS)].tolist()
        used = np.unique(asked)
        scale = self._scores([(word, names[label]) for label in used for word in usual])
        scale = scale.reshape(len(used), -1)
        if len(usual) < 4 or np.isnan(scale).mean() > 0.5:
            self._give_up("it cannot read this language. Name one that can with --reader")
            return result
        centres = np.nanmedian(scale, 1)
        spread = max(float(np.nanstd(scale - centres[:, None])), 1e-6)
        pairs = [(words[row], names[label]) for row in range(count) for label in asked[row]]
        scores = self._scores(pairs).reshape(asked.shape) - centres[np.searchsorted(used, asked)]
        own = scores[np.arange(count), labels[:count] * every]
        result[:, :count] = np.stack([own, scores.max(1)]) / spread
        return result

    def _is_ready(self, classes: Sequence[str]) -> bool:
        if self.load and not self.task and all(map(_UNNAMED.fullmatch, classes)):
            self._give_up(
                "the labels' names say nothing of the task. Name them in words, or describe them, "
                'as in --task "1 is an angry message, and 0 a calm one"'
            )
        if self.load and not self._ask:
            try:
                self._ask = self.load()
            except HuaslimError as error:
                self._give_up(f"{error} --reader takes another, or none")
        return self.load is not None

    def _give_up(self, why: str) -> None:
        warn(f"going on without the judge model, so fewer words get a verdict: {why}")
        self.load = None

    def _scores(self, pairs: list[tuple[str, str]]) -> Array:
        assert self._ask
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._answers]:
            try:
                answers = np.asarray(self._ask(*map(list, zip(*new, strict=True))), dtype=float)
                self._answers.update(zip(new, answers.reshape(len(new)).tolist(), strict=True))
            except Exception as error:  # it may be the user's own code
                raise HuaslimError(
                    f"the judge model failed ({type(error).__name__}: {error}). It gets a list of "
                    "words and a list of labels, and must return one number for each pair."
                ) from error
        return np.array([self._answers[pair] for pair in pairs])


def load_judge(settings: FinderSettings, compute: "Compute", function: Any = None) -> JudgeModel:
    """`function` is the user's own judge, if the settings say that there is one."""
    name, task = settings.reader, settings.task

    def load() -> Ask:
        from huaslim.shortcuts.finder.language_models import WordQuestions

        return WordQuestions(name, task, compute)

    if name == OWN_READER or names_a_function(name):
        ask = function if name == OWN_READER else function_named(name)
        return JudgeModel(lambda: ask, task)
    return JudgeModel(None if name == NO_READER else load, task)


@dataclass(frozen=True)
class WordRelevance:
    """A stand-in for human attention: how much the judge takes each word to bear on the task."""

    judge: JudgeModel
    train: Examples

    @cached_property
    def _weights(self) -> dict[str, float]:
        check_source("reader", self.train)
        words, labels = Words.of(self.train.texts[0]), self.train.label_ids()
        counts = label_counts(words.presence(), labels, len(self.train.classes))
        order = np.argsort(-counts.sum(1), kind="stable")
        names, counts = [words.vocabulary[place] for place in order], counts[order]
        likeliest = excess(counts, counts.sum(1, keepdims=True), np.bincount(labels) / len(labels))
        asked = (names, likeliest.argmax(1), self.train.classes, names[:_RELEVANCE_QUESTIONS])
        bearing = self.judge.bearing(*asked, _RELEVANCE_QUESTIONS)[1]
        if np.isnan(bearing).all():
            raise HuaslimError(
                "human attention from 'reader' needs a judge model that can answer. Name one with "
                "--reader (finder.reader in params.yaml), or choose the source gaze."
            )
        pairs = zip(names, (_LEAST_RELEVANCE + bearing.clip(0)).tolist(), strict=True)
        return {name: weight for name, weight in pairs if not np.isnan(weight)}

    def __call__(self, examples: Examples) -> Spans:
        """A word that was too rare to ask about gets the mean."""
        words, usual = Words.of(texts_in_order(examples)), np.mean(list(self._weights.values()))
        values = np.array([self._weights.get(word, usual) for word in words.vocabulary], np.float32)
        return replace(Spans.of_whole_words(examples), values=values[words.ids])
