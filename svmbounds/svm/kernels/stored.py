"""A kernel's matrix on the training rows, computed once to serve many fits."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.exponential import exponentiate
from svmbounds._core.lanes import aligned_empty
from svmbounds._core.pairs import gather_block
from svmbounds.svm.errors import KernelOverflowError
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.threads import SERIAL, Threads

from .distances import distances_from_centre, negated_distances
from .evaluator import BlockEvaluator, ExactEvaluator, has_cheap_distances, padded, stored_sums
from .kernel import Kernel
from .rbf.base import radius_for, shift_for


class StoredGram(BlockEvaluator):
    """The value of reference rows i and j is `gram[position[i], position[j]]`."""

    def __init__(self, gram: Floats, position: Indices, radius: Floats) -> None:
        self.features, self.position, self._radius = gram, position, radius

    @staticmethod
    def bytes_for(rows: int) -> int:
        return 8 * padded(rows, np.float64) ** 2

    def embed(self, X: Matrix) -> Matrix:
        raise NotImplementedError("A stored matrix has no values for new rows.")

    @property
    def depth(self) -> int:
        return 16

    def radius(self) -> Floats:
        return self._radius

    def pack(self, references: Indices) -> Indices:
        return self.position[references]

    def fill(self, out: Floats, features: Floats, rows: Indices, packed: Indices) -> None:
        gather_block(out, features, self.position[rows], packed)

    def own_sums(
        self, rows: Indices, references: Indices, coefficients: Floats, threads: Threads
    ) -> Floats:
        if 8 * len(rows) < len(self.features):
            return super().own_sums(rows, references, coefficients, threads)
        return stored_sums(
            self.features, self.position[rows], self.position[references], coefficients
        )


class Layout(NamedTuple):
    """The order of a stored matrix."""

    rows: Indices  # at each position, padded to whole SIMD values
    position: Indices  # of each reference row

    @classmethod
    def of(cls, order: Indices, references: int) -> "Layout":
        """An order by class lets each pair of classes be copied as four rectangles."""
        rows, position = (
            np.full(padded(len(order), np.float64), order[0]),
            np.zeros(references, np.intp),
        )
        rows[: len(order)], position[order] = order, np.arange(len(order))
        return cls(rows, position)

    def store(
        self, evaluator: ExactEvaluator, radius: Floats, threads: Threads = SERIAL
    ) -> StoredGram:
        return StoredGram(evaluator.gram(self.rows, threads), self.position, radius)


class GramFamily:
    """The stored matrices of the same rows under one kernel after another.

    Each is computed anew, unless the kernel is radial, its values are costly and several widths
    are wanted. Then they all come from one matrix of distances, as they do if the caller can give
    those `distances` by reference row.
    """

    def __init__(
        self,
        X: Matrix,
        layout: Layout,
        balanced: bool,
        distances: Callable[[], Floats] | None = None,
    ) -> None:
        self._X, self._layout, self._balanced = X, layout, balanced
        self._given = distances
        self._known: dict[int, tuple[Floats, Floats]] = {}
        self._lock = threading.Lock()

    def at(self, kernel: Kernel, *, is_last: bool = False) -> StoredGram:
        """The last matrix takes the place of the distances."""
        power = kernel.facts.distance_power
        is_cheap = has_cheap_distances(self._X)
        is_only_width = is_last and power not in self._known
        if power is None or (self._given is None and (is_cheap or is_only_width)):
            return self._layout.store(*kernel.training_evaluator(self._X, self._balanced))
        negated, norms = self._distances(power)
        with np.errstate(over="ignore"):
            scaled_norms = kernel.gamma * norms
        shift = shift_for(scaled_norms, self._balanced)
        gram: Floats = negated if is_last else aligned_empty(negated.shape, np.float64)
        if is_last:
            self._known.clear()
        exponentiate(gram, negated, float(kernel.gamma), shift)
        return StoredGram(gram, self._layout.position, radius_for(scaled_norms, shift))

    def _distances(self, power: int) -> tuple[Floats, Floats]:
        """The negated distances among the rows, and each reference's distance from the centre."""
        with self._lock:
            if power not in self._known:
                self._known[power] = self._computed(power)
            return self._known[power]

    def _computed(self, power: int) -> tuple[Floats, Floats]:
        rows = self._layout.rows
        if self._given is None:
            negated = negated_distances(self._X, power).gram(rows)
            return negated, distances_from_centre(self._X, power)
        distances = self._given()
        if not np.isfinite(distances).all():
            raise KernelOverflowError("The distances between the rows overflow.")
        negated = aligned_empty((len(rows), len(rows)), np.float64)
        gather_block(negated, -distances, rows, rows)
        # Of squared distances that is exact, and of others near enough.
        from_centre = distances.mean(axis=1) - distances.mean() / 2
        return negated, from_centre.clip(0)
