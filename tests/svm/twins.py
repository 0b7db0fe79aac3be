"""Slow, obvious versions of what the trainer does, and small problems to compare them on."""

import numpy as np
import pytest
from scipy import sparse


def naive_kernel(kernel, A, B):
    """Each formula as published, pair by pair; the Fourier kernels divided by k(x, x)."""
    A, B = (rows.toarray() if sparse.issparse(rows) else np.asarray(rows) for rows in (A, B))
    name, gamma = kernel.name, kernel.gamma
    if name == "rbf":
        return np.array([np.exp(-gamma * ((a - B) ** 2).sum(axis=1)) for a in A])
    if name == "laplacian":
        return np.array([np.exp(-gamma * np.abs(a - B).sum(axis=1)) for a in A])
    if name == "strong-fourier":
        q = gamma / (1 + gamma)

        def factor(step):
            return (1 - q**2) / (2 * (1 - 2 * q * np.cos(step) + q**2))

        return np.array([(factor(a - B) / factor(0)).prod(axis=1) for a in A])
    if name == "weak-fourier":
        q = 1 / gamma

        def factor(step):
            return np.pi / (2 * q * np.sinh(np.pi / q)) * np.cosh((np.pi - np.abs(step)) / q)

        return np.array([(factor(a - B) / factor(0)).prod(axis=1) for a in A])
    products = A @ B.T
    return {
        "linear": lambda: products,
        "poly": lambda: (gamma * products + kernel.coef0) ** kernel.degree,
        "sigmoid": lambda: np.tanh(gamma * products + kernel.coef0),
        "exponential": lambda: np.exp(gamma * products),
        "vovk": lambda: (1 - products) ** -gamma,
    }[name]()


def quadratic_program(K, y, nu, bias):
    """The dual by an interior-point method: α with 0 <= α <= 1 and Σα = ν·m."""
    cvxopt = pytest.importorskip("cvxopt")
    matrix, solvers = cvxopt.matrix, cvxopt.solvers
    m = len(y)
    equalities = np.array([np.ones(m), y] if bias else [np.ones(m)], dtype=float)
    solution = solvers.qp(
        matrix(K * np.outer(y, y)),
        matrix(np.zeros(m)),
        matrix(np.vstack([-np.eye(m), np.eye(m)])),
        matrix(np.concatenate([np.zeros(m), np.ones(m)])),
        matrix(equalities),
        matrix([nu * m, 0.0][: len(equalities)]),
        options={"show_progress": False, "abstol": 1e-11, "reltol": 1e-11, "feastol": 1e-11},
    )
    return np.ravel(solution["x"])


def assert_optimal(model, X, y, slack=1e-9):
    """Check feasibility and the KKT conditions of a two-class ν-SVM from its public attributes."""
    m, signs = len(y), np.where(y == model.classes_[1], 1, -1)
    alpha = np.zeros(m)
    alpha[model.support_] = model.dual_coef_[0] * signs[model.support_] * model.margin_[0] * m
    values = model.dual_coef_[0] @ naive_kernel(model.kernel_, model.support_vectors_, X)
    margins = signs * (values + model.intercept_[0])

    assert model.converged_
    assert 0 <= alpha.min() <= alpha.max() <= 1 + 1e-12
    assert abs(alpha.sum() - model.nu_ * m) < 1e-9 * m
    if model.fit_intercept:
        assert abs(alpha @ signs) < 1e-9 * m
    assert margins[alpha < 1 - 1e-12].min(initial=np.inf) >= 1 - model.tol - slack
    assert margins[alpha > 0].max() <= 1 + model.tol + slack


def assert_c_optimal(model, X, y, weights=1.0, slack=1e-8):
    """The same for a C-SVM."""
    signs, upper = np.where(y == model.classes_[1], 1, -1), model.C * weights
    alpha = np.zeros(len(y))
    alpha[model.support_] = model.dual_coef_[0] * signs[model.support_]
    values = model.dual_coef_[0] @ naive_kernel(model.kernel_, model.support_vectors_, X)
    margins = signs * (values + model.intercept_[0])

    assert model.converged_
    assert np.all((alpha >= 0) & (alpha <= upper * (1 + 1e-12)))
    assert abs(alpha @ signs) < 1e-10 * alpha.sum()
    assert margins[alpha < upper * (1 - 1e-12)].min(initial=np.inf) >= 1 - model.tol - slack
    assert margins[alpha > 0].max() <= 1 + model.tol + slack


def twonorm(rows, features=5, seed=0, positive_share=0.5):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(rows) < positive_share, 1, -1)
    return rng.normal(size=(rows, features)) + y[:, None] * 1.5 / np.sqrt(features), y


def with_contradictions(rows, seed=0):
    """Few distinct rows, most of which occur with both labels."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, size=(rows, 3)).astype(float)
    return X, np.where(X.sum(axis=1) + rng.normal(size=rows) > 3, 1, -1)


def into_domain(X, kernel):
    if kernel == "vovk":
        return X / (1.05 * np.linalg.norm(X, axis=1).max())
    if kernel.endswith("fourier"):
        return (X - X.min()) / np.ptp(X) * 2 * np.pi
    return X
