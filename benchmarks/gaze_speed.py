"""Gaze from text, beside the `ezreader` package and on two threads.

pip install ezreader      (GPL, so it is no dependency of ours)
python -m benchmarks.gaze_speed FILE
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import ezreader
import simpy
import wordfreq

from benchmarks.timing import best_seconds
from huaslim.attention.gaze import simulate_gaze
from huaslim.core.settings import GazeSettings
from huaslim.data.layout import Layout
from huaslim.data.readers.reading import read

SETTINGS = GazeSettings()


def peer(texts: list[str]) -> None:
    for text in texts:
        words = [
            ezreader.Word(word, max(1e6 * wordfreq.word_frequency(word, "en"), 1), 0, 25, 0.01)
            for word in text.split()
        ]
        for _ in range(SETTINGS.readers):
            simulation = ezreader.Simulation(words, trace=False)
            with suppress(simpy.core.EmptySchedule):
                while True:
                    simulation.step()


if __name__ == "__main__":
    texts = list(dict.fromkeys(read(sys.argv[1], Layout()).examples.texts[-1]))[:30_000]
    simulate_gaze(texts[:10], SETTINGS)  # compiles, and loads the frequencies
    samples = {"ezreader": texts[:40], "one thread": texts, "two threads": texts}
    rivals: dict[str, Callable[[], object]] = {
        "ezreader": partial(peer, samples["ezreader"]),
        "one thread": partial(simulate_gaze, texts, SETTINGS, 1),
        "two threads": partial(simulate_gaze, texts, SETTINGS, 2),
    }
    rates = {
        name: SETTINGS.readers * sum(len(text.split()) for text in samples[name]) / seconds
        for name, seconds in best_seconds(rivals, 2).items()
    }
    for name, rate in rates.items():
        print(f"{name}: {rate:,.0f} word readings a second")
    print(f"one thread against ezreader: {rates['one thread'] / rates['ezreader']:.0f}x")
    print(f"two threads against one: {rates['two threads'] / rates['one thread']:.2f}x")
