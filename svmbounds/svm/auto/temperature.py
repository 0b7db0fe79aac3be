"""Temperature scaling, with an offset for each class.

Each pair's sigmoid leaves a little doubt, and a class adds up the doubts of all its pairs. With
many classes the coupled probabilities are therefore far too even. Dividing their logarithms by one
fitted temperature mends that.
"""

from typing import NamedTuple

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.regressions import add_softmax_sums
from svmbounds.svm.kernels.evaluator import padded

_NEWTON_STEPS = 50
_SETTLED_GAIN = 1e-8  # in the log likelihood
# The priors' precisions. They keep few or separable rows from giving extreme values.
_SHARPNESS_PRECISION = 1.0
_OFFSET_PRECISION = 2.0
# On noise the best value can be 0 or less, which would erase or reverse the model's ranking.
_LEAST_SHARPNESS = 0.05


def fit_temperature(
    coupled: Floats, codes: Indices, counts: Floats, log_shares: Floats
) -> tuple[float, Floats]:
    """Give the temperature and the offsets that best suit log probabilities by row and class.

    It fits the sharpness, which is one over the temperature. That multiplies only what a row adds
    to its classes' shares, so a common class is not favoured once more.
    """
    regression = _Regression(coupled, codes, counts, log_shares)
    start = np.concatenate([[1.0], np.zeros(len(log_shares))])
    parameters = regression.maximise(start, free=slice(None))
    if parameters[0] < _LEAST_SHARPNESS:
        parameters[0] = _LEAST_SHARPNESS
        parameters = regression.maximise(parameters, free=slice(1, None))
    sharpness, offsets = float(parameters[0]), parameters[1:]
    return 1 / sharpness, offsets + (1 - sharpness) * log_shares


class _Posterior(NamedTuple):
    """The logarithm of the posterior at some parameters, and its derivatives there."""

    value: float
    gradient: Floats
    information: Floats


class _Regression:
    """A multinomial regression, whose parameters are the sharpness and then the offsets."""

    def __init__(self, coupled: Floats, codes: Indices, counts: Floats, log_shares: Floats) -> None:
        classes = len(log_shares)
        self._evidence = np.full((len(codes), padded(classes, np.float64)), -np.inf)
        self._evidence[:, :classes] = coupled - log_shares
        self._roots = np.empty(self._evidence.shape)
        self._counts = counts
        self._log_shares = log_shares
        # The true classes' scores add up to these totals times the parameters, plus a constant.
        of_truth = counts @ self._evidence[np.arange(len(codes)), codes]
        self._observed = np.concatenate([[of_truth], np.bincount(codes, counts, classes)])
        self._prior = np.concatenate([[1.0], np.zeros(classes)])
        self._precision = np.full(len(self._prior), _OFFSET_PRECISION)
        self._precision[0] = _SHARPNESS_PRECISION

    def maximise(self, parameters: Floats, free: slice) -> Floats:
        """Take Newton steps in the `free` parameters, and halve any that overshoots."""
        here = self._posterior(parameters)
        for _ in range(_NEWTON_STEPS):
            step = np.zeros(len(parameters))
            step[free] = np.linalg.solve(here.information[free, free], here.gradient[free])
            if step @ here.gradient < _SETTLED_GAIN:
                return parameters + step
            reached = self._posterior(parameters + step)
            while reached.value < here.value and step @ here.gradient > _SETTLED_GAIN:
                step /= 2
                reached = self._posterior(parameters + step)
            parameters, here = parameters + step, reached
        return parameters

    def _posterior(self, parameters: Floats) -> _Posterior:
        classes = len(self._log_shares)
        offsets = np.zeros(self._evidence.shape[1])
        offsets[:classes] = self._log_shares + parameters[1:]
        sums = np.zeros((3, len(offsets)))
        log_divisors, mean_evidence = add_softmax_sums(
            sums, self._roots, self._evidence, self._counts, float(parameters[0]), offsets
        )
        expected, moments, squares = sums[:, :classes]
        roots = self._roots[:, :classes]

        pull = self._precision * (parameters - self._prior)
        value = self._observed @ parameters - log_divisors - pull @ (parameters - self._prior) / 2
        gradient = self._observed - np.concatenate([[mean_evidence], expected]) - pull
        information = np.diag(self._precision)
        information[0, 0] += squares.sum()
        information[0, 1:] = information[1:, 0] = moments
        information[1:, 1:] += np.diag(expected) - roots.T @ roots
        return _Posterior(float(value), gradient, information)
