"""The dense radial kernels in float32. They take rows as the float64 evaluator embeds them."""

import math
from functools import cached_property

import numpy as np

from svmbounds._core.arrays import Floats, Indices, Reals
from svmbounds._core.dual import EPSILON_32
from svmbounds.svm.threads import Threads

from .base import DenseRadial
from .taylor import TERM_COST, TaylorFeatures, choose_degree, highest_degree, truncation_error

_TAYLOR_OVERHEAD = 4e6  # in multiply-adds


class Float32Radial(DenseRadial):
    dtype = np.float32
    epsilon = 2 * EPSILON_32

    def __init__(self, exact: DenseRadial) -> None:
        self.pairing, self.shift, self.scaled_norms = exact.pairing, exact.shift, exact.scaled_norms
        self.degree = exact.degree
        self.largest_scaled_norm, self._exact_features = exact.largest_scaled_norm, exact.features

    @cached_property
    def features(self) -> Reals:
        return self.embed(self._exact_features)

    @property
    def depth(self) -> int:
        return int(self._exact_features.shape[1])

    @np.errstate(over="ignore")
    def embed(self, X: Floats) -> Reals:
        return X.astype(np.float32)

    def own_sums(
        self, rows: Indices, references: Indices, coefficients: Floats, threads: Threads
    ) -> Floats:
        """Through the Taylor series, where that is quicker."""
        taylor = self._series_for(len(rows), references, coefficients)
        if taylor is None:
            return super().own_sums(rows, references, coefficients, threads)
        weights = taylor.weights(self._exact_features, references, coefficients, threads)
        sums = taylor.project(self._exact_features, rows, weights, threads)
        return sums - self.shift * float(coefficients.sum())

    def _series_for(
        self, rows: int, references: Indices, coefficients: Floats
    ) -> TaylorFeatures | None:
        """The shortest series whose error is well within this evaluator's own, if it is faster."""
        cost = rows * len(references) * self.value_cost - _TAYLOR_OVERHEAD
        too_far = self.largest_scaled_norm > TaylorFeatures.LARGEST_SCALED_NORM
        if cost <= 0 or too_far or not self.has_series:
            return None
        most_terms = cost / (rows + 2 * len(references)) / TERM_COST - 4 * self.width
        degree = min(self._sufficient_degree, highest_degree(self.width, most_terms))
        if not self._is_enough(degree, references, np.abs(coefficients)):
            return None
        return self.taylor_features(degree)

    def _is_enough(self, degree: int, references: Indices, sizes: Floats) -> bool:
        """The error is the inner product of what the series leaves out of w and of a row."""
        lost_of_a_row = np.sqrt(truncation_error(degree, self.largest_scaled_norm))
        if lost_of_a_row**2 <= self._allowed_error:
            return True
        # Most references lie far nearer to the centre than the farthest row, and lose far less.
        lost_of_w = sizes @ np.sqrt(truncation_error(degree, self.scaled_norms[references]))
        return bool(lost_of_w * lost_of_a_row <= self._allowed_error * sizes.sum())

    @cached_property
    def _allowed_error(self) -> float:
        return self.worst_error() / 4 - TaylorFeatures.ROUNDING

    @cached_property
    def _sufficient_degree(self) -> int:
        """The lowest that is enough for any coefficients, or else the highest that there is."""
        return choose_degree(self.width, self.largest_scaled_norm, self._allowed_error, math.inf)
