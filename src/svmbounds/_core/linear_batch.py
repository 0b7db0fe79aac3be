"""Many tiny linear fits in one compiled loop."""

import math
from typing import NamedTuple

from .arrays import Floats, Indices
from .block import FRESH_PACE, refresh_gradient, solve_block
from .dual import CONVERGED, VANISHED, Dual, Goal, Survey, survey
from .jit import compiled, helper
from .lanes import broadcast, filled, load, scratch, store, total, width_of
from .rebalance import rebalance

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


@helper
def _pose(
    X: Floats, y: Floats, cap: float, dual: Dual, centre: Floats, signed: Floats, gram: Floats
) -> None:
    """Sort the rows by class into `signed[feature, slot]` = y·(x - centre), and fill Q."""
    rows, features = X.shape
    size = len(dual.alpha)
    for at in range(0, size, width_of(gram)):
        for vector in (dual.alpha, dual.upper, dual.gradient, dual.radius):
            store(vector, at, filled(gram, 0.0))
        for feature in range(features):
            store(signed, (feature, at), filled(gram, 0.0))
    for feature in range(features):
        summed = 0.0
        for row in range(rows):
            summed += X[row, feature]
        centre[feature] = summed / rows
    negative, positive = 0, dual.split
    for row in range(rows):
        slot = positive if y[row] > 0 else negative
        positive, negative = positive + (y[row] > 0), negative + (y[row] < 0)
        dual.upper[slot] = cap
        for feature in range(features):
            signed[feature, slot] = y[row] * (X[row, feature] - centre[feature])
    for slot in range(0, size, 2):  # Two rows share each load; the size is even.
        for at in range(0, size, width_of(gram)):
            products = next_products = filled(gram, 0.0)
            for feature in range(features):
                values = load(signed, (feature, at))
                products += values * broadcast(signed, (feature, slot))
                next_products += values * broadcast(signed, (feature, slot + 1))
            store(gram, (slot, at), products)
            store(gram, (slot + 1, at), next_products)
    # Start from the rows that the difference of the class means finds hardest.
    for feature in range(features):
        sums = filled(gram, 0.0)
        for at in range(0, size, width_of(gram)):
            sums += load(signed, (feature, at))
        for at in range(0, size, width_of(gram)):
            values = load(signed, (feature, at))
            store(dual.gradient, at, load(dual.gradient, at) + values * total(sums))
            store(dual.radius, at, load(dual.radius, at) + values * values)
    for slot in range(size):
        dual.radius[slot] = math.sqrt(dual.radius[slot])


@helper
def _record(
    fits: LinearFits, fit: int, dual: Dual, found: Survey, centre: Floats, signed: Floats, rows: int
) -> None:
    size, offset = len(dual.alpha), (found.first_threshold - found.second_threshold) / 2
    fits.bias[fit] = offset / found.margin
    for feature in range(len(centre)):
        sums = filled(signed, 0.0)
        for at in range(0, size, width_of(signed)):
            sums += load(dual.alpha, at) * load(signed, (feature, at))
        fits.weights[fit, feature] = total(sums) / found.margin
        fits.bias[fit] -= fits.weights[fit, feature] * centre[feature]

    support = errors = 0
    # Without a free support vector, a class's threshold also depends on one row past the margin.
    inside = (found.first_free == 0) + (found.second_free == 0)
    for slot in range(size):
        margin = dual.gradient[slot] + (-offset if slot < dual.split else offset)
        is_row, is_support = dual.upper[slot] > 0, dual.alpha[slot] > 0
        support += is_support
        errors += is_row & (margin <= 0)
        inside += is_support | (is_row & (margin <= found.margin + found.target))
    fits.support_vectors[fit], fits.training_errors[fit] = support, errors
    fits.free_support_vectors[fit] = found.first_free + found.second_free
    fits.margin_rows[fit] = inside if inside < rows else rows


@compiled
def fit_many(fits: LinearFits, X: Floats, y: Floats, nu: float, goal: Goal, limit: int) -> None:
    """Fit each `X[i], y[i]` into `fits`. `nu = 0` asks for the hard margin."""
    count, rows, features = X.shape
    lanes = width_of(X)
    most = rows + -rows % lanes + 2 * lanes
    vectors, matrix = scratch(X, 4 * most), scratch(X, most * most)
    centre, signed = scratch(X, features), scratch(X, features * most).reshape(features, most)
    mass, cap = (nu * rows / 2, 1.0) if nu else (1.0, 2.0)
    for fit in range(count):
        positives = 0
        for row in range(rows):
            positives += y[fit, row] > 0
        negatives = rows - positives
        smaller = positives if positives < negatives else negatives
        if smaller * (1 + 1e-12) < mass or smaller == 0:
            fits.status[fit] = INFEASIBLE if smaller else SINGLE_CLASS
            continue

        split = negatives + -negatives % lanes
        size = split + positives + -positives % lanes
        state = vectors[: 4 * size].reshape(4, size)
        dual = Dual(state[0], state[1], state[2], state[3], split)
        gram = matrix[: size * size].reshape(size, size)
        _pose(X[fit], y[fit], cap, dual, centre, signed, gram)
        rebalance(dual, mass)
        refresh_gradient(gram, dual)
        status = solve_block(gram, dual, goal, limit, FRESH_PACE)[0]
        found = survey(dual, goal)
        fits.status[fit] = VANISHED if status == CONVERGED and found.margin <= 0 else status
        if fits.status[fit] == CONVERGED:
            _record(fits, fit, dual, found, centre, signed, rows)
