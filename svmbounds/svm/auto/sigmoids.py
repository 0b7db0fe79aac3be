"""A sigmoid for each pair of classes, which turns its decision value into odds.

A sigmoid is a slope and an offset. They give the log odds of the pair's second class, from a value
that is positive for that class. The method is Platt's, "Probabilistic outputs for support vector
machines" (1999), with a prior on the slope.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import erfcx

from svmbounds._core import regressions as core
from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.kernels.evaluator import padded
from svmbounds.svm.solver.classes import pair_classes

_NEWTON_STEPS = 50
_SETTLED_GAIN = 1e-8  # in the log likelihood
# So that a line through no points, or through points that never vary, stays at its prior.
_LEAST_SLOPE_PRECISION = 1e-3
_LEAST_OFFSET_PRECISION = 1e-6
# A pair's slope is expected within this share of the slope of all pairs, plus this much.
_SLOPE_SPREAD_SHARE = 0.5
_LEAST_SLOPE_SPREAD = 0.2
# Where the rows say nothing of a slope, the values are taken as log odds.
_SLOPE_WITHOUT_EVIDENCE = 1.0
_CLEARLY_BELOW_CHANCE = -3.29  # standard errors: the end of a 99.9% interval
# To the second class, the values and residuals of the first class's rows have the other sign.
_SIGNS_OF_THE_FIRST = np.array([[-1.0], [1.0], [1.0], [-1.0], [1.0]])


class OwnValues(NamedTuple):
    """Some held-out rows' decision values, in the pairs that their own class is in.

    `values` go by row and rival class. They are positive for the row's own class, and NaN where
    the fold's model had no such pair.
    """

    values: Floats
    codes: Indices
    weights: Floats


def fit_sigmoids(folds: Sequence[OwnValues], class_counts: Floats) -> Floats:
    """Give each pair's slope and offset. `class_counts` are the numbers of held-out rows."""
    regressions = _Regressions(folds, class_counts)
    prior_slope, precision = 0.0, _LEAST_SLOPE_PRECISION
    if len(class_counts) > 2:
        # A pair of small classes cannot show its own slope, so it borrows from the others.
        prior_slope = max(regressions.common_slope(), 0.0)
        precision = (_SLOPE_SPREAD_SHARE * prior_slope + _LEAST_SLOPE_SPREAD) ** -2

    slopes = np.full(len(regressions.base_rates), prior_slope)
    slopes, offsets, errors = regressions.fit(slopes, precision)
    slopes = _positive_mean(slopes, errors)
    _, offsets, _ = regressions.fit(slopes, np.inf)
    return np.column_stack([slopes, offsets]).round(12)  # so that even odds are exactly even


def is_worse_than_chance(folds: Sequence[OwnValues]) -> bool:
    """Whether two classes' values clearly point the wrong way, within their folds.

    That happens where a row's nearest neighbours have the other label, as in matched pairs. A weak
    model is often a little below chance in its folds, and still ranks new rows well.
    """
    covariance = variance = 0.0
    for by_rival, is_second, weight in folds:
        value = np.where(is_second, by_rival[:, 0], -by_rival[:, 1])
        total = weight.sum()
        if total > 1 and not np.isnan(value).any():
            values = value - weight @ value / total
            labels = is_second - weight @ is_second / total
            covariance += float(weight @ (values * labels))
            variance += float(weight @ values**2) * (weight @ labels**2) / (total - 1)
    return bool(covariance < _CLEARLY_BELOW_CHANCE * np.sqrt(variance))


def _positive_mean(slopes: Floats, errors: Floats) -> Floats:
    """Give each slope's expected value, knowing that it is not negative.

    That is above 0 even where the folds found no signal, so the model's ranking survives.
    """
    mills_ratio = np.sqrt(2 / np.pi) / erfcx(-slopes / errors / np.sqrt(2))
    largest = slopes.clip(0) + _SLOPE_WITHOUT_EVIDENCE
    return np.asarray(np.minimum(slopes + errors * mills_ratio, largest))


class _Regressions:
    """The logistic regressions of all the pairs, which are fitted together."""

    def __init__(self, folds: Sequence[OwnValues], class_counts: Floats) -> None:
        classes = len(class_counts)
        values, self._codes, self._weights = map(np.concatenate, zip(*folds, strict=True))
        self._values = np.full((len(values), padded(classes, np.float64)), np.nan)
        self._values[:, :classes] = values
        first, second = pair_classes(classes)
        # Each pair's two places in a table by own class and rival. Flat indices are far quicker.
        width = self._values.shape[1]
        self._of_first, self._of_second = first * width + second, second * width + first

        # Platt's targets leave each row a little doubt, so separable classes get a finite slope.
        doubt = 1 / (class_counts + 2)
        self._sigmoids = np.zeros((3, classes, width))  # as the core takes them
        _, _, targets = self._sigmoids
        targets[:, :classes] = 1 - doubt[:, None]
        doubted = class_counts * doubt
        sure = class_counts - doubted
        self.base_rates = np.log((sure[second] + doubted[first]) / (sure[first] + doubted[second]))

        # A class in a single row or group is unknown to the fold that tests it, and has no values.
        # One side alone would say that it is never the answer. The SVM treats a pair's classes
        # alike, so it gets the mirror image of its rival's values, which keeps the boundary.
        has_values = self._sums_by_classes(self._sigmoids)[core.VARIANCE, :, :classes] > 0
        self._mirror_weights = (has_values & ~has_values.T) * class_counts / class_counts[:, None]
        self._has_mirrors = self._mirror_weights.any()

        # At even odds every row's variance is a quarter.
        _, _, weights, totals, _ = 4 * self._sums(np.zeros(len(first)), np.zeros(len(first)))
        self._mean_values = totals / (weights + _LEAST_OFFSET_PRECISION)

    def common_slope(self) -> float:
        """Fit one slope for all the pairs, with their offsets at the base rates."""
        slope = 0.0
        for _ in range(_NEWTON_STEPS):
            sums = self._sums(np.full(len(self.base_rates), slope), self.base_rates).sum(axis=1)
            gradient = sums[core.RESIDUAL_BY_VALUE] - _LEAST_SLOPE_PRECISION * slope
            step = gradient / (sums[core.VARIANCE_BY_SQUARE] + _LEAST_SLOPE_PRECISION)
            slope += float(np.clip(step, -1, 1))
            if step * gradient < _SETTLED_GAIN:
                break
        return slope

    def fit(self, prior_slopes: Floats, precision: float) -> tuple[Floats, Floats, Floats]:
        """Give the slopes, the offsets and the slopes' standard errors, by Newton's method.

        An infinite `precision` holds the slopes at their prior.
        """
        slopes = prior_slopes.copy()
        # Each line starts by giving its typical point the base rate.
        offsets = self.base_rates - slopes * self._mean_values
        for _ in range(_NEWTON_STEPS):
            residuals, by_value, variances, moments, squares = self._sums(slopes, offsets)
            by_offset = residuals - _LEAST_OFFSET_PRECISION * (offsets - self.base_rates)
            information = variances + _LEAST_OFFSET_PRECISION
            offset_steps = by_offset / information
            gains = offset_steps * by_offset
            slope_steps = errors = np.zeros(len(slopes))
            if precision < np.inf:
                centres = moments / information
                spreads = (squares - centres * moments).clip(0) + precision
                by_slope = by_value - precision * (slopes - prior_slopes)
                slope_steps = (by_slope - centres * by_offset) / spreads
                offset_steps -= centres * slope_steps
                gains += slope_steps**2 * spreads
                errors = spreads**-0.5
            # No step moves the log odds by more than 1 on average, so none overshoots far.
            damping = 1 / np.sqrt(np.maximum(gains / information, 1))
            slopes += damping * slope_steps
            offsets += damping * offset_steps
            if gains.max() < _SETTLED_GAIN:
                break
        return slopes, offsets, errors

    def _sums(self, pair_slopes: Floats, pair_offsets: Floats) -> Floats:
        """Give the sums of `add_sigmoid_sums` by pair, as the pair's second class sees them."""
        sigmoids = self._sigmoids
        slopes, offsets, _ = sigmoids.reshape(len(sigmoids), -1)
        slopes[self._of_second] = slopes[self._of_first] = pair_slopes
        offsets[self._of_second] = pair_offsets
        offsets[self._of_first] = -pair_offsets
        sums = self._sums_by_classes(sigmoids)
        if self._has_mirrors:
            classes = len(self._mirror_weights)
            of_rivals = np.zeros_like(sigmoids)
            of_rivals[:, :, :classes] = sigmoids[:, :, :classes].transpose(0, 2, 1)
            mirrored = self._sums_by_classes(of_rivals)[:, :, :classes]
            sums[:, :, :classes] += (self._mirror_weights * mirrored).transpose(0, 2, 1)
        flat = sums.reshape(core.SUMS, -1)
        of_first = flat.take(self._of_first, axis=1)
        return np.asarray(flat.take(self._of_second, axis=1) + _SIGNS_OF_THE_FIRST * of_first)

    def _sums_by_classes(self, sigmoids: Floats) -> Floats:
        """Give the sums by own class and padded rival."""
        sums = np.zeros((core.SUMS, *sigmoids.shape[1:]))
        core.add_sigmoid_sums(sums, self._values, self._codes, self._weights, sigmoids)
        return sums
