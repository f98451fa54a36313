"""The pretrained models that the finder asks about words. Neither has seen the labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from huaslim.core.arrays import Array, chunks
from huaslim.core.messages import HuaslimError, progress
from huaslim.data.examples import Examples
from huaslim.models.batch import Padding, to_device
from huaslim.models.classifier import load_network
from huaslim.models.compute import Compute
from huaslim.models.inference import batches_by_length
from huaslim.models.pretrained import from_pretrained, load_config
from huaslim.models.tokenizer import Tokenizer

_MAX_TOKENS = 16


class Embedder:
    """Loads its encoder on first use, and embeds each phrase once."""

    def __init__(self, encoder: str, compute: Compute) -> None:
        self._encoder, self._compute = encoder, compute
        self._known: dict[str, Array] = {}

    def __call__(self, phrases: Sequence[str]) -> Array:
        """Unit vectors: a phrase's mean input embedding beside its mean last hidden state."""
        if new := sorted(set(phrases) - self._known.keys()):
            self._known.update(zip(new, self._embed(new), strict=True))
        return np.stack([self._known[phrase] for phrase in phrases])

    @cached_property
    def _network(self) -> Any:
        try:
            network, _ = load_network("AutoModel", self._encoder, load_config(self._encoder))
        except HuaslimError as error:
            raise HuaslimError(
                f"{error} It judges meaning; --finder-model or finder.encoder names another."
            ) from error
        return network.to(self._compute.device).eval()

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer.pretrained(self._encoder, _MAX_TOKENS)

    def _embed(self, phrases: list[str]) -> list[Array]:
        network, blank = self._network, [""] * len(phrases)
        tokens = self._tokenizer.tokenize(Examples(blank, (phrases,), blank), [])
        in_text, vectors = tokens.in_text, dict[int, Array]()
        with (
            torch.no_grad(),
            self._compute.running(),
            progress("embedding words", len(phrases)) as bar,
        ):
            for rows in batches_by_length(tokens.lengths, 2_048):
                padding = Padding.of(tokens, rows)
                batch = padding.batch(network.config.pad_token_id or 0, self._compute.device)
                words = to_device(padding.padded(in_text).astype(np.float32), batch.ids.device)
                hidden = network(input_ids=batch.ids, attention_mask=batch.mask.long())[0].float()
                inputs = network.get_input_embeddings()(batch.ids).float()
                sums = (inputs * words[..., None], hidden * batch.mask[..., None])
                halves = torch.cat([normalize(each.sum(1)) for each in sums], dim=1) / 2**0.5
                vectors.update(zip(rows, halves.cpu().numpy(), strict=True))
                bar.update(len(rows))
        return [vectors[row] for row in range(len(phrases))]


_BATCH = 64


class WordQuestions:
    """Whether a word speaks for a label: the logit of "yes" less that of "no"."""

    def __init__(self, name: str, task: str | None, compute: Compute) -> None:
        config = from_pretrained("AutoConfig", name)
        if compute.precision == "fp16":  # T5's activations overflow it
            compute = replace(compute, precision="fp32")
        self._task, self._compute = f"{task.strip()} " if task else "", compute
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
