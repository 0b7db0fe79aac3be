"""The estimators fit into scikit-learn."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from svmbounds import HardMarginSVC, InfeasibleNuError, InseparableError, NuSVC, VanishedMarginError
from tests.svm.twins import twonorm

# The checks whose data we refuse. These three give the same row, all zeros, both labels.
REFUSALS = {
    (HardMarginSVC, "check_estimator_sparse_tag"): InseparableError,
    (HardMarginSVC, "check_estimator_sparse_array"): InseparableError,
    (HardMarginSVC, "check_estimator_sparse_matrix"): InseparableError,
}


def known_failures(estimator):
    if not isinstance(estimator, NuSVC):
        return {}
    reason = (
        "It wants 87% of predictions for a class that has ten million times the weight. At "
        "nu='auto' the exact optimum gives it fewer: see docs/reference/estimators.md."
    )
    return {"check_class_weight_classifiers": reason}


def _cause(error):
    return error if isinstance(error, VanishedMarginError | InfeasibleNuError) else error.__cause__


@parametrize_with_checks(
    [NuSVC(tol=1e-11), HardMarginSVC("rbf", tol=1e-11)], expected_failed_checks=known_failures
)
def test_estimator_checks(estimator, check):
    refusal = REFUSALS.get((type(estimator), check.func.__name__))
    if refusal is None:
        check(estimator)
        return
    with pytest.raises((ValueError, AssertionError)) as caught:
        check(estimator)
    assert isinstance(_cause(caught.value), refusal)


def test_every_parameter_of_scikit_learns_is_accepted():
    assert set(inspect.signature(svm.NuSVC).parameters) <= set(NuSVC().get_params())


def test_probability_is_refused_by_name_with_the_way_out():
    X, y = twonorm(120)
    with pytest.raises(ValueError, match=r"probability=True.*CalibratedClassifierCV"):
        NuSVC(probability=True).fit(X, y)
    calibrated = CalibratedClassifierCV(NuSVC(), ensemble=False).fit(X, y)
    assert calibrated.predict_proba(X)[y > 0, 1].mean() > 0.8


def test_pipeline_search_pickle_and_data_frame():
    X, y = twonorm(150)
    frame, labels = pd.DataFrame(X, columns=list("abcde")), pd.Series(np.where(y > 0, "up", "down"))
    grid = {"nusvc__nu": [0.3, 0.5], "nusvc__gamma": [0.03, 0.3]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), kind(tol=1e-7)), grid).fit(frame, labels)
        for kind in (NuSVC, svm.NuSVC)
    )
    assert (
        ours.cv_results_["mean_test_score"].tolist()
        == theirs.cv_results_["mean_test_score"].tolist()
    )
    assert (
        pickle.loads(pickle.dumps(ours)).predict(frame).tolist() == theirs.predict(frame).tolist()
    )


def test_cross_validation_slices_a_precomputed_kernel():
    X, y = twonorm(100)
    expected = cross_val_score(NuSVC(0.4, kernel="linear"), X, y)
    assert (
        cross_val_score(NuSVC(0.4, kernel="precomputed"), X @ X.T, y).tolist() == expected.tolist()
    )


@pytest.mark.parametrize(
    "labels",
    [
        ("no", "yes"),
        (False, True),
        (0.5, 1.5),
        (-7, 10**12),
        (b"a", b"b"),
        np.array([1, 2], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=str,
)
def test_labels_of_any_type(labels):
    X, y = twonorm(60)
    labels = np.asarray(labels)
    expected = labels[(NuSVC().fit(X, y).predict(X) > 0).astype(int)]
    model = NuSVC().fit(X, labels[(y > 0).astype(int)])
    assert model.predict(X).tolist() == expected.tolist()
    assert model.score(X, expected) == 1


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("shape", ["ovo", "ovr"])
def test_many_classes_are_laid_out_as_in_scikit_learn(kernel, shape):
    X, y = make_blobs([31, 40, 52, 45], n_features=3, cluster_std=1.5, random_state=0)
    options = {"nu": 0.47, "kernel": kernel, "tol": 1e-9, "decision_function_shape": shape}
    ours, theirs = NuSVC(**options).fit(X, y), svm.NuSVC(**options).fit(X, y)
    for name in ["support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_"]:
        assert getattr(ours, name) == pytest.approx(getattr(theirs, name), rel=1e-3, abs=1e-3), name
    assert ours.decision_function(X) == pytest.approx(theirs.decision_function(X), abs=1e-4)
    assert ours.predict(X).tolist() == theirs.predict(X).tolist()
    if kernel == "linear":
        assert ours.coef_ == pytest.approx(theirs.coef_, abs=1e-4)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "exponential"])
@pytest.mark.parametrize("bias", [True, False])
def test_a_weight_is_so_many_copies(kernel, bias):
    X, y = twonorm(120, positive_share=0.4)
    weights = np.random.default_rng(0).integers(0, 4, len(y))
    model = NuSVC(kernel=kernel, fit_intercept=bias, tol=1e-10)
    unweighted = model.fit(X, y).decision_function(X)
    expected = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).decision_function(X)
    nu = model.nu_
    assert model.fit(X, y, weights).decision_function(X) == pytest.approx(expected, abs=1e-8)
    assert model.nu_ == pytest.approx(nu)
    assert np.abs(expected - unweighted).max() > 0.05
    assert weights[model.support_].min() > 0


def test_class_weights_are_sample_weights():
    X, y = twonorm(200, positive_share=0.2)
    share = np.mean(y > 0)
    for class_weight, weights in [
        ({1: 3}, np.where(y > 0, 3, 1)),
        ("balanced", np.where(y > 0, 0.5 / share, 0.5 / (1 - share))),
    ]:
        expected = NuSVC(tol=1e-10).fit(X, y, weights).decision_function(X)
        model = NuSVC(tol=1e-10, class_weight=class_weight).fit(X, y)
        assert model.decision_function(X) == pytest.approx(expected, abs=1e-8)
        assert not model.sample_weighted_


def test_a_class_without_weight_is_a_missing_class():
    X, y = make_blobs(90, random_state=0)
    assert NuSVC().fit(X, y, sample_weight=y != 1).classes_.tolist() == [0, 2]


def test_any_layout_of_the_rows_gives_the_same_model_and_is_left_alone():
    X, y = twonorm(100)
    X = X.astype(np.float32).astype(np.float64)
    original, read_only = X.copy(), X.copy()
    read_only.flags.writeable = False
    expected = NuSVC().fit(X, y).dual_coef_.tolist()
    for rows in [
        X.astype(np.float32),
        np.asfortranarray(X),
        X.repeat(2, 1)[:, ::2],
        X.tolist(),
        read_only,
    ]:
        assert NuSVC().fit(rows, y).dual_coef_.tolist() == expected
    assert np.array_equal(X, original)
