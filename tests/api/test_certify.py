"""Inputs as users give them: sorted rows, their own splitters, odd test sets and labels."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse, stats
from sklearn import model_selection as splitters
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmbounds as sb
from svmbounds.certification.intervals.holdout import upper_bound
from svmbounds.certification.resampling.holdout import hold_out
from svmbounds.certification.sample import Sample
from svmbounds.svm.seeding import data_seed
from tests.certification.data import blobs

X, y = blobs(distance=2.0)
MODEL = sb.NuSVC(nu=0.5, gamma=0.2)
GROUPS = np.arange(120) // 4


@pytest.mark.parametrize("spread", [1, 0])
def test_the_hold_out_covers_rows_sorted_by_label(spread):
    """At this size the positions that seed 0 alone would hold out break two bounds in three."""
    rng, misses = np.random.default_rng(1), 0
    for _ in range(200):
        labels = np.sort(rng.random(656) < 0.3).astype(int)
        sample = Sample.checked(spread * rng.normal(size=(656, 1)), labels)
        held_out = hold_out(DummyClassifier(), sample, sample.random_generator(None).spawn(1)[0])
        misses += upper_bound(held_out, 0.05) < 0.3
    assert misses <= 24


def test_a_table_of_bytes_has_the_seed_of_its_numbers():
    table = np.random.default_rng(0).integers(-128, 128, size=(120, 30), dtype=np.int8)
    assert table.min() == -128  # Its absolute value is negative.
    assert data_seed(table, y[:120]) == data_seed(table.astype(float), y[:120])


def test_the_hold_out_covers_one_hot_rows_sorted_by_label():
    """Their non-zero values are all alike. A seed from those alone broke one bound in six."""
    rng, misses = np.random.default_rng(1), 0
    for _ in range(300):
        labels = np.sort(rng.random(125) < 0.1).astype(int)
        sample = Sample.checked(np.eye(6)[rng.integers(6, size=125)], labels)
        held_out = hold_out(DummyClassifier(), sample, sample.random_generator(None).spawn(1)[0])
        misses += upper_bound(held_out, 0.05) < 0.1
    assert misses <= stats.binom.isf(0.01, 300, 0.05)


@pytest.mark.parametrize("values", [1, np.array([0.5, 2, 3])])
def test_indicator_tables_are_split_by_their_content_and_not_their_form(values):
    def draw(rows):
        return Sample.checked(rows, y).random_generator(None).random()

    rows = values * np.eye(3)[X.argmax(axis=1)]
    padded = sparse.hstack([sparse.csr_matrix((120, 1)), sparse.csr_matrix(rows)])
    assert draw(rows) == draw(padded) == draw(pd.DataFrame(rows)) != draw(rows[::-1])


def test_the_seed_is_the_same_for_one_table_in_any_form():
    rows = X.round(3) * (X > -0.5)
    forms = [
        (sparse.csc_matrix(rows), y),
        (sparse.hstack([sparse.csr_matrix((120, 1)), sparse.csr_matrix(rows)]), 2.0 * y - 1),
        (pd.DataFrame(rows).add_prefix("x"), np.array(["well", "sick"])[y]),
        (np.asfortranarray(rows, dtype=np.float32), y),
    ]
    assert {data_seed(*form) for form in forms} == {data_seed(rows, y)} != {data_seed(X, y)}


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(SVC(), {"C": [1, 10]}, cv=splitters.GroupKFold(3)),
        make_pipeline(StandardScaler(), sb.NuSearchCV(cv=splitters.LeaveOneGroupOut())),
        CalibratedClassifierCV(SVC(), cv=splitters.GroupShuffleSplit()),
    ],
)
def test_a_group_splitter_needs_the_groups(model):
    with pytest.raises(ValueError, match="Pass the same groups"):
        sb.certify(model, X, y)


@pytest.mark.parametrize(
    "cv",
    [
        splitters.TimeSeriesSplit(3),
        splitters.PredefinedSplit(GROUPS % 3),
        list(splitters.GroupKFold(3).split(X, y, GROUPS)),
    ],
)
def test_splits_by_time_or_by_hand_withdraw_every_word(cv):
    search = GridSearchCV(SVC(gamma=0.2), {"C": [1, 10]}, cv=cv)
    certificate = sb.certify(search, X, y, settings_tried=2)
    assert {row.guarantee for row in certificate.bounds.values()} == {"unproved"}
    assert certificate.proved is None
    assert certificate.warnings[0].startswith("Do not quote")


def test_a_generator_as_cv_is_refused_with_the_way_out():
    search = GridSearchCV(SVC(), {"C": [1]}, cv=splitters.KFold(3).split(X))
    with pytest.raises(ValueError, match="Give the splitter itself"):
        sb.certify(search, X, y)


def test_a_test_set_that_is_too_good_is_not_proved():
    test_X, test_y = blobs(rows=400, distance=6.0, seed=1)
    certificate = sb.certify(MODEL, X, y, test=(test_X, test_y))
    assert certificate["holdout"].high < certificate.interval.low
    assert (certificate["holdout"].guarantee, certificate.proved) == ("unproved", None)
    assert "quote" not in certificate.differences[0]
    assert certificate.differences[0].startswith("The test set differs")


def test_a_test_set_that_is_much_worse_is_proved_and_comes_first():
    test_X, test_y = blobs(rows=400, distance=2.0, seed=1)
    certificate = sb.certify(MODEL, X, y, test=(test_X + np.array([4, 0, 0]), test_y))
    assert certificate["holdout"].guarantee == "proved"
    assert certificate.differences[0].startswith("The test set differs")


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "Float64", "category", object])
def test_nullable_labels_give_the_same_numbers(dtype):
    labels = pd.Series(y).astype(dtype)
    assert sb.certify(MODEL, X, labels).interval == sb.certify(MODEL, X, y).interval


@pytest.mark.parametrize("requested", [False, True])
def test_metadata_routing_changes_nothing(requested):
    weights = 1.0 + np.arange(120) % 3

    # With routing on, scikit-learn's `Pipeline.score` fails unless a step asks for the weights.
    def certify(scorer, *steps):
        grid, cv = {"svc__C": [0.1, 1, 10]}, splitters.GroupKFold(3)
        search = GridSearchCV(
            make_pipeline(*steps), grid, scoring=scorer, cv=cv, error_score="raise"
        )
        found = sb.certify(search, X, y, groups=GROUPS, sample_weight=weights, n_jobs=2)
        return found.interval, found["holdout"], found.model.cv_results_["mean_test_score"].tolist()

    expected = certify(make_scorer(accuracy_score), StandardScaler(), SVC())
    # From scikit-learn 1.10, every step would otherwise ask for the weights by itself.
    unasked = dict.fromkeys({"enable_metadata_auto_requests"} & set(sklearn.get_config()), False)
    with sklearn.config_context(enable_metadata_routing=True, **unasked):
        scorer, scaler, svm = make_scorer(accuracy_score), StandardScaler(), SVC()
        if requested:
            scorer.set_score_request(sample_weight=False)
            scaler.set_fit_request(sample_weight=False)
            svm.set_fit_request(sample_weight=True)
        assert certify(scorer, scaler, svm) == expected


GUARANTEED = sb.NeymanPearsonClassifier(MODEL, sensitivity=0.8, positive=0)


@pytest.mark.parametrize(
    ("model", "keywords", "reason"),
    [
        (GUARANTEED, {}, None),
        (GUARANTEED, {"groups": GROUPS}, None),
        (make_pipeline(StandardScaler(), GUARANTEED), {}, "StandardScaler was fitted"),
        (GridSearchCV(GUARANTEED, {"estimator__gamma": [0.1, 0.2]}), {"positive": 0}, "settings"),
        (GUARANTEED, {"settings_tried": 3}, "settings were chosen"),
        (sklearn.clone(GUARANTEED).fit(X, y), {"groups": GROUPS}, "without the groups"),
    ],
)
def test_a_guaranteed_sensitivity_is_proved_only_if_its_rows_were_unseen(model, keywords, reason):
    certificate = sb.certify(model, X, y, **keywords)
    report = " ".join(str(certificate).split())
    assert certificate.metrics.positive == 0
    assert ("confidence: the model finds at least 80% of the class 0" in report) == (reason is None)
    assert reason is None or reason in report


def test_the_predictions_are_those_behind_the_estimate():
    labels = np.array(["sick", "well"])[y]
    certificate = sb.certify(MODEL, X, labels, positive="sick")
    table = certificate.predictions
    assert (table["actual"] == labels[table["row"]]).all()
    assert (table["actual"] != table["prediction"]).mean() == pytest.approx(certificate.estimate)
    assert ((table["score"] > 0) == (table["prediction"] == "sick")).all()


def test_balanced_weights_are_judged_by_balanced_accuracy():
    rng = np.random.default_rng(0)
    rare = (rng.random(400) < 0.08).astype(int)
    rows = rng.normal(size=(400, 2)) + 1.5 * rare[:, None]
    certificate = sb.certify(SVC(class_weight="balanced"), rows, rare)
    assert certificate.estimate > certificate.baseline_error
    assert not any("always answering" in warning for warning in certificate.warnings)
    noise = sb.certify(SVC(class_weight="balanced"), rng.normal(size=(400, 2)), rare)
    assert any("in balanced accuracy" in warning for warning in noise.warnings)


def test_a_sensitivity_that_was_raised_after_the_fit_is_not_proved():
    model = sklearn.clone(GUARANTEED).fit(X, y).set_params(sensitivity=0.9)
    assert "changed after" in sb.certify(model, X, y).procedure.sensitivity["objections"][0]


def test_a_test_set_that_lacks_a_class_is_no_random_draw():
    test_X, test_y = blobs(distance=2.0, seed=1)
    ones = np.flatnonzero(test_y == 1)
    many, few = (
        sb.certify(MODEL, X, y, test=(test_X[rows], test_y[rows]))["holdout"]
        for rows in (ones, ones[:3])
    )
    assert "no test row has the label 0" in many.objections[0]
    assert few.guarantee == "proved"


def test_beside_a_test_set_the_comparison_with_guessing_names_its_source():
    (warning,) = sb.certify(DummyClassifier(), X, y, test=blobs(distance=2.0, seed=1)).warnings
    assert warning.startswith("By cross-validation alone, the model is")
