import numpy as np
from scipy.special import expit


def logistic(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    risks = expit(1.5 * X[:, 0] - X[:, 1] - 1.5)
    return X, np.where(rng.random(rows) < risks, "sick", "healthy"), risks


def clusters(classes, rows_each, spread, seed):
    centres = spread * np.random.default_rng(0).normal(size=(classes, 10))
    y = np.repeat(np.arange(classes), rows_each)
    return centres[y] + np.random.default_rng(seed).normal(size=(len(y), 10)), y


def rare(seed, rows):
    """About 0.65% are positive. Logistic regression reaches an AUC of 0.72."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 20))
    return X, 1 * (rng.random(rows) < expit(X[:, :2].sum(axis=1) / 2**0.5 - 5.5))


def wide_table(classes=2):
    """Skewed columns in many units, with indicators, a constant, a rare value and a copied row."""
    rng = np.random.default_rng(0)
    y = np.arange(60) % classes
    X = rng.lognormal(size=(60, 1100))
    X[:, :150] += y[:, None]
    X[:, 200:400] = X[:, 200:400] * 1e-6 + 5
    X[:, 400:500] = X[:, 400:500] > 1
    X[:, 500] = 7
    X[:, 501] = 9 * (np.arange(60) == 59)
    X[10] = X[4]
    return X, y
