"""What our SVMs share: scikit-learn's estimator protocol."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from svmbounds._core.arrays import Floats

from . import one_vs_one
from .decision import SCORE_TOLERANCE, SIGNS_ONLY, expansions, hyperplanes
from .errors import VanishedMarginError
from .kernel_model import KernelModel
from .kernels.evaluator import Evaluator, ExactEvaluator
from .kernels.facts import kernel_facts
from .kernels.stored import Layout
from .matrices import Matrix, linear_weights, take_rows
from .solver.all_pairs import AllPairs, PairFits
from .solver.classes import Classes
from .solver.duplicates import comparable_rows
from .solver.formulations import Formulation
from .threads import SERIAL, Threads
from .validation import (
    Labels,
    check_parameters,
    finite_rows,
    new_rows,
    scale_trouble,
    training_rows,
    weigh_labels,
)


class Answers(NamedTuple):
    """What `predict`, `decision_function` and any `predict_proba` give for some rows."""

    labels: Any
    scores: Floats
    probabilities: Floats | None


@dataclass(eq=False, repr=False, kw_only=True)
class SupportVectorClassifier(ClassifierMixin, KernelModel, ABC):
    """The parameters that every classifier has, which `NuSVC` describes, and its methods."""

    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None
    # A loaded model computes them for each prediction.
    _hyperplanes: Floats | None = field(default=None, init=False)

    answers_by_sign: ClassVar[bool] = True
    """Whether the signs of the pairs' decision values give the answers, as theorems assume."""

    @abstractmethod
    def _formulation(self) -> Formulation: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train the classifier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The samples, or with `kernel="precomputed"` their square matrix of kernel values.
        y : array-like of shape (n_samples,)
            Their labels.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 is the same as giving the sample twice.

        Raises
        ------
        FitRefusedError
            If the samples and settings define no usable classifier. The estimator is then left as
            it was.
        """
        return self._fit_or_restore(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any, **for_prepare: Any) -> None:
        check_parameters(self)
        X, y = training_rows(self, X, y)
        labels = weigh_labels(y, sample_weight, getattr(self, "class_weight", None))
        X = self._prepare(X, labels, sample_weight, **for_prepare)
        is_gram = kernel_facts(self.kernel).is_precomputed
        if is_gram and sparse.issparse(X):
            raise ValueError("A precomputed kernel cannot be sparse. Pass X.toarray().")
        self.gamma_ = self._resolve_gamma(X, labels.weights)
        self._check_feasible(labels)
        classes = labels.merge_repeats(comparable_rows(X, self.kernel))
        try:
            with Threads(self.n_jobs) as threads:
                evaluator, radius = self.kernel_.training_evaluator(X, self.fit_intercept, threads)
                centre = evaluator.centre
                fits = self._fit_pairs(classes, evaluator, radius, threads)
        except VanishedMarginError as error:
            if not is_gram and (trouble := scale_trouble(X)):
                error.args = (f"{trouble} " + str(error),)
            raise
        if self.verbose:
            print(*fits.describe(), sep="\n", file=sys.stderr)

        self.classes_, self.class_weight_ = labels.classes, labels.class_weights
        support, coefficients = one_vs_one.pack(fits.against, fits.intercept, labels.members)
        self.dual_coef_, self.intercept_, self.n_support_ = coefficients
        self.support_ = support.astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if is_gram else take_rows(X, support)
        self._hyperplanes = hyperplanes(self)
        if centre is not None:  # The solver saw the rows less their centre.
            self.intercept_ -= next(expansions(self, centre[None]))[:, 0]
        self.nu_ = float(fits.nu[0]) if len(fits.nu) == 1 else fits.nu
        self.margin_, self.n_free_support_ = fits.margin, fits.free_counts
        self.n_iter_ = np.maximum(fits.steps, 1)
        self.kkt_gap_, self.converged_ = float(fits.relative_gap.max()), bool(fits.converged.all())
        self.fit_status_ = int(not self.converged_)
        self.shape_fit_ = X.shape
        self.sample_weighted_ = sample_weight is not None and bool(
            np.any(np.asarray(sample_weight) != 1)
        )

    def _prepare(self, X: Matrix, labels: Labels, sample_weight: Any) -> Matrix:
        """Learn whatever a subclass adds to the SVM, and give the rows that the kernel sees."""
        return X

    def _scaled(self, X: Matrix) -> Matrix:
        return X

    def own_steps(self) -> tuple[Any, ...]:
        """Give the fitted steps, inside this model, that rows pass on their way to the kernel."""
        return ()

    def after_own_steps(self) -> Self:
        """Give the model that takes rows which have passed those steps."""
        return self

    def by_sign(self) -> Self:
        """Give a model whose coefficients alone give this one's answers."""
        return self

    def further_settings(self) -> dict[str, Any]:
        """Name what a subclass adds to the SVM's problem, for a report."""
        return {}

    def _check_feasible(self, labels: Labels) -> None:
        weights = [labels.weights[rows] for rows in labels.members]
        self._formulation().check_feasible(labels.classes.tolist(), weights, self.fit_intercept)

    def _fit_pairs(
        self, classes: Classes, evaluator: ExactEvaluator, radius: Floats, threads: Threads
    ) -> PairFits:
        pairs = self._all_pairs(classes, evaluator, radius, threads)
        if (fits := pairs.fit_by_admission()) is not None:
            return fits
        if classes.is_worth_storing(evaluator.depth, self.cache_size * 2**20):
            stored = Layout.of(classes.rows, len(radius)).store(evaluator, radius, threads)
            pairs = self._all_pairs(classes, stored, radius, threads)
        return pairs.fit()

    def _all_pairs(
        self, classes: Classes, evaluator: Evaluator, radius: Floats, threads: Threads = SERIAL
    ) -> AllPairs:
        budget = self._budget(evaluator, len(radius), threads)
        has_bias = bool(self.fit_intercept)
        return AllPairs(classes, self._formulation(), evaluator, radius, has_bias, budget)

    @property
    def coef_(self) -> Matrix:
        """For the linear kernel, the weights of each pair's hyperplane."""
        if not kernel_facts(self.kernel).is_linear:
            raise AttributeError("coef_ is only available when using a linear kernel")
        pairs = one_vs_one.pair_expansions(self.dual_coef_, self.n_support_)
        weights = np.array([linear_weights(self.support_vectors_[at], own) for at, own in pairs])
        return sparse.csr_matrix(weights) if sparse.issparse(self.support_vectors_) else weights

    def _pair_decisions(self, X: Any, tolerance: float = 0.0) -> Iterator[Floats]:
        """Arrays of pairs × rows, for runs of rows."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        X = new_rows(self, X)
        if self._hyperplanes is None:  # Otherwise any NaN or infinity shows in the result.
            X = finite_rows(X)
        X = self._scaled(X)
        self.kernel_.check_domain(X)
        with Threads(self.n_jobs) as threads:
            for values in expansions(self, X, threads, tolerance):
                values += self.intercept_[:, None]
                if not np.isfinite(values).all():
                    finite_rows(X)
                    raise self.kernel_.overflow()
                yield values

    def decision_function(self, X: Any) -> Floats:
        """Compute the decision values, scaled so that the margin is at 1.

        With two classes there is one for each sample, positive for `classes_[1]`. With more, there
        is a column for each class, or for each pair if `decision_function_shape="ovo"`. With
        `kernel="precomputed"`, `X` holds the new samples' values against the training samples.
        """
        runs = []
        for values in self._pair_decisions(X):
            by_pair = len(values) > 1 and self.decision_function_shape == "ovo"
            runs.append(values.T if by_pair else one_vs_one.scores(values, len(self.classes_)))
        return np.ascontiguousarray(np.concatenate(runs))

    def predict(self, X: Any) -> Any:
        """Give each sample a label from `classes_`. `X` is as for `decision_function`.

        With more than two classes, each pair of classes has one vote.
        """
        runs = [
            one_vs_one.winners(values, len(self.classes_), self.break_ties)
            for values in self._pair_decisions(X, SIGNS_ONLY)
        ]
        return self.classes_[np.concatenate(runs)]

    def answers(self, X: Any) -> Answers:
        """Give the labels and scores from one pass over the kernel's values.

        The scores are the default form of `decision_function`, to within a millionth of the margin.
        """
        winners, scores = [], []
        for values in self._pair_decisions(X, SCORE_TOLERANCE):
            winners.append(one_vs_one.winners(values, len(self.classes_), self.break_ties))
            scores.append(one_vs_one.scores(values, len(self.classes_)))
        return Answers(self.classes_[np.concatenate(winners)], np.concatenate(scores), None)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the share of samples, by any weights, that are given their true label `y`."""
        predicted, y = self.predict(X), np.asarray(y)
        if y.dtype.kind in "fOSM" and np.isin(y, self.classes_).all():
            # scikit-learn takes labels such as 0.5 and 1.5 for a regression target.
            predicted, y = (np.searchsorted(self.classes_, labels) for labels in (predicted, y))
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))
