"""Choosing nu and the kernel's width by cross-validation."""

import warnings
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from svmbounds._core.lanes import width
from svmbounds.progress import stage
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.kernels.stored import StoredGram
from svmbounds.svm.scoring import Scoring, check_scoring_suits, checked_scoring
from svmbounds.svm.selection import FeatureSelector, check_select
from svmbounds.svm.threads import thread_count
from svmbounds.svm.validation import check_parameters, training_rows, weigh_labels

from .advice import edge_message, refusal
from .cells import CellScorer
from .data import SearchData, prepare_search
from .scoreboard import Scoreboard
from .settings import check_search, given_values, grid_axes
from .strategies import run_strategy
from .trials import Trial
from .winner import train_winner

_MODEL_PARAMETERS = (
    *("kernel", "degree", "coef0", "q", "fit_intercept"),
    *("class_weight", "tol", "cache_size", "max_iter"),
)


class GridEdgeWarning(UserWarning):
    """The winner of a search is the last value tried, so a better one may lie beyond it."""


def _refits(search: Any) -> bool:
    if not search.refit:
        raise AttributeError("A search with refit=False trains no model. Set refit=True.")
    return True


@dataclass(eq=False, repr=False)
class NuSearchCV(ClassifierMixin, BaseEstimator):
    """A `NuSVC` whose `nu` and `gamma` are chosen by cross-validation, coarse then fine.

    The best `nu` is a little above twice the Bayes risk, the least error that any classifier can
    reach (Steinwart, 2002). Knowing that risk, or estimating it, shortens the search.

    To have the kernel chosen too, and to get probabilities, use `AutoSVC`.

    Parameters
    ----------
    strategy : {"cv", "25%", "10%", "0%"}, default="cv"
        Steinwart's searches. "cv" tries every `nu`; the others keep ever closer to
        `2 * bayes_risk`. Their widths suit standardised features.
    bayes_risk : float from 0 to 0.5, "auto" or None, default=None
        "auto" estimates the risk from pilot fits. With the default strategy it then runs a short
        search of our own, which is the one to use when in doubt.
    cv : int, splitter, iterable of splits or None, default=10
        An int gives shuffled, stratified folds, which keep groups whole if `fit` gets `groups`.
        None gives ten of them, or five for more than two classes in 1,000 rows or more.
    n_jobs : int or None
        Threads. The result does not depend on them.
    nu, gamma : float, list of floats or None
        Values to try instead of the strategy's own. A single value fixes that parameter, as
        do gamma="scale" and gamma="auto". nu="auto" is the same as None.
    relative_nu : bool or None
        As for `NuSVC`. None turns it on where the strategy "cv" chooses `nu` for more than two
        classes, so that the rarest class does not cap `nu` for all pairs.
    scoring : str, callable or None
        What to maximise: any scikit-learn scorer that needs no probabilities. None means accuracy.
        That, "balanced_accuracy" and "roc_auc" are several times faster than the others. The method
        `score` gives the accuracy in any case.
    select : int or None
        Keep this many features, which a `FeatureSelector` picks anew in every fold.
        `best_estimator_` is then a pipeline of the steps "select" and "svm".
    refit : bool, default=True
        Train the winner on all the rows. Without that, the search cannot predict.
    kernel, degree, coef0, q, fit_intercept, class_weight, tol, cache_size, max_iter
        As for `NuSVC`.
    max_rows : int or None
        Search on a stratified subsample of this size. The winner is still trained on every row.
        None means all the rows.
    random_state : int, RandomState or None
        Seeds the subsample and the folds of an int `cv`, together with the data. None means 0.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    best_estimator_, best_params_, best_index_, best_score_, n_splits_, refit_time_
        As for `GridSearchCV`. Being the best of many, `best_score_` is optimistic: quote
        `cv_interval` instead.
    cv_results_ : dict of arrays
        As for `GridSearchCV`, without timings, plus each cell's `stage` and `status`: "converged",
        or else "infeasible", "collapsed" or "unconverged", which score NaN and never win.
    scoring_ : str or callable
        `scoring`, under scikit-learn's name.
    n_iter_ : array
        The winner's.
    bayes_risk_ : float or None
        The risk that the search went by.
    search_rows_ : array
        The rows that were searched on.
    cv_splits_ : list of (train, test)
        The folds, as indices into `search_rows_`.
    out_of_fold_predictions_ : array of cells by search rows
        Indices into `classes_`, and -1 where there is no prediction.
    out_of_fold_scores_ : array of cells by search rows, or None
        The decision values, and NaN where there is none. None for more than two classes.

    References
    ----------
    .. [1] I. Steinwart, "On the optimal parameter choice for ν-support vector machines",
       technical report, University of Jena, 2002.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.3, random_state=0)
    >>> search = NuSearchCV(bayes_risk="auto").fit(X, y)
    >>> sorted(search.best_params_), search.best_score_ > 0.85
    (['gamma', 'nu'], True)
    """

    strategy: str = "cv"
    bayes_risk: float | str | None = None
    cv: Any = 10
    n_jobs: int | None = None
    _: KW_ONLY
    nu: Any = None
    gamma: Any = None
    relative_nu: bool | None = None
    scoring: Scoring | None = None
    select: int | None = None
    refit: bool = True
    kernel: str = "rbf"
    degree: int = 3
    coef0: float = 0.0
    q: float | None = None
    fit_intercept: bool = True
    class_weight: Any = None
    tol: float = 1e-4
    cache_size: float = 200
    max_iter: int = -1
    max_rows: int | None = None
    random_state: Any = None
    verbose: bool | int = False

    # With metadata routing on, groups arrive unasked, as they do at a group splitter.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __post_init__(self) -> None:
        # A generator could be neither cloned, nor pickled, nor used for a second fit.
        if isinstance(self.cv, Iterator):
            self.cv = list(self.cv)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Search, then train the winner on all the rows.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (rows, features)
        y : array of shape (rows,)
        sample_weight : array of shape (rows,), optional
            Weights count in the scores as well as in training.
        groups : array of shape (rows,), optional
            Rows that share a value stay in one fold.

        Raises
        ------
        FitRefusedError
            If no setting gives a usable model.

        Warns
        -----
        GridEdgeWarning
            If the winner is on the edge of the grid.
        """
        check_search(self.strategy, self.bayes_risk, self.cv, self.max_rows, self.refit)
        if self.kernel == "auto":
            raise ValueError("NuSearchCV searches one kernel. To have it chosen, use AutoSVC.")
        scoring = self.checked_scoring()
        template = self._template()
        check_parameters(template)
        if self.select is not None:
            check_select(self.select, self.kernel)
        rows, labels = training_rows(self, X, y)
        class_count = len(weigh_labels(labels, sample_weight, self.class_weight).classes)
        check_scoring_suits(scoring, class_count)
        if self.relative_nu is None and self.strategy == "cv" and self._given_nus() is None:
            template.relative_nu = class_count > 2
        data = prepare_search(
            *(template, rows, labels, sample_weight, groups),
            cv=self.cv,
            max_rows=self.max_rows,
            random_state=self.random_state,
            select=self.select,
        )

        board, bayes_risk = self._search(template, data, scoring)
        winner = self._train(board, template, X, y, sample_weight) if self.refit else board.best()
        if winner is None:
            risk_is_given = self.strategy != "cv" and self.bayes_risk != "auto"
            raise refusal(board, nu_is_given=self.nu is not None, risk_is_given=risk_is_given)
        constants = {"relative_nu": True} if template.relative_nu else {}
        self._record(board, winner, board.results(self._axes(), constants))
        self.scoring_ = scoring
        self.bayes_risk_ = bayes_risk
        for name, end in board.edges(winner):
            warnings.warn(edge_message(winner, name, end), GridEdgeWarning, stacklevel=2)
        return self

    def _record(self, board: Scoreboard, winner: Trial, results: dict[str, Any]) -> None:
        data, trials = board.data, board.trials
        if not self.refit:
            for name in ("best_estimator_", "n_iter_", "refit_time_"):
                self.__dict__.pop(name, None)  # those of an earlier fit
        self.classes_ = data.classes
        self.search_rows_ = data.rows
        self.cv_splits_ = data.splits
        self.n_splits_ = len(data.splits)
        self.cv_results_ = results
        self.out_of_fold_predictions_ = np.array([trial.predictions for trial in trials])
        decisions = [trial.decisions for trial in trials]
        self.out_of_fold_scores_ = np.array(decisions) if len(data.classes) == 2 else None
        self.best_index_ = trials.index(winner)
        self.best_params_ = results["params"][self.best_index_]
        self.best_score_ = winner.score

    @available_if(_refits)  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Any:
        """Give the winner's class for each row of `X`."""
        check_is_fitted(self)
        return self.best_estimator_.predict(X)

    @available_if(_refits)  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """Give the winner's decision values, laid out as by `NuSVC.decision_function`."""
        check_is_fitted(self)
        return self.best_estimator_.decision_function(X)

    def checked_scoring(self) -> Scoring:
        """Give what the search maximises, under scikit-learn's name."""
        return checked_scoring(self.scoring)

    def searched_parameters(self) -> list[str]:
        """Name those of "nu" and "gamma" that the search chooses among several values."""
        given = {"nu": self._given_nus(), "gamma": self.gamma}
        return [
            name
            for name, values in given.items()
            if name in self._axes() and (values is None or np.size(values) > 1)
        ]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_" if self.refit else "cv_results_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        return tags

    def _template(self) -> NuSVC:
        settings = {name: getattr(self, name) for name in _MODEL_PARAMETERS}
        # Each cell has its own nu.
        return NuSVC(0.5, n_jobs=self.n_jobs, relative_nu=self.relative_nu or False, **settings)

    def _axes(self) -> tuple[str, ...]:
        return grid_axes(self._template(), gamma_is_given=self.gamma is not None)

    def _given_nus(self) -> list[float] | None:
        return given_values("nu", self.nu, largest=1, words={"auto": None})

    def _search(
        self, template: NuSVC, data: SearchData, scoring: Scoring
    ) -> tuple[Scoreboard, float | None]:
        features = min(data.X.shape[1], self.select or np.inf)
        widths = {"scale": [data.gamma_scale], "auto": [1 / features]}
        gammas = given_values("gamma", self.gamma, largest=np.inf, words=widths)
        if "gamma" not in self._axes():
            gammas = widths["scale"]
        workers = self._workers(len(data.rows))
        scorer = CellScorer(template, data, scoring, self.select, workers)
        with stage("search", unit="cell", show=bool(self.verbose)) as progress:
            board = Scoreboard(
                scorer,
                data,
                scoring=scoring,
                fixed_nus=self._given_nus(),
                fixed_gammas=gammas,
                workers=workers,
                progress=progress,
            )
            return board, run_strategy(board, self.strategy, self.bayes_risk)

    def _workers(self, rows: int) -> int:
        """Use no more threads than have room for a Gram matrix each: sharing those gains more."""
        threads = thread_count(self.n_jobs)
        # Each of two classes is padded on its own.
        room = self.cache_size * 2**20 / StoredGram.bytes_for(rows + width(np.float64)) - 1
        return int(min(threads, room)) if room >= 1 else threads

    def _train(
        self, board: Scoreboard, template: NuSVC, X: Any, y: Any, sample_weight: Any
    ) -> Trial | None:
        """Set `best_estimator_`, and return its cell."""

        def model_for(trial: Trial) -> NuSVC:
            settings = {name: getattr(trial, name) for name in self._axes()}
            if isinstance(self.gamma, str):
                # The same width, but the model shows that it came from the rows.
                settings["gamma"] = self.gamma
            model: NuSVC = clone(template).set_params(**settings)
            return model

        selector = None
        if self.select is not None:
            selector = FeatureSelector(self.select).fit(X, y, sample_weight)
            X = selector.transform(X)
        with stage("training the winner", show=bool(self.verbose)):
            winner = train_winner(board, model_for, X, y, sample_weight)
        if winner is None:
            return None
        steps = [("select", selector), ("svm", winner.model)]
        self.best_estimator_ = winner.model if selector is None else Pipeline(steps)
        self.n_iter_ = winner.model.n_iter_
        self.refit_time_ = winner.seconds
        return winner.trial
