"""Products with chosen rows of a matrix, without copying those rows out."""

from numpy import uint64

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.jit import compiled
from svmbounds._core.lanes import by_lanes, filled, load_up_to, prefetch_lanes, total
from svmbounds._core.sparse import SparseRows


@compiled
def combine_rows(out: Floats, features: Floats, rows: Indices, coefficients: Floats) -> None:
    """out += coefficients @ features[rows]"""
    whole = len(rows) - len(rows) % 4
    for at in range(0, whole, 4):  # Four rows share each load and store of `out`.
        a, b, c, d = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
        by_a, by_b = coefficients[at], coefficients[at + 1]
        by_c, by_d = coefficients[at + 2], coefficients[at + 3]
        for feature in range(len(out)):
            first = by_a * features[a, feature] + by_b * features[b, feature]
            out[feature] += first + by_c * features[c, feature] + by_d * features[d, feature]
    for at in range(whole, len(rows)):
        row, coefficient = rows[at], coefficients[at]
        for feature in range(len(out)):
            out[feature] += coefficient * features[row, feature]


@compiled
def combine_centred(out: Floats, features: Floats, coefficients: Floats, centre: Floats) -> None:
    """out += coefficients @ (features - centre)"""
    whole = len(coefficients) - len(coefficients) % 2
    for row in range(0, whole, 2):  # Two rows share each load and store of `out`.
        first, second = coefficients[row], coefficients[row + 1]
        for feature in range(len(out)):
            term = first * (features[row, feature] - centre[feature])
            out[feature] += term + second * (features[row + 1, feature] - centre[feature])
    for row in range(whole, len(coefficients)):
        coefficient = coefficients[row]
        for feature in range(len(out)):
            out[feature] += coefficient * (features[row, feature] - centre[feature])


@compiled
def project_rows(out: Floats, features: Floats, rows: Indices, weights: Floats) -> None:
    """out = features[rows] @ weights"""
    depth = len(weights)
    for position in range(len(rows)):
        row, sums = rows[position], filled(weights, 0.0)
        following = rows[position + 1 if position + 1 < len(rows) else 0]
        for at in by_lanes(weights, 0, depth):
            prefetch_lanes(features, (following, at))
            sums += load_up_to(features, (row, at), depth) * load_up_to(weights, at, depth)
        out[position] = total(sums)


@compiled
def combine_sparse_rows(out: Floats, X: SparseRows, rows: Indices, coefficients: Floats) -> None:
    """out += coefficients @ X[rows]"""
    for position in range(len(rows)):
        row, coefficient = rows[position], coefficients[position]
        # Unsigned, which saves the tests for a negative index.
        for entry in range(uint64(X.starts[row]), uint64(X.starts[row + 1])):
            out[uint64(X.columns[entry])] += coefficient * X.values[entry]


@compiled
def project_sparse_rows(out: Floats, X: SparseRows, rows: Indices, weights: Floats) -> None:
    """out = X[rows] @ weights"""
    for position in range(len(rows)):
        row, product = rows[position], 0.0
        for entry in range(uint64(X.starts[row]), uint64(X.starts[row + 1])):
            product += X.values[entry] * weights[uint64(X.columns[entry])]
        out[position] = product
