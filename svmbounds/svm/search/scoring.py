"""What a search maximises. Three measures are read straight off the out-of-fold predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from svmbounds._core.arrays import Floats, Indices

Scoring = str | Callable[..., float]

LOG_LOSS = "neg_log_loss"
# The names that certificates use for the same measures.
_ALIASES = {"error": "accuracy", "balanced-accuracy": "balanced_accuracy", "auc": "roc_auc"}
_TWO_CLASSES_ONLY = ("roc_auc", "f1", "precision", "recall", "jaccard")
_NEED_PROBABILITIES = ("neg_log_loss", "neg_brier", "roc_auc_ov", "d2_log_loss", "d2_brier")


def checked_scoring(scoring: Any, has_probabilities: bool = False) -> Scoring:
    """Give scikit-learn's name for `scoring`, or the callable itself.

    >>> checked_scoring(None), checked_scoring("auc"), checked_scoring("f1_macro")
    ('accuracy', 'roc_auc', 'f1_macro')
    """
    if scoring is None:
        return LOG_LOSS if has_probabilities else "accuracy"
    if callable(scoring):
        return scoring  # type: ignore[no-any-return]
    name = _ALIASES.get(scoring, scoring) if isinstance(scoring, str) else None
    if name not in get_scorer_names():
        problem = "is not the name of one scorer"
    elif str(name).startswith(_NEED_PROBABILITIES) and not has_probabilities:
        problem = "needs probabilities, which only the automatic kernel gives"
    else:
        return str(name)
    raise ValueError(
        f"scoring={scoring!r} {problem}. Choose accuracy, balanced_accuracy, roc_auc, or another "
        "of scikit-learn's scorers, such as f1_macro."
    )


def describe_scoring(scoring: Scoring) -> str:
    """Name a checked scoring in a sentence."""
    if callable(scoring):
        return "value of the given scorer"
    names = {"balanced_accuracy": "balanced accuracy", "roc_auc": "AUC", LOG_LOSS: "log loss"}
    return names.get(scoring, scoring)


def check_scoring_suits(scoring: Scoring, class_count: int) -> None:
    if scoring in _TWO_CLASSES_ONLY and class_count > 2:
        raise ValueError(
            f"scoring={scoring!r} needs two classes, but these labels have {class_count}. "
            "Use scoring='balanced_accuracy'."
        )


@dataclass(frozen=True)
class HeldOut:
    """The test rows of all folds, end to end. Each measure gives one value for each fold."""

    folds: Indices
    labels: Indices
    weights: Floats

    def accuracy(self, predicted: Indices, class_weights: Floats | None = None) -> Floats:
        return self.mean(predicted == self.labels, class_weights)

    def mean(self, values: Any, class_weights: Floats | None = None) -> Floats:
        weights = self.weights * (1 if class_weights is None else class_weights[self.labels])
        sums = np.bincount(self.folds, weights * values)
        return np.asarray(sums / np.bincount(self.folds, weights))

    def balanced_accuracy(self, predicted: Indices) -> Floats:
        """A class that a fold lacks counts there with its recall over all folds.

        Leaving it out, as scikit-learn does, would favour the common classes once more.
        """
        totals = self._by_fold_and_class(self.weights)
        right = self._by_fold_and_class(self.weights * (predicted == self.labels))
        tested = totals.any(axis=0)
        totals, right = totals[:, tested], right[:, tested]
        recalls = np.tile(right.sum(axis=0) / totals.sum(axis=0), (len(totals), 1))
        return np.asarray(np.divide(right, totals, out=recalls, where=totals > 0).mean(axis=1))

    def auc(self, decisions: Floats) -> Floats:
        """The area under the ROC curve; NaN for a fold that tests only one class."""
        areas = np.full(self.folds[-1] + 1, np.nan)
        for fold in range(len(areas)):
            rows = self.folds == fold
            ranks = np.unique(decisions[rows], return_inverse=True)[1]
            negative, positive = (
                np.bincount(ranks, self.weights[rows] * (self.labels[rows] == label))
                for label in (0, 1)
            )
            if pairs := negative.sum() * positive.sum():
                areas[fold] = positive @ (negative.cumsum() - negative / 2) / pairs
        return areas

    def _by_fold_and_class(self, values: Floats) -> Floats:
        sums = np.zeros((self.folds[-1] + 1, self.labels.max() + 1))
        np.add.at(sums, (self.folds, self.labels), values)
        return sums


FAST_SCORINGS: dict[Scoring, Callable[[HeldOut, Indices, Any], Floats]] = {
    "accuracy": lambda held_out, predicted, _: held_out.accuracy(predicted),
    "balanced_accuracy": lambda held_out, predicted, _: held_out.balanced_accuracy(predicted),
    "roc_auc": lambda held_out, _, decisions: held_out.auc(decisions),
}
