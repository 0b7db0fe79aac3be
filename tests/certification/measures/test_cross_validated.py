"""The measures of the final model, from the refits of cross-validation."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import svmbounds as sb
from svmbounds.certification.measures.definitions import MEASURES
from tests.certification.data import blobs
from tests.certification.measures.twins import scikit_learns


def numbers(measure):
    return measure.estimate, measure.low, measure.high


def width(measure):
    return measure.high - measure.low


def test_estimates_are_scikit_learns_on_the_out_of_fold_predictions():
    X, y = blobs(300, distance=1.5)
    X, y = X[(y == 0) | (X[:, 2] > 0)], y[(y == 0) | (X[:, 2] > 0)]
    certificate = sb.certify(GaussianNB(), X, y)
    table, found = certificate.predictions, certificate.metrics
    expected = scikit_learns(table["actual"], table["prediction"], table["probability"])
    expected["average-precision"] = np.mean(
        [
            metrics.average_precision_score(one["actual"], one["score"])
            for _, one in table.groupby("repeat")
        ]
    )
    folds = [one for _, one in table.groupby(["repeat", "fold"])]
    expected["auc"] = np.average(
        [metrics.roc_auc_score(one["actual"], one["score"]) for one in folds],
        weights=[one["actual"].value_counts().prod() for one in folds],
    )
    assert {name: one.estimate for name, one in found.items()} == pytest.approx(expected, 1e-4)
    assert all(one.low < one.estimate < one.high for one in found.values())


@pytest.mark.parametrize("prevalence", [None, {1: 0.1}])
def test_after_a_search_every_estimate_follows_from_the_confusion_matrix(prevalence):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 9, 15]}, cv=3)
    certificate = sb.certify(search, *blobs(60, distance=0.5, seed=0), prevalence=prevalence)
    found, counts = certificate.metrics, np.array(certificate.metrics.confusion)
    assert "for the search" in found["sensitivity"].note
    assert counts.sum(axis=1) == pytest.approx([30, 30])
    (tn, fp), (fn, tp) = counts / 30 * ([[0.9], [0.1]] if prevalence else 0.5)
    expected = {
        "error": fp + fn,
        "balanced-accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "sensitivity": tp / (tp + fn),
        "specificity": tn / (tn + fp),
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
    }
    assert {name: found[name].estimate for name in expected} == pytest.approx(expected)
    assert numbers(found["error"]) == (certificate.estimate, *certificate.interval)
    missed = certificate.classes[1]
    assert numbers(found["sensitivity"]) == pytest.approx(
        (1 - missed.estimate, 1 - missed.high, 1 - missed.low)
    )


def test_copies_in_groups_and_settings_tried_narrow_nothing():
    X, y = blobs(60, distance=1.5)
    model, copies = GaussianNB(), np.repeat(np.arange(60), 5)
    plain = sb.certify(model, X, y).metrics
    grouped = sb.certify(model, X[copies], y[copies], groups=copies).metrics
    tried = sb.certify(model, X, y, settings_tried=20).metrics
    for name in plain:
        assert width(grouped[name]) > 0.85 * width(plain[name])
        assert tried[name].low < plain[name].low < plain[name].high < tried[name].high


def test_many_classes_have_each_against_the_rest_and_may_name_one():
    X, y = blobs(90, classes=3)
    names = np.array(["a", "b", "c"])[y]
    found = sb.certify(LinearDiscriminantAnalysis(), X, names, positive="b").metrics
    assert [one.label for one in found.each_class] == ["a", "b", "c"]
    assert found["ppv"] == found.each_class[1]["ppv"]
    sensitivities = [one["sensitivity"].estimate for one in found.each_class]
    assert found["balanced-accuracy"].estimate == pytest.approx(np.mean(sensitivities))


def test_subgroups_find_the_site_where_the_model_fails():
    X, y = blobs(300, distance=4)
    site = pd.Series(np.where(np.arange(300) < 60, "north", "south"))
    X[:60] = X[:60][::-1]
    found = sb.certify(GaussianNB(), X, y, subgroups=site).metrics
    north, south = found.subgroups
    assert (north.label, north.rows, south.rows) == ("north", 60, 240)
    assert north["error"].low > south["error"].high
    assert north["auc"].high < south["auc"].low
    assert found["error"].estimate == pytest.approx(
        0.2 * north["error"].estimate + 0.8 * south["error"].estimate
    )


def test_a_subgroup_has_no_prevalence_of_its_own():
    X, y = blobs()
    found = sb.certify(GaussianNB(), X, y, subgroups=X[:, 2] > 0, prevalence={1: 0.1}).metrics
    for one in found.subgroups:
        assert {name for name, measure in one.measures.items() if measure.low is None} == {
            *("error", "ppv", "npv", "f1", "mcc", "average-precision"),
            *("brier", "calibration-slope", "observed-expected"),
        }


def test_few_groups_are_shown_one_by_one():
    X, y = blobs()
    hospitals = np.array(["z", "y", "x"])[np.arange(120) % 3]
    groups = sb.certify(GaussianNB(), X, y, groups=hospitals).metrics.groups
    assert [one.label for one in groups] == ["x", "y", "z"]
    for one in groups:
        own = hospitals == one.label
        accuracy = GaussianNB().fit(X[~own], y[~own]).score(X[own], y[own])
        assert one["error"].estimate == pytest.approx(1 - accuracy)
        assert one["error"].guarantee == "unproved"
    assert not sb.certify(GaussianNB(), X, y, groups=np.arange(120) % 10).metrics.groups


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("prevalence", [None, {1: 0.01}])
@pytest.mark.parametrize("model", [DummyClassifier(), KNeighborsClassifier(1)])
@pytest.mark.parametrize("positives", [1, 2, 6])
def test_tiny_samples_give_strict_json_and_ordered_ends(model, positives, prevalence):
    X, y = blobs(12)[0], (np.arange(12) < positives).astype(int)
    found = sb.certify(model, X, y, prevalence=prevalence, subgroups=np.arange(12) % 5).metrics
    json.dumps(found.to_dict(), allow_nan=False)
    for measures in (found, *(one.measures for one in found.subgroups)):
        for name, one in measures.items():
            scale = MEASURES[name].scale
            least, most = sorted(map(scale.value, scale.limits))
            assert (
                one.note
                if one.low is None
                else least <= one.low <= one.estimate <= one.high <= most
            )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "sick"}, "'sick', but the labels are 0, 1"),
        ({"subgroups": [1, 2]}, "one value for each of the 120 rows"),
        ({"subgroups": np.arange(120)}, "120 subgroups"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        sb.certify(GaussianNB(), *blobs(), **options)
