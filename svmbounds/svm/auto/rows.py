"""How many times each row counts, and which rows stand for a long table."""

from typing import Any

import numpy as np
from numpy.random import RandomState

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.matrices import Matrix, take_rows
from svmbounds.svm.validation import checked_weights

_MOST_REPEATS = 10


def row_counts(sample_weight: Any, rows: int) -> Floats:
    """Turn sample weights into amounts of evidence.

    Small whole numbers count repeated rows. Any other weights, such as a survey's, only say how
    much a row matters beside the others, and are scaled to a mean of 1.
    """
    weights = checked_weights(sample_weight, rows)
    positive = weights[weights > 0]
    if positive.min() == 1 and positive.max() <= _MOST_REPEATS and (positive % 1 == 0).all():
        return weights
    return np.asarray(weights / positive.max() / np.mean(positive / positive.max()))


def without_a_copy(X: Matrix, rows: Indices) -> Matrix:
    """Take some sorted rows, but give `X` itself if they are all."""
    return X if len(rows) == X.shape[0] else take_rows(X, rows)


def at_most_of_each_class(rows: Indices, codes: Indices, most: int, rng: RandomState) -> Indices:
    """Draw `most` of the `rows` of each class that has more."""
    if np.bincount(codes[rows]).max() <= most:
        return rows
    shuffled = rng.permutation(rows)
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    places = np.arange(len(rows)) - np.searchsorted(codes[by_class], codes[by_class])
    return np.sort(by_class[places < most])


def even_share(class_sizes: Indices, total: int) -> int:
    """Give the rows to take of each large class, so that with all of the small ones they are
    about `total`.

    >>> even_share(np.array([9000, 50, 950]), 2000), even_share(np.array([9000, 5000]), 2000)
    (1000, 1000)
    """
    left = total
    for taken, size in enumerate(np.sort(class_sizes)):
        share = left // (len(class_sizes) - taken)
        if size > share:
            return int(share)
        left -= size
    return int(class_sizes.max())


def held_out_counts(held_out: Indices, codes: Indices, counts: Floats) -> tuple[Floats, Floats]:
    """Give what each test of a row counts for, and each class's total among the held-out rows.

    A row that several folds test is still one row. A class that is never held out is given the
    total to be expected.
    """
    totals = np.bincount(codes, counts)
    counts = counts / np.bincount(held_out, minlength=len(counts)).clip(1)
    class_counts = np.bincount(codes[held_out], counts[held_out], len(totals))
    expected = totals * class_counts.sum() / totals.sum()
    return counts, np.where(class_counts > 0, class_counts, expected)
