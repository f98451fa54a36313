import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import huaslim
from benchmarks import gaze_validity
from huaslim import HuaslimError
from huaslim.attention import ez_reader
from huaslim.attention.frequencies import language_warnings
from huaslim.attention.gaze import simulate_gaze
from huaslim.core.settings import GazeSettings
from huaslim.data.words import reading_words

TEXTS = ["The committee postponed its decision until spring.", "A cat sat on the warm roof.", "Go"]


def test_formulas_against_worked_values():
    assert ez_reader.base_time(math.log(100), 0.0) == pytest.approx(104.87, abs=0.01)
    assert ez_reader.slowdown(1.0, 4, 3.0) == pytest.approx(1.15**1.5)
    assert ez_reader.saccade_error(10.0, 200.0) == pytest.approx((-0.702, 1.5), abs=0.001)
    assert ez_reader.saccade_error(-10.0, 200.0)[0] == pytest.approx(0.702, abs=0.001)


def test_the_result_depends_on_the_seed_but_not_on_order_or_threads():
    texts = [f"sentence number {number}" for number in range(600)]
    forward = simulate_gaze(texts, GazeSettings(), threads=3).gaze_ms.reshape(-1, 3)
    backward = simulate_gaze(texts[::-1], GazeSettings(), threads=1).gaze_ms.reshape(-1, 3)
    assert np.array_equal(forward, backward[::-1])
    assert not np.array_equal(forward[0], simulate_gaze(texts[:1], GazeSettings(seed=1)).gaze_ms)


def test_a_repeated_text_is_simulated_once(monkeypatch):
    lines, simulate = [], ez_reader.simulate
    monkeypatch.setattr(
        ez_reader, "simulate", lambda *args: lines.append(len(args[3])) or simulate(*args)
    )
    assert len(simulate_gaze(TEXTS * 4, GazeSettings()).bounds) == 13
    assert lines == [3]


def test_first_and_last_words_are_read_like_others():
    gaze = simulate_gaze(
        ["window window window window window"], GazeSettings(readers=2_000)
    ).gaze_ms
    assert gaze[-1] == pytest.approx(gaze[2], rel=0.1)
    assert 150 < gaze[0] < 350


def test_rare_and_long_words_take_longer():
    texts = [
        f"they saw the {word} near the house"
        for word in ("man", "people", "peltry", "paleontologist")
    ]
    gaze = simulate_gaze(texts, GazeSettings(readers=1_000)).gaze_ms[3::7]
    assert (np.diff(gaze) > 0).all()


@given(st.text(max_size=80))
@example("")
@example("a" * 10_000)
@example("x " * 3_000)
def test_any_text_ends_with_finite_times(text):
    gaze = simulate_gaze([text], GazeSettings(readers=5))
    assert len(gaze.gaze_ms) == len(reading_words(text))
    assert (
        (gaze.gaze_ms >= 0) & (gaze.gaze_ms <= gaze.total_ms + 0.01) & np.isfinite(gaze.total_ms)
    ).all()


def test_other_languages():
    assert not language_warnings(TEXTS, "en")
    assert (
        "does not look English"
        in language_warnings(["Der Ausschuss vertagte seine Entscheidung"], "en")[0]
    )
    assert "English only" in language_warnings(TEXTS, "de")[0]
    with pytest.raises(HuaslimError, match="'klingon'"):
        language_warnings(TEXTS, "klingon")


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [("zh", "酒店很好。ok 吧", "酒店 很好。 ok 吧"), ("ja", "部屋は、広い", "部屋 は、 広い")],
)
def test_a_sentence_without_spaces_is_not_one_word(language, text, words):
    table = huaslim.gaze([text], language=language, readers=200)
    assert list(table["word"]) == words.split()
    assert table["gaze_ms"].nunique() > 2


def test_against_human_readers(benchmark_data):
    schilling, provo = (
        gaze_validity.read_words(benchmark_data / f"gaze/{name}.csv.gz")
        for name in ("schilling", "provo")
    )
    assert gaze_validity.schilling_rmsd(schilling) <= 0.15
    assert gaze_validity.provo_spearman(provo)["inner words"] >= 0.82
