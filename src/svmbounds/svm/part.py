"""Some rows of the dual problem, and the rules for choosing which to work on."""

from dataclasses import dataclass

import numpy as np

from .._core.arrays import Floats, Indices
from .._core.dual import DUST, Dual
from .._core.selection import mark_doubtful, mark_promising


@dataclass(frozen=True)
class Part:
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

    def take(self, chosen: Indices) -> "Part":
        """A copy of the rows at the ascending positions `chosen`."""
        alpha, upper, gradient, radius, split = self.dual
        split = int(np.searchsorted(chosen, split))
        dual = Dual(alpha[chosen], upper[chosen], gradient[chosen], radius[chosen], split)
        return Part(self.rows[chosen], self.signs[chosen], dual)

    def put(self, chosen: Indices, dual: Dual) -> None:
        """Write back the progress made on `take(chosen)`."""
        self.dual.alpha[chosen], self.dual.gradient[chosen] = dual.alpha, dual.gradient

    def others(self, chosen: Indices) -> Indices:
        left_out = np.ones(len(self), bool)
        left_out[chosen] = False
        return left_out.nonzero()[0]

    def place(self, total: float) -> None:
        """Spend `total` in each group on the rows of lowest gradient."""
        for group in self.groups:
            upper = self.dual.upper[group]
            needed = min(len(upper), int(total / upper.min()) + 2)
            order = _lowest(self.dual.gradient[group], needed)
            order = order[np.argsort(self.dual.gradient[group][order])]
            spent = np.cumsum(upper[order])
            full = int(np.searchsorted(spent, total * (1 + 10 * DUST), side="right"))
            alpha = self.dual.alpha[group]
            alpha[:] = 0
            alpha[order[:full]] = upper[order[:full]]
            left = total - (spent[full - 1] if full else 0.0)
            if left > 10 * DUST * total and full < needed:
                alpha[order[full]] = left

    def thinned(self, stride: int) -> "Part":
        """Every `stride`-th row, or more of a small group, standing in for those left out."""
        chosen = np.concatenate(
            [
                np.arange(
                    group.start, group.stop, np.clip((group.stop - group.start) // 64, 1, stride)
                )
                for group in self.groups
            ]
        )
        sample = self.take(chosen)
        for own, whole in zip(sample.groups, self.groups, strict=True):
            sample.dual.upper[own] *= self.dual.upper[whole].sum() / sample.dual.upper[own].sum()
        return sample

    def most_promising(self, size: int, keep_free: bool = True) -> Indices:
        chosen = np.empty(len(self), bool)
        mark_promising(chosen, np.empty(len(self) + 1), self.dual, size, keep_free)
        return chosen.nonzero()[0]

    def in_doubt(self, error: float) -> Indices:
        doubtful = np.empty(len(self), bool)
        mark_doubtful(doubtful, self.dual, error)
        return doubtful.nonzero()[0]


def _lowest(values: Floats, count: int) -> Indices:
    """The positions of the `count` lowest values, in no order."""
    return (
        np.arange(len(values)) if count >= len(values) else np.argpartition(values, count)[:count]
    )
