"""What worked in a release still works. `record.py` wrote a folder for each commit."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import svmbounds as sb

from .interface import KINDS

RELEASES = Path(__file__).parent


def pickles(*patterns):
    paths = (path for one in patterns for path in sorted(RELEASES.glob(f"*/{one}.pickle")))
    return [f"{path.parent.name}/{path.stem}" for path in paths]


pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning",
    "ignore::svmbounds.svm.search.GridEdgeWarning",
)


def unpickle(name):
    case = pickle.loads((RELEASES / f"{name}.pickle").read_bytes())
    return case | {"X": pd.DataFrame(case["X"])} if isinstance(case["X"], dict) else case


def holds(now, then):
    """Whether JSON values are the same, but for new keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    # A sentence now has a minus that Windows-1252 can write.
    return now == (then.replace("−", "-") if isinstance(then, str) and " −" in then else then)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_public_has_gone(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = [path.read_text("utf-8") for path in RELEASES.glob("*/interface.txt")]
    lines = "".join(texts).splitlines()
    released = {line for line in lines if line.startswith(kind)}
    assert released
    assert sorted(released - set(KINDS[kind]())) == []


@pytest.mark.parametrize("name", pickles("*"))
def test_a_pickled_model_predicts_prints_and_refits(name, tmp_path):
    case = unpickle(name)
    model, X, y = getattr(case["value"], "model", case["value"]), case["X"], case["y"]
    np.testing.assert_array_equal(model.predict(X), case["predictions"])
    np.testing.assert_allclose(model.decision_function(X), case["scores"], rtol=1e-6, atol=1e-8)
    assert type(model).__name__ in repr(model)
    assert type(model).__name__ in model._repr_html_()

    sb.save(model, tmp_path / "model.svmb")
    np.testing.assert_array_equal(sb.load(tmp_path / "model.svmb").predict(X), case["predictions"])

    fresh = clone(model).fit(X, y)
    np.testing.assert_array_equal(model.fit(X, y).predict(X), fresh.predict(X))
    assert np.mean(fresh.predict(X) == case["predictions"]) > 0.85
    if not name.endswith("imported"):  # Loading gave that one its certificate and layout.
        assert [key for key in case["attributes"] if not hasattr(fresh, key)] == []


@pytest.mark.parametrize("name", pickles("nu-svc", "search", "pipeline"))
def test_a_pickled_model_can_be_certified(name):
    case = unpickle(name)
    certificate = sb.certify(case["value"], case["X"], case["y"])
    assert certificate.training_errors == np.sum(case["predictions"] != case["y"])


@pytest.mark.parametrize("name", pickles("*certificate"))
def test_a_pickled_certificate_keeps_its_numbers(name, tmp_path):
    case = unpickle(name)
    certificate, then = case["value"], case["dict"]
    now = certificate.to_dict()
    for key in ("delta", "rows", "estimate", "interval", "support_vectors", "settings"):
        assert now[key] == then[key]
    for name, row in then["bounds"].items():
        assert now["bounds"][name].items() >= row.items()
    assert now["proved"].items() >= then["proved"].items()
    for part in ("metrics", "test_metrics", "comparison", "test"):
        assert not then.get(part) or holds(now[part], then[part])
    assert "cross-validation" in str(certificate)
    assert "cross-validation" in certificate._repr_html_()
    assert (
        certificate.to_frame().loc["scenario", "guarantee"]
        == (then["bounds"]["scenario"]["guarantee"])
    )

    sb.save(certificate.model, tmp_path / "model.svmb", certificate=certificate)
    assert sb.load(tmp_path / "model.svmb").certificate_.interval == certificate.interval
