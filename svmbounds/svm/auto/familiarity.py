"""Tell whether a new row is like the rows that a model was trained on."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.extmath import row_norms

from svmbounds._core.arrays import Floats, Indices
from svmbounds.bounds.ranks import rank_for
from svmbounds.svm.folds.splits import Split
from svmbounds.svm.kernels.distances import distances
from svmbounds.svm.matrices import Matrix, as_rows, dense, take_rows
from svmbounds.svm.one_class import OneClassSVM
from svmbounds.svm.threads import Threads, repays_threads, slices
from svmbounds.svm.thresholds import FALSE_FLAGS, exceeded_by_at_most

from .scaling import Standardiser
from .wide import is_wide, shortened

_NU = 0.5
_FOLDS = 10
_NEIGHBOURS = 3
_ROUNDING = 1e-9  # A tie with the threshold is familiar.
_DISTANCES_AT_ONCE = 2**21
# Far beyond any threshold, and small enough for its square to stay within float64.
_FARTHEST = 1e100
# The spread given to a constant column, as a share of its value. It forgives single precision.
_SPREAD_OF_A_CONSTANT = 1e-6


class Familiarity(BaseEstimator):
    """Judge a row by a one-class SVM of the standardised training rows.

    A row's strangeness is minus the logarithm of the SVM's weighted mean of kernel values. The
    threshold is the strangeness that this `share` of the training rows exceed when held out.

    Attributes
    ----------
    columns_ : the columns that the model uses, or None for all.
    standardiser_, centre_ : the training rows' scaling, and their mean after it.
    support_vectors_, weights_, gamma_ : the SVM, with weights that add up to 1.
    threshold_, held_out_ : the threshold, and the number of held-out rows that set it.
    """

    def __init__(self, share: float = FALSE_FLAGS) -> None:
        self.share = share

    def fit(
        self,
        X: Matrix,
        counts: Floats,
        groups: Any,
        columns: Indices | None,
        n_jobs: int | None = None,
    ) -> Self:
        """A row is held out with the rest of its group."""
        self.columns_ = columns
        X = self._used_columns(X)
        with Threads(n_jobs if repays_threads(X.shape, classes=1) else None) as threads:
            folds = list(_folds(X.shape[0], groups))
            strangeness = threads.each(partial(self._judge_held_out, X, counts), folds)
        self.threshold_ = exceeded_by_at_most(np.concatenate(strangeness), self.share)
        self.held_out_ = X.shape[0]
        self._train(X, counts)
        if isinstance(X, np.ndarray) and not _has_a_lone_exception(X):
            self._hold_to_constants(X)
        return self

    def _hold_to_constants(self, X: Floats) -> None:
        """Make any other value strange in a column that never varied, whatever its unit."""
        is_constant = np.ptp(X, axis=0) == 0
        sizes = np.abs(X[0, is_constant]).clip(min=1)
        self.standardiser_.spreads_[is_constant] = _SPREAD_OF_A_CONSTANT * sizes

    @classmethod
    def _judge_held_out(cls, X: Matrix, counts: Floats, split: Split) -> Floats:
        """Learn the scaling too: in a wide table, a row that helped set it looks too usual."""
        train, test = split
        is_shortened = is_wide(X)
        if is_shortened:
            X = shortened(X, train, counts[train], Standardiser(slack=np.inf))
        judge = cls()
        judge.columns_ = None
        judge._train(take_rows(X, train), counts[train], scale=not is_shortened)
        return judge.strangeness(take_rows(X, test))

    def strangeness(self, X: Matrix) -> Floats:
        blocks = self._squared_distances(self._standardised(X))
        return np.concatenate([self._strangeness(squares) for _, squares in blocks])

    @property
    def most_strangeness(self) -> float:
        """That of a row which is still familiar."""
        return self.threshold_ + _ROUNDING

    @property
    def false_alarms(self) -> tuple[int, int]:
        """The parameters of the beta distribution that the rate of false alarms nearly follows."""
        rank = max(rank_for(self.share, self.held_out_), 1)
        return rank, self.held_out_ + 1 - rank

    def to_blame(self, X: Matrix, most: int) -> dict[int, list[int]]:
        """Give each unfamiliar row's position, with up to `most` columns that make it so.

        The worst column is set to its typical value, and then the next, until the row is familiar.
        """
        rows = self._standardised(X)
        blamed: dict[int, list[int]] = {}
        suspects = np.arange(rows.shape[0])
        for _ in range(most):
            worst = dict(self._worst_columns(rows, suspects, blamed))
            if not worst:
                break
            for row, column in worst.items():
                blamed.setdefault(row, []).append(column)
            suspects = np.array(list(worst))
            columns = np.array(list(worst.values()))
            rows = _with_values(rows, suspects, columns, self.centre_[columns])
        in_input = self._columns_of_input()
        return {row: in_input[own].tolist() for row, own in blamed.items()}

    def _worst_columns(
        self, rows: Matrix, suspects: Indices, blamed: dict[int, list[int]]
    ) -> Iterator[tuple[int, int]]:
        """For each suspect that is too far, give the column in which it is farthest."""
        for block, squares in self._squared_distances(take_rows(rows, suspects)):
            is_far = self._strangeness(squares) > self.most_strangeness
            for row, to_training in zip(suspects[block][is_far], squares[is_far], strict=True):
                nearest = np.argsort(to_training)[:_NEIGHBOURS]
                gaps = dense(take_rows(self.support_vectors_, nearest)) - dense(rows[[row]])
                by_column = (gaps**2).sum(axis=0)
                by_column[blamed.get(row, [])] = 0
                if by_column.any():
                    yield int(row), int(by_column.argmax())

    def _train(self, X: Matrix, counts: Floats, scale: bool = True) -> None:
        self.standardiser_ = Standardiser(scale, slack=np.inf).fit(X, counts)
        rows = self.standardiser_.transform(X)
        shares = counts / counts.sum()
        self.centre_ = np.asarray(shares @ rows)
        # The kernel's width is the mean squared distance between two rows.
        variance = shares @ row_norms(rows, squared=True) - np.sum(self.centre_**2)
        self.gamma_ = 1 / max(2 * float(variance), _ROUNDING)

        svm = OneClassSVM(_NU, gamma=self.gamma_).fit(rows, sample_weight=counts)
        self.support_vectors_ = svm.support_vectors_
        self.weights_ = svm.dual_coef_[0] / svm.dual_coef_.sum()

    def _strangeness(self, squares: Floats) -> Floats:
        """Work with logarithms, since far from every row the SVM's own score underflows."""
        nearest = squares.min(axis=1)
        beside_nearest = np.exp(self.gamma_ * (nearest[:, None] - squares))
        return np.asarray(
            self.gamma_ * nearest - np.log((beside_nearest * self.weights_).sum(axis=1))
        )

    def _used_columns(self, X: Matrix) -> Matrix:
        X = as_rows(X)
        return X if self.columns_ is None else as_rows(X[:, self.columns_])

    def _standardised(self, X: Matrix) -> Matrix:
        with np.errstate(over="ignore"):
            rows = self.standardiser_.transform(self._used_columns(X))
        values = rows if isinstance(rows, np.ndarray) else rows.data
        np.clip(values, -_FARTHEST, _FARTHEST, out=values)
        return rows

    def _columns_of_input(self) -> Indices:
        columns = self.standardiser_.columns_
        if columns is None:
            columns = np.arange(self.support_vectors_.shape[1])
        return np.asarray(columns if self.columns_ is None else self.columns_[columns])

    def _squared_distances(self, rows: Matrix) -> Iterator[tuple[slice, Floats]]:
        at_once = 1 + _DISTANCES_AT_ONCE // len(self.weights_)
        for block in slices(rows.shape[0], at_once):
            yield block, distances(rows[block], self.support_vectors_, power=2).clip(0)


class LazilyFamiliar:
    """Gives a model a `familiarity_`, which is learned when it is first needed.

    Most fits only serve to measure an error, and never need it.
    """

    @cached_property
    def familiarity_(self) -> Familiarity:
        self._learn_familiarity()
        if "familiarity_" not in self.__dict__:
            raise AttributeError("This model has not learned what its training rows look like.")
        familiarity: Familiarity = self.__dict__["familiarity_"]
        return familiarity

    def _learn_familiarity_later(self, *arguments_of_fit: Any) -> None:
        self.__dict__.pop("familiarity_", None)
        self._for_familiarity = arguments_of_fit

    def _learn_familiarity(self) -> None:
        if (arguments := self.__dict__.get("_for_familiarity")) is not None:
            # In this order, another thread always finds one of the two.
            self.__dict__["familiarity_"] = Familiarity().fit(*arguments)
            self.__dict__.pop("_for_familiarity", None)

    def __getstate__(self) -> Any:
        self._learn_familiarity()  # The training rows must not travel with the model.
        return super().__getstate__()


def _has_a_lone_exception(X: Floats) -> bool:
    """Whether one row alone differs from all the others in some column.

    New rows then often do the same, as in a table of rare counts, and are no less ordinary for it.
    """
    at_lowest = (X.min(axis=0) == X).sum(axis=0)
    at_highest = (X.max(axis=0) == X).sum(axis=0)
    return bool((np.maximum(at_lowest, at_highest) == len(X) - 1).any())


def _with_values(X: Matrix, rows: Indices, columns: Indices, values: Floats) -> Matrix:
    if not sparse.issparse(X):
        X[rows, columns] = values
        return X
    emptied = X - sparse.csr_array((X[rows, columns], (rows, columns)), X.shape)
    return as_rows(emptied + sparse.csr_array((values, (rows, columns)), X.shape))


def _folds(rows: int, groups: Any) -> Iterator[Split]:
    """Deal the groups, or else the rows, to the folds in turn, so that a sorted table is mixed."""
    units = np.arange(rows)
    if groups is not None and len(set(groups)) > 1:
        units = pd.factorize(np.asarray(groups))[0]
    folds = units % _FOLDS
    for fold in np.unique(folds):
        yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
