"""What the theorems need to know about a fitted SVM, recomputed in float64 from its rows."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import svm as libsvm

from svmbounds.bounds.interval import Floats
from svmbounds.certification.sample import Sample
from svmbounds.svm import one_vs_one
from svmbounds.svm.auto.coupling import own_values
from svmbounds.svm.decision import SCORE_TOLERANCE, KernelRows
from svmbounds.svm.estimators import HardMarginSVC
from svmbounds.svm.introspection import class_weights, has_feature_space, is_nu_svm, true_kernel
from svmbounds.svm.kernels.kernel import Kernel
from svmbounds.svm.solver.classes import pair_classes
from svmbounds.svm.threads import Threads, slices

# Both are in units of the margin. Rows this near the margin count as lying on it.
LARGEST_KKT_GAP = 0.01
_SMALLEST_SLACK = 1e-3
# A row below this margin has its coefficient at the cap, whatever the solver's tolerance.
_WELL_INSIDE = 0.9
_MANY_CLASSES = 10
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Geometry:
    """A two-class SVM as a vector in feature space, with its bias as one more weight."""

    margins: Floats  # y f(x)
    norm: float  # |w|
    diagonal: Floats  # k(x, x)


@dataclass(frozen=True)
class Solution:
    """The facts of a fit.

    `margin_rows` is the k of the scenario and compression bounds. `kkt_gap` is the furthest that
    a row lies on the wrong side of the margin for its coefficient, and `intrusion` the same among
    the rows that are no support vectors. `geometry` is None for more than two classes, and for a
    kernel that may have no feature space. `shows_its_caps` says that each class has a row well
    inside the margin, whose coefficient gives away the C or ν of the fit.
    """

    support_vectors: int
    margin_rows: int
    kkt_gap: float
    intrusion: float
    converged: bool
    geometry: Geometry | None
    shows_its_caps: bool


def examine(svm: Any, sample: Sample) -> Solution:
    """Check a fitted SVM against the optimality conditions on `sample`, the rows as it saw them.

    The arrays go by row and rival class, for the pair of that class and the row's own.
    """
    classes = len(svm.classes_)
    alphas = np.zeros((len(sample), classes))
    alphas[svm.support_] = one_vs_one.by_rival(svm).multipliers.T
    with Threads(getattr(svm, "n_jobs", None)) as threads:
        margins = _margins(svm, sample, threads)
    # A pair without support vectors has w = 0 and ρ = 0, and every row on its margin.
    has_vectors = _pair_totals(alphas != 0, sample)[sample.codes] > 0
    margins[~has_vectors] = 1.0
    caps = np.where(has_vectors, _caps(svm, sample, alphas), 0.0)
    is_capped = alphas >= caps * (1 - 1e-6)
    is_rival = sample.codes[:, None] != np.arange(classes)

    gap = np.inf
    if (alphas >= 0).all() and (alphas <= caps * (1 + 1e-6)).all() and np.isfinite(margins).all():
        outside = margins[alphas > 0].max(initial=1) - 1
        gap = float(max(outside, 1 - margins[~is_capped].min(initial=1)))
    slack = max(3 * min(gap, LARGEST_KKT_GAP), _SMALLEST_SLACK)
    is_counted = (is_rival & ((alphas != 0) | (margins <= 1 + slack))).any(axis=1)
    is_inside = (margins < _WELL_INSIDE).any(axis=1)
    # Without a free support vector, a class's threshold also depends on one row past the margin.
    free_vectors = _class_totals((alphas > 0) & ~is_capped, sample)
    threshold_rows = classes * (classes - 1) - np.count_nonzero(free_vectors)

    geometry = None
    if classes == 2 and has_feature_space(svm):
        geometry = _geometry(svm, sample, alphas[is_rival], margins[is_rival])
    return Solution(
        support_vectors=len(svm.support_),
        margin_rows=min(int(is_counted.sum() + threshold_rows), len(sample)),
        kkt_gap=gap,
        intrusion=float(1 - margins[alphas == 0].min(initial=1)),
        converged=bool(getattr(svm, "converged_", svm.fit_status_ == 0)),
        geometry=geometry,
        shows_its_caps=len(np.unique(sample.codes[is_inside])) == classes,
    )


def _class_totals(values: NDArray[Any], sample: Sample) -> Floats:
    """From values by row and rival, give their totals by class and rival."""
    return np.array([np.bincount(sample.codes, column) for column in values.T], float).T


def _pair_totals(values: NDArray[Any], sample: Sample) -> Floats:
    """The same over both classes of each pair."""
    totals = _class_totals(values, sample)
    return totals + totals.T


def _margins(svm: Any, sample: Sample, threads: Threads) -> Floats:
    """Give each row's y·f(x) against every other class."""
    classes = len(svm.classes_)
    kernel = true_kernel(svm)
    has_many = classes >= _MANY_CLASSES and len(svm.support_) > 0
    if has_many and kernel is not None and kernel.facts.distance_power:
        return _margins_in_one_pass(svm, kernel, sample)

    values = _one_against_one_values(svm, sample.X) if kernel is None else None
    expansions = one_vs_one.pair_expansions(svm.dual_coef_, svm.n_support_)
    margins = np.ones((len(sample), classes))
    for number, (first, second) in enumerate(one_vs_one.pairs(classes)):
        used, coefficients = next(expansions)
        rows = np.flatnonzero((sample.codes == first) | (sample.codes == second))
        if values is not None:
            own = values[rows, number]
        elif kernel is not None and len(used):
            vectors = sample.X[svm.support_[used]]
            X = sample.X if classes == 2 else sample.X[rows]
            # The tolerance is a thousandth of the smallest slack.
            own = kernel.expansion(X, vectors, coefficients, threads, tolerance=SCORE_TOLERANCE)
            own += svm.intercept_[number]
        else:
            continue
        signs = one_vs_one.orientation(classes) * np.where(sample.codes[rows] == second, 1.0, -1.0)
        margins[rows, first + second - sample.codes[rows]] = signs * own
    return margins


def _margins_in_one_pass(svm: Any, kernel: Kernel, sample: Sample) -> Floats:
    """Let each kernel value serve all the pairs of its row's class."""
    model = one_vs_one.by_rival(svm)
    vectors = sample.X[svm.support_]
    blocks = []
    for rows in slices(len(sample), _ROWS_AT_ONCE):
        values = KernelRows.of(kernel.matrix(sample.X[rows], vectors))
        blocks.append(own_values(model, values, sample.codes[rows]))
    return np.concatenate(blocks)


def _one_against_one_values(svm: Any, X: Any) -> Floats:
    by_pair = copy.copy(svm)
    by_pair.decision_function_shape = "ovo"
    return np.asarray(by_pair.decision_function(X), dtype=np.float64).reshape(X.shape[0], -1)


def _caps(svm: Any, sample: Sample, alphas: Floats) -> Floats:
    """Give the upper limits of the coefficients, in the scaling that puts the margin at 1."""
    weights = class_weights(svm)[sample.codes] * (1 if sample.weights is None else sample.weights)
    if isinstance(svm, HardMarginSVC):
        return np.where(weights[:, None] > 0, np.inf, 0.0)
    if not is_nu_svm(svm):
        return np.asarray(float(svm.C) * weights[:, None])
    classes = alphas.shape[1]
    first, second = pair_classes(classes)
    nu = np.ones((classes, classes))
    nu[first, second] = nu[second, first] = svm.nu if isinstance(svm, libsvm.NuSVC) else svm.nu_
    of_classes = np.bincount(sample.codes, weights)
    with np.errstate(divide="ignore", invalid="ignore"):  # in a pair without support vectors
        per_weight = _pair_totals(alphas, sample) / (nu * (of_classes[:, None] + of_classes))
        return np.asarray(weights[:, None] * per_weight[sample.codes])


def _geometry(svm: Any, sample: Sample, alphas: Floats, margins: Floats) -> Geometry | None:
    kernel = true_kernel(svm)
    bias = float(svm.intercept_[0])
    signs = 2.0 * sample.codes - 1
    squared_norm = float(alphas @ (margins - signs * bias)) + bias**2
    if kernel is None or not 0 < squared_norm < np.inf:
        return None
    diagonal = kernel.diagonal(sample.X) + bool(getattr(svm, "fit_intercept", True))
    return Geometry(margins, squared_norm**0.5, diagonal)
