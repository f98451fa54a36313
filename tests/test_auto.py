"""The default method: its edits, its linear head, its validation, and the folder that it leaves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import transformers
from scipy.special import softmax
from test_methods import inputs_on
from toys import labelled, reviews

import huaslim
from huaslim.core.arrays import row_sums
from huaslim.core.settings import MethodSettings, TrainSettings
from huaslim.data.tasks.planting import Plant
from huaslim.methods.auto import AUTO, tuning_recipe
from huaslim.methods.frozen_head import FrozenCandidate, fit_readout, sharpness, suspect_shifts
from huaslim.methods.training import train_method
from huaslim.methods.validation import Validation, first_not_beaten
from huaslim.models.frozen import mean_pooled, with_linear_head
from huaslim.models.pretrained import MEAN_POOLED
from huaslim.models.trainer import Trainer
from huaslim.shortcuts.finder.neutralising import Editing
from huaslim.shortcuts.finder.table import SPURIOUS, complete

PLANT = Plant({"positive": ["tuesday"], "negative": ["dog"]}, 1, 1)


def suspects(*words):
    table = pd.DataFrame({"feature": words, "kind": "word", "field": "text_a", "verdict": SPURIOUS})
    return complete(table.assign(label=["positive", "negative"][: len(words)], rows=1))


def test_fine_tuning_moves_words_in_single_texts_and_uses_an_expert_for_pairs(tokenizer):
    single = replace(PLANT, rate=0.8, strength=0.95).apply(reviews(2_000), 0)
    positive, word = np.array(single.labels) == "positive", tokenizer.backend.token_to_id("tuesday")

    def corrected(examples, strength):
        inputs = inputs_on(examples, tokenizer, suspects("tuesday"))
        return tuning_recipe(inputs, np.arange(len(examples)), strength)

    moved = corrected(single, 1)
    has = row_sums(moved.inputs.ids == word, moved.inputs.bounds) > 0
    had = np.array(["tuesday" in text for text in single.texts[0]])
    assert (moved.offsets, has.sum()) == (None, had.sum())
    assert positive[has].mean() == pytest.approx(0.5, abs=0.05)

    expert = corrected(replace(single, texts=single.texts * 2), 0.5)
    assert (row_sums(expert.inputs.ids == word, expert.inputs.bounds) > 0).tolist() == had.tolist()
    shift = np.log(positive[had].mean() / positive.mean())
    assert expert.offsets[had, 1].mean() == pytest.approx(0.5 * shift, abs=0.01)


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
    inputs = inputs_on(rows, tokenizer, suspects("tuesday").head(0), trainer)
    assert AUTO.recipe(inputs, MethodSettings()).is_plain


def test_erasure_blinds_the_head_to_a_shift_and_keeps_the_rest():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=600)
    vectors = random.normal(size=(600, 3)) + np.outer(labels, [1, 4, 0])
    shifts = np.tile([0, 4.0, 0], (50, 1))
    kept, erased = (
        fit_readout(vectors, labels, shifts, C=10, erasure=erasure, balance=True).weights[1]
        for erasure in (0, 1)
    )
    assert kept[1] > 2 * kept[0] > 0
    assert abs(erased[1]) < 0.2 * erased[0]


def test_a_suspect_that_dilutes_the_texts_of_one_label_does_not_come_to_stand_for_it(tokenizer):
    rows = labelled(["good tuesday", "bad"] * 200, ["positive", "negative"] * 200)
    words = [tokenizer.backend.token_to_id(word) for word in ("good", "bad", "tuesday")]

    def shares_of_words(tokens):
        counts = np.column_stack([row_sums(tokens.ids == word, tokens.bounds) for word in words])
        return counts / counts.sum(1, keepdims=True)

    inputs, found = inputs_on(rows, tokenizer), suspects("tuesday")
    inputs.frozen, editing = shares_of_words, Editing(found, found, rows)
    frozen = FrozenCandidate(inputs, editing.removed(), editing.spread(0), 10**6, True)
    good, bad, tuesday = np.diff(frozen.fit(np.arange(400), 10, 1)(np.eye(3)))[:, 0]
    assert good > 0 > bad
    assert abs(tuesday) < 0.2 * good


def test_only_the_part_of_a_difference_that_its_group_explains_is_a_shift():
    differences = np.array([[2.0, 1], [2, -1], [2, 0], [0, 5]])
    shifts = suspect_shifts(differences, np.array([[1.0], [1], [1], [0]]))
    assert shifts == pytest.approx(np.array([[1.5, 0]] * 3 + [[0, 0]]))  # 6 / (3 rows + 1)


def test_calibration_makes_the_confidence_the_accuracy():
    logits, labels = np.tile([0, 0.1], (1_000, 1)), np.arange(1_000) % 5 > 0
    factor = sharpness(logits, labels.astype(int), balance=False)
    assert softmax(factor * logits[0])[1] == pytest.approx(0.8, abs=0.005)


def test_merit_is_the_mean_of_accuracy_and_accuracy_under_the_worst_edit():
    rows, edited = labelled(list("wxyz"), list("aabb")), labelled(["w1", "w2", "y1"])
    validation = Validation(
        rows, np.array([0, 0, 1, 1]), np.full(4, 0.25), edited, np.array([0, 0, 2]), np.arange(4)
    )
    answers = {4: [0, 0, 1, 0], 3: [0, 1, 1]}  # z is wrong, and one edit of w flips it
    merits = validation.merits(lambda asked: np.eye(2)[answers[len(asked)]])
    assert merits.sum() == pytest.approx((3 / 4 + 2 / 4) / 2)


def test_the_first_candidate_stands_unless_it_is_clearly_beaten():
    places = np.arange(200)
    plain, lucky, better = places % 2 == 0, (places % 2 == 1) | (places < 8), places % 5 > 0
    assert first_not_beaten({"plain": 1.0 * plain, "lucky": 1.0 * lucky}) == "plain"
    assert first_not_beaten({"plain": 1.0 * plain, "better": 1.0 * better}) == "better"


@pytest.mark.parametrize("architecture", MEAN_POOLED)
def test_the_stock_model_is_a_linear_head_on_the_mean_vector(architecture, encoder):
    folder, random = encoder(architecture), np.random.default_rng(0)
    weights, bias = random.normal(size=(3, 32)), random.normal(size=3)
    network = with_linear_head(mean_pooled(folder, list("abc")), weights, bias).network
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
    pd.read_csv(data).head(100).to_csv(folder / "other.csv", index=False)
    options = {"settings": {"auto.fine_tune": False}, "test": folder / "other.csv", "top": 0}
    model = huaslim.load_model(small_audit)._saved.classifier.config.name_or_path
    return huaslim.train(data, folder / "model", audit=small_audit, model=model, **options)


def test_the_folder_answers_alike_in_a_stock_pipeline(trained):
    texts, model = reviews(20).texts[0], huaslim.load_model(trained.folder)
    pipeline = transformers.pipeline("text-classification", str(trained.folder), top_k=None)
    stock = pd.DataFrame([{a["label"]: a["score"] for a in each} for each in pipeline(texts)])
    assert "frozen" in trained.summary[0]
    assert stock[model.labels].to_numpy() == pytest.approx(model(texts).to_numpy(), abs=1e-3)


def test_the_model_reads_a_long_text_to_its_end(trained):
    start = "the hotel " * 150
    answers = huaslim.load_model(trained.folder)([start + "good " * 40, start + "bad " * 40])
    assert abs(answers.iloc[0, 0] - answers.iloc[1, 0]) > 0.01


def test_the_report_sets_the_model_beside_its_baselines_on_every_file(trained):
    scores = trained.scores.set_index(["model", "on"])["accuracy"].unstack()
    assert set(scores.index) == {"the new model", "the baseline model", "TF-IDF"}
    assert set(scores.columns) == {"held out", "under stress", "other.csv"}
    assert scores["other.csv"]["TF-IDF"] > scores["other.csv"]["the new model"]
    assert any("TF-IDF is better" in line for line in trained.summary)
