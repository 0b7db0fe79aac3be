"""From the decision values of each pair of classes to the probability of each class."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm import one_vs_one
from svmbounds.svm.decision import KernelRows
from svmbounds.svm.folds.fit import FoldFit
from svmbounds.svm.solver.classes import pair_classes

from .coupling import couple_many, couple_two, normalised, own_values
from .sigmoids import OwnValues, fit_sigmoids, is_worse_than_chance
from .temperature import fit_temperature

# A fold's kernel values are needed twice. Beyond this many they are computed twice.
_MOST_VALUES_KEPT = 2**21


@dataclass(frozen=True)
class Calibration:
    """Sigmoids, by pair of classes, and then a temperature and an offset for each class.

    Two classes need only their sigmoid: their temperature is 1, and their offsets are 0.
    """

    sigmoids: Floats
    temperature: float
    class_offsets: Floats

    @property
    def is_flat(self) -> bool:
        """Whether it gives every row the classes' shares."""
        return not self.sigmoids[:, 0].any()

    def tempered(self, coupled: Floats) -> Floats:
        if len(self.class_offsets) == 2:
            return coupled
        return normalised(coupled / self.temperature + self.class_offsets)

    def reweighted(self, factors: Floats) -> Self:
        """Give the calibration for rows in which each class is so many times as common."""
        logs = np.log(factors)
        if len(factors) == 2:
            shift = np.array([0.0, logs[1] - logs[0]])
            return replace(self, sigmoids=self.sigmoids + shift)
        return replace(self, class_offsets=self.class_offsets + logs)


class HeldOutFold(NamedTuple):
    """The rows that a fold held out, and its model if one could be trained."""

    rows: Indices
    fit: FoldFit | None


class Calibrated(NamedTuple):
    """A calibration for rows like the held-out ones, and what it makes of those, fold by fold."""

    calibration: Calibration
    log_probabilities: Floats


def calibrate(
    folds: Sequence[HeldOutFold], codes: Indices, counts: Floats, class_counts: Floats
) -> Calibrated:
    """Fit a calibration to out-of-fold values. `codes` and `counts` go by row.

    `class_counts` say how many rows of each class the folds hold out.
    """
    classes = len(class_counts)
    values = [_FoldValues(fold, codes, classes) for fold in folds]
    by_rival = [of_fold.own_values(counts) for of_fold in values]
    log_shares = np.log(class_counts / class_counts.sum())
    if classes == 2 and is_worse_than_chance(by_rival):
        sigmoids = np.array([[0.0, log_shares[1] - log_shares[0]]])
    else:
        sigmoids = fit_sigmoids(by_rival, class_counts)

    coupled = np.concatenate([of_fold.coupled(sigmoids, log_shares) for of_fold in values])
    calibration = Calibration(sigmoids, 1.0, np.zeros(classes))
    if classes > 2:
        is_judged = np.concatenate([of_fold.knows_class for of_fold in values])
        judged = np.concatenate([fold.rows for fold in folds])[is_judged]
        fitted = fit_temperature(coupled[is_judged], codes[judged], counts[judged], log_shares)
        calibration = Calibration(sigmoids, *fitted)
    return Calibrated(calibration, calibration.tempered(coupled))


class _FoldValues:
    """One fold's values on its held-out rows. Its model may lack some of the classes."""

    def __init__(self, fold: HeldOutFold, codes: Indices, classes: int) -> None:
        self._rows, fit = fold
        self._codes = codes[self._rows]
        self._classes = classes
        self._known = np.zeros(0, np.intp) if fit is None else fit.classes
        self.knows_class = np.bincount(self._known, minlength=classes)[self._codes] > 0
        if fit is not None:
            kind = _OnePair if len(self._known) == 2 else _ManyPairs
            self._model = kind(fit, self._rows)

    def own_values(self, counts: Floats) -> OwnValues:
        values = np.full((len(self._rows), self._classes), np.nan)
        if len(self._known):
            owners = np.searchsorted(self._known, self._codes) * self.knows_class
            values[:, self._known] = self._model.own_values(owners)
            values[~self.knows_class] = np.nan
        return OwnValues(values, self._codes, counts[self._rows])

    def coupled(self, sigmoids: Floats, log_shares: Floats) -> Floats:
        """Without a model, each class gets its share. A class that the model lacks gets nothing."""
        if not len(self._known):
            return np.tile(log_shares, (len(self._rows), 1))
        if len(self._known) == self._classes:
            return self._model.coupled(sigmoids)
        first, second = pair_classes(len(self._known))
        pairs = one_vs_one.pair_number(self._known[first], self._known[second], self._classes)
        logs = np.full((len(self._rows), self._classes), -np.inf)
        logs[:, self._known] = self._model.coupled(sigmoids[pairs])
        return logs


class _OnePair:
    """What a model of two classes says of some rows."""

    def __init__(self, fit: FoldFit, rows: Indices) -> None:
        (self._values,) = np.concatenate(list(fit.pair_values(rows)), axis=1)

    def own_values(self, owners: Indices) -> Floats:
        return np.where(owners[:, None] == [0, 1], np.nan, self._values[:, None] * [1, -1])

    def coupled(self, sigmoids: Floats) -> Floats:
        return couple_two(self._values, sigmoids)


class _ManyPairs:
    """What a model of more classes says of some rows."""

    def __init__(self, fit: FoldFit, rows: Indices) -> None:
        assert fit.expansion is not None
        self._model, kernel_rows = fit.expansion()
        self._runs: Callable[[], Iterable[KernelRows]] = partial(kernel_rows, rows)
        if len(rows) * self._model.starts[-1] <= _MOST_VALUES_KEPT:
            kept = list(self._runs())
            self._runs = lambda: kept

    def own_values(self, owners: Indices) -> Floats:
        runs = []
        for run in self._runs():
            runs.append(own_values(self._model, run, owners[: len(run.rows)]))
            owners = owners[len(run.rows) :]
        return np.concatenate(runs)

    def coupled(self, sigmoids: Floats) -> Floats:
        return np.concatenate([couple_many(self._model, run, sigmoids) for run in self._runs()])
