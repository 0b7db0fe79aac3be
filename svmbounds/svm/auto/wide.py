"""Work with a wide table's distances, which are far fewer than its values.

The table is read a few columns at a time, which are scaled while they are in the cache. So no
scaled copy of it is made.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import lapack

from svmbounds._core.arrays import Floats, Indices, Reals
from svmbounds._core.columns import fill_standardised, summarise_columns
from svmbounds._core.dense import NEGATED_DISTANCE, NEGATED_L1_DISTANCE, fill_block
from svmbounds._core.lanes import aligned_empty
from svmbounds.svm.kernels.evaluator import padded
from svmbounds.svm.matrices import Matrix, as_rows, middle_of, take_rows
from svmbounds.svm.scaling import spreads_of
from svmbounds.svm.selection import between_class_share

from .scaling import ColumnSummary, Standardiser, relevance_weights, summarise

_LEAST_COLUMNS = 500
_COLUMNS_FOR_EACH_ROW = 3
_COLUMNS_AT_ONCE = 1024  # Few enough for a sum in float32.
_FARTHEST = 1e15  # Its square stays within float32.
_ROUNDING = 1e-6  # of a product, as a share of the two rows' lengths


def is_wide(X: Matrix) -> bool:
    if not (isinstance(X, np.ndarray) and X.ndim == 2):
        return False
    return bool(X.shape[1] >= max(_COLUMNS_FOR_EACH_ROW * len(X), _LEAST_COLUMNS))


class WideRows:
    """Rows as a `Standardiser` that is fitted to them would give them."""

    def __init__(self, X: Floats, counts: Floats, scale: bool) -> None:
        self._X = as_rows(X)
        self._counts = counts
        summary = _summarise_rows(self._X, np.arange(len(X)), counts)
        standardiser = Standardiser(scale).learn(summary)
        self._limits = standardiser.limits_
        self._spreads = standardiser.spreads_
        self._unit = _unit(summary, self._spreads)
        # One far row would drag the means away, and the other rows would lose their digits.
        self._centres = middle_of(self._X)
        self._plain: dict[int, Floats] = {}

    def plain_distances(self, power: int) -> Floats:
        """Give Σ|x - z|^power between all the rows."""
        if power not in self._plain:
            self._plain[power] = self._distances(power, 1.0)
        return self._plain[power]

    def weighted_distances(self, power: int, train: Indices, codes: Indices) -> Floats:
        """The same after a `RelevanceScaler` of the `train` rows, which have these `codes`."""
        counts = self._counts[train]
        blocks = self._weighted_blocks(1.0, np.float32)
        shares = np.concatenate([between_class_share(one, codes, counts, train) for one in blocks])
        return self._distances(power, relevance_weights(shares[: self._X.shape[1]]))

    def _distances(self, power: int, weights: Floats | float) -> Floats:
        # On smooth rows, such as spectra, a wide Gaussian kernel's margin lies in the last digits.
        dtype = np.float64 if power == 2 else np.float32
        count = len(self._X)
        rows = np.arange(padded(count, dtype)) % count
        pairing = NEGATED_DISTANCE if power == 2 else NEGATED_L1_DISTANCE
        negated = aligned_empty((len(rows), len(rows)), dtype)
        total = np.zeros((count, count))
        for block in self._weighted_blocks(weights, dtype):
            fill_block(negated, block, rows, block, rows, (0, len(rows)), pairing, True)
            total -= negated[:count, :count]
        with np.errstate(over="ignore", invalid="ignore"):  # The caller reports it.
            return np.asarray(total * np.float64(self._unit) ** power)

    def _weighted_blocks(self, weights: Floats | float, dtype: Any) -> Iterator[Reals]:
        units = self._unit * self._spreads / weights
        return _blocks(self._X, self._limits, self._centres, units, dtype)


def shortened(X: Floats, train: Indices, counts: Floats, standardiser: Standardiser) -> Floats:
    """Give the standardised rows in no more columns than there are rows.

    They keep their Euclidean distances, so a Gaussian kernel cannot tell the difference. The
    scaling is learned from the `train` rows, which have these `counts`.

    >>> rows = np.array([[0.0, 0, 0, 0], [1, 1, 1, 1]])
    >>> short = shortened(rows, np.arange(2), np.ones(2), Standardiser())
    >>> short.shape, float(np.linalg.norm(short[0] - short[1]))
    ((2, 1), 2.0)
    """
    X = as_rows(X)
    summary = _summarise_rows(X, train, counts)
    standardiser.learn(summary)
    unit = _unit(summary, standardiser.spreads_)
    products = np.zeros((len(X), len(X)))
    units = unit * standardiser.spreads_
    for block in _blocks(X, standardiser.limits_, summary.means, units, np.float32):
        products += block @ block.T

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


def _unit(summary: ColumnSummary, spreads: Floats) -> float:
    """In this unit the training rows fit into float32, whatever the columns' own units."""
    return float(np.max((summary.highs - summary.lows) / spreads)) or 1.0


def _blocks(
    X: Floats, limits: Floats, centres: Floats, units: Floats, dtype: Any
) -> Iterator[Reals]:
    """Yield runs of the columns, clipped, centred and divided by `units`. Zeros pad the last."""
    columns = X.shape[1]
    with np.errstate(over="ignore"):
        limits = limits.clip(centres - _FARTHEST * units, centres + _FARTHEST * units)
    steps = aligned_empty((4, padded(columns, np.float64)), np.float64)
    steps[:, :columns] = *limits, centres, 1 / units
    steps[:, columns:] = 0
    for start in range(0, columns, _COLUMNS_AT_ONCE):
        block = aligned_empty((len(X), min(_COLUMNS_AT_ONCE, steps.shape[1] - start)), dtype)
        fill_standardised(block, X, start, steps)
        yield block
