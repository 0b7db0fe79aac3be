"""A model's labels, scores and probabilities for some rows, laid out by class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmbounds._core.arrays import Floats, Indices

_DECIMALS = 12


@dataclass(frozen=True)
class Predictions:
    """A model's answers for some rows. Those of several models or repeats have a first axis more.

    Attributes
    ----------
    codes : ndarray of shape (rows,)
        The position of each answer among the classes, or -1 where no model was asked.
    scores : ndarray of shape (rows,) or (rows, classes), or None
        Decision values, or else probabilities. With two classes, higher favours the second.
    probabilities : ndarray of shape (rows, classes), or None
    folds : ndarray of shape (rows,), or None
        Which model answered, if it was not the same for all rows.
    offsets : ndarray of the shape of `scores`, or None
        How far that model's scores lie above the other models', which pooling must not count.
    sets : ndarray of shape (rows, classes), or None
        1 for each class that cannot be ruled out, and 0 for the others.
    """

    codes: Indices
    scores: Floats | None = None
    probabilities: Floats | None = None
    folds: Indices | None = None
    offsets: Floats | None = None
    sets: Floats | None = None

    def map(self, function: Callable[[NDArray[Any]], NDArray[Any]]) -> "Predictions":
        """Apply `function` to each of the arrays."""
        others = (self.scores, self.probabilities, self.folds, self.offsets, self.sets)
        mapped = [None if array is None else function(array) for array in others]
        return Predictions(function(self.codes), *mapped)

    @property
    def ranking_scores(self) -> Floats | None:
        """The values by which rows are ranked, laid out as `scores`."""
        is_by_class = self.scores is not None and self.scores.ndim > self.codes.ndim
        # A multinomial model's decision value for one class ignores how likely the others are.
        return self.probabilities if is_by_class and self.probabilities is not None else self.scores

    def scores_for(self, positive: int, *, pooled: bool = False) -> Floats | None:
        """Give the scores by which higher means more likely to be of the class `positive`.

        `pooled` makes those of different models comparable.
        """
        scores = self.ranking_scores
        if scores is None:
            return None
        scores = self._of_class(scores, positive)
        if not pooled or self.offsets is None:
            return scores
        offsets = self._of_class(self.offsets, positive)
        # Rounded, so that the equal scores of constant models stay equal.
        return (scores - offsets).round(_DECIMALS) if offsets.any() else scores

    def _of_class(self, scores: Floats, positive: int) -> Floats:
        if scores.ndim > self.codes.ndim:
            return np.ascontiguousarray(scores[..., positive])
        return scores if positive == 1 else -scores
