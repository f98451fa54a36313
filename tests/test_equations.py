"""Each equation against numbers worked by hand."""

from math import log
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from toys import labelled

from huaslim.attention.degree import (
    TokenMass,
    degree_table,
    degrees,
    example_beta,
    local_mutual_information,
    min_max,
    shortcut_degree,
    top_degrees,
    z_scores,
)
from huaslim.core.settings import MethodSettings, RankSettings, TrainSettings
from huaslim.data.scores import by_bias
from huaslim.methods.baselines import confidence_targets
from huaslim.methods.huaslim import HUASLIM, mixed_targets, soft_targets
from huaslim.methods.linear import bias_conflicting
from huaslim.models import loss as losses
from huaslim.models.classifier import AttentionLayer
from huaslim.models.schedule import learning_rate


def test_eq_1_almi():
    scores = local_mutual_information(np.array([[3.0, 1.0], [0.0, 4.0]]))
    expected = [[3 / 8 * log(2), 1 / 8 * log(0.4)], [0, 1 / 2 * log(1.6)]]
    assert scores == pytest.approx(np.array(expected))


@given(arrays(float, (5, 3), elements=st.integers(0, 50).map(float)))
def test_almi_sums_to_a_mutual_information(mass):
    assert -1e-9 <= local_mutual_information(mass).sum() <= log(3) + 1e-9


def test_attention_is_summed_by_token_and_label(tokenizer):
    tokens = tokenizer.tokenize(labelled(["dog dog good", "good"], ["x", "y"]), ["x", "y"])
    attention = np.array([9, 0.5, 0.2, 0.3, 9, 9, 1, 9])  # the 9s are on special tokens
    mass = TokenMass.of(tokens, attention, attention)
    assert tokenizer.names(mass.ids) == ["dog", "good"]
    assert mass.counts.tolist() == [[2, 0], [1, 1]]
    assert mass.neural == pytest.approx(np.array([[0.7, 0], [0.3, 1]]))


def test_eq_2_and_the_degree():
    assert min_max(np.array([-1.0, 0.0, 3.0])).tolist() == [0, 0.25, 1]
    degree = shortcut_degree(np.array([0.8, 0.5, 0.0]), np.array([0.2, 1.0, 0.3]))
    assert degree == pytest.approx([0.75, -1, -np.inf])


def test_only_frequent_and_positive_candidates_are_ranked():
    counts = np.array([[9.0, 1], [6, 2], [3, 0], [2, 17]])
    mass = TokenMass(np.arange(4), counts, counts, counts + 1)
    loose = RankSettings(min_z=None)
    assert np.isfinite(degrees(mass, loose)).T.tolist() == [[1, 1, 0, 0], [0, 0, 0, 1]]
    first = degrees(mass, loose.changed({"candidates": 1}))
    assert np.isfinite(first)[:, 0].tolist() == [1, 0, 0, 0]
    assert np.isfinite(degrees(mass, RankSettings(candidates=None))).all()
    # 9 of 10 at even odds is 4 / sqrt(2.5) standard errors, and 17 of 19 is 7.5 / sqrt(4.75).
    assert z_scores(counts)[[0, 3], [0, 1]] == pytest.approx([2.530, 3.441], abs=1e-3)
    assert np.isfinite(degrees(mass, RankSettings())).T.tolist() == [[0, 0, 0, 0], [0, 0, 0, 1]]


def test_a_token_that_people_find_opposed_to_the_label_is_not_ranked():
    neural, human = np.array([[9.0, 1], [6, 4], [5, 15]]), np.array([[9.0, 1], [4, 6], [7, 13]])
    mass = TokenMass(np.arange(3), neural, neural, human)
    assert np.isfinite(degrees(mass, RankSettings(min_z=None)))[:, 0].tolist() == [1, 0, 0]
    alone = degrees(mass, RankSettings(against_human=False, min_z=None))
    assert np.isfinite(alone)[:, 0].tolist() == [1, 1, 0]


def test_the_degree_is_the_difference_of_the_two_lists():
    neural, human = np.array([[40.0, 10], [10, 40]]), np.array([[30.0, 20], [20, 30]])
    found = degrees(TokenMass(np.arange(2), neural, neural, human), RankSettings())
    by_hand = 0.4 * np.log(0.8 / 0.5) - 0.3 * np.log(0.6 / 0.5)
    assert found == pytest.approx(np.array([[by_hand, -np.inf], [-np.inf, by_hand]]))


def with_a_sink(parked):
    """Three give-aways of the first label, two common words, and the full stop, which draws
    `parked` of that label's attention away from the common words."""
    counts = np.array([[100.0, 0], [80, 0], [60, 0], [4_500, 4_750], [4_500, 4_750], [760, 500]])
    neural = counts.copy()
    neural[:, 0] += [50, 30, 10, -45 - parked / 2, -45 - parked / 2, parked]
    return TokenMass(np.arange(6), counts, neural, counts)


@pytest.mark.parametrize("min_z", [3, 7.5], ids=["the sink is ranked", "the filter hides it"])
def test_a_token_that_draws_the_attention_changes_neither_the_order_nor_the_scale(min_z):
    def weights(parked, degree):
        settings = RankSettings(min_z=min_z, degree=degree)
        return top_degrees(degrees(with_a_sink(parked), settings), settings)[:3, 0]

    for parked in (1_000, 8_000):
        assert weights(parked, "difference") == pytest.approx(
            [1, 0.6, 0.2] if min_z == 3 else [1, 1, 1 / 3]
        )
    assert weights(0, "ratio").argmax() == 0
    assert weights(8_000, "ratio").argmax() == 2  # by the paper's letter the order is reversed


def test_the_top_degrees_of_all_labels_share_one_scale():
    degree = np.array([[9, -np.inf], [0.8, 0.2], [0.4, -0.6], [0.1, -np.inf]])
    assert top_degrees(degree, RankSettings(top=3)) == pytest.approx(
        np.array([[1, 0], [1, 0.25], [0.5, 0], [0, 0]])
    )
    literal = RankSettings(top=3, by_label=False, degree="ratio")
    assert top_degrees(degree, literal)[:, 1] == pytest.approx([1, 0.4 / 8.6, 0, 0])


def test_beta_sums_the_gold_labels_degrees(tokenizer):
    tokens = tokenizer.tokenize(labelled(["dog dog good", "dog good"], ["x", "y"]), ["x", "y"])
    neural = np.array([[4.0, 1.0], [2.0, 8.0]])
    mass = TokenMass(
        TokenMass.of(tokens, tokens.in_text, tokens.in_text).ids, neural * 9, neural, neural
    )
    settings = RankSettings(association="attention", against_human=False)
    table = degree_table(mass, settings, tokenizer, tokens.classes)
    assert example_beta(tokens, table, settings).tolist() == [1 + 1 + 0.5, 0.25 + 1]


def test_eq_3_dynamic_temperature():
    soft = soft_targets(np.log([[9.0, 1.0], [9.0, 1.0]]), 1.0, np.array([0.0, 1.0]))
    assert soft == pytest.approx(np.array([[0.9, 0.1], [0.75, 0.25]]))


@pytest.mark.parametrize(
    ("output", "first"), [("probabilities", 1 / (1 + np.exp(-0.8 / 2))), ("logits", 0.75)]
)
def test_eq_3_tempers_either_output_of_the_teacher(output, first):
    inputs = SimpleNamespace(
        teacher_logits=np.log([[9.0, 1.0]]),
        tokens=SimpleNamespace(labels=np.array([0])),
        beta=lambda *_: np.ones(1),
        people=SimpleNamespace(weights=lambda _: None),
    )
    settings = MethodSettings().changed({"distill.teacher_output": output, "distill.lambda": 1})
    assert HUASLIM.build(inputs, settings).targets[0, 0] == pytest.approx(first)


def test_accuracy_with_and_against_the_bias():
    bias = np.log([[0.9, 0.1], [0.6, 0.4], [0.6, 0.4], [0.9, 0.1], [0.6, 0.4]])  # a skewed prior
    labels = np.array([0, 0, 0, 1, 1])
    conflicting = bias_conflicting(bias, labels)
    assert conflicting.tolist() == [False, True, True, True, False]
    found = by_bias(np.array([1.0, 1, 0, 0, 1]), labels, conflicting)
    assert [rows.mean() for rows in found.values()] == pytest.approx([(0.5 + 0) / 2, 1])


@pytest.mark.parametrize(("sigmoid", "expected"), [(False, [0.75, 0.25, 0]), (True, [0.6, 0.4, 0])])
def test_eq_4_to_6_attention_layer(sigmoid, expected):
    layer = AttentionLayer(1, 1, sigmoid=sigmoid)
    for name, parameter in layer.named_parameters():
        parameter.data.fill_(0 if "bias" in name else 2 * log(3) if "score" in name else 1)
    first = np.arctanh(0.5)  # so the scores are ln 3 and 0
    logits, weights = layer(
        torch.tensor([[[first], [0.0], [5.0]]]).float(), torch.tensor([[True, True, False]])
    )
    assert weights[0].tolist() == pytest.approx(expected)
    assert logits.item() == pytest.approx(expected[0] * first)


def test_eq_7_distillation():
    targets = mixed_targets(np.array([1]), np.array([[0.75, 0.25]]), 0.8)
    loss = losses.soft_cross_entropy(torch.tensor([[0.2, 0.8]]).log(), torch.tensor(targets))
    assert loss.item() == pytest.approx(-0.2 * log(0.8) - 0.8 * (0.75 * log(0.2) + 0.25 * log(0.8)))


def test_attention_losses():
    heads = torch.tensor([[[0.5, 0.5, 0.7], [0.9, 0.1, 0.7]]])  # the last token is padding
    target, mask = torch.tensor([[1.0, 0.0, 0.0]]), torch.tensor([[True, True, False]])
    assert losses.mean_squared(heads[:, :1], target, mask).item() == pytest.approx(0.25)  # Eq. 8
    assert losses.summed_squared(heads, target, mask).item() == pytest.approx((0.5 + 0.02) / 2)
    expected = log(1 / 0.7) + 1e-4 * log(1e-4 / 0.3)
    assert losses.kl_divergence(heads, target, mask).item() == pytest.approx(expected, abs=1e-6)


def test_confidence_regularisation():
    targets = confidence_targets(np.log([[9.0, 1.0]] * 3), np.array([0, 0.5, 1]))
    assert targets[:, 0] == pytest.approx([0.9, 0.75, 0.5])


def test_the_learning_rate_warms_up_and_decays():
    settings = TrainSettings(model="any", learning_rate=0.4, warmup=1 / 3)
    rates = [learning_rate(step, 6, settings) for step in range(6)]
    assert rates == pytest.approx([0.2, 0.4, 0.4, 0.3, 0.2, 0.1])
