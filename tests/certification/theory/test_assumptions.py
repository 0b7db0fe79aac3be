"""Each assumption of each theorem: a fit that breaks it loses the word `proved`, and says why."""

import re

import numpy as np
import pytest
from scipy import stats
from sklearn import svm as libsvm
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    Normalizer,
    PolynomialFeatures,
    StandardScaler,
)

import svmbounds as sb
from svmbounds.certification import sample
from svmbounds.certification.theory.preprocessing import review_steps
from tests.certification.data import blobs

COUNT = {"scenario", "compression"}
MARGIN = {"pac-bayes", "rademacher"}
X, y = blobs()


def fixed(**changes):
    return sb.NuSVC(**{"nu": 0.3, "gamma": 0.2} | changes)


def proved(certificate):
    return {name for name in certificate if certificate[name].guarantee == "proved"} - {"holdout"}


@pytest.mark.parametrize(
    "model",
    [
        fixed(),
        fixed(fit_intercept=False),
        fixed(gamma="auto"),
        fixed(kernel="poly", coef0=1.0),
        fixed(class_weight={0: 1, 1: 2}),
        sb.HardMarginSVC(kernel="rbf", gamma=2.0),
        libsvm.SVC(gamma=0.2, class_weight={1: 3}),
        sb.SVC(gamma=0.2, class_weight={1: 3}),
        sb.SVC(C=0.01, gamma=0.2),
        libsvm.NuSVC(nu=0.3, gamma=0.2),
        make_pipeline(Normalizer(), "passthrough", PolynomialFeatures(), fixed(nu=0.5)),
        make_pipeline(FunctionTransformer(np.tanh), fixed()),
        sb.default_pipeline(nu=0.3, gamma=0.2, scale=False),
    ],
    ids=str,
)
def test_a_problem_fixed_beforehand_is_proved(model):
    certificate = sb.certify(model, X, y, settings_tried=1)
    assert proved(certificate) == COUNT | MARGIN
    assert certificate["holdout"].guarantee == "proved"
    assert certificate["cross-validation"].guarantee == "estimated"


@pytest.mark.parametrize(
    ("model", "keywords", "lost", "reason"),
    [
        (fixed(), {"settings_tried": None}, COUNT | MARGIN, "settings_tried is not declared"),
        (fixed(gamma="scale"), {}, COUNT | MARGIN, 'gamma="scale"'),
        (libsvm.SVC(), {}, COUNT | MARGIN, 'gamma="scale"'),
        (make_pipeline(StandardScaler(), fixed()), {}, COUNT | MARGIN, "StandardScaler was fitted"),
        (make_pipeline(SelectKBest(k=2), fixed()), {}, COUNT | MARGIN, "SelectKBest was fitted"),
        (sb.default_pipeline(nu=0.3, gamma=0.2), {}, COUNT | MARGIN, "scaling or encoding"),
        (
            make_pipeline(FunctionTransformer(lambda X: X - X.mean(axis=0)), fixed()),
            {},
            COUNT | MARGIN,
            "FunctionTransformer was fitted",
        ),
        (GridSearchCV(fixed(), {"gamma": [0.1, 0.2]}), {}, COUNT | MARGIN, "tried 2 settings"),
        (GridSearchCV(fixed(), {"nu": [0.3, 0.4]}), {}, COUNT, "tried 2 settings"),
        (sb.NuSearchCV(nu=0.3, cv=3), {"settings_tried": 999}, COUNT | MARGIN, "grid depends"),
        (sb.NuSearchCV(gamma=0.2, cv=3), {}, COUNT, "grid depends"),
        (sb.NuSearchCV(nu=0.3, gamma="scale", cv=3), {}, COUNT | MARGIN, 'gamma="scale"'),
        (sb.NuSearchCV(nu=0.7, kernel="poly", cv=3), {}, COUNT | MARGIN, 'gamma="scale"'),
        *[
            (make_pipeline(FunctionTransformer(shift), fixed()), {}, COUNT | MARGIN, "was fitted")
            for shift in (lambda X: X - X[0], lambda X: X - X[-1])
        ],
        (sb.NuSearchCV(nu="auto", gamma=0.2, cv=3), {"settings_tried": 99}, COUNT, "grid depends"),
        (fixed(nu="auto"), {}, COUNT, 'nu="auto"'),
        (fixed(class_weight="balanced"), {}, COUNT, "balanced"),
        (fixed(), {"sample_weight": 1.0 + np.arange(120) % 2}, COUNT, "sample weights"),
        (libsvm.SVC(gamma=0.2, tol=0.5), {}, COUNT, "KKT gap"),
        (libsvm.SVC(kernel="sigmoid", gamma=0.1), {}, COUNT | MARGIN, "positive semidefinite"),
        (libsvm.SVC(kernel="poly", gamma=0.2, coef0=-1), {}, COUNT | MARGIN, "semidefinite"),
        (fixed(), {"groups": np.arange(120) // 2}, COUNT | MARGIN, "not independent"),
        (fixed(), {"prevalence": {0: 0.9}}, COUNT | MARGIN, "sampled by class"),
    ],
)
@pytest.mark.filterwarnings("ignore:The best .* is on the edge")
def test_a_broken_assumption_is_unproved_with_the_reason(model, keywords, lost, reason):
    certificate = sb.certify(model, X, y, **{"settings_tried": 1} | keywords)
    assert proved(certificate) == (COUNT | MARGIN) - lost
    for name in lost:
        assert reason in certificate[name].note
    assert certificate["holdout"].guarantee == "proved"


@pytest.mark.parametrize("kind", [sb.NuSVC, libsvm.NuSVC])
def test_a_precomputed_kernel_is_unchecked_but_counts_the_same_rows(kind, monkeypatch):
    # The two tables differ, so they get the same splits only if the data are kept out of the seed.
    monkeypatch.setattr(sample, "data_seed", lambda X, y: 0)
    matrix = sb.certify(kind(nu=0.3, kernel="precomputed", tol=1e-6), X @ X.T, y, settings_tried=1)
    linear = sb.certify(kind(nu=0.3, kernel="linear", tol=1e-6), X, y, settings_tried=1)
    assert not proved(matrix)
    assert proved(linear) == COUNT | MARGIN | {"vc"}
    for name in ("scenario", "holdout", "cross-validation"):
        assert matrix[name].high == pytest.approx(linear[name].high)


def test_a_search_is_paid_for_with_delta_over_its_size():
    search = GridSearchCV(fixed(), {"gamma": [0.1, 0.2], "nu": [0.3, 0.4]})
    paid = sb.certify(search, X, y, 0.08, settings_tried=4)
    alone = sb.certify(paid.model.best_estimator_, X, y, 0.02, settings_tried=1)
    assert proved(paid) == COUNT | MARGIN
    for name in COUNT | MARGIN:
        assert paid[name].high == pytest.approx(alone[name].high)
    assert "delta/" not in paid["holdout"].note


def test_settings_chosen_outside_the_model_are_paid_for_by_the_refits_too():
    best_of_five = sb.certify(fixed(), X, y, 0.05, settings_tried=5)
    alone = sb.certify(fixed(), X, y, 0.01, settings_tried=1)
    for name in ("holdout", "cross-validation"):
        assert best_of_five[name].high == pytest.approx(alone[name].high)


@pytest.mark.parametrize(("declared", "outside"), [(1, 1), (3, 3), (4, 1), (6, 3)])
def test_tries_beside_a_search_are_paid_for_whether_or_not_it_is_counted(declared, outside):
    search = GridSearchCV(fixed(), {"gamma": [0.1, 0.2], "nu": [0.3, 0.4]}, cv=2)
    row = sb.certify(search, X, y, 0.06, settings_tried=declared)["holdout"]
    errors, rows = map(int, re.match(r"(\d+) of (\d+)", row.note).groups())
    assert stats.binom.cdf(errors, rows, row.high) == pytest.approx(0.03 / outside)


def test_class_weights_make_a_nu_svm_pay_for_the_class_counts():
    assert "delta/120" in sb.certify(fixed(class_weight={1: 2}), X, y)["scenario"].note
    assert "delta/" not in sb.certify(libsvm.SVC(class_weight={1: 2}), X, y)["scenario"].note


def test_the_linear_vc_bound_counts_the_original_features():
    wide, labels = blobs(rows=3000, features=6)
    model = make_pipeline(StandardScaler(), SelectKBest(k=2), sb.NuSVC(kernel="linear"))
    certificate = sb.certify(model, wide, labels, settings_tried=1)
    assert proved(certificate) == {"vc"}
    assert certificate["vc"].high == sb.vc_interval(3000, certificate.training_errors, 7).high < 1


@pytest.mark.parametrize(
    ("steps", "settings_tried", "reason"),
    [([KBinsDiscretizer(encode="ordinal")], 1, "not affine"), ([], None, "not declared")],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_linear_vc_bound_needs_a_fixed_space(steps, settings_tried, reason):
    model = make_pipeline(*steps, libsvm.SVC(kernel="linear"))
    row = sb.certify(model, X, y, settings_tried=settings_tried)["vc"]
    assert row.guarantee == "unproved"
    assert reason in row.note


def test_a_search_over_a_step_is_noticed_in_a_nested_pipeline():
    inner = make_pipeline(PolynomialFeatures(), libsvm.SVC(kernel="linear"))
    grid = {"pipeline__polynomialfeatures__degree": [1, 2]}
    search = GridSearchCV(make_pipeline(Normalizer(), inner), grid, cv=2)
    assert "tried 2 settings" in sb.certify(search, X, y, settings_tried=1)["vc"].objections[0]


@pytest.mark.parametrize("kind", [sb.NuSVC, libsvm.NuSVC])
def test_an_unconverged_fit_gets_no_count_based_bound(kind):
    with pytest.warns(ConvergenceWarning):
        certificate = sb.certify(kind(nu=0.5, gamma=0.2, max_iter=8), X, y, settings_tried=1)
    assert proved(certificate) == MARGIN
    for name in (*COUNT, "algorithmic-inference", "vc"):
        assert certificate[name].high is None
    assert "max_iter" in certificate.warnings[-1]


def test_the_noise_that_libsvm_returns_for_a_vanished_margin_is_unproved():
    noisy, labels = blobs(distance=1.0)
    model = libsvm.NuSVC(nu=0.1, kernel="linear")
    certificate = sb.certify(model, noisy, labels, settings_tried=1)
    assert not proved(certificate) & COUNT
    assert "not the optimum" in certificate.warnings[-1]


@pytest.mark.parametrize("model", [fixed(), libsvm.SVC(gamma=0.2), libsvm.NuSVC(nu=0.3, gamma=0.2)])
def test_weights_that_were_not_mentioned_are_noticed(model):
    model.fit(X, y, sample_weight=1.0 + np.arange(120) % 3)
    certificate = sb.certify(model, X, y, settings_tried=1)
    assert proved(certificate) == MARGIN
    assert "sample_weight" in certificate.warnings[-1]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (libsvm.SVC(gamma=0.2), COUNT),
        (sb.SVC(gamma=0.2), COUNT),
        (sb.HardMarginSVC(kernel="rbf", gamma=2.0), COUNT),
        (fixed(nu=0.4), set()),
        (libsvm.NuSVC(nu=0.4, gamma=0.2), set()),
    ],
)
def test_many_classes_keep_only_the_rows_that_hold(model, expected):
    certificate = sb.certify(model, *blobs(features=4, classes=4), settings_tried=1)
    assert proved(certificate) == expected
    assert certificate["scenario"].high < 1 or certificate.support_vectors > 110
    assert not any("optimum" in warning for warning in certificate.warnings)
    for name in (*MARGIN, "vc", "algorithmic-inference"):
        assert certificate[name].high is None
        assert "two classes" in certificate[name].note
    assert len(certificate.classes) == 4


SEPARABLE = blobs(rows=100, features=2, distance=10.0)


def test_the_a_priori_bound_is_the_papers_equation_with_two_more_than_the_features():
    certificate = sb.certify(sb.HardMarginSVC(), *SEPARABLE, 0.1, settings_tried=2)
    row = certificate["scenario-prior"]
    assert row.guarantee == "proved"
    assert stats.binom.cdf(3, 100, row.high) == pytest.approx(0.05)
    assert row.high < certificate["scenario"].high


@pytest.mark.parametrize(
    ("model", "keywords"),
    [
        (sb.HardMarginSVC(), {"settings_tried": None}),
        (sb.HardMarginSVC(), {"width_from_rows": True}),
        (sb.HardMarginSVC(), {"groups": np.arange(100) // 2}),
        (make_pipeline(StandardScaler(), sb.HardMarginSVC()), {}),
        (make_pipeline(SelectKBest(k=1), sb.HardMarginSVC()), {}),
        (sb.HardMarginSVC(kernel="rbf", gamma=0.1), {}),
        (fixed(kernel="linear"), {}),
    ],
)
def test_the_a_priori_bound_needs_a_fixed_linear_hard_margin(model, keywords):
    certificate = sb.certify(model, *SEPARABLE, **{"settings_tried": 1} | keywords)
    assert certificate["scenario-prior"].guarantee == "unproved"


@pytest.mark.parametrize(
    ("model", "expected"),
    [(fixed(kernel="linear"), COUNT | MARGIN), (fixed(), COUNT), (fixed(gamma="auto"), set())],
)
def test_a_width_read_from_the_rows_is_not_fixed_beforehand(model, expected):
    assert proved(sb.certify(model, X, y, settings_tried=1, width_from_rows=True)) == expected


def test_the_row_that_sets_the_width_is_counted():
    model = fixed().fit(X, y)
    last = np.zeros(120)
    last[np.abs(model.decision_function(X)).argmax()] = 1e-3
    plain, from_rows = (
        sb.certify(fixed(), np.c_[X, last], y, settings_tried=1, width_from_rows=flag)["scenario"]
        for flag in (False, True)
    )
    (k,) = map(int, re.findall(r"from (\d+) rows", plain.note))
    assert from_rows.high == sb.scenario_interval(120, k + 1, alternative="less").high


def test_a_relative_nu_depends_on_the_classes_sizes():
    assert proved(sb.certify(fixed(relative_nu=True), X, y, settings_tried=1)) == MARGIN


def imported(rows, labels, derived, **settings):
    model = libsvm.SVC(**settings).fit(rows, labels)
    model.derived_settings_ = derived
    return model


def test_libsvms_default_gamma_is_no_fixed_kernel():
    model = imported(X, y, ("C", "gamma"), kernel="poly", gamma=1 / 3, coef0=1)
    assert not proved(sb.certify(model, X, y, settings_tried=1, width_from_rows=True))


@pytest.mark.parametrize(("data", "word"), [((X, y), "proved"), (SEPARABLE, "unproved")])
def test_a_recovered_cost_leaks_the_held_out_rows_unless_it_is_the_one_given(data, word):
    model = imported(*data, ("C",), kernel="linear", C=1)
    assert (abs(model.dual_coef_).max() == model.C) == (word == "proved")
    unlabelled = data[0] + np.random.default_rng(1).normal(size=data[0].shape) / 2
    certificate = sb.certify(model, *data, unlabelled=unlabelled)
    assert certificate["holdout"].guarantee == word
    assert ("C was recovered" in certificate["disagreement"].note) == (word == "unproved")
    assert (certificate.proved is None) == (word == "unproved")


def test_a_gamma_that_a_held_out_row_sets_is_no_fresh_test():
    rows, words = np.c_[X, np.arange(120) == 0], set()
    model = fixed(gamma="auto")
    for seed in range(6):
        row = sb.certify(model, rows, y, width_from_rows=True, random_state=seed)["holdout"]
        assert (row.guarantee == "proved") == (3 in row.seen.columns)
        words.add(row.guarantee)
    assert len(words) == 2


def test_a_step_that_resamples_counts_as_learned():
    class Oversampler:
        def fit_resample(self, X, y):
            return X, y

    assert review_steps((Oversampler(), Normalizer()), X).learned == ("Oversampler",)
