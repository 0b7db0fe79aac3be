"""Keep the features that best tell the classes apart."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from svmbounds._core.arrays import Floats, Indices
from svmbounds.remedies import option, remedy
from svmbounds.svm.matrices import column_blocks

from .kernels.facts import kernel_facts
from .validation import checked_weights


class FeatureSelector(SelectorMixin, BaseEstimator):
    """Keep the `k` features with the largest one-way ANOVA F statistic.

    It picks what `SelectKBest(f_classif, k=k)` picks. Unlike that, it takes constant features and
    a `k` above the width without a warning: one-hot columns make both vary from fold to fold.

    Parameters
    ----------
    k : int
        How many features to keep. If there are no more than that, all are kept.

    Attributes
    ----------
    scores_ : array of shape (n_features_in_,)
        The share of each feature's variance that lies between the classes, η², which rises with F.
        It is 0 for a constant feature. Of equal features the first is kept.
    support_ : boolean array of shape (n_features_in_,)
        Which features are kept.

    Examples
    --------
    >>> rows = [[5, 0, 1], [5, 1, 2], [5, 8, 1], [5, 9, 2]]
    >>> FeatureSelector(1).fit(rows, [0, 0, 1, 1]).get_feature_names_out(["a", "b", "c"]).tolist()
    ['b']
    """

    # With metadata routing on, weights arrive unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_weight": True}

    def __init__(self, k: int = 10) -> None:
        self.k = k

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Score the features of `X` against the labels `y`. A weight counts as so many rows."""
        check_select(self.k)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        codes = np.unique(y, return_inverse=True)[1]
        self.scores_ = between_class_share(X, codes, checked_weights(sample_weight, len(y)))
        # Rounded, so that the last bits cannot decide between the two columns of a yes-or-no text.
        best = np.argsort(-self.scores_.round(12), kind="stable")[: self.k]
        self.support_ = np.isin(np.arange(X.shape[1]), best)
        return self

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        return tags


def check_select(count: Any, kernel: Any = None) -> None:
    if kernel_facts(kernel).is_precomputed:
        raise ValueError(
            "A precomputed kernel has no features to pick from."
            + remedy("leave out " + option("select"))
        )
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 1:
        raise ValueError(
            option("select", count) + " must be a whole number of features, 1 or more."
        )


def between_class_share(
    X: Any, codes: Indices, weights: Floats, rows: Indices | slice = slice(None)
) -> Floats:
    """Give each column's η², the share of its variance in some `rows` that is between classes."""
    if sparse.issparse(X):
        return _between_class_share(X[rows], codes, weights)
    shares = np.empty(X.shape[1])
    for block in column_blocks(X):
        # An offset would cost digits, and a constant column becomes exactly 0.
        values = X[rows, block]
        shifted = values - values[weights.argmax()]
        shares[block] = _between_class_share(shifted, codes, weights)
    return shares


def _between_class_share(X: Any, codes: Indices, weights: Floats) -> Floats:
    rows = len(codes)
    members = sparse.csc_array((weights, codes, np.arange(rows + 1)), (codes.max() + 1, rows))
    sums = members @ X
    class_weights = np.bincount(codes, weights)
    squares = weights @ _squared(X)
    of_the_mean = (np.ones(sums.shape[0]) @ sums) ** 2 / weights.sum()
    per_weight = 1 / np.where(class_weights > 0, class_weights, np.inf)
    between = per_weight @ _squared(sums) - of_the_mean
    total = squares - of_the_mean
    varies = total > 1e-12 * squares
    return np.asarray(np.divide(between, total, out=np.zeros(len(total)), where=varies))


def _squared(X: Any) -> Any:
    return X.power(2) if sparse.issparse(X) else X**2
