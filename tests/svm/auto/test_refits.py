"""The short cuts of a certificate's refits, against the plain fit that they stand in for."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone

from svmbounds.svm.auto.scaling import Standardiser
from svmbounds.svm.auto.wide import shortened
from svmbounds.svm.auto.winner import CalibratedNuSVC
from tests.svm.auto.data import logistic, wide_table


@pytest.mark.parametrize("unit", [1e-30, 1.0, 1e160])
@pytest.mark.parametrize(("scale", "slack"), [(True, 0.0), (True, 3.0), (False, np.inf)])
def test_short_rows_keep_the_distances_of_the_standardised_ones(unit, scale, slack):
    X = wide_table()[0] * unit
    train, counts = np.arange(50), np.random.default_rng(0).uniform(0.5, 2, 50)
    rows = Standardiser(scale, slack).fit(X[train], counts).transform(X)
    short = shortened(X, train, counts, Standardiser(scale, slack))
    size = np.abs(rows).max()
    expected = pdist(rows / size, "sqeuclidean")
    assert short.shape[1] <= len(X)
    np.testing.assert_allclose(
        pdist(short / size, "sqeuclidean"), expected, atol=1e-5 * np.median(expected)
    )


def test_a_far_held_out_row_leaves_the_other_rows_distances_alone():
    X, _ = wide_table()
    arguments = np.arange(50), np.ones(50), Standardiser(slack=np.inf)
    expected = pdist(shortened(X, *arguments)[:59], "sqeuclidean")
    X[59] = 1e200
    short = shortened(X, *arguments)
    np.testing.assert_allclose(pdist(short[:59], "sqeuclidean"), expected, rtol=1e-5, atol=0.01)
    assert np.linalg.norm(short[59]) > 1e12


def both_answers(model, X, y, train, weights=None):
    own = None if weights is None else weights[train]
    plain = clone(model).fit(X[train], y[train], own).answers(X)
    stand_in, rows = model.shortcut_for_refit(X, train, weights)
    assert stand_in is not model
    return plain, stand_in.fit(rows[train], y[train], own).answers(rows)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_wide_refit_answers_as_the_plain_one(classes, weighted):
    X, y = wide_table(classes)
    weights = np.random.default_rng(0).integers(4, size=60).astype(float) if weighted else None
    model = CalibratedNuSVC(0.65, gamma=3e-4)
    plain, quick = both_answers(model, X, y, np.arange(50), weights)
    np.testing.assert_allclose(quick.probabilities, plain.probabilities, atol=2e-3)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_a_long_refit_answers_nearly_as_the_plain_one(kernel):
    X, y, _ = logistic(3000)
    model = CalibratedNuSVC(0.65, kernel=kernel, gamma=0.1)
    plain, quick = both_answers(model, X, y, np.arange(2700))
    np.testing.assert_allclose(quick.probabilities, plain.probabilities, atol=5e-3)
