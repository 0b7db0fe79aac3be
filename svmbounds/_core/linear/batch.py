"""Many tiny linear fits in one compiled loop."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.block import INITIAL_SCHEDULE, solve_block
from svmbounds._core.dual import (
    CONVERGED,
    VANISHED,
    Dual,
    KKTStatus,
    StoppingCriterion,
    kkt_status,
)
from svmbounds._core.jit import compiled, helper
from svmbounds._core.lanes import (
    broadcast,
    by_lanes,
    filled,
    load,
    scratch,
    store,
    total,
    where_less,
    width_of,
)
from svmbounds._core.rebalance import rebalance

SINGLE_CLASS, INFEASIBLE = 1, 2


class LinearFits(NamedTuple):
    """One entry per fit. Where `status` is not CONVERGED, the rest is NaN or 0."""

    weights: Floats  # scaled, with the bias, so that the margin is at 1
    bias: Floats
    status: Indices
    support_vectors: Indices
    free_support_vectors: Indices
    training_errors: Indices
    margin_rows: Indices  # the scenario bound's k


class _Problem(NamedTuple):
    """One fit. Its rows are sorted by class into slots, and each class is padded."""

    dual: Dual
    signed: Floats  # y·(x - centre) by feature and slot
    centre: Floats
    weights: Floats  # w, for the dual's α


@helper
def _pose(X: Floats, y: Floats, cap: float, problem: _Problem, slots: NDArray[np.uintp]) -> None:
    dual, signed, centre, _ = problem
    rows, features = X.shape
    size = len(dual.alpha)
    signs = dual.gradient  # Its room is free until the first α is chosen.
    for at in by_lanes(signed, 0, size):
        for vector in (signs, dual.alpha, dual.radius):
            store(vector, at, filled(signed, 0.0))
    negative, positive = 0, dual.split
    for row in range(rows):
        is_positive = y[row] > 0
        slots[row] = positive if is_positive else negative
        positive, negative = positive + is_positive, negative + 1 - is_positive
        signs[slots[row]] = y[row]
    for feature in range(features):
        for at in by_lanes(signed, 0, size):
            store(signed, (feature, at), filled(signed, 0.0))
        for row in range(rows):
            signed[feature, slots[row]] = X[row, feature]
    for feature in range(features):
        sums = filled(signed, 0.0)
        for at in by_lanes(signed, 0, size):
            sums += load(signed, (feature, at))
        centre[feature] = total(sums) / rows
        for at in by_lanes(signed, 0, size):
            values = (load(signed, (feature, at)) - centre[feature]) * load(signs, at)
            store(signed, (feature, at), values)
            store(dual.radius, at, load(dual.radius, at) + values * values)
    for slot in range(size):
        dual.radius[slot] = math.sqrt(dual.radius[slot])
    for at in by_lanes(signed, 0, size):
        store(dual.upper, at, load(signs, at) * load(signs, at) * cap)


@helper
def _fill_gram(gram: Floats, signed: Floats) -> None:
    for slot in range(0, len(gram), 4):  # Four rows share each load.
        for at in by_lanes(gram, 0, len(gram)):
            a = b = c = d = filled(gram, 0.0)
            for feature in range(len(signed)):
                values = load(signed, (feature, at))
                a += values * broadcast(signed, (feature, slot))
                b += values * broadcast(signed, (feature, slot + 1))
                c += values * broadcast(signed, (feature, slot + 2))
                d += values * broadcast(signed, (feature, slot + 3))
            store(gram, (slot, at), a)
            store(gram, (slot + 1, at), b)
            store(gram, (slot + 2, at), c)
            store(gram, (slot + 3, at), d)


@helper
def _refresh(problem: _Problem, alpha: Floats) -> None:
    """Compute w and the gradient from scratch."""
    dual, signed, _, weights = problem
    for feature in range(len(weights)):
        sums = filled(signed, 0.0)
        for at in by_lanes(signed, 0, len(alpha)):
            sums += load(alpha, at) * load(signed, (feature, at))
        weights[feature] = total(sums)
    for at in by_lanes(signed, 0, len(alpha)):
        sums = filled(signed, 0.0)
        for feature in range(len(weights)):
            sums += load(signed, (feature, at)) * broadcast(weights, feature)
        store(dual.gradient, at, sums)


@helper
def _record(fits: LinearFits, fit: int, problem: _Problem, found: KKTStatus, rows: int) -> None:
    dual, _, centre, weights = problem
    offset = (found.first_threshold - found.second_threshold) / 2
    fits.bias[fit] = offset / found.margin
    for feature in range(len(centre)):
        fits.weights[fit, feature] = weights[feature] / found.margin
        fits.bias[fit] -= fits.weights[fit, feature] * centre[feature]

    support = errors = outside = filled(weights, 0.0)
    for at in by_lanes(weights, 0, len(dual.alpha)):
        margin = load(dual.gradient, at) + (-offset if at < dual.split else offset)
        is_row = where_less(0.0, load(dual.upper, at), 1.0, 0.0)
        is_support = where_less(0.0, load(dual.alpha, at), 1.0, 0.0)
        support += is_support
        errors += where_less(0.0, margin, 0.0, is_row)
        outside += where_less(found.margin + found.target, margin, is_row - is_support, 0.0)
    # Without a free support vector, a class's threshold also depends on one row past the margin.
    inside = rows - int(total(outside)) + (found.first_free == 0) + (found.second_free == 0)
    fits.support_vectors[fit], fits.training_errors[fit] = total(support), total(errors)
    fits.free_support_vectors[fit] = found.first_free + found.second_free
    fits.margin_rows[fit] = inside if inside < rows else rows


@compiled
def fit_many(
    fits: LinearFits, X: Floats, y: Floats, nu: float, goal: StoppingCriterion, limit: int
) -> None:
    """Fit each `X[i], y[i]` into `fits`. `nu = 0` asks for the hard margin."""
    count, rows, features = X.shape
    lanes = width_of(X)
    most = rows + -rows % lanes + lanes
    state, matrix = scratch(X, 4 * most).reshape(4, most), scratch(X, most * most)
    signed = scratch(X, features * most).reshape(features, most)
    centre, weights = scratch(X, features), scratch(X, features)
    slots = np.empty(rows, np.uintp)  # Unsigned, which saves the test for a negative index.
    class_sum, cap = (nu * rows / 2, 1.0) if nu else (1.0, 2.0)
    for fit in range(count):
        positives = 0
        for row in range(rows):
            positives += y[fit, row] > 0
        negatives = rows - positives
        smaller = positives if positives < negatives else negatives
        if smaller * (1 + 1e-12) < class_sum or smaller == 0:
            fits.status[fit] = INFEASIBLE if smaller else SINGLE_CLASS
            continue

        split = negatives + -negatives % lanes
        size = split + positives + -positives % lanes
        dual = Dual(state[0, :size], state[1, :size], state[2, :size], state[3, :size], split, 0.0)
        problem = _Problem(dual, signed, centre, weights)
        _pose(X[fit], y[fit], cap, problem, slots)
        # Start from the rows that the difference of the class means finds hardest.
        _refresh(problem, dual.upper)
        rebalance(dual, class_sum)
        _refresh(problem, dual.alpha)
        gram = matrix[: size * size].reshape(size, size)
        _fill_gram(gram, signed)
        status = solve_block(gram, dual, goal, limit, INITIAL_SCHEDULE)[0]
        found = kkt_status(dual, goal)
        _refresh(problem, dual.alpha)
        fits.status[fit] = VANISHED if status == CONVERGED and found.margin <= 0 else status
        if fits.status[fit] == CONVERGED:
            _record(fits, fit, problem, found, rows)
