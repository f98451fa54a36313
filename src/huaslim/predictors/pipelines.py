"""A Transformers pipeline, or a model for one, called as its owner calls it."""

from typing import Any

import pandas as pd

from huaslim.core.messages import HuaslimError
from huaslim.data.examples import Examples
from huaslim.models.pretrained import load_tokenizer, position_limit, quietly
from huaslim.models.tokenizer import Tokenizer
from huaslim.predictors.functions import FunctionPredictor
from huaslim.predictors.networks import reach_of


class PipelinePredictor(FunctionPredictor):
    def __init__(
        self, name: str, model: Any, tokenizer: Any, max_tokens: int | None, windows: bool
    ) -> None:
        super().__init__(name, lambda *fields: self._classify(*fields))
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
        self.max_tokens = max_tokens or model._preprocess_params.get("max_length") or limit
        self.is_multi_label = model.model.config.problem_type == "multi_label_classification"
        self.labels = [*model.model.config.id2label.values()]
        self._pipe, self._windows = model, windows
        self._tokenizer = Tokenizer.wrap(model.tokenizer, self.max_tokens)

    def reach(self, examples: Examples) -> dict[int, list[int]]:
        return {} if self._windows else reach_of(self._tokenizer, examples)

    def _classify(self, *fields: list[str]) -> list[dict[str, float]]:
        if len(fields) > 1:
            return self._piped([{"text": a, "text_pair": b} for a, b in zip(*fields, strict=True)])
        if not self._windows:
            return self._piped(fields[0])
        windows = self._tokenizer.windows(Examples.of_texts(fields), [])
        tokens, pieces = windows.tokens, []
        for place, row in enumerate(windows.owners):
            starts, ends = (
                offsets[tokens.span(place)][tokens.in_text[tokens.span(place)]]
                for offsets in (tokens.starts, tokens.ends)
            )
            pieces.append(fields[0][row][starts[0] : ends[-1]] if len(ends) else "")
        scores = pd.DataFrame(self._piped(pieces))
        return [dict(zip(scores, row, strict=True)) for row in windows.mean(scores.to_numpy())]

    def _piped(self, inputs: list[Any]) -> list[dict[str, float]]:
        modes = {module: module.training for module in self._pipe.model.modules()}
        self._pipe.model.eval()
        try:
            found = self._pipe(inputs, top_k=None, truncation=True, max_length=self.max_tokens)
        finally:
            for module, mode in modes.items():
                module.training = mode
        return [{each["label"]: each["score"] for each in scores} for scores in found]
