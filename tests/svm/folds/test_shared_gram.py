import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import brentq
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.model_selection import KFold

from svmbounds import InfeasibleNuError, NuSearchCV, NuSVC, VanishedMarginError
from svmbounds._core.dual import CONVERGED
from svmbounds.svm.errors import SingleClassError
from svmbounds.svm.estimators import SVC
from svmbounds.svm.folds.shared_gram import GramFolds
from tests.svm.twins import naive_kernel, twonorm, with_contradictions

pytestmark = pytest.mark.filterwarnings("ignore::svmbounds.svm.search.GridEdgeWarning")

NUS = [0.05, 0.35, 0.6, 0.99]


def searched_cells(options, X, y, splits, weights, gammas, nus):
    """By gamma and nu, a search's status or its folds' labels. One more cell always converges."""
    grid = {"gamma": [*gammas, 0.01], "nu": [*nus, 0.8]}
    search = NuSearchCV(cv=splits, refit=False, **grid, **options).fit(X, y, weights)
    rows = np.full(len(y), -1)
    rows[search.search_rows_] = np.arange(len(search.search_rows_))
    cells = {}
    results = search.cv_results_
    for params, status, codes in zip(
        results["params"], results["status"], search.out_of_fold_predictions_, strict=True
    ):
        labels = [search.classes_[codes[rows[test]]].tolist() for _, test in splits]
        for gamma in (
            [params["gamma"]] if "gamma" in params else gammas
        ):  # A linear kernel has none.
            cells[gamma, params["nu"]] = labels if status == "converged" else status
    return cells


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
    splits = list(KFold(4).split(X))
    if data == "weighted":  # Some rows are in no fold, and those without weight are not tested.
        splits = [(train[:80], test[weights[test] > 0]) for train, test in splits[:3]]
    gammas = [0.005, 0.5, 500.0]
    cells = searched_cells(options, X, y, splits, weights, gammas, NUS)
    for gamma in gammas:
        for nu in NUS:
            expected = plain_cell(NuSVC(**options), X, y, splits, weights, gamma, nu)
            if cells[gamma, nu] != expected:
                # Both are true of a cell with one infeasible fold and one that collapses.
                assert (cells[gamma, nu], expected) == ("collapsed", "infeasible")


@pytest.mark.parametrize(("gamma", "hard_margins"), [(0.02, False), (2.0, True), (20.0, True)])
def test_every_fold_is_solved_to_the_tolerance(gamma, hard_margins):
    X, y = twonorm(300)
    splits, template = list(KFold(5).split(X)), NuSVC(0.5)
    solver = GramFolds(template, X, y, splits).warm_start(gamma)
    Q = naive_kernel(template._kernel(gamma), X, X) * np.outer(y, y)
    earlier, reused = [None] * 5, False
    for nu in [0.8, 0.5, 0.3, 0.1, 0.05]:
        fits = [solver.solve(fold, nu) for fold in range(5)]
        for fit, (train, test) in zip(fits, splits, strict=True):
            alpha = np.bincount(solver.block.rows, fit.alpha)
            alpha *= nu * len(train) / alpha.sum()
            assert (fit.status, alpha[test].any()) == (CONVERGED, False)
            assert abs(alpha @ y) < 1e-9
            assert alpha.max() < 1 + 1e-12
            gradient, alpha, signs = (Q @ alpha)[train], alpha[train], y[train]
            highest, lowest = (
                np.array([extreme(gradient[movable & (signs == sign)]) for sign in (-1, 1)])
                for extreme, movable in ((np.max, alpha > 0), (np.min, alpha < 1 - 1e-12))
            )
            assert np.all(highest - lowest <= template.tol * highest.mean())
        reused |= any(fit is before for fit, before in zip(fits, earlier, strict=True))
        earlier = fits
    assert reused == hard_margins


def test_a_row_too_near_the_border_is_left_to_a_plain_fit():
    X, y = twonorm(200)
    train, test = np.arange(199), np.array([199])
    model = NuSVC(0.4, gamma=0.5, tol=1e-10).fit(X[train], y[train])
    inner, outer = X[np.argsort(model.decision_function(X))[[0, -1]]]

    def prediction_at(value):
        share = brentq(
            lambda t: model.decision_function([inner + t * (outer - inner)])[0] - value, 0, 1
        )
        X[test] = inner + share * (outer - inner)
        folds = GramFolds(NuSVC(0.4), X, y, [(train, test)])
        decisions = folds.warm_start(0.5).solve(0, 0.4).decisions
        return None if decisions is None else int(decisions[folds.slots[199]] > 0)

    found = [prediction_at(value) for value in (-5.5e-4, -4e-4, 0, 4e-4, 5.5e-4)]
    assert found == [0, None, None, None, 1]


@pytest.mark.parametrize("cache_size", [200, 0.01])
def test_an_exhausted_budget_and_an_overflow_are_marked(cache_size):
    X, y = twonorm(120)
    splits = list(KFold(3).split(X))
    slow = GramFolds(NuSVC(0.3, max_iter=2, cache_size=cache_size), X, y, splits)
    assert not next(slow.at(0.5)(None)).converged
    steep = {"kernel": "exponential", "cache_size": cache_size}
    assert searched_cells(steep, X, y, splits, None, [1000.0], [0.3])[1000.0, 0.3] == "collapsed"


@pytest.mark.parametrize(
    "options", [{"kernel": "sigmoid"}, {"kernel": "poly", "coef0": -3.0}], ids=str
)
def test_an_indefinite_kernel_does_not_leak_the_held_out_rows(options):
    y = np.arange(100) % 2
    X = np.random.default_rng(19).normal(size=(100, 8)) + 0.3 * y[:, None]
    splits, template = list(KFold(5).split(X)), NuSVC(**options)
    template.set_params(nu=0.7, gamma=2.0)
    fits = GramFolds(template, X, y, splits).at(2.0)(None)
    for fit, (train, test) in zip(fits, splits, strict=True):
        if isinstance(fit, VanishedMarginError):
            with pytest.raises(VanishedMarginError):
                template.fit(X[train], y[train])
        else:
            expected = template.fit(X[train], y[train]).predict(X[test])
            assert np.array_equal(fit.answers(test, 2, break_ties=False).predictions, expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_loose_fold_keeps_no_trace_of_its_held_out_labels(classes):
    X, y = make_blobs(90, 4, centers=classes, cluster_std=5, random_state=0)
    splits = list(KFold(3).split(X))
    _, test = splits[0]
    changed = y.copy()
    changed[test] = (y[test] + 1) % classes

    def values(labels):
        fits_at = GramFolds(NuSVC(0.5, tol=0.01), X, labels, splits, loose=True).at(0.02)
        return [next(next(fits_at(nu)).pair_values(test)) for nu in (0.8, 0.7)]

    np.testing.assert_allclose(values(changed), values(y), atol=1e-7)


def test_folds_whose_weights_have_other_units_keep_their_own_c():
    X, y = make_blobs(90, 3, centers=3, cluster_std=4, random_state=0)
    weights = np.full(90, 1e5)
    weights[0] = 2e6  # Only the folds that train on this row rescale their weights.
    template = SVC(C=1e-5, gamma=0.05, tol=1e-8)
    splits = list(KFold(5).split(X))
    fits = GramFolds(template, X, y, splits, weights).at(0.05)(None)
    for fit, (train, _) in zip(fits, splits, strict=True):
        expected = template.fit(X[train], y[train], weights[train]).decision_function(X)
        found = fit.answers(np.arange(90), 3, break_ties=False).decisions
        np.testing.assert_allclose(found, expected, atol=1e-5)


def with_classes(classes, features=4):
    """The last class has one row, so some folds lack it."""
    X, y = make_blobs(90, features, centers=classes - (classes > 2), cluster_std=5, random_state=0)
    y[0] = classes - 1
    return X / np.sqrt(features), y


@pytest.mark.parametrize(
    "template",
    [
        NuSVC(0.5, relative_nu=True),
        NuSVC(0.5, relative_nu=True, cache_size=0.01),
        NuSVC(class_weight="balanced"),
        SVC(kernel="linear"),
    ],
    ids=str,
)
@pytest.mark.parametrize(("classes", "features"), [(2, 4), (2, 300), (3, 4), (6, 4)])
def test_fold_models_decide_on_every_row_as_plain_fits_do(template, classes, features):
    (X, y), template = with_classes(classes, features), clone(template).set_params(tol=1e-8)
    splits = list(KFold(3).split(X))
    folds = GramFolds(template, X, y, splits)
    assert folds.shares_gram == (template.cache_size > 1)
    for fit, (train, _) in zip(folds.at(0.05)(None), splits, strict=True):
        output = fit.answers(np.arange(90), classes, break_ties=False)
        model = clone(template).set_params(gamma=0.05).fit(X[train], y[train])
        expected = model.decision_function(X)
        assert np.array_equal(output.predictions, model.predict(X))
        if len(model.classes_) == classes:
            assert output.decisions == pytest.approx(expected, abs=1e-5)
        else:
            assert np.all(output.decisions.argmin(axis=1) == classes - 1)


def test_tied_decision_values_do_not_rank_the_held_out_labels():
    X, y = twonorm(120, positive_share=0.3)
    search = NuSearchCV(cv=KFold(4), gamma=1e4, nu=0.3, refit=False).fit(X, y)
    assert [np.ptp(search.out_of_fold_scores_[0, test]) for _, test in search.cv_splits_] == [0] * 4


def test_a_refused_fold_leaves_the_others_and_other_errors_are_raised():
    X, y = twonorm(60)
    splits = [(np.flatnonzero(y > 0), np.arange(5)), (np.arange(5, 60), np.arange(5))]
    refused, fitted = GramFolds(NuSVC(0.3), X, y, splits).at(0.1)(None)
    assert isinstance(refused, SingleClassError)
    assert fitted.converged
    for cache_size in (200, 0.001):
        outside = GramFolds(NuSVC(0.3, kernel="vovk", cache_size=cache_size), X, y, splits[1:])
        with pytest.raises(ValueError, match="shorter than 1"):
            next(outside.at(1.0)(None))
