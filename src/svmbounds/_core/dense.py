"""Products and distances of dense rows, and the Gaussian kernel on top of them.

One side of every product is packed into tiles, `tiles[tile, feature, lane]`; the other is read
in place, four rows at a time, so that each tile loaded serves four sums held in registers.
A row's result never depends on its neighbours, so threads may split the rows anywhere.
"""

import math

from .arrays import Floats, Indices, Reals
from .exponential import exp_minus
from .jit import compiled, helper
from .lanes import broadcast, filled, load, scratch, store, total, width_of

ROWS_AT_ONCE = 4
STRIP_COLUMNS = 512  # Four rows of this many values stay in the first-level cache.


@compiled
def pack(tiles: Reals, features: Reals, columns: Indices, swap_last_two: bool) -> None:
    """Lay `features[columns]` out as tiles, padded with copies of the last."""
    count, depth, lanes = tiles.shape
    last = len(columns) - 1
    for tile in range(count):
        for lane in range(lanes):
            position = tile * lanes + lane
            source = columns[position if position < last else last]
            for feature in range(depth):
                tiles[tile, feature, lane] = features[source, feature]
            if swap_last_two:
                tiles[tile, depth - 2, lane] = features[source, depth - 1]
                tiles[tile, depth - 1, lane] = features[source, depth - 2]


@helper
def _fill_strip(
    strip: Reals, features: Reals, rows: Indices, at: int, tiles: Reals, first: int, distance: bool
) -> int:
    """Products, or negated squared distances, of four rows from `at` with the tiles from `first`.

    Returns the number of columns filled.
    """
    last = len(rows) - 1
    a = rows[at]
    b = rows[at + 1 if at + 1 < last else last]
    c = rows[at + 2 if at + 2 < last else last]
    d = rows[at + 3 if at + 3 < last else last]
    tile, column = first, 0
    while tile < tiles.shape[0] and column < STRIP_COLUMNS:
        sum_a = sum_b = sum_c = sum_d = filled(tiles, 0.0)
        if distance:
            for feature in range(tiles.shape[1]):
                other = load(tiles, (tile, feature, 0))
                step = other - broadcast(features, (a, feature))
                sum_a = sum_a - step * step
                step = other - broadcast(features, (b, feature))
                sum_b = sum_b - step * step
                step = other - broadcast(features, (c, feature))
                sum_c = sum_c - step * step
                step = other - broadcast(features, (d, feature))
                sum_d = sum_d - step * step
        else:
            for feature in range(tiles.shape[1]):
                other = load(tiles, (tile, feature, 0))
                sum_a += other * broadcast(features, (a, feature))
                sum_b += other * broadcast(features, (b, feature))
                sum_c += other * broadcast(features, (c, feature))
                sum_d += other * broadcast(features, (d, feature))
        store(strip, column, sum_a)
        store(strip, column + STRIP_COLUMNS, sum_b)
        store(strip, column + 2 * STRIP_COLUMNS, sum_c)
        store(strip, column + 3 * STRIP_COLUMNS, sum_d)
        tile, column = tile + 1, column + width_of(tiles)
    return column


@compiled
def fill_block(
    out: Reals,
    features: Reals,
    rows: Indices,
    tiles: Reals,
    distance: bool,
    exponentiated: bool,
    shift: float,
) -> None:
    """The product or negated squared distance `v` of each pair, or else `exp(v) - shift`."""
    lanes = width_of(tiles)
    strip = scratch(tiles, ROWS_AT_ONCE * STRIP_COLUMNS)
    for first in range(0, tiles.shape[0], STRIP_COLUMNS // lanes):
        for row in range(len(rows)):
            offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
            if offset == 0:
                columns = _fill_strip(strip, features, rows, row, tiles, first, distance)
            for column in range(0, columns, lanes):
                value = load(strip, offset + column)
                if exponentiated:
                    value = exp_minus(value, shift)
                store(out, (row, first * lanes + column), value)


@compiled
def add_gaussian_expansion(
    out: Floats,
    features: Reals,
    rows: Indices,
    tiles: Reals,
    coefficients: Reals,
    distance: bool,
    shift: float,
) -> None:
    """Add the exponentiated block times `coefficients` to `out`, without storing the block."""
    lanes = width_of(tiles)
    strip = scratch(tiles, ROWS_AT_ONCE * STRIP_COLUMNS)
    for first in range(0, tiles.shape[0], STRIP_COLUMNS // lanes):
        for row in range(len(rows)):
            offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
            if offset == 0:
                columns = _fill_strip(strip, features, rows, row, tiles, first, distance)
            sums = filled(tiles, 0.0)
            for column in range(0, columns, lanes):
                value = exp_minus(load(strip, offset + column), shift)
                sums += value * load(coefficients, first * lanes + column)
            out[row] += total(sums)


@compiled
def embed_for_products(out: Floats, reach: Floats, X: Floats, centre: Floats, gamma: float) -> None:
    """With u = x - centre, write the rows [√(2γ)u, -γ‖u‖², 1] and their `reach` γ‖u‖²."""
    depth, scale = X.shape[1], math.sqrt(2 * gamma)
    for row in range(X.shape[0]):
        square = 0.0
        for feature in range(depth):
            value = (X[row, feature] - centre[feature]) * scale
            out[row, feature] = value
            square += value * value
        reach[row], out[row, depth], out[row, depth + 1] = square / 2, -square / 2, 1.0
