"""The decision values of every pair of classes on new rows, in bounded memory."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmbounds._core.arrays import Floats, Indices

from . import one_vs_one
from .kernels.kernel import Kernel
from .matrices import Matrix, as_rows, linear_weights, middle_of, row_blocks
from .threads import SERIAL, Threads, slices

SIGNS_ONLY = math.inf  # as a tolerance
SCORE_TOLERANCE = 1e-6  # in margins; a hundredth of the default KKT gap

_BLOCK_VALUES = 2**21
_LEAST_BLOCK_ROWS = 128
_MOST_WEIGHTS = 2**22


class KernelRows(NamedTuple):
    """Some `rows` of a contiguous matrix of kernel values, which has a column for each vector.

    Any further columns are finite.
    """

    matrix: Floats
    rows: Indices

    @classmethod
    def of(cls, matrix: Floats) -> "KernelRows":
        return cls(np.ascontiguousarray(matrix), np.arange(len(matrix)))


def rows_per_block(vectors: int, pairs: int) -> int:
    return max(_LEAST_BLOCK_ROWS, _BLOCK_VALUES // max(vectors, pairs, 1))


def expansions(
    svm: Any, X: Matrix, threads: Threads = SERIAL, tolerance: float = 0.0
) -> Iterator[Floats]:
    """The decision values less the intercepts: arrays of pairs × rows, for runs of rows of `X`.

    A value may be off by up to `tolerance` margins, where that cannot change the decision's sign.
    """
    kernel: Kernel = svm.kernel_
    weights = hyperplanes(svm) if svm._hyperplanes is None else svm._hyperplanes
    if weights is not None:
        for at in slices(X.shape[0], _BLOCK_VALUES // len(weights) + _LEAST_BLOCK_ROWS):
            with np.errstate(over="ignore", invalid="ignore"):  # The caller reports it.
                sums = (X if at.start == 0 and at.stop >= X.shape[0] else X[at]) @ weights.T
            yield sums.T
        return
    if len(svm.support_) == 0:  # a C-SVM that was stopped before its first step
        yield np.zeros((len(svm.intercept_), X.shape[0]))
        return
    if len(svm.n_support_) == 2 and not kernel.facts.is_precomputed:
        vectors, coefficients = svm.support_vectors_, svm.dual_coef_[0]
        yield kernel.expansion(
            X, vectors, coefficients, threads, tolerance=tolerance, threshold=-svm.intercept_[0]
        )[None]
        return

    for values in kernel_values(svm, X, threads):
        with np.errstate(over="ignore", invalid="ignore"):  # The caller reports it.
            sums = one_vs_one.pair_sums(svm.dual_coef_, svm.n_support_, values.T)
        yield sums


def kernel_values(
    svm: Any, X: Matrix, threads: Threads = SERIAL, step: int | None = None
) -> Iterator[Floats]:
    """Rows × support vectors, for runs of rows, perhaps with finite padding on the right.

    Each value serves all its vector's pairs.
    """
    kernel, vectors = svm.kernel_, svm.support_vectors_
    step = step or rows_per_block(len(svm.support_), len(svm.intercept_))
    blocks = (X[at] for at in slices(X.shape[0], min(step, row_blocks(X)[0].stop * 4)))
    if len(svm.support_) == 0:
        yield np.zeros((X.shape[0], 0))
    elif kernel.facts.is_precomputed:
        yield from (as_rows(block[:, svm.support_], like=vectors) for block in blocks)
    elif kernel.function is not None:
        yield from (kernel.matrix(block, vectors) for block in blocks)
    else:
        vectors, count = as_rows(vectors), vectors.shape[0]
        evaluator = kernel.evaluator(vectors, bool(svm.fit_intercept))
        for block in blocks:
            features = evaluator.embed(as_rows(block, like=vectors))
            rows = np.arange(block.shape[0])
            values = evaluator.block(features, rows, np.arange(count), threads)
            if evaluator.centre is not None:
                values[:, :count] += evaluator.features @ evaluator.centre
            yield values


def hyperplanes(svm: Any) -> Floats | None:
    """For the linear kernel, each pair's w, unless they would outgrow the support vectors."""
    vectors, pairs = svm.support_vectors_, len(svm.intercept_)
    if not svm.kernel_.facts.is_linear or pairs * vectors.shape[1] > max(
        _MOST_WEIGHTS, vectors.size
    ):
        return None
    if pairs == 1 or vectors.shape[0] == 0:
        return np.tile(linear_weights(vectors, svm.dual_coef_[0]), (pairs, 1))
    if svm.fit_intercept and not sparse.issparse(vectors):
        vectors = vectors - middle_of(vectors)  # A common offset would cost digits.
    return one_vs_one.pair_sums(svm.dual_coef_, svm.n_support_, vectors)
