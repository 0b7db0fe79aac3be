"""How a search splits its rows into folds."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import check_random_state

from svmbounds._core.arrays import Floats, Indices
from svmbounds.remedies import option
from svmbounds.svm.errors import SingleClassError
from svmbounds.svm.seeding import data_seed
from svmbounds.svm.validation import Labels, weigh_labels

Split = tuple[Indices, Indices]

_ROWS_IN_SEED = 2000


def check_count(name: str, value: Any) -> None:
    """Refuse a number of folds or rows that is too small to split."""
    if value is not None and not (isinstance(value, Integral) and int(value) >= 2):
        raise ValueError(
            option(name, python=name) + f" must be a whole number, 2 or more, not {value!r}."
        )


def seeded_by_data(
    X: Any, y: Any, rows: Indices, random_state: Any, *, is_gram: bool = False
) -> RandomState:
    """Mix the data into the seed, so that no fold is a fixed function of row positions.

    It reads only whether each value rises or falls from one row to the next, so that the same
    table gets the same folds in any unit, centred or not.
    """
    rows = rows[:: 1 + len(rows) // _ROWS_IN_SEED]
    sample = X
    if len(rows) < X.shape[0]:
        sample = X[np.ix_(rows, rows)] if is_gram else X[rows]
    later, earlier = sample[1:], sample[:-1]
    if sparse.issparse(sample):
        signs = (later - earlier).sign()
    else:
        signs = (later > earlier).view(np.int8) - (later < earlier)
    given = check_random_state(0 if random_state is None else random_state).randint(2**31)
    return RandomState([given, data_seed(signs, y[rows])])


def checked_groups(groups: Any, rows: int) -> NDArray[Any] | None:
    if groups is None:
        return None
    values = np.asarray(groups)
    if values.shape != (rows,):
        raise ValueError(
            f"groups must name one group for each of the {rows} rows, but has shape {values.shape}."
        )
    if len(missing := np.flatnonzero(pd.isna(values))):
        raise ValueError(
            f"Row {missing[0]} (counting from 0) has no group. Give it one of its own, or drop it."
        )
    # Splitters sort the groups, which a mixture of numbers and text would not allow.
    return values.astype(str) if len(set(map(type, values.tolist()))) > 1 else values


def make_splits(
    cv: Any, X: Any, y: Any, groups: Any, rows: Indices, rng: RandomState
) -> list[Split]:
    """Split `rows` by a number of folds, or by a splitter. The result indexes `rows`, not `X`."""
    # Splitters refuse some labels that the model takes, such as two fractions.
    codes = np.unique(y, return_inverse=True)[1]
    if isinstance(cv, Integral):
        splits = _stratified(int(cv), codes[rows], None if groups is None else groups[rows], rng)
    else:
        # A splitter may name particular rows, so it sees them all.
        position = np.full(len(y), -1)
        position[rows] = np.arange(len(rows))
        every_split = check_cv(cv, codes, classifier=True).split(X, codes, groups)
        moved = ((position[train], position[test]) for train, test in every_split)
        splits = [(train[train >= 0], test[test >= 0]) for train, test in moved]
    splits = [(train, test) for train, test in splits if len(test)]
    if not splits:
        raise ValueError("cv gave no split with a row to test on. Pass a number of folds.")
    return splits


def _stratified(folds: int, y: Indices, groups: Any, rng: RandomState) -> list[Split]:
    folds = min(folds, np.bincount(y).max())
    if groups is not None:
        folds = min(folds, len(np.unique(groups)))
    if folds < 2:
        return [(np.arange(0), np.arange(len(y)))]
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # A class that is missing from some test folds does no harm to an error count.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter(folds, shuffle=True, random_state=rng).split(y, y, groups))


def dealt_splits(folds: int, codes: Indices, groups: Any, rng: RandomState) -> list[Split]:
    """Deal the rows or groups out like cards, class by class.

    It is far quicker than scikit-learn's splitters. A group counts as its rarest class.
    """
    units = np.arange(len(codes)) if groups is None else pd.factorize(groups)[0]
    count = units.max() + 1
    by_rarity = np.bincount(codes).argsort(kind="stable").argsort()
    unit_classes = np.full(count, len(by_rarity))
    np.minimum.at(unit_classes, units, by_rarity[codes])
    unit_folds = np.empty(count, np.intp)
    unit_folds[np.lexsort((rng.random(count), unit_classes))] = np.arange(count) % folds
    row_folds = unit_folds[units]
    return [
        (np.flatnonzero(row_folds != fold), np.flatnonzero(row_folds == fold))
        for fold in range(min(folds, count))
    ]


def training_labels(
    y: Any, sample_weight: Floats, train: Indices, class_weight: Any
) -> Labels | SingleClassError:
    """Weigh a fold's training rows, numbered as among all the rows."""
    if not len(train):
        return SingleClassError("A fold has no rows to train on. Use fewer folds.")
    try:
        labels = weigh_labels(y[train], sample_weight[train], class_weight)
    except SingleClassError as error:
        return error
    weights = np.asarray(np.bincount(train, labels.weights, len(y)), np.float64)
    members = [train[rows] for rows in labels.members]
    if (train[1:] <= train[:-1]).any():  # A splitter may shuffle or repeat the rows.
        members = list(map(np.unique, members))
    return replace(labels, members=members, weights=weights)
