"""The model that the command line trains."""

from typing import Any

from sklearn.pipeline import Pipeline

from svmbounds.svm.estimators import SVC, NuSVC
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.prepare import KernelColumns, Preparer
from svmbounds.svm.search.estimator import SEARCH_ROWS, NuSearchCV
from svmbounds.svm.search.scoring import Scoring, checked_scoring, describe_scoring
from svmbounds.svm.search.settings import check_automatic
from svmbounds.svm.selection import FeatureSelector, check_select


def default_pipeline(
    nu: float | str | None = None,
    gamma: float | str | None = None,
    kernel: str = "auto",
    *,
    C: float | None = None,
    threshold: float | None = None,
    scoring: Scoring | None = None,
    select: int | None = None,
    scale: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
    **settings: Any,
) -> Pipeline:
    """Impute, one-hot encode and scale a table, then train an SVM on it.

    Parameters
    ----------
    nu, gamma : float, str or None, default=None
        As for `NuSVC`. Whichever is None is chosen by cross-validation. Above 2,000 rows that
        search runs on a subsample, and its winner trains on all the rows.
    kernel : str, default="auto"
        "auto" lets the search choose the kernel and scaling too, and gives a model with
        `predict_proba`. Once `nu`, `gamma` or `C` is given it means "rbf". Others are as for
        `NuSVC`. A precomputed kernel takes LIBSVM's layout: each row starts with its serial
        number, from 1.
    C : float or None, default=None
        Train an `SVC` with this cost instead of a ν-SVM. Nothing is searched then: as in
        scikit-learn, `gamma` is "scale" unless it is given.
    threshold : float between 0 and 1, or None, default=None
        Answer the second class, or `pos_label`, where its probability is above this.
    scoring : str, callable or None, default=None
        What the search maximises, as for `NuSearchCV`. If `class_weight` is "balanced", None
        means balanced accuracy.
    select : int or None, default=None
        Keep this many of the encoded columns, picked by a `FeatureSelector`. The search picks
        them anew in each of its folds. A certificate's `procedure` names them.
    scale : bool, default=True
        Standardise the numeric columns, and let "auto" try ranks and relevance weights.
    random_state, n_jobs, verbose
        As for `NuSearchCV`.
    **settings
        Further parameters of the SVM, such as `degree`, `tol` or `class_weight`.

    Returns
    -------
    Pipeline
        Its first step, "prepare", is a `Preparer`. Its last, "svm", is a `NuSearchCV`, or the SVM
        itself when there is nothing to search; only then is "select" a step between them.

    Examples
    --------
    >>> default_pipeline(nu=0.2, kernel="linear")["svm"]
    NuSVC(kernel='linear', nu=0.2)
    """
    is_automatic = kernel == "auto" and nu is None and gamma is None and C is None
    check_automatic(is_automatic, threshold, settings.get("class_weight"))
    checked_scoring(scoring, is_automatic)
    kernel = "rbf" if kernel == "auto" else kernel
    facts = kernel_facts(kernel)
    if select is not None:
        check_select(select, kernel)
    prepare = KernelColumns() if facts.is_precomputed else Preparer(scale=scale, kernel=kernel)
    settings |= {"kernel": kernel, "n_jobs": n_jobs}
    if is_automatic:
        settings |= {"kernel": "auto", "rescale": scale, "threshold": threshold}
    gamma_is_open = gamma is None and facts.uses_gamma(settings.get("q"))
    if C is None and (nu is None or gamma_is_open):
        if scoring is None and settings.get("class_weight") == "balanced":
            scoring = "balanced_accuracy"
        settings.setdefault("cv", None)
        if (
            isinstance(nu, str) and nu == "auto"
        ):  # The smaller class's share is half of the largest feasible ν.
            nu, settings["relative_nu"] = 0.5, True
        search = NuSearchCV(
            bayes_risk="auto",
            nu=nu,
            gamma=gamma,
            scoring=scoring,
            select=select,
            max_rows=SEARCH_ROWS,
            random_state=random_state,
            verbose=verbose,
            **settings,
        )
        return Pipeline([("prepare", prepare), ("svm", search)])

    settings["gamma"] = "scale" if gamma is None else gamma
    svm = NuSVC(nu=nu, **settings) if C is None and nu is not None else _c_svm(C, nu, settings)
    selection = [] if select is None else [("select", FeatureSelector(select))]
    return Pipeline([("prepare", prepare), *selection, ("svm", svm)])


def _c_svm(cost: Any, nu: Any, settings: dict[str, Any]) -> SVC:
    if nu is not None:
        raise ValueError(f"C={cost!r} and nu={nu!r} ask for two different SVMs. Give only one.")
    if only_for_nu := sorted(settings.keys() & {"fit_intercept", "relative_nu"}):
        name = only_for_nu[0]
        raise ValueError(f"{name}={settings[name]!r} is for the ν-SVM, so it cannot go with C=.")
    return SVC(C=cost, **settings)


def describe_training(pipeline: Pipeline, rows: int) -> str:
    """Say, for a report, what a `default_pipeline` does when it is fitted on that many rows.

    >>> describe_training(default_pipeline(nu=0.2, scale=False), rows=300)
    'The numbers were used unscaled. A search by cross-validation chose gamma.'
    """
    prepare, svm = pipeline["prepare"], pipeline["svm"]
    if not getattr(prepare, "scale", False):
        sentences = ["The numbers were used unscaled."]
    elif kernel_facts(svm.kernel).domain is not None:
        sentences = ["The numbers were standardised and moved into the kernel's domain."]
    else:
        sentences = ["The numbers were standardised."]
    is_search = isinstance(svm, NuSearchCV)
    if kept := svm.select if is_search else getattr(pipeline[1], "k", None):
        features = "feature" if kept == 1 else f"{kept:,} features"
        sentences.append(f"Each fit kept at most the {features} with the largest F statistic.")
    if is_search and (searched := " and ".join(svm.searched_parameters())):
        searched_rows = min(rows, svm.max_rows or rows)
        where = f" on a seeded subsample of {searched_rows:,} rows" if searched_rows < rows else ""
        scoring = checked_scoring(svm.scoring, svm.is_automatic)
        goal = "" if scoring == "accuracy" else f" for the best {describe_scoring(scoring)}"
        if svm.is_automatic:
            searched = _automatic_choices(svm)
        sentences.append(f"A search by cross-validation{where} chose {searched}{goal}.")
    return " ".join(sentences)


def _automatic_choices(search: NuSearchCV) -> str:
    kernel = "the kernel, " * (search.favourite != "rbf")
    return f"{kernel}{'any further scaling, ' * search.rescale}nu and gamma"
