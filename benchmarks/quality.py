"""Any trainer's solution, judged in float64 without any of our code."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances

# An objective counts as being as good as another up to this relative difference.
SAME_OBJECTIVE = 1e-6


class Quality(NamedTuple):
    objective: float
    gap: float  # the KKT gap, as a share of the margin


def quality(model, X, y, options):
    """The dual objective and the KKT gap, after scaling each class's α to sum to ν·m/2."""
    coefficients = model.dual_coef_
    coefficients = coefficients.toarray() if sparse.issparse(coefficients) else coefficients
    alpha = np.zeros(len(y))
    alpha[model.support_] = np.abs(coefficients[0])
    for label in (-1, 1):
        alpha[y == label] *= options["nu"] * len(y) / 2 / alpha[y == label].sum()

    X = X if sparse.issparse(X) else X - X.mean(axis=0)
    used = np.flatnonzero(alpha)
    if options.get("kernel") == "linear":
        gradient = y * (X @ (X[used].T @ (alpha * y)[used]))
    else:
        # The classes' α cancel, so k - 1 serves for k, and keeps a very wide kernel's digits.
        blocks = (
            np.expm1(
                -options["gamma"] * euclidean_distances(X[at : at + 1000], X[used], squared=True)
            )
            for at in range(0, len(y), 1000)
        )
        gradient = y * np.concatenate([block @ (alpha * y)[used] for block in blocks])

    gaps, thresholds = [], []
    for label in (-1, 1):
        highest = gradient[(y == label) & (alpha > 0)].max()
        lowest = gradient[(y == label) & (alpha < 1 - 1e-5)].min(initial=np.inf)
        gaps.append(max(highest - lowest, 0))
        thresholds.append((highest + min(lowest, highest)) / 2)
    return Quality(alpha @ gradient / 2, max(gaps) / abs(np.mean(thresholds)))
