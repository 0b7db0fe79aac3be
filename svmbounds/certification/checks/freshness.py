"""Whether rows are new to a model, judged from a digest of its training rows.

Rows with few possible values repeat by chance, so a match alone proves nothing. Instead, new rows
must lie no closer to the training rows than those lie to one another.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.spatial import KDTree

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification.sample import hashed_groups, row_hashes, shared_groups
from svmbounds.svm.matrices import row_blocks, take_sparse_columns, used_columns
from svmbounds.svm.seeding import as_numbers
from svmbounds.svm.threads import slices

_SKETCH_WIDTH = 6
# The chance that one of the tests below takes fresh rows for copies.
_FALSE_ALARM = 0.002
# Distances at which neighbours are counted, as shares of the usual distance between neighbours.
_RADII = np.append(4.0 ** -np.arange(1, 5), 0)
_ROUND_OFF = 1e-6
_CLOSEST = 5
_MOST_PROBES = 5000
_ROWS_FOR_COINCIDENCE = 1000
_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class SeenRows:
    """A digest of a model's training rows, and of their groups.

    Attributes
    ----------
    columns, centres, ranges : ndarray
        The features that vary, and how they are scaled before the projection.
    sketches : ndarray of shape (2, rows, 6)
        Random projections of the rows, in which near rows stay near. The first weighs all
        features alike. The second keeps their units, since rounding to a few decimals can wipe
        out a feature of small range.
    coincidence : float
        The chance that two separate cases agree in every feature, were the features independent.
    groups : ndarray
        A hash of each group's name. It is empty if the rows had no groups.
    dependence : tuple of str
        Reasons to doubt that rows from this source are independent.
    subjects : ndarray
        For rows without groups, hashes of the columns that named subjects, and of those subjects.
    """

    columns: Indices
    centres: Floats
    ranges: Floats
    sketches: NDArray[np.float32]
    coincidence: float
    groups: NDArray[np.uint64]
    dependence: tuple[str, ...] = ()
    subjects: NDArray[np.uint64] = field(default_factory=lambda: hashed_groups(()))

    @classmethod
    def of(cls, X: Any, group_names: Any = ()) -> Self:
        numbers = as_numbers(X)
        if sparse.issparse(numbers):  # Its empty columns may be millions.
            used = used_columns(numbers)
            numbers = take_sparse_columns(numbers, used)
        else:
            used = np.arange(numbers.shape[1])
        lowest, highest = _extremes(numbers)
        varying = np.flatnonzero((highest > lowest) & np.isfinite(highest - lowest))
        centres = (lowest + highest)[varying] / 2
        ranges = (highest - lowest)[varying]
        sketches = _project(numbers, varying, centres, ranges)
        coincidence = _chance_of_agreeing(numbers[:_ROWS_FOR_COINCIDENCE], varying)
        columns = used[varying].astype(np.intp)
        return cls(columns, centres, ranges, sketches, coincidence, hashed_groups(group_names))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {each.name: np.asarray(getattr(self, each.name)) for each in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        values = {each.name: arrays[each.name] for each in fields(cls) if each.name in arrays}
        values["dependence"] = tuple(map(str, values.get("dependence", ())))
        values["coincidence"] = float(values["coincidence"])
        return cls(**values)

    def against_freshness(self, X: Any, group_names: Any, kind: str) -> tuple[str, ...]:
        """Give the reasons to doubt that rows of some `kind`, such as "test", are new."""
        objections = list(self.dependence)
        if self.repeated_in(X):
            objections.append(f"{kind} rows repeat training rows more often than new rows would")
        if self.copied_within(X):
            objections.append(f"{kind} rows repeat one another more often than new rows would")
        if len(self.groups) and not len(group_names):
            objections.append(
                f"the training rows are grouped, but the {kind} rows' groups are unknown"
            )
        if shared := shared_groups(self.groups, group_names):
            objections.append(f"the group {shared[0]!r} has both training and {kind} rows")
        return tuple(objections)

    def repeated_in(self, X: Any) -> bool:
        """Whether `X` holds exact, rounded or jittered copies of the training rows."""
        new = _project(as_numbers(X), self.columns, self.centres, self.ranges)
        scaled, in_units = map(_Neighbours, self.sketches, new)
        chance_repeats = self.coincidence * self.sketches.shape[1] * new.shape[1] > _FALSE_ALARM
        return (
            (not chance_repeats and scaled.a_few_are_too_close())
            or scaled.too_many_are_close()
            or in_units.too_many_are_close()
            or scaled.counts_agree_too_well()
        )

    def copied_within(self, X: Any) -> bool:
        """Whether `X` holds copies of its own rows, beyond what the training rows make likely.

        Among rows from one source, all the copies of a repeated row are in `X` with a chance of
        at most the square of its share of the rows.
        """
        _, first, counts = np.unique(row_hashes(X), return_index=True, return_counts=True)
        if counts.max() == 1:
            return False
        new = _project(as_numbers(X), self.columns, self.centres, self.ranges)[0]
        distinct, seen_counts = np.unique(self.sketches[0], axis=0, return_counts=True)
        distances, nearest = KDTree(distinct).query(new[first], distance_upper_bound=_ROUND_OFF)
        is_seen = np.isfinite(distances)
        only_here = (~is_seen & (counts > 1)).sum()
        elsewhere = len(np.union1d(nearest[is_seen], np.flatnonzero(seen_counts > 1)))
        share = len(new) / (len(new) + seen_counts.sum())
        return bool(special.bdtrc(only_here - 1, only_here + elsewhere, share**2) < _FALSE_ALARM)


class _Neighbours:
    """The distance to the nearest training row: from the others (`inside`), and from new rows."""

    def __init__(self, training: NDArray[np.float32], new: NDArray[np.float32]) -> None:
        distinct, self.counts = np.unique(training, axis=0, return_counts=True)
        tree = KDTree(distinct)
        step = math.ceil(len(distinct) / _MOST_PROBES)
        spacing = tree.query(distinct[::step], k=[2])[0][:, 0]
        copies = self.counts[::step]
        self.inside = np.repeat(np.where(copies > 1, 0, spacing), copies)
        usual = float(np.median(spacing)) if len(distinct) > 1 else 1.0
        self.radii = np.maximum(usual * _RADII, _ROUND_OFF)
        self.across, self.nearest = tree.query(new, distance_upper_bound=self.radii[0])
        # There are this many pairs of a new and a training row for each pair of training rows.
        self.pairs_ratio = 2 * len(new) / len(self.inside)

    def a_few_are_too_close(self) -> bool:
        """Compare the closest few new rows with the closest two training rows.

        Small ratios of those distances are commonest on a line, so the chance is taken for one.
        """
        closest = np.sort(self.across)[:_CLOSEST]
        smallest = self.inside.min()
        if not _ROUND_OFF < smallest < np.inf:
            return False
        chances = 1 - smallest / (smallest + self.pairs_ratio * closest)
        return bool((chances ** np.arange(1, len(closest) + 1)).min() < _FALSE_ALARM / 2)

    def too_many_are_close(self) -> bool:
        """Test the share of close pairs that join a new row to a training row."""
        new_pairs = (self.across[:, None] <= self.radii).sum(axis=0)
        # Two close training rows are counted once from each end.
        training_pairs = ((self.inside[:, None] <= self.radii).sum(axis=0) + 1) // 2
        share = self.pairs_ratio / (1 + self.pairs_ratio)
        p_values = special.bdtrc(new_pairs - 1, new_pairs + training_pairs, share)
        return bool(p_values.min() < _FALSE_ALARM / len(self.radii))

    def counts_agree_too_well(self) -> bool:
        """Where nearly all rows repeat, copies show as a χ² that is too small for two samples."""
        if len(self.counts) < 2 or not (self.across <= self.radii[1]).all():
            return False
        new_counts = np.bincount(self.nearest, minlength=len(self.counts))
        if np.array_equal(self.counts, new_counts):
            return True
        totals = self.counts + new_counts
        share = new_counts.sum() / totals.sum()
        # Whole numbers often hit their expectation, which a continuous χ² would find incredible.
        residuals = np.maximum(np.abs(new_counts - share * totals), 0.5)
        statistic = (residuals**2 / (totals * share * (1 - share))).sum()
        return bool(special.chdtr(len(totals) - 1, statistic) < _FALSE_ALARM)


def _extremes(numbers: Any) -> tuple[Floats, Floats]:
    if sparse.issparse(numbers):
        return numbers.min(axis=0).toarray().ravel(), numbers.max(axis=0).toarray().ravel()
    return np.fmin.reduce(numbers), np.fmax.reduce(numbers)


def _project(
    numbers: Any, columns: Indices, centres: Floats, ranges: Floats
) -> NDArray[np.float32]:
    # Saved digests need the same directions for ever, which only the legacy generator promises.
    directions = np.random.RandomState(0).standard_normal((len(columns), _SKETCH_WIDTH))
    scaled = directions / (ranges[:, None] * np.sqrt(len(ranges)))
    directions = np.stack([scaled, directions / np.linalg.norm(ranges)], axis=1)
    directions = directions.reshape(len(columns), 2 * _SKETCH_WIDTH)
    if sparse.issparse(numbers):
        projected = take_sparse_columns(numbers, columns) @ directions - centres @ directions
    else:
        projected = np.empty((len(numbers), directions.shape[1]))
        for rows in row_blocks(numbers):
            centred = numbers[rows][:, columns] - centres
            if not np.isfinite(centred).all():
                np.nan_to_num(centred, copy=False)
            projected[rows] = centred @ directions
    sketches: NDArray[np.float32] = np.nan_to_num(projected).clip(-1e9, 1e9).astype(np.float32)
    return np.stack(np.hsplit(sketches, 2))


def _chance_of_agreeing(numbers: Any, columns: Indices) -> float:
    rows = numbers.shape[0]
    if sparse.issparse(numbers):  # Rows agree at least where both are zero.
        zeros = rows - np.bincount(numbers.indices, minlength=numbers.shape[1])[columns]
        return float(np.prod((zeros / rows) ** 2 + (1 - zeros / rows) ** 2))
    chance = 1.0
    for block in slices(len(columns), _COLUMNS_AT_ONCE):
        ordered = np.sort(np.nan_to_num(numbers[:, columns[block]], nan=np.inf), axis=0)
        positions = np.arange(1, rows)[:, None]
        run_starts = np.maximum.accumulate(positions * (ordered[1:] != ordered[:-1]))
        equal_pairs = (positions - run_starts).sum(axis=0)
        chance *= float(np.prod(equal_pairs / max(rows * (rows - 1) / 2, 1)))
        if chance == 0:
            break
    return chance
