"""Word relevance as a language model judges it (`--attention reader`), in place of gaze."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import regex
import torch

from huaslim.attention.human import check_source
from huaslim.attention.spans import Spans, texts_in_order
from huaslim.core.arrays import Array, chunks
from huaslim.core.functions import function_named, names_a_function
from huaslim.core.messages import HuaslimError, progress
from huaslim.core.settings import NO_READER, JudgeSettings
from huaslim.data.examples import Examples
from huaslim.data.features import excess, label_counts
from huaslim.data.words import Words
from huaslim.models.classifier import load_network
from huaslim.models.compute import Compute
from huaslim.models.pretrained import from_pretrained

# For each word and the label beside it, a number: higher, the more the word speaks for the label.
# NaN stands for a word that it cannot read.
Ask = Callable[[list[str], list[str]], Any]

_QUESTIONS = 6_000  # two minutes on two cores, and the words that make up most text
_LEAST_RELEVANCE = 0.25  # in standard deviations: even an idle word is glanced at
_FEW_LABELS = 4  # with more, a word is asked only about the label that it goes with
_UNNAMED = regex.compile(r"(?i)(label|class|category|c|y)?[\W_]*\d*|true|false|yes|no|\p{Latin}")


@dataclass(frozen=True)
class WordRelevance:
    """The judge model is loaded at the first question."""

    train: Examples
    settings: JudgeSettings
    compute: Compute

    def __call__(self, examples: Examples) -> Spans:
        """A word that was too rare to ask about gets the mean."""
        words, usual = Words.of(texts_in_order(examples)), np.mean(list(self._weights.values()))
        values = np.array([self._weights.get(word, usual) for word in words.vocabulary], np.float32)
        return replace(Spans.of_whole_words(examples), values=values[words.ids])

    @cached_property
    def _weights(self) -> dict[str, float]:
        check_source("reader", self.train)
        words, labels = Words.of(self.train.texts[0]), self.train.label_ids()
        classes = self.train.classes
        counts = label_counts(words.presence(), labels, len(classes))
        if len(classes) <= _FEW_LABELS:
            asked = np.tile(np.arange(len(classes)), (len(counts), 1))
        else:
            prior = self.train.shares()
            asked = excess(counts, counts.sum(1, keepdims=True), prior).argmax(1)[:, None]
        common = np.argsort(-counts.sum(1), kind="stable")[: _QUESTIONS // asked.shape[1]]
        names = [words.vocabulary[place] for place in common]
        asked = asked[common]
        scores = self._scores(np.repeat(names, asked.shape[1]), asked.ravel()).reshape(asked.shape)
        for label in np.unique(asked):  # some labels draw a yes for any word
            scores[asked == label] -= np.median(np.nan_to_num(scores[asked == label]))
        bearing = scores.max(1) / max(float(np.nanstd(scores)), 1e-6)
        pairs = zip(names, (_LEAST_RELEVANCE + bearing.clip(0)).tolist(), strict=True)
        return {name: weight for name, weight in pairs if not np.isnan(weight)}

    def _scores(self, words: Array, labels: Array) -> Array:
        spaced = (regex.split(r"_+|(?<=\p{Ll})(?=\p{Lu})", name) for name in self.train.classes)
        names = [" ".join(parts).lower() for parts in spaced]
        ask = self._judge()
        try:
            answers = ask(words.tolist(), [names[label] for label in labels])
            scores = np.asarray(answers, dtype=float).reshape(len(words))
        except Exception as error:  # it may be the user's own code
            raise HuaslimError(
                f"the judge model failed ({type(error).__name__}: {error}). It gets a list of "
                "words and a list of labels, and must return one number for each pair."
            ) from error
        if np.isnan(scores).mean() > 0.5:
            raise HuaslimError("the judge model cannot read this language. Change --reader.")
        return scores

    def _judge(self) -> Ask:
        name, task = self.settings.reader, self.settings.task
        if name == NO_READER:
            raise HuaslimError(
                "human attention from 'reader' needs a judge model. Name one with --reader "
                "(finder.reader in params.yaml), or choose the source gaze."
            )
        if not task and all(map(_UNNAMED.fullmatch, self.train.classes)):
            raise HuaslimError(
                "the labels' names tell the judge model nothing. Describe them, as in "
                '--task "1 is an angry message, and 0 a calm one".'
            )
        if callable(name):
            return name
        if names_a_function(name):
            return cast(Ask, function_named(name))
        return WordQuestions(name, task, self.compute)


_BATCH = 64


class WordQuestions:
    """Whether a word speaks for a label: the logit of "yes" less that of "no"."""

    def __init__(self, name: str, task: str | None, compute: Compute) -> None:
        config = from_pretrained("AutoConfig", name)
        if compute.precision == "fp16":  # T5's activations overflow it
            compute = replace(compute, precision="fp32")
        self._task = f"{task.strip()} " if task else ""
        self._compute = compute
        self._answers_apart = config.is_encoder_decoder
        loader = "AutoModelForSeq2SeqLM" if self._answers_apart else "AutoModelForCausalLM"
        network, missing = load_network(loader, name, config)
        if missing:
            raise HuaslimError(f"{name!r} is not a model that answers questions.")
        self._network = network.to(compute.device).eval()
        self._tokenizer = from_pretrained("AutoTokenizer", name)

    def __call__(self, words: list[str], labels: list[str]) -> Array:
        prompts = [
            self._ids(f'{self._task}Does "{word}" suggest that a text is {label}? yes or no')
            for word, label in zip(words, labels, strict=True)
        ]
        lengths, scores = np.array(list(map(len, prompts))), np.full(len(words), np.nan)
        readable = np.array([self._tokenizer.unk_token_id not in self._plain(w) for w in words])
        with progress("asking the judge model", int(readable.sum())) as bar:
            for length in np.unique(lengths[readable]):  # so nothing needs padding
                same = np.flatnonzero(readable & (lengths == length))
                for rows in (same[chunk] for chunk in chunks(len(same), _BATCH)):
                    scores[rows] = self._yes([prompts[row] for row in rows])
                    bar.update(len(rows))
        return scores

    def _plain(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False).input_ids)

    def _ids(self, prompt: str) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer(prompt if self._answers_apart else f"{prompt}\n").input_ids)
        turn = [{"role": "user", "content": prompt}]
        return self._plain(
            self._tokenizer.apply_chat_template(turn, add_generation_prompt=True, tokenize=False)
        )

    def _yes(self, prompts: list[list[int]]) -> Array:
        ids = torch.tensor(prompts, device=self._compute.device)
        start: dict[str, Any] = {"logits_to_keep": 1}
        if self._answers_apart:
            first = self._network.config.decoder_start_token_id
            start = {"decoder_input_ids": torch.full_like(ids[:, :1], first)}
        with torch.no_grad(), self._compute.running():
            logits = self._network(input_ids=ids, use_cache=False, **start).logits[:, -1].float()
        yes, no = (
            logits[:, [self._plain(form)[0] for form in forms]].logsumexp(1)
            for forms in (("yes", "Yes"), ("no", "No"))
        )
        return np.asarray((yes - no).cpu().numpy())
