"""What is left of a bias in a method's targets, and HuaSLIM's controls."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn.metrics import roc_auc_score
from toys import demo, labelled, reviews

from huaslim.attention.degree import degree_table
from huaslim.core.settings import GazeSettings, MethodSettings, RankSettings, TrainSettings
from huaslim.data.tasks.planting import Plant
from huaslim.data.tasks.synthetic import PLANT
from huaslim.debiasing.baselines import fine_tune, train_method, training_inputs
from huaslim.methods.bias_left import bias_left, margins
from huaslim.methods.bias_models import out_of_fold_bias
from huaslim.methods.method import token_mass
from huaslim.methods.registry import METHODS
from huaslim.methods.token_expert import token_presence, top_tokens
from huaslim.models.recipe import Recipe
from huaslim.models.trainer import Trainer

GOLD = np.eye(3, dtype=bool)[[0, 1]]


def test_a_margin_is_the_gold_labels_share_less_the_others_mean():
    targets = np.array([[0.6, 0.3, 0.1], [0.7, 0.1, 0.2]])
    assert margins(Recipe(), GOLD).tolist() == [1, 1]
    assert margins(Recipe(targets=targets), GOLD) == pytest.approx([0.4, 0])
    assert margins(Recipe(weights=np.array([2.0, 0.5])), GOLD) == pytest.approx([2, 0.5])
    # An expert leaves 1 - b_y to learn, as in re-weighting.
    assert margins(Recipe(offsets=np.log(targets)), GOLD) == pytest.approx([0.4 * 1.5, 0.9 * 1.5])


@given(st.integers(0, 1_000), st.integers(2, 4))
def test_bias_left_is_a_weighted_auc(seed, classes):
    random, labels = np.random.default_rng(seed), np.arange(40) % classes
    bias, weights = random.integers(5, size=(40, classes)), random.random(40)
    areas = [roc_auc_score(labels == y, bias[:, y], sample_weight=weights) for y in range(classes)]
    assert bias_left(Recipe(weights=weights), bias, labels) == pytest.approx(np.mean(areas))


def test_reweighting_by_a_calibrated_model_leaves_no_bias():
    random = np.random.default_rng(0)
    bias = log_softmax(random.normal(size=(20_000, 2)), axis=1)
    labels = (random.random(20_000) < np.exp(bias[:, 1])).astype(int)
    assert bias_left(Recipe(), bias, labels) > 0.75
    assert bias_left(Recipe(offsets=bias), bias, labels) == pytest.approx(0.5, abs=0.015)


def test_an_expert_sees_each_labels_top_tokens_in_each_text_apart(tokenizer):
    scores = np.array([[3, -np.inf], [2, -np.inf], [1, -np.inf], [0, 5]])
    assert top_tokens(scores, 2).tolist() == [0, 1, 3]
    tokens = tokenizer.tokenize(labelled([("dog dog", "good"), ("a hotel", "dog")]), [])
    ids = tokens.ids[[1]]
    assert token_presence(tokens, ids).toarray().tolist() == [[1, 0], [0, 1]]


def with_a_teacher(rows, model, compute, epochs):
    settings = TrainSettings(model=model, epochs=epochs, learning_rate=0.003, max_tokens=48)
    trainer = Trainer(settings, compute, 1)
    inputs = training_inputs(rows, [], trainer, GazeSettings(readers=5))
    inputs.teacher = fine_tune(inputs, whole_texts=False)
    return inputs


@pytest.fixture(scope="module")
def planted_demo(encoder, compute):
    return with_a_teacher(demo()["train"].sample(1_500, 0), encoder(), compute, 2)


def test_teacher_almi_and_rank_find_the_planted_tokens(planted_demo):
    mass, classes = token_mass(planted_demo, "gaze"), planted_demo.tokens.classes
    table = degree_table(mass, RankSettings(), planted_demo.tokenizer, classes)
    top = table[: len(PLANT.truth)]
    assert set(zip(top["feature"], top["label"], strict=True)) == PLANT.truth


def test_lambda_changes_nothing_but_the_share_of_the_teacher(planted_demo):
    def targets(share):
        settings = MethodSettings().changed({"distill.lambda": share})
        return METHODS["huaslim"].recipe(planted_demo, settings).targets

    gold = np.eye(2)[planted_demo.tokens.labels]
    assert targets(0) == pytest.approx(gold)
    assert targets(0.5) == pytest.approx((gold + targets(1)) / 2)
    assert targets(1) != pytest.approx(gold, abs=0.01)


def test_the_student_unlearns_a_shortcut_once_the_three_causes_are_gone(encoder, compute):
    """The positive control: a null result for `huaslim` is not a fault of its student."""
    plant = Plant({"positive": ["tuesday"], "negative": ["dog"]}, rate=0.8)
    inputs = with_a_teacher(plant.apply(reviews(2_000), 0), encoder(), compute, 3)
    shortcut = np.array([["dog" in text, "tuesday" in text] for text in inputs.examples.texts[0]])
    inputs.known[out_of_fold_bias, False] = log_softmax(np.log(19) * shortcut, axis=1)
    misleading = plant.misleading().apply(reviews(300, 1), 1)

    def accuracy(method):
        model = train_method(inputs, method, MethodSettings())[0]
        logits = inputs.trainer.logits_on(model, inputs.tokenizer, misleading)
        return np.mean(logits.argmax(1) == misleading.label_ids())

    assert accuracy("finetune") < 0.6
    assert accuracy("fitted-teacher-bias-beta") > 0.8
