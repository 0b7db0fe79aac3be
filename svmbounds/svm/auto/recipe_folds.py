"""The folds of one kernel and relevance scaling, for the search and for the calibration."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.folds.cloned import ClonedFolds
from svmbounds.svm.folds.fit import FoldFits
from svmbounds.svm.folds.shared_gram import GramFolds
from svmbounds.svm.folds.splits import Split
from svmbounds.svm.kernels.distances import distances
from svmbounds.svm.kernels.evaluator import has_cheap_distances
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.kernels.kernel import Kernel
from svmbounds.svm.matrices import Matrix, as_rows, take_rows
from svmbounds.svm.selection import FeatureSelector

from .folds import RisingNuSVC, SplitRows
from .scaling import RelevanceScaler
from .wide import WideRows, is_wide

# A fold's fit only feeds a sigmoid, which a hundred times the final tolerance does not move.
_FOLD_TOLERANCES = 100
_LOOSEST_TOLERANCE = 1e-2
# A fold that needs more steps for each digit of its tolerance has all but lost its margin.
_STEPS_PER_ROW_AND_DIGIT = 15
_ROWS_FOR_MEAN_DISTANCE = 100
_MOST_ROWS_TO_KEEP = 1000  # Five kernel matrices then take 40 MB.
# In values. SciPy is quick enough for these, and spares a first run a second of compiling.
_SMALL_TABLE = 50_000


class Families:
    """Makes the folds of any kernel and relevance scaling on the same rows.

    `model` gives `scale`, `select` and the solver's settings.
    """

    def __init__(self, model: Any, rows: SplitRows) -> None:
        self._model = model
        self._rows = rows
        self._standardised = cache(partial(rows.standardised, model.scale))
        self._wide = None
        if is_wide(rows.X) and model.select is None and rows.spare is None:
            self._wide = WideRows(rows.X, rows.counts, model.scale)

    def folds(self, kernel: str, relevance: str | None) -> "RecipeFolds":
        svm = _loose_svm(self._model, kernel, len(self._rows.codes))
        scaling = _Scaling(self._standardised, self._model.select, relevance)
        wide = None if relevance == "ranks" else self._wide
        return RecipeFolds(svm, self._rows, scaling, wide)


@dataclass(frozen=True)
class _Scaling:
    """How the standardised columns are selected and weighted."""

    standardised: Callable[[], SplitRows]
    select: int | None
    relevance: str | None

    def by(self, train: Indices) -> Matrix:
        """Give all the rows, as scaled by the labels of the `train` rows alone."""
        rows = self.standardised()
        X, codes, counts = rows.X, rows.codes[train], rows.counts[train]
        if self.select is not None and len(train):
            selector = FeatureSelector(self.select).fit(take_rows(X, train), codes, counts)
            X = as_rows(X[:, selector.support_])
        if self.relevance is not None and len(train):
            X = self._scaler().fit_transform(X, train, codes, counts)
        return X

    def when_needed(self, train: Indices) -> Callable[[int], Matrix]:
        """Give the `prepare` of folds that all have these `train` rows."""
        return lambda _fold: self.by(train)

    def by_the_spare_rows(self) -> Matrix:
        rows = self.standardised()
        assert rows.spare is not None
        scaler = self._scaler().fit(rows.spare.X, rows.spare.codes, rows.spare.counts)
        return scaler.transform(rows.X)

    def _scaler(self) -> RelevanceScaler:
        return RelevanceScaler(ranks=self.relevance == "ranks")


class RecipeFolds:
    """The folds share one kernel matrix, unless each scales the rows by its own labels.

    With `wide`, the matrices come from its distances, and the rows are not scaled at all unless a
    fold needs an ordinary fit.
    """

    def __init__(
        self, svm: RisingNuSVC, rows: SplitRows, scaling: _Scaling, wide: WideRows | None
    ) -> None:
        self._svm = svm
        self._rows = rows
        self._scaling = scaling
        self._wide = wide
        self._kernel = str(svm.kernel)
        self._power = kernel_facts(svm.kernel).distance_power or 2
        self._every_row = np.arange(len(rows.codes))
        self._gram_folds = partial(
            GramFolds, svm, y=rows.codes, sample_weight=rows.counts, loose=True
        )
        self._shared = None
        if scaling.select is None and scaling.relevance is None:
            self._shared = self._folds(rows.splits, self._every_row, matrices=1)
        elif scaling.select is None and rows.spare is not None:
            self._shared = self._gram_folds(scaling.by_the_spare_rows(), splits=rows.splits)

    def at(self, gamma: float, *, is_last: bool = False) -> list[Callable[[], FoldFits]]:
        """Give jobs that each compute a kernel matrix: one for all the folds, or one for each."""
        if self._shared is not None:
            return [partial(self._shared.at, gamma, is_last=is_last)]
        return [partial(self._one_fold_at, gamma, split) for split in self._rows.splits]

    def mean_distance(self) -> float:
        """Give the unit of γ. Only this is learned from the labels of all the rows."""
        counts = self._rows.counts
        some = slice(None, None, 1 + len(counts) // _ROWS_FOR_MEAN_DISTANCE)
        total = counts[some] @ self._distances_of(some) @ counts
        mean = float(total / (counts[some].sum() * counts.sum()))
        if not mean < np.inf:
            raise Kernel(self._kernel).overflow()
        return mean if mean > 1e-300 else 1.0

    def _distances_of(self, some: slice) -> Floats:
        if self._wide is not None:
            return self._wide_distances(self._wide, self._every_row)()[some]
        X = self._scaling.by(self._every_row)
        if isinstance(X, np.ndarray) and X.size <= _SMALL_TABLE:
            return np.asarray(cdist(X[some], X, "cityblock" if self._power == 1 else "sqeuclidean"))
        return distances(X[some], X, self._power)

    def _one_fold_at(self, gamma: float, split: Split) -> FoldFits:
        train, _ = split
        if self._clones_each_fold():
            rows = self._rows
            X = self._scaling.by(train)
            return ClonedFolds(self._svm, X, rows.codes, [split], rows.counts).at(gamma)
        folds = self._folds([split], train, matrices=len(self._rows.splits))
        fits = folds.at(gamma, is_last=True)
        folds.forget_rows(self._scaling.when_needed(train))
        return fits

    def _clones_each_fold(self) -> bool:
        """A cheap matrix is as quick to compute again as to keep, which saves much memory.

        Two classes keep theirs, on which each ν starts from the last.
        """
        X, codes = self._rows.X, self._rows.codes
        return has_cheap_distances(X) and len(X) > _MOST_ROWS_TO_KEEP and bool(codes.max() > 1)

    def _folds(self, splits: Sequence[Split], train: Indices, matrices: int) -> GramFolds:
        """Give the folds of these `splits`, in rows that are scaled by the `train` rows."""
        if self._wide is None:
            return self._gram_folds(self._scaling.by(train), splits=splits, matrices=matrices)
        return self._gram_folds(
            self._rows.X,
            splits=splits,
            matrices=matrices,
            prepare=self._scaling.when_needed(train),
            distances=self._wide_distances(self._wide, train),
        )

    def _wide_distances(self, wide: WideRows, train: Indices) -> Callable[[], Floats]:
        if self._scaling.relevance is None or not len(train):
            return partial(wide.plain_distances, self._power)
        return partial(wide.weighted_distances, self._power, train, self._rows.codes[train])


def _loose_svm(model: Any, kernel: str, rows: int) -> RisingNuSVC:
    tolerance = min(_FOLD_TOLERANCES * model.tol, _LOOSEST_TOLERANCE)
    steps_per_row = _STEPS_PER_ROW_AND_DIGIT * -np.log10(tolerance)
    return RisingNuSVC(
        0.5,  # Each fit has its own.
        kernel=kernel,
        class_weight="balanced",
        fit_intercept=model.fit_intercept,
        tol=tolerance,
        cache_size=model.cache_size,
        max_iter=round(steps_per_row * (rows + 100)),
    )
