"""Whether the prefix that e5's card asks for helps a linear head: ... e5_prefix FILE [FILE ...]

Balanced accuracy by five-fold cross-validation on 2,000 of each file's rows.
"""

import sys
from dataclasses import replace

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from huaslim.core.settings import ComputeSettings, Layout
from huaslim.data.readers.reading import read
from huaslim.models.compute import choose_compute
from huaslim.models.frozen import FrozenEncoder
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.tokenizer import Tokenizer

ENCODER = "intfloat/e5-small-v2"

if __name__ == "__main__":
    encode = FrozenEncoder(ENCODER, choose_compute(ComputeSettings()))
    tokenizer = Tokenizer.wrap(load_tokenizer(ENCODER, 128), 128)
    head = make_pipeline(
        StandardScaler(), LogisticRegression(C=0.01, class_weight="balanced", max_iter=500)
    )
    for path in sys.argv[1:]:
        rows = read(path, Layout()).examples.sample(2_000, 0)
        for prefix in ("", "query: "):
            prefixed = replace(rows, texts=([prefix + text for text in rows.texts[0]],))
            vectors = encode(tokenizer.tokenize(prefixed, []))
            scores = cross_val_score(head, vectors, rows.labels, scoring="balanced_accuracy")
            print(f"{path} {prefix!r}: {100 * scores.mean():.1f}")
