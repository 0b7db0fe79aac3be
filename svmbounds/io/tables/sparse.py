"""The cells of a table whose rows list only what differs from the usual."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

MAX_DENSE_CELLS = 10_000_000


class SparseCells:
    """`rows` gives, by line, the cell of each listed column. Any other is that of `omitted`."""

    def __init__(self, rows: dict[int, dict[int, str]], omitted: Sequence[str]) -> None:
        self.lines, self._omitted = list(rows), omitted
        self._columns: list[dict[int, str]] = [{} for _ in omitted]
        for position, row in enumerate(rows.values()):
            for index, cell in row.items():
                self._columns[index][position] = cell

    def column(self, index: int) -> list[str]:
        cells = [self._omitted[index]] * len(self.lines)
        for position, cell in self._columns[index].items():
            cells[position] = cell
        return cells

    def is_numeric(self, index: int, missing: Sequence[str]) -> bool:
        """Whether a matrix can hold the column: it omits zeros, and lacks no value."""
        cells = {"0", *self._columns[index].values()}
        return self._omitted[index] == "0" and cells.isdisjoint(
            ["", "nan", "inf", "-inf", *missing]
        )

    def matrix(self, indices: Sequence[int]) -> Any:
        columns = [self._columns[index] for index in indices]
        values = np.array([cell for column in columns for cell in column.values()], dtype=float)
        rows = [position for column in columns for position in column]
        starts = np.cumsum([0, *map(len, columns)])
        return sparse.csc_matrix((values, rows, starts), (len(self.lines), len(columns))).tocsr()
