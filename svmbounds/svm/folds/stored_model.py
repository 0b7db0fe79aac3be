"""A fold's model that reads its kernel values from the matrix on which it was fitted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm import one_vs_one
from svmbounds.svm.decision import KernelRows, rows_per_block
from svmbounds.svm.kernels.stored import StoredGram
from svmbounds.svm.solver.all_pairs import PairFits
from svmbounds.svm.threads import slices

from .fit import Expansion


@dataclass(frozen=True)
class StoredModel:
    """`members` are each class's training rows, and `starts` its first position in the matrix."""

    stored: StoredGram
    fits: PairFits
    members: Sequence[Indices]
    starts: Indices

    def pair_values(self, rows: Indices) -> Iterator[Floats]:
        support, coefficients = one_vs_one.pack(
            self.fits.against, self.fits.intercept, self.members
        )
        dual_coef, intercept, counts = coefficients
        for run in slices(len(rows), rows_per_block(len(support), len(intercept))):
            values = np.zeros((len(rows[run]), 0))  # if no pair has a margin
            if len(support):
                values = self.stored.block(self.stored.features, rows[run], support)
            sums = one_vs_one.pair_sums(dual_coef, counts, values.T)
            sums += intercept[:, None]
            yield sums

    def expansion(self) -> Expansion:
        """Every row of the matrix counts as a vector, so that no value has to be copied.

        A held-out row's multipliers are 0, so it adds nothing.
        """
        gram, position = self.stored.features, self.stored.position
        against = self.fits.against
        # The copies of a row have one position, at which their multipliers add up.
        cells = len(gram) * np.arange(len(against))[:, None] + position
        sums = np.bincount(cells.ravel(), against.ravel(), len(against) * len(gram))
        multipliers = np.asarray(sums, np.float64).reshape(len(against), -1)
        model = one_vs_one.ByRival(multipliers, self.fits.intercept, self.starts)
        return Expansion(model, lambda rows: iter([KernelRows(gram, position[rows])]))
