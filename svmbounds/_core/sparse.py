"""Products and distances of sparse rows.

A distance is Σ|x - z|^power, and a norm is the distance from 0. For a power of 1 as for 2, a
distance is the two norms less twice a *product* over the features that both rows have.
"""

import math
from typing import NamedTuple

from numpy import uint64

from .arrays import Floats, Indices
from .jit import compiled, helper
from .lanes import by_lanes, load, load_up_to, maximum, minimum, store

_LEAST_SHARE = 2.0**-6  # of the norms; a smaller distance has lost too many bits
_NO_FEATURE = 2**62


class SparseRows(NamedTuple):
    """The three arrays of a CSR matrix."""

    starts: Indices
    columns: Indices
    values: Floats


class Chosen(NamedTuple):
    """Some rows of a matrix, and their norms."""

    matrix: SparseRows
    rows: Indices
    norms: Floats


@helper
def _product(x: float, z: float, power: int) -> float:
    """(|x|^power + |z|^power - |x - z|^power) / 2."""
    return x * z if power == 2 else max(min(x, z), -max(x, z), 0.0)


@helper
def _add_products(out: Floats, x: float, values: Floats, power: int) -> None:
    """`_product` on lanes."""
    for at in by_lanes(out, 0, len(values)):
        z = load_up_to(values, at, len(values))
        product = z * x if power == 2 else maximum(maximum(minimum(z, x), 0 - maximum(z, x)), 0.0)
        store(out, at, load(out, at) + product)


@compiled
def fill_sparse_products(
    out: Floats, left: SparseRows, rows: Indices, right: SparseRows, power: int
) -> None:
    """The products of `left[rows]` with the columns of `right`. Only shared features cost time.

    The indices of `right` must be sorted.
    """
    for position in range(len(rows)):
        products = out[position]
        for column in range(len(products)):
            products[column] = 0.0
        row = rows[position]
        for entry in range(left.starts[row], left.starts[row + 1]):
            feature, value = left.columns[entry], left.values[entry]
            # Unsigned indices spare a test for negative ones in the innermost loop.
            start, stop = uint64(right.starts[feature]), uint64(right.starts[feature + 1])
            if start < stop and right.columns[stop - uint64(1)] + 1 == stop - start:
                # No column lacks this feature, as with the numbers of a table.
                _add_products(products, value, right.values[start:stop], power)
                continue
            for other in range(start, stop):
                product = _product(value, right.values[other], power)
                products[uint64(right.columns[other])] += product


@helper
def _distance(left: SparseRows, row: int, right: SparseRows, other: int, power: int) -> float:
    """Summed from differences. Each row's features are in ascending order."""
    at, stop = left.starts[row], left.starts[row + 1]
    other_at, other_stop = right.starts[other], right.starts[other + 1]
    distance = 0.0
    while at < stop or other_at < other_stop:
        feature = left.columns[at] if at < stop else _NO_FEATURE
        other_feature = right.columns[other_at] if other_at < other_stop else _NO_FEATURE
        difference = 0.0
        if feature <= other_feature:
            difference, at = left.values[at], at + 1
        if other_feature <= feature:
            difference, other_at = difference - right.values[other_at], other_at + 1
        distance += difference * difference if power == 2 else abs(difference)
    return distance


@compiled
def products_to_distances(block: Floats, left: Chosen, right: Chosen, power: int) -> None:
    """Turn products into negated distances, with a small relative error wherever the rows lie.

    Norms and product cancel if two rows are near each other and far from the origin. Their
    distance is then summed from differences.
    """
    for row in range(len(left.rows)):
        values, own_norm, cancelled = block[row], left.norms[row], 0
        for column in range(len(right.rows)):
            norms = own_norm + right.norms[column]
            negated = 2 * values[column] - norms
            is_accurate = negated <= -_LEAST_SHARE * norms and norms < math.inf
            values[column] = negated if is_accurate else 1.0
            cancelled += not is_accurate
        for column in range(len(right.rows) if cancelled else 0):
            if values[column] > 0:
                pair = left.matrix, left.rows[row], right.matrix, right.rows[column]
                values[column] = -_distance(*pair, power)
