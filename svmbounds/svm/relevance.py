"""Stretch each column by how well it tells the classes apart."""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from svmbounds._core.arrays import Indices

from .matrices import Matrix, as_rows, dense
from .selection import between_class_share

_MOST_KNOTS = 64
_UNIT_VARIANCE = 3**0.5  # for ranks from -1 to 1


class RelevanceScaler(BaseEstimator):
    """Multiply each column by √(η² + mean η²), so that irrelevant ones count less in a distance.

    η² is the share of the column's variance that lies between the classes. With `ranks`, each value
    first has its standardised rank added, which tames skew and keeps some sense of size.

    `weights_` have a root mean square of 1. `knots_` are quantiles of each column, and `levels_`
    their mid-ranks, between which new values are interpolated.

    >>> rows = np.array([[0.0, 1], [0, 2], [1, 1], [1, 2]])
    >>> RelevanceScaler().fit(rows, np.array([0, 0, 1, 1])).weights_.round(2)
    array([1.22, 0.71])
    """

    # These two tell a certificate which theorems still apply.
    learned_from_rows_ = True
    affine_ = False

    def __init__(self, ranks: bool = False) -> None:
        self.ranks = ranks

    def fit(self, X: Matrix, codes: Indices) -> Self:
        self.fit_transform(X, codes, slice(None))
        return self

    def fit_transform(self, X: Matrix, codes: Indices, training: Indices | slice) -> Matrix:
        """Learn from the `training` rows, whose classes are `codes`, and transform all the rows."""
        if self.ranks:
            places = np.linspace(0, len(codes) - 1, min(len(codes), _MOST_KNOTS)).round()
            self.knots_ = np.sort(dense(X[training]), axis=0)[places.astype(int)]
            self.levels_ = np.sign(self.knots_[:, None] - self.knots_).mean(axis=1) * _UNIT_VARIANCE
        X = self._with_ranks(X)
        shares = between_class_share(X[training], codes).clip(0) + np.finfo(float).eps
        self.weights_ = np.sqrt((shares / shares.mean() + 1) / 2)
        return self._weighted(X)

    def transform(self, X: Matrix) -> Matrix:
        return self._weighted(self._with_ranks(as_rows(X)))

    def _with_ranks(self, X: Matrix) -> Matrix:
        if not self.ranks:
            return X
        X = dense(X)
        return X + np.array(list(map(np.interp, X.T, self.knots_.T, self.levels_.T))).T

    def _weighted(self, X: Matrix) -> Matrix:
        weights = self.weights_
        return as_rows(X @ sparse.diags_array(weights) if sparse.issparse(X) else X * weights)
