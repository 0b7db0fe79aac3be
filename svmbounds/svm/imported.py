"""scikit-learn's SVMs, made from coefficients that were trained elsewhere.

scikit-learn predicts from private state that changes between releases. These subclasses predict
from the public attributes alone. Fitting one, or a clone of one, trains it as usual.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import svm
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from svmbounds._core.arrays import Floats

from .decision import rows_per_block
from .kernels.facts import kernel_facts
from .kernels.kernel import Kernel
from .one_vs_one import pair_sums, pairs


class _FromCoefficients:
    kernel: str
    degree: int
    coef0: float
    classes_: NDArray[Any]
    support_: NDArray[np.intp]
    support_vectors_: Any
    dual_coef_: Any
    intercept_: Floats
    tie_order_: NDArray[np.intp]
    """Indices into `classes_`. Of classes with equally many votes, the earliest here wins."""
    _gamma: float
    _n_support: NDArray[np.int32]

    @property
    def n_support_(self) -> NDArray[np.int32]:
        return self._n_support

    @n_support_.setter
    def n_support_(self, counts: NDArray[np.int32]) -> None:
        self._n_support = counts

    @property
    def gamma_(self) -> float:
        return self._gamma

    @gamma_.setter
    def gamma_(self, gamma: float) -> None:
        self._gamma = gamma

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)  # type: ignore[misc]
        self.tie_order_ = np.arange(len(self.classes_))
        return self

    def decision_function(self, X: Any) -> Floats:
        """One value a row for two classes, and else one for each pair of classes."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
        blocks = gen_batches(X.shape[0], rows_per_block(len(self.support_), len(self.intercept_)))
        layout = self.dual_coef_, self.n_support_
        values = np.vstack([pair_sums(*layout, self._kernel_rows(X[at]).T).T for at in blocks])
        values += self.intercept_
        return values[:, 0] if len(self.classes_) == 2 else values

    def predict(self, X: Any) -> NDArray[Any]:
        values = self.decision_function(X)
        if values.ndim == 1:
            values = -values[:, None]
        votes = np.zeros((len(values), len(self.classes_)), dtype=int)
        for pair, (first, second) in enumerate(pairs(len(self.classes_))):
            # A value of exactly 0 goes to the class that LIBSVM has second.
            zero_wins = list(self.tie_order_).index(first) > list(self.tie_order_).index(second)
            wins = values[:, pair] >= 0 if zero_wins else values[:, pair] > 0
            votes[:, first] += wins
            votes[:, second] += ~wins
        return np.asarray(self.classes_[self.tie_order_[votes[:, self.tie_order_].argmax(axis=1)]])

    def _kernel_rows(self, X: Any) -> Any:
        if kernel_facts(self.kernel).is_precomputed:
            return X[:, self.support_]
        kernel = Kernel(self.kernel, self.gamma_, self.degree, self.coef0)
        return kernel.matrix(X, self.support_vectors_)


class ImportedSVC(_FromCoefficients, svm.SVC):
    """A C-SVM from a LIBSVM model, or from a saved scikit-learn `SVC`."""


class ImportedNuSVC(_FromCoefficients, svm.NuSVC):
    """A ν-SVM from a LIBSVM model, or from a saved scikit-learn `NuSVC`."""
