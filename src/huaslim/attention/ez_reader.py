"""E-Z Reader 10 (Reichle, Warren and McConnell 2009) as a discrete-event simulation.

The parameters are those of its authors' Java simulator. Time is in ms, position in characters.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import njit
from scipy.special import gammaincinv, ndtri

from huaslim.core.arrays import Array

L1_BASE, L1_FREQUENCY, L1_PREDICTABILITY, L2_SHARE = 115.0, 2.2, 13.0, 0.22
ACUITY, EYE_TO_BRAIN, SACCADE = 1.15, 50.0, 25.0
SHIFT, INTEGRATION, FAILURE = 25.0, 25.0, 0.01
LABILE, NON_LABILE, REUSABLE = 125.0, 25.0, 0.5
BEST_LENGTH, OMEGA_1, OMEGA_2, ETA_1, ETA_2, REFIXATION = 7.0, 6.0, 3.0, 0.5, 0.10, 0.25
GAMMA_SHAPE = 20.0

# Slowdown is exponential in distance, so freak inputs need bounds that real text never meets.
LONGEST_WORD = 25
_MAX_EXPONENT = 40.0
_EVENTS_PER_WORD = 200

# Timers. Each pending saccade has a slot, first non-labile and then in flight.
_L1, _L2, _SHIFT, _INTEGRATE, _LABILE, _VISUAL, _SLOT = range(7)
_TIMERS = _SLOT + 4
_OFF = 1e300

# Columns of the result: sums over readers.
GAZE, FIRST_FIXATION, TOTAL, FIXATED, FIXATED_ONCE, READERS = range(6)

_inline = njit(inline="always", cache=True)


@_inline
def _uniform(state: Array) -> float:
    """SplitMix64. Each text has its own stream, so threads and row order cannot matter."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@_inline
def _draw(quantiles: Array, state: Array) -> float:
    return float(quantiles[int(_uniform(state) * len(quantiles))])


@_inline
def base_time(log_frequency: float, predictability: float) -> float:
    return L1_BASE - L1_FREQUENCY * log_frequency - L1_PREDICTABILITY * predictability


@njit(cache=True)
def slowdown(first_letter: float, length: int, eye: float) -> float:
    """The parameters were fitted to length + 1 letter edges divided by the length."""
    distance = 0.0
    for edge in range(length + 1):
        distance += abs(first_letter + edge - eye)
    return math.exp(math.log(ACUITY) * min(distance / length, _MAX_EXPONENT))


@_inline
def saccade_error(intended: float, fixation: float) -> tuple[float, float]:
    """The systematic error, and the standard deviation of the random one."""
    pull = (BEST_LENGTH - abs(intended)) * (OMEGA_1 - math.log(max(fixation, 1.0))) / OMEGA_2
    return (pull if intended >= 0 else -pull), ETA_1 + ETA_2 * abs(intended)


@njit(cache=True)
def _read_once(
    text: Any, noise: Any, state: Array, timers: Any, failed: Array, measures: Array
) -> bool:
    """One reader reads one line into `measures`. Returns whether the eyes ever went back."""
    lengths, log_frequencies, cloze, ends = text
    gamma, normal = noise
    due, travel, aimed, in_flight = timers
    last = len(lengths) - 1
    due[:] = _OFF
    failed[:] = False
    measures[:] = 0

    now = landed_at = intended = labile_time = 0.0
    word = shift_to = integrating = target = fixated = 0
    furthest, first_pass, regressed = -1, False, False
    eye = ends[0] - lengths[0] / 2
    rate = slowdown(1.0, lengths[0], eye)
    guessed = cloze[0] > 0 and _uniform(state) < cloze[0]
    due[_L1] = 0.0 if guessed else _draw(gamma, state) * base_time(log_frequencies[0], 0.0) * rate

    for _ in range(_EVENTS_PER_WORD * (last + 1)):
        timer, now = 0, due[0]
        for other in range(1, _TIMERS):
            if due[other] < now:
                timer, now = other, due[other]
        if now == _OFF:
            break
        due[timer] = _OFF
        aim = fail = -1
        # Context helps only once the previous word has been integrated.
        waiting = due[_INTEGRATE] != _OFF

        if timer == _L1:
            context = 0.0 if waiting and integrating == word - 1 else cloze[word]
            access = L2_SHARE * base_time(log_frequencies[word], context)
            due[_L2] = now + _draw(gamma, state) * access
            if word < last:
                aim = word + 1
        elif timer == _L2:
            due[_INTEGRATE] = _OFF
            if waiting and integrating > 0 and not failed[integrating]:
                fail = integrating
            else:
                integrating = word
                due[_INTEGRATE] = now + _draw(gamma, state) * INTEGRATION
                if word < last:
                    shift_to, due[_SHIFT] = word + 1, now + _draw(gamma, state) * SHIFT
        elif timer == _SHIFT:
            word = shift_to
            rate = slowdown(ends[word] - lengths[word], lengths[word], eye)
            context = 0.0 if waiting and integrating == word - 1 else cloze[word]
            due[_L1] = now
            if not (cloze[word] > 0 and _uniform(state) < cloze[word]):
                due[_L1] += _draw(gamma, state) * base_time(log_frequencies[word], context) * rate
        elif timer == _INTEGRATE:
            if not failed[integrating] and word > 0 and _uniform(state) < FAILURE:
                fail = integrating
            elif integrating == last:
                break
        elif timer == _LABILE:
            bias, spread = saccade_error(intended, now - landed_at)
            slot = _SLOT
            while slot < _TIMERS - 1 and due[slot] != _OFF:
                slot += 1
            travel[slot] = intended + bias + spread * _draw(normal, state)
            aimed[slot], in_flight[slot] = target, False
            due[slot] = now + _draw(gamma, state) * NON_LABILE
        elif timer == _VISUAL:
            if due[_L1] != _OFF:
                new_rate = slowdown(ends[word] - lengths[word], lengths[word], eye)
                due[_L1], rate = now + (due[_L1] - now) * new_rate / rate, new_rate
        elif not in_flight[timer]:
            in_flight[timer], due[timer] = True, now + SACCADE
        else:
            first_pass = fixated > furthest or (first_pass and fixated == furthest)
            _record(measures, fixated, max(now - SACCADE - landed_at, 0.0), first_pass)
            furthest, launched_from = max(furthest, fixated), fixated
            eye = min(max(eye + travel[timer], 0.0), ends[last])
            while fixated < last and eye >= ends[fixated]:
                fixated += 1
            while fixated > 0 and eye < ends[fixated - 1]:
                fixated -= 1
            regressed = regressed or fixated < launched_from
            landed_at, due[_VISUAL] = now, now + EYE_TO_BRAIN
            meant = aimed[timer]
            if _uniform(state) < REFIXATION * abs(eye - ends[meant] + lengths[meant] / 2):
                aim = meant

        if fail >= 0:
            failed[fail] = True
            due[_L1] = due[_L2] = _OFF
            word = shift_to = aim = fail
            due[_SHIFT] = now + _draw(gamma, state) * SHIFT
        if aim >= 0:
            # Cancelling a labile program is what makes readers skip words.
            done = labile_time - (due[_LABILE] - now) if due[_LABILE] != _OFF else 0.0
            labile_time = _draw(gamma, state) * LABILE
            due[_LABILE] = now + labile_time - min(REUSABLE * labile_time, done)
            target, intended = aim, ends[aim] - lengths[aim] / 2 - eye

    if now != _OFF:
        first_pass = fixated > furthest or (first_pass and fixated == furthest)
        _record(measures, fixated, now - landed_at, first_pass)
    return regressed


@_inline
def _record(measures: Array, word: int, duration: float, first_pass: bool) -> None:
    measures[word, TOTAL] += duration
    if first_pass:
        measures[word, GAZE] += duration
        is_first = measures[word, FIXATED] == 0
        measures[word, FIXATED], measures[word, FIXATED_ONCE] = 1, is_first
        if is_first:
            measures[word, FIRST_FIXATION] = duration


@njit(nogil=True, cache=True)
def _read_lines(
    words: Any, bounds: Array, seeds: Array, readers: int, drop_regressions: bool, noise: Any
) -> Array:
    lengths, log_frequencies, cloze = words
    sums = np.zeros((len(lengths), READERS + 1))
    timers = (
        np.zeros(_TIMERS),
        np.zeros(_TIMERS),
        np.zeros(_TIMERS, np.int64),
        np.zeros(_TIMERS, np.bool_),
    )
    for line in range(len(seeds)):
        start, stop = bounds[line], bounds[line + 1]
        ends = np.cumsum(lengths[start:stop] + 1.0)
        text = (lengths[start:stop], log_frequencies[start:stop], cloze[start:stop], ends)
        state = seeds[line : line + 1].copy()
        failed = np.zeros(stop - start, np.bool_)
        measures = np.zeros((stop - start, READERS))
        for _ in range(readers if stop > start else 0):
            if _read_once(text, noise, state, timers, failed, measures) and drop_regressions:
                continue
            for word in range(stop - start):
                sums[start + word, READERS] += 1
                for column in range(READERS):
                    sums[start + word, column] += measures[word, column]
    return sums


@cache
def _noise() -> tuple[Array, Array]:
    """Looking noise up among 4,096 quantiles is several times cheaper than drawing it."""
    levels = (np.arange(4_096) + 0.5) / 4_096
    return gammaincinv(GAMMA_SHAPE, levels) / GAMMA_SHAPE, ndtri(levels)


def simulate(
    lengths: Array,
    per_million: Array,
    bounds: Array,
    seeds: Array,
    readers: int,
    *,
    cloze: Array | None = None,
    drop_regressions: bool = False,
) -> Array:
    """Sums over readers, [words, measures], for lines of words that end at `bounds`."""
    words = (
        np.clip(lengths, 1, LONGEST_WORD).astype(np.int64),
        np.log(np.maximum(per_million, 1.0)),
        np.zeros(len(lengths)) if cloze is None else np.array(cloze, dtype=np.float64),
    )
    return np.asarray(_read_lines(words, bounds, seeds, readers, drop_regressions, _noise()))
