"""An id among the predictors that gives the labels away, as when a sorted file was numbered."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification.sample import Sample, feature_names
from svmbounds.ids import FEWEST_ROWS, are_whole, is_running_number, named_like_an_id
from svmbounds.svm.matrices import take_columns
from svmbounds.svm.seeding import as_numbers

_FALSE_ALARM = 0.0005
# A faint trend in a large table is real, but gives nothing away.
_LEAST_SHARE_EXPLAINED = 0.05
_LEAST_AGREEMENT = 0.1
# More running numbers than this are the ranks of measurements.
_MOST_RUNNING_NUMBERS = 2
_ROWS_FOR_A_FIRST_LOOK = 200


def telling_id(sample: Sample, subjects: str | None = None) -> str | None:
    """Name a predictor that only numbers the rows or subjects, but whose order tells the class.

    `subjects` is a column that is known to name them.
    """
    for name, numbers in _numeric_ids(sample.X, subjects):
        has_id = np.isfinite(numbers)
        _, first_rows = np.unique(numbers[has_id], return_index=True)
        classes_in_order = sample.codes[has_id][first_rows]
        if len(first_rows) < FEWEST_ROWS or np.ptp(classes_in_order) == 0:
            continue
        if _have_a_trend(classes_in_order) or _come_in_blocks(classes_in_order):
            return name
    return None


def _numeric_ids(X: Any, subjects: str | None) -> Iterator[tuple[str, Floats]]:
    # With nothing else to learn from, the user plainly means the column to be the predictor.
    if sparse.issparse(X) or len(X.shape) != 2 or X.shape[1] == 1:
        return
    names = feature_names(X)
    first_rows = np.sort(as_numbers(X[:_ROWS_FOR_A_FIRST_LOOK]), axis=0)
    is_whole = ~(first_rows > np.floor(first_rows)).any(axis=0)
    could_be_running = np.asarray((first_rows[1:] > first_rows[:-1]).all(axis=0))
    running = []
    for position in np.flatnonzero(is_whole).tolist():
        name = names[position]
        is_named = named_like_an_id(name) or name == subjects
        column = _numeric_column(X, position) if is_named or could_be_running[position] else None
        if column is None:
            continue
        if is_named and are_whole(column):
            yield name, column
        elif is_running_number(column):
            running.append((name, column))
    if len(running) <= _MOST_RUNNING_NUMBERS:
        yield from running


def _numeric_column(X: Any, position: int) -> Floats | None:
    values = np.asarray(take_columns(X, np.array([position]))).ravel()
    if pd.api.types.infer_dtype(values) not in ("integer", "floating", "mixed-integer-float"):
        return None
    return np.asarray(pd.Series(values).to_numpy(float, na_value=np.nan))


def _have_a_trend(classes: Indices) -> bool:
    """Kruskal and Wallis's test of whether some class has the earlier places."""
    test = stats.kruskal(*(np.flatnonzero(classes == code) for code in np.unique(classes)))
    share_explained = test.statistic / (len(classes) - 1)
    return bool(test.pvalue < _FALSE_ALARM and share_explained > _LEAST_SHARE_EXPLAINED)


def _come_in_blocks(classes: Indices) -> bool:
    """Test whether neighbours share a class more often than chance."""
    chance = ((np.bincount(classes) / len(classes)) ** 2).sum()
    agree = classes[1:] == classes[:-1]
    p_value = stats.binom.sf(agree.sum() - 1, len(agree), chance)
    agreement = (agree.mean() - chance) / (1 - chance)
    return bool(p_value < _FALSE_ALARM and agreement > _LEAST_AGREEMENT)
