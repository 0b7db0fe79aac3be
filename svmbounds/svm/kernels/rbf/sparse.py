"""The radial kernels on sparse rows."""

from typing import Any

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.kernels.distances import SparseDistances, distances_from_centre
from svmbounds.svm.matrices import Matrix

from .base import radius_for, shift_for, to_values


class SparseRadial(SparseDistances):
    """exp(-γ·distance)."""

    def __init__(self, gamma: float, X: Matrix, power: int, balanced: bool) -> None:
        super().__init__(X, power)
        self._gamma, self._scaled_norms = gamma, gamma * distances_from_centre(X, power)
        self._shift = shift_for(self._scaled_norms, balanced)

    def radius(self) -> Floats:
        return radius_for(self._scaled_norms, self._shift)

    def fill(self, out: Floats, features: Any, rows: Indices, packed: Any) -> None:
        super().fill(out, features, rows, packed)
        to_values(self._gamma, self._shift, out)
