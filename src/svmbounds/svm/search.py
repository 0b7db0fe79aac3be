"""Choosing nu and the kernel's width by cross-validation."""

import time
import warnings
from collections import Counter
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from . import search_plans as plans
from .errors import FitRefusedError, InfeasibleNuError, VanishedMarginError
from .estimators import NuSVC
from .folds import FoldScorer
from .kernels import FOURIER_KERNELS
from .search_data import SearchData, prepare_search
from .search_scores import Scoreboard, Trial, fit_status

_MODEL_PARAMETERS = (
    *("kernel", "degree", "coef0", "q", "fit_intercept"),
    *("class_weight", "tol", "cache_size", "max_iter"),
)
_ADVICE = {
    "infeasible": "With these labels nu can be at most {limit:.3g}, unless fit_intercept=False.",
    "collapsed": "A collapsed fit has no margin: nu is too small for the noise in the labels, "
    "or the features do not tell the classes apart.",
    "unconverged": "Standardise the features, or raise max_iter or tol, to help fits converge.",
}
_BEYOND_THE_EDGE = {
    ("gamma", "smallest"): "Standardise the features; if they are, try the linear kernel.",
    ("gamma", "largest"): "Standardise the features; if they are, give larger values of gamma.",
    ("nu", "smallest"): "Try a lower bayes_risk or nu, or a wider strategy.",
    ("nu", "largest"): "Try a higher bayes_risk or nu, or a wider strategy.",
}


class GridEdgeWarning(UserWarning):
    """The winner of a search is the last value tried, so a better one may lie beyond it."""


class NuSearchCV(ClassifierMixin, BaseEstimator):
    """A `NuSVC` whose `nu` and `gamma` are chosen by cross-validation, coarse then fine.

    The best `nu` is a little above twice the Bayes risk, the least error that any classifier can
    reach (Steinwart, 2002). Knowing that risk, or estimating it, shortens the search.

    Parameters
    ----------
    strategy : {"cv", "25%", "10%", "0%"}
        Steinwart's searches. "cv" tries every `nu`; the others keep ever closer to
        `2 * bayes_risk`. Their widths suit standardised features.
    bayes_risk : float from 0 to 0.5, "auto" or None
        "auto" estimates the risk from pilot fits. With the default strategy it then runs a short
        search of our own, which is the one to use when in doubt.
    cv : int, splitter or iterable of splits
        An int gives stratified folds, which keep whole groups together if `fit` gets `groups`.
    n_jobs : int or None
        Threads. The result does not depend on them.
    nu, gamma : float, list of floats or None
        Values to try instead of the strategy's own. A single value fixes that parameter, as
        do gamma="scale" and gamma="auto". nu="auto" is the same as None.
    kernel, degree, coef0, q, fit_intercept, class_weight, tol, cache_size, max_iter
        As for `NuSVC`.
    max_rows : int or None
        Search on a seeded subsample of this size. The winner is still trained on every row.
    random_state : int, RandomState or None
        Seeds the subsample, and shuffles the folds of an int `cv`. None keeps the rows in order.
    verbose : bool
        Show progress on standard error.

    Attributes
    ----------
    best_estimator_, best_params_, best_index_, best_score_, n_splits_, refit_time_
        As for `GridSearchCV`. Scores are accuracies. Being the best of many, `best_score_` is
        optimistic: quote `cv_interval` instead.
    cv_results_ : dict of arrays
        As for `GridSearchCV`, without timings, plus each cell's `stage` and `status`: "converged",
        or else "infeasible", "collapsed" or "unconverged", which score NaN and never win.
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

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.3, random_state=0)
    >>> search = NuSearchCV(bayes_risk="auto").fit(X, y)
    >>> sorted(search.best_params_), search.best_score_ > 0.85
    (['gamma', 'nu'], True)
    """

    # With metadata routing on, groups arrive unasked, as they do at a group splitter.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        strategy: str = "cv",
        bayes_risk: float | str | None = None,
        cv: Any = 10,
        n_jobs: int | None = None,
        *,
        nu: Any = None,
        gamma: Any = None,
        kernel: str = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        q: float | None = None,
        fit_intercept: bool = True,
        class_weight: Any = None,
        tol: float = 1e-4,
        cache_size: float = 200,
        max_iter: int = -1,
        max_rows: int | None = None,
        random_state: Any = None,
        verbose: bool | int = False,
    ) -> None:
        self.strategy = strategy
        self.bayes_risk = bayes_risk
        self.cv = cv
        self.n_jobs = n_jobs
        self.nu = nu
        self.gamma = gamma
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.q = q
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.max_rows = max_rows
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Search, then train the winner on all the rows. Weights count in the scores too."""
        self._check_parameters()
        template = self._template()
        template._check_parameters()
        data = prepare_search(self, X, y, sample_weight, groups)
        board, bayes_risk = self._search(template, data)
        winner, model = self._train_winner(board, template, X, y, sample_weight)

        self.classes_ = data.classes
        self.bayes_risk_ = bayes_risk
        self.search_rows_ = data.rows
        self.cv_splits_ = data.splits
        self.n_splits_ = len(data.splits)
        self.cv_results_ = board.results(self._searched_parameters())
        self.out_of_fold_predictions_ = np.array([trial.out_of_fold for trial in board.trials])
        self.best_estimator_ = model
        self.n_iter_ = model.n_iter_
        self.best_index_ = board.trials.index(winner)
        self.best_params_ = self.cv_results_["params"][self.best_index_]
        self.best_score_ = winner.score
        for name, end in board.edges(winner):
            warnings.warn(_edge_message(winner, name, end), GridEdgeWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> Any:
        """Predict with the winner."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict(X)

    def decision_function(self, X: Any) -> Any:
        """Return the winner's decision values."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.decision_function(X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._template()).input_tags
        return tags

    def _template(self) -> NuSVC:
        settings = {name: getattr(self, name) for name in _MODEL_PARAMETERS}
        return NuSVC(n_jobs=self.n_jobs, **settings)

    def _search(self, template: NuSVC, data: SearchData) -> tuple[Scoreboard, float | None]:
        nus = _axis("nu", self.nu, largest=1, words={"auto": None})
        widths = {"scale": [data.gamma_scale], "auto": [1 / data.X.shape[1]]}
        gammas = _axis("gamma", self.gamma, largest=np.inf, words=widths)
        if "gamma" not in self._searched_parameters():
            gammas = widths["scale"]
        workers = effective_n_jobs(self.n_jobs)
        scorer = FoldScorer(template, data.X, data.y, data.splits, data.sample_weight, workers)
        with tqdm(
            total=0, desc="search", unit="cell", leave=False, disable=not self.verbose
        ) as bar:
            board = Scoreboard(
                scorer,
                data,
                fixed_nus=nus,
                fixed_gammas=gammas,
                n_jobs=self.n_jobs,
                progress=bar,
            )
            return board, plans.run(board, self.strategy, self.bayes_risk)

    def _train_winner(
        self, board: Scoreboard, template: NuSVC, X: Any, y: Any, sample_weight: Any
    ) -> tuple[Trial, NuSVC]:
        """Train the best cell on all the rows, where it can fail although every fold worked."""
        while trial := board.best():
            settings = {name: getattr(trial, name) for name in self._searched_parameters()}
            model = clone(template).set_params(**settings)
            started = time.perf_counter()
            status = fit_status(model, X, y, sample_weight)
            if status == "converged":
                self.refit_time_ = time.perf_counter() - started
                return trial, model
            trial.disqualify(status)
        raise self._refusal(board)

    def _searched_parameters(self) -> tuple[str, ...]:
        has_no_width = (
            callable(self.kernel)
            or self.kernel in ("linear", "precomputed")
            or (self.kernel in FOURIER_KERNELS and self.q is not None)
            # Here gamma is a constant factor, which leaves the classifier as it is.
            or (self.kernel == "poly" and self.coef0 == 0 and self.gamma is None)
        )
        return ("nu",) if has_no_width else ("gamma", "nu")

    def _check_parameters(self) -> None:
        if self.strategy not in plans.STRATEGIES:
            choices = ", ".join(map(repr, plans.STRATEGIES))
            raise ValueError(f"strategy must be one of {choices}, not {self.strategy!r}.")
        risk = self.bayes_risk
        if risk is None:
            if self.strategy != "cv":
                raise ValueError(
                    f"strategy={self.strategy!r} searches round twice the Bayes risk. Give "
                    "bayes_risk, the least error that you think possible, or 'auto' to estimate it."
                )
        elif isinstance(risk, Real) and 0 <= float(risk) <= 0.5:
            if self.strategy == "cv":
                warnings.warn(
                    f"strategy='cv' tries every nu, so bayes_risk={risk} is not used. "
                    "Choose the strategy '25%', '10%' or '0%' to search round it.",
                    stacklevel=3,
                )
        elif risk != "auto":
            raise ValueError(
                f"bayes_risk must be 'auto' or an error rate from 0 to 0.5, not {risk!r}. "
                "Write 12% as 0.12."
            )
        _check_count("max_rows", self.max_rows)
        if isinstance(self.cv, Real):
            _check_count("cv", self.cv)

    def _refusal(self, board: Scoreboard) -> FitRefusedError:
        counts = Counter(trial.status for trial in board.trials)
        found = ", ".join(f"{count} {status}" for status, count in counts.items())
        advice = [_ADVICE[status].format(limit=board.data.nu_limit) for status in counts]
        if self.nu is not None:
            advice.append("Leave out nu to search over it.")
        elif self.strategy != "cv":
            advice.append("Try another bayes_risk, or strategy='cv', which tries every nu.")
        kinds = {"infeasible": InfeasibleNuError, "collapsed": VanishedMarginError}
        return kinds.get("+".join(counts), FitRefusedError)(
            f"No setting of the search gave a usable model ({found or 'no nu above 0'}). "
            + " ".join(advice)
        )


def _check_count(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, Integral) and int(value) >= 2):
        raise ValueError(f"{name} must be a whole number, 2 or more, not {value!r}.")


def _axis(
    name: str, given: Any, largest: float, words: Mapping[str, list[float] | None]
) -> list[float] | None:
    """Read the user's own values for one parameter."""
    if given is None:
        return None
    if isinstance(given, str) and given in words:
        return words[given]
    values = np.atleast_1d(given)
    numeric = values.ndim == 1 and values.size and values.dtype.kind in "iuf"
    if not (numeric and np.all((values > 0) & (values <= largest) & np.isfinite(values))):
        allowed = "above 0" if largest == np.inf else f"in (0, {largest}]"
        raise ValueError(
            f"{name} must be a number {allowed}, a list of them, or None to search, not {given!r}."
        )
    return [float(value) for value in values]


def _edge_message(winner: Trial, name: str, end: str) -> str:
    return (
        f"The best {name}, {getattr(winner, name):.3g}, is on the edge of the grid: it is the "
        f"{end} that was tried, and a better one may lie beyond it. {_BEYOND_THE_EDGE[name, end]}"
    )
