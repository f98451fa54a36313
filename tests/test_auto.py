"""The default method: its edits, its linear head, its validation, and the folder that it leaves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import test_methods
import transformers
from scipy.special import logit, softmax
from shop import shop
from toys import BAD, GOOD, labelled, reviews

import huaslim
from huaslim.core.arrays import row_sums
from huaslim.core.settings import MethodSettings, TrainSettings
from huaslim.data.tasks.planting import Plant
from huaslim.debiasing.auto import AUTO, heads_of, tuning_recipe
from huaslim.debiasing.baselines import frozen_control, train_method
from huaslim.debiasing.frozen_head import (
    calibration_factor,
    explained_within_labels,
    first_within_error,
    fit_readout,
    second_moment,
)
from huaslim.debiasing.inputs import AuditedInputs
from huaslim.findings.groups import Evidence, Feature, Group
from huaslim.models import vectors as frozen
from huaslim.models.frozen import with_readout
from huaslim.models.inference import token_keys
from huaslim.models.pretrained import MEAN_POOLED
from huaslim.models.saving import load_saved
from huaslim.models.trainer import Trainer

PLANT = Plant({"positive": ["tuesday"], "negative": ["dog"]}, 1, 1)


def inputs_on(rows, tokenizer, findings, trainer=None):
    return AuditedInputs(**vars(test_methods.inputs_on(rows, tokenizer, trainer)), groups=findings)


def suspects(*words):
    features = (
        Feature(w, "word", label=y) for w, y in zip(words, ("positive", "negative"), strict=False)
    )
    return [Group(feature.name, (feature,), Evidence("it was planted")) for feature in features]


def test_fine_tuning_moves_words_in_single_texts_and_uses_an_expert_for_pairs(tokenizer):
    single = replace(PLANT, rate=0.8, strength=0.95).apply(reviews(2_000), 0)
    positive, word = np.array(single.labels) == "positive", tokenizer.backend.token_to_id("tuesday")

    def corrected(examples, strength):
        inputs = inputs_on(examples, tokenizer, suspects("tuesday"))
        return tuning_recipe(inputs, np.arange(len(examples)), strength, False)

    moved = corrected(single, 1)
    has = row_sums(moved.inputs.ids == word, moved.inputs.bounds) > 0
    had = np.array(["tuesday" in text for text in single.texts[0]])
    assert (np.abs(moved.offsets).max() < 0.05, has.sum()) == (True, had.sum())
    assert positive[has].mean() == pytest.approx(0.5, abs=0.05)

    expert = corrected(replace(single, texts=single.texts * 2), 0.5)
    assert (row_sums(expert.inputs.ids == word, expert.inputs.bounds) > 0).tolist() == had.tolist()
    shift = np.log(positive[had].mean() / positive.mean())
    assert expert.offsets[had, 1].mean() == pytest.approx(0.5 * shift, abs=0.02)


@pytest.mark.parametrize("fine_tune", [False, True])
def test_auto_holds_where_planted_words_mislead(fine_tune, encoder, tokenizer, compute):
    trainer = Trainer(TrainSettings(model=encoder(), learning_rate=0.005), compute, 0)
    rows = PLANT.apply(reviews(1_500), 0)
    inputs = inputs_on(rows, tokenizer, suspects("tuesday", "dog"), trainer)
    settings = MethodSettings().changed({"auto.fine_tune": fine_tune})
    misleading, scores = PLANT.misleading().apply(reviews(400, 1), 1), {}
    for method in ("finetune", "auto"):
        model, recipe = train_method(inputs, method, settings)
        answers = trainer.logits_on(model, tokenizer, misleading).argmax(1)
        scores[method] = np.mean(answers == misleading.label_ids())
    assert (recipe.readout is None) == fine_tune  # a toy encoder knows nothing worth keeping
    assert scores["finetune"] < 0.2
    assert scores["auto"] > (0.8 if fine_tune else 0.6)


def test_with_nothing_suspect_pairs_get_the_plain_model(encoder, tokenizer, compute):
    rows = replace(reviews(100), texts=reviews(100).texts * 2)
    trainer = Trainer(TrainSettings(model=encoder()), compute, 0)
    inputs = inputs_on(rows, tokenizer, [], trainer)
    assert AUTO.recipe(inputs, MethodSettings()).is_plain


def test_erasure_blinds_the_head_to_a_shift_and_keeps_the_rest():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=600)
    vectors = random.normal(size=(600, 3)) + np.outer(labels, [1, 4, 0])
    shifts = np.tile([0, 4.0, 0], (50, 1))
    kept, erased = (
        fit_readout(vectors, labels, erasure * second_moment(shifts), 10, True)[1]
        for erasure in (0, 1)
    )
    assert kept[1] > 2 * kept[0] > 0
    assert abs(erased[1]) < 0.2 * erased[0]


def test_what_a_score_explains_within_labels_by_hand():
    labels, scores = np.array([0, 0, 1, 1]), np.array([[-1.0], [1], [4], [6]])
    vectors = np.array([[-2.0, 0], [2, 0], [5, 9], [9, 9]])  # only the label moves the second
    expected = np.array([[-1.6, 0], [1.6, 0]] * 2)  # a slope of 8 / (4 rows + 1)
    assert explained_within_labels(vectors, scores, labels) == pytest.approx(expected)


class Counts:
    """Stands in for a frozen encoder: a text's vector is its length and its share of some words."""

    def __call__(self, rows, most=None):
        words = [text.split() for text in rows.texts[0]]
        known = [
            [sum(w in own for w in each) for own in (GOOD, BAD, ["tuesday"])] for each in words
        ]
        return np.column_stack([known, [len(each) / 10 for each in words]]).astype(float)


@pytest.mark.parametrize(("family", "place"), [("words", 2), ("length", 3)])
def test_the_head_ignores_a_shortcut_that_its_control_leans_on(family, place, tokenizer, compute):
    rows, random = reviews(1_500), np.random.default_rng(0)
    has = (rows.label_ids() == 1) ^ (random.random(1_500) < 0.2)
    more = " tuesday" if family == "words" else " we" * 10
    rows = replace(
        rows, texts=([t + more * int(h) for t, h in zip(rows.texts[0], has, strict=True)],)
    )
    findings = suspects("tuesday")
    if family == "length":
        findings = [
            replace(
                findings[0],
                features=(Feature("[long]", "length", "length", threshold=12.0, label="positive"),),
            )
        ]
    inputs = inputs_on(rows, tokenizer, findings, Trainer(TrainSettings(model="x"), compute, 0))
    inputs.frozen = Counts()
    heads = heads_of(inputs, MethodSettings())
    control, blind = (heads.readout(heads.without(names))[1] for names in ((), heads.leaned_on))
    assert abs(blind[place]) < 0.2 * control[place]
    assert blind[0] > 0 > blind[1]


def test_with_no_shortcut_the_model_is_its_control(encoder, tokenizer, compute):
    trainer, rows = Trainer(TrainSettings(model=encoder()), compute, 0), reviews(300)
    inputs = inputs_on(rows, tokenizer, [], trainer)
    settings = MethodSettings().changed({"auto.fine_tune": False})
    models = train_method(inputs, "auto", settings)[0], frozen_control(inputs, settings)
    first, second = (trainer.logits_on(each, tokenizer, rows) for each in models)
    assert np.array_equal(first, second)


def test_each_text_is_encoded_once_by_audit_train_and_check(encoder, tmp_path, monkeypatch):
    read, real = [], frozen.first_token_states

    def counting(model, tokens, compute):
        read[-1] += token_keys(tokens)
        return real(model, tokens, compute)

    monkeypatch.setattr(frozen, "first_token_states", counting)
    monkeypatch.setattr("huaslim.debiasing.encoders.encoder_to_freeze", lambda *_: encoder())
    rows, folder, options = shop(300), tmp_path / "audit", {"finder_model": encoder()}
    read.append([])
    huaslim.audit(rows, folder, **options)
    read.append([])
    trained = huaslim.train(rows, tmp_path / "model", audit=folder)
    read.append([])
    checked = huaslim.check(trained.folder, folder).to_dict()
    assert len({*read[0], *read[1]}) == len(read[0]) + len(read[1])
    assert 0 < len(read[1]) < len(read[0])
    assert not {*read[0]} & {*read[2]}
    assert checked["accuracy"] == trained.after["accuracy"]


def test_calibration_makes_the_confidence_the_accuracy():
    logits, labels = np.tile([0, 0.1], (1_000, 1)), np.arange(1_000) % 5 > 0
    factor = calibration_factor(logits, labels.astype(int), np.full(1_000, 0.001))
    assert softmax(factor * logits[0])[1] == pytest.approx(0.8, abs=0.005)


def test_the_first_candidate_stands_unless_it_is_clearly_beaten():
    places = np.arange(200)
    plain, lucky, better = places % 2 == 0, (places % 2 == 1) | (places < 8), places % 5 > 0
    assert first_within_error({"plain": 1.0 * plain, "lucky": 1.0 * lucky}, 2) == "plain"
    assert first_within_error({"plain": 1.0 * plain, "better": 1.0 * better}, 2) == "better"


@pytest.mark.parametrize("architecture", MEAN_POOLED)
def test_the_stock_model_is_a_linear_head_on_the_mean_vector(architecture, encoder):
    folder, random = encoder(architecture), np.random.default_rng(0)
    weights, bias = random.normal(size=(3, 32)), random.normal(size=3)
    network = with_readout(folder, list("abc"), np.column_stack([weights, bias])).network
    batch = transformers.AutoTokenizer.from_pretrained(folder)(
        ["the dog saw a good hotel", "bad"], padding=True, return_tensors="pt"
    )
    states = transformers.AutoModel.from_pretrained(folder)(**batch)[0].detach().numpy()
    mask = batch["attention_mask"].numpy()[..., None]
    means = (states * mask).sum(1) / mask.sum(1)
    means = (means - means.mean(1, keepdims=True)) / means.std(1, keepdims=True)
    assert network(**batch).logits.detach().numpy() == pytest.approx(
        means @ weights.T + bias, abs=0.03
    )


def test_windows_hold_every_token_once_and_fit(tokenizer):
    rows = labelled([" ".join(reviews(40).texts[0]), "good"])
    windows = tokenizer.windows(rows, [])
    tokens, texts = windows.tokens, rows.texts[0]
    places = zip(np.repeat(windows.owners, tokens.lengths), tokens.starts, tokens.ends, strict=True)
    pieces = np.array([texts[row][start:end] for row, start, end in places])
    assert "".join(pieces[tokens.in_text]) == "".join(texts).replace(" ", "")
    assert tokens.lengths.max() <= 64 < len(tokens.ids)
    assert windows.within(130).owners.tolist() == [0, 0, 1]


@pytest.fixture(scope="module")
def trained(small_audit, tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("auto"), small_audit.parent / "train.csv"
    other = pd.read_csv(data).head(100)
    other.assign(text=other["text"] + " a").to_csv(folder / "other.csv", index=False)
    options = {"settings": {"auto.fine_tune": False}, "test": folder / "other.csv", "top": 0}
    model = load_saved(str(small_audit / "model")).classifier.config.name_or_path
    return huaslim.train(data, folder / "model", audit=small_audit, model=model, **options)


def test_the_folder_answers_alike_in_a_stock_pipeline(trained):
    texts, model = reviews(20).texts[0], huaslim.load_model(trained.folder)
    pipeline = transformers.pipeline("text-classification", str(trained.folder), top_k=None)
    stock = pd.DataFrame([{a["label"]: a["score"] for a in each} for each in pipeline(texts)])
    assert "frozen" in " ".join(trained.summary)
    assert stock[model.labels].to_numpy() == pytest.approx(model(texts).to_numpy(), abs=1e-3)


def test_the_model_reads_a_long_text_to_its_end(trained):
    start = "the hotel " * 150
    answers = huaslim.load_model(trained.folder)([start + "good " * 40, start + "bad " * 40])
    assert abs(logit(answers.iloc[0, 0]) - logit(answers.iloc[1, 0])) > 0.1


def test_the_report_sets_the_model_beside_its_baselines_on_every_file(trained):
    scores = trained.scores.set_index(["model", "on"])["accuracy"].unstack()
    assert set(scores.index) == {"the new model", "the control", "TF-IDF"}
    assert set(scores.columns) == {"held out", "under stress", "other.csv"}
    assert scores["other.csv"]["TF-IDF"] > scores["other.csv"]["the new model"]
    assert trained.summary[0].startswith(
        "Do not use the new model yet. TF-IDF is better on other.csv"
    )
