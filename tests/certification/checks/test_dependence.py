"""Rows that depend on each other, though nobody said so."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import svmbounds as sb

pytestmark = pytest.mark.filterwarnings("error")

ANIMAL = np.repeat(np.arange(24), 10)
SCATTERED = np.random.default_rng(1).permutation(240)


def replicates():
    """The label is a coin toss for each animal, so the true error is 50%."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24, 12))[ANIMAL] + 0.2 * rng.normal(size=(240, 12))
    return pd.DataFrame(X).add_prefix("protein"), np.where(ANIMAL % 2, "treated", "sham")


def test_replicates_that_follow_one_another():
    X, y = replicates()
    certificate = sb.certify(sb.SVC(), X, y, settings_tried=1)
    in_blocks = np.mean(cross_val_predict(sb.SVC(), X, y, cv=StratifiedKFold(5)) != y)
    assert certificate.doubt.error == pytest.approx(in_blocks)
    assert {row.guarantee for row in certificate.bounds.values()} == {"unproved"}
    assert certificate.proved is None
    opening = " ".join(str(certificate).split())
    assert opening.startswith(f"The rows do not look independent: the error is {in_blocks:.1%} ")
    assert all(way in certificate.warnings[0] for way in ("groups=", "time=", "shuffle"))
    assert sb.Certificate.from_dict(certificate.to_dict()) == certificate


def test_the_default_model_is_checked_too():
    assert "consecutive rows" in sb.certify(sb.default_pipeline(), *replicates()).doubt.finding


def test_naming_the_groups_settles_it():
    certificate = sb.certify(sb.SVC(), *replicates(), groups=ANIMAL)
    assert (certificate.doubt, certificate["cross-validation"].guarantee) == (None, "estimated")


@pytest.mark.parametrize("place", ["feature", "index", "identifiers"])
@pytest.mark.parametrize(
    "name", ["{animal}_{copy}", "run{copy}-m{animal}", "M{animal}{letter}", "a-{animal}-{copy}"]
)
def test_the_advice_takes_the_subject_from_an_id(name, place):
    X, y = replicates()
    ids = [name.format(animal=a, copy=i % 10, letter="ab"[i % 2]) for i, a in enumerate(ANIMAL)]
    table, y = X.assign(id=ids).iloc[SCATTERED], y[SCATTERED]
    X = {"feature": table, "index": table.set_index("id")}.get(place, table.drop(columns="id"))
    identifiers = table[["id"]] if place == "identifiers" else None
    model = sb.default_pipeline(C=1)
    remedy = sb.certify(model, X, y, identifiers=identifiers).doubt.remedy
    groups = np.ravel(eval(remedy.split("groups=")[1].split(". If")[0], {"table": table}))
    assert (pd.factorize(groups)[0] == pd.factorize(ANIMAL[SCATTERED])[0]).all()


def test_a_numbered_subject_among_other_whole_numbers():
    X, y = replicates()
    counts = pd.DataFrame(np.random.default_rng(0).integers(20, size=(240, 4))).add_prefix("count")
    X = X.join(counts).assign(w=300 + ANIMAL).iloc[SCATTERED]
    assert "'w' (24 values)" in sb.certify(sb.default_pipeline(C=1), X, y[SCATTERED]).doubt.finding


def test_a_memorised_name_is_doubted_unless_it_is_a_category():
    X = pd.DataFrame(
        {"noise": np.random.default_rng(0).normal(size=240), "who": ANIMAL.astype(str)}
    )
    X, y, model = X.iloc[SCATTERED], ANIMAL[SCATTERED] % 2, sb.default_pipeline(C=10)
    assert "'who'" in sb.certify(model, X, y).doubt.finding
    assert sb.certify(model, X.astype({"who": "category"}), y).doubt is None


def test_matched_pairs_far_worse_than_chance():
    rng = np.random.default_rng(0)
    X = 2 * rng.normal(size=(30, 40)).repeat(2, axis=0) + 0.5 * rng.normal(size=(60, 40))
    certificate = sb.certify(sb.SVC(), X, np.tile([0, 1], 30))
    assert "worse than the 50.0% of guessing" in certificate.doubt.finding
    assert "pair" in certificate.warnings[0]


@pytest.mark.parametrize("classes", [2, 6])
def test_rows_sorted_by_class_and_named_after_it_are_not_doubted(classes):
    y = np.repeat(np.arange(classes), 30)
    X = np.random.default_rng(0).normal(4 * np.eye(classes)[y])
    names = {"id": [f"kind{label}_{row}" for row, label in enumerate(y)]}
    assert sb.certify(sb.SVC(), X, y, identifiers=names).doubt is None


def test_the_interval_alone_and_a_comparison_warn():
    with pytest.warns(UserWarning, match="do not look independent"):
        sb.cv_interval(sb.SVC(), *replicates())
    with pytest.warns(UserWarning, match="do not look independent.*groups="):
        assert sb.compare(sb.SVC(), sb.SVC(C=3), *replicates()).guarantee == "unproved"


@pytest.mark.parametrize(("given", "message"), [({"id": [1]}, "240 rows"), (ANIMAL, "DataFrame")])
def test_bad_identifiers(given, message):
    with pytest.raises(ValueError, match=message):
        sb.certify(sb.SVC(), *replicates(), identifiers=given)


def test_few_groups_lead_with_the_result_of_each():
    X, y = replicates()
    site = np.array(["north", "south", "west"])[ANIMAL % 3]
    wrong = sb.SVC().fit(X[site != "north"], y[site != "north"]).predict(X) != y
    opening = " ".join(str(sb.certify(sb.SVC(), X, y, groups=site)).split())
    first = f"{wrong[site == 'north'].mean():.1%} on north (80 rows)"
    assert opening.startswith(f"With each of the 3 groups held out in turn, the error is {first}")
