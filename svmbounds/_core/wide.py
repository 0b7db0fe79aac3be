"""Products of very wide rows, which are centred a run of features at a time while in the cache.

The lanes run along the features, since the rows are too few to repay packing them into tiles.
"""

from numpy import uint64

from .arrays import Floats, Indices, Reals
from .jit import compiled, helper
from .lanes import (
    by_lanes,
    filled,
    half_zeros,
    load,
    load_half,
    load_up_to,
    prefetch_lanes,
    scratch,
    store,
    total,
    width_of,
)

# A run of this many references stays in the second-level cache.
MOST_REFERENCES, RUN_BYTES = 126, 2048
# Each step multiplies four rows by three references.
ROWS_AT_ONCE, REFERENCES_AT_ONCE = 4, 3

# The rows of a matrix that take part, and the squared norms of the centred rows.
Side = tuple[Floats, Indices, Floats]


@helper
def _centre(centred: Reals, side: Side, top: int, centre: Floats, start: int, stop: int) -> None:
    """Centre a run of features of the rows from `top`. Zeros fill the rest of `centred`."""
    X, rows, squares = side
    for row in range(len(centred)):
        end = stop if top + row < len(rows) else start
        source, sums = rows[top + row] if end > start else 0, filled(X, 0.0)
        following = rows[top + row + 1 if top + row + 1 < len(rows) else 0]
        whole = end - (end - start) % width_of(X)
        for at in by_lanes(X, start, whole):
            prefetch_lanes(X, (following, at))
            values = load(X, (source, at)) - load(centre, at)
            store(centred, (row, at - start), values)
            sums += values * values
        for at in by_lanes(X, whole, start + RUN_BYTES // centred.itemsize):
            values = load_up_to(X, (source, at), end) - load_up_to(centre, at, end)
            store(centred, (row, at - start), values)
            sums += values * values
        if end > start:
            squares[top + row] += total(sums)


@helper
def _add_twelve(out: Floats, top: int, left: int, rows: Reals, references: Reals) -> None:
    """Add the products of four `rows` with the three `references` from `left`."""
    a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = d0 = d1 = d2 = half_zeros(rows)
    for at in range(0, RUN_BYTES // rows.itemsize, width_of(rows) // 2):
        first, second = load_half(references, (left, at)), load_half(references, (left + 1, at))
        third = load_half(references, (left + 2, at))
        row = load_half(rows, (0, at))
        a0, a1, a2 = a0 + row * first, a1 + row * second, a2 + row * third
        row = load_half(rows, (1, at))
        b0, b1, b2 = b0 + row * first, b1 + row * second, b2 + row * third
        row = load_half(rows, (2, at))
        c0, c1, c2 = c0 + row * first, c1 + row * second, c2 + row * third
        row = load_half(rows, (3, at))
        d0, d1, d2 = d0 + row * first, d1 + row * second, d2 + row * third
    _add_three(out, top, left, total(a0), total(a1), total(a2))
    _add_three(out, top + 1, left, total(b0), total(b1), total(b2))
    _add_three(out, top + 2, left, total(c0), total(c1), total(c2))
    _add_three(out, top + 3, left, total(d0), total(d1), total(d2))


@helper
def _add_three(out: Floats, row: int, left: int, first: float, second: float, third: float) -> None:
    sums = out[uint64(row)]
    sums[uint64(left)] += first
    sums[uint64(left + 1)] += second
    sums[uint64(left + 2)] += third


@compiled
def add_centred_products(
    out: Floats,
    left: Side,
    right: Side,
    centre: Floats,
    span: tuple[int, int],
    triangular: bool,
    precision: Reals,
) -> None:
    """Add the share of the features in `span` to ⟨x - centre, z - centre⟩ and to the squared norms.

    Each run's products have the type of `precision`. `out` is padded to whole steps. If
    `triangular`, the right rows are the first of the left ones. Their own norms are then left out,
    and values above the diagonal may be.
    """
    height, count = out.shape
    run = RUN_BYTES // precision.itemsize
    stride = run + width_of(precision)  # so that the rows do not share cache sets
    memory = scratch(precision, (count + 2 * ROWS_AT_ONCE) * stride)
    centred = memory.reshape(count + 2 * ROWS_AT_ONCE, stride)
    for at in by_lanes(memory, 0, len(memory)):  # A step may read past the diagonal.
        store(memory, at, filled(memory, 0.0))
    for start in range(span[0], span[1], run):
        stop = start + run if start + run < span[1] else span[1]
        if not triangular:
            _centre(centred[:count], right, count - count, centre, start, stop)
        for top in range(0, height, ROWS_AT_ONCE):
            # Rows that are references too are centred into their place among those.
            place = top if triangular and top < count else count + ROWS_AT_ONCE
            rows = centred[place : place + ROWS_AT_ONCE]
            _centre(rows, left, top, centre, start, stop)
            needed = top + ROWS_AT_ONCE if triangular and top + ROWS_AT_ONCE < count else count
            for first in range(0, needed, REFERENCES_AT_ONCE):
                _add_twelve(out, top, first, rows, centred)
