"""A ν-SVM that answers by its probabilities."""

import copy
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy.special import expit

from svmbounds._core.arrays import Floats, Indices

from . import one_vs_one
from .estimators import NuSVC
from .matrices import Matrix
from .probabilities import log_probabilities
from .relevance import RelevanceScaler
from .solver.formulations import Formulation, RisingNu
from .validation import Labels, weigh_labels


class CalibratedNuSVC(NuSVC):
    """The winner of `NuSearchCV(kernel="auto")`: a `NuSVC` with a sigmoid for each pair of classes.

    It trains with balanced classes, and never refuses a fit for want of a margin. The sigmoids undo
    the balancing, so the probabilities are those of a population like the search's rows. `predict`
    and `decision_function` follow from them.

    Parameters
    ----------
    scaling : {"ranks", "relevance"} or None
        Pass the rows through a `RelevanceScaler` first, with ranks or without.
    sigmoids : dict from pairs of labels to (slope, offset)
        The search fits them to out-of-fold decision values. `fit` keeps them, as it keeps `nu`.
    threshold : float between 0 and 1, or None
        Of two classes, answer `pos_label` where its probability is above this.
    pos_label : label or None
        None means the second of the sorted classes.
    decision_weight : dict, "balanced" or None
        Without a threshold, answer the class with the largest weight times probability.
    nu, kernel, gamma, fit_intercept, tol, cache_size, max_iter, n_jobs
        As for `NuSVC`.

    Attributes
    ----------
    scaler_ : RelevanceScaler or None
        `support_vectors_` have passed through it.
    sigmoids_ : ndarray of shape (pairs, 2)
    decision_weight_ : ndarray of shape (classes,)
    """

    class_weight = "balanced"

    def __init__(
        self,
        nu: float = 0.5,
        *,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        gamma: float | str = "scale",
        scaling: str | None = None,
        sigmoids: Mapping[tuple[Any, Any], tuple[float, float]] | None = None,
        threshold: float | None = None,
        pos_label: Any = None,
        decision_weight: dict[Any, float] | str | None = None,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        cache_size: float = 200,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.scaling = scaling
        self.sigmoids = sigmoids
        self.threshold = threshold
        self.pos_label = pos_label
        self.decision_weight = decision_weight
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def _formulation(self) -> Formulation:
        return RisingNu(float(self.nu), relative=False)

    def _fit_scaling(self, X: Matrix, labels: Labels) -> Matrix:
        self.scaler_ = None if self.scaling is None else RelevanceScaler(self.scaling == "ranks")
        if self.scaler_ is None:
            return X
        codes = np.repeat(np.arange(len(labels.members)), list(map(len, labels.members)))
        return self.scaler_.fit_transform(X, codes, np.concatenate(labels.members))

    def _scaled(self, X: Matrix) -> Matrix:
        return X if self.scaler_ is None else self.scaler_.transform(X)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        super()._fit(X, y, sample_weight)
        pairs, sigmoids = list(combinations(self.classes_.tolist(), 2)), self.sigmoids or {}
        if len(pairs) == len(sigmoids) and self.classes_.tolist() == list(
            range(len(self.classes_))
        ):
            pairs = sorted(sigmoids)  # `cross_val_predict` numbers the classes.
        if unknown := [pair for pair in pairs if pair not in sigmoids]:
            raise ValueError(
                f"This model has no sigmoid for the classes {unknown[0]}. "
                "Fit NuSearchCV(kernel='auto') to these rows, which finds one."
            )
        self.sigmoids_ = np.array([sigmoids[pair] for pair in pairs])
        self.decision_weight_ = self._weigh(self.classes_, np.ravel(y), sample_weight)

    def _weigh(self, classes: Any, y: Any, sample_weight: Any) -> Floats:
        """Read `decision_weight` as a number above 0 for each of the `classes`."""
        if self.decision_weight is None:
            return np.ones(len(classes))
        weighed = weigh_labels(y, sample_weight, self.decision_weight)
        weights = np.full(len(classes), np.finfo(float).tiny)
        weights[np.searchsorted(classes, weighed.classes)] = weighed.class_weights
        return weights

    def _operating_point(self, classes: Any, weights: Floats) -> Floats:
        """Give what is added to each class's log probability before the largest is chosen."""
        if self.threshold is None:
            return np.log(weights)
        labels = classes.tolist()
        if len(labels) != 2:
            raise ValueError(
                f"threshold={self.threshold!r} needs two classes, but these labels have "
                f"{len(labels)}. To favour the rare classes, pass class_weight='balanced'."
            )
        if self.pos_label is not None and self.pos_label not in labels:
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the classes, {labels}.")
        is_positive = classes == (labels[1] if self.pos_label is None else self.pos_label)
        return -np.log(np.where(is_positive, self.threshold, 1 - self.threshold))

    def _signed(self) -> Self:
        """Of two classes, a copy whose plain decision values are those of `decision_function`."""
        (slope, offset), signed = self.sigmoids_[0], copy.copy(self)
        against, towards = self._operating_point(self.classes_, self.decision_weight_)
        signed.dual_coef_, signed._hyperplanes = slope * self.dual_coef_, None
        signed.intercept_ = slope * self.intercept_ + offset + towards - against
        return signed

    def _log_probabilities(self, X: Any) -> Floats:
        classes = len(self.classes_)
        sigmoids = self.sigmoids_ * [one_vs_one.orientation(classes), 1]
        runs = self._pair_decisions(X)
        return np.concatenate([log_probabilities(run, sigmoids, classes) for run in runs])

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probabilities, by row of `X` and class."""
        return np.exp(self._log_probabilities(X))

    def decision_function(self, X: Any) -> Floats:
        """Give the log probabilities, moved by any threshold or weights.

        With two classes that is the log odds of `classes_[1]` less those at the threshold. With
        more, there is a column for each class, of which `predict` takes the largest.
        """
        return self._decide(self._log_probabilities(X))[1]

    def predict(self, X: Any) -> Any:
        """Give each row the most probable class, unless a threshold or weights favour another."""
        if len(self.classes_) == 2:  # A sign needs less precision than a probability.
            return NuSVC.predict(self._signed(), X)
        return self._decide(self._log_probabilities(X))[0]

    def _answers(self, X: Any) -> tuple[Any, Floats, Floats]:
        """Labels and scores as from `_labels_and_scores`, and probabilities, all in one pass."""
        if len(self.classes_) > 2:
            logs = self._log_probabilities(X)
            return *self._decide(logs), np.exp(logs)
        labels, scores = self._signed()._labels_and_scores(X)
        against, towards = self._operating_point(self.classes_, self.decision_weight_)
        return labels, scores, expit(np.outer(scores + against - towards, [-1, 1]))

    def _decide(self, logs: Floats) -> tuple[Any, Floats]:
        codes, scores = decide(logs, self._operating_point(self.classes_, self.decision_weight_))
        return self.classes_[codes], scores


def decide(log_probabilities: Floats, log_weights: Floats) -> tuple[Indices, Floats]:
    """Give each row's class as a code, and its decision values."""
    scores = log_probabilities + log_weights
    return scores.argmax(axis=1), scores[:, 1] - scores[:, 0] if len(log_weights) == 2 else scores
