"""Any trainer's solution, judged in float64 without any of our code."""

from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances, manhattan_distances, polynomial_kernel

# An objective counts as being as good as another up to this relative difference.
SAME_OBJECTIVE = 1e-6


class Quality(NamedTuple):
    objective: float
    gap: float  # the KKT gap, as a share of the margin


def _dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def quality(model, X, y, options):
    """The dual objective, summed over the pairs of classes, and their worst KKT gap."""
    classes, codes = np.unique(y, return_inverse=True)
    alphas = np.zeros((len(classes) - 1, len(y)))
    alphas[:, model.support_] = np.abs(_dense(model.dual_coef_))
    pairs = []
    for first, second in combinations(range(len(classes)), 2):
        rows = np.flatnonzero((codes == first) | (codes == second))
        is_first = codes[rows] == first
        alpha = alphas[np.where(is_first, second - 1, first), rows]
        pairs.append(_pair_quality(alpha, X[rows], np.where(is_first, -1, 1), options))
    return Quality(sum(pair.objective for pair in pairs), max(pair.gap for pair in pairs))


def _pair_quality(alpha, X, y, options):
    """In the ν form, each class's α is first scaled to sum to ν·m/2."""
    if "C" in options:
        gradient, is_below = (
            y * _expansion(X, alpha * y, options),
            alpha < options["C"] * (1 - 1e-5),
        )
        pull = y * (1 - gradient)
        up, low = np.where(y > 0, is_below, alpha > 0), np.where(y > 0, alpha > 0, is_below)
        gap = pull[up].max(initial=-np.inf) - pull[low].min(initial=np.inf)
        return Quality(alpha @ gradient / 2 - alpha.sum(), max(gap, 0))

    for label in (-1, 1):
        alpha[y == label] *= options["nu"] * len(y) / 2 / alpha[y == label].sum()
    gradient = y * _expansion(X, alpha * y, options)
    gaps, thresholds = [], []
    for label in (-1, 1):
        highest = gradient[(y == label) & (alpha > 0)].max()
        lowest = gradient[(y == label) & (alpha < 1 - 1e-5)].min(initial=np.inf)
        gaps.append(max(highest - lowest, 0))
        thresholds.append((highest + min(lowest, highest)) / 2)
    return Quality(alpha @ gradient / 2, max(gaps) / abs(np.mean(thresholds)))


def _expansion(X, coefficients, options):
    kernel, used = options.get("kernel", "rbf"), np.flatnonzero(coefficients)
    if kernel == "poly":
        values = polynomial_kernel(X, X[used], gamma=options["gamma"], coef0=options["coef0"])
        return values @ coefficients[used]
    X = X if sparse.issparse(X) else X - X.mean(axis=0)
    if kernel == "linear":
        return X @ (X[used].T @ coefficients[used])
    # The classes' α cancel, so k - 1 serves for k, and keeps a very wide kernel's digits.
    distances = (
        manhattan_distances if kernel == "laplacian" else partial(euclidean_distances, squared=True)
    )
    blocks = (
        np.expm1(-options["gamma"] * distances(X[at : at + 1000], X[used]))
        for at in range(0, X.shape[0], 1000)
    )
    return np.concatenate([block @ coefficients[used] for block in blocks])


def matching_c(model, y, nu):
    """The C that gives this ν-SVM; with more than two classes, its mean over the pairs."""
    return np.abs(_dense(model.dual_coef_)).sum() / (nu * len(y) * (len(model.classes_) - 1))


def primal_objective(model, X, y, C):
    """½‖w‖² + C·Σ hinge of a linear two-class model. The bias is not penalised."""
    w, signs = _dense(model.coef_).ravel(), np.where(y == y.max(), 1, -1)
    return w @ w / 2 + C * np.maximum(1 - signs * (X @ w + model.intercept_[0]), 0).sum()
