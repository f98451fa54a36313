import subprocess
import sys
from dataclasses import replace
from math import log
from pathlib import Path

import numpy as np
import pytest
import torch
from toys import ARCHITECTURES, demo, labelled
from two_processes import gradients_and_predictions

from huaslim import HuaslimError
from huaslim.attention.human import HumanAttention
from huaslim.core.settings import TrainSettings
from huaslim.models import checkpoints
from huaslim.models.classifier import Output, new_classifier
from huaslim.models.inference import attention_by_layer, predict_logits
from huaslim.models.loss import Feed, Gradient, interpolated
from huaslim.models.pretrained import load_tokenizer
from huaslim.models.recipe import Objective, Recipe
from huaslim.models.schedule import batches
from huaslim.models.tokenizer import Tokenizer
from huaslim.models.trainer import Trainer

ROWS = demo()["dev"].sample(96, 0)


@pytest.fixture
def tokens(tokenizer):
    return tokenizer.tokenize(ROWS, ROWS.classes)


@pytest.fixture
def trainer(encoder, compute):
    return Trainer(
        TrainSettings(model=encoder(), epochs=2, batch_size=16, learning_rate=0.01), compute, 0
    )


def weights_of(trained):
    return checkpoints.tensors_checksum(trained.classifier.state_dict())


def test_an_epoch_sees_each_row_once_in_batches_of_like_length():
    lengths = np.random.default_rng(0).integers(5, 100, 1_003)
    epoch = list(batches(lengths, TrainSettings(model="any", epochs=1, batch_size=10), 0, 0))
    assert sorted(np.concatenate(epoch)) == list(range(1_003))
    assert sum(lengths[rows].max() * len(rows) for rows in epoch) < 1.05 * lengths.sum()


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (Recipe(), -(log(0.8) + log(0.2)) / 2),
        (
            Recipe(weights=np.array([0.5, 1.5])),
            -(0.25 * log(0.8) + 0.75 * log(0.2)),
        ),
        (Recipe(offsets=np.log([[0.5, 0.5], [0.2, 0.8]])), -(log(0.8) + log(0.5)) / 2),
        (Recipe(targets=np.array([[0.5, 0.5], [1, 0]])), -(1.5 * log(0.8) + 0.5 * log(0.2)) / 2),
    ],
    ids=["plain", "re-weighting", "product of experts", "soft targets"],
)
def test_a_batchs_loss_by_hand(recipe, expected, tokens, compute):
    def model(batch, _):
        return Output(torch.tensor([[0.8, 0.2]] * 2, requires_grad=True).log(), [], None)

    two = replace(tokens.take(np.arange(2)), labels=np.array([0, 1]))
    step = Gradient(
        model, Feed(two, recipe, 0, compute.device), compute, torch.amp.GradScaler(enabled=False)
    )
    assert step.backward(np.arange(2)).tolist() == pytest.approx([expected, 0])


@pytest.mark.parametrize(
    "objective",
    [
        Objective(head="softmax-layer", attention_weight=300),
        Objective(attention_weight=300),
        Objective(attention_loss="summed-squared", attention_weight=8, attention_heads=(1,)),
        Objective(head="sigmoid-layer", attention_loss="summed-squared", attention_weight=11.2),
        Objective(attention_loss="kl", attention_weight=0.08),
    ],
    ids=["huaslim", "huaslim without its layer", "existing heads", "extra layer", "pruthi"],
)
def test_each_attention_loss_moves_attention_to_its_target(objective, trainer, tokens):
    target = HumanAttention(ROWS, tokens).weights("highlights")

    def share_on_target(weight):
        recipe = Recipe(objective.changed({"attention_weight": weight}), attention=target)
        model = trainer.train(tokens, recipe, "toy").classifier
        return attention_by_layer(model, tokens, trainer.compute)[target > 0, -1].sum() / len(
            tokens
        )

    assert share_on_target(objective.attention_weight) > share_on_target(0) + 0.05


def test_interpolation_by_hand():
    logits = torch.tensor([[4.0, 0], [1, 1], [0, 8], [9, 9]])
    assert interpolated(logits, torch.tensor([0.25, 0])).tolist() == [[3, 2], [1, 1]]


def test_a_majority_row_is_mixed_with_a_minority_row_of_its_class(tokens, compute):
    rows = np.arange(len(tokens))
    minority = (rows % 5 == 0) & (tokens.labels == 0)  # the other class has none
    feed = Feed(tokens, Recipe(Objective(mixing=0.5), minority=minority), 0, compute.device)
    partners, ratios = feed.partners(rows)
    mixed = ~minority & (tokens.labels == 0)
    assert minority[partners[mixed]].all()
    assert ((ratios > 0) == mixed).all()
    assert 0.4 < ratios.max() < 0.5
    assert feed.partners(rows[::-1])[1][::-1].tolist() != ratios.tolist()
    part = feed.tensors(rows, rows[3:6])
    assert part["ratios"].tolist() == pytest.approx(ratios[3:6])
    assert part["mask"].sum(1).tolist() == tokens.lengths[[3, 4, 5, *partners[3:6]]].tolist()


def test_partners_are_read_in_pieces_with_the_same_gradient_and_less_padding(
    trainer, tokens, compute
):
    rows = np.argsort(tokens.lengths)[:16]
    recipe = Recipe(Objective(mixing=0.5), minority=np.arange(len(tokens)) % 3 == 0)

    def gradient_and_cells(speedups):
        own = replace(compute, settings=compute.settings.changed({"speedups": speedups}))
        model, cells = trainer.untrained(tokens).on(own).eval(), []
        model.register_forward_pre_hook(lambda _, given: cells.append(given[0].ids.numel()))
        feed = Feed(tokens, recipe, model.pad_id, own.device)
        Gradient(model, feed, own, torch.amp.GradScaler(enabled=False)).backward(rows)
        return model.network.get_input_embeddings().weight.grad, sum(cells)

    (whole, every), (pieced, fewer) = map(gradient_and_cells, (False, True))
    assert (pieced - whole).norm() < 1e-4 * whole.norm()
    assert fewer < 0.9 * every


def test_a_wider_batch_has_the_same_loss(trainer, tokens, compute):
    recipe = Recipe(Objective(attention_weight=1), attention=np.ones(len(tokens.ids)) / 20)
    model, rows = trainer.untrained(tokens).on(compute).eval(), np.argsort(tokens.lengths)[:4]
    feeds = [Feed(tokens, recipe, model.pad_id, compute.device, step) for step in (1, 512)]
    assert feeds[1].tensors(rows, np.arange(4))["ids"].shape[1] == tokens.lengths.max()
    scaler = torch.amp.GradScaler(enabled=False)
    tight, wide = (Gradient(model, feed, compute, scaler).backward(rows) for feed in feeds)
    assert wide.tolist() == pytest.approx(tight.tolist(), rel=1e-5)


@pytest.mark.parametrize("head", ["softmax-layer", "pooler-layer"])
def test_the_attention_layer_can_start_at_the_first_token(head, trainer, tokens):
    idle = replace(
        trainer, settings=trainer.settings.changed({"max_steps": 1, "learning_rate": 1e-9})
    )

    def on_first(start):
        model = idle.train(
            tokens, Recipe(Objective(head=head, layer_start=start)), "toy"
        ).classifier
        return attention_by_layer(model, tokens, trainer.compute)[tokens.bounds[:-1], -1].mean()

    assert on_first("random") < 0.1
    assert on_first("first-token") > 0.8


def test_length_groups_can_be_turned_off():
    lengths = np.random.default_rng(0).integers(5, 100, 1_000)
    settings = TrainSettings(model="any", epochs=1, batch_size=10)
    epoch = list(batches(lengths, settings, 0, 0, grouped=False))
    assert sorted(np.concatenate(epoch)) == list(range(1_000))
    assert sum(lengths[rows].max() * len(rows) for rows in epoch) > 1.5 * lengths.sum()


def test_a_batch_of_light_rows_stays_light(tokens, compute):
    def model(batch, _):
        return Output(torch.zeros(2, 2, requires_grad=True), [], None)

    recipe = Recipe(weights=np.array([0.1, 0.1, 1.9, 1.9]))
    step = Gradient(
        model, Feed(tokens, recipe, 0, compute.device), compute, torch.amp.GradScaler(enabled=False)
    )
    light, heavy = (step.backward(np.array(rows))[0].item() for rows in ([0, 1], [2, 3]))
    assert (light, heavy) == pytest.approx((0.1 * log(2), 1.9 * log(2)))


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert"])
@pytest.mark.parametrize("head", ["standard", "softmax-layer"])
def test_plain_transformers_code_trains_to_the_same_weights(architecture, head, encoder, compute):
    name = encoder(architecture, dropout=0.0)
    tokens = Tokenizer.wrap(load_tokenizer(name, 128), 128).tokenize(ROWS, ROWS.classes)
    target = HumanAttention(ROWS, tokens).weights("highlights")
    recipe = Recipe(Objective(head=head, attention_weight=10), attention=target)
    settings = TrainSettings(model=name, epochs=2, learning_rate=0.002, weight_decay=0.5)
    plain = replace(compute, settings=compute.settings.changed({"speedups": False}))
    fast, slow = (
        Trainer(settings, each, 0).train(tokens, recipe, "toy") for each in (compute, plain)
    )
    assert (fast.classifier.own_pass, slow.classifier.own_pass) == (True, False)
    start = new_classifier(name, tokens.classes, head, 0)
    logits, expected, untrained = (
        predict_logits(model, tokens, plain) for model in (fast.classifier, slow.classifier, start)
    )
    assert logits == pytest.approx(expected, abs=1e-3)
    assert logits != pytest.approx(untrained, abs=0.05)
    ours, theirs = (each.classifier.network.get_input_embeddings().weight for each in (fast, slow))
    assert torch.allclose(ours, theirs, atol=2e-4)  # the unseen words have decayed too


def with_frozen_layers(count, name, compute):
    tokens = Tokenizer.wrap(load_tokenizer(name, 128), 128).tokenize(ROWS, ROWS.classes)
    trainer = Trainer(TrainSettings(model=name, max_steps=2, frozen_layers=count), compute, 0)
    return trainer.untrained(tokens), trainer.train(tokens, Recipe(), "toy").classifier


@pytest.mark.parametrize("architecture", [each for each in ARCHITECTURES if each != "albert"])
def test_frozen_layers_and_the_embeddings_stay_as_they_were(architecture, encoder, compute):
    before, after = (
        model.network.base_model.state_dict()
        for model in with_frozen_layers(1, encoder(architecture), compute)
    )
    moved = [name for name in before if not torch.equal(before[name], after[name])]
    assert not [name for name in moved if name.startswith("embeddings.") or ".0." in name]
    assert [name for name in moved if ".1." in name]


@pytest.mark.parametrize(
    ("architecture", "count", "cause"), [("bert", 3, "has 2 layers"), ("albert", 1, "share")]
)
def test_layers_that_cannot_be_frozen_are_an_error(architecture, count, cause, encoder, compute):
    with pytest.raises(HuaslimError, match=cause):
        with_frozen_layers(count, encoder(architecture), compute)


def test_the_seed_decides_the_weights(trainer, tokens):
    first, again, other = (
        weights_of(replace(trainer, seed=seed).train(tokens, Recipe(), "toy")) for seed in (0, 0, 1)
    )
    assert first == again != other


@pytest.fixture
def interrupted(trainer, tokens, tmp_path, monkeypatch):
    settings = trainer.compute.settings.changed({"checkpoint_seconds": 0})
    trainer = replace(
        trainer, checkpoints=tmp_path, compute=replace(trainer.compute, settings=settings)
    )
    save = checkpoints.save_checkpoint

    def save_then_stop(path, model, optimizer, progress):
        save(path, model, optimizer, progress)
        if progress.step == 7:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoints, "save_checkpoint", save_then_stop)
        trainer.train(tokens, Recipe(), "toy")
    return trainer


def test_a_resumed_run_ends_like_an_unbroken_one(interrupted, trainer, tokens, capsys):
    unbroken = trainer.train(tokens, Recipe(), "toy")
    for step in (7, 12):  # the second time it has finished already
        resumed = interrupted.train(tokens, Recipe(), "toy")
        assert f"Resuming from step {step} of 12" in capsys.readouterr().err
        assert (weights_of(resumed), resumed.curve) == (weights_of(unbroken), unbroken.curve)


def test_a_checkpoint_of_other_data_settings_or_code_is_not_used(
    interrupted, tokens, capsys, monkeypatch
):
    interrupted.train(replace(tokens, labels=1 - tokens.labels), Recipe(), "toy")
    interrupted.train(tokens, Recipe(weights=np.ones(len(tokens))), "toy")
    replace(interrupted, settings=interrupted.settings.changed({"warmup": 0.5})).train(
        tokens, Recipe(), "toy"
    )
    monkeypatch.setattr("huaslim.models.trainer.code_checksum", lambda *_: "edited")
    interrupted.train(tokens, Recipe(), "toy")
    assert "Resuming" not in capsys.readouterr().err


@pytest.mark.parametrize("damage", [lambda raw: raw[:-99], lambda raw: raw[:-4] + b"oops"])
def test_a_damaged_checkpoint_is_an_error(interrupted, tokens, damage):
    (path,) = interrupted.checkpoints.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(HuaslimError, match="is damaged"):
        interrupted.train(tokens, Recipe(), "toy")


def test_a_loss_that_turns_nan_is_an_error(trainer, tokens):
    with pytest.raises(HuaslimError, match=r"NaN.*learning rate"):
        trainer.train(tokens, Recipe(offsets=np.full((len(tokens), 2), np.nan)), "toy")


def test_splitting_a_batch_changes_no_gradient(encoder, tmp_path):
    name = encoder(dropout=0.0)
    whole, accumulated = (gradients_and_predictions(name, parts) for parts in (1, 3))
    script = Path(__file__).with_name("two_processes.py")
    launch = [
        "-m",
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        "--master_port=29641",
    ]
    subprocess.run([sys.executable, *launch, script, name, tmp_path], check=True, timeout=240)
    (written,) = tmp_path.iterdir()
    for other in (accumulated, np.load(written)):
        for key, values in whole.items():
            assert np.abs(values).max() > 0
            assert other[key] == pytest.approx(values, abs=2e-4 if key == "curve" else 2e-5), key


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("head", ["standard", "softmax-layer"])
def test_a_head_starts_at_the_class_prior(architecture, head, encoder, compute):
    rows = labelled(["good"] * 10, ["a"] * 8 + ["b"] * 2)
    tokenizer = Tokenizer.wrap(load_tokenizer(encoder(architecture), 16), 16)
    tokens = tokenizer.tokenize(rows, ["a", "b"])
    trainer = Trainer(TrainSettings(model=encoder(architecture)), compute, 0)
    plain, even, with_prior = (
        trainer.logits(trainer._starting(tokens, Recipe(Objective(head=head), offsets=own)), tokens)
        for own in (None, np.zeros((10, 2)), np.log([[0.8, 0.2]] * 10))
    )
    assert even == pytest.approx(plain, abs=1e-5)
    assert np.diff(with_prior - plain)[0] == pytest.approx(np.log(9 / 3), abs=1e-4)
