"""The Gaussian kernel on dense rows, in float64 and in float32."""

import copy
import math

import numpy as np

from .._core.arrays import Floats, Indices, Reals
from .._core.dense import add_gaussian_expansion, embed_for_products, fill_block
from .._core.dual import EPSILON_32
from .._core.lanes import aligned_empty
from .evaluator import Evaluator, Matrix, padded, squared_norms, tiles_of
from .threads import Threads, slices


def shift_for(reach: Floats, balanced: bool) -> float:
    """1 if storing k - 1 keeps more digits than k, else 0. `reach` is γ‖x - mean‖² by row."""
    return float(balanced and reach.mean() < 0.5)


def radius_for(reach: Floats, shift: float) -> Floats:
    if not shift:
        return np.ones(len(reach))
    return np.sqrt(np.minimum(reach + reach.mean(), 1.0))


class Gaussian(Evaluator):
    """exp(-γ‖x - z‖²), on rows that are centred so that a common offset costs no digits.

    The exponent is one product, of [√(2γ)x, -γ‖x‖², 1] with [√(2γ)z, 1, -γ‖z‖²]. Where that would
    cancel badly, or save nothing, it is summed from differences instead.
    """

    def __init__(self, gamma: float, X: Floats, balanced: bool) -> None:
        self._gamma = gamma
        # Any point among the rows will do, and a few of them are quicker to average.
        self._centre = X[:: 1 + len(X) // 256].mean(axis=0)
        self._by_distance = X.shape[1] <= 4
        self.features, self._reach = self._embed(X)
        self._largest_reach = float(self._reach.max())
        if not self._by_distance and not self._largest_reach <= 32:
            self._by_distance = True
            self.features, self._reach = self._embed(X)
        self.shift = shift_for(self._reach, balanced)

    def _embed(self, X: Floats) -> tuple[Floats, Floats]:
        if self._by_distance:
            features = X - self._centre
            features *= math.sqrt(self._gamma)
            return features, squared_norms(features)
        features = np.empty((len(X), X.shape[1] + 2))
        reach = np.empty(len(X))
        embed_for_products(features, reach, X, self._centre, self._gamma)
        return features, reach

    def embed(self, X: Matrix) -> Reals:
        features: Reals = self._embed(X)[0].astype(self.dtype, copy=False)
        return features

    def radius(self) -> Floats:
        return radius_for(self._reach, self.shift)

    def rough(self) -> Evaluator:
        if not 1e-8 < self._largest_reach < 1e7:
            return self
        twin = copy.copy(self)
        twin.dtype, twin.features = np.float32, self.features.astype(np.float32)
        twin.epsilon = 2 * EPSILON_32
        return twin

    def worst_error(self) -> float:
        reach, unit = self._largest_reach, float(np.finfo(self.dtype).eps) / 2
        # The exponential and a lane's partial sum round relative to the values' size.
        size = min(1.0, 4 * reach) if self.shift else 1.0
        if self._by_distance:
            # An error ε in a distance t moves exp(-t²) by 2tε·exp(-t²) < ε·min(2t, 1).
            inputs = 2 * math.sqrt(reach) * min(1.0, 4 * math.sqrt(reach))
            return unit * (inputs + (self.depth + 48) * size)
        # The magnitudes of the exponent's terms sum to at most 4 * reach.
        return unit * ((self.depth + 2) * 4 * reach + 48 * size)

    def pack(self, columns: Indices) -> Reals:
        return tiles_of(self.features, columns, swap_last_two=not self._by_distance)

    def fill(self, out: Reals, features: Reals, rows: Indices, packed: Reals) -> None:
        fill_block(out, features, rows, packed, self._by_distance, True, self.shift)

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
                out[piece], features, rows[piece], tiles, weights, self._by_distance, self.shift
            ),
            slices(len(rows), self._rows_per_call(len(columns))),
        )


def negated_squared_distances(X: Floats, rows: Indices) -> Floats:
    """-‖x - z‖² among `X[rows]`, whose number is a multiple of the SIMD width."""
    out: Floats = aligned_empty((len(rows), len(rows)), np.float64)
    tiles = tiles_of(X, rows)
    for piece in slices(len(rows), 64):
        fill_block(out[piece], X, rows[piece], tiles, True, False, 0.0)
    return out
