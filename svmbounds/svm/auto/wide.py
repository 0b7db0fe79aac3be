"""Give a wide table's standardised rows in no more columns than there are rows.

The short rows keep their Euclidean distances, so a Gaussian kernel cannot tell the difference.
Every further fit and prediction is then cheap.
"""

import numpy as np
from scipy.linalg import lapack

from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.columns import fill_standardised, summarise_columns
from svmbounds._core.lanes import aligned_empty
from svmbounds.svm.kernels.evaluator import padded
from svmbounds.svm.matrices import Matrix, as_rows, take_rows
from svmbounds.svm.scaling import spreads_of

from .scaling import ColumnSummary, Standardiser, summarise

_LEAST_COLUMNS = 500
_COLUMNS_FOR_EACH_ROW = 3
# The products are summed in float32 over this many columns at a time.
_COLUMNS_AT_ONCE = 1024
_FARTHEST = 1e15  # Its square stays within float32.
_ROUNDING = 1e-6  # of a product, as a share of the two rows' lengths


def is_wide(X: Matrix) -> bool:
    if not (isinstance(X, np.ndarray) and X.ndim == 2):
        return False
    return bool(X.shape[1] >= max(_COLUMNS_FOR_EACH_ROW * len(X), _LEAST_COLUMNS))


def shortened(X: Floats, train: Indices, counts: Floats, standardiser: Standardiser) -> Floats:
    """Learn the scaling from the `train` rows, which have these `counts`, and shorten all the rows.

    >>> rows = np.array([[0.0, 0, 0, 0], [1, 1, 1, 1]])
    >>> short = shortened(rows, np.arange(2), np.ones(2), Standardiser())
    >>> short.shape, float(np.linalg.norm(short[0] - short[1]))
    ((2, 1), 2.0)
    """
    X = as_rows(X)
    summary = _summarise_rows(X, train, counts)
    standardiser.learn(summary)
    # In this unit the training rows fit into float32, whatever the columns' own units.
    unit = float(np.max((summary.highs - summary.lows) / standardiser.spreads_)) or 1.0
    products = _products(X, standardiser.limits_, summary.means, unit * standardiser.spreads_)

    # With the lengths divided out, one far row cannot make the others look like rounding.
    lengths = np.sqrt(products.diagonal())
    divisors = np.where(lengths > 0, lengths, 1.0)
    cosines = products / np.outer(divisors, divisors)
    factor, pivots, rank, _ = lapack.dpstrf(cosines, tol=_ROUNDING, lower=True)
    directions = np.tril(factor)[pivots.argsort(), : max(rank, 1)]
    return np.ascontiguousarray(directions * (unit * lengths[:, None]))


def _summarise_rows(X: Floats, rows: Indices, counts: Floats) -> ColumnSummary:
    """Give what `summarise` gives for these rows, without a copy of them."""
    columns = X.shape[1]
    sums = aligned_empty((6, padded(columns, np.float64)), np.float64)
    sums[:] = 0
    sums[:3, :columns] = X[rows[counts.argmax()]]
    summarise_columns(sums, X, rows, counts / counts.sum())
    origins, lows, highs, steps, squares, other_values = sums[:, :columns]
    if not np.isfinite(squares).all():
        return summarise(take_rows(X, rows), counts)
    means = origins + steps
    spreads = spreads_of(np.sqrt((squares - steps**2).clip(0)), means, len(rows))
    return ColumnSummary(lows, highs, means, spreads, (other_values == 0) & (lows < highs))


def _products(X: Floats, limits: Floats, means: Floats, units: Floats) -> Floats:
    """Give the products of the rows, once they are clipped, centred and divided by `units`."""
    columns = X.shape[1]
    with np.errstate(over="ignore"):
        limits = limits.clip(means - _FARTHEST * units, means + _FARTHEST * units)
    steps = aligned_empty((4, padded(columns, np.float64)), np.float64)
    steps[:, columns:] = 0
    steps[:, :columns] = *limits, means, 1 / units
    products = np.zeros((len(X), len(X)))
    for start in range(0, columns, _COLUMNS_AT_ONCE):
        block = aligned_empty((len(X), min(_COLUMNS_AT_ONCE, steps.shape[1] - start)), np.float32)
        fill_standardised(block, X, start, steps)
        products += block @ block.T
    return products
