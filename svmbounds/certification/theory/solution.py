"""What the theorems need to know about a fitted SVM, recomputed in float64 from its rows."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import svm as libsvm

from svmbounds.bounds.interval import Floats
from svmbounds.certification.sample import Indices, Sample
from svmbounds.svm import one_vs_one
from svmbounds.svm.auto.coupling import own_values
from svmbounds.svm.decision import SCORE_TOLERANCE, KernelRows
from svmbounds.svm.estimators import HardMarginSVC
from svmbounds.svm.introspection import class_weights, has_feature_space, is_nu_svm, true_kernel
from svmbounds.svm.kernels.kernel import Kernel
from svmbounds.svm.threads import slices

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


@dataclass(frozen=True)
class _Pair:
    """One two-class problem, over the `rows` of its two classes."""

    rows: Indices
    signs: Floats
    alphas: Floats
    caps: Floats
    margins: Floats

    @property
    def capped(self) -> NDArray[np.bool_]:
        return self.alphas >= self.caps * (1 - 1e-6)

    @property
    def kkt_gap(self) -> float:
        feasible = (self.alphas >= 0) & (self.alphas <= self.caps * (1 + 1e-6))
        if not (feasible.all() and np.isfinite(self.margins).all()):
            return np.inf
        outside = self.margins[self.alphas > 0].max(initial=1) - 1
        return float(max(outside, 1 - self.margins[~self.capped].min(initial=1)))

    @property
    def classes_without_free_vector(self) -> int:
        return 2 - len(set(self.signs[(self.alphas > 0) & ~self.capped].tolist()))


def examine(svm: Any, sample: Sample) -> Solution:
    """Check a fitted SVM against the optimality conditions on `sample`, the rows as it saw them."""
    pairs = _pairs(svm, sample)
    gap = max(pair.kkt_gap for pair in pairs)
    slack = max(3 * min(gap, LARGEST_KKT_GAP), _SMALLEST_SLACK)
    counted, inside = np.zeros((2, len(sample)), dtype=bool)
    for pair in pairs:
        counted[pair.rows] |= (pair.alphas != 0) | (pair.margins <= 1 + slack)
        inside[pair.rows] |= pair.margins < _WELL_INSIDE
    # Without a free support vector, a class's threshold also depends on one row past the margin.
    threshold_rows = sum(pair.classes_without_free_vector for pair in pairs)
    has_geometry = len(pairs) == 1 and has_feature_space(svm)
    return Solution(
        support_vectors=len(svm.support_),
        margin_rows=min(int(counted.sum()) + threshold_rows, len(sample)),
        kkt_gap=gap,
        intrusion=max(1 - pair.margins[pair.alphas == 0].min(initial=1) for pair in pairs),
        converged=bool(getattr(svm, "converged_", svm.fit_status_ == 0)),
        geometry=_geometry(svm, sample, pairs[0]) if has_geometry else None,
        shows_its_caps=len(np.unique(sample.codes[inside])) == len(svm.classes_),
    )


def _pairs(svm: Any, sample: Sample) -> list[_Pair]:
    classes = len(svm.classes_)
    weights = class_weights(svm)[sample.codes] * (1 if sample.weights is None else sample.weights)
    kernel = true_kernel(svm)
    values = _one_against_one_values(svm, sample.X) if kernel is None else None
    members = [np.flatnonzero(sample.codes == code) for code in range(classes)]
    expansions = one_vs_one.pair_expansions(svm.dual_coef_, svm.n_support_)

    margins = None if kernel is None else _margins_by_rival(svm, kernel, sample)

    pairs = []
    for number, (first, second) in enumerate(one_vs_one.pairs(classes)):
        rows = np.sort(np.concatenate([members[first], members[second]]))
        signs = one_vs_one.orientation(classes) * np.where(sample.codes[rows] == second, 1.0, -1.0)
        used, coefficients = next(expansions)
        alphas = np.zeros(len(rows))
        if not len(coefficients):  # The optimum is w = 0 and ρ = 0, with every row on the margin.
            pairs.append(_Pair(rows, signs, alphas, alphas, np.ones(len(rows))))
            continue
        alphas[np.searchsorted(rows, svm.support_[used])] = coefficients
        alphas *= signs
        if margins is not None:
            own = signs * margins[rows, first + second - sample.codes[rows]]
        elif kernel is not None:
            vectors = sample.X[svm.support_[used]]
            # The tolerance is a thousandth of the smallest slack.
            own = kernel.expansion(sample.X[rows], vectors, coefficients, tolerance=SCORE_TOLERANCE)
            own += svm.intercept_[number]
        elif values is not None:
            own = values[rows, number]
        caps = _caps(svm, number, alphas, weights[rows])
        pairs.append(_Pair(rows, signs, alphas, caps, signs * own))
    return pairs


def _margins_by_rival(svm: Any, kernel: Kernel, sample: Sample) -> Floats | None:
    """Give each row's margin against every other class, or None if pair by pair is as quick."""
    if len(svm.classes_) < _MANY_CLASSES or not kernel.facts.distance_power:
        return None
    if not len(svm.support_):
        return None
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


def _caps(svm: Any, pair: int, alphas: Floats, weights: Floats) -> Floats:
    """Give the upper limits of the coefficients, in the scaling that puts the margin at 1."""
    if isinstance(svm, HardMarginSVC):
        return np.where(weights > 0, np.inf, 0.0)
    if not is_nu_svm(svm):
        return float(svm.C) * weights
    nu = svm.nu if isinstance(svm, libsvm.NuSVC) else np.ravel(svm.nu_)[pair]
    return weights * float(alphas.sum() / (nu * weights.sum()))


def _geometry(svm: Any, sample: Sample, pair: _Pair) -> Geometry | None:
    kernel = true_kernel(svm)
    bias = float(svm.intercept_[0])
    squared_norm = float(pair.alphas @ (pair.margins - pair.signs * bias)) + bias**2
    if kernel is None or not 0 < squared_norm < np.inf:
        return None
    diagonal = kernel.diagonal(sample.X) + bool(getattr(svm, "fit_intercept", True))
    return Geometry(pair.margins, squared_norm**0.5, diagonal)
