"""Record a release's interface and pickles, once: `python -m release.record release/COMMIT`.

Run it in tests/, with that release installed. Never write a folder again: it stands for what
users have.
"""

import contextlib
import pickle
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import svmbounds as sb

from .interface import KINDS, table


def fitted_models():
    """Yield a name, a fitted model and its training data."""
    frame = table(60, seed=0)
    mixed, y = frame.drop(columns="outcome"), frame["outcome"].to_numpy(dtype=str)
    X = mixed[["dose", "level"]].to_numpy()
    iris = tuple(part[::3] for part in load_iris(return_X_y=True))
    cases = {
        "nu-svc": (sb.NuSVC(nu=0.4), X, y),
        "three-classes": (sb.NuSVC(nu=0.3, kernel="poly", class_weight={0: 2.0}), *iris),
        "sparse": (sb.NuSVC(nu=0.4, fit_intercept=False), sparse.csr_array(X), y),
        "precomputed": (sb.NuSVC(nu="auto", kernel="precomputed"), X[:30] @ X[:30].T, y[:30]),
        "hard-margin": (sb.HardMarginSVC(kernel="rbf", gamma=2.0), *iris),
        "c-svc": (sb.SVC(C=3.0, class_weight="balanced"), X, y),
        "selecting": (sb.default_pipeline(nu=0.4, gamma=0.5, select=2), mixed, y),
        "sensitive": (sb.NeymanPearsonClassifier(sb.SVC(), sensitivity=0.8, positive="sick"), X, y),
        "search": (sb.NuSearchCV(), X, y),
        "pipeline": (sb.default_pipeline(), mixed, y),
        "fourier-pipeline": (sb.default_pipeline(nu=0.4, gamma=1.0, kernel="weak-fourier"), X, y),
    }
    for name, (model, rows, labels) in cases.items():
        yield name, model.fit(rows, labels), rows, labels
    sb.save(SVC().fit(*iris), "model.svmb")
    yield "imported", sb.load("model.svmb"), *iris
    yield "certificate", sb.certify(sb.NuSVC(nu=0.4, gamma=0.5), X, y, settings_tried=1), X, y
    new = table(40, seed=1)
    full = sb.certify(
        sb.default_pipeline(),
        mixed,
        y,
        positive="sick",
        test=(new.drop(columns="outcome"), new["outcome"]),
        subgroups=mixed["site"],
        baseline="logistic",
    )
    # Its table of predictions is a frame too.
    yield "full-certificate", replace(full, predictions=None), mixed, y


def record(folder):
    lines = sorted({line for describe in KINDS.values() for line in describe()})
    (folder / "interface.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for name, value, X, y in fitted_models():
        model = getattr(value, "model", value)
        # A pickled frame would tie the file to one release of pandas.
        case = {"value": value, "X": X.to_dict("list") if hasattr(X, "columns") else X, "y": y}
        case |= {"predictions": model.predict(X), "scores": model.decision_function(X)}
        case["attributes"] = [key for key in vars(model) if not key.startswith("_")]
        if name.endswith("certificate"):
            case["dict"] = value.to_dict()
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(case))


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        record(target)
