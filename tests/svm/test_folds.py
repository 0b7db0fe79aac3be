import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold, ShuffleSplit

from svmbounds import InfeasibleNuError, NuSVC, VanishedMarginError
from svmbounds.svm.folds import FoldScorer
from tests.svm.twins import twonorm, with_contradictions

NUS = [0.05, 0.35, 0.6, 0.99]


def plain_cell(template, X, y, splits, weights, gamma, nu):
    model = clone(template).set_params(gamma=gamma, nu=nu)
    outcomes = []
    for train, test in splits:
        try:
            outcomes.append(model.fit(X[train], y[train], weights[train]).predict(X[test]).tolist())
        except InfeasibleNuError:
            return "infeasible"
        except VanishedMarginError:
            outcomes.append(None)
    return "collapsed" if None in outcomes else outcomes


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cache_size": 0.01},
        {"fit_intercept": False},
        {"class_weight": "balanced"},
        {"kernel": "linear"},
    ],
    ids=str,
)
@pytest.mark.parametrize("data", ["continuous", "repeated", "sparse", "weighted"])
def test_cells_are_those_of_plain_fits(options, data):
    X, y = with_contradictions(120) if data == "repeated" else twonorm(120)
    X = sparse.csr_array(X) if data == "sparse" else X
    weights = np.arange(120) % 3 if data == "weighted" else np.ones(120)
    splitter = ShuffleSplit(3, train_size=80, random_state=0) if data == "weighted" else KFold(4)
    splits, template = list(splitter.split(X)), NuSVC(**options)
    scorer = FoldScorer(template, X, y, splits, weights)
    for gamma in [0.005, 0.5, 500.0]:
        for nu, cell in zip(NUS, scorer.score(gamma, NUS), strict=True):
            found = cell.predictions and [(2 * fold - 1).tolist() for fold in cell.predictions]
            expected = plain_cell(template, X, y, splits, weights, gamma, nu)
            if (found or cell.status) != expected:
                # Both are true of a cell with one infeasible fold and one that collapses.
                assert (cell.status, expected) == ("collapsed", "infeasible")


@pytest.mark.parametrize("cache_size", [200, 0.01])
def test_an_exhausted_budget_and_an_overflow_are_marked(cache_size):
    X, y = twonorm(120)
    splits = list(KFold(3).split(X))
    slow = FoldScorer(NuSVC(max_iter=2, cache_size=cache_size), X, y, splits)
    assert slow.score(0.5, [0.3])[0].status == "unconverged"
    steep = FoldScorer(NuSVC(kernel="exponential", cache_size=cache_size), X, y, splits)
    assert steep.score(1000.0, [0.3])[0].status == "collapsed"
