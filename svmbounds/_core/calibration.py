"""The default model's loops over rows and classes, and over rows and pairs of classes.

`kernel[row, i]` is the kernel's value for a row and vector i. Vectors are grouped by class, and
class c has those from `starts[c]` to `starts[c + 1]`. `by_rival[c, i]` is the multiplier α of
vector i in the pair of its class and class c.
"""

import math

from .arrays import Floats, Indices
from .dense import pack
from .exponential import LOG2_E, exp2_minus
from .jit import compiled, helper
from .lanes import (
    Lanes,
    broadcast,
    by_lanes,
    filled,
    largest,
    load,
    load_up_to,
    maximum,
    minimum,
    scratch,
    store,
    total,
    where_less,
    width_of,
)

# The first axis of `add_sigmoid_sums`'s results.
RESIDUAL, RESIDUAL_BY_VALUE, VARIANCE, VARIANCE_BY_VALUE, VARIANCE_BY_SQUARE = range(5)
SUMS = 5
# The first axis of `add_softmax_sums`'s results.
EXPECTED, BY_EVIDENCE, BY_SQUARE = range(3)

_LARGEST_LOG2_ODDS = 860.0  # A sum of such odds stays within float64.


@helper
def _odds(log_odds: Lanes) -> Lanes:
    return exp2_minus(minimum(log_odds * LOG2_E, _LARGEST_LOG2_ODDS), 0.0)


@helper
def _class_sum(
    kernel: Floats, row: int, by_rival: Floats, starts: Indices, own: int, rival: int
) -> Lanes:
    """Weigh a row's kernel values for the vectors of the class `own`, in its pair with `rival`."""
    sums = filled(kernel, 0.0)
    stop = starts[own + 1]
    for at in by_lanes(kernel, starts[own], stop):
        sums += load_up_to(kernel, (row, at), stop) * load_up_to(by_rival, (rival, at), stop)
    return sums


@compiled
def add_own_sums(
    out: Floats,
    kernel: Floats,
    rows: Indices,
    owners: Indices,
    order: Indices,
    by_rival: Floats,
    starts: Indices,
) -> None:
    """Add each row's kernel sum for its own class, of `owners`, in its pair with every other.

    Rows of one class read the same multipliers, so `order` should keep them together.
    """
    for turn in range(len(order)):
        place = order[turn]
        row, own = rows[place], owners[place]
        for rival in range(len(by_rival)):
            in_favour = _class_sum(kernel, row, by_rival, starts, own, rival)
            against = _class_sum(kernel, row, by_rival, starts, rival, own)
            out[place, rival] += total(in_favour - against)


@helper
def _sum_for_four_rivals(
    out: Floats, at: int, tile: Floats, by_rival: Floats, vectors: tuple[int, int], rival: int
) -> None:
    """Write some `vectors`' sums against `rival` and the next three, which share each load."""
    last = len(by_rival) - 1
    b = rival + 1 if rival + 1 < last else last
    c = rival + 2 if rival + 2 < last else last
    d = rival + 3 if rival + 3 < last else last
    sum_a = sum_b = sum_c = sum_d = filled(tile, 0.0)
    for vector in range(vectors[0], vectors[1]):
        values = load(tile, (0, vector, 0))
        sum_a += values * broadcast(by_rival, (rival, vector))
        sum_b += values * broadcast(by_rival, (b, vector))
        sum_c += values * broadcast(by_rival, (c, vector))
        sum_d += values * broadcast(by_rival, (d, vector))
    lanes = width_of(tile)
    store(out, at, sum_a)
    store(out, at + lanes, sum_b)
    store(out, at + 2 * lanes, sum_c)
    store(out, at + 3 * lanes, sum_d)


@helper
def _sum_odds_against(
    against: Floats,
    tile: Floats,
    by_rival: Floats,
    starts: Indices,
    lines: Floats,
    memory: tuple[Floats, Floats],
) -> None:
    """Give each class 1 plus the odds of every other against it, for one row in each lane."""
    classes, lanes = len(by_rival), width_of(tile)
    # The first class's sums by second class, and each second class's sums by four first classes.
    of_first, of_seconds = memory
    for own in range(classes):
        store(against, own * lanes, filled(against, 1.0))
    pair = 0
    for first in range(classes):
        if first % 4 == 0:
            for second in range(first + 1, classes):
                vectors = starts[second], starts[second + 1]
                _sum_for_four_rivals(of_seconds, 4 * second * lanes, tile, by_rival, vectors, first)
        for second in range(first + 1, classes, 4):
            vectors = starts[first], starts[first + 1]
            _sum_for_four_rivals(of_first, second * lanes, tile, by_rival, vectors, second)

        against_first = load(against, first * lanes)
        for second in range(first + 1, classes):
            value = load(of_seconds, (4 * second + first % 4) * lanes)
            value = value - load(of_first, second * lanes)
            odds = _odds(value * broadcast(lines, (pair, 0)) + broadcast(lines, (pair, 1)))
            against_first += odds
            store(against, second * lanes, load(against, second * lanes) + 1.0 / odds)
            pair += 1
        store(against, first * lanes, against_first)


@compiled
def fill_coupled(
    out: Floats, kernel: Floats, rows: Indices, by_rival: Floats, starts: Indices, lines: Floats
) -> None:
    """Write the probabilities by row and class.

    `lines` are each pair's slope and offset, which turn its kernel sum into the log odds of its
    second class.
    """
    classes, lanes = len(by_rival), width_of(kernel)
    tile = scratch(kernel, starts[classes] * lanes).reshape(1, starts[classes], lanes)
    memory = scratch(kernel, (classes + 3) * lanes), scratch(kernel, 4 * classes * lanes)
    by_class = scratch(kernel, classes * lanes)
    for top in range(0, len(rows), lanes):
        some = rows[top : top + lanes]
        pack(tile, kernel, some, top - top)  # A literal 0 would compile it once more.
        _sum_odds_against(by_class, tile, by_rival, starts, lines, memory)
        totals = filled(kernel, 0.0)
        for at in by_lanes(kernel, 0, len(by_class)):
            store(by_class, at, 1.0 / load(by_class, at))
            totals += load(by_class, at)
        for at in by_lanes(kernel, 0, len(by_class)):
            store(by_class, at, load(by_class, at) / totals)
        for lane in range(len(some)):
            for own in range(classes):
                out[top + lane, own] = by_class[own * lanes + lane]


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
            odds = _odds(load(sigmoids, (0, own, at)) * value + load(sigmoids, (1, own, at)))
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
        power = where_less(-math.inf, value, _odds(load(out, (row, at)) - top), 0.0)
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
