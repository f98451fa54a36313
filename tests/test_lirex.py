"""The poster's LIREx row, on toy models."""

from dataclasses import replace

import numpy as np
import pytest
from test_methods import inputs_on
from toys import BAD, GOOD, reviews

from huaslim import HuaslimError
from huaslim.core.settings import MethodSettings, TrainSettings
from huaslim.debiasing.baselines import fine_tune, single_model
from huaslim.methods.generator import Generator
from huaslim.methods.lirex import LIREX, Rationalizer, bracketed, sampled
from huaslim.models.trainer import Trainer


def opinion(text):
    return next(word for word in text.split() if word in GOOD + BAD)


def explained(count, seed):
    rows = reviews(count, seed)
    starts = [text.index(opinion(text)) for text in rows.texts[0]]
    words = list(map(opinion, rows.texts[0]))
    extras = {
        "highlights_b": [[(at, at + len(word))] for at, word in zip(starts, words, strict=True)],
        "explanation": [f"it was {word}" for word in words],
    }
    return replace(rows, texts=(["the hotel"] * count, rows.texts[0]), extras=extras)


@pytest.fixture(scope="module")
def inputs(encoder, tokenizer, compute):
    trainer = Trainer(TrainSettings(model=encoder(), learning_rate=0.005, epochs=8), compute, 0)
    return inputs_on(explained(600, 0), tokenizer, trainer=trainer)


def test_a_highlight_brackets_whole_words():
    assert bracketed("A man is sleeping.", [(3, 4), (9, 12)]) == "A [man] is [sleeping]."


def test_a_label_is_drawn_as_often_as_it_is_believed():
    drawn = sampled(np.tile([0.7, 0, 0.3], (5_000, 1)), 0)
    assert np.bincount(drawn) / 5_000 == pytest.approx([0.7, 0, 0.3], abs=0.02)


def test_the_rationalizer_learns_what_was_highlighted(inputs):
    rows = explained(50, 1)
    marked = Rationalizer.trained(inputs)(rows, rows.labels)
    assert marked == list(map(bracketed, rows.texts[1], rows.extras["highlights_b"]))


def test_the_generator_learns_to_answer_a_prompt_and_to_stop(generator, compute):
    settings = TrainSettings(model=generator, learning_rate=0.01, epochs=20, batch_size=8)
    writer, asked = Generator(settings, compute, 10), ["good", "we saw the bad"]
    writer.fit(asked * 20, ["the garden", "a dog in the hotel"] * 20, 0)
    assert [text.split() for text in writer(asked)] == [
        ["the", "garden"],
        ["a", "dog", "in", "the", "hotel"],
    ]


def test_the_whole_system_predicts_without_seeing_a_label(inputs, generator, tokenizer, tmp_path):
    settings = {"lirex.generator": generator, "lirex.learning_rate": 0.01, "lirex.epochs": 3}
    inputs.teacher = fine_tune(inputs, whole_texts=False)
    trained = LIREX.system.train(inputs, MethodSettings().changed(settings), tmp_path)
    as_read = LIREX.system.load(tmp_path, inputs.trainer, tokenizer, inputs.teacher)
    rows = explained(100, 1)
    read = as_read(rows)
    assert as_read(replace(rows, labels=rows.labels[::-1], extras={})).texts == read.texts
    assert all(text.split()[-2] == "was" for text in read.texts[1])
    answers = inputs.trainer.logits_on(trained.classifier, tokenizer, read).argmax(1)
    assert np.mean(answers == rows.label_ids()) > 0.8


def test_the_commands_send_it_to_the_pipeline():
    with pytest.raises(HuaslimError, match="several models"):
        single_model("lirex")
