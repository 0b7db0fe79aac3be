"""Solve many small pairs of classes, one after another, from one stored Gram matrix."""

from typing import NamedTuple

from numpy import uint64

from .arrays import Floats, Indices, Reals
from .block import INITIAL_SCHEDULE, catch_up, refresh_gradient, solve_block
from .dual import (
    CONVERGED,
    RUNNING,
    Dual,
    KKTStatus,
    StoppingCriterion,
    kkt_status,
    snap_to_bounds,
)
from .jit import compiled, helper, inlined
from .lanes import (
    Lanes,
    broadcast,
    by_lanes,
    filled,
    load,
    load_up_to,
    prefetch_lanes,
    scratch,
    store,
    total,
    transpose_square,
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

_SQUARE = 8  # the side of `transpose_square`

# One class of a pair: the other class, its start in the block and in the Gram matrix, and its
# number of rows.
Side = tuple[int, int, int, int]
Sides = tuple[Side, Side]


class Samples(NamedTuple):
    """The rows of the Gram matrix, in which each class is a run."""

    starts: Indices  # by class
    counts: Indices
    weight: Floats  # 0 for a row that takes no part. For `solve_pairs`, it goes by fit and row.
    radius: Floats


class Problems(NamedTuple):
    """The first class of each pair is its negative one.

    For `solve_pairs`, `total` and `cap` go by fit and pair.
    """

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
def _copy_rectangle(
    block: Floats, gram: Floats, of_rows: Side, of_columns: Side, sign: float
) -> None:
    _, top, start, count = of_rows
    _, left, first, columns = of_columns
    for row in range(count):
        for at in by_lanes(gram, 0, columns):
            prefetch_lanes(gram, (start + row + _ROWS_AHEAD, first + at))
            values = load_up_to(gram, (start + row, first + at), first + columns)
            store(block, (top + row, left + at), values * sign)


@helper
def _copy_block(block: Floats, gram: Floats, sides: Sides) -> None:
    """Copy a pair's Q. Reading memory is the slow part, so one rectangle is mirrored instead."""
    first, second = sides
    split, size = second[1], len(block)
    _copy_rectangle(block, gram, first, first, 1.0)
    _copy_rectangle(block, gram, first, second, -1.0)
    _copy_rectangle(block, gram, second, second, 1.0)
    for padding in range(first[3], split):
        for at in by_lanes(gram, split, size):
            store(block, (padding, at), filled(gram, 0.0))
    for row in range(0, split, _SQUARE):
        for column in range(split, split + second[3], _SQUARE):
            transpose_square(block, (row, column))


@helper
def _copy_bounds(dual: Dual, samples: Samples, fit: int, side: Side, cap: float) -> float:
    """Copy one class's upper bounds and radii, and return its weight."""
    _, top, start, count = side
    stop, weight = start + count, filled(dual.upper, 0.0)
    for at in by_lanes(dual.upper, 0, count):
        upper = load_up_to(samples.weight, (fit, start + at), stop)
        upper = where_less(0.0, upper * cap, cap, upper)
        store(dual.upper, top + at, upper)
        store(dual.radius, top + at, load_up_to(samples.radius, start + at, stop))
        weight += upper
    return float(total(weight))


@helper
def _effect_at_bounds(block: Floats, dual: Dual, side: Side, at: int) -> Lanes:
    """What one class adds to some rows' gradient, with every α at its upper bound."""
    _, top, _, count = side
    of_even = of_odd = filled(block, 0.0)  # Neither sum waits for the other.
    for row in range(top, top + count, 2):  # After an odd count comes padding, whose bound is 0.
        of_even += load(block, (row, at)) * broadcast(dual.upper, row)
        of_odd += load(block, (row + 1, at)) * broadcast(dual.upper, row + 1)
    return of_even + of_odd


@helper
def _rank_along_the_means(
    block: Floats, dual: Dual, at_bounds: Floats, sides: Sides, weights: tuple[float, float]
) -> float:
    """Write the gradient of α spread evenly over each class, which ranks the rows along the axis
    between the classes' means. `at_bounds` receives the gradient with every α at its upper bound.

    Returns the squared distance between those means.
    """
    first_share, second_share = 1 / weights[0], 1 / weights[1]
    squares = filled(block, 0.0)
    for at in by_lanes(block, 0, len(block)):
        of_first = _effect_at_bounds(block, dual, sides[0], at)
        of_second = _effect_at_bounds(block, dual, sides[1], at)
        gradient = of_first * first_share + of_second * second_share
        store(dual.gradient, at, gradient)
        store(at_bounds, at, of_first + of_second)
        own_share = first_share if at < sides[1][1] else second_share
        squares += gradient * load(dual.upper, at) * own_share
    return float(total(squares))


@helper
def _start(
    block: Floats, dual: Dual, known: Floats, at_bounds: Floats, total: float, is_most: bool
) -> None:
    """Put `total` on each group's rows of lowest gradient, and update the gradient.

    If that `is_most` of their weight, it is less work to start full and empty the others.
    """
    fullness = 1.0 if is_most else 0.0
    for at in by_lanes(known, 0, len(known)):
        store(known, at, load(dual.upper, at) * fullness)
        store(dual.alpha, at, load(known, at))
    rebalance(dual, total)
    snap_to_bounds(dual)
    for at in by_lanes(known, 0, len(known)):
        store(dual.gradient, at, load(at_bounds, at) * fullness)
    catch_up(block, dual, known)


@helper
def start_of_c_form(linear: float, squared_distance: float, lighter: float) -> float:
    """A guess at each class's sum of α, which halves the steps from α = 0.

    The two means alone would have 2·linear/distance², and the support vectors lie closer together.
    """
    guess = 3 * linear / squared_distance if squared_distance > 0 else 0.0
    return guess if guess < lighter / 2 else lighter / 2


@helper
def _pose(
    block: Floats,
    dual: Dual,
    spare: tuple[Floats, Floats],
    samples: Samples,
    problems: Problems,
    sides: Sides,
    which: tuple[int, int],
) -> None:
    """Give the problem of one fit and pair its bounds, a feasible α and the gradient there."""
    fit, _ = which
    known, at_bounds = spare
    first_weight = _copy_bounds(dual, samples, fit, sides[0], problems.cap[which])
    second_weight = _copy_bounds(dual, samples, fit, sides[1], problems.cap[which])
    weights = first_weight, second_weight
    squared_distance = _rank_along_the_means(block, dual, at_bounds, sides, weights)
    lighter = first_weight if first_weight < second_weight else second_weight
    guess = start_of_c_form(problems.linear, squared_distance, lighter)
    start_total = guess if problems.linear else problems.total[which]
    group_weight = (first_weight + second_weight) / (1 + problems.has_bias)
    _start(block, dual, known, at_bounds, start_total, start_total > group_weight / 2)


@inlined
def _solve(
    block: Floats, dual: Dual, goal: StoppingCriterion, most_steps: int
) -> tuple[KKTStatus, int]:
    """Give the verdict and the number of steps."""
    size = len(block)
    limit = _STEPS_PER_ROW * size if _STEPS_PER_ROW * size < most_steps else most_steps
    spent = 0
    found = kkt_status(dual, goal)  # At a large ν, most pairs are solved already.
    for _ in range(0 if found.status == CONVERGED else 3):
        status, steps, _ = solve_block(block, dual, goal, limit - spent, INITIAL_SCHEDULE)
        spent += steps
        # Each step rounds the gradient once, and a fresh sum rounds it once for each row.
        if spent > size:
            refresh_gradient(block, dual)
        found = kkt_status(dual, goal)
        if status != CONVERGED or found.status != RUNNING:
            break
    return found, spent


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
    """Solve the first few `chosen` pairs in every fit, and return how many.

    The fits differ only in their weights, so they share each pair's copy of its Gram matrix.
    `against[fit, c, i]` receives row i's α in its pair with class c. `memory` holds finite numbers,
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
        _copy_block(block, gram, sides)
        alpha, upper = scratch(gram, size), scratch(gram, size)
        second_group = split if problems.has_bias else size
        dual = Dual(
            alpha, upper, scratch(gram, size), scratch(gram, size), second_group, problems.linear
        )
        spare = scratch(gram, size), scratch(gram, size)

        for fit in range(len(against)):
            _pose(block, dual, spare, samples, problems, sides, (fit, pair))
            found, steps = _solve(block, dual, goal, problems.most_steps)
            alpha_sum = 0.0
            for other, top, start, count in sides:
                for row in range(count):
                    against[fit, other, start + row] = alpha[top + row]
                    alpha_sum += alpha[top + row]
            result = results[fit, pair]
            result[STATUS], result[STEPS], result[ALPHA_SUM] = found.status, steps, alpha_sum
            result[GAP], result[MARGIN] = found.gap, found.margin
            result[BIAS] = (found.first_threshold - found.second_threshold) / 2
            work += size * (size + steps)
    return len(chosen)
