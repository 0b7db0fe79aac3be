"""Training a copy of a model on part of the rows."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from svmbounds._core.arrays import Indices
from svmbounds.certification.sample import Sample
from svmbounds.svm.auto import AutoSVC
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.introspection import (
    estimators_in,
    has_its_record,
    is_search,
    last_step,
    settings_named,
    with_last_step,
    without_searches,
)
from svmbounds.svm.prepare import Preparer
from svmbounds.svm.search import GridEdgeWarning
from svmbounds.svm.selection import FeatureSelector
from svmbounds.svm.threads import thread_count


def check_refittable(model: Any, *, one_class: bool = False) -> None:
    """Refuse what cannot be trained again on part of the rows."""
    if one_class:
        if not hasattr(model, "predict"):
            raise ValueError(f"{model!r} cannot answer new rows. If it can, set novelty=True.")
    elif isinstance(model, type) or not hasattr(model, "get_params") or not is_classifier(model):
        raise ValueError(
            f"model must be a scikit-learn classifier, such as svmbounds.NuSVC(), not {model!r}."
        )
    if any(isinstance(part, FrozenEstimator) for part in estimators_in(model)):
        raise ValueError(
            "A FrozenEstimator ignores refits, so it could be tested on its own training rows. "
            "Pass the estimator inside it; or, if it was fitted on other rows, apply it to X first."
        )
    if getattr(last_step(model), "refit", True) is False:
        raise ValueError("A search with refit=False trains no model. Set refit=True.")
    if any(isinstance(splitter, Iterator) for splitter in splitters_of(model)):
        raise ValueError(
            "The model's cv is a generator, which serves only one fit. Give the splitter itself, "
            "as in cv=KFold(5) and not cv=KFold(5).split(X), and pass any groups to this call."
        )


def splitters_of(model: Any) -> list[Any]:
    """Give the `cv` of a model and of everything inside it, where one is set."""
    return [cv for cv in settings_named(model, "cv") if cv is not None]


def splits_groups(splitter: Any) -> bool:
    return "Group" in type(splitter).__name__


def ends_in_a_search(model: Any) -> bool:
    return is_search(last_step(model))


def is_default_model(model: Any) -> bool:
    return isinstance(last_step(model), AutoSVC)


def has_lost_its_search(model: Any) -> bool:
    """Whether it ends in a loaded search, which has no record to measure its optimism from."""
    return ends_in_a_search(model) and is_fitted(model) and not has_its_record(last_step(model))


def model_for_folds(model: Any, *, nested: bool = False) -> Any:
    """Give what each fold refits: a search's winner or, if `nested`, the whole model."""
    return model if nested else without_searches(model)


def seconds_of_the_winner(model: Any) -> float | None:
    """Give the time that a fitted search took to train its winner, if it says."""
    return getattr(last_step(model), "refit_time_", None)


def threads_of(model: Any) -> int:
    return thread_count(getattr(last_step(model), "n_jobs", None))


def fixed_nu(model: Any) -> float | None:
    """Give the ν of our plain ν-SVM, unless the model adapts ν to its rows or has none."""
    svm = last_step(model)
    if type(svm) is not NuSVC or isinstance(svm.nu, str):
        return None
    return float(svm.nu)


def with_settings(model: Any, **settings: Any) -> Any:
    """Give a model whose last step is unfitted, and has other `settings`."""
    return with_last_step(model, clone(last_step(model)).set_params(**settings))


@contextlib.contextmanager
def quiet_searches() -> Iterator[None]:
    """Silence advice on the grid from refits, where a user could do nothing about it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GridEdgeWarning)
        yield


def is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def fit_clone(model: Any, sample: Sample) -> Any:
    """Train a copy of `model`, passing it the sample's weights, and its groups if it searches."""
    metadata: dict[str, Any] = {}
    if sample.weights is not None:
        metadata["sample_weight"] = sample.weights
    last = last_step(model)
    takes_groups = splits_groups(getattr(last, "cv", None))
    if sample.groups is not None and (takes_groups or has_fit_parameter(last, "groups")):
        metadata["groups"] = sample.groups
    if not metadata or _routes(last, set(metadata)):
        return _knowing_every_label(clone(model).fit(sample.X, sample.y, **metadata), sample)
    keywords = {
        _path_to_fit(model, into_searches=name == "sample_weight") + name: values
        for name, values in metadata.items()
    }
    if sample.weights is not None:
        keywords |= {f"{path}sample_weight": sample.weights for path in _paths_to_our_steps(model)}
    with config_context(enable_metadata_routing=False):
        return _knowing_every_label(clone(model).fit(sample.X, sample.y, **keywords), sample)


def _knowing_every_label(model: Any, sample: Sample) -> Any:
    """Refuse a semi-supervised model, whose unlabelled rows would all count as mistakes."""
    trained_on = sample.y if sample.weights is None else sample.y[sample.weights > 0]
    if -1 not in list(getattr(model, "classes_", [-1])) and (trained_on == -1).any():
        raise ValueError(
            "The model takes the label -1 to mean that a row has none, and such rows cannot be "
            "tested. Give only labelled rows."
        )
    return model


def _routes(model: Any, names: set[str]) -> bool:
    """Whether metadata routing is on, and the model has asked for `names`."""
    if not get_config()["enable_metadata_routing"]:
        return False
    return bool(get_routing_for_object(model).consumes("fit", names) == names)


def _path_to_fit(model: Any, *, into_searches: bool) -> str:
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{_path_to_fit(last, into_searches=into_searches)}"
    if into_searches and is_search(model) and hasattr(model, "estimator"):
        return _path_to_fit(model.estimator, into_searches=True)
    return ""


def _paths_to_our_steps(model: Any) -> Iterator[str]:
    """Our own preprocessing counts weights. Whether other steps should is up to their user."""
    if isinstance(model, Preparer | FeatureSelector):
        yield ""
    elif isinstance(model, Pipeline):
        for name, step in model.steps:
            yield from (f"{name}__{path}" for path in _paths_to_our_steps(step))


def takes_kernel_matrix(model: Any) -> bool:
    return bool(get_tags(model).input_tags.pairwise)


def split(sample: Sample, held_out: NDArray[np.bool_], *, pairwise: bool) -> tuple[Sample, Sample]:
    """Give the rows to train on and the rows held out."""
    train = np.flatnonzero(~held_out)
    test = np.flatnonzero(held_out)
    columns: Indices | None = train if pairwise else None
    return sample.take(train, columns), sample.take(test, columns)


def mistakes(model: Any, sample: Sample) -> NDArray[np.bool_]:
    """Mark the rows that a fitted model misclassifies."""
    return np.asarray(np.ravel(model.predict(sample.X)) != sample.y)
