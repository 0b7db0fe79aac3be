"""The Gaussian and Laplacian kernels on dense rows, in float64."""

import math
from abc import abstractmethod
from functools import cached_property, partial

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dense import (
    NEGATED_DISTANCE,
    NEGATED_L1_DISTANCE,
    PRODUCT_PLUS_LAST,
    STRIP_COLUMNS,
    add_radial_expansion,
)
from svmbounds._core.embedding import centre_rows
from svmbounds._core.exponential import LOG2_E
from svmbounds._core.lanes import aligned_empty
from svmbounds.svm.kernels.distances import centre_of
from svmbounds.svm.kernels.dot_product import DenseProducts
from svmbounds.svm.kernels.evaluator import ExactEvaluator, tiles_of
from svmbounds.svm.matrices import powered_norms
from svmbounds.svm.threads import SERIAL, Threads, slices

from .base import LARGEST_NORM_FOR_PRODUCTS, DenseRadial, shift_for, to_values
from .low_precision import Float32Radial, Int16Gaussian

_LEAST_FOR_SYMMETRY = 4 * STRIP_COLUMNS
_LEAST_ROUNDED_FEATURES = 8  # With fewer, the exponential takes most of the time.


class ExactRadial(DenseRadial, ExactEvaluator):
    """A radial kernel on rows that are centred, so that a common offset costs no digits."""

    def __init__(self, gamma: float, X: Floats, balanced: bool) -> None:
        self._gamma, self._centre = gamma, centre_of(X)
        self._embed_references(X)
        self.shift = shift_for(self.scaled_norms, balanced)
        self._blocks = DenseProducts(
            self.features, partial(to_values, 1 / LOG2_E, self.shift), self.pairing
        )

    def _embed_references(self, X: Floats) -> None:
        self.features, self.scaled_norms = self.embed_with_norms(X)
        self.largest_scaled_norm = float(self.scaled_norms.max())

    @abstractmethod
    def embed_with_norms(self, X: Floats) -> tuple[Floats, Floats]:
        """Rows whose pairing is the kernel's exponent to base 2, and their scaled norms."""

    def embed(self, X: Floats) -> Floats:
        return self.embed_with_norms(X)[0]

    def block(
        self, features: Floats, rows: Indices, references: Indices, threads: Threads = SERIAL
    ) -> Floats:
        return self._blocks.block(features, rows, references, threads)

    def gram(self, rows: Indices, threads: Threads = SERIAL) -> Floats:
        return self._signed_gram(rows, np.ones(len(rows)), threads)

    def own_sums(
        self, rows: Indices, references: Indices, coefficients: Floats, threads: Threads
    ) -> Floats:
        if min(len(rows), len(references)) < _LEAST_FOR_SYMMETRY:
            return super().own_sums(rows, references, coefficients, threads)
        return _sums_by_symmetry(self, rows, references, coefficients, threads)

    @cached_property
    def cheaper(self) -> tuple[Float32Radial, ...]:
        if not 1e-8 < self.largest_scaled_norm < 1e7:
            return ()
        if self.pairing != PRODUCT_PLUS_LAST or self.width < _LEAST_ROUNDED_FEATURES:
            return (Float32Radial(self),)
        return Int16Gaussian(self), Float32Radial(self)


class Gaussian(ExactRadial):
    """exp(-γ‖x - z‖²).

    The exponent is 2γ⟨x, z⟩ - γ‖x‖² - γ‖z‖². Where that would cancel badly, or save nothing, it is
    summed from differences instead.
    """

    def _embed_references(self, X: Floats) -> None:
        if X.shape[1] > 3:
            self.pairing = PRODUCT_PLUS_LAST
            super()._embed_references(X)
            if self.largest_scaled_norm <= LARGEST_NORM_FOR_PRODUCTS:
                return
        self.pairing = NEGATED_DISTANCE
        super()._embed_references(X)

    def embed_with_norms(self, X: Floats) -> tuple[Floats, Floats]:
        by_products = self.pairing == PRODUCT_PLUS_LAST
        stretch = 2 * LOG2_E if by_products else LOG2_E
        features, squares = np.empty((len(X), X.shape[1] + by_products)), np.empty(len(X))
        centre_rows(features, squares, X, self._centre, math.sqrt(self._gamma * stretch))
        if by_products:
            np.multiply(squares, -0.5, out=features[:, -1])
        return features, squares * (1 / stretch)


class Laplacian(ExactRadial):
    """exp(-γ‖x - z‖₁)."""

    pairing = NEGATED_L1_DISTANCE

    @np.errstate(over="ignore")
    def embed_with_norms(self, X: Floats) -> tuple[Floats, Floats]:
        features = (X - self._centre) * (self._gamma * LOG2_E)
        return features, powered_norms(features, 1) / LOG2_E


def _sums_by_symmetry(
    kernel: DenseRadial,
    rows: Indices,
    references: Indices,
    coefficients: Floats,
    threads: Threads,
) -> Floats:
    """`kernel.expand` of reference rows. A value between two rows in both sets serves twice."""
    shared, in_rows, in_references = np.intersect1d(rows, references, True, return_indices=True)
    only_rows = np.delete(np.arange(len(rows)), in_rows)
    rest = np.delete(references, in_references), np.delete(coefficients, in_references)
    out = np.empty(len(rows))
    out[only_rows] = kernel.expand(
        kernel.features, rows[only_rows], references, coefficients, threads
    )
    sums, weights = (
        kernel.expand(kernel.features, shared, *rest, threads),
        coefficients[in_references],
    )
    for strip in slices(len(shared), STRIP_COLUMNS):
        sums[strip] += kernel.expand(kernel.features, shared[strip], shared[strip], weights[strip])
        if strip.stop < len(shared):
            _add_below(kernel, sums, shared, weights, strip, threads)
    out[in_rows] = sums
    return out


def _add_below(
    kernel: DenseRadial,
    sums: Floats,
    rows: Indices,
    weights: Floats,
    strip: slice,
    threads: Threads,
) -> None:
    """Add the block below a strip's square on the diagonal, and its mirror image."""
    tiles, step = tiles_of(kernel.features, rows[strip]), kernel.rows_per_call(STRIP_COLUMNS)

    def add(top: int) -> Floats:
        at, mirrored = slice(top, top + step), aligned_empty((STRIP_COLUMNS,), np.float64)
        mirrored[:] = 0
        transposed = mirrored, weights[at]
        add_radial_expansion(
            sums[at], kernel.features, rows[at], tiles, weights[strip], kernel.form, transposed
        )
        return np.asarray(mirrored)

    # Summed afterwards, so that the threads' order cannot change the rounding.
    sums[strip] += sum(threads.each(add, range(strip.stop, len(rows), step)))
