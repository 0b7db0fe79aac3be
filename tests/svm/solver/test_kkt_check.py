"""Large fits in each precision: the inexact gradients keep to their bound, and none matters."""

import numpy as np
import pytest

from svmbounds import NuSVC
from svmbounds.svm.kernels.rbf.low_precision import Float32Radial, Int16Gaussian
from svmbounds.svm.solver.kkt_check import KKTCheck
from tests.svm.twins import assert_optimal, naive_kernel, twonorm


@pytest.mark.parametrize(
    ("rows", "features", "gamma", "precision"),
    [
        (3000, 20, 0.02, Int16Gaussian),
        (2500, 150, 0.005, Int16Gaussian),
        (3000, 20, 1e-5, Float32Radial),
        (4000, 2, 0.3, Float32Radial),
        (3600, 20, 0.25, Float32Radial),
    ],
    ids=["16 bits", "16 bits, wide rows", "thin margin", "series", "mostly free"],
)
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("tol", [1e-4, 1e-9])
def test_the_end_of_a_fit(monkeypatch, rows, features, gamma, precision, fit_intercept, tol):
    checks, run = [], KKTCheck.run
    monkeypatch.setattr(KKTCheck, "run", lambda self: checks.append(self) or run(self))
    X, y = twonorm(rows, features)
    model = NuSVC(nu=0.25, gamma=gamma, fit_intercept=fit_intercept, tol=tol).fit(X, y)
    assert_optimal(model, X, y)

    (check,) = checks
    problem, is_exact = check._problem, check._is_exact
    assert type(check._approximate) is precision or not fit_intercept
    kernel = naive_kernel(model.kernel_, X[problem.rows], X[problem.rows])
    truth = problem.signs * (kernel @ (problem.signs * problem.dual.alpha))
    error = np.abs(problem.dual.gradient - truth)
    assert error[is_exact].max() < 1e-9
    assert error.max() <= check._error() + 1e-9
    assert is_exact[problem.in_doubt(check._error())].all()


@pytest.mark.parametrize("kernel", ["laplacian", "rbf"])
def test_free_rows_too_many_for_a_float64_block_are_refined_in_float32(kernel, monkeypatch):
    rng, calls, refine = np.random.default_rng(0), [], KKTCheck._refine
    monkeypatch.setattr(KKTCheck, "_refine", lambda *given: calls.append(refine(*given)))
    X, y = rng.normal(size=(1500, 10)), rng.choice([-1, 1], 1500)
    model = NuSVC(nu=0.7, kernel=kernel, gamma=0.1, cache_size=4, tol=1e-7).fit(X, y)
    assert calls
    assert_optimal(model, X, y)
