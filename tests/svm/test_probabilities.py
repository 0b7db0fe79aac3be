from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from svmbounds.svm.probabilities import fit_sigmoids, log_probabilities


def platt(values, is_second, weights):
    """His objective, minimised by SciPy."""
    second, first = weights[is_second].sum(), weights[~is_second].sum()
    target = np.where(is_second, (second + 1) / (second + 2), 1 / (first + 2))

    def loss(line):
        odds = line[0] * values + line[1]
        return weights @ (np.logaddexp(0, odds) - target * odds)

    return minimize(loss, [0, 0], bounds=[(0, None), (None, None)], tol=1e-12).x


@pytest.mark.parametrize("signal", [-1, 0.3, 2, 30])
def test_each_pair_of_each_model_gets_platts_sigmoid(signal):
    rng = np.random.default_rng(0)
    labels, weights = rng.choice(3, 200, p=[0.7, 0.25, 0.05]), rng.uniform(0.5, 2, 200)
    values = rng.normal(size=(2, 3, 200)) + signal * labels
    for model, sigmoids in zip(values, fit_sigmoids(values, labels, weights, 3), strict=True):
        for own, sigmoid, pair in zip(model, sigmoids, combinations(range(3), 2), strict=True):
            rows = np.isin(labels, pair)
            expected = platt(own[rows], labels[rows] == pair[1], weights[rows])
            np.testing.assert_allclose(sigmoid, expected, atol=0.01)


def test_the_lack_of_a_model_is_no_evidence():
    """The fold that tests a class's only row has no model, which must not mark that row out."""
    labels, values = np.r_[1, [0] * 20], np.r_[[np.nan] * 4, [-1.0] * 17][None]
    slope, offset = fit_sigmoids(values, labels, np.ones(21), 2)[0]
    assert slope == 1
    assert offset < -2


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_pairs_that_agree_give_their_probabilities_back(classes):
    logits = 3 * np.random.default_rng(0).normal(size=(50, classes))
    first, second = np.triu_indices(classes, 1)
    values, sigmoids = (logits[:, second] - logits[:, first]).T, np.tile([2.0, 1], (len(first), 1))
    found = np.exp(log_probabilities((values - 1) / 2, sigmoids, classes))
    np.testing.assert_allclose(found, softmax(logits, axis=1), rtol=1e-9)
