"""The default model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.random import RandomState
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from svmbounds._core.arrays import Floats, Indices
from svmbounds.progress import stage
from svmbounds.svm.costs import MissCost, class_costs
from svmbounds.svm.folds.splits import (
    Split,
    check_count,
    checked_groups,
    make_splits,
    seeded_by_data,
)
from svmbounds.svm.matrices import Matrix, take_rows
from svmbounds.svm.prevalence import Prevalence, class_of_bare_prevalence, population_shares
from svmbounds.svm.scoring import LOG_LOSS, Scoring, check_scoring_suits, checked_scoring
from svmbounds.svm.selection import check_select
from svmbounds.svm.sets import check_coverage
from svmbounds.svm.validation import check_values, training_rows, weigh_labels

from .answering import check_one_operating_point, decision_weights, operating_point
from .familiarity import LazilyFamiliar
from .folds import FOLDS, SplitRows, trainable
from .long import affordable_nu
from .recipes import FAVOURITE_GAMMAS
from .results import Results
from .rows import at_most_of_each_class, even_share, row_counts, without_a_copy
from .scoring import OutOfFoldScorer
from .search import RecipeSearch, Trial
from .winner import CalibratedNuSVC

SEARCH_ROWS = 2000
# However many classes there are, each keeps enough rows for every fold to test a few.
_FEWEST_OF_A_CLASS = 10
# Of two classes of about one size, either could be the smaller in a refit.
_CLEARLY_SMALLER = 0.4
_SETTINGS_OF_THE_WINNER = (
    *("select", "scale", "threshold", "coverage", "fit_intercept"),
    *("tol", "cache_size", "max_iter", "n_jobs"),
)


@dataclass(eq=False, repr=False, kw_only=True)
class AutoSVC(LazilyFamiliar, ClassifierMixin, BaseEstimator):
    """A ν-SVM that chooses its kernel, scaling, ν and γ, and gives calibrated probabilities.

    It is the last step of `default_pipeline`, which first fills in gaps and encodes text. By itself
    it takes any table of numbers, in any units.

    Parameters
    ----------
    threshold : float between 0 and 1, or None
        Of two classes, answer `pos_label` where its probability is above this. None answers the
        most probable class.
    pos_label : label or None
        The positive class. None means the second of the sorted classes or, if `prevalence` is a
        bare number, the smaller class. That must then have at most 40% of the rows.
    prevalence : dict, float or None
        For rows that were sampled by class, ``{label: share of the population}``. One class may be
        left out, and a bare number is the share of the positive class. The probabilities, the
        threshold and the answers are then for that population.
    miss_cost : dict or None
        ``{label: cost}``: what it costs to give a row of that class another answer. A class that is
        left out costs 1. The model then gives the answer with the least expected cost.
    coverage : float from 0.5 to 0.998, or None
        With it, `svmbounds.predict` also gives the classes that cannot be ruled out, so that this
        share of each class's rows keep their true class.
    class_weight : dict, "balanced" or None
        Answer the class with the largest weight times probability. "balanced" divides each
        probability by its class's share. The probabilities themselves do not change.
    scoring : str, callable or None
        What the search maximises: any scikit-learn scorer, which is given the out-of-fold answers
        of all the folds together. None means the log loss or, if `class_weight` is "balanced", the
        balanced accuracy. The method `score` gives the accuracy in any case.
    select : int or None
        Keep this many features, which a `FeatureSelector` picks anew in every fold.
    scale : bool, default=True
        Standardise the columns that hold more than 0s and 1s, and try ranks and relevance weights.
    favourite : {"laplacian", "rbf"}, default="laplacian"
        The kernel to keep unless a Gaussian one on the standardised columns is clearly better.
    cv : int, splitter or iterable of splits, default=5
        An int gives shuffled, stratified folds, which keep groups whole if `fit` gets `groups`.
    max_rows : int or None, default=2000
        Search a longer table on about this many rows, of which only the large classes give up any.
        The winner is trained on every row. Where two classes have over 50,000 rows together, its ν
        is raised if the solver would otherwise take very long. None searches on all the rows.
    fit_intercept, tol, cache_size, max_iter
        As for `NuSVC`.
    n_jobs : int or None
        Threads. The result does not depend on them.
    random_state : int, RandomState or None
        Seeds the subsample and the folds, together with the data. None means 0.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    best_estimator_ : classifier
        The winner, which has the attributes of a `NuSVC`. A clone of it keeps the chosen settings,
        and learns its scaling and calibration anew.
    familiarity_ : estimator
        What the training rows look like, by which `svmbounds.predict` flags other rows.
    best_params_, best_index_, best_score_, refit_time_
        As for `GridSearchCV`. Being the best of many, `best_score_` is optimistic: quote
        `cv_interval` instead.
    cv_results_ : dict of arrays
        Each setting's `params`, `scaling`, `mean_test_score` and `rank_test_score`, and the
        `handicap` that is added to its log loss for the ranking.
    scoring_ : str or callable
        What the search maximised, under scikit-learn's name.
    n_iter_ : array
        The winner's.
    search_rows_ : array
        The rows that were searched on.
    cv_splits_ : list of (train, test)
        The folds, as indices into `search_rows_`.
    out_of_fold_predictions_, out_of_fold_scores_
        As for `NuSearchCV`.
    out_of_fold_probabilities_ : array of settings by search rows by classes
    out_of_fold_losses_ : array of settings by search rows
        Each row's log loss, with its share of the setting's handicap.

    Notes
    -----
    A loaded model has `classes_`, `best_estimator_` and `best_params_`, but no record of its
    search.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.3, random_state=0)
    >>> model = AutoSVC().fit(X, y)
    >>> model.predict([[-1, 0.5], [2, 0]]).tolist()
    [0, 1]
    >>> bool(model.predict_proba([[2, 0]])[0, 1] > 0.9)
    True
    """

    threshold: float | None = None
    pos_label: Any = None
    prevalence: Prevalence | None = None
    miss_cost: MissCost | None = None
    coverage: float | None = None
    class_weight: Any = None
    scoring: Scoring | None = None
    select: int | None = None
    scale: bool = True
    favourite: str = "laplacian"
    cv: Any = FOLDS
    max_rows: int | None = SEARCH_ROWS
    fit_intercept: bool = True
    tol: float = 1e-4
    cache_size: float = 200
    max_iter: int = -1
    n_jobs: int | None = None
    random_state: Any = None
    verbose: bool | int = False

    # With metadata routing on, groups arrive unasked, as they do at a group splitter.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __post_init__(self) -> None:
        # A generator could be neither cloned, nor pickled, nor used for a second fit.
        if isinstance(self.cv, Iterator):
            self.cv = list(self.cv)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Search for the settings, then train and calibrate the winner on all the rows.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Weights count in every step. Whole numbers from 1 to at most 10 count repeated
            rows, and any others are relative.
        groups : array of shape (rows,), optional
            Rows that share a value stay in one fold.
        """
        before = dict(vars(self))
        try:
            self._fit(X, y, sample_weight, groups)
        except BaseException:
            self.__dict__ = before
            raise
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        self._check_parameters()
        numbers, y = training_rows(self, X, y)
        groups = checked_groups(groups, len(y))
        labels = weigh_labels(y, sample_weight)
        weigh_labels(y, sample_weight, self.class_weight)  # It refuses impossible class weights.
        self.classes_ = labels.classes
        self.scoring_ = self.checked_scoring()
        check_scoring_suits(self.scoring_, len(self.classes_))
        codes = labels.codes()
        counts = row_counts(sample_weight, len(y))
        weighed = np.flatnonzero(counts)

        class_totals = np.bincount(codes[weighed], counts[weighed])
        positive = self._positive_class(class_totals)
        pos_label = None if positive is None else self.classes_.tolist()[positive]
        shares = class_totals / class_totals.sum()
        prevalence = None
        if self.prevalence is not None:
            shares = population_shares(self.classes_.tolist(), self.prevalence, positive)
            prevalence = dict(zip(self.classes_.tolist(), shares.tolist(), strict=True))
        decision_weight = self._decision_weight()
        weights = decision_weights(self.classes_, decision_weight, shares)
        point = operating_point(self.classes_, weights, self.threshold, pos_label)

        rng = seeded_by_data(numbers, y, weighed, self.random_state)
        self.search_rows_ = self._subsample(weighed, codes, rng)
        self.cv_splits_ = self._splits(numbers, y, groups, self.search_rows_, rng)
        searched = self.search_rows_
        rows = SplitRows(
            without_a_copy(numbers, searched), codes[searched], counts[searched], self.cv_splits_
        )
        if groups is None and isinstance(self.cv, Integral):
            rows = replace(rows, spare=_spare_rows(numbers, codes, counts, searched))
        trial = self._search(rows, shares, point, 1 if positive is None else positive)

        winner = CalibratedNuSVC(
            trial.nu,
            kernel=trial.recipe.kernel,
            gamma=trial.gamma,
            scaling=trial.recipe.relevance,
            slack=trial.recipe.slack,
            pos_label=pos_label,
            prevalence=prevalence,
            decision_weight=decision_weight,
            random_state=int(rng.randint(2**31)),
            **{name: getattr(self, name) for name in _SETTINGS_OF_THE_WINNER},
        )
        splits = self._calibration_splits(numbers, y, groups, weighed, rng)
        with stage("training the winner", show=bool(self.verbose)) as training:
            if len(searched) < len(weighed):
                winner.nu = affordable_nu(winner, numbers, codes, counts)
                self.best_params_["nu"] = winner.nu
            self.best_estimator_ = winner.fit(X, y, sample_weight, groups=groups, splits=splits)
        self.refit_time_ = training.seconds
        self.n_iter_ = winner.n_iter_
        used = None if winner.selector_ is None else np.flatnonzero(winner.selector_.support_)
        units = None if groups is None else pd.factorize(groups[searched])[0]
        kept = take_rows(numbers, searched)  # a copy, since the caller may change its own rows
        self._learn_familiarity_later(kept, rows.counts, units, used, self.n_jobs)

    def _check_parameters(self) -> None:
        check_values(self)
        check_one_operating_point(self.threshold, self.class_weight, self.miss_cost)
        if self.coverage is not None:
            check_coverage(self.coverage)
        check_count("max_rows", self.max_rows)
        if isinstance(self.cv, Real):
            check_count("cv", self.cv)
        if self.select is not None:
            check_select(self.select)
        if not (isinstance(self.favourite, str) and self.favourite in FAVOURITE_GAMMAS):
            raise ValueError(f"favourite must be 'laplacian' or 'rbf', not {self.favourite!r}.")

    def _decision_weight(self) -> Any:
        """The least expected cost is that of the class with the largest cost times probability."""
        if self.miss_cost is None:
            return self.class_weight
        labels = self.classes_.tolist()
        return dict(zip(labels, class_costs(labels, self.miss_cost).tolist(), strict=True))

    def _positive_class(self, class_totals: Any) -> int | None:
        """Give the positive class's position, unless it is just the second."""
        labels = self.classes_.tolist()
        total = class_totals.sum()
        if self.pos_label in labels:
            return int(labels.index(self.pos_label))
        if self.pos_label is not None:
            raise ValueError(f"pos_label={self.pos_label!r} is not one of the classes, {labels}.")
        if isinstance(self.prevalence, Real) and class_totals.min() <= _CLEARLY_SMALLER * total:
            return class_of_bare_prevalence(class_totals)
        return None

    def _subsample(self, rows: Indices, codes: Indices, rng: RandomState) -> Indices:
        if self.max_rows is None:
            return rows
        most = even_share(np.bincount(codes[rows]), self.max_rows)
        return at_most_of_each_class(rows, codes, max(most, _FEWEST_OF_A_CLASS), rng)

    def _splits(
        self, X: Matrix, y: Any, groups: Any, rows: Indices, rng: RandomState
    ) -> list[Split]:
        splits = make_splits(FOLDS if self.cv is None else self.cv, X, y, groups, rows, rng)
        return trainable(splits, np.unique(y[rows], return_inverse=True)[1], rng)

    def _calibration_splits(
        self, X: Matrix, y: Any, groups: Any, weighed: Indices, rng: RandomState
    ) -> list[Split] | None:
        """A subsample's scores have another scale, so a long table is split anew."""
        if len(self.search_rows_) == len(weighed):
            return self.cv_splits_
        if self.cv is None or isinstance(self.cv, Integral):
            return None
        return self._splits(X, y, groups, weighed, rng)

    def _search(self, rows: SplitRows, shares: Floats, point: Floats, positive: int) -> Trial:
        """Run the trials, record them, and give the best."""
        search = RecipeSearch(self, rows)
        with stage("search", unit="cell", show=bool(self.verbose)) as progress:
            trials = search.run(progress)
        held_out = rows.held_out
        counts = search.counts[held_out]
        factors = shares / search.class_counts * search.class_counts.sum()
        results = Results(trials, search.favourite, held_out, counts, np.log(factors), point)
        scorer = None
        if self.scoring_ != LOG_LOSS:
            X, codes = take_rows(rows.X, held_out), rows.codes[held_out]
            weights = counts * factors[codes]
            scorer = OutOfFoldScorer(self.scoring_, X, codes, weights, self.classes_, positive)

        self.cv_results_ = results.table(scorer)
        self.best_index_ = int(self.cv_results_["rank_test_score"].argmin())
        self.best_params_: dict[str, Any] = dict(self.cv_results_["params"][self.best_index_])
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.n_splits_ = len(rows.splits)
        row_count = len(rows.codes)
        self.out_of_fold_predictions_, self.out_of_fold_scores_ = results.answers(row_count)
        self.out_of_fold_probabilities_ = results.probabilities(row_count)
        self.out_of_fold_losses_ = results.losses(row_count)
        return trials[self.best_index_]

    def predict(self, X: Any) -> Any:
        """Give each row the most probable class, unless a threshold or costs favour another."""
        check_is_fitted(self)
        return self.best_estimator_.predict(X)

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the probabilities, by row of `X` and class."""
        check_is_fitted(self)
        return self.best_estimator_.predict_proba(X)

    def decision_function(self, X: Any) -> Floats:
        """Give the log probabilities, moved by any threshold, costs or class weights.

        With two classes that is the log odds of `classes_[1]`, less those at the threshold. With
        more, there is a column for each class, of which `predict` takes the largest.
        """
        check_is_fitted(self)
        return self.best_estimator_.decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the share of rows, by any weights, that are given their true label `y`."""
        check_is_fitted(self)
        return self.best_estimator_.score(X, y, sample_weight)

    def searched_parameters(self) -> list[str]:
        """Name what the search chooses."""
        choices = []
        if self.favourite != "rbf":
            choices.append("the kernel")
        if self.scale:
            choices.append("any further scaling")
        return [*choices, "nu", "gamma"]

    def checked_scoring(self) -> Scoring:
        """Give what the search maximises, under scikit-learn's name."""
        if self.scoring is None:
            return "balanced_accuracy" if self.class_weight == "balanced" else LOG_LOSS
        return checked_scoring(self.scoring, has_probabilities=True)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _spare_rows(X: Matrix, codes: Indices, counts: Floats, searched: Indices) -> SplitRows | None:
    """Give as many other rows of each class as are searched, if every class has so many."""
    others = np.setdiff1d(np.flatnonzero(counts), searched, assume_unique=True)
    wanted = np.bincount(codes[searched])
    if (np.bincount(codes[others], minlength=len(wanted)) < wanted).any():
        return None
    rows = at_most_of_each_class(others, codes, int(wanted.max()), RandomState(0))
    return SplitRows(take_rows(X, rows), codes[rows], counts[rows], splits=())
