"""Yes-or-no questions to an instruction-tuned model."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import progress
from huaslim.core.ragged import Array, chunks
from huaslim.models.classifier import load_network
from huaslim.models.compute import Compute
from huaslim.tokens.pretrained import from_pretrained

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
        with progress("asking the reader", int(readable.sum())) as bar:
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
            return list(self._tokenizer(prompt + "\n" * (not self._answers_apart)).input_ids)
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
