"""What a pipeline's steps took from the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import decomposition, preprocessing
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags

from svmbounds.svm.matrices import take_rows

from .training_data import as_matrix, nearly_equal

_AFFINE = (
    SelectorMixin,
    decomposition.PCA,
    decomposition.TruncatedSVD,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.StandardScaler,
)


@dataclass(frozen=True)
class Preprocessing:
    """The names of the steps that learned from the rows, and what a linear SVM after them spans.

    `linear_features` is the width of the last fixed space in which such an SVM is still a
    hyperplane. It is None if there is no such space. `always_learns` says that some step would
    have learned from any rows, and not just from these because of a gap or a text in them.
    """

    learned: tuple[str, ...]
    linear_features: int | None
    always_learns: bool = False


def review_steps(steps: tuple[Any, ...], X: Any) -> Preprocessing:
    """Follow the rows through fitted steps. A step that we do not know counts as learned."""
    learned: list[str] = []
    affine = True
    features = X.shape[-1]
    always = False
    for place, step in enumerate(steps):
        if not hasattr(step, "transform"):  # It resamples the rows, and only in training.
            learned.append(type(step).__name__)
            always = True
            continue
        result = step.transform(X) if _needs_the_rows(steps[place:], bool(learned)) else X
        if not _is_fixed(step, X, result):
            # Only our own steps have this attribute, and their class names mean little to a user.
            ours = hasattr(step, "learned_from_rows_")
            learned.append("the scaling or encoding" if ours else type(step).__name__)
            always |= not ours or bool(getattr(step, "scale", True))
        if learned:
            affine &= _is_affine(step)
        else:
            features = np.shape(result)[-1]
        X = result
    return Preprocessing(tuple(learned), features if affine else None, always)


def _needs_the_rows(steps_left: tuple[Any, ...], has_learned: bool) -> bool:
    """Our own steps say what they learn, and after any has, the rows' width no longer matters."""
    if not all(hasattr(step, "learned_from_rows_") for step in steps_left):
        return True
    return not (has_learned or steps_left[0].learned_from_rows_)


def _is_fixed(step: Any, X: Any, result: Any) -> bool:
    if hasattr(step, "learned_from_rows_"):
        return not step.learned_from_rows_
    if isinstance(step, preprocessing.PolynomialFeatures):
        return True
    if isinstance(step, preprocessing.OneHotEncoder):
        counts_rows = step.min_frequency is not None or step.max_categories is not None
        return not isinstance(step.categories, str) and not counts_rows
    if not hasattr(step, "__sklearn_tags__") or get_tags(step).requires_fit:
        return False
    # A function without state can still use the other rows, as X - X.mean(axis=0) does.
    halves = (np.arange(start, np.shape(result)[0], 2) for start in (0, 1))
    try:
        return all(
            nearly_equal(
                as_matrix(step.transform(take_rows(X, half))),
                as_matrix(take_rows(result, half)),
            )
            for half in halves
        )
    except ValueError:
        return False


def _is_affine(step: Any) -> bool:
    if hasattr(step, "affine_"):
        return bool(step.affine_)
    return isinstance(step, _AFFINE) and not getattr(step, "clip", False)
