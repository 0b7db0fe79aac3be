"""From the decision values of each pair of classes to the probability of each class.

Values are arrays of pairs × rows, positive for the second class of their pair. A sigmoid is a
slope and an offset that turn a pair's value into the log odds of its second class.
"""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from svmbounds._core.arrays import Floats, Indices

_NEWTON_STEPS = 50
_SETTLED_GAIN = 1e-7  # in the log likelihood
# It gives a pair whose values never vary a slope of 0, and leaves any other as it is.
_SLOPE_RIDGE = 1e-3
_LARGEST_LOG_ODDS = 600.0  # A sum of their exponentials must stay within float64.


def fit_sigmoids(values: Floats, labels: Indices, weights: Floats, classes: int) -> Floats:
    """Platt's sigmoid for each pair, with his smoothed targets and no negative slope.

    Platt, "Probabilistic outputs for support vector machines" (1999). The `weights` count rows.
    A value is NaN where no model could be trained. If that leaves a pair only one class, its
    values are taken as they are, with a slope of 1.
    """
    first, second = np.triu_indices(classes, 1)
    pair, row = np.nonzero((labels == first[:, None]) | (labels == second[:, None]))
    value, weight, label = values[pair, row], weights[row], labels[row]
    doubt = 1 / (np.bincount(labels, weights, classes) + 2)
    target = np.where(label == second[pair], 1 - doubt[label], doubt[label])

    def total(terms: Any) -> Floats:
        return np.asarray(np.bincount(pair, weight * terms, len(first)))

    size = total(np.ones(len(pair)))
    guess = logit(np.divide(total(target), size, out=np.full(len(first), 0.5), where=size > 0))
    weight, value = weight * ~np.isnan(value), np.nan_to_num(value)
    is_tested = total(label == first[pair]) * total(label == second[pair]) > 0
    weight *= is_tested[pair]
    slope, offset = np.zeros(len(first)), guess.copy()
    for _ in range(_NEWTON_STEPS):
        fitted = expit(slope[pair] * value + offset[pair])
        residual, variance = target - fitted, fitted * (1 - fitted)
        by_slope, by_offset = total(residual * value) - _SLOPE_RIDGE * slope, total(residual)
        information = np.where(is_tested, total(variance), 1.0)
        centre = total(variance * value) / information
        spread = total(variance * (value - centre[pair]) ** 2) + _SLOPE_RIDGE
        slope_step = (by_slope - centre * by_offset) / spread
        offset_step = by_offset / information - centre * slope_step
        gain = slope_step * by_slope + offset_step * by_offset
        # No step moves the log odds by more than 1 on average, so none overshoots far.
        damping = 1 / np.sqrt(np.maximum(gain / information, 1))
        slope, offset = slope + damping * slope_step, offset + damping * offset_step
        if gain.max() < _SETTLED_GAIN:
            break
    slope, offset = np.where(is_tested, slope.clip(0), 1.0), np.where(slope > 0, offset, guess)
    return np.column_stack([slope, offset]).round(12)  # so that even odds are exactly even


def log_probabilities(values: Floats, sigmoids: Floats, classes: int) -> Floats:
    """Rows × classes, by the coupling of Price, Knerr, Personnaz and Dreyfus (1994).

    A class's probability is 1 / (1 + the sum of every other class's odds against it), rescaled to
    a total of 1. Where the pairs agree with each other, that is exact.
    """
    log_odds = sigmoids[:, :1] * values + sigmoids[:, 1:]
    if classes == 2:
        return np.asarray(-np.logaddexp(0, np.column_stack([log_odds[0], -log_odds[0]])))
    odds = np.exp(log_odds.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS))
    first = np.triu_indices(classes, 1)[0]
    against = np.ones((classes, values.shape[1]))
    for own in range(classes - 1):
        led = odds[first == own]
        against[own] += led.sum(axis=0)
        against[own + 1 :] += 1 / led
    return np.asarray(-np.log(against) - np.log((1 / against).sum(axis=0))).T
