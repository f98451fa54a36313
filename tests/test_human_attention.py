import sys
from functools import cache

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from toys import labelled, toy_tokenizer

from huaslim.attention.gaze import word_gaze
from huaslim.attention.human import HumanAttention, shuffle_within_texts
from huaslim.core.arrays import row_sums
from huaslim.core.settings import GazeSettings
from huaslim.models.tokenizer import Tokenizer

KINDS = ("wordpiece", "bpe", "unigram")


@cache
def tokenizer_of(kind, limit):
    return Tokenizer.wrap(toy_tokenizer(kind), limit)


def weights(examples, source, kind="wordpiece", limit=64):
    tokens = tokenizer_of(kind, limit).tokenize(examples, ["a"])
    return tokens, HumanAttention(examples, tokens, GazeSettings(readers=3)).weights(source)


def test_a_words_value_is_shared_by_its_characters():
    examples = labelled(["the  dog, xy"], attention_a=[[2.0, 4.0, 2.0]])
    #                               <cls> the dog  ,  x  ##y <sep>
    assert weights(examples, "own")[1] * 8 == pytest.approx([0, 2, 3, 1, 1, 1, 0])


def test_weights_are_normalised_over_what_survives_truncation():
    examples = labelled(["the dog was good in the garden"], attention_a=[[1, 1, 1, 1, 9, 9, 9]])
    tokens, values = weights(examples, "own", limit=6)
    assert values == pytest.approx([0, 0.25, 0.25, 0.25, 0.25, 0])
    assert tokens.truncated.all()


@pytest.mark.parametrize("kind", KINDS)
def test_every_piece_of_a_highlight_counts_once(kind):
    texts = ("a  dog, xyz the", "the dog")
    examples = labelled([texts], highlights_a=[[[3, 7], [8, 11]]], highlights_b=[[[4, 7]]])
    tokens, values = weights(examples, "highlights", kind)
    marked = np.flatnonzero(values)
    pieces = [texts[tokens.fields[i]][tokens.starts[i] : tokens.ends[i]].strip() for i in marked]
    assert "".join(pieces) == "dog,xyzdog"
    assert values[marked] == pytest.approx(1 / len(marked))


def test_a_highlight_past_the_truncation_point_gives_no_target():
    examples = labelled(["the dog was good in the garden"], highlights_a=[[[24, 30]]])
    assert not weights(examples, "highlights", limit=6)[1].any()


def test_explanations_and_their_mean_with_highlights():
    pair = ("the dog, good", "the garden")  # <cls> the dog , good <sep> the garden <sep>
    examples = labelled(
        [pair] * 3,
        explanation=["The DOG is in a garden.", "The DOG is in a garden.", "unrelated"],
        highlights_a=[[[9, 13]]] * 3,
        highlights_b=[[[4, 10]], [], []],
    )
    explained = [0, 0, 0.5, 0, 0, 0, 0, 0.5, 0]
    assert weights(examples, "explanations")[1][:9] == pytest.approx(explained)
    both, one_text_highlighted, only_highlights = weights(examples, "both")[1].reshape(3, 9)
    assert both == pytest.approx([0, 0, 0.25, 0, 0.25, 0, 0, 0.5, 0])
    assert one_text_highlighted == pytest.approx(explained)
    assert only_highlights == pytest.approx([0, 0, 0, 0, 1, 0, 0, 0, 0])


def test_each_chinese_word_has_a_reading_time_of_its_own():
    rows = labelled(["酒店很好 dog"])
    assert word_gaze(rows, GazeSettings(readers=3)).starts.tolist() == [0, 2, 5]


def test_a_few_quoted_characters_need_no_dictionary(monkeypatch):
    monkeypatch.setitem(sys.modules, "icu4py.breakers", None)  # as on a node without it
    rows = labelled(["What does 酒店 mean?"])
    assert word_gaze(rows, GazeSettings(readers=3)).starts.tolist() == [0, 5, 10, 11, 13]


def test_shuffling_stays_within_each_text():
    tokens, values = weights(
        labelled([("a dog in the lovely garden", "it was superb")] * 5), "length"
    )
    shuffled = shuffle_within_texts(values, tokens, 0)
    assert not np.array_equal(shuffled, values)
    for field in (-1, 0, 1):
        before, after = (
            np.sort(v[tokens.fields == field].reshape(5, -1)) for v in (values, shuffled)
        )
        assert np.array_equal(before, after)


@pytest.mark.parametrize("kind", KINDS)
@given(
    st.text(st.characters(exclude_categories=["Cs"]), max_size=40),
    st.sampled_from(["gaze", "piece-gaze", "length", "uniform"]),
)
@example("", "gaze")
@example("a" * 10_000, "gaze")
@example("🙂 日本語 e\u0301", "piece-gaze")
def test_weights_are_finite_and_sum_to_one(kind, text, source):
    tokens, values = weights(labelled([(text, "the dog"), ("good", text)]), source, kind)
    assert (values >= 0).all()
    assert not values[~tokens.in_text].any()
    assert row_sums(values, tokens.bounds) == pytest.approx([1, 1], abs=1e-5)
