"""The model that the command line trains."""

from typing import Any

from sklearn.pipeline import Pipeline

from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.prepare import Preparer
from svmbounds.svm.search import NuSearchCV

SEARCH_ROWS = 2000


def default_pipeline(
    nu: float | str | None = None,
    gamma: float | str | None = None,
    kernel: str = "rbf",
    *,
    scale: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
    **settings: Any,
) -> Pipeline:
    """Impute, one-hot encode and scale a table, then train a ν-SVM on it.

    The steps are "prepare", a `Preparer`, and "svm". The latter is a `NuSearchCV` over whichever
    of `nu` and `gamma` is None, or a `NuSVC` when there is nothing to search. Above 2,000 rows
    the search runs on a subsample drawn with `random_state`, and the winner trains on all rows.

    `settings` are further parameters of the SVM, such as `degree`, `tol` or `class_weight`.

    >>> default_pipeline(nu=0.2, kernel="linear")["svm"]
    NuSVC(kernel='linear', nu=0.2)
    """
    prepare = Preparer(scale=scale, kernel=kernel)
    if nu is not None and (gamma is not None or kernel in ("linear", "precomputed")):
        gamma = "scale" if gamma is None else gamma
        svm = NuSVC(nu=nu, gamma=gamma, kernel=kernel, n_jobs=n_jobs, **settings)
    else:
        svm = NuSearchCV(
            bayes_risk="auto",
            nu=nu,
            gamma=gamma,
            kernel=kernel,
            max_rows=SEARCH_ROWS,
            random_state=random_state,
            n_jobs=n_jobs,
            verbose=verbose,
            **settings,
        )
    return Pipeline([("prepare", prepare), ("svm", svm)])
