"""Products of very wide rows, which are centred a run of features at a time while in the cache."""

import numpy as np

from .arrays import Floats, Indices, Reals
from .dense import PRODUCT, ROWS_AT_ONCE, STRIP_COLUMNS, fill_strip, pack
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
    widened,
    width_of,
)

# The tiles of this many references and features stay in the second-level cache.
MOST_REFERENCES, RUN_FEATURES = 128, 256

# The rows of a matrix that take part, and the squared norms of the centred rows.
Side = tuple[Floats, Indices, Floats]


@helper
def _centre(centred: Reals, side: Side, top: int, centre: Floats, start: int, stop: int) -> int:
    """Centre a run of features of as many rows from `top` as there is room for; return how many."""
    X, rows, squares = side
    height = len(centred) if top + len(centred) < len(rows) else len(rows) - top
    for row in range(height):
        source, sums = rows[top + row], filled(X, 0.0)
        following = rows[top + row + 2 if top + row + 2 < len(rows) else 0]
        for at in by_lanes(X, start, stop):
            prefetch(X, (following, at))  # A run is too short for the processor to see it coming.
            values = load_up_to(X, (source, at), stop) - load_up_to(centre, at, stop)
            store(centred, (row, at - start), values)
            sums += values * values
        squares[top + row] += total(sums)
    return height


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

    Each run's products have the type of `precision`, to whose lanes `out` is padded. If
    `triangular`, values above the diagonal may be left out.
    """
    lanes, count = width_of(precision), out.shape[1] // width_of(precision)
    strip = scratch(precision, ROWS_AT_ONCE * STRIP_COLUMNS)
    memory = scratch(precision, out.shape[1] * RUN_FEATURES)
    centred = scratch(precision, lanes * RUN_FEATURES).reshape(lanes, RUN_FEATURES)
    in_order = np.empty(lanes, np.intp)
    for row in range(lanes):
        in_order[row] = row
    for start in range(span[0], span[1], RUN_FEATURES):
        stop = start + RUN_FEATURES if start + RUN_FEATURES < span[1] else span[1]
        tiles = memory[: count * (stop - start) * lanes].reshape(count, stop - start, lanes)
        for tile in range(count):
            height = _centre(centred, right, tile * lanes, centre, start, stop)
            pack(tiles[tile : tile + 1], centred, in_order[:height], 0)
        for top in range(0, len(out), lanes):
            rows = in_order[: _centre(centred, left, top, centre, start, stop)]
            part = 0, top // lanes + 1 if triangular else count, 0
            for row in range(len(rows)):
                offset = row % ROWS_AT_ONCE * STRIP_COLUMNS
                if offset == 0:
                    columns = fill_strip(strip, centred, rows, row, tiles, part, PRODUCT)
                for at in by_lanes(out, 0, columns):
                    sums = load(out, (top + row, at)) + widened(strip, offset + at)
                    store(out, (top + row, at), sums)
