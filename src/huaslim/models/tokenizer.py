"""An encoder's tokenizer, used through its Rust backend."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from huaslim.core.arrays import Array, bounds_of
from huaslim.core.files import read_json, write_json
from huaslim.core.messages import HuaslimError, progress
from huaslim.data.examples import Examples
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.tokens import SPECIAL, Tokens, Windows


@dataclass(frozen=True)
class Tokenizer:
    backend: tokenizers.Tokenizer
    max_tokens: int
    mask_id: int | None
    uses_types: bool  # whether Transformers would give the model token types

    @classmethod
    def wrap(cls, pretrained: Any, max_tokens: int) -> "Tokenizer":
        """From a Transformers tokenizer, which is left as it was."""
        backend = tokenizers.Tokenizer.from_str(pretrained.backend_tokenizer.to_str())
        if max_tokens < backend.num_special_tokens_to_add(True) + 2:
            raise HuaslimError(f"max_tokens is {max_tokens}, which leaves no room for text.")
        backend.no_padding()
        backend.enable_truncation(max_tokens, direction=pretrained.truncation_side)
        mask_id = pretrained.mask_token_id
        mask_id = pretrained.unk_token_id if mask_id is None else mask_id
        return cls(backend, max_tokens, mask_id, "token_type_ids" in pretrained.model_input_names)

    @classmethod
    def pretrained(cls, name: str, max_tokens: int) -> "Tokenizer":
        return cls.wrap(load_tokenizer(name, max_tokens), max_tokens)

    def save(self, path: Path) -> None:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        write_json(path, state | {"backend": self.backend.to_str()})

    @classmethod
    def load(cls, path: Path) -> "Tokenizer":
        stored = read_json(path)
        return cls(tokenizers.Tokenizer.from_str(stored.pop("backend")), **stored)

    @property
    def keeps_start(self) -> bool:
        return (self.backend.truncation or {}).get("direction") != "left"

    def names(self, ids: Iterable[int]) -> list[str]:
        """Tokens as readable text. A piece that continues a word starts with ##."""
        pieces = [self.backend.id_to_token(int(token)) or "?" for token in ids]
        if type(self.backend.model).__name__ == "WordPiece" or self.backend.decoder is None:
            return pieces
        texts = [self.backend.decoder.decode([piece]).strip() or piece for piece in pieces]
        starts_word = [piece[0] in "\u0120\u2581" or not piece[0].islower() for piece in pieces]
        return [
            text if starts else f"##{text}" for text, starts in zip(texts, starts_word, strict=True)
        ]

    @cached_property
    def _uncut(self) -> "Tokenizer":
        backend = tokenizers.Tokenizer.from_str(self.backend.to_str())
        backend.no_truncation()
        return replace(self, backend=backend)

    def windows(self, examples: Examples, classes: Sequence[str]) -> Windows:
        return Windows.of(self._uncut.tokenize(examples, classes), self.max_tokens)

    def tokenize(self, examples: Examples, classes: Sequence[str]) -> Tokens:
        parts = []
        with progress("tokenizing", len(examples)) as bar:
            for rows in _batches(examples):
                texts = [[field[row] for row in rows] for field in examples.texts]
                inputs = list(zip(*texts, strict=True)) if examples.paired else texts[0]
                parts.append(_arrays(self.backend.encode_batch(inputs)))
                bar.update(len(rows))
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        arrays["type_ids"] *= self.uses_types
        return Tokens(
            example_ids=np.array(examples.ids, dtype=object),
            labels=examples.label_ids(classes),
            bounds=bounds_of(arrays.pop("lengths")),
            classes=list(classes),
            rows=examples.checksum,
            **arrays,
        )


def _batches(examples: Examples) -> list[Array]:
    """Of about a megabyte each, since an encoding takes a hundred bytes for each token."""
    sizes = np.sum([list(map(len, field)) for field in examples.texts], axis=0, dtype=int)
    return np.split(np.arange(len(examples)), np.flatnonzero(np.diff(sizes.cumsum() >> 20)) + 1)


def _arrays(encodings: list[tokenizers.Encoding]) -> dict[str, Array]:
    def flat(name: str) -> Iterable[Any]:
        return chain.from_iterable(getattr(encoding, name) for encoding in encodings)

    offsets = np.fromiter(chain.from_iterable(flat("offsets")), np.int32)
    sides = (SPECIAL if field is None else field for field in flat("sequence_ids"))
    return {
        "lengths": np.array([len(encoding) for encoding in encodings], dtype=np.int64),
        "truncated": np.array([bool(encoding.overflowing) for encoding in encodings], dtype=bool),
        "ids": np.fromiter(flat("ids"), np.int32),
        "type_ids": np.fromiter(flat("type_ids"), np.int8),
        "fields": np.fromiter(sides, np.int8),
        "starts": offsets[::2],
        "ends": offsets[1::2],
    }


def truncation_warnings(tokens: Tokens, max_tokens: int) -> list[str]:
    if not (cut := int(tokens.truncated.sum())):
        return []
    return [
        f"{cut:,} of {len(tokens):,} rows ({cut / len(tokens):.1%}) are cut at {max_tokens} "
        "tokens, and the model never sees their ends; raise max_tokens to keep more"
    ]
