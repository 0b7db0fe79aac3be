"""Fit one fold from scratch, and apply its model to some rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm import one_vs_one
from svmbounds.svm.base import SupportVectorClassifier
from svmbounds.svm.decision import SIGNS_ONLY, rows_per_block
from svmbounds.svm.errors import SingleClassError
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.kernels.stored import StoredGram
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.solver.all_pairs import Classes
from svmbounds.svm.solver.duplicates import comparable_rows
from svmbounds.svm.threads import slices
from svmbounds.svm.validation import Labels, checked_weights, weigh_labels


class FoldOutput(NamedTuple):
    """What one fold's model makes of some rows."""

    predictions: Indices  # into the sorted classes
    decisions: Floats | None  # as `decision_function` gives them by default
    converged: bool = True


def training_labels(
    y: Any, sample_weight: Floats, train: Indices, class_weight: Any
) -> Labels | SingleClassError:
    """Weigh a fold's training rows, numbered as among all the rows."""
    if not len(train):
        return SingleClassError("A fold has no rows to train on. Use fewer folds.")
    try:
        labels = weigh_labels(y[train], sample_weight[train], class_weight)
    except SingleClassError as error:
        return error
    weights = np.asarray(np.bincount(train, labels.weights, len(y)), np.float64)
    return replace(labels, members=[np.unique(train[m]) for m in labels.members], weights=weights)


class ColdFolds:
    """The training rows of each split. `labels` has each one's classes and weights."""

    def __init__(
        self,
        template: SupportVectorClassifier,
        X: Matrix,
        y: Any,
        trains: Sequence[Indices],
        sample_weight: Any,
        decisions: bool,
    ) -> None:
        self._X, self._y, self._trains = X, y, trains
        self._weights = checked_weights(sample_weight, len(y))
        self._wants_decisions, self._break_ties = decisions, template.break_ties
        self.classes, self.mergeable = np.unique(y), comparable_rows(X, template.kernel)
        class_weight = getattr(template, "class_weight", None)
        self.labels = [training_labels(y, self._weights, train, class_weight) for train in trains]

    @cached_property
    def _training_classes(self) -> list[Classes | None]:
        return [
            labels.merge_repeats(self.mergeable) if isinstance(labels, Labels) else None
            for labels in self.labels
        ]

    def from_gram(self, model: Any, stored: StoredGram, index: int, rows: Indices) -> FoldOutput:
        """Fit `model` on a fold and apply it to `rows`, reading all kernel values from `stored`."""
        labels, classes = self.labels[index], self._training_classes[index]
        if not isinstance(labels, Labels):
            raise labels
        model._check_feasible(labels)
        pairs = model._all_pairs(classes, stored, stored.radius())
        fits = replace(pairs, for_decisions_only=True).fit()
        support, (dual_coef, intercept, counts) = one_vs_one.pack(
            fits.against, fits.intercept, labels.members
        )

        def decisions(some: Indices) -> Floats:
            values = stored.block(stored.features, some, support)[:, : len(support)]
            return one_vs_one.pair_sums(dual_coef, counts, values.T) + intercept[:, None]

        runs = slices(len(rows), rows_per_block(len(support), len(intercept)))
        return self._output(
            (decisions(rows[run]) for run in runs), labels.classes, fits.converged.all()
        )

    def from_rows(self, model: Any, index: int, rows: Indices, X: Matrix = None) -> FoldOutput:
        """The same by an ordinary fit. `X` has all the rows, if the fold prepares its own."""
        train, X = self._trains[index], self._X if X is None else X
        X = X[:, train] if kernel_facts(model.kernel).is_precomputed else X
        model._fit(X[train], self._y[train], self._weights[train])
        runs = model._pair_decisions(X[rows], 0.0 if self._wants_decisions else SIGNS_ONLY)
        return self._output(runs, model.classes_, model.converged_)

    def _output(self, runs: Iterable[Floats], classes: Any, converged: Any) -> FoldOutput:
        """From the pairs' decision values. A class that the fold lacks scores below all others."""
        codes, predictions, scores = np.searchsorted(self.classes, classes), [], []
        for values in runs:
            predictions.append(one_vs_one.winners(values, len(codes), self._break_ties))
            if self._wants_decisions and len(self.classes) == 2:
                scores.append(values[0])
            elif self._wants_decisions:
                for_first = -one_vs_one.orientation(len(codes)) * values
                scores.append(np.full((values.shape[1], len(self.classes)), -1.0))
                scores[-1][:, codes] = one_vs_one.one_against_rest(for_first, len(codes)).T
        decisions = np.concatenate(scores) if scores else None
        return FoldOutput(codes[np.concatenate(predictions)], decisions, bool(converged))
