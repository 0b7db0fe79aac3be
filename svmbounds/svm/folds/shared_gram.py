"""Fit every fold from one Gram matrix, the kernel's values among all the rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dual import VANISHED
from svmbounds.svm.base import SupportVectorClassifier
from svmbounds.svm.errors import FitRefusedError, SingleClassError, VanishedMarginError
from svmbounds.svm.kernels.stored import GramFamily, Layout, StoredGram
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.solver.all_pairs import AllPairs, solve_together
from svmbounds.svm.solver.binary import pose
from svmbounds.svm.solver.classes import COSTLY_DEPTH, Classes
from svmbounds.svm.solver.duplicates import DistinctRows, comparable_rows
from svmbounds.svm.solver.gram_block import Block
from svmbounds.svm.solver.small_pairs import Solved
from svmbounds.svm.threads import slices
from svmbounds.svm.validation import Labels

from .cloned import ClonedFolds
from .fit import FoldFit, FoldFits, or_refusal
from .splits import Split, training_labels
from .stored_model import StoredModel
from .warm_start import Fold, WarmStart

_BOTH_CLASSES = np.arange(2)
_FOLDS_AT_ONCE = 5  # More would save little copying, and hold all their multipliers in memory.


class GramFolds(ClonedFolds):
    """The same fits as those of `ClonedFolds`, to within the tolerance.

    `matrices` is the number of Gram matrices that will be held at once. If `template.cache_size`
    has no room for those and a matrix of distances, the folds are cloned after all.

    A convex two-class ν-SVM starts each fold from the fit of all the rows. That would leave a
    trace of the held-out labels in a loose fit, so `loose` folds start from their own last fit.

    `distances` gives those between the rows as a radial kernel is to see them. `X` then only shows
    which rows are repeats, and a cloned fit gets its rows from `prepare`.
    """

    def __init__(
        self,
        template: SupportVectorClassifier,
        X: Any,
        y: Any,
        splits: Sequence[Split],
        sample_weight: Any = None,
        *,
        matrices: int = 1,
        loose: bool = False,
        prepare: Callable[[int], Matrix] | None = None,
        distances: Callable[[], Floats] | None = None,
    ) -> None:
        super().__init__(template, X, y, splits, sample_weight, prepare)
        self._is_loose = loose
        if loose:  # Its values need be no more exact than its fit.
            self._tolerance_of_values = template.tol
        self._comparable = comparable_rows(self.X, template.kernel)
        class_weight = getattr(template, "class_weight", None)
        self._labels = [
            training_labels(self.y, self.weights, train, class_weight) for train, _ in splits
        ]
        self._starts_warm = self._can_start_warm()
        layout = self._layout()
        self.slots = layout.position
        needed = (1 + matrices) * StoredGram.bytes_for(len(layout.rows))
        self.shares_gram = len(self.classes) >= 2 and needed <= template.cache_size * 2**20
        self._grams = GramFamily(self.X, layout, template.fit_intercept, distances)

    def at(self, gamma: float | str, *, is_last: bool = False) -> FoldFits:
        """Give the fits at this width. It saves a matrix to say that no other width follows."""
        # A width such as "scale" differs from fold to fold.
        if isinstance(gamma, str) or not self.shares_gram:
            return super().at(gamma)
        try:
            stored = self._gram(gamma, is_last)
        except FitRefusedError:  # It may be only a held-out row that overflows.
            return super().at(gamma)
        if self._starts_warm:
            starts = self._warm_starts(stored)
            return partial(self._each_fold, partial(self._fit_warm, starts, gamma))
        return partial(self._fits_cold, stored, gamma)

    def forget_rows(self, prepare: Callable[[int], Matrix]) -> None:
        """Free what only a further width would need. `prepare` gives the rows to any cloned fit."""
        if not self.shares_gram:
            return
        if not self._starts_warm:
            _ = self._distinct_rows  # They are cached.
        self._prepare = prepare
        del self.X, self._comparable, self._grams

    def warm_start(self, gamma: float) -> WarmStart:
        """Give the solver of two classes' folds, for a look at their α."""
        return self._warm_starts(self._gram(gamma))[0]

    def _gram(self, gamma: float, is_last: bool = False) -> StoredGram:
        model = self._model(gamma, None)
        return self._grams.at(model._kernel(model._resolve_gamma(self.X, None)), is_last=is_last)

    def _can_start_warm(self) -> bool:
        has_number_for_nu = not isinstance(getattr(self.template, "nu", "none"), str)
        # An indefinite kernel has local optima, and a warm start would leak the held-out rows.
        is_convex = self.template._kernel(1.0).is_positive_semidefinite
        # A warm start leaves a few exact folds to be cloned, which wide rows would make slow.
        is_cheap = self._is_loose or self.X.size < COSTLY_DEPTH * len(self.y)
        return len(self.classes) == 2 and has_number_for_nu and is_convex and is_cheap

    def _layout(self) -> Layout:
        """Order the matrix by class, with one position for all the copies of a row."""
        ones = np.ones(len(self.y))
        members = [np.flatnonzero(self.y == label) for label in self.classes]
        sides = [DistinctRows(self._comparable, rows, ones) for rows in members]
        self._class_starts = np.cumsum([0, *(len(side.rows) for side in sides)])
        if self._starts_warm:
            self._problem = pose(sides[0], sides[1], ones, self.template.fit_intercept)
            block = Block(self._problem, np.float64)
            layout = Layout(block.rows, np.empty(len(ones), np.intp))
            layout.position[self._problem.rows] = block.slots
        else:
            layout = Layout.of(np.concatenate([side.rows for side in sides]), len(ones))
        for side in sides:
            layout.position[side.members] = layout.position[side.rows[side.inverse]]
        return layout

    def _warm_starts(self, stored: StoredGram) -> list[WarmStart]:
        """Give each fold its solver. They take over the matrix."""
        block = Block(self._problem, np.float64)
        block.dual.radius[:] = stored.radius()[block.rows]
        block.adopt(stored.features)
        folds = {
            index: self._in_slots(labels, test, len(block.rows))
            for index, (labels, (_, test)) in enumerate(zip(self._labels, self.splits, strict=True))
            if isinstance(labels, Labels)
        }
        start = partial(WarmStart, block, self.template, exact=not self._is_loose)
        if self._is_loose:
            return [
                start({index: folds[index]} if index in folds else {})
                for index in range(len(self.splits))
            ]
        return [start(folds)] * len(self.splits)

    def _in_slots(self, labels: Labels, test: Indices, size: int) -> Fold:
        upper = np.asarray(np.bincount(self.slots, labels.weights, size), np.float64)
        return Fold(upper, labels.largest_nu(self.template.fit_intercept), self.slots[test])

    def _fit_warm(
        self, starts: list[WarmStart], gamma: float, nu: float | None, index: int
    ) -> FoldFit:
        self._training_labels(index)
        solution = starts[index].solve(index, self.template.nu if nu is None else nu)
        if solution.status == VANISHED:
            raise VanishedMarginError("The margin vanishes in a fold. Raise nu.")
        if solution.decisions is None:
            return self.fit_fold(gamma, nu, index)
        by_row = solution.decisions[None, self.slots]
        return FoldFit(_BOTH_CLASSES, True, lambda rows: iter([by_row[:, rows]]))

    def _fits_cold(
        self, stored: StoredGram, gamma: float, nu: float | None
    ) -> Iterator[FoldFit | FitRefusedError]:
        pose_fold = partial(self._posed, stored, self._model(gamma, nu))
        indices = range(len(self.splits))
        for some in slices(len(indices), _FOLDS_AT_ONCE):
            posed = [or_refusal(pose_fold, index) for index in indices[some]]
            solved = iter(solve_together([own for own in posed if isinstance(own, AllPairs)]))
            for index, own in zip(indices[some], posed, strict=True):
                if isinstance(own, AllPairs):
                    yield or_refusal(self._fit_cold, stored, index, own, next(solved))
                else:
                    yield own

    def _posed(self, stored: StoredGram, model: Any, index: int) -> AllPairs:
        model._check_feasible(self._training_labels(index))
        pairs: AllPairs = model._all_pairs(self._distinct_rows[index], stored, stored.radius())
        return replace(pairs, for_decisions_only=True)

    def _fit_cold(
        self, stored: StoredGram, index: int, pairs: AllPairs, small_pairs: Solved | None
    ) -> FoldFit:
        labels = self._training_labels(index)
        classes = np.searchsorted(self.classes, labels.classes)
        # The rows of a class that the fold lacks have no α, so they may count with any other.
        starts = np.append(self._class_starts[classes], self._class_starts[-1])
        fits = pairs.fit(small_pairs)
        model = StoredModel(stored, fits, labels.members, starts)
        return FoldFit(classes, bool(fits.converged.all()), model.pair_values, model.expansion)

    def _training_labels(self, index: int) -> Labels:
        labels = self._labels[index]
        if isinstance(labels, SingleClassError):
            raise labels
        return labels

    @cached_property
    def _distinct_rows(self) -> dict[int, Classes]:
        return {
            index: labels.merge_repeats(self._comparable)
            for index, labels in enumerate(self._labels)
            if isinstance(labels, Labels)
        }
