"""Describe and standardise the columns of a wide table, in one pass over it for each."""

from .arrays import Floats, Indices, Reals
from .jit import compiled
from .lanes import (
    broadcast,
    by_lanes,
    load,
    load_up_to,
    magnitude,
    maximum,
    minimum,
    prefetch_lanes,
    store,
)

_STRIP_COLUMNS = 512  # Their sums stay in the first-level cache.


@compiled
def summarise_columns(summary: Floats, X: Floats, rows: Indices, shares: Floats) -> None:
    """Update `summary` with some rows, which have these `shares` of the weight.

    Its rows are padded, and hold for each column: an origin; the least and the greatest value; the
    mean distance from the origin, and its mean square; and the sum of |x(x - 1)|, which is 0 only
    in a column of 0s and 1s.
    """
    columns = X.shape[1]
    for start in range(0, columns, _STRIP_COLUMNS):
        stop = start + _STRIP_COLUMNS if start + _STRIP_COLUMNS < columns else columns
        for place in range(len(rows)):
            row, share = rows[place], broadcast(shares, place)
            following = rows[(place + 1) % len(rows)]
            for at in by_lanes(X, start, stop):
                prefetch_lanes(X, (following, at))  # It is too far for the processor to foresee.
                value = load_up_to(X, (row, at), stop)
                step = value - load(summary, (0, at))
                store(summary, (1, at), minimum(load(summary, (1, at)), value))
                store(summary, (2, at), maximum(load(summary, (2, at)), value))
                store(summary, (3, at), load(summary, (3, at)) + share * step)
                store(summary, (4, at), load(summary, (4, at)) + share * step * step)
                store(summary, (5, at), load(summary, (5, at)) + magnitude(value * (value - 1.0)))


@compiled
def fill_standardised(out: Reals, X: Floats, start: int, steps: Floats) -> None:
    """Write the columns from `start` on, clipped, centred and scaled.

    The rows of `steps` are padded with zeros, and hold the two limits, the centres and the factors.
    """
    for row in range(len(X)):
        for column in by_lanes(X, 0, out.shape[1]):
            at = start + column
            prefetch_lanes(X, (row + 1, at))
            value = load_up_to(X, (row, at), X.shape[1])
            value = minimum(maximum(value, load(steps, (0, at))), load(steps, (1, at)))
            store(out, (row, column), (value - load(steps, (2, at))) * load(steps, (3, at)))
