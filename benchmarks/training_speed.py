"""Training and attention extraction beside Transformers.

python -m benchmarks.training_speed MNLI_FILE ENCODER ROWS [speed] [rate] [student] [attention]

The rows are those of the first batches of an epoch over the file, so they pad as a long run does.
The part `accuracy` trains both sides with three seeds, and scores them on the file's last rows.
"""

import sys
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.stock_trainer import stock_trainer
from benchmarks.timing import best_seconds
from huaslim.core.arrays import chunks, normalise_rows
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import read
from huaslim.models.classifier import Classifier, new_classifier
from huaslim.models.compute import choose_compute
from huaslim.models.inference import logits_and_attention, predict_logits
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.schedule import batches
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.trainer import Trainer

_RATE = 2e-4


def product_rate() -> float:
    """Float32 operations a second on large square matrices, at the machine's best."""
    left, right, out = torch.randn(3, 2_048, 2_048)
    best = best_seconds({"product": lambda: torch.mm(left, right, out=out)}, 20)
    return 2 * 2_048**3 / best["product"]


class Bench:
    def __init__(self, path: str, encoder: str, count: int) -> None:
        every = read(path, Layout()).examples
        self.unseen, every = every.take(range(-3_000, 0)), every.take(range(len(every) - 3_000))
        self.encoder, self.pretrained = encoder, load_tokenizer(encoder, 128)
        self.tokenizer = Tokenizer.wrap(self.pretrained, 128)
        self.settings = TrainSettings(model=encoder, epochs=1, learning_rate=_RATE)
        lengths = self.tokenizer.tokenize(every, every.classes).lengths
        first = np.concatenate(list(batches(lengths, self.settings, 0, 0)))[:count]
        self.rows = every.take(np.sort(first))  # in the file's order, not grouped by length
        self.tokens = self.tokenizer.tokenize(self.rows, self.rows.classes)
        self.fp32, self.auto = (
            choose_compute(ComputeSettings(precision=p)) for p in ("fp32", "auto")
        )
        self.computes = {compute.precision: compute for compute in (self.fp32, self.auto)}

    def model(self, head: Any = "standard", seed: int = 0) -> Classifier:
        return new_classifier(self.encoder, self.rows.classes, head, seed)

    def fit(self, compute: Any, model: Classifier, recipe: Recipe | None = None) -> Any:
        return partial(
            Trainer(self.settings, compute, 0).fit, model, self.tokens, recipe or Recipe(), "ours"
        )

    def stock(self, model: Classifier, *, padded: bool, seed: int = 0) -> Any:
        options = {"learning_rate": _RATE, "warmup_steps": 0.1, "weight_decay": 0.01}
        return stock_trainer(
            model.network, self.pretrained, self.rows, padded=padded, seed=seed, **options
        ).train

    def speed(self) -> None:
        rivals = {
            "stock, padded to 128": self.stock(self.model(), padded=True),
            "stock, dynamic padding": self.stock(self.model(), padded=False),
        } | {f"ours, {name}": self.fit(each, self.model()) for name, each in self.computes.items()}
        seconds = best_seconds(rivals, 1)
        padded, dynamic = list(seconds.values())[:2]
        for name, taken in seconds.items():
            print(
                f"{name}: {len(self.rows) / taken:,.1f} rows/s, "
                f"{padded / taken:.1f}x and {dynamic / taken:.1f}x"
            )

    def accuracy(self) -> None:
        unseen = self.tokenizer.tokenize(self.unseen, self.rows.classes)
        for seed in (1, 2, 3):
            ours, theirs = self.model(seed=seed), self.model(seed=seed)
            Trainer(self.settings, self.auto, seed).fit(ours, self.tokens, Recipe(), "ours")
            self.stock(theirs, padded=False, seed=seed)()
            for name, model in (("ours", ours), ("stock", theirs)):
                right = predict_logits(model, unseen, self.fp32).argmax(1) == unseen.labels
                print(f"accuracy on {len(unseen):,} rows, seed {seed}, {name}: {right.mean():.1%}")

    def rate(self) -> None:
        """Useful work: the matrix products on real tokens, less the last layer, which we skip."""
        model = self.model()
        size, wide = model.config.hidden_size, model.config.intermediate_size
        lengths = self.tokens.lengths
        layer = 2 * (4 * size**2 + 2 * size * wide) * lengths.sum() + 4 * size * (lengths**2).sum()
        layers = model.config.num_hidden_layers
        rivals = {name: self.fit(compute, model) for name, compute in self.computes.items()}
        before, seconds = product_rate(), best_seconds(rivals, 2)
        peak = max(before, product_rate())
        for name, taken in seconds.items():
            share = 3 * layer / taken / peak
            print(
                f"useful work, {name}: {share * (layers - 1):.0%} of {peak / 1e9:.0f} GFLOP/s, "
                f"or {share * layers:.0%} counting the last layer as a stock model computes it"
            )

    def student(self) -> None:
        soft = np.full((len(self.rows), len(self.rows.classes)), 1 / len(self.rows.classes))
        uniform = normalise_rows(self.tokens.in_text, self.tokens.bounds)
        recipe = Recipe(
            Objective(head="softmax-layer", attention_weight=1), soft, attention=uniform
        )
        whole = self.model()
        whole.every_token = True
        rivals = {
            "a student": self.fit(self.auto, self.model("softmax-layer"), recipe),
            "plain": self.fit(self.auto, self.model()),
            "plain with the whole last layer": self.fit(self.auto, whole),
        }
        seconds = best_seconds(rivals, 2)
        for name in list(rivals)[1:]:
            print(f"a student's step against {name}: {seconds['a student'] / seconds[name]:.2f}x")

    def attention(self) -> None:
        model, found = self.model().eval(), {}
        model.network.set_attn_implementation("eager")

        def stock() -> None:
            parts = []
            for rows in chunks(len(self.rows), 32):
                inputs = self.pretrained(
                    *self.rows.take(rows).texts, truncation=True, padding=True, return_tensors="pt"
                )
                with torch.no_grad():
                    last = model.network(**inputs, output_attentions=True).attentions[-1]
                parts.append(last[:, :, 0].mean(1)[inputs["attention_mask"].bool()].numpy())
            found["stock"] = normalise_rows(
                np.concatenate(parts) * self.tokens.in_text, self.tokens.bounds
            )

        def ours() -> None:
            tokens = self.tokenizer.tokenize(self.rows, self.rows.classes)
            found["ours"] = logits_and_attention(model, tokens, self.fp32)[1]

        seconds = best_seconds({"stock": stock, "ours": ours}, 3)
        gap = np.abs(found["stock"] - found["ours"]).max()
        print(
            f"attention in fp32: {seconds['stock'] / seconds['ours']:.1f}x, "
            f"largest difference {gap:.0e}"
        )


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    bench = Bench(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    print(f"{bench.encoder}, {len(bench.rows):,} rows, {bench.auto}")
    for part in sys.argv[4:] or ("speed", "rate", "student", "attention"):
        getattr(bench, part)()
