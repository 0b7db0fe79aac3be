"""Newton steps on the free support vectors.

Pair steps crawl along the narrow valleys of a wide or linear kernel; one linear solve crosses
them. In each group one row, the anchor, absorbs the others' changes to keep the sum fixed.
"""

import math

import numpy as np

from . import cholesky
from .arrays import Floats, Indices, Reals
from .dual import Dual, room_for, shift
from .jit import helper, inlined
from .lanes import filled, scratch, store, width_of

# More than these would keep Ctrl-C waiting.
MOST_FREE_ROWS = 2600
_WORK_PER_WALK = 2e9


@helper
def _list_free_rows(dual: Dual, rows: Indices, anchors: Indices) -> int:
    """List the free rows other than the anchors, each beside its anchor; return how many."""
    count = 0
    for start, stop in ((0, dual.split), (dual.split, len(dual.alpha))):
        anchor = -1
        for row in range(start, stop):
            if 0 < dual.alpha[row] < dual.upper[row]:
                if anchor < 0:
                    anchor = row
                else:
                    rows[count], anchors[count] = row, anchor
                    count += 1
    return count


@helper
def _replace_anchor(factor: Floats, rows: Indices, anchors: Indices, count: int, old: int) -> int:
    """Make the group's first moving row its anchor, and return that row's position.

    Its change becomes minus the sum of the later ones', which keeps the factor triangular.
    """
    heir = -1
    for at in range(count):
        if anchors[at] == old:
            if heir >= 0 and factor[at, at]:
                for earlier in range(heir + 1):
                    factor[earlier, at] -= factor[earlier, heir]
            elif factor[at, at]:
                heir = at
    for at in range(count):
        anchors[at] = rows[heir] if anchors[at] == old else anchors[at]
    return heir


@helper
def _walk(
    dual: Dual, rows: Indices, anchors: Indices, count: int, factor: Floats, direction: Floats
) -> int:
    """Head for the minimum, fixing each row that meets a bound; return the number of solves."""
    solves = 0
    while solves * count * count < _WORK_PER_WALK:
        solves += 1
        cholesky.solve(factor, count, direction)
        first_anchor, second_anchor = anchors[0], anchors[count - 1]
        length, blocker, blocked_anchor = 1.0, -1, -1
        first_rate = second_rate = 0.0
        for at in range(count):
            if anchors[at] == first_anchor:
                first_rate -= direction[at]
            else:
                second_rate -= direction[at]
            moved = dual.alpha[rows[at]] + length * direction[at]
            if (moved < 0) | (moved > dual.upper[rows[at]]):
                length, blocker = room_for(dual, rows[at], direction[at]), at
        if not abs(first_rate + second_rate) < math.inf:
            break
        for anchor, rate in ((first_anchor, first_rate), (second_anchor, second_rate)):
            if room_for(dual, anchor, rate) < length:
                length, blocked_anchor = room_for(dual, anchor, rate), anchor

        shift(dual, first_anchor, length * first_rate)
        shift(dual, second_anchor, length * second_rate)
        for at in range(count):
            shift(dual, rows[at], length * direction[at])
            factor[at, count] *= 1 - length
        if blocked_anchor >= 0:
            blocker = _replace_anchor(factor, rows, anchors, count, blocked_anchor)
        if blocker < 0:
            break
        cholesky.drop(factor, count, blocker)
    return solves


@inlined
def take_newton_step(gram: Reals, dual: Dual, free: int, flat: float) -> int:
    """Minimise over the `free` rows. Updates `dual.alpha` alone; returns the number of solves."""
    rows, anchors = np.empty(free, np.intp), np.empty(free, np.intp)
    count = _list_free_rows(dual, rows, anchors)
    if count == 0:
        return 0
    lanes = width_of(dual.alpha)
    padded = count - count % lanes + lanes
    factor = scratch(dual.alpha, padded * padded).reshape(padded, padded)
    for at in range(padded):
        for other in range(0, padded, lanes):
            store(factor, (at, other), filled(factor, 0.0))
    # The ridge outweighs the rounding in the Gram matrix, so a singular one is no obstacle.
    ridge = flat * math.sqrt(count)
    for at in range(count):
        row, anchor = rows[at], anchors[at]
        factor[at, count] = dual.gradient[anchor] - dual.gradient[row]
        for other in range(np.uint64(at), np.uint64(count)):  # Unsigned: no test for negatives.
            its_row, its_anchor = np.uint64(rows[other]), np.uint64(anchors[other])
            with_row = np.float64(gram[row, its_row]) - gram[row, its_anchor]
            with_anchor = np.float64(gram[anchor, its_row]) - gram[anchor, its_anchor]
            factor[at, other] = with_row - with_anchor
        factor[at, at] += ridge
    cholesky.factorise(factor, count, ridge / 4)
    return _walk(dual, rows, anchors, count, factor, scratch(dual.alpha, padded))
