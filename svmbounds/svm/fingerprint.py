"""Tell one fitted model from another, also after it was saved and loaded."""

import hashlib
from typing import Any

import numpy as np
from scipy import sparse

from .introspection import fitted_parts

# What can change a model's answers, besides its fitted real numbers and its threshold. They are
# listed by name so that a parameter which a later scikit-learn adds leaves the fingerprint alone.
_CHOICES = (
    *("kernel", "degree", "coef0", "break_ties", "pos_label", "response_method", "method"),
    *("coverage", "ranks", "k", "percentile", "norm", "whiten", "clip", "feature_range"),
    *("with_mean", "with_std", "with_centering", "with_scaling"),
    *("classes_", "n_support_", "support_", "serials_", "columns_"),
    *("feature_names_in_", "text_columns_", "categories_"),
)


def fingerprint(model: Any) -> str:
    """Digest all that decides a model's answers: first its numbers, and then its choices."""
    numbers = hashlib.sha256(repr(np.asarray(getattr(model, "classes_", ())).tolist()).encode())
    choices = hashlib.sha256()
    for part in fitted_parts(model):
        for name, value in sorted(vars(part).items()):
            if name == "threshold":  # A setting that changes predictions without a new fit.
                numbers.update(str(value).encode())
            elif name.endswith("_") and not name.startswith("_"):
                numbers.update(_real_numbers(value))
        for name in _CHOICES:
            if (value := getattr(part, name, None)) is not None:
                choices.update(repr((name, _plain(value))).encode())
    return numbers.hexdigest()[:32] + choices.hexdigest()[:16]


def has_fingerprint(model: Any, stored: str) -> bool:
    """Files before format 4 hold only the first part of a fingerprint."""
    return fingerprint(model).startswith(stored)


def _real_numbers(value: Any) -> Any:
    """Give its bytes, without a copy if they are in order already."""
    if sparse.issparse(value):
        value = np.sort(value.tocsr().data)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return np.ascontiguousarray(value, "<f8")
    return repr(float(value)).encode() if isinstance(value, float | np.floating) else b""


def _plain(value: Any) -> Any:
    """Give a value whose `repr` is the same in every process."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float) else type(value).__name__
