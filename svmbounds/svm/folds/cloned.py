"""Fit a copy of the model to each fold's rows."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from svmbounds._core.arrays import Indices
from svmbounds.svm.base import SupportVectorClassifier
from svmbounds.svm.decision import KernelRows, kernel_values
from svmbounds.svm.errors import FitRefusedError, SingleClassError
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.matrices import Matrix, as_rows, take_rows
from svmbounds.svm.one_vs_one import by_rival
from svmbounds.svm.validation import check_parameters, checked_weights

from .fit import Expansion, FoldFit, FoldFits, or_refusal
from .splits import Split

# A fold that needs more steps than this has all but lost its margin.
_STEPS_PER_ROW = 2000


class ClonedFolds:
    """The folds of `template`, at any ν and γ.

    Given a fold's number, `prepare` gives all the rows as that fold selects and scales them.
    """

    _tolerance_of_values = 0.0  # in margins

    def __init__(
        self,
        template: SupportVectorClassifier,
        X: Any,
        y: Any,
        splits: Sequence[Split],
        sample_weight: Any = None,
        prepare: Callable[[int], Matrix] | None = None,
    ) -> None:
        check_parameters(template)
        self.X = as_rows(X)
        self.y = np.asarray(y)
        self.splits = splits
        self.classes = np.unique(self.y)
        self.weights = checked_weights(sample_weight, len(self.y))
        self._prepare = prepare
        self.template: Any = copy.copy(template)
        self.template.n_jobs = None
        self.template.verbose = False
        if template.max_iter < 0:
            self.template.max_iter = _STEPS_PER_ROW * (len(self.y) + 100)

    def at(self, gamma: float | str) -> FoldFits:
        """Give the fits at this width."""
        return partial(self._each_fold, partial(self.fit_fold, gamma))

    def fit_fold(self, gamma: float | str, nu: float | None, index: int) -> FoldFit:
        train, _ = self.splits[index]
        if not len(train):
            raise SingleClassError("A fold has no rows to train on. Use fewer folds.")
        X = self.rows_of_fold(index)
        model = self._model(gamma, nu)
        # Unlike `fit`, this does not warn of a fold that stops early.
        model._fit(take_rows(X, train), self.y[train], self.weights[train])
        classes = np.searchsorted(self.classes, model.classes_)

        def pair_values(rows: Indices) -> Any:
            return model._pair_decisions(take_rows(X, rows), self._tolerance_of_values)

        def kernel_rows(rows: Indices) -> Iterator[KernelRows]:
            return map(KernelRows.of, kernel_values(model, take_rows(X, rows)))

        def expansion() -> Expansion:
            return Expansion(by_rival(model), kernel_rows)

        return FoldFit(classes, model.converged_, pair_values, expansion, model)

    def rows_of_fold(self, index: int) -> Matrix:
        """Give all the rows, in the form that this fold's model takes."""
        if self._prepare is not None:
            return self._prepare(index)
        if kernel_facts(self.template.kernel).is_precomputed:
            train, _ = self.splits[index]
            return self.X[:, train]
        return self.X

    def _each_fold(
        self, fit_fold: Callable[[float | None, int], FoldFit], nu: float | None
    ) -> Iterator[FoldFit | FitRefusedError]:
        return (or_refusal(fit_fold, nu, index) for index in range(len(self.splits)))

    def _model(self, gamma: float | str, nu: float | None) -> Any:
        model: Any = copy.copy(self.template)
        model.gamma = gamma
        if nu is not None:
            model.nu = nu
        return model
