"""From the decision values of each pair of classes to the probability of each class.

Values are arrays of pairs × rows, positive for the second class of their pair. A sigmoid is a
slope and an offset that turn a pair's value into the log odds of its second class.
"""

import numpy as np
from scipy.special import expit, logit

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.exponential import exponentiate

from .kernels.evaluator import padded
from .one_vs_one import led_by

_NEWTON_STEPS = 50
_TINY = 1e-100  # so that a pair without rows gets even odds
_SETTLED_GAIN = 1e-4  # in the log likelihood
# It gives a pair whose values never vary a slope of 0, and leaves any other as it is.
_SLOPE_RIDGE = 1e-3
_LARGEST_LOG_ODDS = 596.0  # A sum of their exponentials must stay within float64.


def fit_sigmoids(values: Floats, labels: Indices, weights: Floats, classes: int) -> Floats:
    """Platt's sigmoid for each pair, with his smoothed targets and no negative slope.

    Platt, "Probabilistic outputs for support vector machines" (1999). The `weights` count rows.
    Leading axes of `values` hold further models. A value is NaN where no model could be trained.
    If that leaves a pair only one class, its values are taken as they are, with a slope of 1.
    """
    first, second = (np.array(side)[:, None] for side in np.triu_indices(classes, 1))
    is_inside = (labels == first) | (labels == second)
    # Each pair's own rows, padded with others that get no weight.
    rows = np.argsort(~is_inside, axis=1, kind="stable")[:, : is_inside.sum(axis=1).max()]
    value, label = values[..., np.arange(len(rows))[:, None], rows], labels[rows]
    weight = weights[rows] * np.take_along_axis(is_inside, rows, axis=1)
    doubt = 1 / (np.bincount(labels, weights, classes) + 2)
    target = np.where(label == second, 1 - doubt[label], doubt[label])
    guess = logit((_sum(weight * target) + _TINY) / (_sum(weight) + 2 * _TINY))

    weight, value = weight * ~np.isnan(value), np.nan_to_num(value)
    is_tested = _sum(weight * (label == first)) * _sum(weight * (label == second)) > 0
    slope, offset = _newton(value, target, weight * is_tested, guess)
    slope, offset = np.where(is_tested, slope.clip(0), 1.0), np.where(slope > 0, offset, guess)
    return np.concatenate([slope, offset], axis=-1).round(12)  # so that even odds are exactly even


def _newton(value: Floats, target: Floats, weight: Floats, offset: Floats) -> tuple[Floats, Floats]:
    """Logistic regressions along the last axis, all at once."""
    slope = np.zeros_like(offset)
    for _ in range(_NEWTON_STEPS):
        fitted = expit(slope * value + offset)
        residual, variance = weight * (target - fitted), weight * fitted * (1 - fitted)
        by_slope, by_offset = _sum(residual * value) - _SLOPE_RIDGE * slope, _sum(residual)
        information = _sum(variance) + _TINY
        centre = _sum(variance * value) / information
        spread = _sum(variance * (value - centre) ** 2) + _SLOPE_RIDGE
        slope_step = (by_slope - centre * by_offset) / spread
        offset_step = by_offset / information - centre * slope_step
        gain = slope_step * by_slope + offset_step * by_offset
        # No step moves the log odds by more than 1 on average, so none overshoots far.
        damping = 1 / np.sqrt(np.maximum(gain / information, 1))
        slope, offset = slope + damping * slope_step, offset + damping * offset_step
        if gain.max() < _SETTLED_GAIN:
            break
    return slope, offset


def _sum(terms: Floats) -> Floats:
    return np.asarray(terms.sum(axis=-1, keepdims=True))


def log_probabilities(values: Floats, sigmoids: Floats, classes: int) -> Floats:
    """Rows × classes, by the coupling of Price, Knerr, Personnaz and Dreyfus (1994).

    A class's probability is 1 / (1 + the sum of every other class's odds against it), rescaled to
    a total of 1. Where the pairs agree with each other, that is exact.
    """
    slopes, offsets, rows = sigmoids[:, :1], sigmoids[:, 1:], values.shape[1]
    if classes == 2:
        return np.asarray(-np.logaddexp(0, np.outer(slopes * values + offsets, [1, -1])))
    against = np.ones((classes, rows))
    for own, pairs in led_by(classes):
        padded_odds = np.zeros((classes - 1 - own, padded(rows, np.float64)))
        odds = np.multiply(slopes[pairs], values[pairs], out=padded_odds[:, :rows])
        odds += offsets[pairs]
        odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS, out=odds)
        exponentiate(padded_odds, padded_odds, 1.0, 0.0)
        against[own] += odds.sum(axis=0)
        against[own + 1 :] += 1 / odds
    return np.asarray(-np.log(against) - np.log((1 / against).sum(axis=0))).T
