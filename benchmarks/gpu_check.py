"""The GPU path against the CPU, then against the stock Trainer. It needs no network.

python -m benchmarks.gpu_check [mps|cpu]      (`cpu` rehearses it on a small model)
"""

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.stock_trainer import stock_trainer
from benchmarks.timing import best_seconds
from huaslim.core.arrays import normalise_rows
from huaslim.core.messages import HuaslimError, exit_on_error
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.data.examples import Examples
from huaslim.models.classifier import new_classifier
from huaslim.models.compute import Compute, choose_compute
from huaslim.models.inference import logits_and_attention
from huaslim.models.loss import Feed, Gradient
from huaslim.models.pretrained import load_tokenizer, quietly
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.tokens import Tokens
from huaslim.models.trainer import Trainer

_WORDS = [f"w{number}" for number in range(30_000)]


_SMALL = {"hidden_size": 96, "num_hidden_layers": 2, "intermediate_size": 96}
_NO_DROPOUT = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}


def random_encoder(folder: str, **shape: Any) -> None:
    """Random weights, by default in bert-base's shape."""
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_WORDS]
    transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(
        folder
    )
    transformers.BertModel(transformers.BertConfig(**shape)).save_pretrained(folder)


def random_rows(count: int) -> Examples:
    """About as long as MNLI's. The first word gives the label."""
    random = np.random.default_rng(0)
    labels = random.integers(3, size=count)
    texts = [
        " ".join([_WORDS[label], *(_WORDS[n] for n in random.integers(3, len(_WORDS), length))])
        for label, length in zip(labels, random.gamma(4, 9, count).astype(int), strict=True)
    ]
    return Examples(list(map(str, range(count))), (texts,), list(map(str, labels)))


def outputs(folder: str, tokens: Tokens, recipe: Recipe, compute: Compute) -> dict[str, np.ndarray]:
    model = new_classifier(folder, tokens.classes, recipe.objective.head, 0)
    logits, attention = logits_and_attention(model, tokens, compute)  # leaves dropout off
    feed = Feed(tokens, recipe, model.pad_id, compute.device)
    Gradient(model, feed, compute, torch.amp.GradScaler(enabled=False)).backward(
        np.arange(len(tokens))
    )
    gradient = torch.cat(
        [each.grad.flatten() for each in model.parameters() if each.grad is not None]
    )
    return {"logits": logits, "attention": attention, "gradient": gradient.cpu().numpy()}


def agree(what: str, values: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    error = np.linalg.norm(values - expected) / np.linalg.norm(expected)
    print(f"{what}: relative error {error:.1e}")
    if not error < tolerance:
        raise HuaslimError(f"that is past the tolerance of {tolerance}.")


def check_training(folder: str, tokens: Tokens, cpu: Compute, exact: Compute) -> None:
    """Whole runs, which a GPU replays from recorded graphs."""
    random_encoder(folder, **_SMALL, **_NO_DROPOUT)
    settings = TrainSettings(model=folder, epochs=2, batch_size=16, learning_rate=1e-3)
    random, attention = np.random.default_rng(0), normalise_rows(tokens.in_text, tokens.bounds)
    layer = Objective(head="pooler-layer", layer_start="first-token", attention_weight=10)
    recipes = {
        "an expert": Recipe(offsets=random.normal(size=(200, 3)), weights=random.random(200)),
        "an attention layer": Recipe(layer, attention=attention),
        "two heads": Recipe(
            Objective(attention_weight=9, attention_heads=(0, 2)), attention=attention
        ),
        "mixed rows": Recipe(Objective(mixing=0.5), minority=random.random(200) < 0.2),
    }
    for name, recipe in recipes.items():
        trainers = [Trainer(settings, compute, 0) for compute in (exact, cpu)]
        found, expected = [
            each.logits(each.train(tokens, recipe, name).classifier, tokens) for each in trainers
        ]
        agree(f"26 steps with {name}, {exact}, logits", found, expected, 1e-2)


def check_dropout(folder: str, tokens: Tokens, compute: Compute) -> None:
    """A resumed run needs the masks to follow the step's number, also in a replayed step."""
    trainer = Trainer(TrainSettings(model=folder, epochs=9, learning_rate=1e-30), compute, 0)
    with trainer.optimizing(trainer.untrained(tokens), tokens, Recipe()) as optimizer:
        rows = np.arange(len(tokens))
        losses = [float(optimizer.update(rows, step)[0]) for step in (1, 2, 3, 1, 2, 3)]
    agree("dropout, repeated", np.array(losses[3:]), np.array(losses[:3]), 1e-5)
    if len(set(losses[:3])) < 3:
        raise HuaslimError("different steps drew the same dropout masks.")


def check(device: str, folder: str) -> None:
    cpu, exact, mixed = (
        choose_compute(ComputeSettings.parse({"device": name, "precision": precision}))
        for name, precision in (("cpu", "fp32"), (device, "fp32"), (device, "auto"))
    )
    random_encoder(folder, **(_SMALL if device == "cpu" else {}))
    rows, pretrained = random_rows(320 if device == "cpu" else 9_600), load_tokenizer(folder, 128)
    tokens = Tokenizer.wrap(pretrained, 128).tokenize(rows, rows.classes)
    few = tokens.take(np.arange(16))
    for head in ("standard", "softmax-layer"):
        recipe = Recipe(
            Objective(head=head, attention_weight=10),
            attention=normalise_rows(few.in_text, few.bounds),
        )
        expected = outputs(folder, few, recipe, cpu)
        for compute, tolerance in ((exact, 1e-3), (mixed, 0.1)):
            for name, values in outputs(folder, few, recipe, compute).items():
                agree(f"{head} head, {compute}, {name}", values, expected[name], tolerance)
    check_training(str(Path(folder, "small")), tokens.take(np.arange(200)), cpu, exact)
    check_dropout(folder, few, mixed)

    ours, padded, dynamic = (new_classifier(folder, rows.classes, "standard", 0) for _ in range(3))
    trainer = Trainer(TrainSettings(model=folder, epochs=1, learning_rate=5e-5), mixed, 0)
    options = {"use_cpu": device == "cpu"} | (
        {mixed.precision: True} if mixed.precision != "fp32" else {}
    )
    seconds = best_seconds({"ours": partial(trainer.fit, ours, tokens, Recipe(), "ours")}, 2)
    for name, model in (("stock, padded to 128", padded), ("stock, dynamic padding", dynamic)):
        stock = stock_trainer(model.network, pretrained, rows, padded=model is padded, **options)
        seconds |= best_seconds({name: stock.train}, 2)
    for name, taken in seconds.items():
        print(f"{name}: {len(rows) / taken:,.0f} rows/s")


if __name__ == "__main__":
    with exit_on_error(), quietly(), tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1] if len(sys.argv) > 1 else "cuda", scratch)
