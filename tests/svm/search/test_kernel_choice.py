"""The default model: `kernel="auto"`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss
from sklearn.model_selection import TimeSeriesSplit, cross_val_predict

import svmbounds as sb
from svmbounds.experiments.audit.populations import spectra


def logistic(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    risks = expit(1.5 * X[:, 0] - X[:, 1] - 1.5)
    return X, np.where(rng.random(rows) < risks, "sick", "healthy"), risks


X, y, _ = logistic(200)
NEW, NEW_Y, RISKS = logistic(2000, seed=1)
BLOBS = make_blobs([60, 40, 25, 8], 4, cluster_std=4, random_state=0)


def search(**settings):
    return sb.NuSearchCV(kernel="auto", cv=None, **settings)


def test_the_probabilities_are_near_the_true_risks():
    found = sb.default_pipeline().fit(*logistic(600)[:2]).predict_proba(NEW)[:, 1]
    assert np.abs(found - RISKS).mean() < 0.06


@pytest.mark.parametrize("rows", [(X, y), BLOBS], ids=["two", "four"])
def test_answers_scores_and_probabilities_agree(rows):
    model, new = sb.default_pipeline().fit(*rows), 5 * NEW
    probabilities, scores = model.predict_proba(new), model.decision_function(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(new), model.classes_[probabilities.argmax(axis=1)])
    if scores.ndim == 1:
        np.testing.assert_allclose(expit(scores), probabilities[:, 1])
    else:
        np.testing.assert_allclose(np.exp(scores), probabilities)


@pytest.mark.parametrize(("label", "column"), [(None, 1), ("healthy", 0)])
def test_a_threshold_moves_the_answers_and_not_the_probabilities(label, column):
    plain = sb.default_pipeline().fit(X, y)
    model = sb.default_pipeline(threshold=0.2, pos_label=label).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(NEW), plain.predict_proba(NEW))
    is_positive = model.predict(NEW) == model.classes_[column]
    np.testing.assert_array_equal(is_positive, plain.predict_proba(NEW)[:, column] > 0.2)
    np.testing.assert_array_equal(model.predict(NEW) == "sick", model.decision_function(NEW) > 0)


def test_a_threshold_follows_the_positive_class_of_a_certificate():
    model = sb.certify(sb.default_pipeline(threshold=0.9), X, y, positive="healthy").model
    is_healthy = model.predict_proba(NEW)[:, 0] > 0.9
    np.testing.assert_array_equal(model.predict(NEW) == "healthy", is_healthy)


def test_balanced_weights_put_the_threshold_at_the_prevalence():
    model = sb.default_pipeline(class_weight="balanced").fit(X, y)
    is_sick = model.predict_proba(NEW)[:, 1] > np.mean(y == "sick")
    np.testing.assert_array_equal(model.predict(NEW) == "sick", is_sick)
    assert model["svm"].scoring_ == "balanced_accuracy"


@pytest.mark.parametrize("rows", [(X, y), BLOBS], ids=["two", "four"])
@pytest.mark.parametrize("settings", [{}, {"select": 2}, {"fit_intercept": False}], ids=str)
def test_the_search_keeps_what_ordinary_fits_of_the_winner_predict(rows, settings):
    found = search(**settings).fit(*rows)
    kept, splits = found.out_of_fold_probabilities_[found.best_index_], found.cv_splits_
    plain = cross_val_predict(found.best_estimator_, *rows, cv=splits, method="predict_proba")
    np.testing.assert_allclose(kept, plain, atol=0.02)
    losses = [log_loss(rows[1][test], kept[test], labels=found.classes_) for _, test in splits]
    assert found.best_score_ == pytest.approx(-np.mean(losses), abs=1e-5)
    assert found.cv_results_["rank_test_score"][found.best_index_] == 1
    sb.NuSVC(**found.best_params_).fit(*rows)


@pytest.mark.parametrize("scoring", ["auc", "f1_macro", "neg_brier_score"])
def test_another_score_is_maximised_as_it_stands(scoring):
    found = search(scoring=scoring).fit(X[:80], y[:80] == "sick")
    assert found.best_score_ == pytest.approx(found.cv_results_["mean_test_score"].max())


def test_weighting_many_columns_of_noise_finds_no_signal_out_of_fold():
    noise, labels = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    assert search().fit(noise, labels).best_score_ < -0.62
    assert sb.certify(sb.default_pipeline(), noise, labels).interval.high > 0.5


def test_spectra_leave_the_favourite_for_a_wide_gaussian():
    rows, labels = spectra(np.random.default_rng(0), 1080, channels=120)
    model = sb.default_pipeline().fit(rows[:80], labels[:80])
    assert model["svm"].best_params_["kernel"] == "rbf"
    assert model.score(rows[80:], labels[80:]) > 0.85


def test_a_subsample_rich_in_a_rare_class_does_not_raise_its_risk():
    labels = np.arange(2000) < 20
    model = search(max_rows=100).fit(NEW, labels)
    assert model.predict_proba(NEW)[:, 1].mean() < 0.03


def test_threads_sparse_rows_and_rows_without_weight_change_nothing():
    expected = search().fit(X, y).predict_proba(NEW)
    np.testing.assert_array_equal(search(n_jobs=3).fit(X, y).predict_proba(NEW), expected)
    found = search().fit(sparse.csr_array(X), y).predict_proba(sparse.csr_array(NEW))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    winner = search().fit(X, y).best_estimator_
    more = np.r_[X, NEW[:50]], np.r_[y, NEW_Y[:50]], np.arange(250) < 200
    np.testing.assert_allclose(clone(winner).fit(*more).predict_proba(NEW), expected, atol=1e-3)


AWKWARD = {
    "two rows": (X[:2], [0, 1], {}),
    "one row of a class": (X[:30], np.arange(30) == 0, {}),
    "one row of a third class": (X[:30], np.r_[2, np.arange(29) % 2], {}),
    "constant columns": (np.ones((30, 2)), np.arange(30) < 10, {}),
    "constant, three classes": (np.ones((30, 2)), np.arange(30) % 3, {}),
    "contradictory rows": (np.r_[X[:10], X[:10]], np.arange(20) < 10, {}),
    "one group": (X[:30], y[:30], {"svm__groups": np.zeros(30)}),
    "a class in one group": (X[:30], np.arange(30) < 10, {"svm__groups": np.arange(30) // 10}),
    "tiny weights": (X, y, {"svm__sample_weight": np.full(200, 1e-9)}),
    "only text": (pd.DataFrame({"site": list("abc") * 10}), np.arange(30) % 2, {}),
    "fractions as labels": (X[:30], 0.5 + np.arange(30) % 2, {}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
def test_there_is_always_a_model_and_it_saves(name, tmp_path):
    rows, labels, keywords = AWKWARD[name]
    model = sb.default_pipeline().fit(rows, labels, **keywords)
    probabilities = model.predict_proba(rows)
    assert ((probabilities > 0) & (probabilities < 1)).all()
    sb.save(model, tmp_path / "model.svmb")
    np.testing.assert_allclose(sb.load(tmp_path / "model.svmb").predict_proba(rows), probabilities)


@pytest.mark.parametrize("name", ["one row of a class", "constant columns", "contradictory rows"])
def test_such_a_model_gets_a_report(name):
    certificate = sb.certify(sb.default_pipeline(), *AWKWARD[name][:2])
    assert certificate.interval.high > certificate.estimate
    assert "Decision curve" in certificate.to_html()


def test_a_splitter_may_leave_rows_untested():
    found = sb.NuSearchCV(kernel="auto", cv=TimeSeriesSplit(3)).fit(X, y)
    assert np.isnan(found.out_of_fold_probabilities_[:, :50]).all()
    assert found.score(NEW, NEW_Y) > 0.75


@pytest.mark.parametrize("named", [{"nu": 0.3}, {"gamma": 0.2}, {"C": 1}], ids=str)
def test_naming_a_setting_gives_the_gaussian_model_without_probabilities(named):
    model, gaussian = (sb.default_pipeline(kernel=k, **named).fit(X, y) for k in ("auto", "rbf"))
    np.testing.assert_array_equal(model.decision_function(NEW), gaussian.decision_function(NEW))
    assert not hasattr(model, "predict_proba")


def test_unscaled_numbers_stay_unscaled():
    assert not any(sb.default_pipeline(scale=False).fit(X, y)["svm"].cv_results_["scaling"])


def test_no_theorem_about_the_sign_is_proved_for_answers_by_probability():
    winner = search(rescale=False).fit(X, y).best_estimator_
    certificate = sb.certify(clone(winner), X, y, settings_tried=1)
    assert certificate["pac-bayes"].guarantee == certificate["rademacher"].guarantee == "unproved"


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({"threshold": 0.2, "kernel": "rbf"}, (X, y), "Name no kernel"),
        ({"threshold": 0.2, "class_weight": "balanced"}, (X, y), "Give one"),
        ({"threshold": 20}, (X, y), "between 0 and 1"),
        ({"threshold": 0.2}, BLOBS, "needs two classes"),
        ({"threshold": 0.2, "pos_label": "ill"}, (X, y), "not one of the classes"),
        ({"favourite": "poly"}, (X, y), "'laplacian' or 'rbf'"),
    ],
)
def test_impossible_settings_are_refused(settings, rows, message):
    with pytest.raises(ValueError, match=message):
        sb.default_pipeline(**settings).fit(*rows)
