"""A Cholesky factor from which variables can be dropped.

For `size` variables, the first columns hold the upper triangle of a matrix, and later its factor R
with matrix = RᵀR. Column `size` holds a right-hand side; every operation on the rows carries it
along, which does the forward substitution. All else is 0, so that loops run over whole lanes.
A dropped variable has a zero row and column.
"""

import math

from .arrays import Floats
from .jit import helper
from .lanes import broadcast, filled, lane_numbers, load, store, total, where_less, width_of


@helper
def _subtract_from_four(factor: Floats, first: int) -> None:
    """Take the finished rows' share from the next four rows, reading those rows only once."""
    for at in range(first - first % width_of(factor), factor.shape[1], width_of(factor)):
        a, b = load(factor, (first, at)), load(factor, (first + 1, at))
        c, d = load(factor, (first + 2, at)), load(factor, (first + 3, at))
        for earlier in range(first):
            finished = load(factor, (earlier, at))
            a = a - finished * broadcast(factor, (earlier, first))
            b = b - finished * broadcast(factor, (earlier, first + 1))
            c = c - finished * broadcast(factor, (earlier, first + 2))
            d = d - finished * broadcast(factor, (earlier, first + 3))
        store(factor, (first, at), a)
        store(factor, (first + 1, at), b)
        store(factor, (first + 2, at), c)
        store(factor, (first + 3, at), d)


@helper
def factorise(factor: Floats, size: int, least_pivot: float) -> None:
    """Factorise a square array in place, dropping each variable whose pivot is not clearly
    positive."""
    lanes = width_of(factor)
    for row in range(size):
        start = row - row % lanes
        if row % 4 == 0:
            _subtract_from_four(factor, row)
        for earlier in range(row - row % 4, row):
            share = broadcast(factor, (earlier, row))
            for at in range(start, factor.shape[1], lanes):
                remainder = load(factor, (row, at)) - load(factor, (earlier, at)) * share
                store(factor, (row, at), remainder)
        pivot = factor[row, row]
        scale = 1 / math.sqrt(pivot) if pivot > least_pivot else 0.0
        for at in range(start, factor.shape[1], lanes):
            scaled = load(factor, (row, at)) * scale
            store(factor, (row, at), where_less(lane_numbers(factor) + at, row, 0.0, scaled))
        if scale == 0:
            for earlier in range(row):
                factor[earlier, row] = 0.0


@helper
def solve(factor: Floats, size: int, out: Floats) -> None:
    """Write the solution for the right-hand side; dropped variables get 0."""
    lanes = width_of(factor)
    for at in range(0, factor.shape[1], lanes):
        store(out, at, filled(factor, 0.0))
    for row in range(size - 1, -1, -1):
        if factor[row, row]:
            start = row - row % lanes
            sums = filled(factor, 0.0)
            for at in range(start + lanes, factor.shape[1], lanes):
                sums += load(factor, (row, at)) * load(out, at)
            newest = load(out, start)
            sums += load(factor, (row, start)) * newest
            value = (factor[row, size] - total(sums)) * (1 / factor[row, row])
            # Whole lanes are written, because reading them back after one number would stall.
            offsets = lane_numbers(out) - row % lanes
            store(out, start, where_less(offsets * offsets, 1.0, value, newest))


@helper
def drop(factor: Floats, size: int, dropped: int) -> None:
    """Remove a variable by rotating its row into the later ones."""
    lanes = width_of(factor)
    for row in range(dropped + 1):
        factor[row, dropped] = 0.0
    for row in range(dropped + 1, size):
        own, extra = factor[row, row], factor[dropped, row]
        if extra:
            scale = 1 / math.sqrt(own * own + extra * extra)
            cosine, sine = own * scale, extra * scale
            for at in range(row - row % lanes, factor.shape[1], lanes):
                kept, spare = load(factor, (row, at)), load(factor, (dropped, at))
                store(factor, (row, at), kept * cosine + spare * sine)
                left = spare * cosine - kept * sine
                store(factor, (dropped, at), where_less(row, lane_numbers(factor) + at, left, 0.0))
