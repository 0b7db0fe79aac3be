"""One fold's decision values as ν falls. Its held-out rows never enter a fit, even as a start."""

from collections.abc import Iterator, Sequence

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dual import CONVERGED, EPSILON_64, StoppingCriterion, kkt_status
from svmbounds._core.folds import start_fold
from svmbounds.svm import one_vs_one
from svmbounds.svm.kernels.kernel import Kernel
from svmbounds.svm.kernels.stored import GramFamily, Layout
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.solver.all_pairs import AllPairs
from svmbounds.svm.solver.binary import pose
from svmbounds.svm.solver.duplicates import comparable_rows
from svmbounds.svm.solver.formulations import RisingNu
from svmbounds.svm.solver.gram_block import Block
from svmbounds.svm.solver.working_sets import Budget
from svmbounds.svm.threads import SERIAL
from svmbounds.svm.validation import Labels

# These fits only feed a sigmoid, which a hundredth of a margin does not move.
_TOLERANCE = 1e-2
# A fit that needs more has all but lost its margin.
_STEPS_PER_ROW = 30
_ROOM = 200 * 2**20


class NuPaths:
    """The fits of one fold, under any radial kernel. `labels` must have balanced weights.

    The folds may share a `source` of the distances among all the rows of `X`.
    """

    def __init__(
        self,
        X: Matrix,
        labels: Labels,
        test: Indices,
        fit_intercept: bool,
        source: GramFamily | None,
    ) -> None:
        self._labels, self._test, self._has_bias = labels, test, fit_intercept
        self._classes = labels.merge_repeats(comparable_rows(X, "rbf"))
        self._steps = _STEPS_PER_ROW * (len(self._classes.rows) + 100)
        sides, ones = self._classes.sides, np.ones(X.shape[0])
        if len(sides) == 2:
            self._problem = pose(sides[0], sides[1], ones, fit_intercept)
            self._block = Block(self._problem, np.float64)
            layout = Layout.of(np.concatenate([self._block.rows, test]), len(ones))
        else:
            layout = Layout.of(np.concatenate([test, self._classes.rows]), len(ones))
        self._grams = GramFamily(X, layout, fit_intercept, source)

    def values(self, kernel: Kernel, nus: Sequence[float]) -> Iterator[Floats]:
        """Pairs × held-out rows, positive for a pair's second class. It ends where a fit fails."""
        path = self._of_two_classes if len(self._labels.classes) == 2 else self._of_all_pairs
        return path(kernel, nus)

    def _of_two_classes(self, kernel: Kernel, nus: Sequence[float]) -> Iterator[Floats]:
        """Each fit starts from the one before."""
        block, problem, dual = self._block, self._problem, self._block.dual
        size, goal = len(block.rows), StoppingCriterion(_TOLERANCE, 0.0, EPSILON_64, True)
        columns, radius = self._grams.radial_columns(kernel, size)
        gram, held_out = columns[:size], columns[size : size + len(self._test)]
        block.adopt(gram)
        dual.radius[:] = radius[block.rows]
        weight = dual.upper.sum() / len(problem.groups)
        # At ν = 1 every α is at its bound.
        dual.alpha[:] = dual.upper
        block.refresh()
        for nu in nus:
            # Once no α is at its bound, a smaller ν only scales the solution down.
            if dual.alpha[dual.alpha >= dual.upper].any():
                start_fold(
                    gram, dual, np.array([dual.alpha, dual.gradient]), dual.upper, nu * weight
                )
                block.solve(goal, self._steps)
                found = kkt_status(dual, goal)
                if found.status != CONVERGED or found.margin <= 0:
                    return
                bias = (found.first_threshold - found.second_threshold) / 2
                values = (held_out @ (block.signs * dual.alpha) + bias) / found.margin
            yield values[None]

    def _of_all_pairs(self, kernel: Kernel, nus: Sequence[float]) -> Iterator[Floats]:
        stored, budget = self._grams.at(kernel), Budget(_TOLERANCE, self._steps, _ROOM, SERIAL)
        sign = one_vs_one.orientation(len(self._labels.classes))
        for nu in nus:
            problems = (self._classes, RisingNu(nu, False), stored, stored.radius(), self._has_bias)
            fits = AllPairs(*problems, budget, for_decisions_only=True).fit()
            if not fits.converged.all():
                return
            support, model = one_vs_one.pack(fits.against, fits.intercept, self._labels.members)
            kernel_values = stored.features[stored.position[support], : len(self._test)]
            sums = one_vs_one.pair_sums(model.dual_coef, model.n_support, kernel_values)
            yield sign * (sums + model.intercept[:, None])
            if fits.nu.min() > nu:  # No pair has a margin any more.
                return
