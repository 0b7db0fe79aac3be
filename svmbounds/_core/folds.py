"""The folds of a cross-validation on a shared Gram matrix.

A held-out row just has its upper bound set to 0, so its decision value is read off the gradient.
"""

from .arrays import Floats
from .block import catch_up
from .dual import Dual
from .jit import compiled
from .lanes import by_lanes, load, scratch, store
from .rebalance import rebalance


@compiled
def start_fold(gram: Floats, dual: Dual, start: Floats, upper: Floats, total: float) -> None:
    """Give `dual` new upper bounds and group sums, and an α as near `start` as they allow.

    The rows of `start` are an α and its gradient.
    """
    known = scratch(upper, len(upper))
    for at in by_lanes(upper, 0, len(upper)):
        store(known, at, load(start, (0, at)))
        store(dual.alpha, at, load(start, (0, at)))
        store(dual.gradient, at, load(start, (1, at)))
        store(dual.upper, at, load(upper, at))
    rebalance(dual, total)
    catch_up(gram, dual, known)
