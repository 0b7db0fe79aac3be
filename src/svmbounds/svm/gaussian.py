"""The Gaussian kernel on dense rows, in float64 and in float32."""

import copy
import math

import numpy as np

from .._core.arrays import Floats, Indices, Reals
from .._core.dense import (
    NEGATED_DISTANCE,
    PRODUCT_PLUS_LAST,
    add_gaussian_expansion,
    embed_for_products,
    fill_block,
)
from .._core.dual import EPSILON_32
from .._core.exponential import LOG2_E
from .._core.lanes import aligned_empty
from .evaluator import Evaluator, padded, tiles_of
from .matrices import Matrix, squared_norms
from .threads import Threads, slices


def shift_for(reach: Floats, balanced: bool) -> float:
    """A typical kernel value, to be subtracted from all. `reach` is γ‖x - mean‖² by row.

    At a small γ every value is near 1, and only the difference holds any digits.
    """
    return float(np.float32(math.exp(-2 * reach.mean()))) if balanced else 0.0


def radius_for(reach: Floats, shift: float) -> Floats:
    return np.sqrt(np.minimum(reach + reach.mean(), 1.0)) if shift else np.ones(len(reach))


class Gaussian(Evaluator):
    """exp(-γ‖x - z‖²), on rows that are centred so that a common offset costs no digits.

    The exponent is 2γ⟨x, z⟩ - γ‖x‖² - γ‖z‖². Where that would cancel badly, or save nothing, it is
    summed from differences instead.
    """

    def __init__(self, gamma: float, X: Floats, balanced: bool) -> None:
        self._gamma = gamma
        # Any point among the rows will do, and a few of them are quicker to average.
        self._centre = X[:: 1 + len(X) // 256].mean(axis=0)
        self._pairing = NEGATED_DISTANCE if X.shape[1] <= 3 else PRODUCT_PLUS_LAST
        self.features, self._reach = self._embed(X)
        self._largest_reach = float(self._reach.max())
        if self._pairing == PRODUCT_PLUS_LAST and not self._largest_reach <= 32:
            self._pairing = NEGATED_DISTANCE
            self.features, self._reach = self._embed(X)
        self.shift = shift_for(self._reach, balanced)

    def _embed(self, X: Floats) -> tuple[Floats, Floats]:
        if self._pairing == NEGATED_DISTANCE:
            features = X - self._centre
            features *= math.sqrt(self._gamma * LOG2_E)
            return features, squared_norms(features) / LOG2_E
        features = np.empty((len(X), X.shape[1] + 1))
        reach = np.empty(len(X))
        embed_for_products(features, reach, X, self._centre, self._gamma)
        return features, reach

    def embed(self, X: Matrix) -> Reals:
        features: Reals = self._embed(X)[0].astype(self.dtype, copy=False)
        return features

    def radius(self) -> Floats:
        return radius_for(self._reach, self.shift)

    def rough(self) -> "Gaussian":
        if not 1e-8 < self._largest_reach < 1e7:
            return self
        twin = copy.copy(self)
        twin.dtype, twin.features = np.float32, self.features.astype(np.float32)
        twin.epsilon = 2 * EPSILON_32
        return twin

    def worst_error(self) -> float:
        return float(self._error_within(np.array(self._largest_reach)))

    def _error_within(self, reach: Floats) -> Floats:
        """`worst_error` for rows and columns whose γ‖x - centre‖² is at most `reach`."""
        unit = float(np.finfo(self.dtype).eps) / 2
        # The exponential and a lane's partial sum round relative to the values' size.
        size = np.minimum(1.0, 4 * reach) if self.shift else 1.0
        # Roundings within one exponent are taken to add like √n; across the columns, in full.
        terms = math.sqrt(self.depth) + 2
        if self._pairing == NEGATED_DISTANCE:
            # An error ε in a distance t moves exp(-t²) by 2tε·exp(-t²) < ε·min(2t, 1).
            inputs = 2 * np.sqrt(reach) * np.minimum(1.0, 4 * np.sqrt(reach))
            return np.asarray(unit * (inputs + (terms + 48) * size))
        # The magnitudes of the exponent's terms sum to at most 4 * reach.
        return np.asarray(unit * (terms * 4 * reach + 48 * size))

    def fill(self, out: Reals, features: Reals, rows: Indices, packed: Reals) -> None:
        fill_block(out, features, rows, packed, self._pairing, True, self.shift)

    def sums(
        self, X: Floats, coefficients: Floats, threads: Threads, only_side_of: float | None = None
    ) -> Floats:
        """With `only_side_of`, float32 settles the rows that its rounding cannot move across."""
        small = min(len(X), len(coefficients)) < 128
        if only_side_of is None or small or (rough := self.rough()) is self:
            return super().sums(X, coefficients, threads)
        features, reach = self._embed(X)
        rows, columns = np.arange(len(X)), np.arange(len(coefficients))
        with np.errstate(over="ignore"):
            sums = rough.expand(features.astype(np.float32), rows, columns, coefficients, threads)
        error = (
            rough._error_within(np.maximum(reach, self._largest_reach)) * np.abs(coefficients).sum()
        )
        unsure = rows[~(np.abs(sums - only_side_of) > error)]
        sums[unsure] = self.expand(features, unsure, columns, coefficients, threads)
        return sums

    def _add_columns(
        self,
        out: Floats,
        features: Reals,
        rows: Indices,
        columns: Indices,
        coefficients: Floats,
        threads: Threads,
    ) -> None:
        tiles = self.pack(columns)
        weights = aligned_empty((padded(len(columns), self.dtype),), self.dtype)
        weights[: len(columns)], weights[len(columns) :] = coefficients, 0
        threads.each(
            lambda piece: add_gaussian_expansion(
                out[piece], features, rows[piece], tiles, weights, self._pairing, self.shift
            ),
            slices(len(rows), self._rows_per_call(len(columns))),
        )


def negated_squared_distances(X: Floats, rows: Indices) -> Floats:
    """-‖x - z‖² among `X[rows]`, whose number is a multiple of the SIMD width."""
    out: Floats = aligned_empty((len(rows), len(rows)), np.float64)
    tiles = tiles_of(X, rows)
    for piece in slices(len(rows), 64):
        fill_block(out[piece], X, rows[piece], tiles, NEGATED_DISTANCE, False, 0.0)
    return out
