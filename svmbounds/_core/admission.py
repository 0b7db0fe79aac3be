"""Solve pairs of classes that have few support vectors, without most of their Gram matrices.

A row is *admitted* once its α may be needed, and only then are its kernel values computed. Each
round solves for the admitted rows, and then admits those of the others that violate the KKT
conditions most. Rows are admitted a SIMD value's worth at a time, so their block needs no padding.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Indices
from .block import INITIAL_SCHEDULE, solve_block
from .dense import ROWS_AT_ONCE, STRIP_COLUMNS, Form, fill_strip, kernel_value, strip_tiles
from .dual import CONVERGED, RUNNING, Dual, KKTStatus, StoppingCriterion, kkt_status
from .jit import compiled, helper, inlined
from .lanes import (
    by_lanes,
    filled,
    lane_numbers,
    load,
    minimum,
    scratch,
    smallest,
    store,
    total,
    where_less,
    width_of,
)
from .linear.products import combine_rows
from .pairs import ALPHA_SUM, BIAS, GAP, MARGIN, STATUS, STEPS, Problems, start_of_c_form
from .rebalance import rebalance

MOST_ADMITTED = 512  # and half of the rows, beyond which a symmetric Gram matrix costs less
_SPARE_WEIGHT = 1.1  # The first rows have room for this multiple of the sum of α.
_GROWTH = 6  # A round admits one row for so many before it. The worst violators are often alike.
_GAP_REDUCTION = 0.1  # The last digits are wasted while many rows are still to be admitted.
_MOST_ROUNDS = 100
_STEPS_PER_ROW = 300  # of the room; a harder pair is left to the general solver
_LAST_KEY = 1e300  # of padding


class PackedClasses(NamedTuple):
    """The samples, ordered by class. Each class is padded to whole lanes, with a weight of 0."""

    features: Floats  # of all the reference rows
    form: Form
    starts: Indices  # by class, and then the end of the last
    references: Indices  # each sample's row of `features`
    weight: Floats
    radius: Floats
    tiles: Floats
    from_means: Floats  # for each class's mean row, its kernel values


class _Side(NamedTuple):
    """One class of a pair."""

    label: int
    sign: float
    start: int  # among the pair's rows
    stop: int
    first_sample: int


class _Admitted(NamedTuple):
    """Each admitted row has a *place*. From a middle place, the first class's run downwards and
    the second's upwards, so that the block grows without being copied."""

    ends: Indices  # the lowest place, the middle one, and the one after the highest
    room: int
    # By place:
    rows: Indices
    references: Indices
    values: Floats  # the kernel's, with all of the pair's rows, times those rows' signs
    gram: Floats
    state: Floats  # the four vectors of a `Dual`
    # By row of the pair:
    is_waiting: Floats
    keys: Floats  # The lowest is the next to be admitted.
    strip: Floats


@helper
def _fill_values(
    out: Floats,
    left: int,
    sign: float,
    kernel: tuple[Floats, Form],
    rows: Indices,
    tiles: Floats,
    strip: Floats,
) -> None:
    """From column `left` on, write `sign` times the values of `rows` against the tiles."""
    (features, form), lanes, columns = kernel, width_of(tiles), len(rows)
    count = strip_tiles(tiles.shape[1], lanes, tiles.itemsize)
    for first in range(0, tiles.shape[0], count):
        for row in range(len(rows)):
            offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
            if offset == 0:
                columns = fill_strip(strip, features, rows, row, tiles, (first, count, 0), form[0])
            for column in by_lanes(tiles, 0, columns):
                value = kernel_value(load(strip, offset + column), form)
                store(out, (row, left + first * lanes + column), value * sign)


@compiled
def fill_from_means(classes: PackedClasses) -> None:
    """Compute each class's mean row, and its kernel values against all the samples."""
    count, depth = len(classes.from_means), classes.features.shape[1]
    means = scratch(classes.tiles, count * depth).reshape(count, depth)
    labels = np.empty(count, np.intp)
    for label in range(count):
        start, stop = classes.starts[label], classes.starts[label + 1]
        labels[label], weight = label, _weight(classes.weight[start:stop]) or 1.0
        for feature in range(depth):
            means[label, feature] = 0.0
        rows = classes.references[start:stop]
        combine_rows(means[label], classes.features, rows, classes.weight[start:stop])
        for feature in range(depth):
            means[label, feature] /= weight
    strip = scratch(means, ROWS_AT_ONCE * STRIP_COLUMNS)
    kernel = means, classes.form
    left = count - count  # A literal 0 would compile the helper twice.
    _fill_values(classes.from_means, left, 1.0, kernel, labels, classes.tiles, strip)


@helper
def _weight(weights: Floats) -> float:
    sums = filled(weights, 0.0)
    for at in by_lanes(weights, 0, len(weights)):
        sums += load(weights, at)
    return float(total(sums))


@helper
def _pose(dual: Dual, classes: PackedClasses, sides: tuple[_Side, _Side], cap: float) -> float:
    """Fill in a pair's problem. The gradient is that of the classes' mean rows, which is lowest
    near the border. Returns about the squared distance between the means."""
    squared_distance, means = 0.0, classes.from_means
    has_first = sides[0].stop > 0
    for side in sides:
        sums = filled(means, 0.0)
        for at in by_lanes(means, side.start, side.stop):
            sample = side.first_sample + at - side.start
            upper = load(classes.weight, sample)
            upper = where_less(0.0, upper * cap, cap, upper)
            first = load(means, (sides[0].label, sample))
            second = load(means, (sides[1].label, sample))
            gradient = (second - first * has_first) * side.sign
            store(dual.alpha, at, filled(means, 0.0))
            store(dual.upper, at, upper)
            store(dual.gradient, at, gradient)
            store(dual.radius, at, load(classes.radius, sample))
            sums += upper * gradient
        squared_distance += total(sums) / (_weight(dual.upper[side.start : side.stop]) or 1.0)
    return squared_distance


@inlined
def _memory_for_any_pair(classes: PackedClasses) -> Floats:
    """Room for the `values` and the `gram` of the admitted rows.

    Memory that is never touched costs nothing, but memory that each pair took anew would often
    have to come from the system again.
    """
    starts, largest, second = classes.starts, 0, 0
    for label in range(len(starts) - 1):
        rows = starts[label + 1] - starts[label]
        largest, second = max(largest, rows), max(second, min(largest, rows))
    size = largest + second
    places = min(largest, MOST_ADMITTED) + min(second, MOST_ADMITTED)
    stride = places + width_of(classes.weight)
    memory: Floats = scratch(classes.weight, places * size + (places + 1) * stride)
    return memory


@inlined
def _none_admitted(dual: Dual, split: int, memory: Floats) -> _Admitted:
    like, size, lanes = dual.alpha, len(dual.alpha), width_of(dual.alpha)
    room = min(size // 2 // lanes * lanes, MOST_ADMITTED)
    ends = np.empty(3, np.intp)
    ends[0] = ends[1] = ends[2] = min(split, room)
    places = ends[1] + min(size - split, room)
    stride = places | lanes  # An odd number of cache lines spreads a column over the cache.
    is_waiting = scratch(like, size)
    for at in by_lanes(like, 0, size):
        store(is_waiting, at, filled(like, 1.0))
    return _Admitted(
        ends,
        room,
        np.empty(places, np.intp),
        np.empty(places, np.intp),
        memory[: places * size].reshape(places, size),
        memory[places * size :][: (places + 1) * stride].reshape(places + 1, stride),
        scratch(like, 4 * places).reshape(4, places),
        is_waiting,
        scratch(like, size),
        scratch(like, ROWS_AT_ONCE * STRIP_COLUMNS),
    )


@helper
def _set_keys(admitted: _Admitted, dual: Dual, side: _Side, threshold: float) -> int:
    """Key a class's waiting rows by their gradient, and count those below the threshold."""
    violators = filled(dual.alpha, 0.0)
    for at in by_lanes(dual.alpha, side.start, side.stop):
        key = where_less(0.0, load(dual.upper, at), load(dual.gradient, at), _LAST_KEY)
        key = where_less(0.0, load(admitted.is_waiting, at), key, math.inf)
        store(admitted.keys, at, key)
        violators += where_less(key, threshold, 1.0, 0.0)
    return int(total(violators))


@helper
def _take_lowest(admitted: _Admitted, side: _Side) -> int:
    keys = admitted.keys
    lowest, lowest_at = filled(keys, math.inf), filled(keys, side.start)
    for at in by_lanes(keys, side.start, side.stop):
        lowest_at = where_less(load(keys, at), lowest, lane_numbers(keys) + at, lowest_at)
        lowest = minimum(load(keys, at), lowest)
    row = int(smallest(where_less(smallest(lowest), lowest, math.inf, lowest_at)))
    keys[row], admitted.is_waiting[row] = math.inf, 0.0
    return row


@helper
def _count(admitted: _Admitted, side: _Side) -> int:
    ends = admitted.ends
    return int(ends[1] - ends[0] if side.sign < 0 else ends[2] - ends[1])


@helper
def _can_admit(admitted: _Admitted, side: _Side) -> bool:
    has_room = admitted.ends[2] - admitted.ends[0] < admitted.room
    return bool(has_room and _count(admitted, side) < side.stop - side.start)


@helper
def _admit(admitted: _Admitted, dual: Dual, classes: PackedClasses, side: _Side) -> float:
    """Admit a SIMD value's worth of this class's rows, and return their weight."""
    ends, lanes = admitted.ends, width_of(dual.alpha)
    if side.sign < 0:
        first = ends[0] = ends[0] - lanes
    else:
        first, ends[2] = ends[2], ends[2] + lanes
    for place in range(first, first + lanes):
        row = admitted.rows[place] = _take_lowest(admitted, side)
        admitted.references[place] = classes.references[side.first_sample + row - side.start]
        admitted.state[0, place], admitted.state[1, place] = 0.0, dual.upper[row]
        admitted.state[2, place], admitted.state[3, place] = dual.gradient[row], dual.radius[row]
    return float(total(load(admitted.state, (1, first))))


@helper
def _fill_places(
    admitted: _Admitted, classes: PackedClasses, sides: tuple[_Side, _Side], side: _Side, known: int
) -> None:
    """Compute the kernel values of a class's rows beyond the first `known` that it admitted."""
    middle, count, lanes = admitted.ends[1], _count(admitted, side), width_of(classes.tiles)
    first = middle - count if side.sign < 0 else middle + known
    stop = first + count - known
    out, rows = admitted.values[first:stop], admitted.references[first:stop]
    kernel = classes.features, classes.form
    for other in sides:
        tile = other.first_sample // lanes
        tiles = classes.tiles[tile : tile + (other.stop - other.start) // lanes]
        _fill_values(out, other.start, other.sign, kernel, rows, tiles, admitted.strip)
    _extend_block(admitted, first, stop, side.sign)


@helper
def _extend_block(admitted: _Admitted, first: int, stop: int, sign: float) -> None:
    """Write Q's rows and columns for these places."""
    gram, values = admitted.gram, admitted.values
    # Unsigned, which saves the tests for a negative index.
    for place in range(np.uint64(first), np.uint64(stop)):
        for other in range(np.uint64(admitted.ends[0]), np.uint64(admitted.ends[2])):
            value = sign * values[place, np.uint64(admitted.rows[other])]
            gram[place, other] = gram[other, place] = value


@inlined
def _block(admitted: _Admitted, dual: Dual) -> tuple[Floats, Dual]:
    """The admitted rows' problem, as views. The matrix's rows are longer than it needs."""
    low, middle, high = admitted.ends[0], admitted.ends[1], admitted.ends[2]
    stride, state = admitted.gram.shape[1], admitted.state
    memory = admitted.gram.reshape(admitted.gram.size)[low * stride + low : high * stride + low]
    split = middle - low if dual.split < len(dual.alpha) else high - low
    alpha, upper = state[0][low:high], state[1][low:high]
    own = Dual(alpha, upper, state[2][low:high], state[3][low:high], split, dual.linear)
    return memory.reshape(high - low, stride), own


@inlined
def _refresh(admitted: _Admitted, dual: Dual) -> None:
    """Take over the admitted rows' α, and compute every row's gradient from scratch."""
    low, middle, high = admitted.ends[0], admitted.ends[1], admitted.ends[2]
    places, coefficients, used = np.empty(high, np.intp), scratch(dual.alpha, high), 0
    for place in range(low, high):
        alpha = dual.alpha[admitted.rows[place]] = admitted.state[0, place]
        places[used], coefficients[used] = place, -alpha if place < middle else alpha
        used += alpha > 0
    for at in by_lanes(dual.alpha, 0, len(dual.alpha)):
        store(dual.gradient, at, filled(dual.alpha, 0.0))
    combine_rows(dual.gradient, admitted.values, places[:used], coefficients)
    for place in range(low, high):
        admitted.state[2, place] = dual.gradient[admitted.rows[place]]


@helper
def _admit_first(
    admitted: _Admitted,
    dual: Dual,
    classes: PackedClasses,
    sides: tuple[_Side, _Side],
    alpha_sum: float,
) -> bool:
    """Admit the rows that α starts on, and a few more. Returns False if there is no room."""
    for side in sides:
        _set_keys(admitted, dual, side, alpha_sum)
        known, weight = _count(admitted, side), 0.0
        while weight <= _SPARE_WEIGHT * alpha_sum and _can_admit(admitted, side):
            weight += _admit(admitted, dual, classes, side)
        _fill_places(admitted, classes, sides, side, known)
    return bool(admitted.ends[2] - admitted.ends[0] < admitted.room)


@helper
def _admit_violators(
    admitted: _Admitted,
    dual: Dual,
    classes: PackedClasses,
    sides: tuple[_Side, _Side],
    found: KKTStatus,
) -> int:
    """Admit the worst violators, and return how many still wait; or -1 if room is running out."""
    first = _set_keys(admitted, dual, sides[0], found.first_threshold)
    second = _set_keys(admitted, dual, sides[1], found.second_threshold)
    count, waiting = admitted.ends[2] - admitted.ends[0], 0
    if count + min(first + second, count // 2) > admitted.room:
        return -1
    for side, violators in ((sides[0], first), (sides[1], second)):
        known = _count(admitted, side)
        wanted = min(violators, 1 + known // _GROWTH)
        while wanted > 0 and _can_admit(admitted, side):
            _admit(admitted, dual, classes, side)
            wanted, violators = wanted - width_of(dual.alpha), violators - width_of(dual.alpha)
        _fill_places(admitted, classes, sides, side, known)
        waiting += max(violators, 0)
    return waiting


@inlined
def _solve(
    dual: Dual,
    classes: PackedClasses,
    sides: tuple[_Side, _Side],
    alpha_sum: float,
    goal: StoppingCriterion,
    most_steps: int,
    memory: Floats,
) -> int:
    """Start with `alpha_sum` in each group. Returns the steps taken, or -1 on giving up."""
    admitted = _none_admitted(dual, sides[1].start, memory)
    if not _admit_first(admitted, dual, classes, sides, alpha_sum):
        return -1
    rebalance(_block(admitted, dual)[1], alpha_sum)
    limit, steps = min(_STEPS_PER_ROW * admitted.room, most_steps), 0
    for rounds in range(_MOST_ROUNDS):
        _refresh(admitted, dual)
        found = kkt_status(dual, goal)
        # Only the block solver puts at its bound an α that is off it by rounding.
        if found.status != RUNNING and rounds:
            return steps if found.status == CONVERGED else -1
        waiting = _admit_violators(admitted, dual, classes, sides, found) if rounds else 1
        if waiting < 0 or steps >= limit:
            break
        floor = _GAP_REDUCTION * found.gap if waiting else 0.0
        loose = StoppingCriterion(goal.tolerance, floor, goal.epsilon, goal.watch_margin)
        gram, own = _block(admitted, dual)
        steps += solve_block(gram, own, loose, limit - steps, INITIAL_SCHEDULE)[1]
    return -1


@compiled
def solve_pairs_by_admission(
    against: Floats,
    results: Floats,
    chosen: Indices,
    problems: Problems,
    classes: PackedClasses,
    goal: StoppingCriterion,
) -> bool:
    """Solve the `chosen` pairs as `solve_pairs` does, or return False at the first that fails.

    A first class may be empty.
    """
    starts = classes.starts
    memory = _memory_for_any_pair(classes)
    for pair in chosen:
        first, second = problems.first[pair], problems.second[pair]
        split = starts[first + 1] - starts[first]
        size = split + starts[second + 1] - starts[second]
        sides = (
            _Side(first, -1.0, size - size, split, starts[first]),
            _Side(second, 1.0, split, size, starts[second]),
        )
        state = scratch(classes.weight, 4 * size).reshape(4, size)
        second_group = split if problems.has_bias else size
        dual = Dual(state[0], state[1], state[2], state[3], second_group, problems.linear)
        squared_distance = _pose(dual, classes, sides, problems.cap[pair])
        alpha_sum = problems.total[pair]
        if problems.linear:
            lighter = min(_weight(dual.upper[:split]), _weight(dual.upper[split:]))
            alpha_sum = start_of_c_form(problems.linear, squared_distance, lighter)
            if 8 * alpha_sum > _weight(dual.upper):  # A quarter of the rows at the very least
                return False
        steps = _solve(dual, classes, sides, alpha_sum, goal, problems.most_steps, memory)
        if steps < 0:
            return False

        for side, other in ((sides[0], second), (sides[1], first)):
            for at in by_lanes(state, side.start, side.stop):
                store(against, (other, side.first_sample + at - side.start), load(dual.alpha, at))
        found, result = kkt_status(dual, goal), results[pair]
        result[STATUS], result[STEPS], result[ALPHA_SUM] = found.status, steps, _weight(dual.alpha)
        result[GAP], result[MARGIN] = found.gap, found.margin
        result[BIAS] = (found.first_threshold - found.second_threshold) / 2
    return True
