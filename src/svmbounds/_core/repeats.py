"""Find the rows that repeat an earlier one."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Indices
from .jit import compiled

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio
_HALF = np.uint64(32)


@compiled
def find_first_copies(
    first: Indices, bits: NDArray[np.uint64], rows: Indices, table: Indices
) -> None:
    """For each of `rows`, the position in `rows` where its bit pattern first occurs.

    `table` is a hash table filled with -1, whose length is a power of two above `len(rows)`.
    """
    mask = len(table) - 1
    for position in range(len(rows)):
        row = rows[position]
        key = np.uint64(0)
        for feature in range(bits.shape[1]):
            key = (key ^ (key >> _HALF) ^ bits[row, feature]) * _MIXER
        slot = np.intp((key ^ (key >> _HALF)) * _MIXER >> _HALF) & mask
        while table[slot] >= 0:
            other, feature = rows[table[slot]], 0
            while feature < bits.shape[1] and bits[row, feature] == bits[other, feature]:
                feature += 1
            if feature == bits.shape[1]:
                break
            slot = (slot + 1) & mask
        if table[slot] < 0:
            table[slot] = position
        first[position] = table[slot]
