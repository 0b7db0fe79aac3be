"""A Cholesky factor from which variables can be dropped.

The factor is upper triangular, `matrix = RᵀR`, stored with zeros below the diagonal and in the
padding, so that every loop runs over whole lanes. A dropped variable has a zero row and column.
"""

import math

from .arrays import Floats
from .jit import helper
from .lanes import broadcast, filled, load, store, total, width_of


@helper
def factorise(factor: Floats, size: int, least_pivot: float) -> None:
    """Factorise in place, dropping each variable whose pivot is not clearly positive."""
    lanes = width_of(factor)
    for row in range(size):
        start = row - row % lanes
        for at in range(start, factor.shape[1], lanes):
            remainder = load(factor, (row, at))
            for earlier in range(row):
                remainder = remainder - load(factor, (earlier, at)) * broadcast(
                    factor, (earlier, row)
                )
            store(factor, (row, at), remainder)
        for column in range(row):
            factor[row, column] = 0.0
        pivot = factor[row, row]
        scale = 1 / math.sqrt(pivot) if pivot > least_pivot else 0.0
        for at in range(start, factor.shape[1], lanes):
            store(factor, (row, at), load(factor, (row, at)) * scale)
        if scale == 0:
            for earlier in range(row):
                factor[earlier, row] = 0.0


@helper
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """Solve RᵀR x = vector in place; dropped variables get 0."""
    lanes = width_of(factor)
    for row in range(size):
        value = vector[row] / factor[row, row] if factor[row, row] else 0.0
        for at in range(row - row % lanes, factor.shape[1], lanes):
            store(vector, at, load(vector, at) - load(factor, (row, at)) * value)
        vector[row] = value
    for row in range(size - 1, -1, -1):
        if factor[row, row]:
            sums = filled(factor, 0.0)
            value, vector[row] = vector[row], 0.0
            for at in range(row - row % lanes, factor.shape[1], lanes):
                sums += load(factor, (row, at)) * load(vector, at)
            vector[row] = (value - total(sums)) / factor[row, row]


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
                store(factor, (dropped, at), spare * cosine - kept * sine)
            factor[dropped, row] = 0.0
