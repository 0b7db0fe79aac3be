"""The interval covers models that are unstable, nearly refused, or still learning."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import svm as libsvm
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Perceptron
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import svmbounds as sb
from svmbounds.bounds import Interval
from svmbounds.certification.intervals.allowances import Allowances
from svmbounds.certification.intervals.evaluation import Evaluation
from svmbounds.certification.resampling import fold_models
from svmbounds.certification.resampling.cross_validation import cross_validate
from svmbounds.certification.resampling.thin_margin import distance_to_refusal
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Sample
from svmbounds.experiments.audit.populations import clusters, gaussians
from tests.certification.data import blobs


def outcome_of(model, X, y):
    rng = np.random.default_rng(0)
    return cross_validate(model, Sample.checked(X, y), rng, Workers(), nested=False)


def error_of(outcome):
    return Evaluation.of_folds(outcome).estimator("error")


def allowances_of(model, X, y):
    return error_of(outcome_of(model, X, y)).allowances


def misses(model, rows, features, trials):
    """Count the misses of the 95% interval, and the fits that were not refused."""
    rng, missed = np.random.default_rng(0), []
    fresh, labels = gaussians(rng, 20_000, features, 2)
    for _ in range(trials):
        X, y = gaussians(rng, rows, features, 2)
        try:
            error = 1 - model.fit(X, y).score(fresh, labels)
            low, high = error_of(outcome_of(model, X, y)).interval(0.05)
        except sb.FitRefusedError:
            continue
        missed.append(not low <= error <= high)
    return sum(missed), len(missed)


class Threshold(ClassifierMixin, BaseEstimator):
    """Cuts the first feature at 0, or at `on_all` if it is given exactly `rows` rows."""

    def __init__(self, rows=0, on_all=0.0):
        self.rows, self.on_all = rows, on_all

    def fit(self, X, y):
        self.classes_, self.cut_ = np.unique(y), self.on_all * (len(y) == self.rows)
        return self

    def predict(self, X):
        return (X[:, 0] > self.cut_).astype(int)


def test_a_model_whose_error_varies_from_fit_to_fit():
    missed, fits = misses(Perceptron(), rows=3000, features=10, trials=15)
    assert fits == 15
    assert missed <= 2


def test_a_final_model_that_is_worse_than_every_fold_model():
    X, y = gaussians(np.random.default_rng(0), 1000, 1, 2)
    true_error = (stats.norm.sf(2.5) + stats.norm.cdf(0.5)) / 2
    assert sb.cv_interval(Threshold(rows=1000, on_all=2.5), X, y).high > true_error > 0.34


def test_a_model_that_ignores_its_rows_needs_no_allowance():
    X, y = gaussians(np.random.default_rng(0), 200, 1, 2)
    found = allowances_of(Threshold(), X, y)
    assert tuple(vars(found).values()) == pytest.approx((0, 0, 0, 0, 0, 0, np.inf))


def test_a_margin_that_has_nearly_vanished():
    missed, fits = misses(sb.NuSVC(nu=0.3, kernel="linear"), rows=200, features=5, trials=600)
    assert fits > 40
    assert missed <= 0.06 * fits


def test_only_a_fixed_nu_near_the_edge_is_close_to_refusal():
    sample = Sample.checked(*blobs(rows=200, distance=2.0))
    for nu in np.arange(0.2, 0.6, 0.01):
        try:
            edge = sb.NuSVC(nu=nu, kernel="linear").fit(sample.X, sample.y)
            break
        except sb.VanishedMarginError:
            continue
    assert distance_to_refusal(edge, sample) == 1
    for model in (sb.NuSVC(nu=0.8, kernel="linear"), sb.NuSVC(kernel="linear"), sb.SVC()):
        assert distance_to_refusal(model, sample) == np.inf


def test_the_upper_end_near_a_refusal_is_that_of_a_truncated_normal():
    z, error = stats.norm.isf(0.025), 0.01
    of_folds = Interval(0.18, 0.2 + z * error)
    low, high = Allowances(distance_to_refusal=1.5).widen(0.2, of_folds, 0.05)
    seen = stats.truncnorm(-np.inf, (0.2 + 1.5 * error - high) / error, high, error)
    assert (low, seen.cdf(0.2)) == pytest.approx((0.18, 0.025))


def test_the_lower_end_allows_for_a_steep_learning_curve():
    """A row is at risk while its cluster is unseen, so the error is about exp(-rows / 500) / 2."""
    X, y = clusters(np.random.default_rng(0), 1000, 500)
    true_gain = (np.exp(-900 / 500) - np.exp(-1000 / 500)) / 2
    assert allowances_of(KNeighborsClassifier(1), X, y).learning == pytest.approx(true_gain, 0.4)


def test_a_model_that_cannot_be_trained_on_half_of_the_rows_gets_the_steepest_curve():
    error = error_of(outcome_of(KNeighborsClassifier(25), *blobs(rows=40, distance=1.0)))
    assert error.allowances.learning == pytest.approx(1.15 * error.loss / 10)


def test_a_bug_in_a_refit_is_no_refusal():
    class Buggy(LogisticRegression):
        def fit(self, X, y):
            if len(y) < 120 and (X[0] != first).any():
                raise ValueError("operands could not be broadcast together")
            return super().fit(X, y)

    X, y = blobs()
    first = X[0]
    for function in (sb.cv_interval, sb.certify):
        with pytest.raises(ValueError, match="broadcast"):
            function(Buggy(), X, y)


@pytest.mark.parametrize("svm", [sb.NuSVC, libsvm.NuSVC])
def test_a_true_refusal_is_left_out_and_quoted(svm):
    X, _ = blobs(rows=200)
    row = sb.certify(svm(nu=0.249, gamma=5.0), X, np.arange(200) < 25)["cross-validation"]
    assert "In 15 of the folds no model could be trained: " in row.note
    assert "nu" in row.note.partition("trained: ")[2]
    assert row.guarantee == "estimated"


def test_too_few_trained_folds_withdraw_the_word():
    X, _ = blobs(rows=200)
    model, y = sb.NuSVC(nu=0.259, gamma=5.0), np.arange(200) < 26
    row = sb.certify(model, X, y)["cross-validation"]
    assert row.guarantee == "unproved"
    assert "only 12 of 30 folds" in row.objections[0]
    with pytest.warns(UserWarning, match="only 12 of 30 folds"):
        sb.cv_interval(model, X, y)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("model", [sb.NuSVC(nu=0.4, gamma=0.2), sb.SVC(), LogisticRegression()])
def test_the_scores_are_those_of_scikit_learn_on_the_same_folds(model, classes):
    X, y = blobs(classes=classes)
    found = outcome_of(model, X, y).out_of_fold
    folds = PredefinedSplit(found.folds[1])
    expected = cross_val_predict(model, X, y, cv=folds, method="decision_function")
    np.testing.assert_allclose(found.predictions.scores[1], expected, atol=5e-3)
    assert (found.predictions.probabilities is not None) == hasattr(model, "predict_proba")


def test_each_refit_selects_its_own_features():
    X, y = blobs(rows=60, features=50, distance=5.0)
    selected = outcome_of(make_pipeline(SelectKBest(k=4), sb.SVC()), X, y).out_of_fold.selected
    assert selected["x0"] == selected["x1"] == 1
    assert len(selected) > 4
    assert sum(selected.values()) == pytest.approx(4)


def test_a_search_that_saw_the_selection_does_not_flatter_the_interval():
    X, y = blobs(rows=60, features=1000, distance=0.0)
    search = sb.NuSearchCV(bayes_risk="auto", random_state=0)
    model = make_pipeline(SelectKBest(k=20), search).fit(X, y)
    assert search.best_score_ > 0.85
    assert sb.cv_interval(model, X, y).high > 0.5


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc"])
def test_the_luck_of_a_search_by_a_balanced_score_falls_on_the_rare_class(scoring):
    class Column(Threshold):
        def __init__(self, column=0):
            self.column = column

        def fit(self, X, y):
            self.classes_ = np.unique(y)
            return self

        def decision_function(self, X):
            return X[:, self.column]

        def predict(self, X):
            return (X[:, self.column] > 0).astype(int)

    X, y = np.random.default_rng(0).normal(size=(200, 40)), (np.arange(200) < 20).astype(int)
    outcome = outcome_of(GridSearchCV(Column(), {"column": range(40)}, scoring=scoring, cv=2), X, y)
    common, rare = outcome.answers.search_by_class
    assert rare > 4 * common > 0
    assert error_of(outcome).allowance == pytest.approx(0.9 * common + 0.1 * rare)
    scores = [get_scorer(scoring)(Column(column).fit(X, y), X, y) for column in range(40)]
    np.testing.assert_array_equal(outcome.optimism.candidates.scores[0], X[:, np.argmax(scores)])


def test_many_rows_take_fewer_refits_that_predict_fewer_rows():
    X, y = gaussians(np.random.default_rng(0), 40_000, 1, 2)
    outcome = outcome_of(Threshold(), X, y)
    predicted = outcome.out_of_fold.fold_models.codes >= 0
    assert len(predicted) == 8
    assert predicted.mean() < 0.5
    assert error_of(outcome).allowances.spread_above == pytest.approx(0)
    low, high = error_of(outcome).interval(0.01)
    assert low < (0.5 + stats.norm.sf(2)) / 2 < high < low + 0.014


def test_scaling_a_wide_table_once_hardly_changes_the_answers(monkeypatch):
    X, y = blobs(rows=80, features=200, distance=4.0)
    model = sb.default_pipeline(nu=0.4, gamma=0.002)
    once = outcome_of(model, X * np.geomspace(1, 100, 200), y)
    assert "scaled once" in once.note(0)
    monkeypatch.setattr(fold_models, "prepares_once", lambda *_: False)
    anew = outcome_of(model, X * np.geomspace(1, 100, 200), y)
    assert (once.out_of_fold.wrong == anew.out_of_fold.wrong).mean() > 0.93


def test_a_search_does_not_lift_the_lower_end_above_an_exact_one():
    """With few mistakes, an interval moved bodily would claim that the error is surely large."""
    lifted = 0
    for seed in range(8):
        X, y = gaussians(np.random.default_rng(seed), 32, 5, 3.5)
        outcome = outcome_of(sb.NuSearchCV(bayes_risk="auto", random_state=0), X, y)
        error, (low, _) = error_of(outcome).loss, error_of(outcome).interval(0.05)
        lifted += error_of(outcome).allowance > 0.01
        assert low <= np.nan_to_num(stats.beta.ppf(0.025, 32 * error, 33 - 32 * error))
    assert lifted


def test_a_third_of_the_optimism_is_added_again_to_the_upper_end():
    """The true error is a half. Resampling alone leaves it above the interval too often."""
    X, y = gaussians(np.random.default_rng(0), 60, 4, 0)
    outcome = outcome_of(sb.NuSearchCV(bayes_risk="auto", random_state=0), X, y)
    error = error_of(outcome)
    found, (best, corrected) = (
        error.allowances,
        outcome.optimism.losses(error.answers, error.measure),
    )
    assert found.search_doubt == pytest.approx((corrected - best) / 3)
    assert found.search_doubt > 0
    ends = [
        one.widen(0.4, Interval(0.3, 0.5), 0.1) for one in (found, replace(found, search_doubt=0))
    ]
    assert ends[0].low == ends[1].low
    assert ends[0].high == pytest.approx(ends[1].high + found.search_doubt)


def test_a_search_that_kept_no_scores_flatters_the_auc_by_two_thirds_as_much():
    X, y = gaussians(np.random.default_rng(3), 60, 4, 0)
    outcome = outcome_of(sb.NuSearchCV(bayes_risk="auto", random_state=0), X, y)
    labels_only = replace(outcome.optimism.candidates, scores=None)
    outcome = replace(outcome, optimism=replace(outcome.optimism, candidates=labels_only))
    auc = Evaluation.of_folds(outcome, positive=1).estimator("auc")
    wrong = outcome.out_of_fold.wrong.mean(axis=0)
    errors = (np.bincount(y == y.max(), wrong) + 0.5) / (np.bincount(y == y.max()) + 1)
    relative = auc.answers.search_by_class.sum() / errors.sum()
    assert relative > 0.01
    assert auc.allowances.search == pytest.approx(2 / 3 * relative * auc.measure.loss)
