"""A wide table is searched from its distances. Here that is checked against its scaled rows."""

import gc
import weakref

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import svmbounds as sb
from svmbounds.svm.auto import recipe_folds
from svmbounds.svm.auto.scaling import RelevanceScaler, Standardiser
from svmbounds.svm.auto.wide import WideRows
from tests.svm.auto.data import wide_table

METRICS = {1: "cityblock", 2: "sqeuclidean"}


@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e100])
@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("power", [1, 2])
def test_the_distances_are_those_of_the_scaled_rows(unit, scale, power):
    X, y = wide_table(classes=3)
    X *= unit
    counts = np.random.default_rng(0).uniform(0.5, 2, len(y))
    train = np.arange(50)
    plain = Standardiser(scale).fit(X, counts).transform(X)
    weighted = RelevanceScaler().fit_transform(plain, train, y[train], counts[train])

    wide = WideRows(X, counts, scale)
    expected = cdist(plain, plain, METRICS[power])
    np.testing.assert_allclose(wide.plain_distances(power), expected, rtol=1e-5)
    expected = cdist(weighted, weighted, METRICS[power])
    np.testing.assert_allclose(wide.weighted_distances(power, train, y[train]), expected, rtol=1e-5)


@pytest.mark.parametrize("power", [1, 2])
def test_one_far_row_leaves_the_others_distances_their_digits(power):
    X = np.random.default_rng(0).normal(size=(40, 600))
    X[7] = 1e9
    rows = Standardiser().fit(X, np.ones(40)).transform(X)
    found = WideRows(X, np.ones(40), scale=True).plain_distances(power)
    np.testing.assert_allclose(found, cdist(rows, rows, METRICS[power]), rtol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "settings", [{}, {"favourite": "rbf"}, {"fit_intercept": False}, {"cache_size": 0.01}]
)
def test_a_search_of_the_distances_ends_as_one_of_the_rows(monkeypatch, classes, settings):
    X, y = wide_table(classes)
    weights = 1 + np.arange(len(y)) % 3
    quick = sb.AutoSVC(**settings).fit(X, y, weights)
    monkeypatch.setattr(recipe_folds, "is_wide", lambda _: False)
    plain = sb.AutoSVC(**settings).fit(X, y, weights)

    assert quick.best_params_ == plain.best_params_
    scores = [model.cv_results_["mean_test_score"] for model in (quick, plain)]
    np.testing.assert_allclose(*scores, atol=2e-3)
    np.testing.assert_allclose(quick.predict_proba(X), plain.predict_proba(X), atol=2e-3)


@pytest.mark.parametrize("seed", range(4))
def test_spectra_of_few_shapes_give_every_gaussian_setting_its_score(monkeypatch, seed):
    rng = np.random.default_rng(seed)
    amounts = rng.normal(size=(60, 3))
    X = amounts @ np.sin(np.outer([1, 2, 5], np.linspace(0, 3, 700)))
    y = amounts[:, 0] + rng.normal(size=60) > 0
    quick = sb.AutoSVC().fit(X, y).cv_results_
    monkeypatch.setattr(recipe_folds, "is_wide", lambda _: False)
    plain = sb.AutoSVC().fit(X, y).cv_results_
    assert quick["params"] == plain["params"]
    np.testing.assert_allclose(quick["mean_test_score"], plain["mean_test_score"], atol=2e-3)


def test_unscaled_values_whose_squares_overflow_are_refused():
    X, y = wide_table()
    with pytest.raises(sb.FitRefusedError, match="too large for floating point"):
        sb.AutoSVC(scale=False).fit(X * 1e200, y)


def test_a_fit_lets_go_of_the_table_without_a_collection_of_garbage():
    X, y = wide_table()
    model = sb.AutoSVC().fit(X, y)  # Compiling keeps references of its own.
    X = X.copy()
    table = weakref.ref(X)
    gc.disable()
    try:
        model.fit(X, y)
        del X
        assert table() is None
    finally:
        gc.enable()
