"""Rows as an encoder's tokens."""

from pathlib import Path
from typing import Any

from huaslim.tokens.pretrained import load_tokenizer
from huaslim.tokens.tokenizer import Tokenizer
from huaslim.tokens.tokens import Tokens
from huaslim.workflow.given import SPLITS, TRAIN
from huaslim.workflow.work import Files, Step, Work

_FOLDER = "encoders/{task}/{encoder}/tokens"

ENCODER = Step[tuple[str, int]]("encoder", parse=tuple)  # its name, and the most tokens
PRETRAINED_TOKENIZER = Step[Any](
    "pretrained tokenizer", lambda work: load_tokenizer(*work[ENCODER])
)
TOKENIZER = Step[Tokenizer](
    "tokenizer",
    lambda work: Tokenizer.wrap(work[PRETRAINED_TOKENIZER], work[ENCODER][1]),
    Files(
        f"{_FOLDER}/tokenizer.json",
        lambda _, path, tokenizer: tokenizer.save(path),
        lambda _, path: Tokenizer.load(path),
    ),
)
TOKENS = Step[Tokens](
    "training tokens",
    lambda work: work[TOKENIZER].tokenize(work[TRAIN], work[TRAIN].classes),
    Files(
        f"{_FOLDER}/train.parquet",
        lambda _, path, tokens: tokens.save(path),
        lambda _, path: Tokens.load(path),
    ),
)


def _split_tokens(work: Work) -> dict[str, Tokens]:
    tokenizer, classes = work[TOKENIZER], work[TRAIN].classes
    return {name: tokenizer.tokenize(rows, classes) for name, rows in work[SPLITS].items()}


def _save(_: Work, folder: Path, splits: dict[str, Tokens]) -> None:
    for name, tokens in splits.items():
        tokens.save(folder / f"{name}.parquet")


def _load(_: Work, folder: Path) -> dict[str, Tokens]:
    return {path.stem: Tokens.load(path) for path in sorted(folder.glob("[!.]*.parquet"))}


SPLIT_TOKENS = Step("other tokens", _split_tokens, Files(f"{_FOLDER}/splits", _save, _load))
