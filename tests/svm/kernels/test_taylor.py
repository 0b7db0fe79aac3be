"""The Taylor series in a fit's sums, whose error must stay within that of float32."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from svmbounds.svm.kernels.rbf.float64 import Gaussian
from svmbounds.svm.kernels.rbf.taylor import TaylorFeatures
from svmbounds.svm.threads import SERIAL

ROWS = 3000


@pytest.fixture
def series_used(monkeypatch):
    used = []

    def project(self, *arguments, real=TaylorFeatures.project):
        used.append(self.size)
        return real(self, *arguments)

    monkeypatch.setattr(TaylorFeatures, "project", project)
    return used


def share_of_the_error_bound(X, gamma, coefficients):
    single = Gaussian(gamma, X, balanced=False).in_float32
    rows = np.arange(len(X))
    found = single.own_sums(rows, rows, coefficients, SERIAL)
    exact = rbf_kernel(X, gamma=gamma) @ coefficients
    return np.abs(found - exact).max() / (single.worst_error() * np.abs(coefficients).sum())


@pytest.mark.parametrize("features", [2, 8, 20])
@pytest.mark.parametrize("weight_of_far_rows", [1, 1e3, 1e9])
def test_the_sums_keep_their_bound_wherever_the_weight_lies(
    series_used, features, weight_of_far_rows
):
    X = np.random.default_rng(0).normal(size=(ROWS, features))
    X[:10] = 2.5  # The terms that these leave out all point the same way.
    coefficients = np.where(np.arange(ROWS) < 10, weight_of_far_rows, 1.0)
    for gamma in np.geomspace(1e-3, 0.1, 7) / features:
        assert share_of_the_error_bound(X, gamma, coefficients) < 1
    assert series_used


def test_a_row_whose_terms_would_underflow_gets_no_series(series_used):
    X = np.random.default_rng(0).normal(size=(ROWS, 1))
    X[0] = 3000
    coefficients = np.append(0.0, np.ones(ROWS - 1))
    assert share_of_the_error_bound(X, 0.5, coefficients) < 1
    assert not series_used
