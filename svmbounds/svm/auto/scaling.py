"""The steps between the user's columns and the kernel: standardising, ranks and relevance."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.matrices import Matrix, as_rows, dense, take_sparse_columns, used_columns
from svmbounds.svm.scaling import column_ranges, weighted_moments
from svmbounds.svm.selection import between_class_share

_FEWEST_KNOTS = 2
_MOST_KNOTS = 64
_UNIT_VARIANCE = 3**0.5  # for ranks from -1 to 1


class ColumnSummary(NamedTuple):
    """What a `Standardiser` learns from. A constant column has the spread 1."""

    lows: Floats
    highs: Floats
    means: Floats
    spreads: Floats
    are_indicators: NDArray[np.bool_]


def summarise(X: Matrix, weights: Floats) -> ColumnSummary:
    lows, highs = column_ranges(X)
    means, spreads = weighted_moments(X, weights)
    return ColumnSummary(lows, highs, means, spreads, _are_indicators(X, lows, highs))


class Standardiser(BaseEstimator):
    """Hold each column to its training range and, if `scale`, standardise it.

    Far from all the support vectors, every kernel value is 0 and the model forgets all that the row
    says. So a value beyond the range is moved to its end, or to `slack` standard deviations past
    it. A column of 0s and 1s is not standardised, since a rare category would swamp the others.
    Sparse rows are not centred, and keep only the `columns_` that some training row uses.

    >>> rows = np.array([[0.0, 10], [1, 20]])
    >>> Standardiser().fit(rows, np.ones(2)).transform([[1, 15], [1, 900]])
    array([[1., 0.],
           [1., 1.]])
    """

    # These two tell a certificate which theorems still apply.
    learned_from_rows_ = True
    affine_ = False

    def __init__(self, scale: bool = True, slack: float = 0.0) -> None:
        self.scale = scale
        self.slack = slack

    def fit(self, X: Matrix, weights: Floats) -> Self:
        self.n_features_in_ = X.shape[1]
        self.columns_ = None
        if sparse.issparse(X):
            self.columns_ = used_columns(X)
            X = take_sparse_columns(X, self.columns_)
        return self.learn(summarise(X, weights))

    def learn(self, summary: ColumnSummary) -> Self:
        """Set the limits, offsets and spreads."""
        lows, highs, offsets, spreads, are_indicators = summary
        # A constant column has no standard deviation to measure a finite slack by.
        margins = np.where((highs > lows) | np.isinf(self.slack), self.slack * spreads, 0.0)
        self.limits_ = np.array([lows - margins, highs + margins])
        is_scaled = ~are_indicators & bool(self.scale)
        self.offsets_ = np.where(is_scaled, offsets, 0.0)
        self.spreads_ = np.where(is_scaled, spreads, 1.0)
        return self

    def transform(self, X: Any) -> Matrix:
        if self.columns_ is not None:
            return self._transform_sparse(as_rows(sparse.csr_array(X)))
        lows, highs = self.limits_
        rows = np.maximum(as_rows(dense(X)), lows)  # With the next line, quicker than np.clip.
        np.minimum(rows, highs, out=rows)
        rows -= self.offsets_
        rows /= self.spreads_
        return rows

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        if input_features is None:
            input_features = [f"x{column}" for column in range(self.n_features_in_)]
        names = np.asarray(input_features, dtype=object)
        return names if self.columns_ is None else names[self.columns_]

    def _transform_sparse(self, X: Matrix) -> Matrix:
        assert self.columns_ is not None
        X = take_sparse_columns(X, self.columns_)
        lows, highs = self.limits_
        # A 0 is not stored, so the columns whose range leaves it out get stored values first.
        nearest_to_zero = np.clip(0.0, lows, highs)
        if nearest_to_zero.any():
            in_every_row = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(
                nearest_to_zero[None]
            )
            X = as_rows(X + in_every_row - in_every_row.multiply(X != 0))
        X.data = np.clip(X.data, lows[X.indices], highs[X.indices]) / self.spreads_[X.indices]
        return X


def _are_indicators(X: Matrix, lows: Floats, highs: Floats) -> NDArray[np.bool_]:
    are_indicators: NDArray[np.bool_] = (lows == 0) & (highs == 1)
    if sparse.issparse(X):
        are_indicators[X.indices[(X.data != 0) & (X.data != 1)]] = False
    else:
        candidates = X[:, are_indicators]
        are_indicators[are_indicators] = ((candidates == 0) | (candidates == 1)).all(axis=0)
    return are_indicators


class RelevanceScaler(BaseEstimator):
    """Multiply each column by √(η² + mean η²), so that irrelevant ones count less in a distance.

    η² is the share of the column's variance that lies between the classes. With `ranks`, each value
    first has its standardised rank added, which tames skew and keeps some sense of size.

    `weights_` have a root mean square of 1. `knots_` are quantiles of each column, and `levels_`
    their mid-ranks, between which new values are interpolated.

    >>> rows = np.array([[0.0, 1], [0, 2], [1, 1], [1, 2]])
    >>> RelevanceScaler().fit(rows, np.array([0, 0, 1, 1]), np.ones(4)).weights_.round(2)
    array([1.22, 0.71])
    """

    learned_from_rows_ = True
    affine_ = False

    def __init__(self, ranks: bool = False) -> None:
        self.ranks = ranks

    def fit(self, X: Matrix, codes: Indices, counts: Floats) -> Self:
        self.fit_transform(X, slice(None), codes, counts)
        return self

    def fit_transform(
        self, X: Matrix, training: Indices | slice, codes: Indices, counts: Floats
    ) -> Matrix:
        """Transform all the rows. Learn from the `training` ones, with these codes and counts."""
        if self.ranks:
            self.knots_ = _quantiles(dense(X[training]), counts)
            self.levels_ = _mid_ranks(self.knots_) * _UNIT_VARIANCE
        X = self._with_ranks(X)
        self.weights_ = relevance_weights(between_class_share(X, codes, counts, training))
        return self._weighted(X)

    def transform(self, X: Matrix) -> Matrix:
        return self._weighted(self._with_ranks(as_rows(X)))

    def _with_ranks(self, X: Matrix) -> Matrix:
        if not self.ranks:
            return X
        X = dense(X)
        ranks = list(map(np.interp, X.T, self.knots_.T, self.levels_.T))
        return X + np.array(ranks).T

    def _weighted(self, X: Matrix) -> Matrix:
        weights = self.weights_
        return as_rows(X @ sparse.diags_array(weights) if sparse.issparse(X) else X * weights)


def relevance_weights(between_class_shares: Floats) -> Floats:
    shares = between_class_shares.clip(0) + np.finfo(float).eps
    return np.asarray(np.sqrt((shares / shares.mean() + 1) / 2))


def _quantiles(X: Floats, counts: Floats) -> Floats:
    """Give evenly spaced values of each sorted column, as if each row came `counts` times."""
    if counts.sum() < _FEWEST_KNOTS:  # As in the fold that lacks a row of overwhelming weight.
        counts = counts / counts.mean()
    total = round(counts.sum())
    places = np.linspace(0, total - 1, min(total, _MOST_KNOTS)).round()
    if (counts == 1).all():
        return np.asarray(np.sort(X, axis=0)[places.astype(int)])
    knots = []
    for column in X.T:
        order = column.argsort()
        rows = np.searchsorted(counts[order].cumsum(), places + 0.5).clip(max=len(order) - 1)
        knots.append(column[order[rows]])
    return np.array(knots).T


def _mid_ranks(knots: Floats) -> Floats:
    """Rank each sorted column from -1 to 1. Equal values share their mean rank."""
    count = len(knots)
    places = np.arange(count)[:, None]
    rises = knots[1:] > knots[:-1]
    edge = np.ones((1, knots.shape[1]), bool)
    first = np.maximum.accumulate(np.where(np.vstack([edge, rises]), places, 0))
    last = np.minimum.accumulate(np.where(np.vstack([rises, edge]), places, count)[::-1])[::-1]
    return np.asarray((first + last - (count - 1)) / count)
