"""Products and distances of dense rows, and the kernels on top of them.

One side of every product is packed into tiles, `tiles[tile, feature, lane]`; the other is read
in place, four rows at a time, so that each tile loaded serves four sums held in registers.
A row's result never depends on its neighbours, so threads may split the rows anywhere.
"""

from .arrays import Floats, Indices, Reals
from .exponential import exp2_minus
from .jit import compiled, helper, inlined
from .lanes import (
    Lanes,
    broadcast,
    by_lanes,
    filled,
    load,
    magnitude,
    minimum,
    prefetch,
    scratch,
    store,
    total,
    transpose_rows,
    transpose_square,
    width,
    width_of,
)

# How two rows are paired into one number.
PRODUCT = 0
PRODUCT_PLUS_LAST = 1  # the product of all but the last feature, plus both last features
NEGATED_DISTANCE = 2  # -‖x - z‖²
NEGATED_L1_DISTANCE = 3  # -‖x - z‖₁
PRODUCT_OF_MINIMA = 4  # Π min(x, z) over all but the last feature, times both last features

# A pairing, a degree and a shift. The kernel is v**degree - shift, where v pairs two rows.
Form = tuple[int, int, float]
EXPONENTIAL = 0  # As a degree, it makes the kernel 2**v - shift.

ROWS_AT_ONCE = 4
STRIP_COLUMNS = 512  # Four rows of this many values stay in the first-level cache.
# Of tiles, which stay in the second-level cache while all rows pass by. Processors with wider
# vectors have a larger one.
_STRIP_BYTES = 2**15 * width(float)
RUN_FEATURES = 256  # `fill_block` sums over this many at a time.


@compiled
def pack(tiles: Reals, features: Reals, references: Indices, start: int) -> None:
    """Lay `features[references, start:]` out as tiles, padded with copies of the last row."""
    depth, lanes, side = tiles.shape[1], width_of(tiles), 64 // tiles.itemsize
    last = len(references) - 1
    for position in range(0, tiles.shape[0] * lanes, side):
        tile, lane = position // lanes, position % lanes
        for feature in range(0, depth - depth % side, side):
            origin = position, start + feature
            transpose_rows(tiles, (tile, feature, lane), features, references, origin)
        for step in range(side):
            source = references[position + step if position + step < last else last]
            for feature in range(depth - depth % side, depth):
                tiles[tile, feature, lane + step] = features[source, start + feature]


@helper
def strip_tiles(depth: int, lanes: int, itemsize: int) -> int:
    """How many tiles of this depth make a strip."""
    columns = _STRIP_BYTES // (depth * itemsize)
    return (columns if columns < STRIP_COLUMNS else STRIP_COLUMNS) // lanes or 1


@inlined
def _mirror(matrix: Reals, row: int, left: int, right: int) -> None:
    """Once a band of rows that ends at `row` is complete, copy its columns from `left` to `right`
    above the diagonal."""
    side = 64 // matrix.itemsize
    if row % side == side - 1:
        for column in range(left, right, side):
            if column < row - row % width_of(matrix):
                transpose_square(matrix, (row + 1 - side, column))


@helper
def fill_strip(
    strip: Reals,
    features: Reals,
    rows: Indices,
    at: int,
    tiles: Reals,
    part: tuple[int, int, int],
    pairing: int,
) -> int:
    """Pair four rows from `at` with some tiles. `part` is the first tile, the most that may be
    used, and the feature at which they start.

    Returns the number of columns filled.
    """
    last = len(rows) - 1
    a = rows[at]
    b = rows[at + 1 if at + 1 < last else last]
    c = rows[at + 2 if at + 2 < last else last]
    d = rows[at + 3 if at + 3 < last else last]
    (tile, most, start), column = part, 0
    while tile < tiles.shape[0] and column < most * width_of(tiles):
        sum_a = sum_b = sum_c = sum_d = filled(tiles, 0.0)
        if pairing == NEGATED_DISTANCE:
            for feature in range(tiles.shape[1]):
                other = load(tiles, (tile, feature, 0))
                step = other - broadcast(features, (a, start + feature))
                sum_a = sum_a - step * step
                step = other - broadcast(features, (b, start + feature))
                sum_b = sum_b - step * step
                step = other - broadcast(features, (c, start + feature))
                sum_c = sum_c - step * step
                step = other - broadcast(features, (d, start + feature))
                sum_d = sum_d - step * step
        elif pairing == NEGATED_L1_DISTANCE:
            # A sign that LLVM cannot foresee gives the sums to the multipliers, which would idle.
            sign = filled(tiles, -1.0 if a >= 0 else 1.0)
            for feature in range(tiles.shape[1]):
                other = load(tiles, (tile, feature, 0))
                sum_a += sign * magnitude(other - broadcast(features, (a, start + feature)))
                sum_b += sign * magnitude(other - broadcast(features, (b, start + feature)))
                sum_c += sign * magnitude(other - broadcast(features, (c, start + feature)))
                sum_d += sign * magnitude(other - broadcast(features, (d, start + feature)))
        elif pairing == PRODUCT_OF_MINIMA:
            depth = tiles.shape[1] - 1
            other = load(tiles, (tile, depth, 0))
            sum_a = other * broadcast(features, (a, start + depth))
            sum_b = other * broadcast(features, (b, start + depth))
            sum_c = other * broadcast(features, (c, start + depth))
            sum_d = other * broadcast(features, (d, start + depth))
            for feature in range(depth):
                other = load(tiles, (tile, feature, 0))
                sum_a = sum_a * minimum(other, broadcast(features, (a, start + feature)))
                sum_b = sum_b * minimum(other, broadcast(features, (b, start + feature)))
                sum_c = sum_c * minimum(other, broadcast(features, (c, start + feature)))
                sum_d = sum_d * minimum(other, broadcast(features, (d, start + feature)))
        else:
            depth = tiles.shape[1] - (pairing == PRODUCT_PLUS_LAST)
            if pairing == PRODUCT_PLUS_LAST:
                other = load(tiles, (tile, depth, 0))
                sum_a = other + broadcast(features, (a, start + depth))
                sum_b = other + broadcast(features, (b, start + depth))
                sum_c = other + broadcast(features, (c, start + depth))
                sum_d = other + broadcast(features, (d, start + depth))
            for feature in range(depth):
                other = load(tiles, (tile, feature, 0))
                sum_a += other * broadcast(features, (a, start + feature))
                sum_b += other * broadcast(features, (b, start + feature))
                sum_c += other * broadcast(features, (c, start + feature))
                sum_d += other * broadcast(features, (d, start + feature))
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
    others: Reals,
    references: Indices,
    span: tuple[int, int],
    pairing: int,
    symmetric: bool,
) -> None:
    """Write the rows `span` of the pairings of `features[rows]` with `others[references]`.

    Wide rows are packed a run of features at a time, so a product of minima must fit one run. A
    `symmetric` matrix is computed up to the diagonal, and copied to the matching columns.
    """
    lanes, depth = width_of(out), features.shape[1]
    run = depth if depth < RUN_FEATURES else RUN_FEATURES
    count = strip_tiles(run, lanes, out.itemsize)
    strip = scratch(out, ROWS_AT_ONCE * STRIP_COLUMNS)
    memory = scratch(out, _STRIP_BYTES // out.itemsize)
    for left in range(0, span[1] if symmetric else len(references), count * lanes):
        some = references[left : left + count * lanes]
        for start in range(0, depth, run):
            is_last = start + run >= depth
            shape = (len(some) + lanes - 1) // lanes, depth - start if is_last else run, lanes
            tiles = memory[: shape[0] * shape[1] * lanes].reshape(shape)
            pack(tiles, others, some, start)
            own = PRODUCT if pairing == PRODUCT_PLUS_LAST and not is_last else pairing
            for row in range(left if symmetric and left > span[0] else span[0], span[1]):
                offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
                if offset == 0:
                    part = 0, (row - left) // lanes + 1 if symmetric else count, start
                    columns = fill_strip(strip, features, rows, row, tiles, part, own)
                for column in by_lanes(out, 0, columns):
                    value = load(strip, offset + column)
                    if start:
                        value += load(out, (row, left + column))
                    store(out, (row, left + column), value)
                if symmetric and is_last:
                    _mirror(out, row, left, left + columns)


@helper
def kernel_value(paired: Lanes, form: Form) -> Lanes:
    """From the pairing of two rows."""
    _, degree, shift = form
    if degree == EXPONENTIAL:
        return exp2_minus(paired, shift)
    power = paired
    while degree > 1:
        power, degree = power * paired, degree - 1
    return power - shift


@compiled
def fill_gram(
    gram: Reals,
    features: Reals,
    rows: Indices,
    tiles: Reals,
    signs: Reals,
    span: tuple[int, int],
    form: Form,
) -> None:
    """Write the rows `span` of Q, the kernel's matrix times signs[i] * signs[j].

    They are computed up to the diagonal, and copied to the matching columns.
    """
    pairing, lanes = form[0], width_of(tiles)
    count = strip_tiles(tiles.shape[1], lanes, tiles.itemsize)
    strip, side = scratch(tiles, ROWS_AT_ONCE * STRIP_COLUMNS), 64 // gram.itemsize
    for left in range(0, span[1], count * lanes):
        for row in range(left if left > span[0] else span[0], span[1]):
            offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
            if offset == 0:
                needed = (row - left) // lanes + 1
                part = left // lanes, needed if needed < count else count, 0
                columns = fill_strip(strip, features, rows, row, tiles, part, pairing)
            sign = broadcast(signs, row)
            for column in range(0, columns, lanes):
                value = kernel_value(load(strip, offset + column), form)
                store(gram, (row, left + column), value * load(signs, left + column) * sign)
                # Writing a large matrix waits on memory, so fetch the lines that come next.
                for line in range(left + column, left + column + lanes, side):
                    prefetch(gram, (row + ROWS_AT_ONCE, line))
                    prefetch(gram, (line + row % side, row))
            _mirror(gram, row, left, left + columns)


@compiled
def add_expansion(
    out: Floats, features: Reals, rows: Indices, tiles: Reals, coefficients: Reals, form: Form
) -> None:
    """Add the kernel's block times `coefficients` to `out`, without storing the block."""
    pairing, lanes = form[0], width_of(tiles)
    strip = scratch(tiles, ROWS_AT_ONCE * STRIP_COLUMNS)
    count = strip_tiles(tiles.shape[1], lanes, tiles.itemsize)
    for first in range(0, tiles.shape[0], count):
        for row in range(len(rows)):
            offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
            if offset == 0:
                columns = fill_strip(strip, features, rows, row, tiles, (first, count, 0), pairing)
            sums = filled(coefficients, 0.0)
            for column in range(0, columns, lanes):
                value = kernel_value(load(strip, offset + column), form)
                sums += value * load(coefficients, first * lanes + column)
            out[row] += total(sums)
