"""Checks of users' parameters, rows, labels and weights, and the form that the solver reads."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from svmbounds._core.arrays import Floats, Indices
from svmbounds.remedies import option

from .errors import SingleClassError
from .kernels.dot_product import Linear
from .kernels.facts import KERNEL_NAMES
from .matrices import Matrix, as_rows
from .solver.binary import nu_limit
from .solver.classes import Classes
from .solver.duplicates import DistinctRows, has_repeats

_ARRAY_RULES = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": False}
_FEW_CLASSES = 5
_MISSING_LABELS = "y contains NaN: some labels are missing. Drop the rows without a label."


Rule = tuple[Callable[[Any], bool], str]


def _number(value: Any) -> float:
    """The value if it is a finite number, else NaN, which fails every comparison."""
    return float(value) if isinstance(value, Real) and math.isfinite(value) else math.nan


def _whole(value: Any) -> float:
    return float(value) if isinstance(value, Integral) else math.nan


def _among(value: Any, *words: str) -> bool:
    return isinstance(value, str) and value in words


_SWITCH: Rule = (lambda value: isinstance(value, bool | np.bool_), "True or False")
_RULES: dict[str, Rule] = {
    "nu": (lambda v: _among(v, "auto") or 0 < _number(v) <= 1, "a number in (0, 1] or 'auto'"),
    "C": (lambda v: _number(v) > 0, "a finite number above 0"),
    "kernel": (
        lambda v: _among(v, *KERNEL_NAMES) or callable(v),
        f"one of {', '.join(KERNEL_NAMES)}, or a function",
    ),
    "degree": (lambda v: _whole(v) >= 0, "a whole number, 0 or more"),
    "gamma": (
        lambda v: _among(v, "scale", "auto") or _number(v) > 0,
        "a number above 0, 'scale' or 'auto'",
    ),
    "coef0": (lambda v: _number(v) == v, "a finite number"),
    "q": (lambda v: v is None or _number(v) > 0, "a number above 0, or None"),
    "tol": (lambda v: 0 < _number(v) < 1, "a share of the margin, between 0 and 1"),
    "cache_size": (lambda v: _number(v) > 0, "a number of megabytes above 0"),
    "class_weight": (
        lambda v: v is None or _among(v, "balanced") or isinstance(v, dict),
        "a dict from labels to weights, 'balanced' or None",
    ),
    "max_iter": (lambda v: _whole(v) >= -1, "a whole number of steps, or -1 for no limit"),
    "n_jobs": (lambda v: v is None or abs(_whole(v)) >= 1, "a number of threads, -1 or None"),
    "decision_function_shape": (lambda v: _among(v, "ovr", "ovo"), "'ovr' or 'ovo'"),
    "probability": (
        lambda v: not v or _among(v, "deprecated"),
        "False: for probabilities, use "
        "sklearn.calibration.CalibratedClassifierCV(model, ensemble=False)",
    ),
    "threshold": (lambda v: v is None or 0 < _number(v) < 1, "a probability between 0 and 1"),
    "scaling": (
        lambda v: v is None or _among(v, "ranks", "relevance"),
        "'ranks', 'relevance' or None",
    ),
    "scale": _SWITCH,
    "relative_nu": _SWITCH,
    "fit_intercept": _SWITCH,
    "break_ties": _SWITCH,
    "shrinking": _SWITCH,
}


def check_values(estimator: Any) -> None:
    """Raise a ValueError that names the first parameter with an impossible value."""
    for name, value in vars(estimator).items():
        if name in _RULES and not _RULES[name][0](value):
            raise ValueError(f"{name}={value!r} is not supported. It must be {_RULES[name][1]}.")


def check_parameters(estimator: Any) -> None:
    """Check an SVM's parameters, one by one and against each other."""
    check_values(estimator)
    if getattr(estimator, "break_ties", False) and estimator.decision_function_shape == "ovo":
        raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
    if estimator.q is not None and estimator.kernel == "strong-fourier" and estimator.q >= 1:
        raise ValueError(f"The strong-fourier kernel needs q below 1; got q={estimator.q}.")


def is_plain_array(X: Any) -> bool:
    """Whether to skip scikit-learn's conversions, which take longer than a small fit."""
    return type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0


def finite_rows(X: Any) -> Matrix:
    X = as_rows(X)
    values = X.data if sparse.issparse(X) else X.ravel()
    # The sum needs no temporary array, and is finite only if every term is.
    if math.isfinite(np.einsum("i->", values)) or np.isfinite(values).all():
        return X
    at = int(np.argmin(np.isfinite(values)))
    if sparse.issparse(X):
        row, column = np.searchsorted(X.indptr, at, side="right") - 1, X.indices[at]
    else:
        row, column = divmod(at, X.shape[1])
    raise ValueError(
        f"X contains {'NaN' if np.isnan(values[at]) else 'infinity'}, first in row {row}, column "
        f"{column} (counting from 0). Drop those rows or fill in the values, for example with "
        "sklearn.impute.SimpleImputer."
    )


def training_rows(estimator: Any, X: Any, y: Any) -> tuple[Matrix, Any]:
    """Check X and y, and record the features' number and names on the estimator."""
    if isinstance(y, list | tuple) and any(isinstance(v, float) and math.isnan(v) for v in y):
        raise ValueError(_MISSING_LABELS)  # Among text, NumPy would make it the label "nan".
    plain_labels = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuUO"
    if is_plain_array(X) and plain_labels and len(X) == len(y):
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
    else:
        X, y = validate_data(estimator, X, y, **_ARRAY_RULES)
    return finite_rows(X), y


def unlabelled_rows(estimator: Any, X: Any) -> Matrix:
    """Check X, and record the features' number and names on the estimator."""
    if not is_plain_array(X):
        return finite_rows(validate_data(estimator, X, **_ARRAY_RULES))
    estimator.n_features_in_ = X.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    return finite_rows(X)


def new_rows(estimator: Any, X: Any) -> Matrix:
    """Check X's shape and names against those in training. `finite_rows` checks its values."""
    named = hasattr(estimator, "feature_names_in_")
    is_plain = is_plain_array(X) or (
        sparse.issparse(X)
        and X.format == "csr"
        and X.ndim == 2
        and X.shape[0]
        and X.dtype == np.float64
    )
    if named or not is_plain or X.shape[1] != estimator.n_features_in_:
        X = validate_data(estimator, X, reset=False, **_ARRAY_RULES)
    return X


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(rows, sample_weight)
    weights = sample_weight
    plain = type(weights) is np.ndarray and weights.dtype == np.float64
    if not (plain and np.isfinite(weights).all()):
        weights = check_array(
            weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
        )
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}; give one for each of {rows} rows."
        )
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight cannot be negative, and row {weights.argmin()} has {weights.min():g}. "
            "Use 0 to leave a row out."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Give some rows of each class a weight.")
    return np.asarray(weights)


def _rescaled(weights: Floats, unit: float) -> tuple[Floats, float]:
    """Express extreme weights, which would leave float32's range, in a new unit."""
    largest = float(weights.max())
    if largest == 0 or 1e-6 <= largest <= 1e6:
        return weights, unit
    return weights / largest, unit * largest


@dataclass(frozen=True)
class Labels:
    """The classes that have any weight."""

    classes: Any
    members: list[Indices]  # for each class, its rows of positive weight
    weights: Floats  # for each row, its sample weight times its class's
    class_weights: Floats
    weight_unit: float  # the user's weight that a weight of 1 stands for

    def codes(self) -> Indices:
        """Give each row's position in `classes`, or 0 for a row without weight."""
        codes = np.zeros(len(self.weights), np.intp)
        for code, rows in enumerate(self.members):
            codes[rows] = code
        return codes

    def largest_nu(self, fit_intercept: bool = True) -> float:
        """The largest ν that is feasible for every pair of classes."""
        totals = [float(self.weights[rows].sum()) for rows in self.members]
        return float(nu_limit(min(totals), max(totals), fit_intercept))

    def merge_repeats(self, X: Floats | None) -> Classes:
        """The classes as the solver takes them. With `X=None`, all rows count as distinct."""
        if X is not None and len(self.members) > _FEW_CLASSES and not has_repeats(X):
            X = None  # One look at all the rows is quicker than one at each class.
        sides = [DistinctRows(X, rows, self.weights) for rows in self.members]
        return Classes(sides, self.classes.tolist(), self.weight_unit)


def _encode(y: Any) -> tuple[Any, Indices]:
    """The sorted classes, and each label's place among them."""
    if isinstance(y, np.ndarray) and y.dtype.kind in "biuf" and y.size:
        low, high = y.min(), y.max()  # Two classes need no sorting.
        if low < high and ((is_high := y == high) | (y == low)).all():
            return np.array([low, high]), is_high.astype(np.intp)
        if y.dtype.kind == "i" and low >= 0 and high < len(y):  # Nor do small whole numbers.
            is_used = np.bincount(y) > 0
            return is_used.nonzero()[0].astype(y.dtype), (is_used.cumsum() - 1)[y]
    places, distinct = np.s_[:], y
    if isinstance(y, np.ndarray) and y.dtype == object:  # Hashing is far quicker than sorting.
        places, distinct = pd.factorize(y, use_na_sentinel=False)
    try:
        classes = np.unique(distinct)
    except TypeError:
        kinds = ", ".join(sorted({type(label).__name__ for label in y}))
        raise ValueError(
            f"The labels mix types ({kinds}), which may mean that some are missing. "
            "Drop the rows without a label, and give the rest one type."
        ) from None
    if np.any(classes != classes):  # NaN or NaT
        raise ValueError(_MISSING_LABELS)
    return classes, np.searchsorted(classes, distinct)[places]


def weigh_labels(y: Any, sample_weight: Any = None, class_weight: Any = None) -> Labels:
    classes, codes = _encode(y)
    # Two values are two classes whatever their type; more may be a regression target.
    if len(classes) > 2 and (y.dtype.kind == "f" or 2 * len(classes) > len(y)):
        check_classification_targets(y if y.dtype.kind == "f" else codes)
    weights, unit = _rescaled(checked_weights(sample_weight, len(y)), 1.0)
    totals = np.bincount(codes, weights, len(classes))
    if class_weight is None:
        factors = np.ones(len(classes))
    elif isinstance(class_weight, str):  # "balanced"
        factors = totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    else:
        factors = compute_class_weight(class_weight, classes=classes, y=y)
        if not np.all(np.isfinite(factors) & (factors >= 0)):
            raise ValueError(
                option("class_weight", python="class_weight")
                + f" must be finite and not negative; got {class_weight}."
            )
    if class_weight is not None:
        weights, unit = _rescaled(weights * factors[codes], unit)

    kept = (totals * factors).nonzero()[0]
    if len(kept) < 2:
        which = f"only one class, {classes[kept].tolist()[0]!r}" if len(kept) else "no class"
        rows = "The rows" if len(classes) < 2 else "The rows with a weight above zero"
        raise SingleClassError(
            f"{rows} hold {which}. A classifier needs rows of at least two classes: check that "
            "these are the labels, or add rows of another class."
        )
    weighed_codes = np.where(weights > 0, codes, -1)
    members = [(weighed_codes == code).nonzero()[0] for code in kept.tolist()]
    return Labels(classes[kept], members, weights, factors[kept], unit)


def scale_trouble(X: Matrix) -> str | None:
    """A sentence on how the features' sizes alone could hide a margin, if they could."""
    if sparse.issparse(X):
        X = Linear(X, balanced=False).features  # only the columns in use
    low, high = X.min(axis=0), X.max(axis=0)
    low, high = (end.toarray().ravel() if sparse.issparse(end) else end for end in (low, high))
    ranges = (high - low)[high > low]
    if len(ranges) == 0:
        return None
    if ranges.max() > 1e3 * ranges.min():
        trouble = f"The features' ranges run from {ranges.min():.2g} to {ranges.max():.2g}"
    elif ranges.max() < 1e-100:
        trouble = f"The features vary by only {ranges.max():.2g}"
    elif np.abs(low).max() > 1e3 * ranges.max() and sparse.issparse(X):
        trouble = "These sparse features share a large offset"
    else:
        return None
    return f"{trouble}, which can hide a margin: standardise them first."
