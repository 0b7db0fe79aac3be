"""Cross-validate many (ν, γ) on the same folds, sharing all that can be shared."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from .._core.arrays import Floats, Indices
from .._core.dual import CONVERGED, VANISHED, Goal, survey
from .._core.exponential import exponentiate
from .._core.folds import start_fold
from .._core.lanes import aligned_empty
from .block import Block
from .errors import FitRefusedError, InfeasibleNuError, SingleClassError
from .estimators import NuSVC
from .gaussian import Gaussian, negated_squared_distances
from .inputs import checked_weights, weigh_labels
from .matrices import as_rows
from .pair import is_feasible, pose
from .parameters import check_parameters
from .repeats import DistinctRows, comparable_rows

# Two converged fits can put a row on different sides if it is this many KKT gaps from the border.
_TOO_CLOSE_TO_CALL = 10
_STEPS_PER_ROW = 2000


@dataclass(frozen=True)
class Cell:
    status: str  # "converged", "infeasible", "collapsed" or "unconverged"
    predictions: list[Indices] | None = None  # for each split, indices into the sorted classes


@dataclass(frozen=True)
class _Fold:
    """A split, in the slots of the shared block."""

    upper: Floats
    weight: float
    nu_limit: float
    test_slots: Indices


class FoldScorer:
    """Out-of-fold predictions of `template` at other values of ν and γ.

    They are those of plain fits. With two classes, and room in `template.cache_size` for a matrix
    of distances and a Gram matrix for each of the `workers` threads that call `score`, all folds
    share one Gram matrix and each starts from the solution of the one before.
    """

    def __init__(
        self,
        template: NuSVC,
        X: Any,
        y: Any,
        splits: Iterable[tuple[Indices, Indices]],
        sample_weight: Any = None,
        workers: int = 1,
    ) -> None:
        check_parameters(template)
        self._X, self._y, self._splits = as_rows(X), np.asarray(y), list(splits)
        self._classes = np.unique(self._y)
        self._weights = checked_weights(sample_weight, len(self._y))
        steps = template.max_iter if template.max_iter >= 0 else _STEPS_PER_ROW * (len(y) + 100)
        self._template = clone(template).set_params(max_iter=steps, n_jobs=None, verbose=False)
        self._folds: list[_Fold] | None = None
        if len(self._classes) == 2:
            self._share(workers)

    def _share(self, workers: int) -> None:
        X, template = self._X, self._template
        mergeable = comparable_rows(X, template.kernel)
        ones = np.ones(len(self._y))
        negative, positive = (
            DistinctRows(mergeable, np.flatnonzero(self._y == label), ones)
            for label in self._classes
        )
        self._problem = pose(negative, positive, ones, template.fit_intercept)
        block = Block(self._problem, np.float64)
        if (1 + workers) * 8 * len(block.rows) ** 2 > template.cache_size * 2**20:
            return
        slot = np.empty(len(ones), np.intp)
        slot[negative.members] = block.slots[negative.place]
        slot[positive.members] = block.slots[len(negative.rows) + positive.place]
        self._folds = [
            self._fold(train, slot, slot[test], len(block.rows)) for train, test in self._splits
        ]
        self._distances = None
        if template.kernel == "rbf" and not sparse.issparse(X):
            self._distances = negated_squared_distances(X, block.rows)

    def _fold(self, train: Indices, slot: Indices, test_slots: Indices, size: int) -> _Fold:
        try:
            labels = weigh_labels(self._y[train], self._weights[train], self._template.class_weight)
        except SingleClassError:
            return _Fold(np.zeros(size), 0.0, 0.0, test_slots)
        upper = np.asarray(np.bincount(slot[train], labels.weights, size), np.float64)
        return _Fold(
            upper, upper.sum(), labels.largest_nu(self._template.fit_intercept), test_slots
        )

    def score(self, gamma: float, nus: Sequence[float]) -> list[Cell]:
        """One cell for each ν. A cell stops at its first fold that fails."""
        if self._folds is None:
            return [self._plain_cell(gamma, nu) for nu in nus]
        limit = min(fold.nu_limit for fold in self._folds)
        cells = {nu: Cell("infeasible") for nu in nus if not is_feasible(nu, limit)}
        feasible = sorted({nu for nu in nus if nu not in cells}, reverse=True)
        block = self._block(gamma) if feasible else None
        for nu in feasible:
            cells[nu] = Cell("collapsed") if block is None else self._shared_cell(block, gamma, nu)
            if cells[nu].status == "collapsed":
                block = None  # The margin only shrinks with ν.
        return [cells[nu] for nu in nus]

    def _block(self, gamma: float) -> Block | None:
        """The problem on all the rows, or None if the kernel overflows."""
        kernel = self._template._kernel(gamma)
        try:
            evaluator, radius = kernel.training_evaluator(self._X, self._template.fit_intercept)
        except FitRefusedError:
            return None
        block = Block(self._problem, np.float64)
        block.dual.radius[:] = radius[block.rows]
        if isinstance(evaluator, Gaussian) and self._distances is not None:
            values = aligned_empty(self._distances.shape, np.float64)
            exponentiate(values, self._distances, float(gamma), evaluator.shift)
        else:
            values = evaluator.block(evaluator.features, block.rows, block.rows)
        block.adopt(values)
        return block

    def _shared_cell(self, block: Block, gamma: float, nu: float) -> Cell:
        assert self._folds is not None
        goal = Goal(float(self._template.tol), 0.0, Gaussian.epsilon, True)
        groups = len(self._problem.groups)
        # From a poor start a plain fit, with its pilot and working sets, is the quicker way.
        patience = min(self._template.max_iter, 20_000 + 20 * len(block.rows))
        block.refresh()
        predictions = []
        for fold, split in zip(self._folds, self._splits, strict=True):
            start_fold(
                block.gram, block.dual, fold.upper, min(nu, fold.nu_limit) * fold.weight / groups
            )
            status, _ = block.solve(goal, patience)
            found = survey(block.dual, goal)
            if status == VANISHED or (status == CONVERGED and found.margin <= 0):
                return Cell("collapsed")
            values = block.dual.gradient[fold.test_slots] * block.signs[fold.test_slots]
            values += (found.first_threshold - found.second_threshold) / 2
            clear = np.abs(values).min(initial=np.inf) > _TOO_CLOSE_TO_CALL * found.target
            if status == CONVERGED and clear:
                predictions.append((values > 0).astype(np.intp))
            elif isinstance(plain := self._plain_fold(gamma, nu, *split), str):
                return Cell(plain)
            else:
                predictions.append(plain)
        return Cell("converged", predictions)

    def _plain_cell(self, gamma: float, nu: float) -> Cell:
        predictions = []
        for train, test in self._splits:
            if isinstance(plain := self._plain_fold(gamma, nu, train, test), str):
                return Cell(plain)
            predictions.append(plain)
        return Cell("converged", predictions)

    def _plain_fold(self, gamma: float, nu: float, train: Indices, test: Indices) -> Indices | str:
        """The fold's predictions, or the status that says why there are none."""
        model = copy.copy(self._template)
        model.nu, model.gamma = nu, gamma
        X = self._X[:, train] if model.kernel == "precomputed" else self._X
        try:
            model._fit(X[train], self._y[train], self._weights[train])
            if not model.converged_:
                return "unconverged"
            return np.asarray(np.searchsorted(self._classes, model.predict(X[test])))
        except (InfeasibleNuError, SingleClassError):
            return "infeasible"
        except FitRefusedError:
            return "collapsed"
