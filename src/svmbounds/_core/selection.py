"""Choose the rows to work on next, and the rows to check."""

import math

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats
from .dual import Dual, survey_group
from .jit import compiled, helper

Marks = NDArray[np.bool_]

_BISECTIONS = 100


@helper
def _bracket(keys: Floats, length: int, wanted: int) -> tuple[float, float, int]:
    """A value below which lie nearly `wanted` keys, one up to which the next keys tie, and the
    count below the first.

    Bisection, because counting vectorises and sorting does not.
    """
    low, high = math.inf, -math.inf
    for at in range(length):
        low = keys[at] if keys[at] < low else low
        high = keys[at] if keys[at] > high else high
    below = 0
    if length <= wanted:
        return low, high, below
    for _ in range(_BISECTIONS):
        if below + wanted // 16 >= wanted:
            return low, -math.inf, below
        middle, count = (low + high) / 2, 0
        for at in range(length):
            count += keys[at] < middle
        if count <= wanted:
            low, below = middle, count
        else:
            high = middle
    # The very lowest key must not lose a tie: the gap cannot shrink without it.
    return low, (high if below else low), below


@helper
def _mark_queue(
    chosen: Marks, keys: Floats, dual: Dual, start: int, stop: int, way: float, wanted: int
) -> int:
    """Mark the unmarked rows that most want to rise (`way` = 1) or fall (-1); return how many."""
    alpha, upper, gradient = dual.alpha, dual.upper, dual.gradient
    length = 0
    for row in range(start, stop):
        keys[length] = way * gradient[row]
        length += (alpha[row] < upper[row] if way > 0 else alpha[row] > 0) & ~chosen[row]
    low, high, marked = _bracket(keys, length, wanted)
    for row in range(start, stop):
        key = way * gradient[row]
        waiting = (alpha[row] < upper[row] if way > 0 else alpha[row] > 0) & ~chosen[row]
        tied = (low <= key) & (key <= high) & (marked < wanted)
        chosen[row] |= waiting & ((key < low) | tied)
        marked += waiting & tied
    return marked


@compiled
def mark_promising(chosen: Marks, keys: Floats, dual: Dual, size: int, keep_free: bool) -> None:
    """Mark about `size` rows: the free ones, then those that most want to rise or to fall."""
    rows = len(dual.alpha)
    for row in range(rows):
        chosen[row] = keep_free & (dual.alpha[row] > 0) & (dual.alpha[row] < dual.upper[row])
        size -= chosen[row]
    groups = 2 if dual.split < rows else 1
    # Rows that can fall are usually fewer. They go first and leave the room they cannot fill.
    for served in range(2 * groups):
        start, stop = (dual.split, rows) if served % groups else (0, dual.split)
        share = size // (2 * groups - served)
        way = -1.0 if served < groups else 1.0
        size -= _mark_queue(chosen, keys, dual, start, stop, way, share if share > 0 else 1)


@compiled
def mark_doubtful(doubtful: Marks, dual: Dual, error: float) -> None:
    """Mark the rows that could set the KKT gap or a threshold, if gradients are off by `error`."""
    for start, stop in ((0, dual.split), (dual.split, len(dual.alpha))):
        lowest, highest, _, _ = survey_group(dual, start, stop)
        low = (lowest if lowest < highest else highest) - 2 * error
        high = (highest if lowest < highest else lowest) + 2 * error
        for row in range(start, stop):
            value = dual.gradient[row]
            may_rise = (dual.alpha[row] < dual.upper[row]) & (not value > high)
            doubtful[row] = may_rise | ((dual.alpha[row] > 0) & (not value < low))
