"""What `AutoSVC` searches, and how it answers."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import metrics
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.model_selection import TimeSeriesSplit, cross_val_predict
from sklearn.preprocessing import StandardScaler

import svmbounds as sb
from svmbounds.experiments.audit.populations import spectra
from svmbounds.svm.auto import recipe_folds
from tests.svm.auto.data import clusters, logistic

X, y, _ = logistic(200)
NEW, NEW_Y, RISKS = logistic(2000, seed=1)
BLOBS = make_blobs([60, 40, 25, 8], 4, cluster_std=4, random_state=0)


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
    X, y = rows
    model = sb.AutoSVC(**settings).fit(X, y)
    kept, winner = model.out_of_fold_probabilities_[model.best_index_], model.best_estimator_
    X = StandardScaler().fit_transform(X)  # The folds share this step, and hold no value back.
    for train, test in model.cv_splits_:
        fold = clone(winner).set_params(scale=False, slack=100.0).fit(X[train], y[train])
        for name in ("sigmoids_", "temperature_", "class_offsets_"):
            setattr(fold, name, getattr(winner, name))
        np.testing.assert_allclose(kept[test], fold.predict_proba(X[test]), atol=0.02)
    assert model.best_score_ == pytest.approx(-metrics.log_loss(y, kept), abs=1e-5)
    assert model.cv_results_["rank_test_score"][model.best_index_] == 1
    assert model.out_of_fold_losses_.sum(axis=1).argmin() == model.best_index_


@pytest.mark.parametrize(
    ("scoring", "measure"),
    [
        ("auc", lambda is_sick, risks: metrics.roc_auc_score(is_sick, risks)),
        ("f1", lambda is_sick, risks: metrics.f1_score(is_sick, risks > 0.5)),
        ("neg_brier_score", lambda is_sick, risks: -metrics.brier_score_loss(is_sick, risks)),
        (
            metrics.make_scorer(metrics.recall_score, pos_label="sick"),
            lambda is_sick, risks: metrics.recall_score(is_sick, risks > 0.5),
        ),
    ],
)
@pytest.mark.parametrize("other", ["healthy", "well"])
def test_another_score_is_that_of_the_out_of_fold_answers(scoring, measure, other):
    labels = np.where(y[:80] == "sick", "sick", other)
    model = sb.AutoSVC(scoring=scoring, pos_label="sick").fit(X[:80], labels)
    by_setting = model.out_of_fold_probabilities_[..., model.classes_.tolist().index("sick")]
    expected = [measure(labels == "sick", risks) for risks in by_setting]
    assert model.cv_results_["mean_test_score"] == pytest.approx(expected, abs=1e-3)
    assert model.best_score_ == pytest.approx(max(expected), abs=1e-3)


def test_raw_columns_are_as_good_as_standardised_ones():
    rows, labels = load_breast_cancer(return_X_y=True)
    standardised = StandardScaler().fit_transform(rows)
    of_raw = sb.AutoSVC().fit(rows[::4], labels[::4]).predict_proba(rows)
    expected = sb.AutoSVC().fit(standardised[::4], labels[::4]).predict_proba(standardised)
    np.testing.assert_allclose(of_raw, expected, atol=1e-3)


def test_weighting_many_columns_of_noise_finds_no_signal_out_of_fold():
    noise, labels = np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2
    assert sb.AutoSVC().fit(noise, labels).best_score_ < -0.62
    assert sb.certify(sb.default_pipeline(), noise, labels).interval.high > 0.5


def test_spectra_leave_the_favourite_for_a_wide_gaussian():
    rows, labels = spectra(np.random.default_rng(0), 1080, channels=120)
    model = sb.default_pipeline().fit(rows[:80], labels[:80])
    assert model["svm"].best_params_["kernel"] == "rbf"
    assert model.score(rows[80:], labels[80:]) > 0.85


def test_a_subsample_rich_in_a_rare_class_does_not_raise_its_risk():
    labels = np.arange(2000) < 20
    model = sb.AutoSVC(max_rows=100).fit(NEW, labels)
    assert np.isin(np.arange(20), model.search_rows_).all()
    assert len(model.search_rows_) == 100
    assert model.predict_proba(NEW)[:, 1].mean() < 0.03
    assert model.out_of_fold_probabilities_[model.best_index_, :, 1].mean() < 0.03


def test_a_recipe_stops_at_the_first_nu_that_is_surely_worse():
    X, y, _ = logistic(1500)
    results = sb.AutoSVC().fit(X, y).cv_results_
    scores = results["mean_test_score"][results["stage"] == "favourite"]
    assert len(scores) < 8
    assert scores[-1] < scores.max() - 1 / 1500
    assert (scores[:-1] > scores.max() - 30 / 1500).all()


def test_threads_and_sparse_rows_change_nothing():
    expected = sb.AutoSVC().fit(X, y).predict_proba(5 * NEW)
    np.testing.assert_array_equal(sb.AutoSVC(n_jobs=3).fit(X, y).predict_proba(5 * NEW), expected)
    of_sparse = sb.AutoSVC().fit(sparse.csr_array(X), y)
    np.testing.assert_allclose(
        of_sparse.predict_proba(sparse.csr_array(5 * NEW)), expected, atol=1e-3
    )


def test_too_little_room_for_a_gram_matrix_changes_little():
    expected = sb.AutoSVC().fit(X, y).predict_proba(NEW)
    np.testing.assert_allclose(
        sb.AutoSVC(cache_size=0.1).fit(X, y).predict_proba(NEW), expected, atol=0.01
    )


def test_scikit_learn_can_cross_validate_it():
    risks = cross_val_predict(sb.AutoSVC(), X, y, cv=2, method="predict_proba")[:, 1]
    assert metrics.roc_auc_score(y, risks) > 0.75


def test_a_splitter_may_leave_rows_untested():
    found = sb.AutoSVC(cv=TimeSeriesSplit(3)).fit(X, y)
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
    winner = sb.AutoSVC(scale=False).fit(X, y).best_estimator_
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
        ({"prevalence": 0.1, "kernel": "rbf"}, (X, y), "Name no kernel"),
        ({"prevalence": 10}, (X, y), "between 0 and 1"),
        ({"prevalence": 0.1}, (X[:61], np.arange(61) % 2), "Give the label"),
        ({"prevalence": 0.1}, BLOBS, "Give the label"),
        ({"prevalence": {"ill": 0.1}}, (X, y), "names 'ill'"),
        ({"prevalence": {0: 0.1, 1: 0.1}}, BLOBS, "add up to 1"),
        ({"scoring": lambda model, X, y: model.score(X[:5], y[:5])}, (X, y), "as it is"),
        ({"favourite": "poly"}, (X, y), "'laplacian' or 'rbf'"),
    ],
)
def test_impossible_settings_are_refused(settings, rows, message):
    with pytest.raises(ValueError, match=message):
        sb.default_pipeline(**settings).fit(*rows)


def test_the_search_of_one_kernel_names_the_way_to_choose_a_kernel():
    with pytest.raises(ValueError, match="use AutoSVC"):
        sb.NuSearchCV(kernel="auto").fit(X, y)


@pytest.mark.parametrize("max_rows", [60, None], ids=["with spare rows", "without"])
def test_no_held_out_label_reaches_the_relevance_weights(max_rows):
    """On so many columns of noise, weights that had seen the labels would rank nearly all right."""
    noise = np.random.default_rng(0).normal(size=(140, 2000))
    labels = np.arange(140) % 2
    model = sb.AutoSVC(max_rows=max_rows).fit(noise, labels)
    scores = model.out_of_fold_scores_[model.cv_results_["stage"] == "favourite"]
    assert metrics.roc_auc_score(labels[model.search_rows_], scores[0]) < 0.7


def test_many_classes_get_the_same_folds_without_keeping_their_kernel_matrices(monkeypatch):
    rows, labels = clusters(classes=12, rows_each=125, spread=1, seed=0)
    labels[0] = 12  # One fold lacks this class.

    def searched_and_peak():
        tracemalloc.start()
        model = sb.AutoSVC().fit(rows, labels)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return model, peak

    sb.AutoSVC().fit(rows, labels)  # Compiling takes memory too.
    lean, peak = searched_and_peak()
    monkeypatch.setattr(recipe_folds, "_MOST_ROWS_TO_KEEP", len(rows))
    keeping, peak_if_kept = searched_and_peak()
    np.testing.assert_allclose(
        lean.out_of_fold_probabilities_, keeping.out_of_fold_probabilities_, atol=0.02
    )
    assert peak < 0.7 * peak_if_kept


def test_a_very_long_table_gives_up_a_nu_that_would_take_very_long():
    """At a ν near twice the noise, a fixed share of the rows would lie on the margin."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(60_000, 3))
    sides = rows[:, 0] > 0
    model = sb.AutoSVC(max_rows=400).fit(rows, sides ^ (rng.random(len(rows)) < 0.08))
    assert model.best_params_["nu"] > model.cv_results_["param_nu"][model.best_index_]
    assert model.best_estimator_.nu == model.best_params_["nu"]
    assert model.score(rows[:2000], sides[:2000]) > 0.98
