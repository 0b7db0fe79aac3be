"""The models that `certify` compares with, held to the same operating point."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    StratifiedGroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
)
from sklearn.pipeline import Pipeline

from svmbounds.bounds.arguments import check_choice
from svmbounds.svm.introspection import last_step, settings_named
from svmbounds.svm.prepare import Preparer
from svmbounds.svm.seeding import data_seed

from .measures.definitions import MEASURES
from .neyman_pearson import NeymanPearsonClassifier
from .refit import takes_kernel_matrix
from .sample import Sample

_COSTS = (0.01, 0.1, 1.0, 10.0, 100.0)
_FOLDS = 5


def check_named_baseline(baseline: str, model: Any) -> None:
    check_choice("baseline", baseline, ("logistic",))
    if takes_kernel_matrix(model):
        raise ValueError("A logistic regression needs features, and X is a kernel matrix.")


def logistic_baseline(model: Any, sample: Sample, metric: str) -> Pipeline:
    """Give a ridge logistic regression with the class weights of `model`, tuned for `metric`."""
    # No more folds than the rarest class, or the groups, can fill.
    count = int(np.clip(np.bincount(sample.codes).min() - 1, 2, _FOLDS))
    splitter = StratifiedKFold if sample.groups is None else StratifiedGroupKFold
    seed = data_seed(sample.X, sample.y)
    weights = next(filter(None, settings_named(model, "class_weight")), None)
    if weights is None and metric == "balanced-accuracy":
        weights = "balanced"
    scoring = "accuracy" if metric == "error" else MEASURES[metric].scorings[0]
    search = GridSearchCV(
        LogisticRegression(class_weight=weights, max_iter=1000),
        {"C": _COSTS},
        # By name, a score of one class is about the label 1, so the AUC stands in for it.
        scoring="roc_auc" if MEASURES[metric].of_positive else scoring,
        cv=splitter(min(count, int(sample.units.max()) + 1), shuffle=True, random_state=seed),
    )
    return Pipeline([("prepare", Preparer()), ("logistic", search)])


def at_the_operating_point_of(model: Any, baseline: Any) -> Any:
    """Let the rule that sets the model's threshold set the baseline's too, unless it has one."""
    rule = last_step(model)
    if not _sets_a_threshold(rule) or _sets_a_threshold(last_step(baseline)):
        return baseline
    return clone(rule).set_params(estimator=baseline)


def _sets_a_threshold(model: Any) -> bool:
    """A threshold on decision values means nothing to another model; one on risks does."""
    if isinstance(model, FixedThresholdClassifier):
        return model.response_method != "decision_function" and hasattr(model, "predict_proba")
    return isinstance(model, NeymanPearsonClassifier | TunedThresholdClassifierCV)
