"""A Transformers pipeline, or a model for one, called as its owner calls it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from huaslim.core.messages import HuaslimError
from huaslim.models.pretrained import load_tokenizer, position_limit, quietly
from huaslim.models.tokenizer import Tokenizer
from huaslim.shortcuts.stress.model_under_test import examples_of


@dataclass(frozen=True)
class Pipeline:
    pipe: Any
    max_tokens: int
    windows: bool = False

    @classmethod
    def of(cls, model: Any, max_tokens: int | None, tokenizer: Any = None) -> "Pipeline":
        if not hasattr(model, "task"):
            if not (tokenizer or model.name_or_path):
                raise HuaslimError(
                    "this model has no tokenizer. Pass a transformers.pipeline with both."
                )
            limit = min(position_limit(model.config), 512)
            tokenizer = tokenizer or load_tokenizer(model.name_or_path, limit, model.config)
            with quietly() as transformers:
                model = transformers.pipeline(
                    "text-classification", model, tokenizer=tokenizer, device=model.device
                )
        limit = min(position_limit(model.model.config), model.tokenizer.model_max_length, 2**20)
        return cls(model, max_tokens or model._preprocess_params.get("max_length") or limit)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.wrap(self.pipe.tokenizer, self.max_tokens)

    def __call__(self, *fields: list[str]) -> list[dict[str, float]]:
        if len(fields) > 1:
            return self._scores([{"text": a, "text_pair": b} for a, b in zip(*fields, strict=True)])
        if not self.windows:
            return self._scores(fields[0])
        windows = self.tokenizer.windows(examples_of([(text,) for text in fields[0]], 1), [])
        tokens, pieces = windows.tokens, []
        for place, row in enumerate(windows.owners):
            starts, ends = (
                own[tokens.span(place)][tokens.in_text[tokens.span(place)]]
                for own in (tokens.starts, tokens.ends)
            )
            pieces.append(fields[0][row][starts[0] : ends[-1]] if len(ends) else "")
        scores = pd.DataFrame(self._scores(pieces))
        return [dict(zip(scores, row, strict=True)) for row in windows.mean(scores.to_numpy())]

    def _scores(self, inputs: list[Any]) -> list[dict[str, float]]:
        modes = {module: module.training for module in self.pipe.model.modules()}
        self.pipe.model.eval()
        try:
            found = self.pipe(inputs, top_k=None, truncation=True, max_length=self.max_tokens)
        finally:
            for module, mode in modes.items():
                module.training = mode
        return [{each["label"]: each["score"] for each in own} for own in found]
