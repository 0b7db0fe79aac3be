"""The checked rows that a search works on, and the scales that its grid takes from them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, validate_data

from .errors import SingleClassError
from .search_folds import Indices, Split, choose_rows, make_splits

if TYPE_CHECKING:
    from .search import NuSearchCV


@dataclass(frozen=True)
class SearchData:
    """`X`, `y`, `labels` and `sample_weight` hold only `rows`, and `splits` index into them."""

    classes: NDArray[Any]
    rows: Indices
    X: Any
    y: NDArray[Any]
    labels: Indices
    sample_weight: NDArray[np.float64] | None
    splits: list[Split]
    nu_limit: float
    gamma_scale: float


def prepare_search(search: "NuSearchCV", X: Any, y: Any, weights: Any, groups: Any) -> SearchData:
    """Check the input, subsample it and split it. Rows of weight 0 are left out."""
    X, y = validate_data(search, X, y, accept_sparse="csr", dtype=np.float64)
    check_classification_targets(y)
    given = weights is not None
    weights = _check_sample_weight(weights, X, dtype=np.float64, ensure_non_negative=True)
    usable = np.flatnonzero(weights)
    classes = np.unique(y[usable])
    if len(classes) < 2:
        raise SingleClassError("The labels hold only one class. A classifier needs two.")
    labels = np.searchsorted(classes, y)
    rows = choose_rows(labels, usable, search.max_rows, search.random_state)
    splits = make_splits(
        search.cv, X, y, _checked_groups(groups, len(y)), rows, search.random_state
    )
    X = X[np.ix_(rows, rows)] if search.kernel == "precomputed" else X[rows]
    y, labels, weights = y[rows], labels[rows], weights[rows]
    mass = np.bincount(labels, weights) * compute_class_weight(
        search.class_weight, classes=classes, y=y, sample_weight=weights
    )
    limit = 2 * mass.min() / (mass.min() + mass.max()) if search.fit_intercept else 1.0
    square = X.multiply(X) if scipy.sparse.issparse(X) else X * X
    share = weights / weights.sum()
    variance = (share @ square).mean() - (share @ X).mean() ** 2
    scale = 1 / (X.shape[1] * variance) if variance > 0 else 1.0
    return SearchData(classes, rows, X, y, labels, weights if given else None, splits, limit, scale)


def _checked_groups(groups: Any, rows: int) -> NDArray[Any] | None:
    if groups is None:
        return None
    values = np.asarray(groups)
    if values.shape != (rows,):
        raise ValueError(
            f"groups must name one group for each of the {rows} rows, but has shape {values.shape}."
        )
    return values
