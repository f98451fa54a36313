"""A frozen encoder's vectors of texts and phrases, each computed once."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from huaslim.core.arrays import Array
from huaslim.core.files import digest
from huaslim.core.messages import HuaslimError
from huaslim.data.examples import Examples
from huaslim.models import forward_pass
from huaslim.models.classifier import Classifier
from huaslim.models.compute import Compute
from huaslim.models.frozen import mean_pooled
from huaslim.models.inference import KEY_BYTES, first_token_states, once_each
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens

_PHRASE_TOKENS = 32


@dataclass
class VectorStore:
    """The vector of each window that an encoder has read, under a checksum of its tokens."""

    by_encoder: dict[str, dict[bytes, Array]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        arrays: dict[str, Array] = {}
        for encoder, known in self.by_encoder.items():
            keys = np.frombuffer(b"".join(known), np.uint8).reshape(len(known), KEY_BYTES)
            arrays |= {f"{encoder} keys": keys, encoder: np.array(list(known.values()))}
        save_file(arrays, path)

    @classmethod
    def load(cls, *paths: Path) -> "VectorStore":
        """It only saves time, so a file that is missing or damaged is passed over."""
        store = cls()
        for path in dict.fromkeys(paths):
            with suppress(OSError, SafetensorError):
                arrays = load_file(path)
                for name in (name for name in arrays if f"{name} keys" in arrays):
                    known = zip(map(bytes, arrays[f"{name} keys"]), arrays[name], strict=True)
                    store.by_encoder.setdefault(name, {}).update(known)
        return store


@dataclass(frozen=True)
class FrozenEncoder:
    """What a mean-pooled model's head is given: [rows, hidden]. It reads each window once."""

    model: Classifier
    tokenizer: Tokenizer
    compute: Compute
    store: VectorStore

    @classmethod
    def load(
        cls, name: str, max_tokens: int, compute: Compute, store: VectorStore
    ) -> "FrozenEncoder":
        tokenizer = Tokenizer.pretrained(name, max_tokens)
        return cls(mean_pooled(name, ["a", "b"]), tokenizer, compute, store)

    @cached_property
    def known(self) -> dict[bytes, Array]:
        """Shared by every model with the same weights under its head."""
        weights = self.model.network.base_model.named_parameters()
        arrays = (each.detach().cpu().numpy() for name, each in weights if "pooler" not in name)
        return self.store.by_encoder.setdefault(digest(self.compute.precision, *arrays), {})

    def __call__(self, examples: Examples, most: int | None = None) -> Array:
        """Of a long text, only `most` windows are read."""
        windows = self.tokenizer.windows(examples, [])
        windows = windows.at_most(most) if most else windows
        return windows.mean(self.of_tokens(windows.tokens))

    def of_tokens(self, tokens: Tokens) -> Array:
        read = partial(first_token_states, self.model, compute=self.compute)
        return once_each(tokens, read, self.known)

    @torch.no_grad()
    def logits(self, examples: Examples) -> Array:
        """The head is linear, so it may be given the mean of the windows."""
        states = torch.from_numpy(self(examples)).to(self.compute.device, torch.float32)
        network = self.model.on(self.compute).eval().network
        return forward_pass.classify(network, states[:, None]).cpu().double().numpy()


class Embedder:
    """Vectors of words and phrases. The encoder is loaded at the first call."""

    def __init__(self, name: str, compute: Compute, store: VectorStore | None = None) -> None:
        self._name = name
        self._compute = compute
        self._store = store or VectorStore()

    @cached_property
    def _encoder(self) -> FrozenEncoder:
        try:
            return FrozenEncoder.load(self._name, _PHRASE_TOKENS, self._compute, self._store)
        except HuaslimError as error:
            raise HuaslimError(
                f"{error} The finder needs it; --finder-model or finder.encoder names another."
            ) from error

    def __call__(self, phrases: Sequence[str]) -> Array:
        return self._encoder(Examples.of_texts((list(phrases),)))
