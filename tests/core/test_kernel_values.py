"""Every evaluator against the formula that it stands for."""

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from svmbounds import NuSVC
from svmbounds._core.exponential import LOG2_E, exponentiate
from svmbounds.svm.kernels import Kernel
from tests.svm.twins import into_domain, naive_kernel, twonorm

KERNELS = [
    Kernel("linear"),
    Kernel("rbf", 0.1),
    Kernel("rbf", 30.0),
    Kernel("poly", 0.3, 4, 1.0),
    Kernel("sigmoid", 0.1, coef0=-0.5),
    Kernel("exponential", 0.2),
    Kernel("vovk", 1.5),
    Kernel("strong-fourier", 0.7),
    Kernel("weak-fourier", 0.7),
]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shift", [0.0, 1.0])
def test_exponential_against_mpmath(dtype, shift):
    powers = -np.geomspace(1e-12, 55, 640).astype(dtype).reshape(10, 64)
    out = np.empty_like(powers)
    exponentiate(out, powers, 1 / LOG2_E, shift)
    with mpmath.workdps(40):
        expected = [float(2 ** mpmath.mpf(float(power)) - shift) for power in powers.ravel()]
    assert out.ravel() == pytest.approx(expected, rel=2 * float(np.finfo(dtype).eps), abs=0)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: f"{kernel.name}-{kernel.gamma}")
@pytest.mark.parametrize(
    ("rows", "columns", "features"), [(1, 1, 1), (7, 33, 3), (10, 1100, 19), (5, 9, 60)]
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_matrix_diagonal_and_expansion(kernel, rows, columns, features, container):
    X = np.vstack([twonorm(rows + columns, features)[0], np.zeros(features)])
    X = into_domain(X * (np.abs(X) > 0.3), kernel.name)
    A, B = X[:rows], X[rows:-1]
    if container is sparse.csr_array and kernel.name.endswith("fourier"):
        with pytest.raises(ValueError, match="takes no sparse input"):
            kernel.check_domain(container(A))
        return
    expected = naive_kernel(kernel, A, B)
    close = {"rel": 1e-10, "abs": 1e-13 * np.abs(expected).max() + 1e-250}
    assert kernel.matrix(container(A), container(B)) == pytest.approx(expected, **close)
    assert kernel.diagonal(container(A)) == pytest.approx(naive_kernel(kernel, A, A).diagonal())
    coefficients = np.random.default_rng(0).normal(size=columns)
    for weights in (coefficients, coefficients - coefficients.mean()):
        sums = kernel.expansion(container(A), container(B), weights)
        assert sums == pytest.approx(expected @ weights, rel=1e-9, abs=1e-12)


def test_q_is_steinwarts_parameter():
    X, y = twonorm(30)
    X = into_domain(X, "fourier")
    assert NuSVC(kernel="strong-fourier", q=0.2).fit(X, y).gamma_ == pytest.approx(0.2 / 0.8)
    assert NuSVC(kernel="weak-fourier", q=4).fit(X, y).gamma_ == 0.25


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    features=st.sampled_from([1, 3, 4, 20, 300]),
    log_gamma=st.floats(-7, 3),
    clusters=st.sampled_from([2, 10, 600]),
    balanced=st.booleans(),
    seed=st.integers(0, 99),
)
def test_float32_stays_inside_its_error_bound(features, log_gamma, clusters, balanced, seed):
    # Tight clusters make the roundings of many columns agree, which is the worst case.
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(clusters, features)) * rng.lognormal(size=features)
    X = centres[np.arange(600) % clusters] + 1e-9 * rng.normal(size=(600, features)) + 50
    exact = Kernel("rbf", 10**log_gamma / features).evaluator(X, balanced)
    rough, rows, weights = exact.rough(), np.arange(600), np.full(600, 1 / 600)
    sums = [each.expand(each.features, rows, rows, weights) for each in (exact, rough)]
    assert np.abs(sums[0] - sums[1]).max() <= rough.worst_error() / 2


@pytest.mark.parametrize("gamma", [1e-5, 0.1, 5.0])
def test_predict_is_the_sign_of_the_float64_decision_even_on_the_border(gamma):
    X, y = twonorm(1000)
    model = NuSVC(nu=0.4, gamma=gamma).fit(X, y)
    low, high = (X[model.predict(X) == label][:200] for label in (-1, 1))
    for _ in range(30):
        middle = (low + high) / 2
        above = (model.decision_function(middle) > 0)[:, None]
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    rows = np.vstack([low, high, X * 1e3, X * 1e30])
    assert np.array_equal(model.predict(rows) > 0, model.decision_function(rows) > 0)
