"""From the odds of each pair of classes to the probability of each class.

The pairs grow with the square of the classes, so their values are never stored. They are summed
from the kernel's values as they are needed.
"""

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.coupling import add_own_sums, fill_coupled
from svmbounds.svm.decision import KernelRows
from svmbounds.svm.one_vs_one import ByRival
from svmbounds.svm.solver.classes import pair_classes


def couple_two(values: Floats, sigmoids: Floats) -> Floats:
    """Give log probabilities by row and class, from the decision values of the only pair."""
    ((slope, offset),) = sigmoids
    return np.asarray(-np.logaddexp(0, np.outer(slope * values + offset, [1, -1])))


def own_values(model: ByRival, kernel: KernelRows, owners: Indices) -> Floats:
    """By row and rival, give the decision value for the row's own class; NaN against itself."""
    classes = len(model.multipliers)
    first, second = pair_classes(classes)
    intercepts = np.full((classes, classes), np.nan)
    intercepts[second, first] = model.intercepts
    intercepts[first, second] = -model.intercepts
    values = intercepts[owners]
    add_own_sums(values, *kernel, owners, owners.argsort(), model.multipliers, model.starts)
    return values


def couple_many(model: ByRival, kernel: KernelRows, sigmoids: Floats) -> Floats:
    """Give log probabilities by row and class, as Price and others (1994) do.

    A class's probability is 1 / (1 + the sum of every other class's odds against it), rescaled to a
    total of 1. Where the pairs agree with each other, that is exact.
    """
    lines = sigmoids.copy()
    lines[:, 1] += sigmoids[:, 0] * model.intercepts
    probabilities = np.empty((len(kernel.rows), len(model.multipliers)))
    fill_coupled(probabilities, *kernel, model.multipliers, model.starts, lines)
    return np.log(probabilities, out=probabilities)


def normalised(scores: Floats) -> Floats:
    """Turn scores by row and class into log probabilities, more quickly than `log_softmax`.

    >>> np.exp(normalised(np.log([[1.0, 3.0]])))
    array([[0.25, 0.75]])
    """
    logs = scores - scores.max(axis=1, keepdims=True)
    logs -= np.log(np.exp(logs).sum(axis=1, keepdims=True))
    return np.asarray(logs)
