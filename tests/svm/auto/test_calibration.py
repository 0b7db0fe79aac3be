"""The calibration's parts, against general-purpose optimisers."""

import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax, softmax
from scipy.stats import truncnorm
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

import svmbounds as sb
from svmbounds.svm.auto import calibration
from svmbounds.svm.auto.coupling import couple_many, couple_two, own_values
from svmbounds.svm.auto.sigmoids import OwnValues, fit_sigmoids
from svmbounds.svm.auto.temperature import fit_temperature
from svmbounds.svm.auto.winner import CalibratedNuSVC
from svmbounds.svm.decision import KernelRows
from svmbounds.svm.one_vs_one import ByRival, by_rival
from tests.svm.auto.data import clusters


def platts_targets(is_second, weights):
    second, first = weights[is_second].sum(), weights[~is_second].sum()
    return np.where(is_second, (second + 1) / (second + 2), 1 / (first + 2))


def log_loss(odds, target, weights):
    return weights @ (np.logaddexp(0, odds) - target * odds)


def of_two_classes(values, is_second, weights):
    own = np.c_[np.where(is_second, values, np.nan), np.where(is_second, np.nan, -values)]
    return OwnValues(own, is_second.astype(np.intp), weights)


def sigmoid_of_two_classes(values, is_second, weights):
    held_out = of_two_classes(values, is_second, weights)
    return fit_sigmoids([held_out], np.bincount(is_second, weights))[0]


@pytest.mark.parametrize("signal", [-1, 0, 0.3, 2, 30])
def test_the_slope_is_the_mean_of_platts_where_that_is_positive(signal):
    rng = np.random.default_rng(0)
    is_second, weights = rng.random(200) < 0.25, rng.uniform(0.5, 2, 200)
    values = rng.normal(size=200) + signal * is_second
    target = platts_targets(is_second, weights)
    line = minimize(lambda line: log_loss(line[0] * values + line[1], target, weights), [0, 0]).x
    fitted, design = expit(line[0] * values + line[1]), np.c_[values, np.ones(200)]
    error = np.linalg.inv((design.T * weights * fitted * (1 - fitted)) @ design)[0, 0] ** 0.5
    slope = truncnorm(-line[0] / error, np.inf, line[0], error).mean()
    offset = minimize_scalar(lambda offset: log_loss(slope * values + offset, target, weights)).x
    np.testing.assert_allclose(
        sigmoid_of_two_classes(values, is_second, weights), [slope, offset], atol=2e-3
    )
    assert slope > 0


def test_a_class_without_values_mirrors_the_other():
    """The fold that tests a class's only row has no model, which must not mark that row out."""
    held_out = of_two_classes(np.full(16, -1.0), np.zeros(16, bool), np.ones(16))
    slope, offset = fit_sigmoids([held_out], np.array([20.0, 1.0]))[0]
    assert expit(offset - slope) == pytest.approx(1 / 22, abs=0.01)
    assert expit(offset + slope) == pytest.approx(2 / 3, abs=0.1)


def test_a_pair_of_small_classes_borrows_the_slope_of_the_others():
    rng = np.random.default_rng(0)
    sizes = np.array([400, 400, 2, 2])
    codes = np.repeat(np.arange(4), sizes)
    values = rng.normal(size=(len(codes), 4)) + 1  # The true slope is 2.
    values[codes == 2, 3] = values[codes == 3, 2] = -0.1, -0.2
    values[np.arange(len(codes)), codes] = np.nan
    slopes = fit_sigmoids([OwnValues(values, codes, np.ones(len(codes)))], 1.0 * sizes)[:, 0]
    assert slopes[0] == pytest.approx(2, abs=0.25)
    assert 1 < slopes[-1] < 2.5


@pytest.mark.parametrize("sharpness", [-1, 0.5, 4])
def test_the_temperature_and_offsets_are_the_most_probable(sharpness):
    rng = np.random.default_rng(0)
    coupled = log_softmax(rng.normal(size=(300, 4)), axis=1)
    codes = (sharpness * coupled + [0, 1, 0, -1] + rng.gumbel(size=(300, 4))).argmax(axis=1)
    counts, shares = rng.uniform(0.5, 2, 300), np.log(np.bincount(codes) / 300)

    def logs(parameters):
        return log_softmax(parameters[0] * (coupled - shares) + shares + parameters[1:], axis=1)

    def loss(parameters):
        prior = (parameters[0] - 1) ** 2 / 2 + parameters[1:] @ parameters[1:]
        return prior - counts @ logs(parameters)[np.arange(300), codes]

    best = minimize(loss, np.ones(5), bounds=[(0.05, None)] + [(None, None)] * 4, tol=1e-13).x
    temperature, offsets = fit_temperature(coupled, codes, counts, shares)
    np.testing.assert_allclose(
        log_softmax(coupled / temperature + offsets, axis=1), logs(best), atol=1e-3
    )


def test_two_classes_get_the_probabilities_of_their_sigmoid():
    values = np.linspace(-30, 30, 13)
    coupled = couple_two(values, np.array([[2.0, 1]]))
    np.testing.assert_allclose(np.exp(coupled[:, 1]), expit(2 * values + 1), rtol=1e-12)


@pytest.mark.parametrize("classes", [3, 6, 21])
def test_pairs_that_agree_give_their_probabilities_back(classes):
    """Each class has one support vector, whose kernel value is the class's logit."""
    logits = 3 * np.random.default_rng(0).normal(size=(50, classes))
    pairs = classes * (classes - 1) // 2
    model = ByRival(np.full((classes, classes), 0.5), np.full(pairs, -0.5), np.arange(classes + 1))
    coupled = couple_many(model, KernelRows.of(logits), np.tile([2.0, 1], (pairs, 1)))
    np.testing.assert_allclose(np.exp(coupled), softmax(logits, axis=1), rtol=1e-9)


@pytest.mark.parametrize("sizes", [[40, 3, 17], [5, 33, 2, 16, 1, 9, 20]])
def test_own_values_and_coupling_follow_scikit_learns_values_by_pair(sizes):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X, new = rng.normal(size=(len(y), 3)), rng.normal(size=(37, 3))
    svm = SVC(gamma=0.5, decision_function_shape="ovo").fit(X, y)
    first, second = np.triu_indices(len(sizes), 1)
    sigmoids = rng.uniform(0.5, 2, (len(first), 2))
    values, odds = np.full((2, 37, len(sizes), len(sizes)), np.nan)
    values[:, first, second] = by_pair = svm.decision_function(new)
    values[:, second, first] = -by_pair
    odds[:, first, second] = np.exp(sigmoids[:, 1] - sigmoids[:, 0] * by_pair)
    odds[:, second, first] = 1 / odds[:, first, second]
    expected = 1 / (1 + np.nansum(odds, axis=2))

    model = by_rival(svm)
    kernel = KernelRows(rbf_kernel(new[::-1], svm.support_vectors_, gamma=0.5), 36 - np.arange(37))
    owners = rng.integers(len(sizes), size=37)
    np.testing.assert_allclose(
        own_values(model, kernel, owners), values[np.arange(37), owners], atol=1e-12
    )
    np.testing.assert_allclose(
        np.exp(couple_many(model, kernel, sigmoids)), expected / expected.sum(axis=1)[:, None]
    )


def test_values_that_are_too_many_to_keep_give_the_same_model(monkeypatch):
    X, y = clusters(5, 12, 1, 0)
    model = sb.AutoSVC(cache_size=0.01)  # Its folds then compute their own kernel values.
    expected = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr(calibration, "_MOST_VALUES_KEPT", 0)
    np.testing.assert_array_equal(model.fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("rows", ["plain", "repeated", "with a class of one row"])
def test_folds_on_one_gram_matrix_are_calibrated_as_separate_fits_are(rows):
    X, y = clusters(6, 21, 1, 0)
    if rows == "repeated":
        X[1::3] = X[::3]
    if rows == "with a class of one row":
        y[y >= 3] += 1
        y[0] = 3
    shared, separate = (
        CalibratedNuSVC(0.6, gamma=0.05, tol=1e-9, cache_size=cache_size).fit(X, y)
        for cache_size in (200, 0.01)
    )
    np.testing.assert_allclose(shared.sigmoids_, separate.sigmoids_, atol=1e-4)
    np.testing.assert_allclose(shared.predict_proba(X), separate.predict_proba(X), atol=1e-4)
