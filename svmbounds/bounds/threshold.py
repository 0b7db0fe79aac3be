"""Tong, Feng and Li's order-statistic rule for a threshold with a guaranteed sensitivity."""

import bisect
import math

import numpy as np
from scipy import special

from .arguments import check_delta, counts, numbers, require


def threshold_rank(n: int, sensitivity: float, delta: float = 0.05) -> int:
    """Give the largest k with P[Bin(n, 1 - sensitivity) < k] <= delta.

    Score `n` positive rows that played no part in a model, and answer "positive" from the k-th
    smallest score upwards. With confidence 1 - delta, that finds at least the share `sensitivity`
    of new positives. Scores may be tied.

    Parameters
    ----------
    n : int
        Held-out positive rows.
    sensitivity : float
        The share of positives to find, strictly between 0 and 1.
    delta : float, default=0.05
        The chance that the guarantee fails.

    Returns
    -------
    int
        The rank, counted from 1; 0 if `n` is less than `positives_needed`.

    References
    ----------
    .. [1] X. Tong, Y. Feng and J. J. Li, "Neyman-Pearson classification algorithms and NP receiver
       operating characteristics", Science Advances 4(2), 2018, Proposition 1.

    Examples
    --------
    >>> [threshold_rank(n, sensitivity=0.9) for n in (28, 29, 100)]
    [0, 1, 5]
    """
    n, sensitivity, delta = int(counts("n", n)), _check_sensitivity(sensitivity), check_delta(delta)
    return bisect.bisect_right(range(1, n + 1), delta, key=lambda k: _failure(n, k, sensitivity))


def positives_needed(sensitivity: float, delta: float = 0.05, *, rank: int = 1) -> int:
    """Give the fewest held-out positive rows for which `threshold_rank` reaches `rank`.

    Parameters
    ----------
    sensitivity : float
        The share of positives to find, strictly between 0 and 1.
    delta : float, default=0.05
        The chance that the guarantee fails.
    rank : int, default=1
        With 1, the result is ln(delta) / ln(sensitivity), rounded up: the least for any guarantee.

    See Also
    --------
    threshold_rank : The rule, with its source.

    Examples
    --------
    >>> positives_needed(0.9), positives_needed(0.95), positives_needed(0.9, rank=5)
    (29, 59, 89)
    """
    sensitivity, delta = _check_sensitivity(sensitivity), check_delta(delta)
    rank = int(counts("rank", rank, minimum=1))
    # By Chernoff's bound, this many rows are enough.
    enough = math.ceil(2 * (rank - math.log(delta)) / (1 - sensitivity))
    return bisect.bisect_left(
        range(enough), True, lo=rank, key=lambda n: _failure(n, rank, sensitivity) <= delta
    )


def _failure(n: int, k: int, sensitivity: float) -> float:
    """Give P[Bin(n, 1 - sensitivity) < k]."""
    return float(special.betainc(n - k + 1, k, sensitivity))


def _check_sensitivity(sensitivity: float) -> float:
    if np.ndim(sensitivity):
        raise ValueError(f"sensitivity must be a single number, not {sensitivity!r}.")
    share = numbers("sensitivity", sensitivity)
    demand = "strictly between 0 and 1 (write 90% as 0.9)"
    require((share > 0) & (share < 1), "sensitivity", share, demand)
    return float(share)
