"""The cross-validated intervals, worked out from docs/evidence/cross-validation.md alone.

Some tests remove an allowance, and require that the product then disagrees.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special, stats
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from svmbounds.certification import tuning
from svmbounds.certification.intervals import difference as paired
from svmbounds.certification.intervals import evaluation
from svmbounds.certification.intervals.allowances import Allowances
from svmbounds.certification.measures.definitions import MEASURES
from svmbounds.certification.resampling.cross_validation import cross_validate
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Sample
from tests.certification.data import blobs

ROWS, DELTA = 80, 0.1
Z = stats.norm.isf(DELTA / 2)
X, y = blobs(ROWS, features=30, distance=2.5, seed=3)
MODELS = GaussianNB(), KNeighborsClassifier(5)


@cache
def folds_of(model):
    return cross_validate(model, Sample(X, y), np.random.default_rng(0), Workers(), positive=1)


@cache
def risks_of(model):
    """By repeat, fold and row; then from the two halves; then from the final model."""
    folds = folds_of(model).out_of_fold.folds

    def without(rows):
        return clone(model).fit(X[~rows], y[~rows]).predict_proba(X)[:, 1]

    each = np.array([[without(repeat == fold) for fold in range(10)] for repeat in folds])
    odd = folds[0] % 2 == 1
    return each, np.where(odd, without(odd), without(~odd)), without(np.zeros(ROWS, dtype=bool))


def rate(rows):
    """A measure gives its loss, the rows' influences and its step."""

    def measure(risks, folds=None):
        wrong = (risks > 0.5) != y
        loss = wrong[:, rows].mean()
        return loss, rows * (wrong - loss) / rows.sum(), 1 / rows.sum()

    return measure


def brier(risks, folds=None):
    squares = (risks - y) ** 2
    return squares.mean(), (squares - squares.mean()) / ROWS, 1 / ROWS


def misranking(risks, folds=None):
    gaps = risks[:, y == 0, None] - risks[:, None, y == 1]
    pairs, placements = (np.sign(gaps) + 1) / 2, np.empty(risks.shape)
    placements[:, y == 0], placements[:, y == 1] = pairs.mean(axis=2), pairs.mean(axis=1)
    losses = pooled = pairs.mean(axis=(1, 2))
    if folds is not None:
        together = folds[:, y == 0, None] == folds[:, None, y == 1]
        losses = (pairs * together).sum(axis=(1, 2)) / together.sum(axis=(1, 2))
    side = ROWS / 2
    influence = (placements - pooled[:, None]) / np.sqrt(side * (side - 1))
    return losses.mean(), influence + (losses - losses.mean())[:, None] / ROWS, 1.5 * 2 / side / 4


class ByHand:
    def __init__(self, model, measure, part=False):
        (each, halves, final), folds = risks_of(model), folds_of(model).out_of_fold.folds
        self.risks = np.take_along_axis(each, folds[:, None], axis=1)[:, 0]
        self.loss, self.influence, self.step = measure(self.risks, folds)
        self.variance = (self.influence**2).mean(axis=0).sum()
        between = self.influence.var(axis=0, ddof=1).sum()
        self.r = (between + self.step**2 / 2) / (self.variance + self.step**2)

        losses = np.array([measure(line[None])[0] for line in each.reshape(30, ROWS)])
        gaps = losses - losses.mean()
        self.below, self.above = (
            np.sqrt(2 * (side**2).sum() / 29) for side in (gaps[gaps < 0], gaps[gaps > 0])
        )
        self.excess = max(measure(final[None])[0] - losses.mean(), 0)
        slope = (measure(halves[None], folds[:1] % 2)[0] - self.loss) / np.log(0.9 / 0.5)
        self.part, self.learning = part, (2 if part else 1.15) * max(slope * np.log(1 / 0.9), 0)

    def interval(self, least, per_share, most):
        loss, factor = self.loss, min(least + per_share * self.r, most)
        trials = (loss * (1 - loss) + self.step) / (self.variance + self.step**2) / factor

        def lower(failures):
            return stats.beta.ppf(DELTA / 2, failures, trials - failures + 1)

        sampling = stats.beta.isf(DELTA / 2, loss * trials + 1, trials - loss * trials) - loss
        low = loss - np.hypot(loss - lower(loss * trials), Z * self.below) - self.learning
        high = loss + max(np.hypot(sampling, Z * self.above), sampling + self.excess)
        return min(low, lower(loss * trials - self.part)), high

    def minus(self, other, factor, apart, of_scores=False):
        gap, influence, step = self.loss - other.loss, self.influence - other.influence, self.step
        shared, shrinkage = (influence.mean(axis=0) ** 2).sum(), 1 / (1 + 2 * step)
        variance = (influence**2).mean(axis=0).sum() + (factor - 1) * shared
        variance += of_scores * influence.sum(axis=1).var(ddof=1) / 3
        imagined = 2 * (apart * step) ** 2 + step * (1 - shrinkage) * gap**2
        radius, lean = Z * shrinkage * np.sqrt(variance + imagined), (shrinkage - 1) * gap

        def reach(distance, better, worse):
            spreads = (better.below**2 + worse.above**2) / (4 if of_scores else 1)
            unstable = Z * np.sqrt(shared + spreads)
            return max(distance + worse.excess, unstable) + max(better.learning - worse.learning, 0)

        return gap - reach(radius - lean, self, other), gap + reach(radius + lean, other, self)


@cache
def expected():
    everyone, found = np.ones(ROWS, dtype=bool), {}
    errors, aucs = ([ByHand(m, one) for m in MODELS] for one in (rate(everyone), misranking))
    for place, model in enumerate(MODELS):
        found["error", model] = errors[place].interval(1, 1.5, 1.6)
        for name, rows in (("sensitivity", y == 1), ("specificity", y == 0)):
            found[name, model] = ByHand(model, rate(rows), part=True).interval(1, 1.5, 1.6)
        found["auc", model] = aucs[place].interval(1.2, 2, 2)
        found["brier", model] = ByHand(model, brier).interval(1.2, 2, 2)
    found["error", None] = errors[0].minus(errors[1], 2, 1)
    first, second = (stats.rankdata(one.risks) / one.risks.size for one in aucs)
    apart = 2 * max(np.sqrt(np.mean((first - second) ** 2)), 0.1)
    factor = min(1.45 + 3 * max(one.r for one in aucs), 2.4)
    found["auc", None] = aucs[0].minus(aucs[1], factor, apart, of_scores=True)
    return found


def disagreements():
    pair = {model: evaluation.Evaluation.of_folds(folds_of(model)) for model in MODELS}
    return [
        (name, model)
        for (name, model), ends in expected().items()
        if pytest.approx(ends)
        != (
            pair[model].estimator(name).interval(DELTA)
            if model
            else paired.difference(*pair.values(), name).of_losses(DELTA)
        )
    ]


def test_every_interval_is_the_one_worked_out_by_hand():
    assert disagreements() == []


def test_a_predictive_value_has_a_dependence_of_its_own():
    called = ByHand(MODELS[0], brier).risks > 0.5
    positives = called.sum() / 3
    loss = (called & (y == 0)).sum() / called.sum()
    influence, step = called * ((y == 0) - loss) / positives, 1 / positives
    between, variance = influence.var(axis=0, ddof=1).sum(), (influence**2).sum() / 3
    r = (between + step**2 / 2) / (variance + step**2)
    found = evaluation.Evaluation.of_folds(folds_of(MODELS[0])).estimator("ppv")
    assert found.dependence == pytest.approx(1 + 0.4 * r)


def test_a_calibration_slope_has_twice_the_variance_of_a_test_set():
    model = LogisticRegression()
    design = sm.add_constant(special.logit(ByHand(model, brier).risks.ravel()))
    fit = sm.Logit(np.tile(y, 3), design).fit(disp=0)
    leverage = 3 * design @ fit.cov_params()[1]  # The three repeats count as one.
    variance = ((leverage * fit.resid_response) ** 2).sum() / 3
    radius = Z * np.sqrt(2 * (variance + (0.7 * np.abs(leverage).max()) ** 2))
    found = evaluation.Evaluation.of_folds(folds_of(model)).estimator("calibration-slope")
    of_folds = replace(found, allowances=Allowances()).interval(DELTA)
    assert of_folds == pytest.approx((fit.params[1] - radius, fit.params[1] + radius))


def test_an_auc_below_chance_may_be_the_folds_own_doing():
    """The classes have the same mean, so each fold's model leans away from the rows it lacks."""
    centred = X - np.array([X[y == code].mean(axis=0) for code in (0, 1)])[y]
    folds = cross_validate(
        RidgeClassifier(), Sample(centred, y), np.random.default_rng(0), Workers(), positive=1
    )
    found = evaluation.Evaluation.of_folds(folds).estimator("auc")
    assert found.loss > 0.7
    assert found.allowances.learning == pytest.approx((found.loss - 0.5) / 2)


def test_a_model_that_only_favours_a_class_has_its_upper_end_at_half_of_delta():
    """Every model answers 0, so that none varies or learns, and 36 of the 80 rows are wrong."""
    sample = Sample(X, 1 * (np.arange(ROWS) < 36))
    folds = cross_validate(DummyClassifier(), sample, np.random.default_rng(0), Workers())
    r = 0.5 / (ROWS * 0.45 * 0.55 + 1)
    trials = ROWS / (1 + 1.5 * r)
    low = stats.beta.ppf(DELTA / 2, 0.45 * trials, 0.55 * trials + 1)
    high = stats.beta.isf(DELTA / 4, 0.45 * trials + 1, 0.55 * trials)
    found = evaluation.Evaluation.of_folds(folds).estimator("error")
    assert found.interval(DELTA) == pytest.approx((low, high))


NONE = tuning.Dependence(1, 0, 1, 1)


@pytest.mark.parametrize("name", ["error", "auc", "brier"])
def test_the_dependence_between_folds_is_missed_if_removed(monkeypatch, name):
    monkeypatch.setitem(MEASURES, name, replace(MEASURES[name], dependence=NONE))
    assert (name, MODELS[0]) in disagreements()


@pytest.mark.parametrize(
    ("constant", "value"),
    [
        ("OF_DIFFERENCES_IN_LABELS", NONE),
        ("OF_DIFFERENCES_IN_SCORES", NONE),
        ("LEARNING", 1),
        ("LEARNING_IN_A_PART", 1),
        ("DISCOUNTED_MISTAKES", 0),
        ("IMAGINED_DISTANCE", {"scores": 0}),
        ("IMAGINED_IN_AUC", 1),
    ],
)
def test_a_constant_is_missed_if_removed(monkeypatch, constant, value):
    monkeypatch.setattr(tuning, constant, value)
    assert disagreements()


@pytest.mark.parametrize("name", ["learning", "spread_below", "spread_above"])
def test_an_allowance_for_the_final_model_is_missed_if_removed(monkeypatch, name):
    def without(*values, **named):
        return replace(Allowances(*values, **named), **{name: 0.0})

    monkeypatch.setattr(evaluation, "Allowances", without)
    assert disagreements()


@pytest.mark.parametrize(
    "name", ["learning", "spread_below", "spread_above", "excess", "search_doubt"]
)
def test_each_allowance_moves_the_end_of_a_difference_that_it_should(name):
    pair = (evaluation.Evaluation.of_folds(folds_of(model)) for model in MODELS)
    found = paired.difference(*pair, "error")
    second = replace(found.second, allowances=Allowances())
    (low, high), (lower, higher) = (
        replace(found, first=replace(found.first, allowances=one), second=second).of_losses(DELTA)
        for one in (Allowances(), Allowances(**{name: 0.2}))
    )
    plain = Z * np.sqrt(found.shared + 0.2**2)
    gap = found.first.loss - found.second.loss
    assert (lower, higher) == pytest.approx(
        {
            "learning": (low - 0.2, high),
            "spread_below": (gap - plain, high),
            "spread_above": (low, gap + plain),
        }.get(name, (low, high + 0.2))
    )


def test_half_of_a_spread_counts_in_a_difference_of_rankings():
    pair = (evaluation.Evaluation.of_folds(folds_of(model)) for model in MODELS)
    found = paired.difference(*pair, "auc")
    first = replace(found.first, allowances=Allowances(spread_above=0.4))
    found = replace(found, first=first, second=replace(found.second, allowances=Allowances()))
    reach = found.of_losses(DELTA).high - (found.first.loss - found.second.loss)
    assert reach == pytest.approx(Z * np.sqrt(found.shared + 0.2**2))
