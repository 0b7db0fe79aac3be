"""Dual coordinate descent for the linear kernel (Hsieh et al., ICML 2008).

With w explicit, a step on one α costs only that row's non-zeros. The equality constraints enter
through an augmented Lagrangian, so they hold only in the limit.
"""

from typing import NamedTuple

from numpy import uint64

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dual import Dual, constraint_of, sign_in_constraint
from svmbounds._core.jit import compiled, helper
from svmbounds._core.lanes import (
    by_lanes,
    filled,
    load_up_to,
    prefetch,
    prefetch_lanes,
    store_up_to,
    total,
)

# Going this far past each minimum saves a quarter of the passes. Any factor below 2 converges.
_OVER_RELAXATION = 1.4


class Rows(NamedTuple):
    """The dual's rows, as spans of a matrix's values."""

    values: Floats
    starts: Indices
    stops: Indices
    signs: Floats


class Lagrangian(NamedTuple):
    weights: Floats  # w
    multipliers: Floats  # by equality constraint
    residuals: Floats  # by equality constraint
    penalty: float  # on half of each squared residual


@helper
def _term(values: Floats, columns: Indices, entry: int, weights: Floats) -> float:
    at = uint64(entry)  # Unsigned indices spare a test.
    return float(values[at] * weights[uint64(columns[at])])


@helper
def _dot(rows: Rows, columns: Indices | None, row: int, following: int, weights: Floats) -> float:
    """⟨w, row⟩. It also fetches the `following` row, which the processor cannot foresee."""
    values, start, stop = rows.values, rows.starts[row], rows.stops[row]
    ahead = rows.starts[following]
    if columns is None:
        sums = filled(weights, 0.0)
        for at in by_lanes(weights, 0, len(weights)):
            prefetch_lanes(values, ahead + at)
            sums += load_up_to(values, start + at, stop) * load_up_to(weights, at, len(weights))
        return float(total(sums))
    # Four sums, so that an addition need not wait for the last.
    a = b = c = d = 0.0
    whole = stop - (stop - start) % 4
    for entry in range(start, whole, 4):
        prefetch(values, ahead + entry - start)
        prefetch(columns, ahead + entry - start)
        a += _term(values, columns, entry, weights)
        b += _term(values, columns, entry + 1, weights)
        c += _term(values, columns, entry + 2, weights)
        d += _term(values, columns, entry + 3, weights)
    for entry in range(whole, stop):
        a += _term(values, columns, entry, weights)
    return a + b + c + d


@helper
def _add(
    values: Floats, columns: Indices | None, start: int, stop: int, weights: Floats, factor: float
) -> None:
    if columns is None:
        for at in by_lanes(weights, 0, len(weights)):
            change = load_up_to(values, start + at, stop) * factor
            store_up_to(weights, at, len(weights), load_up_to(weights, at, len(weights)) + change)
    else:
        for entry in range(uint64(start), uint64(stop)):
            weights[uint64(columns[entry])] += factor * values[entry]


@compiled
def run_epoch(
    rows: Rows,
    columns: Indices | None,
    dual: Dual,
    state: Lagrangian,
    active: Indices,
    shrink_beyond: float,
) -> tuple[int, float]:
    """Step once on each `active` row. `columns` has each value's feature, or is None if dense.

    A row whose slope holds it at a bound by more than `shrink_beyond` is dropped, and the others
    move to the front of `active`. Returns their number, and the largest KKT violation met.
    """
    alpha, upper = dual.alpha, dual.upper
    weights, multipliers, residuals, penalty = state
    kept, violation = 0, 0.0
    for position in range(len(active)):
        at, following = active[position], active[position + 1 if position + 1 < len(active) else 0]
        start, stop = rows.starts[at], rows.stops[at]
        constraint, sign = constraint_of(dual, at), sign_in_constraint(dual, at)
        slope = rows.signs[at] * _dot(rows, columns, at, following, weights) - dual.linear
        slope += sign * (penalty * residuals[constraint] - multipliers[constraint])
        can_move = alpha[at] > 0 if slope > 0 else alpha[at] < upper[at]
        if can_move:
            violation = abs(slope) if abs(slope) > violation else violation
            value = alpha[at] - _OVER_RELAXATION * slope / (dual.radius[at] ** 2 + penalty)
            value = 0.0 if value < 0 else value if value < upper[at] else upper[at]
            change, alpha[at] = value - alpha[at], value
            residuals[constraint] += sign * change
            _add(rows.values, columns, start, stop, weights, rows.signs[at] * change)
        if can_move or abs(slope) <= shrink_beyond:
            active[kept] = at
            kept += 1
    return kept, violation
