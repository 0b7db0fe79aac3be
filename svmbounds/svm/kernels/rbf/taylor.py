"""The Gaussian kernel through the first terms of its Taylor series.

With s = √(2γ)·(x - centre), the kernel is the inner product of the vectors with the entries
exp(-‖s‖²/2)·sⁿ/√n!, one for each monomial sⁿ. Keeping those up to some degree makes w explicit, so
that an expansion costs rows + columns rather than their product. That takes few terms where the
features are few or the kernel is wide.
"""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.lanes import aligned_empty, width
from svmbounds._core.taylor import Terms, sweep_terms
from svmbounds.svm.kernels.evaluator import padded, tiles_of
from svmbounds.svm.threads import Threads, slices

_MOST_TERMS = 8192
_HIGHEST_DEGREE = 100  # Its factorial and powers are well within float64's range.
_WORK_PER_CALL = 2**23
TERM_COST = 5  # in float32 multiply-adds


@dataclass(frozen=True)
class _Monomials:
    """All monomials up to the limits on degree and number, by rising degree."""

    parents: Indices
    factors: Indices
    factorials: Floats
    counts: list[int]  # up to each degree


@lru_cache(maxsize=8)
def _monomials(features: int) -> _Monomials:
    # Factors come in ascending order, so each monomial is made once. `run` counts the last factor.
    factor, run, factorial = np.zeros(1, np.intp), np.zeros(1), np.ones(1)
    layers, counts = [(factor, factor, factorial)], [1]
    for degree in range(1, _HIGHEST_DEGREE + 1):
        if math.comb(features + degree, degree) > _MOST_TERMS:
            break
        parent, following = (factor[:, None] <= np.arange(features)).nonzero()
        run = np.where(following == factor[parent], run[parent] + 1, 1)
        first, factor, factorial = counts[-1] - len(factor), following, factorial[parent] * run
        layers.append((first + parent, factor, factorial))
        counts.append(counts[-1] + len(factor))
    parents, factors, factorials = map(np.concatenate, zip(*layers, strict=True))
    return _Monomials(parents, factors, factorials, counts)


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def truncation_error(degree: int, scaled_norms: Floats | float) -> Floats:
    """A bound on the squared norm of a row's entries beyond `degree`. A scaled norm is ‖s‖²/2.

    By degree, the squared entries are Poisson probabilities with the mean ‖s‖². A geometric series
    bounds their tail.
    """
    mean = 2 * np.asarray(scaled_norms)
    first = np.exp((degree + 1) * np.log(mean) - mean - math.lgamma(degree + 2))
    return np.asarray(np.fmin(first / np.maximum(1 - mean / (degree + 2), 0), 1))


def highest_degree(features: int, most_terms: float) -> int:
    return max(bisect_right(_monomials(features).counts, most_terms) - 1, 0)


def choose_degree(features: int, scaled_norm: float, error: float, most_terms: float) -> int:
    """The lowest degree that leaves out at most `error`, or else the highest that is affordable."""
    return bisect_right(
        range(highest_degree(features, most_terms)),
        False,
        key=lambda degree: bool(truncation_error(degree, scaled_norm) <= error),
    )


class TaylorFeatures:
    """The terms up to `degree`, for rows whose first `features` columns are s ÷ `scale`."""

    ROUNDING = 1e-10  # A generous bound on the rounding of a sum, for each unit of Σ|coefficient|.
    LARGEST_SCALED_NORM = 500  # Beyond it, a row's first entry underflows.

    def __init__(self, features: int, scale: float, degree: int) -> None:
        self._features, self._scale = features, scale
        table = _monomials(features)
        self.size = table.counts[degree]
        parents, self._factorials = table.parents[: self.size], table.factorials[: self.size]
        farthest = int((np.arange(self.size) - parents).max())
        self._terms = Terms(parents, table.factors[: self.size], 1 << farthest.bit_length())
        self._step = padded(1 + _WORK_PER_CALL // (self.size + 16 * features), np.float64)

    def weights(self, X: Floats, rows: Indices, coefficients: Floats, threads: Threads) -> Floats:
        """w: the combination of these rows' vectors."""

        def moments(at: slice) -> Floats:
            own, lanes = np.zeros(padded(len(rows[at]), np.float64)), width(np.float64)
            parts = aligned_empty((self.size * lanes,), np.float64)
            own[: len(rows[at])], parts[:] = coefficients[at], 0
            self._sweep(own, parts, X, rows[at], to_rows=False)
            return np.asarray(np.einsum("tl->t", parts.reshape(self.size, lanes)))

        pieces = threads.each(moments, slices(len(rows), self._step))
        return np.asarray(sum(pieces) / np.sqrt(self._factorials))

    def project(self, X: Floats, rows: Indices, weights: Floats, threads: Threads) -> Floats:
        """The inner product of w with each row's vector."""
        out, by_term = np.empty(padded(len(rows), np.float64)), weights / np.sqrt(self._factorials)
        threads.each(
            lambda at: self._sweep(out[at], by_term, X, rows[at], to_rows=True),
            slices(len(rows), self._step),
        )
        return out[: len(rows)]

    def _sweep(
        self, by_row: Floats, by_term: Floats, X: Floats, rows: Indices, to_rows: bool
    ) -> None:
        tiles = tiles_of(X, rows, self._features)
        sweep_terms(by_row, by_term, tiles, self._scale, self._terms, to_rows)
