"""A seed that depends on the data, so that no split is a fixed function of row positions."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmbounds._core.arrays import Floats

from .matrices import row_blocks

_ROWS_FOR_INDICATORS = 100


def data_seed(X: Any, y: Any) -> int:
    """Digest a table into a 32-bit seed, which is the same for that table in any file form.

    It reads the non-zero values in single precision, row by row, and the sizes of the classes. So
    sparse or dense storage, the names of columns and classes, and the last digits do not matter.

    >>> data_seed([[0, 1.5], [2, 0]], ["a", "b"]) == data_seed(np.array([[0, 1.5], [2, 0]]), [0, 1])
    True
    """
    sizes = np.sort(np.bincount(pd.factorize(np.ravel(y), use_na_sentinel=False)[0]))
    digest = hashlib.sha256(sizes.astype("<i8").tobytes())
    # A wide table's signs come as bytes, and a copy in float64 would be eight times as large.
    is_bytes = isinstance(X, np.ndarray) and X.dtype == np.int8 and X.ndim == 2
    numbers = _numbered_indicators(X if is_bytes else as_numbers(X))
    for rows in row_blocks(numbers):
        block = numbers[rows]
        values = block.data if sparse.issparse(block) else block
        is_read = (values > 0) | (values < 0)  # NaN is neither.
        with np.errstate(over="ignore"):
            digest.update((values if is_read.all() else values[is_read]).astype("<f4").tobytes())
    return int.from_bytes(digest.digest()[:4])


def _numbered_indicators(numbers: Any) -> Any:
    """If each column has just one non-zero value, put the column's number in its place.

    A seed reads only the non-zero values, and those are the same in all one-hot tables of a size.
    """
    # Two rows settle it for most tables, which is far quicker if they are wide.
    if any(_has_two_values_in_a_column(numbers[:rows]) for rows in (2, _ROWS_FOR_INDICATORS)):
        return numbers
    numbered = sparse.csr_array(numbers != 0, dtype=np.float64)
    # Empty columns get no number, since file formats differ in them.
    numbered.data += np.unique(numbered.indices, return_inverse=True)[1]
    return numbered


def _has_two_values_in_a_column(numbers: Any) -> bool:
    """Zeros do not count."""
    stored = sparse.csr_array(numbers)
    stored.eliminate_zeros()
    columns, places = np.unique(stored.indices, return_inverse=True)
    one_of_each = np.zeros(len(columns))
    one_of_each[places] = stored.data
    return bool((stored.data != one_of_each[places]).any())


def as_numbers(X: Any) -> Any:
    """Give any rows as a float64 array or CSR matrix, for comparing them and not for training.

    Text becomes a number in [0, 1) that depends on that text alone, and a missing value NaN.
    """
    if sparse.issparse(X):
        matrix = sparse.csr_array(X, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        return matrix
    cells = np.asarray(X)
    cells = cells.reshape(len(cells), -1)
    if cells.dtype.kind in "biuf":
        return np.asarray(cells, dtype=np.float64)
    return np.column_stack([_column_as_numbers(column) for column in cells.T])


def _column_as_numbers(cells: Any) -> Floats:
    try:
        return np.asarray(cells, dtype=np.float64)
    except (TypeError, ValueError):
        is_text = pd.api.types.infer_dtype(cells) == "string"
        texts = cells if is_text else pd.Series(cells).map(str, na_action="ignore")
        codes, words = pd.factorize(texts)
    words = np.asarray(words, dtype=object)
    numbers = np.asarray(pd.to_numeric(words, errors="coerce"), dtype=np.float64)
    numbers = np.where(np.isnan(numbers), pd.util.hash_array(words) / 2.0**64, numbers)
    with_missing: Floats = np.append(numbers, np.nan)[codes]
    return with_missing
