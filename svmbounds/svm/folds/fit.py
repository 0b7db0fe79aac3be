"""The model of one fold, however it was fitted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm import one_vs_one
from svmbounds.svm.base import SupportVectorClassifier
from svmbounds.svm.decision import KernelRows
from svmbounds.svm.errors import FitRefusedError

Result = TypeVar("Result")


class FoldAnswers(NamedTuple):
    predictions: Indices  # positions among all the sorted classes
    decisions: Floats | None  # as `decision_function` gives them by default


class Expansion(NamedTuple):
    """A model's multipliers, and the kernel's values that they multiply.

    Given the numbers of some rows, `kernel_rows` yields their values, one run after another.
    """

    model: one_vs_one.ByRival
    kernel_rows: Callable[[Indices], Iterator[KernelRows]]


@dataclass(frozen=True)
class FoldFit:
    """A fold's SVM.

    Attributes
    ----------
    classes : the positions, among all the sorted classes, of those that the fold trained on.
    pair_values : given the numbers of some rows, it yields their decision values, as arrays of
        pairs × rows for one run of rows after another. The signs are those of `one_vs_one`.
    expansion : gives what those are made of. A fit of only two classes may lack it.
    model : the estimator, if one was made.
    """

    classes: Indices
    converged: bool
    pair_values: Callable[[Indices], Iterator[Floats]]
    expansion: Callable[[], Expansion] | None = None
    model: SupportVectorClassifier | None = None

    def answers(
        self, rows: Indices, class_count: int, *, break_ties: bool, with_decisions: bool = True
    ) -> FoldAnswers:
        """Answer for some rows. A class that the fold lacks scores below all the others."""
        predictions = []
        decisions = []
        for values in self.pair_values(rows):
            predictions.append(one_vs_one.winners(values, len(self.classes), break_ties))
            if with_decisions:
                decisions.append(self._decisions(values, class_count))
        codes = self.classes[np.concatenate(predictions)]
        return FoldAnswers(codes, np.concatenate(decisions) if with_decisions else None)

    def _decisions(self, values: Floats, class_count: int) -> Floats:
        if class_count == 2:
            return np.asarray(values[0])
        for_first = -one_vs_one.orientation(len(self.classes)) * values
        scores = np.full((values.shape[1], class_count), -1.0)
        scores[:, self.classes] = one_vs_one.one_against_rest(for_first, len(self.classes)).T
        return scores


FoldFits = Callable[[float | None], Iterator[FoldFit | FitRefusedError]]
"""Given a ν, it yields each fold's fit or refusal. Each ν must be smaller than the one before.

None stands for the template's own ν or C.
"""


def or_refusal(step: Callable[..., Result], *arguments: Any) -> Result | FitRefusedError:
    """One fold's refusal must not end the others."""
    try:
        return step(*arguments)
    except FitRefusedError as refusal:
        return refusal
