import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from svmbounds.svm.matrices import take_columns, take_rows

X = np.arange(12.0).reshape(4, 3)
ORDER = np.array([2, 0])
MATRICES = [X, sparse.csr_array(X), pd.DataFrame(X, [3, 2, 1, 0], [2, 1, 0]), pl.DataFrame(X)]


def dense(table):
    return table.toarray() if sparse.issparse(table) else np.asarray(table)


@pytest.mark.parametrize("table", [*MATRICES, X.tolist(), pa.table(list(X.T), list("abc"))])
def test_rows_are_taken_by_position_and_keep_their_container(table):
    taken = take_rows(table, ORDER)
    assert type(taken) is type(table)
    assert dense(taken).tolist() == X[ORDER].tolist()


@pytest.mark.parametrize("table", MATRICES)
def test_columns_are_taken_by_position(table):
    assert dense(take_columns(table, ORDER)).tolist() == X[:, ORDER].tolist()
