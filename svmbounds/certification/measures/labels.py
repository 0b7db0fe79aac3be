"""The measures that the confusion matrix decides. Their influences follow from its gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification.measures.predictions import Predictions

from .answers import Answers, Kinds, Linearised, UnavailableError

# The kinds of cell, with one class against the rest.
TN, FP, FN, TP = range(4)
_COMPLEX_STEP = 1e-30


def against_the_rest(answers: Answers) -> tuple[Indices, int]:
    positive = np.arange(answers.classes) == answers.positive
    return 2 * positive[:, None] + positive, 4


def right_or_wrong(answers: Answers) -> tuple[Indices, int]:
    return 1 - np.eye(answers.classes, dtype=np.intp), 2


def right_or_wrong_by_class(answers: Answers) -> tuple[Indices, int]:
    return right_or_wrong(answers)[0] + 2 * np.arange(answers.classes)[:, None], 2 * answers.classes


@dataclass(frozen=True)
class OfCounts:
    """A loss that is a smooth `formula` of the shares of the rows in each kind of cell.

    `if_none` says why there is no value where the formula gives 0/0.
    """

    formula: Callable[..., Any]
    if_none: str
    kinds: Kinds = against_the_rest

    def __call__(self, answers: Answers) -> Linearised:
        kinds, count = self.kinds(answers)
        weights = answers.class_weights[:, None]
        observed, after_search = (
            np.bincount(kinds.ravel(), (weights * counts).ravel(), count)
            for counts in (answers.counts, answers.confusion)
        )
        with np.errstate(all="ignore"):
            loss = float(self.formula(*observed))
            searched = float(self.formula(*after_search))
            # A tiny imaginary step gives a derivative to full precision.
            moved = self.formula(*(observed[:, None] + 1j * _COMPLEX_STEP * np.eye(count)))
        if np.isnan(loss):
            raise UnavailableError(self.if_none)
        gradient = (np.imag(moved) / _COMPLEX_STEP)[kinds]
        by_cell = loss + gradient

        def of_models(predictions: Predictions) -> Floats:
            shares = answers.tally(self.kinds, predictions)
            with np.errstate(all="ignore"):
                return np.asarray(self.formula(*shares))

        return Linearised(
            loss,
            lambda predictions: answers.look_up(by_cell, predictions),
            step=float(np.ptp(weights * gradient)),
            search=0.0 if np.isnan(searched) else searched - loss,
            rows=self._rows(answers),
            of_models=of_models,
        )

    def _rows(self, answers: Answers) -> Any:
        return None


class Rate(OfCounts):
    """The share of the rows in one kind of cell, `against`, among those in it and in another."""

    def __init__(
        self,
        against: int,
        in_favour: int,
        if_none: str,
        kinds: Kinds = against_the_rest,
    ) -> None:
        super().__init__(lambda *n: n[against] / (n[against] + n[in_favour]), if_none, kinds)
        self._sides = against, in_favour

    def losses(self, answers: Answers) -> Floats:
        """Give each cell 1 if it counts against the model, 0 if for it, and else NaN."""
        kinds, _ = self.kinds(answers)
        against, in_favour = self._sides
        return np.where(kinds == against, 1.0, np.where(kinds == in_favour, 0.0, np.nan))

    def _rows(self, answers: Answers) -> Any:
        return ~np.isnan(answers.look_up(self.losses(answers), answers.predictions)).all(axis=0)


def mean_class_error(*counts: Any) -> Any:
    right = np.array(counts[::2])
    wrong = np.array(counts[1::2])
    return np.mean(wrong / (right + wrong), axis=0)


def relative_cost(answers: Answers) -> Linearised:
    """The cost per row, as a share of the dearest mistake's."""
    assert answers.costs is not None
    costs = answers.costs / answers.costs.max()

    def formula(*counts: Any) -> Any:
        wrong = np.array(counts[1::2])
        return costs @ wrong / np.sum(counts, axis=0)

    return OfCounts(formula, "No row could be tested.", right_or_wrong_by_class)(answers)


def f1_loss(tn: Any, fp: Any, fn: Any, tp: Any) -> Any:
    return (fp + fn) / (2 * tp + fp + fn)


def mcc_loss(tn: Any, fp: Any, fn: Any, tp: Any) -> Any:
    correlation = (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return (1 - correlation) / 2


def false_share_of_positives(tn: Any, fp: Any, fn: Any, tp: Any) -> Any:
    """1 - PPV if the classes were equally common. The positive likelihood ratio is PPV's odds."""
    false = fp / (tn + fp)
    true = tp / (fn + tp)
    return false / (false + true)


def false_share_of_negatives(tn: Any, fp: Any, fn: Any, tp: Any) -> Any:
    return false_share_of_positives(tp, fn, fp, tn)
