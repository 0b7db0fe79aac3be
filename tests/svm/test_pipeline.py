import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_moons
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from svmbounds import default_pipeline
from svmbounds.svm.pipeline import describe_training


def test_a_cost_gives_scikit_learns_model():
    X, y = make_moons(100, noise=0.3, random_state=0)
    ours = default_pipeline(C=3, tol=1e-7).fit(X, y)
    theirs = make_pipeline(StandardScaler(), SVC(C=3, tol=1e-7)).fit(X, y)
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)


@pytest.mark.parametrize("settings", [{"nu": 0.3}, {"fit_intercept": False}, {"relative_nu": True}])
def test_a_cost_does_not_go_with_the_settings_of_nu(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        default_pipeline(C=1, **settings)


@pytest.mark.parametrize(
    ("settings", "ending"),
    [
        ({}, "chose the kernel, any further scaling, nu and gamma for the best log loss."),
        ({"kernel": "rbf"}, "chose nu and gamma."),
        ({"nu": "auto"}, "chose gamma."),
        ({"gamma": "scale"}, "chose nu."),
        ({"kernel": "poly"}, "chose nu."),
        ({"kernel": "poly", "coef0": 1}, "chose nu and gamma."),
        ({"kernel": "poly", "nu": 0.3}, "standardised."),
        ({"kernel": "weak-fourier", "q": 0.5}, "chose nu."),
        ({"C": 1}, "standardised."),
        ({"class_weight": "balanced"}, "for the best balanced accuracy."),
        ({"C": 1, "select": 5}, "5 features with the largest F statistic."),
    ],
)
def test_the_description_names_only_what_is_searched(settings, ending):
    assert describe_training(default_pipeline(**settings), rows=100).endswith(ending)


def test_three_rows_of_a_third_class_do_not_cap_nu_for_the_others():
    """Without those rows the error is 16%."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=10_600)
    rows = rng.normal(size=(10_600, 2)) + 2**0.5 * labels[:, None]
    X, y = np.r_[rows[:600], rng.normal(size=(3, 2)) + 6], np.r_[labels[:600], 2, 2, 2]
    for kernel in ("auto", "rbf"):
        model = default_pipeline(kernel=kernel).fit(X, y)
        assert model.score(rows[600:], labels[600:]) > 0.82
    assert model["svm"].best_params_["relative_nu"]


def test_a_stray_label_on_a_row_that_others_repeat():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"site": rng.choice(list("pqrs"), 400), "day": rng.choice(["a", "b"], 400)}
    )
    y = np.where((table["site"] < "r") ^ (rng.random(400) < 0.2), "pass", "fail").astype(object)
    y[5] = "retest"
    assert default_pipeline().fit(table, y).score(table, y) > 0.76
