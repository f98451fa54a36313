"""A causal language model that learns to go on from a prompt."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from huaslim.core.messages import progress
from huaslim.core.settings import TrainSettings
from huaslim.models import schedule
from huaslim.models.classifier import load_network
from huaslim.models.compute import Compute
from huaslim.models.inference import batches_by_length
from huaslim.models.pretrained import from_pretrained, quietly

_UNSCORED = -100
_WRITING_BUDGET = 4_096  # prompt tokens in a batch


class Generator:
    def __init__(self, settings: TrainSettings, compute: Compute, most_tokens: int) -> None:
        name, self._settings, self._compute = settings.model, settings, compute
        config, self._most = from_pretrained("AutoConfig", name), most_tokens
        self._model: Any = load_network("AutoModelForCausalLM", name, config)[0].to(compute.device)
        self._tokenizer = from_pretrained("AutoTokenizer", name)
        self._end: int = self._tokenizer.eos_token_id

    def save(self, folder: Path) -> None:
        with quietly():
            self._model.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)

    def _prompts(self, texts: Sequence[str]) -> list[list[int]]:
        """One that is too long loses its start."""
        return [ids[-self._settings.max_tokens :] for ids in self._tokenizer(list(texts)).input_ids]

    def _padded(self, rows: Sequence[Sequence[int]], filler: int, side: str = "right") -> Tensor:
        tensors = [torch.tensor(row) for row in rows]
        return pad_sequence(tensors, True, filler, side).to(self._compute.device)

    def fit(self, prompts: Sequence[str], answers: Sequence[str], seed: int) -> None:
        """Only the answers' tokens are scored."""
        settings, device, starts = self._settings, self._compute.device, self._prompts(prompts)
        written = self._tokenizer([f" {each}" for each in answers], add_special_tokens=False)
        ends = [[*ids[: self._most], self._end] for ids in written.input_ids]
        lengths = np.array([len(a) + len(b) for a, b in zip(starts, ends, strict=True)])
        steps = schedule.total_steps(len(lengths), settings)
        adam = torch.optim.AdamW(self._model.parameters(), weight_decay=settings.weight_decay)
        self._compute.say(f"Training a generator on {len(lengths):,} rows ({self._compute})")
        with (
            torch.random.fork_rng([device] if device.type == "cuda" else []),
            progress("a generator", steps) as bar,
        ):
            torch.manual_seed(seed)
            for step, rows in enumerate(schedule.batches(lengths, settings, seed, 0)):
                adam.param_groups[0]["lr"] = schedule.learning_rate(step, steps, settings)
                ids = self._padded([starts[row] + ends[row] for row in rows], self._end)
                wanted = [[_UNSCORED] * (len(starts[row]) - 1) + ends[row] for row in rows]
                self._loss(ids, self._padded(wanted, _UNSCORED)).backward()
                torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
                adam.step()
                adam.zero_grad()
                bar.update()

    def _loss(self, ids: Tensor, wanted: Tensor) -> Tensor:
        """The output layer is half of a small model's work, so the prompts do not go through it."""
        scored = wanted != _UNSCORED
        with self._compute.running():
            hidden = self._model.train().base_model(ids[:, :-1], use_cache=False)[0]
            logits = self._model.get_output_embeddings()(hidden[scored])
        return torch.nn.functional.cross_entropy(logits.float(), wanted[scored])

    @torch.no_grad()
    def __call__(self, prompts: Sequence[str]) -> list[str]:
        starts, texts = self._prompts(prompts), [""] * len(prompts)
        with quietly(), self._compute.running(), progress("writing", len(starts)) as bar:
            for rows in batches_by_length(np.array(list(map(len, starts))), _WRITING_BUDGET):
                ids = self._padded([starts[row] for row in rows], self._end, "left")
                mask = self._padded([[1] * len(starts[row]) for row in rows], 0, "left")
                options = {"max_new_tokens": self._most, "pad_token_id": self._end}
                options |= {"eos_token_id": self._end, "do_sample": False}
                whole = self._model.eval().generate(ids, attention_mask=mask, **options)
                for row, new in zip(rows, whole[:, ids.shape[1] :], strict=True):
                    texts[row] = self._tokenizer.decode(new, skip_special_tokens=True).strip()
                bar.update(len(rows))
        return texts
