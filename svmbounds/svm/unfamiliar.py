"""Flag the new rows that are unlike a model's training rows, and name the columns to blame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.base import OneToOneFeatureMixin
from sklearn.pipeline import Pipeline

from .names import NumberedNames
from .prepare import Preparer

_MOST_NAMED = 5
_MOSTLY_EMPTY = 1 / 2
# More flags than ordinary rows would get with this chance are taken as a sign of a slip.
_BY_CHANCE = 0.001


@dataclass(frozen=True)
class Flags:
    """For each flagged row, by its position, the columns that are to blame.

    Attributes
    ----------
    far : the rows that are far from all the training rows, or that hold a new category.
    empty : the rows in which most columns are missing.
    false_alarms : the parameters of the beta distribution that the rate of false alarms follows.
    """

    rows: int
    far: dict[int, list[str]]
    empty: dict[int, list[str]]
    false_alarms: tuple[int, int]

    @property
    def is_unfamiliar(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(self.rows), [*self.far, *self.empty])

    @property
    def reasons(self) -> list[str]:
        """Give each row's columns as text, which is empty for a familiar row."""
        reasons = [""] * self.rows
        for row, columns in self.far.items():
            reasons[row] = _listed(columns)
        for row, columns in self.empty.items():
            reasons[row] = f"mostly empty: {_listed(columns)}"
        return reasons

    @property
    def rows_per_false_alarm(self) -> int:
        return round(sum(self.false_alarms) / self.false_alarms[0])

    def warnings(self, kind: str) -> list[str]:
        """Warn if ordinary rows would hardly ever get this many flags."""
        flagged = int(self.is_unfamiliar.sum())
        if stats.betabinom.sf(flagged - 1, self.rows, *self.false_alarms) >= _BY_CHANCE:
            return []
        return [f"{self.summary(kind)} Check the units, and the codes for missing values."]

    def summary(self, kind: str) -> str:
        """Count the flagged rows of a `kind`, such as "test"."""
        flagged = int(self.is_unfamiliar.sum())
        verb = "is" if flagged == 1 else "are"
        worst = Counter(columns[0] for row, columns in self.far.items() if row not in self.empty)
        causes = [
            f"{name!r} ({count:,} {'row' if count == 1 else 'rows'})"
            for name, count in worst.most_common(_MOST_NAMED)
        ]
        sentence = f"{flagged:,} of the {self.rows:,} {kind} rows {verb} unlike the training rows"
        if causes:
            sentence += f", above all in {', '.join(causes)}"
        if self.empty:
            sentence += f". Mostly empty: {len(self.empty):,}"
        return f"{sentence}."


def flag_unfamiliar(model: Any, X: Any) -> Flags | None:
    """Flag the rows of `X`, unless the model has not learned what its rows look like."""
    steps, owner = _path_to_familiarity(model)
    if owner is None:
        return None
    names = _names_of(X)
    table = None
    for step in steps:
        if isinstance(step, Preparer):
            table = _Table(X, names, step)
        X = step.transform(X)
        names = _names_after(step, names, X.shape[1])

    familiarity = owner.familiarity_
    far = {}
    for row, columns in familiarity.to_blame(X, _MOST_NAMED + 1).items():
        far[row] = [names[column] for column in columns]
    empty = {}
    if table is not None:
        used = names if familiarity.columns_ is None else [names[i] for i in familiarity.columns_]
        empty = table.empty_columns(used)
        for row, name in table.new_categories(used):
            far.setdefault(row, []).append(name)
    far = {row: list(dict.fromkeys(blamed)) for row, blamed in far.items()}
    return Flags(np.shape(X)[0], far, empty, familiarity.false_alarms)


def warn_of_unfamiliar(model: Any, X: Any, kind: str) -> list[str]:
    flags = flag_unfamiliar(model, X)
    return [] if flags is None else flags.warnings(kind)


def _path_to_familiarity(model: Any) -> tuple[list[Any], Any]:
    """Give the steps that rows pass on their way to the estimator that can judge them."""
    steps: list[Any] = []
    while model is not None and not hasattr(model, "familiarity_"):
        if isinstance(model, Pipeline):
            steps += [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
            model = model[-1]
        elif hasattr(model, "calibrated_classifiers_"):
            model = model.calibrated_classifiers_[0].estimator
        else:
            model = getattr(model, "best_estimator_", getattr(model, "estimator_", None))
    if hasattr(model, "preparer_"):
        steps.append(model.preparer_)
    return steps, model


def _names_of(X: Any) -> Sequence[str]:
    if hasattr(X, "columns"):
        return list(map(str, X.columns))
    return NumberedNames("column {}", range(1, np.shape(X)[1] + 1))


def _names_after(step: Any, names: Sequence[str], width: int) -> Sequence[str]:
    if isinstance(step, Preparer):
        return [names[column] for column in step.source_columns()] if step.text_columns_ else names
    if hasattr(step, "get_support"):
        return [names[column] for column in step.get_support(indices=True)]
    if isinstance(step, OneToOneFeatureMixin):
        return names
    return NumberedNames(f"feature {{}} of {type(step).__name__}", range(1, width + 1))


def mostly_empty(
    gaps: NDArray[np.bool_], preparer: Preparer, counted: Any = slice(None)
) -> NDArray[np.bool_]:
    """Mark the rows that lack most of the `counted` columns, and more than training rows did."""
    is_unusual = gaps.mean(axis=1) > preparer.most_gaps_
    return np.asarray(is_unusual & (gaps[:, counted].mean(axis=1) > _MOSTLY_EMPTY))


@dataclass(frozen=True)
class _Table:
    """Rows before they are encoded, which makes gaps and new categories look ordinary."""

    X: Any
    names: Sequence[str]
    preparer: Preparer

    def empty_columns(self, used: Sequence[str]) -> dict[int, list[str]]:
        """Give each row that is mostly empty, with the columns that it lacks."""
        gaps = self.preparer.gaps(self.X)
        if gaps is None:
            return {}
        counted = self._positions_of(used)
        empty = {}
        for row in np.flatnonzero(mostly_empty(gaps, self.preparer, counted)):
            empty[int(row)] = [self.names[column] for column in counted[gaps[row, counted]]]
        return empty

    def new_categories(self, used: Sequence[str]) -> Iterator[tuple[int, str]]:
        """Give the row and the column of each category that comes as a surprise."""
        closed = self.preparer.closed_columns_
        if not closed:
            return
        is_counted = np.isin(closed, self._positions_of(used))
        for row, place in np.argwhere(self.preparer.surprises(self.X) & is_counted):
            yield int(row), self.names[closed[place]]

    def _positions_of(self, used: Sequence[str]) -> NDArray[np.intp]:
        positions = np.flatnonzero(np.isin(self.names, used))
        # If none is known by its name, a later step has mixed the columns.
        return positions if len(positions) else np.arange(len(self.names))


def _listed(columns: list[str]) -> str:
    named = "; ".join(columns[:_MOST_NAMED])
    return f"{named} and others" if len(columns) > _MOST_NAMED else named
