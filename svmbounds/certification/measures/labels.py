"""The measures that the confusion matrix decides. Their influences follow from its gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification.measures.predictions import Predictions

from .answers import Answers, Linearised, Mask, UnavailableError

# The kinds of cell, with one class against the rest.
TN, FP, FN, TP = range(4)
_COMPLEX_STEP = 1e-30


class Kinds(NamedTuple):
    """Sorts the cells of the confusion matrix into `total` kinds.

    Each true class has two: its `first`, and the next in the cells where `is_next` holds.
    """

    first: Indices
    is_next: Mask  # by true class, or for all alike, and by answer
    total: int

    @property
    def by_cell(self) -> Indices:
        return np.asarray(self.first[:, None] + self.is_next)


KindsOf = Callable[[Answers], Kinds]


def against_the_rest(answers: Answers) -> Kinds:
    is_positive = np.arange(answers.classes) == answers.positive
    return Kinds(2 * is_positive, is_positive[None], 4)


def right_or_wrong(answers: Answers) -> Kinds:
    is_wrong = ~np.eye(answers.classes, dtype=bool)
    return Kinds(np.zeros(answers.classes, np.intp), is_wrong, 2)


def right_or_wrong_by_class(answers: Answers) -> Kinds:
    is_wrong = right_or_wrong(answers).is_next
    return Kinds(2 * np.arange(answers.classes), is_wrong, 2 * answers.classes)


class _Cells:
    """Some answers, sorted into kinds of cell. The measures of the same kinds share this work.

    Attributes
    ----------
    observed, after_search : each kind's share of the rows, without and with a search's optimism.
    row_weights, kinds : the weight of one row of a class, beside each kind that it can fall in.
    """

    def __init__(self, answers: Answers, kinds_of: KindsOf) -> None:
        kinds = kinds_of(answers)
        self.count = kinds.total
        self.kinds = np.concatenate([kinds.first, kinds.first + 1])
        self.row_weights = np.tile(answers.class_weights, 2)
        self.observed = self._shares(answers.counts, kinds.is_next)
        self.after_search = self._shares(answers.confusion, kinds.is_next)

        # A missing answer has the code -1, and gets a kind of its own.
        self._table = np.column_stack([np.full(answers.classes, self.count), kinds.by_cell])
        self._starts = self._table.shape[1] * answers.truth + 1
        self._weights = answers.weights
        self._tallies: list[tuple[Predictions, Floats]] = []

    def _shares(self, counts: Floats, is_next: Mask) -> Floats:
        rows = np.concatenate([np.vecdot(counts, ~is_next), np.vecdot(counts, is_next)])
        return np.asarray(np.bincount(self.kinds, self.row_weights * rows, self.count), float)

    @classmethod
    def of(cls, answers: Answers, kinds_of: KindsOf) -> "_Cells":
        if kinds_of not in answers.shared:
            answers.shared[kinds_of] = cls(answers, kinds_of)
        cells: _Cells = answers.shared[kinds_of]
        return cells

    def look_up(self, by_kind: Floats, predictions: Predictions) -> Floats:
        """Give each prediction the value of its kind, and a missing one NaN."""
        return np.append(by_kind, np.nan).take(self._kinds_of(predictions))

    def tally(self, predictions: Predictions) -> Floats:
        """By kind and model, add up the rows' weights."""
        for known, shares in self._tallies:
            if known is predictions:
                return shares
        lines = self._kinds_of(predictions)
        by_model = np.array([np.bincount(line, self._weights, self.count + 1) for line in lines])
        shares = by_model.T[: self.count].astype(float)
        self._tallies.append((predictions, shares))
        return shares

    def _kinds_of(self, predictions: Predictions) -> Indices:
        return np.asarray(self._table.take(predictions.codes + self._starts))


@dataclass(frozen=True)
class OfCounts:
    """A loss that is a smooth `formula` of the shares of the rows in each kind of cell.

    `if_none` says why there is no value where the formula gives 0/0.
    """

    formula: Callable[..., Any]
    if_none: str
    kinds: KindsOf = against_the_rest

    def __call__(self, answers: Answers) -> Linearised:
        cells = _Cells.of(answers, self.kinds)
        with np.errstate(all="ignore"):
            loss = float(self.formula(*cells.observed))
            searched = float(self.formula(*cells.after_search))
            # A tiny imaginary step gives a derivative to full precision.
            steps = 1j * _COMPLEX_STEP * np.eye(cells.count)
            moved = self.formula(*(cells.observed[:, None] + steps))
        if np.isnan(loss):
            raise UnavailableError(self.if_none)
        gradient = np.imag(moved) / _COMPLEX_STEP

        def of_models(predictions: Predictions) -> Floats:
            with np.errstate(all="ignore"):
                return np.asarray(self.formula(*cells.tally(predictions)))

        return Linearised(
            loss,
            partial(cells.look_up, loss + gradient),
            step=float(np.ptp(cells.row_weights * gradient[cells.kinds])),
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
        kinds: KindsOf = against_the_rest,
    ) -> None:
        super().__init__(lambda *n: n[against] / (n[against] + n[in_favour]), if_none, kinds)
        self._sides = against, in_favour

    def losses(self, answers: Answers) -> Floats:
        """Give each cell 1 if it counts against the model, 0 if for it, and else NaN."""
        kinds = self.kinds(answers)
        return self._by_kind(kinds.total)[kinds.by_cell]

    def _by_kind(self, count: int) -> Floats:
        losses = np.full(count, np.nan)
        losses[list(self._sides)] = 1.0, 0.0
        return losses

    def _rows(self, answers: Answers) -> Any:
        cells = _Cells.of(answers, self.kinds)
        losses = cells.look_up(self._by_kind(cells.count), answers.predictions)
        return ~np.isnan(losses).all(axis=0)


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
