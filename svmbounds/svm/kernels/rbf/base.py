"""What the dense radial kernels share, at every precision.

Their loops compute distances and exponentials in one pass. A row's *scaled norm* is γ times its
distance from the centre, which is ‖x - centre‖² or ‖x - centre‖₁; the error bounds grow with it.
"""

import math

import numpy as np

from svmbounds._core.arrays import Floats, Indices, Reals
from svmbounds._core.dense import (
    NEGATED_DISTANCE,
    NEGATED_L1_DISTANCE,
    PRODUCT_PLUS_LAST,
    Form,
    add_radial_expansion,
    fill_radial_gram,
)
from svmbounds._core.exponential import LOG2_E, exponentiate
from svmbounds._core.lanes import aligned_empty
from svmbounds.svm.kernels.evaluator import Evaluator, padded, tiles_of
from svmbounds.svm.threads import SERIAL, Threads, slices

from .taylor import TaylorFeatures

LARGEST_NORM_FOR_PRODUCTS = 32  # Beyond this scaled norm, 2⟨x, z⟩ - ‖x‖² - ‖z‖² cancels badly.
_EXPONENTIAL_COST = 8


class DenseRadial(Evaluator):
    """The kernel on embedded rows, less `shift`."""

    pairing: int
    shift: float
    unit = 1.0  # what a pairing of 1 stands for, where the features are integers
    scaled_norms: Floats  # of the reference rows
    largest_scaled_norm: float

    @property
    def width(self) -> int:
        """The number of features before embedding."""
        return self.depth - (self.pairing == PRODUCT_PLUS_LAST)

    @property
    def value_cost(self) -> int:
        """Multiply-adds for one value in floating point."""
        return _EXPONENTIAL_COST + self.depth * (1 if self.pairing == PRODUCT_PLUS_LAST else 2)

    def rows_per_call(self, references: int) -> int:
        """Each call reads the tiles from memory, and deep tiles need more rows to repay that."""
        return super().rows_per_call(references) * min(1 + self.depth // 64, 8)

    @property
    def has_series(self) -> bool:
        """The Laplacian kernel is not smooth, so it has no Taylor series."""
        return self.pairing != NEGATED_L1_DISTANCE

    def taylor_features(self, degree: int) -> TaylorFeatures:
        """The truncated series, for rows as the float64 evaluator embeds them."""
        stretch = 2 if self.pairing == NEGATED_DISTANCE else 1
        return TaylorFeatures(self.width, math.sqrt(stretch / LOG2_E), degree)

    def worst_error(self) -> float:
        return float(self.rounding_within(self.largest_scaled_norm))

    def rounding_within(self, scaled_norms: Floats | float) -> Floats:
        """`worst_error` for rows and references up to these scaled norms."""
        unit = float(np.finfo(self.dtype).eps) / 2
        # The exponential and a lane's partial sum round relative to the values' size.
        size = np.minimum(1.0, 4 * scaled_norms) if self.shift else 1.0
        # Roundings within one exponent are taken to add like √n; across the references, in full.
        terms = math.sqrt(self.depth) + 2
        if self.pairing == NEGATED_L1_DISTANCE:
            # Each row moves by two roundings of its norm at most, and exp(-t) by no more than t.
            return np.asarray(unit * (4 * scaled_norms + (terms + 48) * size))
        if self.pairing == NEGATED_DISTANCE:
            # An error ε in a distance t moves exp(-t²) by 2tε·exp(-t²) < ε·min(2t, 1).
            inputs = 2 * np.sqrt(scaled_norms) * np.minimum(1.0, 4 * np.sqrt(scaled_norms))
            return np.asarray(unit * (inputs + (terms + 48) * size))
        # The magnitudes of the exponent's terms sum to at most 4 scaled norms.
        return np.asarray(unit * (terms * 4 * scaled_norms + 48 * size))

    def radius(self) -> Floats:
        return radius_for(self.scaled_norms, self.shift)

    @property
    def form(self) -> Form:
        return self.pairing, self.shift, self.unit

    def _signed_gram(self, rows: Indices, signs: Reals, threads: Threads) -> Reals:
        gram: Reals = aligned_empty((len(rows), len(rows)), self.dtype)
        tiles = tiles_of(self.features, rows)
        step = padded(self.rows_per_call(len(rows)), self.dtype)
        threads.each(
            lambda span: fill_radial_gram(gram, self.features, rows, tiles, signs, span, self.form),
            [(top, min(top + step, len(rows))) for top in range(0, len(rows), step)],
        )
        return gram

    def expand(
        self,
        features: Reals,
        rows: Indices,
        references: Indices,
        coefficients: Floats,
        threads: Threads = SERIAL,
    ) -> Floats:
        out = np.zeros(len(rows))
        for some in slices(len(references), self.references_per_pass):
            self._add_references(out, features, rows, references[some], coefficients[some], threads)
        return out

    def _add_references(
        self,
        out: Floats,
        features: Reals,
        rows: Indices,
        references: Indices,
        coefficients: Floats,
        threads: Threads,
    ) -> None:
        tiles = tiles_of(self.features, references)
        weights = aligned_empty((padded(len(references), self.dtype),), self.dtype)
        weights[: len(references)], weights[len(references) :] = coefficients, 0
        step = self.rows_per_call(len(references))
        # A job of about one call is still worth sharing; a far smaller one is not.
        step = min(step, max(step // 4, -(-len(rows) // threads.count)))
        threads.each(
            lambda at: add_radial_expansion(
                out[at], features, rows[at], tiles, weights, self.form, None
            ),
            slices(len(rows), step),
        )


def to_values(scale: float, shift: float, exponents: Floats) -> None:
    exponentiate(exponents, exponents, scale, shift)


def shift_for(scaled_norms: Floats, balanced: bool) -> float:
    """A typical kernel value, to be subtracted from all.

    At a small γ every value is near 1, and only the difference holds any digits.
    """
    return float(np.float32(math.exp(-2 * scaled_norms.mean()))) if balanced else 0.0


def radius_for(scaled_norms: Floats, shift: float) -> Floats:
    return (
        np.sqrt(np.minimum(scaled_norms + scaled_norms.mean(), 1.0))
        if shift
        else np.ones(len(scaled_norms))
    )
