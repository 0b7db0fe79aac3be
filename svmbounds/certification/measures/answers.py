"""What a measure is computed from, and the form in which every measure gives its result."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification.measures.predictions import Predictions

Mask = NDArray[np.bool_]
RowLosses = Callable[[Predictions], Floats]


class UnavailableError(ValueError):
    """These answers give a measure no value. The message says why."""


@dataclass(frozen=True)
class Linearised:
    """A measure as a loss, which to first order is a weighted mean over the rows.

    Attributes
    ----------
    loss : its value on these answers.
    of_rows : gives each row's part in that mean, for these or any other predictions by model and
        row. It is NaN where a prediction is missing.
    step : the most that one row can change the loss. It stands in for rows that the sample lacks.
    search : how much a search's optimism adds, if that follows from the confusion matrix.
    rows : those that the measure is about, if not all.
    of_models : gives each model's loss, if that is not just the mean of its rows' parts.
    artefact : a part of the loss that cross-validation itself may have caused.
    """

    loss: float
    of_rows: RowLosses
    step: float
    search: float | None = None
    rows: Mask | None = None
    of_models: Callable[[Predictions], Floats] | None = None
    artefact: float = 0.0


@dataclass(frozen=True)
class Answers:
    """Predictions, by repeat and row, for rows that played no part in training.

    Attributes
    ----------
    truth, classes : each row's class as a code, and the number of classes.
    positive : the code of the class that sensitivity is about.
    shares : each class's stated share of the population.
    subgroup : the rows to measure, if not all.
    groups : each row's group, numbered from 0.
    search_by_class : what a search's optimism adds to each class's error.
    costs : the stated cost of missing a row of each class.
    is_one_class : whether the model only accepts or rejects, so that its error is its false alarms.
    """

    truth: Indices
    predictions: Predictions
    classes: int
    positive: int | None = None
    shares: Floats | None = None
    subgroup: Mask | None = None
    groups: Indices | None = None
    search_by_class: Floats | float = 0.0
    costs: Floats | None = None
    is_one_class: bool = False
    # What several measures share, under the function that made it.
    shared: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def about_class(self, positive: int) -> Self:
        """Give the same for another positive class, without counting the answers again."""
        _ = self.confusion, self.answer_weights, self.incomplete
        answers = copy.copy(self)
        vars(answers).update(positive=positive, shared={})
        return answers

    @cached_property
    def tested(self) -> Mask:
        """By repeat and row, whether there is an answer to measure."""
        return (self.predictions.codes >= 0) & (True if self.subgroup is None else self.subgroup)

    @cached_property
    def incomplete(self) -> set[str]:
        """Name the parts of the predictions that some tested rows lack."""
        names = set()
        for name in ("scores", "probabilities", "sets"):
            values = getattr(self.predictions, name)
            if values is not None and np.isnan(values)[self.tested].any():
                names.add(name)
        return names

    @property
    def is_positive(self) -> Mask:
        return np.asarray(self.truth == self.positive)

    @cached_property
    def class_rows(self) -> Indices:
        return np.bincount(self.truth[self.tested.any(axis=0)], minlength=self.classes)

    @cached_property
    def class_weights(self) -> Floats:
        """The weight of one row of each class, so that all rows weigh 1 together."""
        if self.shares is None:
            return np.full(self.classes, 1 / max(self.class_rows.sum(), 1))
        return self.shares / np.maximum(self.class_rows, 1)

    @cached_property
    def weights(self) -> Floats:
        return np.asarray(self.class_weights[self.truth] * self.tested.any(axis=0))

    @cached_property
    def answer_weights(self) -> Floats:
        """By repeat and row: each row's weight, shared among the repeats that tested it."""
        return np.asarray(self.weights * self.tested / self.tested.sum(axis=0).clip(1))

    @cached_property
    def counts(self) -> Floats:
        """The confusion matrix, with each row shared among the repeats that tested it."""
        repeats, rows = np.nonzero(self.tested)
        cells = self.truth[rows] * self.classes + self.predictions.codes[repeats, rows]
        counts = np.bincount(cells, 1 / np.bincount(rows)[rows], self.classes**2)
        return np.asarray(counts, dtype=float).reshape(self.classes, self.classes)

    @cached_property
    def confusion(self) -> Floats:
        """`counts`, with a search's optimism moved from each class's hits to its mistakes."""
        moved = np.minimum(self.search_by_class * self.class_rows, self.counts.diagonal())
        mistakes = (self.counts + 1e-9) * (1 - np.eye(self.classes))
        added = mistakes * (moved / mistakes.sum(axis=1))[:, None]
        return np.asarray(self.counts - np.diag(moved) + added)

    def mean(self, losses: Floats) -> float:
        """Average the rows' parts in these answers' loss."""
        return float(np.nansum(self.answer_weights * losses))

    def means(self, losses: Floats) -> Floats:
        """Average each model's parts, over the rows that it answered. NaN if there are none."""
        totals = ~np.isnan(losses) @ self.weights
        return np.asarray(np.nan_to_num(losses) @ self.weights / np.where(totals, totals, np.nan))

    def of_models(self, measure: Linearised, predictions: Predictions) -> Floats:
        """Give each model's loss on the rows that it answered. NaN if it has none."""
        if measure.of_models:
            return measure.of_models(predictions)
        return self.means(measure.of_rows(predictions))

    def influence(self, losses: Floats) -> Floats:
        """By repeat and row: how far the row moves the loss. NaN where it was not tested."""
        centres = np.full(self.classes, self.mean(losses))
        if self.shares is not None:  # The classes' shares are then no matter of chance.
            totals = np.nansum(self.answer_weights * losses, axis=0)
            centres = np.bincount(self.truth, totals, self.classes) / self.shares.clip(1e-300)
        return np.where(self.tested, self.weights * (losses - centres[self.truth]), np.nan)
