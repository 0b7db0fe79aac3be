"""A feasible α near a given one, for compiled loops over many fits."""

import math

from .dual import DUST, Dual
from .jit import helper


@helper
def rebalance(dual: Dual, total: float) -> None:
    """Make each group's α sum to `total`, changing first the rows that the gradient favours.

    Leaves the gradient as it is.
    """
    alpha, upper = dual.alpha, dual.upper
    for start, stop in ((0, dual.split), (dual.split, len(alpha))):
        missing = total
        for row in range(start, stop):
            alpha[row] = alpha[row] if alpha[row] < upper[row] else upper[row]
            missing -= alpha[row]
        way = 1.0 if missing > 0 else -1.0
        while way * missing > DUST * total:
            best, best_value = -1, math.inf
            for row in range(start, stop):
                movable = alpha[row] < upper[row] if way > 0 else alpha[row] > 0
                value = way * dual.gradient[row] if movable else math.inf
                if value < best_value:
                    best, best_value = row, value
            if best < 0:
                break
            bound = upper[best] if way > 0 else 0.0
            change = bound - alpha[best]
            if way * change <= way * missing + DUST * total:
                alpha[best] = bound
                missing -= change
            else:
                alpha[best] += missing
                missing = 0.0
