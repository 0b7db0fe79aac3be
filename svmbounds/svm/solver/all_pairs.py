"""Fit every pair of classes.

With more than two classes, small pairs are solved by one compiled loop. Any other pair, and any
that this loop cannot settle, takes the general solver.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from svmbounds._core import pairs as core
from svmbounds._core.arrays import Floats
from svmbounds._core.dual import CONVERGED, VANISHED
from svmbounds.svm.errors import VanishedMarginError
from svmbounds.svm.kernels.evaluator import Evaluator
from svmbounds.svm.kernels.stored import StoredGram

from .admission import may_have_few_vectors, solve_by_admission, suits_admission
from .binary import Pair, PairFit
from .classes import Classes
from .driver import is_resolved
from .formulations import FixedNu, Formulation
from .small_pairs import Posed, Solved, have_one_form, solve_small_pairs
from .working_sets import Budget


class PairFits:
    """The fields of `PairFit` as arrays by pair.

    `against[c, i]` is the size of row i's coefficient in the pair of its class and class c.
    """

    def __init__(self, classes: Classes, rows: int) -> None:
        self._classes, pairs = classes, len(classes.first)
        self.against = np.zeros((len(classes.sides), rows))
        self.intercept, self.nu, self.margin, self.relative_gap = np.zeros((4, pairs))
        self.free_counts, self.steps = np.zeros((pairs, 2), int), np.zeros(pairs, int)
        self.converged = np.ones(pairs, bool)

    def record(self, pair: int, fit: PairFit) -> None:
        other = np.where(
            fit.coefficients < 0, self._classes.second[pair], self._classes.first[pair]
        )
        self.against[other, fit.rows] = np.abs(fit.coefficients)
        self.intercept[pair], self.nu[pair], self.margin[pair] = fit.intercept, fit.nu, fit.margin
        self.relative_gap[pair], self.free_counts[pair] = fit.relative_gap, fit.free_counts
        self.steps[pair], self.converged[pair] = fit.steps, fit.converged

    def describe(self) -> Iterator[str]:
        classes = self._classes
        for pair, (first, second) in enumerate(zip(classes.first, classes.second, strict=True)):
            vectors = sum(
                np.count_nonzero(self.against[other, classes.sides[own].members])
                for own, other in ((first, second), (second, first))
            )
            yield (
                f"{classes.names[first]!r} against {classes.names[second]!r}: "
                f"nu={self.nu[pair]:.4g}, {vectors} support vectors, {self.steps[pair]} steps, "
                f"KKT gap {self.relative_gap[pair]:.2g} margins"
            )


@dataclass(frozen=True)
class AllPairs:
    classes: Classes
    formulation: Formulation
    evaluator: Evaluator
    radius: Floats
    fit_intercept: bool
    budget: Budget
    for_decisions_only: bool = False
    """Leave a repeated row's α on its first copy, and count no free support vectors."""

    def fit(self, small_pairs: Solved | None = None) -> PairFits:
        """`small_pairs` may come from `solve_together`."""
        if small_pairs is None:
            (small_pairs,) = solve_together([self])
        fits = PairFits(self.classes, len(self.radius))
        is_open, vanished = np.ones(len(fits.nu), bool), np.zeros(len(fits.nu), bool)
        if small_pairs is not None:
            is_solved, vanished = self._record(fits, *small_pairs)
            # Only the general solver can try another ν, or word a refusal.
            vanished &= isinstance(self.formulation, FixedNu) and self.formulation.relative
            vanished[0] &= not vanished.all()
            is_open = ~(is_solved | vanished)
        refusal = None
        for index in np.flatnonzero(is_open).tolist():
            try:
                fits.record(index, self.formulation.fit(self._pair(index)))
            except VanishedMarginError as error:
                if not self.formulation.tolerates_vanished_pairs:
                    raise
                vanished[index], refusal = True, refusal or error
        if refusal is not None and vanished.all():
            raise refusal
        for index in np.flatnonzero(vanished).tolist():
            pair = self._pair(index)
            fits.record(index, pair.majority_vote(self.formulation.first_nu_of(pair)))
        return fits

    def fit_by_admission(self) -> PairFits | None:
        """The fits, if every pair has so few support vectors that no Gram matrix is needed."""
        classes, evaluator = self.classes, self.evaluator
        if not suits_admission(evaluator, classes.counts, self.budget):
            return None
        problems, nu = self._problems
        if not may_have_few_vectors(None if problems.linear else nu, classes.pair_sizes):
            return None
        radius = self.radius[classes.rows]
        samples = core.Samples(classes.starts, classes.counts, classes.row_weights, radius)
        solved = solve_by_admission(problems, samples, classes.rows, evaluator, self.budget)
        if solved is None:
            return None
        fits = PairFits(classes, len(self.radius))
        is_solved, _ = self._record(fits, *solved)
        return fits if is_solved.all() else None

    def _pair(self, index: int) -> Pair:
        classes = self.classes
        first, second = classes.first[index], classes.second[index]
        return Pair(
            classes.sides[first],
            classes.sides[second],
            (classes.names[first], classes.names[second]),
            self.evaluator,
            self.radius,
            self.fit_intercept,
            self.budget,
            classes.weight_unit,
        )

    @cached_property
    def _problems(self) -> tuple[core.Problems, Floats]:
        """The pairs as the compiled loops take them, and the ν of each."""
        classes = self.classes
        first_weight, second_weight, least = classes.pair_weights
        weight, linear = first_weight + second_weight, self.formulation.linear(classes.weight_unit)
        nu = self.formulation.first_nu(first_weight, second_weight, least, self.fit_intercept)
        total = nu * weight / (1 + self.fit_intercept)
        # Where no α can reach its bound the margin is hard, and any total gives the same model.
        is_hard = (total < 0.99 * least) & (not linear)
        total[is_hard] = 1.0
        problems = core.Problems(
            classes.first,
            classes.second,
            total,
            2.0 * is_hard,
            linear,
            self.fit_intercept,
            self.budget.steps,
        )
        return problems, nu

    def _record(
        self, fits: PairFits, alpha: Floats, results: Floats
    ) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Record the pairs that converged. Returns which those are, and which vanished."""
        problems, nu = self._problems
        classes, linear, is_hard = self.classes, problems.linear, problems.cap > 0
        weight = classes.pair_weights[0] + classes.pair_weights[1]
        status, steps, gap, margin, bias, alpha_sum = results.T
        is_solved = (status == CONVERGED) & is_resolved(gap, margin, self.budget.tolerance)
        scale = 1 / np.where(is_solved, margin, np.inf)
        fits.intercept, fits.relative_gap, fits.steps = bias * scale, gap * scale, steps.astype(int)
        fits.nu = alpha_sum / weight if linear else nu + np.zeros(len(weight))
        fits.margin = margin / (weight if linear else alpha_sum / nu)
        scales = self._by_classes(scale)
        fits.against[:, classes.rows] = alpha * scales.repeat(classes.counts, axis=1)
        if not self.for_decisions_only:
            self._describe_support(fits, alpha, scales, self._by_classes(is_hard))
        return is_solved, (status == VANISHED) | ((status == CONVERGED) & ~is_solved & (not linear))

    def _by_classes(self, by_pair: NDArray[np.generic]) -> Floats:
        """A symmetric matrix, with a row and a column for each class."""
        first, second = self.classes.first, self.classes.second
        matrix = np.zeros((len(self.classes.sides),) * 2)
        matrix[first, second] = matrix[second, first] = by_pair
        return matrix

    def _describe_support(
        self, fits: PairFits, alpha: Floats, scales: Floats, is_hard: Floats
    ) -> None:
        """Share each repeated row's α among its copies, and count the free support vectors."""
        classes = self.classes
        is_free = (alpha > 0) & (
            (alpha < classes.row_weights) | (is_hard > 0).repeat(classes.counts, 1)
        )
        free = np.add.reduceat(is_free, classes.starts[:-1], axis=1, dtype=int)
        for own, side in enumerate(classes.sides):
            if len(side.rows) == len(side.members):
                continue
            its_alpha = alpha[:, classes.starts[own] : classes.starts[own + 1]]
            is_repeated = np.bincount(side.inverse) > 1
            for other in (its_alpha[:, is_repeated].any(axis=1) * scales[own]).nonzero()[0]:
                support = side.share_out(its_alpha[other], bool(is_hard[own, other]))
                fits.against[other, support.rows] = support.alpha * scales[own, other]
                free[other, own] = support.free
        fits.free_counts[:, 0] = free[classes.second, classes.first]
        fits.free_counts[:, 1] = free[classes.first, classes.second]


def solve_together(fits: Sequence[AllPairs]) -> Sequence[Solved | None]:
    """Solve the small pairs of some fits that differ only in their rows' weights.

    Gives None for each fit unless one compiled loop can serve them all.
    """
    if not fits:
        return []
    first = fits[0]
    if not isinstance(first.evaluator, StoredGram) or len(first.classes.names) == 2:
        return [None] * len(fits)
    posed = [Posed(fit.classes, fit._problems[0]) for fit in fits]
    if not have_one_form(posed):
        return [None] * len(fits)
    return solve_small_pairs(posed, first.evaluator, first.budget)
