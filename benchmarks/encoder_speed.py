"""`auto`'s pass against sentence-transformers: python -m benchmarks.encoder_speed FILE [ROWS]

Needs `pip install sentence-transformers`. Both read the first window of the same texts.
"""

import sys
from typing import Any

import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from benchmarks.timing import best_seconds
from huaslim.api.encoders import encoder_to_freeze
from huaslim.api.options import Options
from huaslim.core.settings import Layout
from huaslim.data.readers.reading import read
from huaslim.models.compute import choose_compute
from huaslim.models.frozen import FrozenEncoder
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.tokenizer import Tokenizer

_TOKENS = 128


def main(path: str, count: str = "500") -> None:
    rows, options = read(path, Layout()).examples.sample(int(count), 0), Options()
    compute = choose_compute(options.compute)
    name, vectors = encoder_to_freeze(options, compute), dict[str, Any]()
    tokenizer = Tokenizer.wrap(load_tokenizer(name, _TOKENS), _TOKENS)
    frozen, stock = FrozenEncoder(name, compute), SentenceTransformer(name, device="cpu")
    stock.max_seq_length = _TOKENS
    halved = SentenceTransformer(name, device="cpu").bfloat16()
    halved.max_seq_length = _TOKENS

    def ours() -> None:
        frozen.known.clear()
        vectors["huaslim"] = frozen(tokenizer.tokenize(rows, []))

    rivals = {
        "huaslim": ours,
        "encode": lambda: vectors.update({"encode": stock.encode(rows.texts[0])}),
        "encode in bf16": lambda: vectors.update({"encode in bf16": halved.encode(rows.texts[0])}),
    }
    seconds = best_seconds(rivals, 2)
    print(f"{name}, {len(rows):,} rows, {compute}")
    for rival, own in vectors.items():
        own = (own - own.mean(0)) / np.sqrt(own.var(0).sum())
        accuracy = cross_val_score(LogisticRegression(C=10, max_iter=500), own, rows.labels).mean()
        ratio = seconds[rival] / seconds["huaslim"]
        print(f"{rival}: {seconds[rival]:.1f} s ({ratio:.2f}x); under a linear head {accuracy:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
