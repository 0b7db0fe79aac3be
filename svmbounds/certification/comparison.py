"""`compare`: the difference between two models, on the same folds or the same test set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmbounds.bounds.arguments import check_choice

from .baselines import at_the_operating_point_of, logistic_baseline
from .evidence import Evidence
from .freshness import SeenRows
from .intervals.difference import difference, on_the_same_folds
from .intervals.evaluation import Evaluation
from .intervals.tabulation import evaluation_of
from .measure_results import Comparison
from .measures.answers import UnavailableError
from .measures.definitions import MEASURES
from .resampling.holdout import score_test_set
from .results import Row
from .sample import Sample
from .splitters import against_independence
from .study import Prevalence, Study
from .theory.training_data import inspect_model

_NAMES = ("the first model", "the second model")
_BASIS = "A paired interval. No theorem covers it; its coverage is measured by the audit."


def compare(
    first: Any,
    second: Any,
    X: Any,
    y: Any,
    delta: float = 0.05,
    *,
    metric: str = "error",
    groups: Any = None,
    test: tuple[Any, ...] | None = None,
    random_state: Any = None,
    positive: Any = None,
    prevalence: Prevalence | None = None,
    sample_weight: Any = None,
    nested: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
    settings_tried: int | None = None,
) -> Comparison:
    """Estimate by how much two models, each trained on `X` and `y`, will differ on new data.

    Both are tested on the same rows, so the interval is often much narrower than their own two
    intervals suggest.

    Parameters
    ----------
    first, second : classifier
        Any scikit-learn classifiers, pipelines or searches; they are left as they are. A fitted
        search, and with `test` any fitted model, must be of `X` and `y`.
    X : array-like, sparse matrix or DataFrame of shape (rows, features)
        The rows, in a form that both models take.
    y : array-like of shape (rows,)
        Their labels.
    delta : float, default=0.05
        The chance of a miss, so that the confidence is 1 - delta.
    metric : str, default="error"
        The measure to compare: any name in a certificate's `metrics`.
    groups : array-like of shape (rows,), optional
        Rows that share a value are held out together.
    test : tuple, optional
        ``(X_test, y_test)`` or ``(X_test, y_test, groups_test)``. The models are then compared on
        these rows, and not by cross-validation.
    random_state, positive, prevalence, sample_weight, nested, n_jobs, progress, settings_tried
        As for `certify`.

    Returns
    -------
    Comparison
        `estimate` and `interval` of the first model's measure minus the second's, and a `summary`.

    See Also
    --------
    certify : One model's measures, each with its own interval.

    Notes
    -----
    docs/evidence/cross-validation.md has the method and its sources.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from sklearn.linear_model import LogisticRegression
    >>> from svmbounds import NuSVC
    >>> X, y = make_circles(200, noise=0.1, factor=0.5, random_state=0)
    >>> comparison = compare(NuSVC(nu=0.2, gamma=1.0), LogisticRegression(), X, y)
    >>> comparison.better, comparison.interval.high < -0.2
    ('first', True)
    """
    models, sample = (first, second), Sample.checked(X, y, groups, sample_weight)
    study = Study.checked(
        models,
        sample,
        delta,
        positive=positive,
        prevalence=prevalence,
        settings_tried=settings_tried,
        test=test,
        nested=nested,
        n_jobs=n_jobs,
        progress=progress,
    )
    check_choice("metric", metric, tuple(MEASURES))
    if MEASURES[metric].of_positive and study.positive is None:
        raise ValueError(
            f"With more than two classes the {MEASURES[metric].title} is of one class against the "
            "rest. Name it with positive=."
        )
    if study.test is None:
        rng = sample.random_generator(random_state)
        evaluation = study.evaluation(study.folds_of(study.without_doubtful_fit(first), rng))
        return _on_folds(evaluation, second, metric, study, rng, _NAMES)
    seen, pair = SeenRows.of_sample(sample), []
    for model in models:
        held_out = score_test_set(inspect_model(model, sample)[0], study.test, seen)
        held_out = held_out.objecting(*study.dependence)
        pair.append(evaluation_of(held_out, study.positive, study.prevalence))
    what = "groups, one row from each" if held_out.per_group else "rows"
    return _comparison(pair, metric, study.delta, _NAMES, f"{len(held_out.tested):,} test {what}")


def compare_with_baseline(
    evidence: Evidence, baseline: Any, study: Study, rng: np.random.Generator
) -> Comparison | None:
    """Compare a model with `baseline`, a classifier or "logistic", in what it aims at."""
    if baseline is None or evidence.evaluation is None:
        return None
    name, metric = "the baseline", evidence.aim
    if isinstance(baseline, str):
        name, baseline = (
            "logistic regression",
            logistic_baseline(evidence.model, study.sample, metric),
        )
    baseline = at_the_operating_point_of(evidence.model, baseline)
    return _on_folds(evidence.evaluation, baseline, metric, study, rng, ("the model", name))


def _on_folds(
    first: Evaluation,
    model: Any,
    metric: str,
    study: Study,
    rng: np.random.Generator,
    names: tuple[str, str],
) -> Comparison:
    """Refit `model` on the folds of `first`, and compare the two."""
    folds = study.folds_of(study.without_doubtful_fit(model), rng, first.answers.predictions.folds)
    objections = (*first.objections, *against_independence(model, study.sample))
    pair = on_the_same_folds(replace(first, objections=objections), folds)
    basis = f"cross-validation on {len(study.sample):,} rows"
    return _comparison(pair, metric, study.delta, names, basis)


def _comparison(
    pair: Sequence[Evaluation], metric: str, delta: float, names: tuple[str, str], basis: str
) -> Comparison:
    (first, second), definition = pair, MEASURES[metric]
    try:
        found = difference(first, second, metric)
    except UnavailableError as reason:
        raise ValueError(f"The models' {definition.title} cannot be compared. {reason}") from None
    low, high = found.interval(delta / first.tried)
    objections = (*first.against(definition, "-difference"), *second.objections)
    row = Row.judged(low, high, _BASIS + first.correction, objections, "estimated")
    return Comparison(
        metric=metric,
        delta=delta,
        estimate=found.first.estimate - found.second.estimate,
        low=low,
        high=high,
        first=found.first.estimate,
        second=found.second.estimate,
        names=names,
        basis=basis,
        guarantee=row.guarantee,
        note=row.note,
    )
