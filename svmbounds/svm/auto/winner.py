"""The default model at fixed settings: a ν-SVM that calibrates itself."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from svmbounds._core.arrays import Floats, Indices
from svmbounds.remedies import option, remedy
from svmbounds.svm.base import Answers
from svmbounds.svm.decision import SCORE_TOLERANCE, KernelRows, kernel_values
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.folds.fit import FoldFit
from svmbounds.svm.folds.splits import Split, checked_groups, dealt_splits
from svmbounds.svm.matrices import Matrix, as_rows
from svmbounds.svm.one_vs_one import by_rival, winners
from svmbounds.svm.prevalence import population_shares
from svmbounds.svm.selection import FeatureSelector
from svmbounds.svm.sets import as_independent_rows, cut_offs
from svmbounds.svm.threads import Threads
from svmbounds.svm.validation import Labels, finite_rows, new_rows

from .answering import decide, decision_weights, operating_point
from .calibration import Calibration, HeldOutFold, calibrate
from .coupling import couple_many, couple_two
from .folds import FOLDS, RisingNuSVC, SplitRows, each_fit, trainable
from .recipe_folds import Families
from .rows import at_most_of_each_class, held_out_counts, row_counts, without_a_copy
from .scaling import RelevanceScaler, Standardiser
from .wide import is_wide, shortened

# Once so many rows of every class are held out, further folds would hardly move the calibration.
_ENOUGH_OF_A_CLASS = 500
# The classes weigh the same, so rows of the largest beyond both these numbers change little.
_MOST_OF_A_CLASS = 2000
_MOST_TIMES_THE_NEXT_CLASS = 10
_MOST_EXACT_ROWS = 2000  # of a refit
_VALUES_IN_CACHE = 2**19
_LEAST_ROWS_AT_ONCE = 64


class CalibratedNuSVC(RisingNuSVC):
    """The `best_estimator_` of an `AutoSVC`: a ν-SVM that answers by its probabilities.

    `fit` learns the scaling, the SVM and, by a cross-validation of its own, the calibration. So a
    clone keeps the settings that the search chose, and knows nothing else of the search's rows.

    Parameters
    ----------
    nu, kernel, gamma, fit_intercept, tol, cache_size, max_iter, n_jobs
        As for `NuSVC`.
    scaling : {"ranks", "relevance"} or None
        Pass the rows through a `RelevanceScaler`, with ranks or without.
    slack : float
        As for the `Standardiser`.
    select, scale, threshold, coverage, pos_label, random_state
        As for `AutoSVC`.
    prevalence : dict or None
        The share of every class in the population.
    decision_weight : dict, "balanced" or None
        The `class_weight` or `miss_cost` of `AutoSVC`.

    Attributes
    ----------
    selector_, standardiser_, scaler_ : fitted steps or None
        `support_vectors_` have passed through these.
    sigmoids_, temperature_, class_offsets_
        The parts of the `Calibration`.
    decision_weight_ : ndarray of shape (classes,)
    own_probabilities_, own_classes_, own_counts_ : ndarray of shape (held-out rows,)
        The probability that each row gave to its own class when it was held out, that class's code,
        and the independent rows that it counts for. They set the cut-offs of prediction sets.
    """

    class_weight = "balanced"  # So that a rare class keeps a margin.
    answers_by_sign = False
    score_tolerance = SCORE_TOLERANCE  # of `answers`, in log odds

    def __init__(
        self,
        nu: float = 0.5,
        *,
        kernel: str = "rbf",
        gamma: float = 1.0,
        scaling: str | None = None,
        slack: float = 0.0,
        select: int | None = None,
        scale: bool = True,
        threshold: float | None = None,
        coverage: float | None = None,
        pos_label: Any = None,
        prevalence: Mapping[Any, float] | None = None,
        decision_weight: Mapping[Any, float] | str | None = None,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        cache_size: float = 200,
        max_iter: int = -1,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.scaling = scaling
        self.slack = slack
        self.select = select
        self.scale = scale
        self.threshold = threshold
        self.coverage = coverage
        self.pos_label = pos_label
        self.prevalence = prevalence
        self.decision_weight = decision_weight
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        splits: Sequence[Split] | None = None,
    ) -> Self:
        """Train and calibrate.

        The calibration's folds keep `groups` whole. `splits` of the rows that have a weight
        replace those folds.
        """
        return self._fit_or_restore(X, y, sample_weight, groups=groups, splits=splits)

    def _prepare(
        self,
        X: Matrix,
        labels: Labels,
        sample_weight: Any,
        groups: Any = None,
        splits: Sequence[Split] | None = None,
    ) -> Matrix:
        codes = labels.codes()
        counts = row_counts(sample_weight, len(codes))
        rows = np.flatnonzero(counts)
        class_totals = np.bincount(codes[rows], counts[rows])
        shares = class_totals / class_totals.sum()
        if self.prevalence is not None:
            shares = population_shares(labels.classes.tolist(), self.prevalence, None)
        self.decision_weight_ = decision_weights(labels.classes, self.decision_weight, shares)

        groups = checked_groups(groups, len(codes))
        used = rows
        if splits is None:
            used, splits = self._split(codes, counts, groups)
        split_rows = SplitRows(without_a_copy(X, used), codes[used], counts[used], splits)
        used_groups = None if groups is None else groups[used]
        calibration = self._calibrate(split_rows, shares, used_groups)
        self.sigmoids_ = calibration.sigmoids
        self.temperature_ = calibration.temperature
        self.class_offsets_ = calibration.class_offsets
        return self._learn_steps(X, rows, codes[rows], counts[rows])

    def _split(self, codes: Indices, counts: Floats, groups: Any) -> tuple[Indices, list[Split]]:
        """Choose the rows to calibrate on, and split them."""
        rng = check_random_state(self.random_state)
        rows = np.flatnonzero(counts)
        next_largest = np.sort(np.bincount(codes[rows]))[-2]
        most = max(_MOST_OF_A_CLASS, _MOST_TIMES_THE_NEXT_CLASS * next_largest)
        rows = at_most_of_each_class(rows, codes, most, rng)
        splits = dealt_splits(FOLDS, codes[rows], None if groups is None else groups[rows], rng)
        return rows, trainable(splits, codes[rows], rng)

    def _calibrate(self, rows: SplitRows, shares: Floats, groups: Any) -> Calibration:
        """Fit folds until enough rows are held out, and calibrate for classes of these shares."""
        # A splitter for time gives its most telling fold last.
        rows = replace(rows, splits=rows.splits[::-1])
        recipe_folds = Families(self, rows).folds(str(self.kernel), self.scaling)
        paths = (job() for job in recipe_folds.at(float(self.gamma), is_last=True))
        folds = []
        for (_, test), fit in zip(rows.splits, each_fit(paths, float(self.nu)), strict=True):
            folds.append(HeldOutFold(test, fit if isinstance(fit, FoldFit) else None))
            held_out = np.concatenate([fold.rows for fold in folds])
            if np.bincount(rows.codes[held_out], minlength=len(shares)).min() >= _ENOUGH_OF_A_CLASS:
                break
        counts, class_counts = held_out_counts(held_out, rows.codes, rows.counts)
        calibration, log_probabilities = calibrate(folds, rows.codes, counts, class_counts)
        factors = shares / class_counts * class_counts.sum()

        in_population = softmax(log_probabilities + np.log(factors), axis=1)
        self.own_classes_ = rows.codes[held_out]
        self.own_probabilities_ = in_population[np.arange(len(held_out)), self.own_classes_]
        self.own_counts_ = as_independent_rows(
            self.own_probabilities_,
            self.own_classes_,
            counts[held_out],
            None if groups is None else groups[held_out],
        )
        return calibration.reweighted(factors)

    def _learn_steps(self, X: Matrix, rows: Indices, codes: Indices, counts: Floats) -> Matrix:
        """Fit the steps to some `rows`, with these codes and counts, and apply them to `X`."""
        self.selector_: FeatureSelector | None = None
        if self.select is not None:
            self.selector_ = FeatureSelector(self.select)
            self.selector_.fit(without_a_copy(X, rows), codes, counts)
            X = as_rows(X[:, self.selector_.support_])
        standardiser = Standardiser(self.scale, self.slack).fit(without_a_copy(X, rows), counts)
        self.standardiser_: Standardiser | None = standardiser
        X = standardiser.transform(X)
        self.scaler_: RelevanceScaler | None = None
        if self.scaling is not None:
            self.scaler_ = RelevanceScaler(ranks=self.scaling == "ranks")
            X = self.scaler_.fit_transform(X, rows, codes, counts)
        return X

    def shortcut_for_refit(self, X: Any, train: Indices, sample_weight: Any) -> tuple[Any, Any]:
        """Give a model and rows that stand in for these in a fold that trains on the `train` rows.

        They answer every row as these would, but for a little rounding, and take less time. `X` is
        None if the rows first pass other steps.
        """
        if len(train) > _MOST_EXACT_ROWS:
            tolerance = max(self.tol, _RoughRefit.score_tolerance)
            return _RoughRefit(**self.get_params() | {"tol": tolerance}), X
        is_gaussian = self.kernel == "rbf" and self.scaling is None and self.select is None
        if not (is_gaussian and is_wide(X)):
            return self, X
        counts = row_counts(None if sample_weight is None else sample_weight[train], len(train))
        weighed = np.flatnonzero(counts)
        short = shortened(X, train[weighed], counts[weighed], Standardiser(self.scale, self.slack))
        return clone(self).set_params(scale=False, slack=np.inf), short

    def own_steps(self) -> tuple[Any, ...]:
        if not self.__sklearn_is_fitted__():
            return ()
        steps = (self.selector_, self.standardiser_, self.scaler_)
        return tuple(step for step in steps if step is not None)

    def after_own_steps(self) -> Self:
        svm = copy.copy(self)
        svm.selector_ = svm.standardiser_ = svm.scaler_ = None
        svm.n_features_in_ = self.shape_fit_[1]
        svm.__dict__.pop("feature_names_in_", None)
        return svm

    def _scaled(self, X: Matrix) -> Matrix:
        if self.selector_ is not None:
            X = as_rows(X[:, self.selector_.support_])
        for step in (self.standardiser_, self.scaler_):
            if step is not None:
                X = step.transform(X)
        return X

    def by_sign(self) -> Self:
        """Give a copy whose plain decision values are those of `decision_function`."""
        if len(self.classes_) > 2:
            raise ValueError(
                "This model chooses among many classes by probabilities, and LIBSVM by votes."
                + remedy("train it with " + option("kernel", "rbf"))
            )
        slope, offset = self.sigmoids_[0]
        against, towards = self._operating_point()
        signed = copy.copy(self)
        signed._hyperplanes = None
        signed.dual_coef_ = slope * self.dual_coef_
        signed.intercept_ = slope * self.intercept_ + offset + towards - against
        return signed

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probabilities, by row of `X` and class."""
        return np.exp(self._log_probabilities(X))

    def decision_function(self, X: Any) -> Floats:
        """Give the log probabilities or, of two classes, the log odds; as for `AutoSVC`."""
        return decide(self._log_probabilities(X), self._operating_point())[1]

    def predict(self, X: Any) -> Any:
        """Give each row the most probable class, unless a threshold or weights favour another."""
        if len(self.classes_) == 2:  # A sign needs less precision than a probability.
            return NuSVC.predict(self.by_sign(), X)
        return self.answers(X).labels

    def answers(self, X: Any) -> Answers:
        point = self._operating_point()
        if len(self.classes_) > 2:
            logs = self._log_probabilities(X)
            codes, scores = decide(logs, point)
            return Answers(self.classes_[codes], scores, np.exp(logs))
        (scores,) = np.hstack(list(self.by_sign()._pair_decisions(X, self.score_tolerance)))
        labels = self.classes_[winners(scores[None], 2)]
        log_odds = scores + point[0] - point[1]
        return Answers(labels, scores, expit(np.outer(log_odds, [-1, 1])))

    def cut_offs(self) -> Floats:
        """Give the probability below which each class is ruled out, at the model's `coverage`."""
        assert self.coverage is not None
        held_out = self.own_probabilities_, self.own_classes_, self.own_counts_
        lowest_kept = cut_offs(*held_out, len(self.classes_), self.coverage)
        if len(self.classes_) > 2:
            return lowest_kept
        # A class is also possible wherever it is the answer.
        return np.asarray(np.minimum(lowest_kept, softmax(-self._operating_point())))

    def further_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"scaling": self.scaling or "none"}
        if self.threshold is not None:
            settings["threshold"] = float(self.threshold)
        return settings

    def _log_probabilities(self, X: Any) -> Floats:
        check_is_fitted(self)
        if len(self.classes_) == 2:
            (values,) = np.hstack(list(self._pair_decisions(X)))
            return couple_two(values, self.sigmoids_)
        rows = self._scaled(finite_rows(new_rows(self, X)))
        model = by_rival(self)
        step = max(_VALUES_IN_CACHE // (len(self.support_) + 1), _LEAST_ROWS_AT_ONCE)
        coupled = []
        with Threads(self.n_jobs) as threads:
            for values in kernel_values(self, rows, threads, step):
                if not np.isfinite(values.sum()):
                    raise self.kernel_.overflow()
                coupled.append(couple_many(model, KernelRows.of(values), self.sigmoids_))
        calibration = Calibration(self.sigmoids_, self.temperature_, self.class_offsets_)
        return calibration.tempered(np.concatenate(coupled))

    def _operating_point(self) -> Floats:
        return operating_point(self.classes_, self.decision_weight_, self.threshold, self.pos_label)


class _RoughRefit(CalibratedNuSVC):
    """A long table's refit, which can then work in low precision.

    Fold models differ from each other by far more than this tolerance.
    """

    score_tolerance = 0.01
