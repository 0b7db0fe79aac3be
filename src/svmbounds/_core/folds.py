"""Move a solution from one fold to the next on a shared Gram matrix.

A held-out row just has its upper bound set to 0, so its decision value is read off the gradient.
"""

from .arrays import Floats
from .block import catch_up
from .dual import Dual
from .jit import compiled
from .lanes import scratch
from .rebalance import rebalance


@compiled
def start_fold(gram: Floats, dual: Dual, upper: Floats, total: float) -> None:
    """Give `dual` new upper bounds and group sums, changing α as little as they allow."""
    known = scratch(upper, len(upper))
    for row in range(len(upper)):
        known[row] = dual.alpha[row]
        dual.upper[row] = upper[row]
    rebalance(dual, total)
    catch_up(gram, dual, known)
