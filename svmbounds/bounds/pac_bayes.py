"""Langford and Shawe-Taylor's PAC-Bayes margin bound."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .arguments import broadcast, check_deltas, numbers, require
from .interval import FloatOrArray, Floats, unwrap
from .roots import find_root

# Each round of the search for μ narrows its range sixfold. Every μ gives a valid bound, so the
# search decides only how tight the result is.
_GRID_POINTS = 13
_ROUNDS = 7
_SMALLEST_MU = 0.1
# Stop refining μ above this value: the bound will not get under 1.
_CLEARLY_VACUOUS = 1.05


def pac_bayes_bound(margins: ArrayLike, delta: ArrayLike = 0.05) -> FloatOrArray:
    """Bound the error of a kernel classifier from the margins of its m training rows.

    The error is at most 2q, where kl(mean Φ(-μ margins) || q) = (μ²/2 + ln((m + 1)/delta)) / m.
    That holds for every μ > 0 at once, and the best μ is searched for.

    Parameters
    ----------
    margins : array-like of shape (..., m)
        y f(x) / (‖w‖ sqrt(k(x, x))) for every training row. A bias is one more weight: add b² to
        ‖w‖² and 1 to k(x, x). The kernel must be fixed before the rows are seen.
    delta : float or array-like, default=0.05
        The chance of a miss, so that the confidence is 1 - delta.

    Returns
    -------
    float or ndarray
        The upper bound on the error, one for each set of m margins.

    References
    ----------
    .. [1] J. Langford and J. Shawe-Taylor, "PAC-Bayes & margins", Advances in Neural Information
       Processing Systems 15, 2002.

    Examples
    --------
    >>> round(pac_bayes_bound([0.4] * 990 + [-0.1] * 10), 3)
    0.122
    """
    margins = numbers("margins", margins)
    if margins.ndim == 0 or margins.shape[-1] == 0:
        raise ValueError("margins must hold one value for each training row, along its last axis.")
    demand = "from -1 to 1: divide y f(x) by |w| sqrt(k(x, x))"
    require(np.abs(margins) <= 1 + 1e-6, "margins", margins, demand)
    _, delta = broadcast(margins=margins[..., 0], delta=check_deltas(delta))

    # Past sqrt(2m ln 2) the divergence alone puts 2q above 1.
    low = np.full(delta.shape, np.log(_SMALLEST_MU))
    high = np.full(delta.shape, np.log(2 * margins.shape[-1]) / 2)
    best = np.ones(delta.shape)
    for _round in range(_ROUNDS):
        log_mu, step = np.linspace(low, high, _GRID_POINTS, retstep=True)
        bounds = 2 * _gibbs_error_bound(margins, np.exp(log_mu), delta)
        best = np.minimum(best, bounds.min(axis=0))
        if (best == 1).all() and bounds.min() > _CLEARLY_VACUOUS:
            break
        centre = low + step * bounds.argmin(axis=0)
        low, high = centre - step, centre + step
    return unwrap(best)


def _gibbs_error_bound(margins: Floats, mus: Floats, delta: Floats) -> Floats:
    """Give q for each μ along the first axis of `mus`."""
    m = margins.shape[-1]
    observed = np.array([special.ndtr(-mu[..., None] * margins).mean(axis=-1) for mu in mus])
    budget = (mus**2 / 2 + np.log((m + 1) / delta)) / m
    return find_root(_divergence_excess, observed, budget, low=observed)


def _divergence_excess(q: Floats, observed: Floats, budget: Floats) -> Floats:
    excess: Floats = special.rel_entr(observed, q) + special.rel_entr(1 - observed, 1 - q) - budget
    return excess
