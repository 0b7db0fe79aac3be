"""Solve the folds of a cross-validation on one Gram matrix, at one ν after another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.block import INITIAL_SCHEDULE
from svmbounds._core.dual import (
    CONVERGED,
    EPSILON_64,
    UNCONVERGED,
    VANISHED,
    KKTStatus,
    StoppingCriterion,
    kkt_status,
)
from svmbounds._core.folds import start_fold

from .binary import is_feasible, nu_limit
from .gram_block import Block

# A converged fit's decision values are taken to be within this many KKT gaps of the optimum's.
_GAPS_OF_DOUBT = 5
# Decision values are rounded to this. The last bits of a held-out row's gradient depend on its
# label, and where the kernel is so narrow that all values tie, they alone would set the ranking.
_RESOLUTION = 2.0**-30


@dataclass(frozen=True)
class Fold:
    """A split, in the slots of the shared block."""

    upper: Floats
    weight: float
    nu_limit: float
    test_slots: Indices


@dataclass(frozen=True)
class FoldFit:
    status: int
    alpha: Floats  # by slot
    # Both are None unless a plain fit is sure to predict the same for the held-out rows.
    predictions: Indices | None = None  # 0 or 1 for each held-out row
    decisions: Floats | None = None  # by slot


class FoldSolver:
    """Each fold starts from the solution on all the rows, which is nearer than another fold's."""

    def __init__(
        self, block: Block, folds: Sequence[Fold], tol: float, max_iter: int, relative: bool
    ) -> None:
        self.block, self._folds, self._relative = block, folds, relative
        self._goal = StoppingCriterion(tol, 0.0, EPSILON_64, True)
        # From a poor start a plain fit, with its pilot and working sets, is the quicker way.
        self._steps = min(max_iter, 20_000 + 20 * len(block.rows))
        self._upper = reduce(np.maximum, (fold.upper for fold in folds))
        groups = np.split(self._upper, [block.dual.split])
        self._weights = [float(group.sum()) for group in groups if len(group)]
        self._start, self._schedule = np.zeros((2, len(block.rows))), INITIAL_SCHEDULE
        self._hard_margins: dict[int, FoldFit] = {}

    def fits(self, nu: float) -> Iterator[FoldFit]:
        """One for each fold. `nu` must be smaller than at the last call."""
        if len(self._hard_margins) < len(self._folds):
            self._solve_all_rows(nu)
        for index, fold in enumerate(self._folds):
            if index in self._hard_margins:
                yield self._hard_margins[index]
                continue
            fit = self._solve_fold(fold, nu)
            # Once no α is at its upper bound, a smaller ν only scales the solution down.
            if fit.status == CONVERGED and not np.count_nonzero(fit.alpha[fit.alpha >= fold.upper]):
                self._hard_margins[index] = fit
            yield fit

    def _solve_all_rows(self, nu: float) -> None:
        """The result is only a start for the folds, so it need not converge."""
        dual = self.block.dual
        if self._relative and len(self._weights) == 2:
            nu *= nu_limit(self._weights[0], self._weights[1], True)
        total = min(nu * sum(self._weights) / len(self._weights), *self._weights)
        start_fold(self.block.gram, dual, self._start, self._upper, total)
        _, _, schedule = self.block.solve(self._goal, self._steps)
        self.block.refresh()  # Rounding must not pile up from one ν to the next.
        self._start[:], self._schedule = (
            (dual.alpha, dual.gradient),
            schedule._replace(since_newton=0),
        )

    def _solve_fold(self, fold: Fold, nu: float) -> FoldFit:
        dual = self.block.dual
        nu = nu * fold.nu_limit if self._relative else nu
        if not (fold.weight and is_feasible(nu, fold.nu_limit)):
            return FoldFit(UNCONVERGED, np.zeros_like(dual.alpha))
        total = min(nu, fold.nu_limit) * fold.weight / len(self._weights)
        start_fold(self.block.gram, dual, self._start, fold.upper, total)
        status, _, schedule = self.block.solve(self._goal, self._steps, self._schedule)
        found = kkt_status(dual, self._goal)
        if status == CONVERGED and found.margin <= 0:
            status = VANISHED
        if status != CONVERGED:
            return FoldFit(status, dual.alpha.copy())

        sides, clearance = self._predict(fold, found)
        if found.target < clearance <= found.target + found.gap:
            # Closing our own gap is cheaper than a plain fit, and may be enough.
            tighter = self._goal._replace(tolerance=self._goal.tolerance / 100)
            self.block.solve(tighter, self._steps, schedule)
            found = kkt_status(dual, self._goal)
            sides, clearance = self._predict(fold, found)
        if not (found.status == CONVERGED and clearance > found.target + found.gap):
            return FoldFit(status, dual.alpha.copy())
        values = (dual.gradient * self.block.signs + _bias(found)) / (found.margin * _RESOLUTION)
        return FoldFit(status, dual.alpha.copy(), sides, np.rint(values) * _RESOLUTION)

    def _predict(self, fold: Fold, found: KKTStatus) -> tuple[Indices, float]:
        """The held-out rows' sides, and the KKT gap that could put one on the other side."""
        values = (self.block.dual.gradient * self.block.signs)[fold.test_slots] + _bias(found)
        return (values > 0).astype(np.intp), np.abs(values).min(initial=np.inf) / _GAPS_OF_DOUBT


def _bias(found: KKTStatus) -> float:
    return (found.first_threshold - found.second_threshold) / 2
