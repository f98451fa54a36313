from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import log_softmax, softmax
from toys import demo, labelled

from huaslim import HuaslimError
from huaslim.attention.human import HumanAttention
from huaslim.core.arrays import normalise_rows
from huaslim.core.settings import GazeSettings, MethodSettings
from huaslim.evaluation.attention_tables import SupervisedHeads, WordAttention, supervised_shares
from huaslim.findings.weights import neutral_weights
from huaslim.methods.baselines import minority
from huaslim.methods.bias_left import bias_left
from huaslim.methods.bias_models import out_of_fold_bias, overlap_features
from huaslim.methods.focal import focal_loss
from huaslim.methods.jtt import error_weights
from huaslim.methods.masking import matched_at_random
from huaslim.methods.method import TrainingInputs, teacher_output
from huaslim.methods.registry import METHODS, method_named
from huaslim.methods.stacey import selected_heads, top_heads
from huaslim.models.classifier import Output
from huaslim.models.loss import Feed, Gradient
from huaslim.models.trainer import Trainer


def inputs_on(rows, tokenizer, trainer=None):
    tokens = tokenizer.tokenize(rows, rows.classes)
    people = HumanAttention(rows, tokens, GazeSettings(readers=5))
    return TrainingInputs(
        rows, tokenizer, tokens, trainer or Trainer(None, None, 0), people, known_bias="second-text"
    )


def with_bias(inputs, bias):
    inputs.bias = inputs.known[out_of_fold_bias, False] = bias
    return inputs


@pytest.fixture(scope="module")
def inputs(tokenizer):
    random = np.random.default_rng(0)
    inputs = inputs_on(demo()["dev"].sample(400, 0), tokenizer)
    inputs.known[selected_heads, "both", 1] = (1,)
    tokens = inputs.tokens
    attention = normalise_rows(random.random(len(tokens.ids)) * tokens.in_text, tokens.bounds)
    inputs.known[teacher_output,] = random.normal(size=(400, 2)), attention
    return with_bias(inputs, log_softmax(random.normal(size=(400, 2)), axis=1))


def recipe(name, inputs, **changes):
    return METHODS[name].recipe(inputs, MethodSettings().changed(changes))


def differences(first, second):
    arrays = {
        name
        for name in (first.arrays | second.arrays).keys() - {"beta"}
        if not np.array_equal(getattr(first, name), getattr(second, name))
    }
    return arrays | {
        name for name, value in first.objective if value != getattr(second.objective, name)
    }


@pytest.mark.parametrize(
    ("name", "setting", "changed"),
    [
        ("no-lexical-bias", {"rank.association": "attention"}, {"targets"}),
        ("no-model-bias", {"rank.association": "lmi"}, {"targets"}),
        ("no-identification", {"rank.against_human": False}, {"targets"}),
        ("no-dynamic-temperature", {"distill.beta": "zero"}, {"targets"}),
        ("no-attention-layer", {"distill.attention_layer": False}, {"head"}),
        ("no-attention-loss", {"distill.attention_weight": 0}, {"attention_weight"}),
        ("shuffled-beta", {"distill.beta": "shuffled"}, {"targets"}),
        ("length-for-gaze", {"human.source": "length"}, {"targets", "attention"}),
        ("uniform-for-gaze", {"human.source": "uniform"}, {"targets", "attention"}),
    ],
)
def test_an_ablation_is_one_setting_and_changes_only_what_it_names(name, setting, changed, inputs):
    ablated = recipe(name, inputs)
    assert differences(ablated, recipe("huaslim", inputs)) == changed
    assert not differences(ablated, recipe("huaslim", inputs, **setting))


def test_beta_is_zeroed_or_moved_to_other_rows(inputs):
    def beta(name):
        dose = {"distill.lambda": 1, "distill.temperature": 1, "rank.top": 50}
        targets = recipe(name, inputs, **dose, **{"distill.teacher_output": "logits"}).targets
        return (np.diff(inputs.teacher_logits) / np.diff(np.log(targets))).ravel() - 1

    assert beta("no-dynamic-temperature") == pytest.approx(0, abs=1e-6)
    assert beta("huaslim").max() > 0.5
    assert np.sort(beta("shuffled-beta")) == pytest.approx(np.sort(beta("huaslim")), abs=1e-6)


def test_the_other_controls_change_only_what_they_name(inputs):
    assert differences(recipe("stacey-shuffled", inputs), recipe("stacey-heads", inputs)) == {
        "attention"
    }
    prior = recipe("prior", inputs)
    assert differences(prior, recipe("finetune", inputs)) == {"offsets"}
    assert np.exp(prior.offsets[7]) == pytest.approx(np.bincount(inputs.tokens.labels) / 400)


def test_the_baselines_use_the_bias_model(inputs):
    in_gold = np.exp(inputs.bias[np.arange(400), inputs.tokens.labels])
    assert recipe("reweight", inputs).weights == pytest.approx((1 - in_gold) / (1 - in_gold).mean())
    assert recipe("poe", inputs).offsets == pytest.approx(inputs.bias)


def test_balance_does_not_count_the_prior_twice(inputs):
    rows = replace(inputs.examples, labels=["b"] * 300 + ["a"] * 100)
    skewed = with_bias(inputs_on(rows, inputs.tokenizer), np.log(np.tile([0.25, 0.75], (400, 1))))
    assert softmax(recipe("poe", skewed, balance=True).offsets[0]) == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("name", [name for name in METHODS if name.startswith("mask-")])
def test_every_ranking_masks_as_many_occurrences_and_corrects_the_prior(name, inputs):
    tokens, made = inputs.tokens, recipe(name, inputs)
    masked = made.inputs.ids != tokens.ids
    assert masked.sum() == masked[tokens.in_text].sum() == round(0.05 * tokens.in_text.sum())
    in_part = set(tokens.ids[masked]) & set(tokens.ids[~masked & tokens.in_text])
    assert len(in_part) <= 1
    assert np.exp(made.offsets[0]) == pytest.approx(np.bincount(tokens.labels) / 400, abs=0.01)
    assert recipe(name, inputs, balance=True).offsets == pytest.approx(made.offsets)


def test_interpolls_minority_is_the_weak_models_errors():
    weak = np.log([[0.6, 0.2, 0.2], [0.6, 0.2, 0.2], [0.2, 0.4, 0.4], [0.2, 0.4, 0.4]])
    assert minority(weak, np.array([0, 1, 2, 0])).tolist() == [False, True, False, True]


def test_the_share_may_be_one_of_types(inputs):
    ids, text = inputs.tokens.ids, inputs.tokens.in_text
    wanted = int(np.ceil(0.05 * len(set(ids[text]))))
    for name in (name for name in METHODS if name.startswith("mask-")):
        made = recipe(name, inputs, **{"mask.of": "types"})
        masked = made.inputs.ids != ids
        assert made.offsets is None
        assert len(set(ids[masked])) == wanted
        assert text[masked].all()
        assert set(made.inputs.ids[masked]) == {inputs.tokenizer.mask_id}


def test_the_random_mask_is_matched_for_frequency():
    counts, chosen = np.arange(1_000, 0, -1), np.array([3, 500, 505, 990])
    drawn = np.sort(matched_at_random(chosen, counts, 0))
    assert (drawn // 10).tolist() == [0, 50, 50, 99]
    assert drawn.tolist() != chosen.tolist()


def test_overlap_features(tokenizer):
    table = np.eye(tokenizer.backend.get_vocab_size())
    rows = labelled([("the dog saw the garden.", "saw the garden"), ("the dog", "the good hotel")])
    expected = [[1, 1, 1, np.log(2), 1, 1, 1], [0, 0, 1 / 3, 0, 1 / 3, 0, 0]]
    assert overlap_features(rows, tokenizer, table) == pytest.approx(np.array(expected))


def test_head_selection():
    assert top_heads([0.1, 0.9, 0.8, 0.2, 0.7, 0.3, 0.1, 0.1]) == (1, 2, 4)
    assert top_heads([0.5, 0.6]) == (1,)


def test_following_a_shortcut_earns_nothing_under_neutral_weights():
    labels = np.array([0] * 180 + [1] * 20)
    weights = neutral_weights(np.log([[1.8, 0.2]] * 200), labels)
    follows = labels == 0
    assert weights @ follows == pytest.approx(0.5)


def test_a_misspelt_method_gets_a_hint():
    with pytest.raises(HuaslimError, match="Did you mean 'huaslim'"):
        method_named("huaslm")


def test_supervised_heads_are_set_beside_their_target_on_rows_that_have_one(tokenizer):
    rows = labelled([("the dog", "good"), ("a hotel", "bad")])
    tokens = tokenizer.tokenize(rows, [])  # <cls> the dog <sep> good <sep>, and likewise
    plain = np.array([0, 0.1, 0.1, 0, 0.8, 0] * 2)
    supervised = np.array([0, 0, 0.5, 0, 0.5, 0, 0, 1, 0, 0, 0, 0])
    target = np.array([0, 0, 1.0, 0, 0, 0] + [0] * 6)
    heads = {"own": SupervisedHeads([1], plain, supervised, target)}
    shares = supervised_shares(WordAttention(rows, tokens), heads)
    assert shares[["first text", "noun"]].to_numpy().tolist() == [[20, 10], [50, 50], [100, 100]]


def test_focal_loss_by_hand(inputs, compute):
    logits, targets = torch.tensor([[0.8, 0.2]] * 2).log(), torch.eye(2)
    losses = focal_loss(logits, targets, torch.tensor([0.5, 0.9]), 2)
    assert losses.tolist() == pytest.approx([-0.25 * np.log(0.8), -0.01 * np.log(0.2)])
    left = [
        bias_left(recipe(name, inputs, **{"focal.gamma": 1}), inputs.bias, inputs.tokens.labels)
        for name in ("focal", "reweight")
    ]
    assert left[0] == pytest.approx(left[1])

    def model(batch, _):
        return Output(torch.zeros(2, 2, requires_grad=True), [], None)

    made, rows = recipe("focal", inputs), np.array([3, 7])
    feed = Feed(inputs.tokens, made, 0, compute.device)
    loss = Gradient(model, feed, compute, torch.amp.GradScaler(enabled=False)).backward(rows)[0]
    in_gold = np.exp(inputs.bias[rows, inputs.tokens.labels[rows]])
    assert loss.item() == pytest.approx(np.log(2) * np.mean((1 - in_gold) ** 2))


def test_jtt_weights_by_hand():
    assert error_weights(np.array([True, False, False, False]), 5).tolist() == [2.5, 0.5, 0.5, 0.5]
