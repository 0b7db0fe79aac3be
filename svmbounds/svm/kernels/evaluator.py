"""How the solver and the models see a kernel: blocks of values, and sums over them."""

import math
from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np

from svmbounds._core.arrays import Floats, Indices, Reals
from svmbounds._core.block import apply_signs
from svmbounds._core.dense import pack
from svmbounds._core.dual import EPSILON_64
from svmbounds._core.lanes import aligned_empty, width
from svmbounds._core.linear.products import combine_rows
from svmbounds._core.pairs import gather_block
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.threads import SERIAL, Threads, slices

# Multiply-adds in one compiled call. A millisecond or so: long enough to hide the call, and
# short enough to share among threads and to let Ctrl-C in.
_WORK_PER_CALL = 2**25
_PACKED_VALUES = 2**19
_BLOCK_VALUES = 2**17
LEAST_COSTLY_DEPTH = 48
_SHARE_BEFORE_MEMOISING = 0.35  # of the matrix, of which symmetry leaves half to compute


def has_cheap_distances(X: Matrix) -> bool:
    """Whether a radial kernel's value is computed about as quickly as a stored one is read."""
    return isinstance(X, np.ndarray) and X.shape[1] < LEAST_COSTLY_DEPTH


def padded(count: int, dtype: Any) -> int:
    """`count` rounded up to whole SIMD values."""
    return count + -count % width(dtype)


def tiles_of(features: Reals, references: Indices, depth: int | None = None) -> Reals:
    """These rows, or their first `depth` features, packed for the compiled loops."""
    lanes = width(features.dtype)
    shape = (-(-len(references) // lanes), depth or features.shape[1], lanes)
    tiles: Reals = aligned_empty(shape, features.dtype)
    pack(tiles, features, references, 0)
    return tiles


def stored_sums(gram: Reals, rows: Indices, references: Indices, coefficients: Floats) -> Floats:
    """An expansion from a symmetric matrix, whose whole rows are quicker to read than parts."""
    sums = np.zeros(len(gram))
    combine_rows(sums, gram, references, coefficients)
    return sums[rows]


class Evaluator(ABC):
    """Kernel values of any rows against a fixed set of reference rows.

    The references are the training samples in a fit, and the support vectors in a prediction. An
    *expansion* is Σ coefficient·k(row, reference).

    An evaluator made for `balanced` coefficients, which sum to 0, may add constants to the kernel
    where that keeps more digits.
    """

    dtype: Any = np.float64
    epsilon = EPSILON_64  # the typical relative rounding of a value
    features: Matrix  # the reference rows, embedded
    centre: Floats | None = None  # The linear kernel may be that of the rows less this point.
    _gram: Reals | None = None
    _values_left = math.inf

    @abstractmethod
    def embed(self, X: Matrix) -> Matrix:
        """Rows in the form that the loops read."""

    @abstractmethod
    def radius(self) -> Floats:
        """For each reference row, the square root of the size of its kernel values."""

    @property
    def in_float32(self) -> "Evaluator | None":
        """A faster and less precise evaluator of the same kernel, if there is one."""
        return None

    def resolves(self, l1_norm: float, margin: float) -> bool:
        """Whether its rounding is small beside the margin, for Σ|coefficient| = `l1_norm`."""
        return True

    def worst_error(self) -> float:
        """A bound on an expansion's rounding, for coefficients whose magnitudes sum to 1."""
        return float(self.epsilon * (self.depth + 32) * self.radius().max() ** 2)

    @property
    def depth(self) -> int:
        """Multiply-adds for one value, roughly."""
        return int(self.features.shape[1])

    @property
    def is_costly(self) -> bool:
        """Whether computing a value takes much longer than writing it and reading it again."""
        return self.depth >= LEAST_COSTLY_DEPTH

    @property
    def references_per_pass(self) -> int:
        return 512 * (1 + _PACKED_VALUES // (self.depth + 64) // 512)

    def rows_per_call(self, references: int) -> int:
        return 4 + _WORK_PER_CALL // (references * (self.depth + 16)) // 4 * 4

    @abstractmethod
    def expand(
        self,
        features: Matrix,
        rows: Indices,
        references: Indices,
        coefficients: Floats,
        threads: Threads = SERIAL,
    ) -> Floats:
        """Σ coefficient·k(row, reference) in little memory, the same for any number of threads."""

    def own_sums(
        self, rows: Indices, references: Indices, coefficients: Floats, threads: Threads
    ) -> Floats:
        """The expansion of reference rows."""
        if (gram := self._memoised(len(rows) * len(references), threads)) is not None:
            return stored_sums(gram, rows, references, coefficients)
        return self.expand(self.features, rows, references, coefficients, threads)

    def sums(self, X: Matrix, coefficients: Floats, threads: Threads) -> Floats:
        """The expansion of new rows over all the references."""
        rows, references = np.arange(X.shape[0]), np.arange(len(coefficients))
        return self.expand(self.embed(X), rows, references, coefficients, threads)

    def signed_gram(self, rows: Indices, signs: Reals, threads: Threads = SERIAL) -> Reals:
        """yᵢyⱼ·k(xᵢ, xⱼ) on reference rows, whose number is a multiple of the SIMD width."""
        if (gram := self._memoised(len(rows) ** 2 // 2, threads)) is None:
            return self._signed_gram(rows, signs, threads)
        block: Reals = aligned_empty((len(rows), len(rows)), self.dtype)
        gather_block(block, gram, rows, rows)
        apply_signs(block, signs)
        return block

    @abstractmethod
    def _signed_gram(self, rows: Indices, signs: Reals, threads: Threads) -> Reals: ...

    def allow_memoising(self, references: int, room: float) -> int:
        """Let a costly kernel keep its whole Gram matrix if that takes at most `room` bytes, and
        return what it may take."""
        if not self.is_costly:
            return 0
        if self.in_float32 is not None:  # It does most of the work.
            return self.in_float32.allow_memoising(references, room)
        size: int = np.dtype(self.dtype).itemsize * padded(references, self.dtype) ** 2
        if size > room:
            return 0
        self._references, self._values_left = references, references**2 * _SHARE_BEFORE_MEMOISING
        return size

    @property
    def is_memoised(self) -> bool:
        return self._gram is not None

    def _memoised(self, values: int, threads: Threads) -> Reals | None:
        """The whole Gram matrix, once the values asked for would have paid for much of it.

        A fit with few support vectors ends before that, and one with many goes over the same values
        again and again.
        """
        self._values_left -= values
        if self._gram is None and self._values_left < 0:
            rows = np.arange(padded(self._references, self.dtype)) % self._references
            self._gram = self._signed_gram(rows, np.ones(len(rows), self.dtype), threads)
        return self._gram


class ExactEvaluator(Evaluator):
    """An evaluator in float64, which can write out any block of values."""

    @abstractmethod
    def block(
        self, features: Matrix, rows: Indices, references: Indices, threads: Threads = SERIAL
    ) -> Floats:
        """The matrix of values, with arbitrary finite padding on the right."""

    def matrix(self, X: Matrix, references: int) -> Floats:
        """The values of new rows against the first so many references."""
        block = self.block(self.embed(X), np.arange(X.shape[0]), np.arange(references))
        return np.array(block[:, :references])

    def gram(self, rows: Indices, threads: Threads = SERIAL) -> Floats:
        """The values among reference rows, whose number is a multiple of the SIMD width."""
        return self.block(self.features, rows, rows, threads)

    def _signed_gram(self, rows: Indices, signs: Reals, threads: Threads) -> Reals:
        gram = self.gram(rows, threads)
        apply_signs(gram, signs)
        return gram


class BlockEvaluator(ExactEvaluator):
    """Builds everything on `fill`. A new kernel needs only that, `embed` and `radius`."""

    def pack(self, references: Indices) -> Any:
        """The chosen reference rows, in the form that `fill` reads."""
        return tiles_of(self.features, references)

    @abstractmethod
    def fill(self, out: Floats, features: Matrix, rows: Indices, packed: Any) -> None:
        """Write the values of `features[rows]` against the packed references."""

    def block(
        self, features: Matrix, rows: Indices, references: Indices, threads: Threads = SERIAL
    ) -> Floats:
        out: Floats = aligned_empty((len(rows), padded(len(references), np.float64)), np.float64)
        packed = self.pack(references)
        threads.each(
            lambda piece: self.fill(out[piece], features, rows[piece], packed),
            slices(len(rows), self.rows_per_call(len(references))),
        )
        return out

    def expand(
        self,
        features: Matrix,
        rows: Indices,
        references: Indices,
        coefficients: Floats,
        threads: Threads = SERIAL,
    ) -> Floats:
        out = np.zeros(len(rows))

        def add(packed: Any, own: Floats, piece: slice) -> None:
            block = aligned_empty((len(out[piece]), padded(len(own), np.float64)), np.float64)
            self.fill(block, features, rows[piece], packed)
            with np.errstate(over="ignore", invalid="ignore"):  # The caller reports it.
                out[piece] += block[:, : len(own)] @ own

        for some in slices(len(references), self.references_per_pass):
            own = coefficients[some]
            step = min(self.rows_per_call(len(own)), 4 + _BLOCK_VALUES // len(own) // 4 * 4)
            threads.each(partial(add, self.pack(references[some]), own), slices(len(rows), step))
        return out
