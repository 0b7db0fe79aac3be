import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from svmbounds import NuSearchCV, NuSVC, default_pipeline
from svmbounds.svm.prepare import Preparer

TRAINING = pd.DataFrame(
    {"dose": [1, np.nan, 4, 9], "site": ["arm", "leg", "arm", "hip"], "same": [3, 3, 3, 3]}
)


def test_it_does_what_scikit_learns_three_steps_do():
    new = pd.DataFrame({"dose": [np.nan, 20], "site": ["leg", "ear"], "same": [3, 4]})
    theirs = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["dose", "same"]),
        (OneHotEncoder(handle_unknown="ignore"), ["site"]),
    ).fit(TRAINING)
    ours = Preparer().fit(TRAINING)
    np.testing.assert_allclose(ours.transform(new), theirs.transform(new))
    assert list(ours.get_feature_names_out()) == [
        "dose",
        "same",
        "site=arm",
        "site=hip",
        "site=leg",
    ]


def test_it_is_a_scikit_learn_transformer():
    results = check_estimator(Preparer(), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize(
    ("columns", "scale", "learned", "affine"),
    [
        (["same"], False, False, True),
        (["same"], True, True, True),
        (["dose"], False, True, False),
        (["site"], False, True, False),
    ],
)
def test_it_says_whether_it_took_anything_from_the_rows(columns, scale, learned, affine):
    fitted = Preparer(scale=scale).fit(TRAINING[columns])
    assert (fitted.learned_from_rows_, fitted.affine_) == (learned, affine)


def test_numbers_whose_squares_overflow():
    assert Preparer().fit_transform([[1e200], [3e200]]).ravel() == pytest.approx([-1, 1])


def test_sparse_rows_stay_sparse_and_a_rare_feature_is_not_blown_up():
    X = np.column_stack([np.arange(100.0), np.r_[5.0, np.zeros(99)]])
    scaled = Preparer().fit_transform(sparse.csr_matrix(X))
    assert sparse.issparse(scaled)
    np.testing.assert_allclose(scaled.toarray(), X / [X[:, 0].std(), 5])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("kernel", ["vovk", "strong-fourier", "weak-fourier"])
def test_new_rows_stay_inside_the_kernels_domain(kernel, form):
    X, y = make_moons(120, noise=0.1, random_state=0)
    model = default_pipeline(nu=0.3, gamma=2.0, kernel=kernel).fit(form(100 * X), y)
    assert model.score(form(100 * X), y) > 0.85
    far = form([[1e9, -1e9], [0, 0], [-400, 5]])
    assert np.isfinite(model.decision_function(far)).all()


def test_only_what_is_left_open_is_searched():
    assert isinstance(default_pipeline(nu=0.3, gamma=1.0)["svm"], NuSVC)
    search = default_pipeline(nu=0.3)["svm"]
    assert isinstance(search, NuSearchCV)
    assert search.fit(*make_moons(80, noise=0.2, random_state=0)).best_params_["nu"] == 0.3


def test_a_polars_frame_with_text_and_missing_values():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"dose": [1, None, 4], "site": ["arm", None, "leg"]})
    table = pd.DataFrame({"dose": [1, np.nan, 4], "site": ["arm", None, "leg"]})
    fitted = Preparer().fit(frame)
    np.testing.assert_array_equal(fitted.transform(frame), Preparer().fit_transform(table))
    assert fitted.get_feature_names_out().tolist() == ["dose", "site=", "site=arm", "site=leg"]


def test_a_column_of_text_that_is_empty_in_training():
    table = pd.DataFrame({"dose": [1.0, 3.0, 2.0], "extra": [np.nan, np.nan, "shed"]}, dtype=object)
    assert Preparer().fit(table[:2]).transform(table).tolist() == [[-1, 1], [1, 1], [0, 0]]


def test_it_finds_numbers_that_one_blank_has_made_text():
    numbers = [f"{k / 7:.2f}" for k in range(30)]
    table = pd.DataFrame(
        {"glucose": [" ", *numbers[1:]], "stage": ["1", "2", "3"] * 10, "code": numbers}
    ).astype({"code": "category"})
    assert Preparer().fit(table).numbers_as_text_ == ("glucose",)


def test_many_categories_stay_sparse_unless_the_kernel_needs_dense_rows():
    table = pd.DataFrame({"dose": np.arange(600.0), "town": [f"t{k % 300}" for k in range(600)]})
    encoded = Preparer().fit(table[:590]).transform(table)
    dense = Preparer(kernel="weak-fourier", scale=False).fit_transform(table)
    assert sparse.issparse(encoded)
    np.testing.assert_array_equal(encoded.toarray()[:, 1:], dense[:, 1:])
    np.testing.assert_allclose(
        encoded.toarray()[:590, 0], StandardScaler().fit_transform(dense[:590])[:, 0]
    )


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series(["b", None, "a", "", "b"], dtype="string"),
        pd.Series([1, 1.0, True, "1", [1], np.nan, None], dtype=object),
        pd.Series(pd.Categorical([3, None, 1, 3], categories=[5, 3, 1])),
        pd.Series(pd.to_datetime(["2020-01-02", None, "2019-05-06"])),
    ],
    ids=["texts", "objects", "categories", "dates"],
)
def test_a_category_is_the_text_of_a_cell_that_training_saw(cells):
    texts = np.array(
        [["" if gap else str(cell)] for cell, gap in zip(cells, cells.isna(), strict=True)]
    )
    theirs = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(texts[1:])
    ours = Preparer().fit(cells[1:].to_frame())
    assert ours.categories_ == (tuple(theirs.categories_[0]),)
    np.testing.assert_array_equal(ours.transform(cells.to_frame()), theirs.transform(texts))
