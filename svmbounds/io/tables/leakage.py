"""Warn of features that give the label away, which would make an error estimate meaningless."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations, compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from svmbounds.ids import FEWEST_ROWS
from svmbounds.io.errors import listing, location, warn
from svmbounds.remedies import option, remedy

Codes = NDArray[np.intp]

_SCREENED_ROWS = 1000
_FIRST_ROWS = 30
_MOST_WARNINGS = 5
_FALSE_ALARM = 1e-3
_MOST_LEVELS = 12
_COMBINED_COLUMNS = 20


def warn_of_leaks(features: Mapping[str, NDArray[Any]], y: NDArray[Any], source: str) -> None:
    """Point out the columns that tell every row's label, alone or up to three together."""
    if len(y) < FEWEST_ROWS or not features:
        return
    classes = pd.factorize(y)[0]
    alone = []
    if _chance_of_separation(classes) * len(features) < _FALSE_ALARM:
        mixed = _mixing_the_classes(features, classes)
        candidates = (name for name in features if name not in mixed)
        alone = [name for name in candidates if tells_the_label(features[name], classes)]
    others = {name: values for name, values in features.items() if name not in alone}
    together = _spelling_the_label(others, classes)
    if len(together) == 1:
        alone += together
    elif together:
        warn(
            source,
            f"together, {listing(together)} give the label of every row away."
            + remedy("if it is made of them, leave them out with " + option("drop", together)),
        )
    for name in alone[:_MOST_WARNINGS]:
        leave_out = "if it is not known before the label is, leave it out with "
        warn(
            location(source, None, name),
            "on its own it gives the label of every row away."
            + remedy(leave_out + option("drop", name)),
        )


def tells_the_label(values: NDArray[Any], classes: Codes) -> bool:
    """Whether each category, or each stretch of values, belongs to one class alone."""
    is_text = values.dtype == object
    keys = pd.factorize(values)[0] if is_text else np.nan_to_num(values, nan=np.inf)
    order = np.argsort(keys, kind="stable")
    class_changes = np.diff(classes[order]) != 0
    value_changes = keys[order][1:] != keys[order][:-1]
    if (class_changes & ~value_changes).any():
        return False
    if is_text:
        return bool(5 * (value_changes.sum() + 1) <= len(values))
    return bool(class_changes.sum() < len(np.unique(classes)))


def _mixing_the_classes(features: Mapping[str, NDArray[Any]], classes: Codes) -> set[str]:
    """Find from a few rows the numeric columns that cannot separate the classes."""
    names = [name for name, values in features.items() if values.dtype != object]
    count = min(len(classes), 50 + 2 * classes.max())
    rows = np.linspace(0, len(classes) - 1, count).astype(int)
    sample = np.array([features[name][rows] for name in names]).reshape(len(names), count)
    class_changes = (np.diff(classes[rows][sample.argsort()]) != 0).sum(axis=1)
    return set(compress(names, class_changes > classes.max()))


def _spelling_the_label(features: Mapping[str, NDArray[Any]], classes: Codes) -> list[str]:
    """Find up to three columns of few values, each of whose combinations has a single class."""
    levels = {}
    for name in _with_few_values_at_first(features):
        codes = pd.factorize(features[name], use_na_sentinel=False)[0]
        if 0 < codes.max() < _MOST_LEVELS:
            levels[name] = codes
    # In a wide table, only those are tried that tell most alone.
    names = sorted(levels, key=lambda name: -_purity(levels[name], classes))[:_COMBINED_COLUMNS]
    shares = np.bincount(classes) / len(classes)

    def cells(together: Sequence[str], rows: int | None = None) -> Any:
        return sum(levels[name][:rows] * _MOST_LEVELS**i for i, name in enumerate(together))

    for size in (1, 2, 3):
        for together in combinations(names, size):
            if _purity(cells(together, _SCREENED_ROWS), classes[:_SCREENED_ROWS]) < 1:
                continue
            if _purity(cells(together), classes) < 1:
                continue
            sizes = np.unique(cells(together), return_counts=True)[1]
            chance = (shares ** sizes[:, None]).sum(axis=1).prod()  # Were the labels noise.
            if chance * math.comb(len(levels), size) < _FALSE_ALARM:
                return [name for name in levels if name in together]
    return []


def _with_few_values_at_first(features: Mapping[str, NDArray[Any]]) -> list[str]:
    """Rule out the numeric columns whose first rows already hold too many values."""
    names = [name for name, values in features.items() if values.dtype != object]
    if not names:
        return list(features)
    firsts = np.sort([features[name][:_FIRST_ROWS] for name in names])
    rises = (firsts[:, 1:] > firsts[:, :-1]).sum(axis=1)
    varied = set(compress(names, rises >= _MOST_LEVELS))
    return [name for name in features if name not in varied]


def _purity(cells: Codes, classes: Codes) -> float:
    """The chance that a row has the class of one drawn from its cell."""
    pairs, counts = np.unique(classes * _MOST_LEVELS**3 + cells, return_counts=True)
    return float((counts**2 / np.bincount(cells)[pairs % _MOST_LEVELS**3]).sum() / len(cells))


def _chance_of_separation(classes: Codes) -> float:
    """The probability that a column of noise sorts the rows class by class."""
    sizes = np.bincount(classes)
    orders = gammaln(len(sizes) + 1) + gammaln(sizes + 1).sum() - gammaln(len(classes) + 1)
    return float(np.exp(orders))
