"""The training rows by class, and the pairs that the classes form."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.kernels.stored import StoredGram

from .duplicates import DistinctRows

# In rows. Beyond it, the general solver's low precision and working sets are the quicker way.
LARGEST_SMALL_PAIR = 700
COSTLY_DEPTH = 256  # multiply-adds; from here on, even one pair should compute no value twice
_LARGEST_BLOCK = 1500  # of the working sets that the general solver usually holds


@lru_cache(maxsize=4)
def pair_classes(classes: int) -> tuple[Indices, Indices]:
    """Give the first class of each pair, and the second."""
    first, second = np.triu_indices(classes, 1)
    return np.ascontiguousarray(first), np.ascontiguousarray(second)


class Classes:
    """The distinct training rows of each class."""

    def __init__(
        self, sides: Sequence[DistinctRows], names: Sequence[object], weight_unit: float
    ) -> None:
        self.sides, self.names, self.weight_unit = sides, names, weight_unit
        self.first, self.second = pair_classes(len(sides))
        self.counts = np.array([len(side.rows) for side in sides])
        self.pair_sizes = self.counts[self.first] + self.counts[self.second]

    def is_worth_storing(self, depth: int, cache_bytes: float) -> bool:
        """Whether to compute the whole Gram matrix, at `depth` multiply-adds for each value."""
        rows, largest = int(self.counts.sum()), int(self.pair_sizes.max())
        block = min(largest, _LARGEST_BLOCK)
        if StoredGram.bytes_for(rows) + 2 * StoredGram.bytes_for(block) > cache_bytes:
            return False
        if len(self.sides) == 2 and depth < COSTLY_DEPTH:
            return False
        return 2 * rows / len(self.sides) <= LARGEST_SMALL_PAIR

    @cached_property
    def rows(self) -> Indices:
        return np.concatenate([side.rows for side in self.sides])

    @cached_property
    def starts(self) -> Indices:
        return np.concatenate([[0], self.counts.cumsum()])

    @cached_property
    def row_weights(self) -> Floats:
        return np.concatenate([side.weights for side in self.sides])

    @cached_property
    def pair_weights(self) -> tuple[Floats, Floats, Floats]:
        """Those of each pair's first class, of its second, and of its lightest row."""
        whole, least = np.array([(side.weight, side.least_weight) for side in self.sides]).T
        first, second = self.first, self.second
        return whole[first], whole[second], np.minimum(least[first], least[second])
