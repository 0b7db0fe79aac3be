import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import svmbounds as sb
from svmbounds.certification.measures.answers import Answers
from svmbounds.certification.measures.definitions import MEASURES
from svmbounds.certification.resampling.out_of_fold import assign_folds, predict_out_of_fold
from svmbounds.certification.resampling.selection_bias import measure_optimism
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Sample
from tests.certification.data import blobs

X, y = blobs(rows=200, distance=2.0)
MODEL = sb.NuSVC(nu=0.5, gamma=0.2)


def width(interval):
    return interval.high - interval.low


def best_and_corrected_error(search):
    found = measure_optimism(search, Sample.checked(X, y), np.random.default_rng(0), Workers(), 1)
    answers = Answers(y, found.candidates.map(lambda array: array[:1]), 2)
    return found.losses(answers, MEASURES["error"].compute(answers))


@pytest.mark.parametrize("model", [MODEL, sb.NuSVC(), sb.NuSVC(0.5, kernel="linear"), GaussianNB()])
def test_the_mistakes_are_those_of_scikit_learn_on_the_same_folds(model):
    sample = Sample.checked(X, y)
    folds = assign_folds(sample, 2, np.random.default_rng(0))
    expected = [cross_val_predict(model, X, y, cv=PredefinedSplit(deal)) != y for deal in folds]
    for n_jobs in (1, 2):
        found = predict_out_of_fold(model, sample, folds, Workers(n_jobs))
        np.testing.assert_array_equal(found.wrong, expected)


def test_folds_spread_the_classes_and_keep_groups_whole():
    rng = np.random.default_rng(0)
    for deal in assign_folds(Sample.checked(X, y), 3, rng):
        assert np.bincount(deal[y == 1]).tolist() == [10] * 10
    groups = rng.integers(25, size=200)
    for deal in assign_folds(Sample.checked(X, y, groups), 3, rng):
        assert len(set(zip(groups, deal, strict=True))) == len(set(groups))


def test_it_is_the_certificates_interval_and_is_seeded():
    interval = sb.cv_interval(MODEL, X, y)
    assert (
        interval == sb.certify(MODEL, X, y).interval == sb.cv_interval(MODEL, X, y, random_state=0)
    )
    assert interval != sb.cv_interval(MODEL, X, y, random_state=1)
    assert width(sb.cv_interval(MODEL, X, y, 0.2)) < width(interval)


@pytest.mark.parametrize(
    ("rows", "repeats", "folds"), [(1000, 3, 10), (1001, 2, 10), (10_001, 2, 4)]
)
def test_a_longer_table_gets_fewer_refits(rows, repeats, folds):
    predictions = sb.certify(GaussianNB(), *blobs(rows)).predictions
    assert predictions[["repeat", "fold"]].nunique().tolist() == [repeats, folds]


def test_an_unstable_model_gets_fewer_effective_rows():
    noise, labels = blobs(rows=400, distance=0.0)
    fresh = width(sb.holdout_interval(400, 200))
    constant = width(sb.cv_interval(DummyClassifier(), noise, labels))
    unstable = width(sb.cv_interval(GaussianNB(), noise, labels))
    assert fresh <= constant < 1.15 * fresh < unstable < 1.6 * fresh


def test_selection_inside_a_pipeline_does_not_leak():
    noise, labels = blobs(rows=60, features=2000, distance=0.0)
    low, high = sb.cv_interval(make_pipeline(SelectKBest(k=20), GaussianNB()), noise, labels)
    assert 0.25 < low < 0.5 < high


def test_copies_in_groups_add_no_precision():
    copies, neighbour = np.arange(1000) // 5, KNeighborsClassifier(1)
    grouped = sb.cv_interval(neighbour, X[copies], y[copies], groups=copies)
    assert grouped == pytest.approx(sb.cv_interval(neighbour, X, y), abs=0.01)
    assert sb.cv_interval(neighbour, X[copies], y[copies], independent=True).high < grouped.low


def test_groups_of_independent_rows_cost_little():
    grouped = sb.cv_interval(MODEL, X, y, groups=np.arange(200) // 2)
    assert width(grouped) < 1.2 * width(sb.cv_interval(MODEL, X, y))


def test_the_optimism_of_picking_among_coin_tosses_is_removed():
    search = GridSearchCV(DummyClassifier(strategy="uniform"), {"random_state": range(30)}, cv=2)
    best, corrected = best_and_corrected_error(search.fit(X, y))
    assert best < 0.46
    assert corrected == pytest.approx(0.5, abs=0.03)


def test_a_winner_that_is_only_lucky_on_these_rows_gets_an_honest_interval():
    noise, labels = blobs(rows=100, features=60, distance=0.0)
    pick = FunctionTransformer(lambda X, column: X[:, [column]])
    grid = {"functiontransformer__kw_args": [{"column": column} for column in range(60)]}
    search = GridSearchCV(make_pipeline(pick, NearestCentroid()), grid, cv=2).fit(noise, labels)
    allowed, ignored = (
        sb.cv_interval(m, noise, labels, 0.1) for m in (search, search.best_estimator_)
    )
    assert ignored.high < 0.5 < allowed.high


@pytest.mark.filterwarnings("ignore:The best .* is on the edge")
def test_a_search_is_allowed_for_either_way():
    search = sb.NuSearchCV(nu=[0.5, 0.6, 0.7], gamma=[0.1, 1, 5], cv=5).fit(X, y)
    assert sb.cv_interval(search, X, y).high >= sb.cv_interval(search.best_estimator_, X, y).high
    best, corrected = best_and_corrected_error(search)
    assert corrected > best == pytest.approx(1 - search.best_score_)
    nested = sb.certify(search, X, y, nested=True)
    assert "repeated inside each fold" in nested["cross-validation"].note
    assert nested.interval.low < 0.16 < nested.interval.high  # The Bayes risk is 0.159.
    with pytest.raises(ValueError, match="not the data"):
        sb.cv_interval(search, X[:100], y[:100])


def test_any_input_that_the_model_takes_will_do():
    texts = ["good fine day", "bad poor day"] * 20
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    assert sb.cv_interval(model, texts, [1, 0] * 20).low == 0
    assert sb.certify(model, texts, [1, 0] * 20).estimate == 0


def test_the_only_row_of_a_class_counts_as_a_mistake():
    labels = np.arange(200) == 0
    assert sb.certify(GaussianNB(), X, labels).classes[1].estimate == 1


def test_one_outermost_row_is_no_evidence_that_its_class_has_any_error():
    line = np.r_[np.linspace(-9, -5, 29), 0.5, np.linspace(1, 5, 30)][:, None]
    negative = sb.certify(sb.HardMarginSVC(), line, np.arange(60) >= 30).classes[0]
    assert (negative.estimate, negative.low) == (pytest.approx(1 / 30), 0)


def test_refused_folds_are_left_out_and_reported():
    labels = np.arange(200) < 25
    certificate = sb.certify(sb.NuSVC(nu=0.25, gamma=5.0), X, labels)
    assert "In 15 of the folds no model" in certificate["cross-validation"].note
    with pytest.raises(sb.InfeasibleNuError):
        sb.cv_interval(sb.NuSVC(nu=0.5), X, labels)


def test_a_class_whose_folds_are_all_refused_withdraws_the_word():
    """The limit of nu is 0.06 on all rows, and under 0.05 in the folds that hold a rare row out."""
    rows, labels = X[:100], np.arange(100) < 3
    row = sb.certify(sb.NuSVC(nu=0.055, gamma=5.0), rows, labels)["cross-validation"]
    assert row.guarantee == "unproved"
    assert "at most half of the rows of class True" in row.note
