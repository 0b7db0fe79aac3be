import numpy as np
import pytest

from svmbounds import HardMarginSVC, InfeasibleNuError, NuSVC, VanishedMarginError
from svmbounds.svm.solver.linear_batch import Status, fit_linear_batch
from tests.svm.twins import assert_optimal


def cubes(fits, rows, features, flip=0.0):
    rng = np.random.default_rng(0)
    X = rng.random((fits, rows, features))
    y = np.where(X.sum(axis=2) > features / 2, 1, -1)
    return X, np.where(rng.random(y.shape) < flip, -y, y)


@pytest.mark.parametrize(("nu", "flip"), [(None, 0), (0.11, 0), (0.41, 0.03)])
@pytest.mark.parametrize(("rows", "features"), [(100, 2), (37, 6), (45, 12)])
def test_each_fit_is_the_optimum_that_the_estimator_finds(nu, flip, rows, features):
    X, y = cubes(25, rows, features, flip)
    fits = fit_linear_batch(X, y, nu, tol=1e-9)
    model = HardMarginSVC(tol=1e-9) if nu is None else NuSVC(nu, kernel="linear", tol=1e-9)
    assert np.mean(fits.status == Status.CONVERGED) > 0.8
    for i in range(len(X)):
        if fits.status[i] != Status.CONVERGED:
            refusal = {Status.INFEASIBLE: InfeasibleNuError, Status.VANISHED: VanishedMarginError}
            with pytest.raises(refusal[fits.status[i]]):
                model.fit(X[i], y[i])
            continue
        assert_optimal(model.fit(X[i], y[i]), X[i], y[i])
        margins = y[i] * (X[i] @ fits.weights[i] + fits.bias[i])
        assert margins == pytest.approx(y[i] * model.decision_function(X[i]), rel=1e-6, abs=1e-6)
        assert fits.support_vectors[i] == len(model.support_)
        assert fits.free_support_vectors[i] == np.sum(np.abs(margins - 1) < 1e-7)
        assert fits.training_errors[i] == np.sum(margins <= 0)
        assert fits.margin_rows[i] == np.sum(margins < 1 + 1e-7)


@pytest.mark.parametrize("nu", [None, 0.25, 0.43])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: (3 * X).round(),
        lambda X: X[:, :, [0, 0, 1]] * [1, -2, 0],
        lambda X: X * [1e3, 1, 1e-3] + 1e4,
    ],
    ids=["repeated", "collinear", "unscaled"],
)
def test_degenerate_rows_give_the_estimators_classifier(nu, spoil):
    X = spoil(cubes(20, 40, 3)[0])
    heights = X.sum(axis=2)
    y = np.where(heights > heights.mean(axis=1, keepdims=True), 1, -1)
    fits = fit_linear_batch(X, y, nu, tol=1e-9)
    model = HardMarginSVC(tol=1e-9) if nu is None else NuSVC(nu, kernel="linear", tol=1e-9)
    assert (fits.status == Status.CONVERGED).all()
    for i in range(len(X)):
        expected = model.fit(X[i], y[i]).decision_function(X[i])
        assert X[i] @ fits.weights[i] + fits.bias[i] == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_each_refusal_has_its_status():
    X = np.tile(np.arange(8.0)[:, None], (4, 1, 1))
    y = [[1] * 8, [1] + [-1] * 7, [1, -1, -1, 1, 1, -1, -1, 1], [-1] * 4 + [1] * 4]
    fits = fit_linear_batch(X, y, nu=0.5)
    assert fits.status.tolist() == [
        Status.SINGLE_CLASS,
        Status.INFEASIBLE,
        Status.VANISHED,
        Status.CONVERGED,
    ]
    assert np.isnan(fits.bias[:3]).all()
    assert fits.margin_rows[3] == 4 + 2  # Neither class has a free support vector.


def test_bad_input():
    X, y = cubes(2, 10, 2)
    with pytest.raises(ValueError, match="shape"):
        fit_linear_batch(X[0], y[0])
    with pytest.raises(ValueError, match="-1 or 1"):
        fit_linear_batch(X, y > 0)
    with pytest.raises(ValueError, match="nu must"):
        fit_linear_batch(X, y, nu=0)
