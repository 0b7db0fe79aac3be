"""The SVM inside the default model, and the rows on which it is cross-validated."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.random import RandomState

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.errors import FitRefusedError
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.folds.fit import FoldFit, FoldFits
from svmbounds.svm.folds.splits import Split, dealt_splits
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.solver.formulations import Formulation, RisingNu

from .scaling import Standardiser

FOLDS = 5


class RisingNuSVC(NuSVC):
    """A `NuSVC` that raises ν where the margin vanishes, and so never refuses a fit for that."""

    def _formulation(self) -> Formulation:
        return RisingNu(float(self.nu), relative=False)


@dataclass(frozen=True)
class SplitRows:
    """Rows to cross-validate on. `counts` are their weights, and `splits` index into them.

    `spare` rows are independent of these, so what is learned from them can serve every fold.
    """

    X: Matrix
    codes: Indices
    counts: Floats
    splits: Sequence[Split]
    spare: Self | None = None

    @cached_property
    def held_out(self) -> Indices:
        """The test rows of all the folds, end to end."""
        return np.concatenate([test for _, test in self.splits])

    def standardised(self, scale: bool) -> Self:
        """Standardising takes no labels, so all the folds can share it."""
        standardiser = Standardiser(scale).fit(self.X, self.counts)
        spare = self.spare and replace(self.spare, X=standardiser.transform(self.spare.X))
        return replace(self, X=standardiser.transform(self.X), spare=spare)


def each_fit(paths: Iterable[FoldFits], nu: float) -> Iterator[FoldFit | FitRefusedError]:
    """Fit one fold after another, from what the jobs of `RecipeFolds.at` give."""
    for fits_at in paths:
        yield from fits_at(nu)


def trainable(splits: Sequence[Split], codes: Indices, rng: RandomState) -> list[Split]:
    """Give plain folds in place of groups or periods that leave no fold two classes to train on."""
    if any(len(train) and np.ptp(codes[train]) for train, _ in splits):
        return list(splits)
    return dealt_splits(FOLDS, codes, None, rng)
