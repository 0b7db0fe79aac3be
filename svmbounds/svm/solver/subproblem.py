"""Some rows of the dual problem, and the rules for choosing which to work on."""

from dataclasses import dataclass

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dual import ROUND_OFF, Dual
from svmbounds._core.selection import Marks, mark_doubtful, mark_promising


@dataclass(frozen=True)
class Subproblem:
    """The dual problem on some rows, with every other α held where it is."""

    rows: Indices  # into the evaluator's reference rows
    signs: Floats
    dual: Dual

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def groups(self) -> list[slice]:
        split = self.dual.split
        both = (slice(0, split), slice(split, len(self)))
        return [group for group in both if group.stop > group.start]

    def take(self, chosen: Indices) -> "Subproblem":
        """A copy of the rows at the ascending positions `chosen`."""
        alpha, upper, gradient, radius, split, linear = self.dual
        split = int(chosen.searchsorted(split))
        dual = Dual(alpha[chosen], upper[chosen], gradient[chosen], radius[chosen], split, linear)
        return Subproblem(self.rows[chosen], self.signs[chosen], dual)

    def put(self, chosen: Indices, dual: Dual) -> None:
        """Write back the progress made on `take(chosen)`."""
        self.dual.alpha[chosen], self.dual.gradient[chosen] = dual.alpha, dual.gradient

    def others(self, chosen: Indices) -> Indices:
        left_out = np.ones(len(self), bool)
        left_out[chosen] = False
        return left_out.nonzero()[0]

    def fill_lowest(self, total: float) -> None:
        """Set α to sum to `total` in each group, filling the rows of lowest gradient first."""
        for group in self.groups:
            alpha, upper = self.dual.alpha[group], self.dual.upper[group]
            order = self.dual.gradient[group].argsort()
            alpha[:], spent = 0, upper[order].cumsum()
            full = int(spent.searchsorted(total * (1 + 10 * ROUND_OFF), side="right"))
            alpha[order[:full]] = upper[order[:full]]
            left = total - (spent[full - 1] if full else 0)
            if left > 10 * ROUND_OFF * total and full < len(order):
                alpha[order[full]] = left

    def subsample(self, stride: int) -> "Subproblem":
        """Every `stride`-th row, or more of a small group, weighted to keep each group's weight."""
        steps = (min(max((group.stop - group.start) // 64, 1), stride) for group in self.groups)
        chosen = np.concatenate(
            [np.arange(g.start, g.stop, step) for g, step in zip(self.groups, steps, strict=True)]
        )
        sample = self.take(chosen)
        for own, whole in zip(sample.groups, self.groups, strict=True):
            sample.dual.upper[own] *= self.dual.upper[whole].sum() / sample.dual.upper[own].sum()
        return sample

    def most_promising(self, size: int, keep_free: bool = True) -> Indices:
        """About `size` rows: the free ones if asked, then those that violate the KKT conditions
        most, or are nearest to doing so."""
        chosen = np.empty(len(self), bool)
        mark_promising(chosen, self.dual, size, keep_free)
        return chosen.nonzero()[0]

    def in_doubt(self, error: float) -> Marks:
        """The rows that could set the KKT gap or a threshold, if gradients are off by `error`."""
        doubtful = np.empty(len(self), bool)
        mark_doubtful(doubtful, self.dual, error)
        return doubtful
