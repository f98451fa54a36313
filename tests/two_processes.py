"""Run alone or under torchrun, so that a test can compare the two."""

import os
import sys

import numpy as np
import torch
from toys import demo

from huaslim.attention.human import HumanAttention
from huaslim.core.settings import ComputeSettings, TrainSettings
from huaslim.models.classifier import new_classifier
from huaslim.models.compute import choose_compute
from huaslim.models.inference import logits_and_attention
from huaslim.models.loss import Feed, Gradient
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.trainer import Trainer


def gradients_and_predictions(encoder, accumulation):
    compute = choose_compute(
        ComputeSettings(device="cpu", precision="fp32", accumulation=accumulation)
    )
    rows = demo()["dev"].sample(161, 0)
    tokens = Tokenizer.wrap(load_tokenizer(encoder, 64), 64).tokenize(rows, rows.classes)
    recipe = Recipe(
        Objective(head="softmax-layer", attention_weight=5),
        weights=np.random.default_rng(0).random(len(rows)),
        attention=HumanAttention(rows, tokens).weights("highlights"),
    )
    model = new_classifier(encoder, rows.classes, "softmax-layer", 0)
    results = dict(
        zip(("logits", "attention"), logits_and_attention(model, tokens, compute), strict=True)
    )
    model.train()
    wrapped = compute.accelerator.prepare_model(model) if compute.accelerator else model
    step = Gradient(
        wrapped,
        Feed(tokens, recipe, model.pad_id, compute.device),
        compute,
        torch.amp.GradScaler(enabled=False),
    )
    for size in (7, 1):  # an uneven split, and one that leaves a process with no row
        model.zero_grad()
        results[f"loss of {size}"] = step.backward(np.arange(size)).numpy()
        gradients = [each.grad.flatten() for each in model.parameters() if each.grad is not None]
        results[f"gradient of {size}"] = torch.cat(gradients).numpy()
    trainer = Trainer(TrainSettings(model=encoder, epochs=1, learning_rate=1e-3), compute, 0)
    results["curve"] = np.array(
        [point["task_loss"] for point in trainer.train(tokens, recipe, "toy").curve]
    )
    if compute.processes > 1 and compute.is_main:
        np.savez(f"{sys.argv[2]}/{os.getpid()}.npz", **results)
    return results


if __name__ == "__main__":
    gradients_and_predictions(sys.argv[1], accumulation=2)
