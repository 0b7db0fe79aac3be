"""The SVM inside the default model, and its cross-validation for the search and the calibration."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.random import RandomState

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.errors import FitRefusedError
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.folds.fit import FoldFit, FoldFits
from svmbounds.svm.folds.shared_gram import GramFolds
from svmbounds.svm.folds.splits import Split, dealt_splits
from svmbounds.svm.matrices import Matrix, as_rows, take_rows
from svmbounds.svm.selection import FeatureSelector
from svmbounds.svm.solver.formulations import Formulation, RisingNu
from svmbounds.svm.threads import Threads

from .scaling import RelevanceScaler, Standardiser

FOLDS = 5
# A fold's fit only feeds a sigmoid, which a hundred times the final tolerance does not move.
_FOLD_TOLERANCES = 100
_LOOSEST_TOLERANCE = 1e-2
# A fold that needs more steps for each digit of its tolerance has all but lost its margin.
_STEPS_PER_ROW_AND_DIGIT = 15


class RisingNuSVC(NuSVC):
    """A `NuSVC` that raises ν where the margin vanishes, and so never refuses a fit for that."""

    def _formulation(self) -> Formulation:
        return RisingNu(float(self.nu), relative=False)


@dataclass(frozen=True)
class SplitRows:
    """Rows to cross-validate on. `counts` are their weights, and `splits` index into them.

    `spare` rows are independent of these, so what is learned from them can serve every fold.
    """

    X: Matrix
    codes: Indices
    counts: Floats
    splits: Sequence[Split]
    spare: Self | None = None

    @cached_property
    def held_out(self) -> Indices:
        """The test rows of all the folds, end to end."""
        return np.concatenate([test for _, test in self.splits])

    def standardised(self, scale: bool) -> Self:
        """Standardising takes no labels, so all the folds can share it."""
        standardiser = Standardiser(scale).fit(self.X, self.counts)
        spare = self.spare and replace(self.spare, X=standardiser.transform(self.spare.X))
        return replace(self, X=standardiser.transform(self.X), spare=spare)


class RecipeFolds:
    """The folds of one kernel and relevance scaling, on standardised rows.

    `model` gives `select` and the solver's settings.
    """

    def __init__(self, model: Any, rows: SplitRows, kernel: str, relevance: str | None) -> None:
        self._rows = rows
        self._select = model.select
        self._relevance = relevance
        tolerance = min(_FOLD_TOLERANCES * model.tol, _LOOSEST_TOLERANCE)
        steps_per_row = _STEPS_PER_ROW_AND_DIGIT * -np.log10(tolerance)
        self._svm = RisingNuSVC(
            0.5,  # Each fit has its own.
            kernel=kernel,
            class_weight="balanced",
            fit_intercept=model.fit_intercept,
            tol=tolerance,
            cache_size=model.cache_size,
            max_iter=round(steps_per_row * (len(rows.codes) + 100)),
        )
        self._shared = None
        if self._select is None and relevance is None:
            self._shared = self._gram_folds(rows.X, rows.splits, matrices=1)
        elif self._select is None and (spare := rows.spare):
            scaler = RelevanceScaler(ranks=relevance == "ranks")
            scaler.fit(spare.X, spare.codes, spare.counts)
            self._shared = self._gram_folds(scaler.transform(rows.X), rows.splits, matrices=1)

    def at(self, gamma: float, *, is_last: bool = False) -> Iterator[FoldFits]:
        """Yield the functions that fit the folds at a ν: one for all the folds, or one for each."""
        if self._shared is not None:
            yield self._shared.at(gamma, is_last=is_last)
            return
        for split in self._rows.splits:
            yield self._one_fold_at(gamma, split)

    def all_at(self, gamma: float, threads: Threads) -> list[FoldFits]:
        """Give all that `at` yields."""
        if self._shared is not None:
            return list(self.at(gamma))
        return threads.each(partial(self._one_fold_at, gamma), self._rows.splits)

    def _one_fold_at(self, gamma: float, split: Split) -> FoldFits:
        def prepare(_: int) -> Matrix:
            train, _test = split
            return self.scaled_by(train) if len(train) else self._rows.X

        folds = self._gram_folds(prepare(0), [split], matrices=len(self._rows.splits))
        fits = folds.at(gamma, is_last=True)
        folds.forget_rows(prepare)
        return fits

    def scaled_by(self, train: Indices) -> Matrix:
        """Give all the rows, as selected and weighted by the labels of the `train` rows alone."""
        X = self._rows.X
        codes, counts = self._rows.codes[train], self._rows.counts[train]
        if self._select is not None:
            selector = FeatureSelector(self._select).fit(take_rows(X, train), codes, counts)
            X = as_rows(X[:, selector.support_])
        if self._relevance is not None:
            scaler = RelevanceScaler(ranks=self._relevance == "ranks")
            X = scaler.fit_transform(X, train, codes, counts)
        return X

    def _gram_folds(self, X: Matrix, splits: Sequence[Split], matrices: int) -> GramFolds:
        codes, counts = self._rows.codes, self._rows.counts
        return GramFolds(self._svm, X, codes, splits, counts, matrices=matrices, loose=True)


def each_fit(paths: Iterable[FoldFits], nu: float) -> Iterator[FoldFit | FitRefusedError]:
    """Fit one fold after another, from the functions of `RecipeFolds.at`."""
    for fits_at in paths:
        yield from fits_at(nu)


def trainable(splits: Sequence[Split], codes: Indices, rng: RandomState) -> list[Split]:
    """Give plain folds in place of groups or periods that leave no fold two classes to train on."""
    if any(len(train) and np.ptp(codes[train]) for train, _ in splits):
        return list(splits)
    return dealt_splits(FOLDS, codes, None, rng)
