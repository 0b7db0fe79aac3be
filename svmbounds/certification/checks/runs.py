"""Ways to cut the rows into runs of neighbours, for when their order turns out to matter."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification.sample import Sample
from svmbounds.svm.matrices import column_blocks, row_blocks
from svmbounds.svm.seeding import as_numbers

_BLOCK_COUNTS = (20, 10, 5)
_FEWEST_BLOCKS = 3
_FEWEST_RUNS = 5
_ROWS_FOR_SPREADS = 1000
# Splitting jumps of one kind in two explains at most about three quarters of their variance.
_CLEARLY_TWO_KINDS = 0.85


class Runs(NamedTuple):
    """Each row's run. `are_clear` says that rows jump far between the runs, and little within."""

    codes: Indices
    are_clear: bool


def ways_to_cut(sample: Sample) -> list[Runs]:
    """Give several numberings of the rows by run: clear ones first, then the shortest runs.

    Nobody has said where a subject or batch ends. So the cuts go where a row is most unlike the one
    before it, in the whole table or within each class, since many files are sorted by class.
    """
    numbers = as_numbers(sample.X)
    spreads = _spreads(numbers)
    orders = [[np.flatnonzero(sample.codes == code) for code in range(len(sample.classes))]]
    is_sorted_by_class = np.count_nonzero(np.diff(sample.codes)) < len(sample.classes)
    if not is_sorted_by_class:
        orders.append([np.arange(len(sample))])

    ways: dict[bytes, Runs] = {}
    for sequences in orders:
        jumps = [_jumps(numbers, spreads, rows) for rows in sequences]
        for blocks in (None, *_BLOCK_COUNTS):
            codes = _numbered_runs(sequences, jumps, blocks)
            are_clear = blocks is None and all(
                _split(each)[1] > _CLEARLY_TWO_KINDS for each in jumps
            )
            sizes = np.bincount(codes)
            if sizes.max() <= len(sample) / 2 and _FEWEST_RUNS <= len(sizes) <= 0.75 * len(sample):
                ways.setdefault(codes.tobytes(), Runs(codes, are_clear))
    return sorted(ways.values(), key=lambda runs: (not runs.are_clear, -runs.codes.max()))


def _numbered_runs(sequences: list[Indices], jumps: list[Floats], blocks: int | None) -> Indices:
    """Cut the rows into about that many `blocks` or, for None, at every large jump."""
    total = sum(map(len, sequences))
    first_of_run = np.empty(total, dtype=np.intp)
    for rows, of_rows in zip(sequences, jumps, strict=True):
        if blocks is None:
            cuts = np.flatnonzero(of_rows > _split(of_rows)[0])
        else:
            cuts = _largest_jumps(of_rows, max(round(blocks * len(rows) / total), _FEWEST_BLOCKS))
        starts = np.zeros(len(rows), dtype=np.intp)
        starts[cuts + 1] = cuts + 1
        first_of_run[rows] = rows[np.maximum.accumulate(starts)]
    return np.asarray(pd.factorize(first_of_run)[0])


def _spreads(numbers: Any) -> Floats:
    """Give each column's unit of distance. Sparse columns keep their own."""
    if sparse.issparse(numbers):
        return np.ones(1)
    some_rows = numbers[:: math.ceil(len(numbers) / _ROWS_FOR_SPREADS)]
    with np.errstate(over="ignore", invalid="ignore"):
        spreads = np.concatenate([some_rows[:, at].std(axis=0) for at in column_blocks(numbers)])
    if (has_gaps := ~np.isfinite(spreads)).any():
        spreads[has_gaps] = np.ma.masked_invalid(some_rows[:, has_gaps]).std(axis=0).filled(0.0)
    return np.where(spreads > 0, spreads, np.inf)


def _jumps(numbers: Any, spreads: Floats, rows: Indices) -> Floats:
    """Give the distance from each of the `rows` to the next. A missing value adds nothing."""
    squares = [np.empty(0)]
    at_once = row_blocks(numbers)[0].stop
    for start in range(0, len(rows) - 1, at_once):
        block = numbers[rows[start : start + at_once + 1]]
        with np.errstate(invalid="ignore"):
            steps = block[1:] - block[:-1]
            if not sparse.issparse(steps):
                steps /= spreads
                steps[~np.isfinite(steps)] = 0
        squares.append((steps * steps).sum(axis=1))
    return np.asarray(np.sqrt(np.concatenate(squares)))


def _split(jumps: Floats) -> tuple[float, float]:
    """Give the size that best parts small jumps from large, and the share of variance explained."""
    if len(jumps) < 2 or np.ptp(jumps) == 0:
        return 0.0, 0.0
    ordered = np.sort(jumps)
    small = np.arange(1, len(jumps))
    shortfall = np.cumsum(ordered - ordered.mean())[:-1]
    explained = shortfall**2 / (small * (len(jumps) - small)) / ordered.var()
    return float(ordered[explained.argmax()]), float(explained.max())


def _largest_jumps(jumps: Floats, blocks: int) -> Indices:
    """Move each cut between equal blocks to the largest jump within half a block of it."""
    length = (len(jumps) + 1) / blocks
    edges = np.rint(length * (np.arange(blocks) + 0.5) - 1).astype(int).clip(0, len(jumps))
    cuts = [start + jumps[start:end].argmax() for start, end in pairwise(edges) if start < end]
    return np.array(cuts, dtype=np.intp)
