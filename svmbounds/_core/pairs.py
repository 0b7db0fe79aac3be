"""Solve many small pairs of classes, one after another, from one stored Gram matrix."""

import math
from typing import NamedTuple

from numpy import uint64

from .arrays import Floats, Indices, Reals
from .block import INITIAL_SCHEDULE, refresh_gradient, solve_block
from .dual import CONVERGED, RUNNING, Dual, StoppingCriterion, kkt_status
from .jit import compiled, helper
from .lanes import (
    by_lanes,
    filled,
    load,
    load_up_to,
    prefetch,
    scratch,
    store,
    total,
    where_less,
    width_of,
)
from .rebalance import rebalance

# The columns of `solve_pairs`'s results.
STATUS, STEPS, GAP, MARGIN, BIAS, ALPHA_SUM = range(6)
RESULTS = 6

_ROWS_AHEAD = 4  # A class is too short a run for the processor to see the next row coming.
_STEPS_PER_ROW = 300  # A harder pair is left to the general solver.
_ENTRIES_PER_CALL = 2**26  # of Gram matrices, so that Ctrl-C is heard

# For each class of a pair: the other class, its start in the block and in the Gram matrix, and its
# number of rows.
Sides = tuple[tuple[int, int, int, int], tuple[int, int, int, int]]


class Samples(NamedTuple):
    """The rows of the Gram matrix, in which each class is a run."""

    starts: Indices  # by class
    counts: Indices
    weight: Floats  # 0 for a row that takes no part
    radius: Floats


class Problems(NamedTuple):
    """The first class of each pair is its negative one."""

    first: Indices
    second: Indices
    total: Floats  # of α in each group; 0 in the C form
    cap: Floats  # on every α, in place of its sample's weight; 0 for none
    linear: float
    has_bias: bool
    most_steps: int


@compiled
def gather_block(block: Reals, gram: Reals, rows: Indices, columns: Indices) -> None:
    """Write `gram[rows][:, columns]`, and zeros after it in each row."""
    for row in range(len(rows)):
        source = uint64(rows[row])  # Unsigned indices need no test for negative ones.
        for column in range(uint64(len(columns))):
            block[row, column] = gram[source, uint64(columns[column])]
        for padding in range(len(columns), block.shape[1]):
            block[row, padding] = 0.0


@helper
def _pose(
    block: Floats, dual: Dual, gram: Floats, samples: Samples, sides: Sides, cap: float
) -> tuple[float, float]:
    """Copy a pair's Q and bounds. The gradient is that of α spread evenly over each class, which
    ranks the rows along the axis between the classes' means.

    Returns the squared distance between those means, and the lighter class's weight.
    """
    lighter = math.inf
    for _, top, start, count in sides:
        stop, weight = start + count, filled(gram, 0.0)
        for at in by_lanes(gram, 0, count):
            upper = load_up_to(samples.weight, start + at, stop)
            upper = where_less(0.0, upper * cap, cap, upper)
            store(dual.upper, top + at, upper)
            store(dual.radius, top + at, load_up_to(samples.radius, start + at, stop))
            store(dual.gradient, top + at, filled(gram, 0.0))
            weight += upper
        lighter = total(weight) if total(weight) < lighter else lighter
        for at in by_lanes(gram, top, top + count):
            store(dual.alpha, at, load(dual.upper, at) * (1 / total(weight)))
    for _, top, start, count in sides:
        for row in range(count):
            gradient = filled(gram, 0.0)
            for _, left, first, columns in sides:
                sign = 1.0 if top == left else -1.0
                for at in by_lanes(gram, 0, columns):
                    for line in range(0, width_of(gram), 8):  # Beyond the matrix it does no harm.
                        prefetch(gram, (start + row + _ROWS_AHEAD, first + at + line))
                    values = load_up_to(gram, (start + row, first + at), first + columns) * sign
                    store(block, (top + row, left + at), values)
                    gradient += values * load(dual.alpha, left + at)
            dual.gradient[top + row] = total(gradient)
    squares = filled(gram, 0.0)
    for at in by_lanes(gram, 0, len(dual.alpha)):
        squares += load(dual.alpha, at) * load(dual.gradient, at)
        store(dual.alpha, at, filled(gram, 0.0))
    return total(squares), lighter


@helper
def _start_of_c_form(linear: float, squared_distance: float, lighter: float) -> float:
    """A guess at each class's sum of α, which halves the steps from α = 0.

    The two means alone would have 2·linear/distance², and the support vectors lie closer together.
    """
    guess = 3 * linear / squared_distance if squared_distance > 0 else 0.0
    return guess if guess < lighter / 2 else lighter / 2


@compiled
def solve_pairs(
    against: Floats,
    results: Floats,
    chosen: Indices,
    problems: Problems,
    samples: Samples,
    gram: Floats,
    goal: StoppingCriterion,
    memory: Floats,
) -> int:
    """Solve the first few `chosen` pairs, and return how many.

    `against[c, i]` receives row i's α in its pair with class c. `memory` holds finite numbers,
    and has room for the padded Gram matrix of any chosen pair.
    """
    lanes, starts, counts, work = width_of(gram), samples.starts, samples.counts, 0
    for done in range(len(chosen)):
        if work > _ENTRIES_PER_CALL:
            return done
        pair = chosen[done]
        first, second = problems.first[pair], problems.second[pair]
        split = counts[first] + -counts[first] % lanes
        size = split + counts[second] + -counts[second] % lanes
        sides = (
            (second, size - size, starts[first], counts[first]),
            (first, split, starts[second], counts[second]),
        )
        block = memory[: size * size].reshape(size, size)
        alpha, upper = scratch(gram, size), scratch(gram, size)
        second_group = split if problems.has_bias else size
        dual = Dual(
            alpha, upper, scratch(gram, size), scratch(gram, size), second_group, problems.linear
        )
        squared_distance, lighter = _pose(block, dual, gram, samples, sides, problems.cap[pair])
        guess = _start_of_c_form(problems.linear, squared_distance, lighter)
        rebalance(dual, guess if problems.linear else problems.total[pair])
        limit, spent = _STEPS_PER_ROW * size, 0
        limit = limit if limit < problems.most_steps else problems.most_steps
        refresh_gradient(block, dual)
        for _ in range(3):
            status, steps, _ = solve_block(block, dual, goal, limit - spent, INITIAL_SCHEDULE)
            spent += steps
            refresh_gradient(block, dual)  # The verdict rests on a fresh gradient.
            found = kkt_status(dual, goal)
            if status != CONVERGED or found.status != RUNNING:
                break

        alpha_sum = 0.0
        for other, top, start, count in sides:
            for row in range(count):
                against[other, start + row] = alpha[top + row]
                alpha_sum += alpha[top + row]
        result = results[pair]
        result[STATUS], result[STEPS], result[ALPHA_SUM] = found.status, spent, alpha_sum
        result[GAP], result[MARGIN] = found.gap, found.margin
        result[BIAS] = (found.first_threshold - found.second_threshold) / 2
        work += size * (size + spent)
    return len(chosen)
