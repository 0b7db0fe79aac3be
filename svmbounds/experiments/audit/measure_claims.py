"""The audit of the diagnostic measures and of the comparison.

Every claim is stated as a loss, such as 1 - AUC, so that a truth above the interval always means
that the model was flattered. Each is set against the width of the normal interval on as many
fresh rows as the model was trained on, with the population's own variance.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from svmbounds._core.arrays import Floats, Indices
from svmbounds.bounds import Interval
from svmbounds.certification.evidence import Evidence
from svmbounds.certification.intervals.difference import difference, on_the_same_folds
from svmbounds.certification.intervals.evaluation import Evaluation
from svmbounds.certification.measures.answers import Answers, UnavailableError
from svmbounds.certification.measures.definitions import MEASURES, measured_on
from svmbounds.certification.measures.predictions import Predictions
from svmbounds.certification.models.predictions import predict
from svmbounds.certification.models.refit import fit_clone
from svmbounds.certification.resampling.cross_validation import cross_validate
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Sample

from .claims import Claim, Claims

# Past these, a ratio of widths says more about the edge of the scale than about the method.
LARGEST_AUC_WITH_YARDSTICK = 0.97
FEWEST_EVENTS_WITH_YARDSTICK = 10


class Truth(NamedTuple):
    """A loss in the population, and each row's first-order influence on it."""

    loss: float
    influence: Floats


class Pending(NamedTuple):
    """An interval at any δ, and the word that it has."""

    name: str
    interval: Callable[[float], Interval]
    word: str
    truth: Truth
    has_yardstick: bool = True


def measure_claims(
    evidence: Evidence,
    population: Sample,
    predictions: Predictions,
    deltas: Sequence[float],
    rng: np.random.Generator,
    names: Sequence[str] = (),
) -> Claims:
    """Audit the measures of a model with these `predictions` on the population.

    The last class is the positive one. Names that start with "test-" are about a fresh test set.
    If `names` are given, only those measures are audited.
    """
    if evidence.evaluation is None:
        return {}
    sample, folds = evidence.sample, evidence.evaluation.about_class(len(evidence.shares) - 1)
    test_set = partial(_test_set, population, costs=evidence.study.costs)
    everyone = test_set(predictions, np.arange(len(population)))
    test = test_set(predictions, rng.integers(len(population), size=len(sample)))
    pending = []
    for name, truth in (truths := truths_of(everyone.answers, names)).items():
        pending += _alone(name, folds, name, truth) if name != "error" else []
        pending += _alone(f"test-{name}", test, name, truth)
    if "auc" in truths:
        pending += _delong(folds.answers, truths["auc"])
    if "coverage" in truths:
        pending += _coverage_of_the_smallest_class(folds, everyone.answers)
    if not (names or evidence.reweighted) and isinstance(sample.X, np.ndarray):
        # The subgroup is where the first feature is above its mean.
        cut = population.X[:, 0].mean()
        inside, subgroup = population.X[:, 0] > cut, folds.about(subgroup=sample.X[:, 0] > cut)
        for truth in truths_of(replace(everyone.answers, subgroup=inside), ["error"]).values():
            pending += _alone("subgroup-error", subgroup, "error", truth)
    return _claims(pending, evidence, deltas)


def difference_claims(
    evidence: Evidence,
    baseline: Any,
    population: Sample,
    predictions: Predictions,
    deltas: Sequence[float],
    rng: np.random.Generator,
    names: Sequence[str] = (),
) -> Claims:
    """Audit the comparison of the model with `baseline`, on the same folds and on a test set."""
    if evidence.evaluation is None or evidence.folds is None:
        return {}
    sample, first, last = evidence.sample, evidence.folds.out_of_fold, len(evidence.shares) - 1
    baseline = fit_clone(baseline, sample)
    second = cross_validate(baseline, sample, rng, Workers(), folds=first.folds, positive=last)
    folds = [one.about_class(last) for one in on_the_same_folds(evidence.evaluation, second)]
    both = predictions, predict(baseline, population.X, population.classes)
    everyone, fresh = np.arange(len(population)), rng.integers(len(population), size=len(sample))
    test_set = partial(_test_set, population, costs=evidence.study.costs)
    ours, theirs = (truths_of(test_set(one, everyone).answers, names) for one in both)
    tests = [test_set(one, fresh) for one in both]

    pending = []
    for name in (name for name in ours if name in theirs):
        pending += _paired(f"{name}-difference", folds, name, ours[name], theirs[name])
        pending += _paired(f"test-{name}-difference", tests, name, ours[name], theirs[name])
    if names:
        return _claims(pending, evidence, deltas)
    habit = _paired_t(first.wrong[0] - second.out_of_fold.wrong[0], first.folds[0])
    one, other = ours["error"], theirs["error"]
    truth = Truth(one.loss - other.loss, one.influence - other.influence)
    return _claims(
        [*pending, Pending("error-difference-t", habit, "unproved", truth)], evidence, deltas
    )


def truths_of(everyone: Answers, names: Sequence[str] = ()) -> dict[str, Truth]:
    """Give the measures in a whole population. The tests hold them to scikit-learn's."""
    truths = {}
    for name in names or measured_on(everyone):
        with suppress(UnavailableError):
            measure = MEASURES[name].compute(MEASURES[name].suited(everyone))
            (influence,) = everyone.influence(measure.of_rows(everyone.predictions))
            truths[name] = Truth(measure.loss, np.nan_to_num(influence) * len(influence))
    return truths


def _test_set(
    population: Sample, predictions: Predictions, rows: Indices, costs: Floats | None
) -> Evaluation:
    classes = len(population.classes)
    tested = predictions.map(lambda array: array[None, rows])
    return Evaluation(Answers(population.codes[rows], tested, classes, classes - 1, costs=costs))


def _coverage_of_the_smallest_class(folds: Evaluation, everyone: Answers) -> list[Pending]:
    smallest = int(folds.answers.class_rows.argmin())
    of_class = replace(everyone, subgroup=everyone.truth == smallest)
    truth = truths_of(of_class, ["coverage"])["coverage"]
    return _alone("class-coverage", folds.within_class(smallest), "coverage", truth)


def _alone(title: str, evaluation: Evaluation, name: str, truth: Truth) -> list[Pending]:
    with suppress(UnavailableError):
        if not (found := evaluation.estimator(name)).exact:
            word = "unproved" if evaluation.against(found.definition) else "estimated"
            return [Pending(title, found.interval, word, truth)]
    return []


def _paired(
    title: str, pair: Sequence[Evaluation], name: str, one: Truth, other: Truth
) -> list[Pending]:
    """The claim is on the measure's own scale, with its sign turned where higher is better."""
    scale = MEASURES[name].scale_for(pair[0].answers)
    sign, gap = -1 if scale.better > 0 else 1, scale.value(one.loss) - scale.value(other.loss)
    with suppress(UnavailableError):
        found = difference(pair[0], pair[1], name)
        objected = pair[0].against(MEASURES[name], "-difference") or pair[1].objections
        truth = Truth(sign * gap, one.influence - other.influence)

        def interval(delta: float) -> Interval:
            return Interval(*sorted(sign * end for end in found.interval(delta)))

        word, is_share = "unproved" if objected else "estimated", MEASURES[name].scale.is_share
        return [Pending(title, interval, word, truth, is_share)] if np.isfinite(gap) else []
    return []


def _claims(pending: list[Pending], evidence: Evidence, deltas: Sequence[float]) -> Claims:
    # With groups or a stated prevalence, the sample is not worth that many fresh rows.
    plain, rows = evidence.sample.groups is None and not evidence.reweighted, len(evidence.sample)
    claims: Claims = {delta: {} for delta in deltas}
    for name, interval, word, truth, has_yardstick in pending:
        error = _standard_error(name, truth, rows) if plain and has_yardstick else np.nan
        for delta in deltas:
            width = -2 * special.ndtri(delta / 2) * error
            claims[delta][name] = Claim(word, *interval(delta), truth.loss, width)
    return claims


def _standard_error(name: str, truth: Truth, rows: int) -> float:
    """Give the standard error on fresh rows, or NaN where it is no fair yardstick."""
    if "difference" in name:
        fair = True
    elif "auc" in name:
        fair = 1 - truth.loss < LARGEST_AUC_WITH_YARDSTICK
    else:
        large = np.abs(truth.influence) > np.abs(truth.influence).max() / 4
        fair = rows * large.mean() >= FEWEST_EVENTS_WITH_YARDSTICK
    return float(truth.influence.std() / np.sqrt(rows)) if fair else np.nan


def _delong(answers: Answers, truth: Truth) -> list[Pending]:
    """A common practice: DeLong's interval on one repeat's out-of-fold scores, as if a test set."""
    pooled = replace(answers.predictions, folds=None, offsets=None).map(lambda array: array[:1])
    with suppress(UnavailableError):
        found = Evaluation(
            Answers(answers.truth, pooled, answers.classes, answers.positive)
        ).estimator("auc")
        habit = _habit(found.loss, np.sqrt(found.precision.variance), special.ndtri)
        return [Pending("auc-delong", habit, "unproved", truth)]
    return []


def _paired_t(differences: Floats, folds: Indices) -> Callable[[float], Interval]:
    """A common practice: a paired t interval over one repeat's folds."""
    by_fold = np.bincount(folds, differences) / np.bincount(folds)
    by_fold = by_fold[~np.isnan(by_fold)]
    error = by_fold.std(ddof=1) / np.sqrt(len(by_fold))
    return _habit(by_fold.mean(), error, lambda tail: special.stdtrit(len(by_fold) - 1, tail))


def _habit(
    centre: float, error: float, quantile: Callable[[float], float]
) -> Callable[[float], Interval]:
    def interval(delta: float) -> Interval:
        radius = -quantile(delta / 2) * error
        return Interval(centre - radius, centre + radius)

    return interval
