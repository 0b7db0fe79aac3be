"""The sums over rows that Newton's method needs for a calibration's two regressions."""

import math

from .arrays import Floats, Indices
from .exponential import odds_of
from .jit import compiled, helper
from .lanes import (
    Lanes,
    by_lanes,
    filled,
    largest,
    load,
    maximum,
    store,
    total,
    where_less,
)

# The first axis of `add_sigmoid_sums`'s results.
RESIDUAL, RESIDUAL_BY_VALUE, VARIANCE, VARIANCE_BY_VALUE, VARIANCE_BY_SQUARE = range(5)
SUMS = 5
# The first axis of `add_softmax_sums`'s results.
EXPECTED, BY_EVIDENCE, BY_SQUARE = range(3)


@helper
def _add(array: Floats, index: tuple[int, ...], terms: Lanes) -> None:
    store(array, index, load(array, index) + terms)


@compiled
def add_sigmoid_sums(
    sums: Floats, values: Floats, owners: Indices, weights: Floats, sigmoids: Floats
) -> None:
    """Add up, by own class and rival, what Newton's method needs for a logistic regression.

    `values` go by row and rival, and are NaN where there is none. `sigmoids` holds the slopes,
    offsets and targets, by own class and rival. The rivals are padded to whole SIMD values.
    """
    for row in range(len(owners)):
        own = owners[row]
        for at in by_lanes(values, 0, values.shape[1]):
            value = load(values, (row, at))
            weight = where_less(value, math.inf, weights[row], 0.0)
            value = where_less(value, math.inf, value, 0.0)
            odds = odds_of(load(sigmoids, (0, own, at)) * value + load(sigmoids, (1, own, at)))
            doubt = 1.0 / (odds + 1.0)
            residual = weight * (load(sigmoids, (2, own, at)) - odds * doubt)
            variance = weight * (odds * doubt) * doubt
            _add(sums, (RESIDUAL, own, at), residual)
            _add(sums, (RESIDUAL_BY_VALUE, own, at), residual * value)
            _add(sums, (VARIANCE, own, at), variance)
            _add(sums, (VARIANCE_BY_VALUE, own, at), variance * value)
            _add(sums, (VARIANCE_BY_SQUARE, own, at), variance * value * value)


@helper
def _fill_softmax(
    out: Floats, evidence: Floats, row: int, sharpness: float, offsets: Floats
) -> tuple[float, float]:
    """Write a row's probabilities. Returns the log of their divisor, and their mean evidence."""
    highest = filled(out, -math.inf)
    for at in by_lanes(out, 0, len(offsets)):
        value = load(evidence, (row, at))
        score = where_less(-math.inf, value, value * sharpness + load(offsets, at), -math.inf)
        store(out, (row, at), score)
        highest = maximum(score, highest)
    top = largest(highest)
    totals = moments = filled(out, 0.0)
    for at in by_lanes(out, 0, len(offsets)):
        value = load(evidence, (row, at))
        power = where_less(-math.inf, value, odds_of(load(out, (row, at)) - top), 0.0)
        store(out, (row, at), power)
        totals += power
        moments += power * where_less(-math.inf, value, value, 0.0)
    divisor = total(totals)
    for at in by_lanes(out, 0, len(offsets)):
        store(out, (row, at), load(out, (row, at)) * (1 / divisor))
    return top + math.log(divisor), total(moments) / divisor


@compiled
def add_softmax_sums(
    sums: Floats, roots: Floats, evidence: Floats, counts: Floats, sharpness: float, offsets: Floats
) -> tuple[float, float]:
    """Add up what Newton's method needs to fit softmax(sharpness * evidence + offsets).

    `evidence` goes by row and padded class, and is -∞ for an impossible class. `sums` receive each
    class's probabilities, and those times the centred evidence and times its square. `roots`
    receive the probabilities times the root of each row's count.

    Returns the totals of the divisors' logarithms and of the mean evidence.
    """
    log_divisors = mean_evidence = 0.0
    for row in range(len(counts)):
        count = counts[row]
        log_divisor, mean = _fill_softmax(roots, evidence, row, sharpness, offsets)
        log_divisors += count * log_divisor
        mean_evidence += count * mean
        for at in by_lanes(roots, 0, len(offsets)):
            probability = load(roots, (row, at))
            value = load(evidence, (row, at))
            centred = where_less(-math.inf, value, value - mean, 0.0)
            _add(sums, (EXPECTED, at), probability * count)
            _add(sums, (BY_EVIDENCE, at), probability * count * centred)
            _add(sums, (BY_SQUARE, at), probability * count * centred * centred)
            store(roots, (row, at), probability * math.sqrt(count))
    return log_divisors, mean_evidence
