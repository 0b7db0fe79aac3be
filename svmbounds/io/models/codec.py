"""Fitted models as JSON and arrays, and back. Only the classes listed here are ever built."""

import copy
import inspect
import math
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import calibration, feature_selection, preprocessing
from sklearn import svm as sklearn_svm
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.isotonic import IsotonicRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline

from svmbounds.certification.models.neyman_pearson import NeymanPearsonClassifier
from svmbounds.svm.auto.estimator import AutoSVC
from svmbounds.svm.auto.familiarity import Familiarity
from svmbounds.svm.auto.one_class import AutoOneClassSVM
from svmbounds.svm.auto.scaling import RelevanceScaler, Standardiser
from svmbounds.svm.auto.winner import CalibratedNuSVC
from svmbounds.svm.estimators import SVC, HardMarginSVC, NuSVC
from svmbounds.svm.imported import ImportedNuSVC, ImportedSVC
from svmbounds.svm.introspection import (
    final_classifier,
    fitted_gamma,
    fitted_parts,
    is_libsvm,
    unwrapped,
)
from svmbounds.svm.one_class import OneClassSVM
from svmbounds.svm.prepare import KernelColumns, Preparer
from svmbounds.svm.selection import FeatureSelector

Arrays = dict[str, NDArray[Any]]

# The names on the left are part of the file format.
_CLASSES: dict[str, Any] = {
    "NuSVC": NuSVC,
    "HardMarginSVC": HardMarginSVC,
    "SVC": SVC,
    "OneClassSVM": OneClassSVM,
    "AutoSVC": AutoSVC,
    "AutoOneClassSVM": AutoOneClassSVM,
    "CalibratedNuSVC": CalibratedNuSVC,
    "Standardiser": Standardiser,
    "Familiarity": Familiarity,
    "RelevanceScaler": RelevanceScaler,
    "Preparer": Preparer,
    "KernelColumns": KernelColumns,
    "FeatureSelector": FeatureSelector,
    "Pipeline": Pipeline,
    "sklearn.SVC": ImportedSVC,
    "sklearn.NuSVC": ImportedNuSVC,
    "sklearn.StandardScaler": preprocessing.StandardScaler,
    "sklearn.MinMaxScaler": preprocessing.MinMaxScaler,
    "sklearn.MaxAbsScaler": preprocessing.MaxAbsScaler,
    "sklearn.RobustScaler": preprocessing.RobustScaler,
    "sklearn.Normalizer": preprocessing.Normalizer,
    "sklearn.PCA": PCA,
    "sklearn.SelectKBest": feature_selection.SelectKBest,
    "sklearn.SelectPercentile": feature_selection.SelectPercentile,
    "sklearn.VarianceThreshold": feature_selection.VarianceThreshold,
    "NeymanPearsonClassifier": NeymanPearsonClassifier,
    "sklearn.FixedThresholdClassifier": FixedThresholdClassifier,
    "sklearn.CalibratedClassifierCV": calibration.CalibratedClassifierCV,
    "sklearn.IsotonicRegression": IsotonicRegression,
}
_FUNCTIONS = {
    name: getattr(feature_selection, name) for name in ("chi2", "f_classif", "mutual_info_classif")
}
_WRAPPERS = (NeymanPearsonClassifier, FixedThresholdClassifier, calibration.CalibratedClassifierCV)
_NAMES = {cls: name for name, cls in _CLASSES.items()}
_NAMES |= {sklearn_svm.SVC: "sklearn.SVC", sklearn_svm.NuSVC: "sklearn.NuSVC"}
# What `load` adds, and the interpolating function of an isotonic regression.
_NOT_STATE = ("certificate_", "layout_", "seen_", "f_")
# The record of its search is large, and no prediction needs it.
_STATE_OF_THE_DEFAULT_MODEL = (
    *("classes_", "n_features_in_", "feature_names_in_"),
    *("best_estimator_", "best_params_", "n_iter_", "familiarity_"),
)


def encode(value: Any, arrays: Arrays) -> Any:
    """`value` as JSON. Its arrays are added to `arrays`, and referred to by name."""
    match value:
        case np.generic():
            return encode(value.item(), arrays)
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [encode(item, arrays) for item in value]
        case tuple():
            return {"tuple": encode(list(value), arrays)}
        case Mapping():
            return {"dict": encode([list(item) for item in value.items()], arrays)}
        case np.ndarray() if value.dtype == object:
            return {"objects": encode(value.tolist(), arrays)}
        case np.ndarray():
            name = f"arrays/{len(arrays)}.npy"
            arrays[name] = value
            return {"array": name}
        case np.random.RandomState() | np.random.Generator():
            return None  # It has been used, and predicting needs none.
    if sparse.issparse(value):
        rows = value.tocsr()
        return {"csr": encode([rows.data, rows.indices, rows.indptr, list(rows.shape)], arrays)}
    if inspect.isfunction(value) and value in _FUNCTIONS.values():
        return {"function": value.__name__}
    return {"estimator": _encode_model(value, arrays)}


def decode(node: Any, arrays: Arrays) -> Any:
    """Undo `encode`."""
    match node:
        case list():
            return [decode(item, arrays) for item in node]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(decode(items, arrays))
        case {"dict": list(items)}:
            return dict(decode(items, arrays))
        case {"objects": list(items)}:
            return np.array(decode(items, arrays), dtype=object)
        case {"array": str(name)}:
            return arrays[name]
        case {"function": str(name)}:
            return _FUNCTIONS[name]
        case {"csr": [*parts, shape]}:
            matrix = sparse.csr_matrix(tuple(decode(parts, arrays)), shape=tuple(shape))
            matrix.check_format(full_check=True)
            return matrix
        case {"estimator": {"class": str(name), "parameters": dict(given), "state": dict(state)}}:
            cls = _CLASSES.get(name) or _calibration_parts()[name]
            return _decode_estimator(cls, given, state, arrays)
        case dict():
            raise ValueError(f"unknown kind of value {list(node)}")
    return node


@cache
def _calibration_parts() -> dict[str, Any]:
    """The classes inside a calibrated model. Their names are private, so a tiny fit finds them."""
    parts = {}
    for method, name in (("sigmoid", "SigmoidCalibration"), ("temperature", "TemperatureScaling")):
        with suppress(ValueError):  # Temperature scaling came with scikit-learn 1.8.
            model = calibration.CalibratedClassifierCV(GaussianNB(), method=method, cv=2)
            fold = model.fit(np.arange(8.0)[:, None], [0, 1] * 4).calibrated_classifiers_[0]
            parts["sklearn.CalibratedClassifier"] = type(fold)
            parts[f"sklearn.{name}"] = type(fold.calibrators[0])
    return parts


def _encode_model(model: Any, arrays: Arrays) -> dict[str, Any]:
    """Of any search but the default model's, keep the winner and the number of its rivals."""
    if isinstance(model, FrozenEstimator):
        return _encode_model(model.estimator, arrays)
    if isinstance(model, AutoSVC) or not hasattr(model, "best_estimator_"):
        return _encode_estimator(model, arrays)
    winner = _encode_model(model.best_estimator_, arrays)
    settings = len(model.cv_results_["params"]) * winner["state"].get("settings_searched_", 1)
    if settings > 1:
        winner["state"]["settings_searched_"] = settings
    return winner


def _encode_estimator(model: Any, arrays: Arrays) -> dict[str, Any]:
    names = _NAMES if type(model) in _NAMES else {c: n for n, c in _calibration_parts().items()}
    if type(model) not in names:
        raise ValueError(
            f"A model file cannot hold a {type(model).__name__}. It holds SVMs, with scaling, PCA "
            "or univariate feature selection before them and a threshold or calibration after "
            "them. Use joblib for other models."
        )
    parameters = {name: getattr(model, name) for name in inspect.signature(type(model)).parameters}
    state = {name: value for name, value in vars(model).items() if _is_state(name)}
    if isinstance(model, Pipeline):
        parameters = {"steps": model.steps}
    elif isinstance(model, AutoSVC):
        kept = [name for name in _STATE_OF_THE_DEFAULT_MODEL if hasattr(model, name)]
        state = {name: getattr(model, name) for name in kept}
        # A splitter and a scorer are code. Without them, a clone takes the defaults.
        if not isinstance(model.cv, int | np.integer):
            del parameters["cv"]
        if callable(model.scoring):
            del parameters["scoring"]
    elif isinstance(model, _WRAPPERS):
        _check_scores_survive(model)
        del parameters["estimator"]  # The fitted copy has its settings.
        if not isinstance(parameters.get("cv", 0), int | np.integer):
            del parameters["cv"]  # Predicting needs no splitter.
    elif is_libsvm(model):
        if model.break_ties and len(model.classes_) > 2:
            raise ValueError(
                "A model file cannot hold scikit-learn's break_ties=True. Turn it off."
            )
        state.setdefault("tie_order_", np.arange(len(model.classes_)))
        state |= {"n_support_": model.n_support_, "gamma_": fitted_gamma(model)}
        parameters.pop("probability", None)  # The calibration is not kept.
    return {
        "class": names[type(model)],
        "parameters": {name: encode(value, arrays) for name, value in parameters.items()},
        "state": {name: encode(value, arrays) for name, value in state.items()},
    }


def _check_scores_survive(wrapper: Any) -> None:
    """A loaded scikit-learn SVM has no probabilities, and a score for each pair of classes."""
    if not any(is_libsvm(part) for part in fitted_parts(wrapper)):
        return
    if len(wrapper.classes_) > 2:
        raise ValueError(
            "A model file cannot hold a calibration of scikit-learn's SVM on more than two "
            "classes. Use svmbounds.SVC or svmbounds.NuSVC in its place."
        )
    if getattr(wrapper, "response_method", "decision_function") != "decision_function":
        inner = final_classifier(unwrapped(wrapper.estimator_))
        if is_libsvm(inner) and hasattr(inner, "predict_proba"):
            raise ValueError(
                "A model file cannot hold a threshold on the probabilities of scikit-learn's SVM. "
                "Take them from CalibratedClassifierCV, not from probability=True."
            )


def _decode_estimator(
    cls: Any, given: dict[str, Any], state: dict[str, Any], arrays: Arrays
) -> Any:
    # A later scikit-learn may have dropped a parameter.
    known = inspect.signature(cls).parameters
    parameters = {name: decode(value, arrays) for name, value in given.items() if name in known}
    model = cls(None, **parameters) if cls in _WRAPPERS else cls(**parameters)
    for name, value in state.items():
        if not _is_state(name):
            raise ValueError(f"{name!r} is not a fitted attribute")
        setattr(model, name, decode(value, arrays))
    if cls in _WRAPPERS:
        folds = getattr(model, "calibrated_classifiers_", None)
        model.estimator = clone(folds[0].estimator if folds else model.estimator_)
    # Copying makes an isotonic regression build its interpolating function.
    return copy.copy(model) if cls is IsotonicRegression else model


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_") and name not in _NOT_STATE
