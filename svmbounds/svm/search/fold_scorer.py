"""Cross-validate many (ν, γ) on the same folds, sharing all that can be shared."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import clone

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dual import VANISHED
from svmbounds.svm.base import SupportVectorClassifier
from svmbounds.svm.errors import (
    FitRefusedError,
    InfeasibleNuError,
    SingleClassError,
    VanishedMarginError,
)
from svmbounds.svm.kernels.stored import GramFamily, Layout, StoredGram
from svmbounds.svm.matrices import as_rows
from svmbounds.svm.solver.all_pairs import COSTLY_DEPTH
from svmbounds.svm.solver.binary import is_feasible, pose
from svmbounds.svm.solver.duplicates import DistinctRows
from svmbounds.svm.solver.gram_block import Block
from svmbounds.svm.solver.warm_folds import Fold, FoldFit, FoldSolver
from svmbounds.svm.validation import Labels, check_parameters

from .cold_folds import ColdFolds, FoldOutput

_STEPS_PER_ROW = 2000


@dataclass(frozen=True)
class Cell:
    """One (ν, γ). The lists hold each split's output on its held-out rows."""

    status: str  # "converged", "infeasible", "collapsed" or "unconverged"
    predictions: list[Indices] | None = None
    decisions: list[Floats] | None = None
    refusal: FitRefusedError | None = None  # if a fit worded one
    scores: list[float] | None = None  # by split, unless they follow from the outputs


class FoldScorer:
    """Out-of-fold predictions of `template` at other values of ν and γ.

    They are those of plain fits, to within the tolerance. The folds share one Gram matrix if
    `template.cache_size` has room for one for each of the `workers` threads that call `score`,
    and for a matrix of distances. A convex two-class ν-SVM also starts each fold from the fit of
    all the rows. With `decisions=False`, only the predictions are computed.
    """

    def __init__(
        self,
        template: SupportVectorClassifier,
        X: Any,
        y: Any,
        splits: Iterable[tuple[Indices, Indices]],
        sample_weight: Any = None,
        workers: int = 1,
        *,
        decisions: bool = True,
    ) -> None:
        check_parameters(template)
        self._X, y, self._splits = as_rows(X), np.asarray(y), list(splits)
        steps = template.max_iter if template.max_iter >= 0 else _STEPS_PER_ROW * (len(y) + 100)
        self._template = clone(template).set_params(max_iter=steps, n_jobs=None, verbose=False)
        self._relative = getattr(template, "relative_nu", False)
        trains = [train for train, _ in self._splits]
        self._cold = ColdFolds(template, self._X, y, trains, sample_weight, decisions)
        self._folds: list[Fold] | None = None
        self._grams: GramFamily | None = None
        self._share(y, template.cache_size * 2**20 / (1 + workers))

    @property
    def shares_gram(self) -> bool:
        return self._grams is not None

    def _share(self, y: Any, room: float) -> None:
        template, ones = self._template, np.ones(len(y))
        members = [np.flatnonzero(y == label) for label in self._cold.classes]
        sides = [DistinctRows(self._cold.mergeable, rows, ones) for rows in members]
        # An indefinite kernel has local optima, and a warm start would leak the held-out rows.
        is_convex = template._kernel(1.0).is_positive_semidefinite
        # A warm start leaves a few folds to ordinary fits, which wide rows would make slow.
        is_narrow = self._X.size < COSTLY_DEPTH * len(y)
        if is_warm := len(sides) == 2 and is_convex and is_narrow and hasattr(template, "nu"):
            self._problem = pose(sides[0], sides[1], ones, template.fit_intercept)
            block = Block(self._problem, np.float64)
            layout = Layout(block.rows, np.empty(len(ones), np.intp))
            layout.position[self._problem.rows] = block.slots
        else:
            layout = Layout.of(np.concatenate([side.rows for side in sides]), len(ones))
        for side in sides:  # Repeated rows share a position.
            layout.position[side.members] = layout.position[side.rows[side.inverse]]
        self.slots = layout.position
        if StoredGram.bytes_for(len(layout.rows)) > room or len(sides) < 2:
            return
        self._grams = GramFamily(self._X, layout, template.fit_intercept)
        if is_warm:
            self._folds = [
                self._warm_fold(labels, test, len(layout.rows))
                for labels, (_, test) in zip(self._cold.labels, self._splits, strict=True)
            ]

    def _warm_fold(self, labels: Labels | SingleClassError, test: Indices, size: int) -> Fold:
        if not isinstance(labels, Labels):
            return Fold(np.zeros(size), 0.0, 0.0, self.slots[test])
        upper = np.asarray(np.bincount(self.slots, labels.weights, size), np.float64)
        limit = labels.largest_nu(self._template.fit_intercept)
        return Fold(upper, upper.sum(), limit, self.slots[test])

    def score(self, gamma: float, nus: Sequence[float]) -> list[Cell]:
        """One cell for each ν. A cell stops at its first fold that fails."""
        cells = {nu: Cell("infeasible") for nu in nus if not is_feasible(nu, self._largest_nu)}
        feasible = sorted({nu for nu in nus if nu not in cells}, reverse=True)
        try:
            shared = self._shared(gamma, warm=True) if feasible else None
        except FitRefusedError as error:
            return [cells.get(nu) or _refused(error) for nu in nus]
        tests, collapsed = [test for _, test in self._splits], None
        for nu in feasible:
            cells[nu] = collapsed or cell_of(self._outputs(shared, gamma, nu, tests, explain=False))
            if cells[nu].status == "collapsed" and isinstance(shared, FoldSolver):
                collapsed = cells[nu]  # The margin only shrinks with ν.
        return [cells[nu] for nu in nus]

    def fold_fits(
        self, gamma: float | str, nu: float | None = None
    ) -> Iterator[FoldOutput | FitRefusedError]:
        """For each split, its model's output on all the rows, or its refusal.

        `nu=None` keeps the template's own ν or C. A `gamma` such as "scale" differs from fold to
        fold, so nothing is shared.
        """
        own = getattr(self._template, "nu", None)
        nu = float(own) if nu is None and own is not None and not isinstance(own, str) else nu
        try:
            shared = None if isinstance(gamma, str) else self._shared(gamma, warm=nu is not None)
        except FitRefusedError:
            shared = None  # It may be a held-out row that overflows.
        rows = [np.arange(self._X.shape[0])] * len(self._splits)
        return self._outputs(shared, gamma, nu, rows, explain=True)

    @cached_property
    def _largest_nu(self) -> float:
        limits = [
            labels.largest_nu(self._template.fit_intercept) if isinstance(labels, Labels) else 0.0
            for labels in self._cold.labels
        ]
        return float(min(limits) > 0) if self._relative else min(limits)

    def _model(self, gamma: float | str, nu: float | None) -> Any:
        model: Any = copy.copy(self._template)
        model.gamma = gamma
        if nu is not None:
            model.nu = nu
        return model

    def _shared(self, gamma: float, warm: bool) -> FoldSolver | StoredGram | None:
        if self._grams is None:
            return None
        model = self._model(gamma, None)
        stored = self._grams.at(model._kernel(model._resolve_gamma(self._X, None)))
        if self._folds is None or not warm:
            return stored
        block = Block(self._problem, np.float64)
        block.dual.radius[:] = stored.radius()[block.rows]
        block.adopt(stored.features)
        return FoldSolver(block, self._folds, float(model.tol), model.max_iter, self._relative)

    def solver(self, gamma: float) -> FoldSolver:
        """The warm-started folds of two classes, for a look at their α."""
        solver = self._shared(gamma, warm=True)
        assert isinstance(solver, FoldSolver)
        return solver

    def _outputs(
        self,
        shared: FoldSolver | StoredGram | None,
        gamma: float | str,
        nu: float | None,
        rows: list[Indices],
        explain: bool,
    ) -> Iterator[FoldOutput | FitRefusedError]:
        """Without `explain`, a margin that vanishes from a warm start is not refitted."""
        warm: Iterator[FoldFit | None] = iter([None] * len(rows))
        if isinstance(shared, FoldSolver) and nu is not None:
            warm = shared.fits(nu)
        for index, (fit, chosen) in enumerate(zip(warm, rows, strict=True)):
            try:
                if fit is not None and fit.decisions is not None:
                    values = fit.decisions[self.slots[chosen]]
                    yield FoldOutput((values >= 0).astype(np.intp), values)
                elif fit is not None and fit.status == VANISHED and not explain:
                    yield VanishedMarginError("The margin vanishes in a fold. Raise nu.")
                elif isinstance(shared, StoredGram):
                    yield self._cold.from_gram(self._model(gamma, nu), shared, index, chosen)
                else:
                    yield self._cold.from_rows(self._model(gamma, nu), index, chosen)
            except FitRefusedError as error:
                yield error


def _refused(error: FitRefusedError) -> Cell:
    is_infeasible = isinstance(error, InfeasibleNuError | SingleClassError)
    return Cell("infeasible" if is_infeasible else "collapsed", refusal=error)


def cell_of(outputs: Iterable[FoldOutput | FitRefusedError]) -> Cell:
    """Gather the folds' outputs, up to the first refusal, whether that is yielded or raised."""
    predictions, decisions = [], []
    try:
        for output in outputs:
            if isinstance(output, FitRefusedError):
                return _refused(output)
            if not output.converged:
                return Cell("unconverged")
            predictions.append(output.predictions)
            if output.decisions is not None:
                decisions.append(output.decisions)
    except FitRefusedError as error:
        return _refused(error)
    return Cell("converged", predictions, decisions or None)
