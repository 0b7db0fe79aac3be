"""A feasible α near a given one, for compiled loops over many fits."""

import math

from .dual import ROUND_OFF, Dual
from .jit import helper
from .lanes import by_lanes, filled, lane_numbers, load, minimum, smallest, where_less


@helper
def _best_to_move(dual: Dual, start: int, stop: int, direction: float) -> int:
    """The best row whose α can increase (`direction` = 1) or decrease (-1); -1 if none can."""
    best, best_at = filled(dual.alpha, math.inf), filled(dual.alpha, -1.0)
    for at in by_lanes(dual.alpha, start, stop):
        alpha = load(dual.alpha, at)
        room = load(dual.upper, at) - alpha if direction > 0 else alpha
        key = where_less(0.0, room, load(dual.gradient, at) * direction, math.inf)
        best_at = where_less(key, best, lane_numbers(dual.alpha) + at, best_at)
        best = minimum(key, best)
    return int(smallest(where_less(smallest(best), best, math.inf, best_at)))


@helper
def rebalance(dual: Dual, total: float) -> None:
    """Make each group's α sum to `total`, changing first the rows that the gradient favours.

    The groups are padded as for pair steps. Leaves the gradient as it is.
    """
    alpha, upper = dual.alpha, dual.upper
    for start, stop in ((0, dual.split), (dual.split, len(alpha))):
        missing = total
        for row in range(start, stop):
            alpha[row] = alpha[row] if alpha[row] < upper[row] else upper[row]
            missing -= alpha[row]
        direction = 1.0 if missing > 0 else -1.0
        while direction * missing > ROUND_OFF * total:
            best = _best_to_move(dual, start, stop, direction)
            if best < 0:
                break
            bound = upper[best] if direction > 0 else 0.0
            change = bound - alpha[best]
            if direction * change <= direction * missing + ROUND_OFF * total:
                alpha[best] = bound
                missing -= change
            else:
                alpha[best] += missing
                missing = 0.0
