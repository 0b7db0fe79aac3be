"""`predict` gives the model's own answers, and flags the rows that are unlike the training rows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import svmbounds as sb


def loans(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "purpose": rng.choice(["car", "house", "study"], rows),
            "amount": rng.lognormal(8, 0.4, rows),
            "age": rng.normal(45, 10, rows),
            "years": rng.poisson(6, rows),
        }
    )
    risk = np.log(table["amount"]) - table["age"] / 20 + rng.normal(0, 0.4, rows)
    return table, np.where(risk > 6.1, "bad", "good")


X, y = loans(300, 0)
NEW, NEW_Y = loans(1000, 1)


@pytest.fixture(scope="module")
def model():
    return sb.default_pipeline(pos_label="bad").fit(X, y)


def test_the_columns_are_the_models_own_answers(model):
    new = NEW.set_axis(np.arange(1000) + 5000)
    answers = sb.predict(model, new)
    assert list(answers) == ["prediction", "score", "probability", "unfamiliar", "why"]
    assert answers.index.equals(new.index)
    assert answers["prediction"].tolist() == model.predict(new).tolist()
    np.testing.assert_allclose(answers["probability"], model.predict_proba(new)[:, 0], atol=1e-5)
    of_other = sb.predict(model, new, positive="good")
    np.testing.assert_allclose(of_other["score"], -answers["score"])


def test_many_classes_and_a_model_that_cannot_flag():
    rows, labels = load_iris(return_X_y=True)
    answers = sb.predict(sb.SVC().fit(rows, labels), rows)
    assert list(answers) == ["prediction", "score 0", "score 1", "score 2"]


def test_the_flags_are_those_of_scikit_learns_one_class_svm():
    rows, new = X.drop(columns="purpose"), NEW.drop(columns="purpose")

    def likeness(train, test):
        scaler = StandardScaler().fit(train)
        svm = OneClassSVM(nu=0.5, gamma=0.5 / 3, tol=1e-8).fit(scaler.transform(train))
        return svm.score_samples(scaler.transform(test)) / svm.dual_coef_.sum()

    folds = np.arange(300) % 10
    held_out = [likeness(rows[folds != fold], rows[folds == fold]) for fold in range(10)]
    expected = likeness(rows, new) < np.sort(np.concatenate(held_out))[2]
    assert 0 < expected.mean() < 0.03
    assert sb.predict(sb.AutoSVC().fit(rows, y), new)["unfamiliar"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"amount": 300_000.0}, "amount"),
        ({"age": 999}, "age"),
        ({"age": -1e300}, "age"),
        ({"age": 999, "amount": 1e7}, "amount; age"),
        ({"age": np.nan, "amount": np.nan, "purpose": None}, "mostly empty: purpose; amount; age"),
        ({"age": np.nan}, ""),
    ],
)
def test_one_strange_row_is_flagged_with_its_columns(model, changes, why):
    ordinary = {"purpose": "car", "amount": 3000.0, "age": 45.0, "years": 6}
    answers = sb.predict(model, pd.DataFrame([ordinary, ordinary | changes]))
    assert answers["unfamiliar"].tolist() == [False, bool(why)]
    assert answers["why"].tolist() == ["", why]


def test_gaps_that_are_usual_in_training_are_not_flagged():
    def with_gaps(table):
        return table.mask((np.arange(len(table))[:, None] % 5 == 0) & (np.arange(4) > 0))

    answers = sb.predict(sb.default_pipeline().fit(with_gaps(X), y), with_gaps(NEW))
    assert answers["unfamiliar"].mean() < 0.03


def test_usual_gaps_in_the_only_column_in_use_are_not_flagged():
    def with_gaps(table):
        return table.assign(age=table["age"].mask(np.arange(len(table)) % 4 == 0))

    model = sb.default_pipeline().fit(with_gaps(X)[["age"]], y)
    assert sb.predict(model, with_gaps(NEW)[["age"]])["unfamiliar"].mean() < 0.03


@pytest.mark.parametrize("kind", ["skewed", "sparse"])
def test_few_ordinary_rows_of_a_wide_table_are_flagged(kind):
    rng = np.random.default_rng(0)
    rows = rng.lognormal(size=(260, 1000))
    if kind == "sparse":
        rows = sparse.csr_array(rows * (rng.random(rows.shape) < 0.02))
    model = sb.default_pipeline().fit(rows[:60], np.arange(60) % 2)
    assert sb.predict(model, rows[60:])["unfamiliar"].mean() < 0.08


def test_one_overwhelming_weight_still_gives_a_model():
    rows = X.drop(columns="purpose")[:80]
    model = sb.AutoSVC().fit(rows, y[:80], sample_weight=np.r_[1e6, np.ones(79)])
    assert sb.predict(model, rows[:1])["prediction"].item() == y[0]


def test_a_subjects_own_rows_do_not_make_every_new_subject_unfamiliar():
    visits = X.drop(columns="purpose")[:100].loc[np.repeat(np.arange(100), 4)]
    visits += np.random.default_rng(0).normal(0, 0.01, visits.shape)
    model = sb.AutoSVC().fit(visits, np.repeat(y[:100], 4), groups=visits.index)
    assert sb.predict(model, NEW[list(visits)])["unfamiliar"].mean() < 0.06


def test_a_column_that_the_model_does_not_use_is_not_blamed():
    model = sb.default_pipeline(select=2).fit(X, y)
    assert sb.predict(model, NEW.assign(years=1e6))["unfamiliar"].mean() < 0.03
    assert (sb.predict(model, NEW.assign(age=1e6))["why"] == "age").mean() > 0.97


def test_sparse_rows_name_their_columns_by_number():
    rows = np.c_[np.zeros(300), X[["amount", "age"]]]
    model = sb.default_pipeline().fit(sparse.csr_array(rows), y)
    assert sb.predict(model, sparse.csr_array(rows[:1] * [1, 1, 100]))["why"].item() == "column 3"


@pytest.mark.parametrize(
    "wrapped",
    [
        FixedThresholdClassifier(sb.default_pipeline(), threshold=0.3),
        sb.NeymanPearsonClassifier(sb.default_pipeline(), sensitivity=0.8),
        make_pipeline(StandardScaler(), sb.AutoSVC()),
    ],
)
def test_the_flags_survive_wrappers_and_a_file(wrapped, tmp_path):
    rows = X.drop(columns="purpose")
    sb.save(wrapped.fit(rows, y), tmp_path / "model.svmb")
    answers = sb.predict(sb.load(tmp_path / "model.svmb"), rows[:3].assign(age=[45, 999, 50]))
    assert answers["why"].tolist() == ["", "age", ""]


def test_the_flags_are_for_the_latest_fit_whatever_then_happens_to_its_rows():
    rng = np.random.default_rng(0)
    near, labels = rng.normal(size=(200, 3)), np.arange(200) % 2
    far = near + 100
    new = np.array([[0.0, 0, 0], [100, 100, 100]])
    model = sb.AutoSVC().fit(near, labels)
    assert sb.predict(model, new)["unfamiliar"].tolist() == [False, True]
    model.fit(far, labels)
    far[:] = near
    for copy in (pickle.loads(pickle.dumps(model)), model):
        assert sb.predict(copy, new)["unfamiliar"].tolist() == [True, False]


def test_a_pickled_model_does_not_hold_the_columns_that_it_left_out():
    rows, labels = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 2
    rows[:, 0] += 5 * labels
    pickled = pickle.dumps(sb.AutoSVC(select=1).fit(rows, labels))
    assert not any(value.tobytes() in pickled for value in rows[:, 1])


def test_a_test_set_in_other_units_is_warned_of():
    slipped = NEW[:60].assign(amount=100 * NEW["amount"][:60]), NEW_Y[:60]
    certificate = sb.certify(sb.default_pipeline(), X[:100], y[:100], test=slipped)
    (warning,) = (each for each in certificate.warnings if "unlike the training rows" in each)
    assert "60 of the 60 test rows" in warning
    assert "'amount' (60 rows)" in warning
    assert warning in certificate.evaluate(*slipped).warnings
    assert not any("unlike" in each for each in certificate.evaluate(NEW, NEW_Y).warnings)


def test_a_new_category_is_flagged_and_other_columns_are_ignored():
    model = sb.default_pipeline(coverage=0.9).fit(X, y)
    new = X[:20].assign(purpose="yacht", outcome=y[:20]).iloc[:, ::-1]
    answers = sb.predict(model, new)
    assert answers["why"].str.contains("purpose").all()
    assert answers["decision"].isna().all()
