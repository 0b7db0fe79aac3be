"""Rows that were recorded over time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

import svmbounds as sb

pytestmark = pytest.mark.filterwarnings("error")

DAY = np.random.default_rng(0).permutation(200)
X = np.random.default_rng(1).normal(size=(200, 3))
Y = X[:, 0] * np.cos(DAY / 80) + X[:, 1] * np.sin(DAY / 80) > 0  # The boundary turns.
NAMES = [f"week {week}" for week in range(10)]
WEEK = pd.Categorical.from_codes(DAY // 20, NAMES[::-1], ordered=True)


@pytest.mark.parametrize(
    ("time", "since"),
    [
        (DAY, "140"),
        (DAY * 1.0, "140"),
        (np.datetime64("2024-01-01") + DAY, "2024-05-20"),
        (pd.Series(np.datetime64("2024-01-01") + DAY).dt.date, "2024-05-20"),
        (WEEK, "week 2"),
        (pd.Series(WEEK, index=DAY), "week 2"),
    ],
)
def test_the_latest_rows_are_tested_on_a_model_of_the_earlier(time, since):
    certificate = sb.certify(sb.SVC(), X, Y, time=time, settings_tried=1)
    late, latest = DAY >= 140, certificate.latest
    errors = (sb.SVC().fit(X[~late], Y[~late]).predict(X[late]) != Y[late]).sum()
    assert (latest.since, latest.score.tested, latest.score.errors) == (since, 60, errors)
    assert str(certificate).startswith("On the latest 60 rows")
    assert {row.guarantee for row in certificate.bounds.values()} == {"unproved"}
    assert certificate.proved is None
    assert sb.Certificate.from_dict(certificate.to_dict()) == certificate


def folds_of_each(values, certificate):
    folds = certificate.predictions
    return folds.groupby([folds["repeat"], values[folds["row"]]])["fold"].nunique().max()


def test_periods_stay_whole_and_so_do_groups():
    assert folds_of_each(DAY // 10, sb.certify(sb.SVC(), X, Y, time=DAY)) == 1
    nested = sb.certify(sb.SVC(), X, Y, time=WEEK, groups=DAY // 5)
    assert (folds_of_each(DAY // 20, nested), nested.latest.shared_groups) == (1, 0)
    followed = sb.certify(sb.SVC(), X, Y, time=WEEK, groups=DAY % 20)
    assert (folds_of_each(DAY % 20, followed), followed.latest.shared_groups) == (1, 20)


def test_the_other_functions_take_the_time_too():
    certificate = sb.certify(sb.SVC(), X, Y, time=WEEK)
    with pytest.warns(UserWarning, match="depend on time"):
        assert sb.cv_interval(sb.SVC(), X, Y, time=WEEK) == certificate.interval
    with pytest.warns(UserWarning, match="depend on time|not shown to be better"):
        curve = sb.bound_curve(sb.SVC(), X, Y, time=WEEK, sizes=[100, 200])
    assert curve.query("method == 'cross-validation'")["high"].iloc[-1] == certificate.interval.high
    comparison = sb.compare(sb.SVC(), sb.SVC(C=9), X, Y, time=WEEK)
    assert (comparison.first, comparison.guarantee) == (certificate.estimate, "unproved")


def test_earlier_rows_of_one_class():
    certificate = sb.certify(sb.SVC(), X, DAY >= 150, time=DAY)
    assert str(certificate).startswith("The latest rows could not be tested")


@pytest.mark.parametrize(
    ("time", "message"),
    [(DAY.astype(str), "order is not known"), (DAY * 0, "same time"), (DAY[1:], "200 rows")],
)
def test_bad_times(time, message):
    with pytest.raises(ValueError, match=message):
        sb.certify(sb.SVC(), X, Y, time=time)


def test_no_sensitivity_is_guaranteed():
    with pytest.raises(ValueError, match="depend on time"):
        sb.certify(sb.NeymanPearsonClassifier(sb.SVC(), sensitivity=0.8), X, Y, time=DAY)


def test_a_saved_model_remembers_its_splitter(tmp_path):
    search = GridSearchCV(sb.SVC(), {"C": [1, 3]}, cv=TimeSeriesSplit(3))
    certificate = sb.certify(search, X[:150], Y[:150])
    sb.save(certificate.model, tmp_path / "m", certificate=certificate)
    score = sb.load(tmp_path / "m").certificate_.evaluate(X[150:], Y[150:]).score
    assert "the model's TimeSeriesSplit says that the rows depend on time" in score.objections
