"""What a pretrained encoder takes words to mean, before it has seen any label."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.functional import normalize

from huaslim.core.errors import HuaslimError
from huaslim.core.messages import progress
from huaslim.core.ragged import Array
from huaslim.data.examples import Examples
from huaslim.models.batch import Padding, to_device
from huaslim.models.classifier import load_network
from huaslim.models.compute import Compute
from huaslim.models.inference import batches_by_length
from huaslim.tokens.pretrained import load_config, load_tokenizer
from huaslim.tokens.tokenizer import Tokenizer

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
        return Tokenizer.wrap(load_tokenizer(self._encoder, _MAX_TOKENS), _MAX_TOKENS)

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
