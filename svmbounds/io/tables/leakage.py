"""Warn of features that would make an error estimate meaningless."""

import math
import re
from collections.abc import Sequence
from itertools import combinations, compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from svmbounds.io.errors import argument, is_numbered, listing, location, warn
from svmbounds.io.tables.columns import BETWEEN_CELLS, Column

_MIN_ROWS = 10
_SCREENED_ROWS = 1000
_MAX_WARNINGS = 5
_FALSE_ALARM = 1e-3
_MOST_LEVELS = 12
_COMBINED_COLUMNS = 20
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|index|row|key|nr|no)\.?$|^id[\W_]|^#$)|[a-z]I[dD]$")
_UNIT_OF_STUDY = re.compile(
    r"(subj(ect)?|patient|participant|person|individual|volunteer|donor|animal|mouse|rat|speaker"
    r"|user|customer|household|family|cluster|sample|specimen|case|record|p(a?t)?(?=id))"
    r"([\W_]*(id|no|nr|num|number|code|name))*\W*",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?[^\d\s+-]{1,8}")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt):?", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b.*|\d{1,2}[ -][A-Za-z]{3,9}[ -]\d{2,4}")

# Each is followed by "leave it out with --drop".
_ROW_ID = "it looks like a row id, and the order of the rows may betray labels. If it is,"
_SORTED_ROW_ID = (
    "it looks like a row id, and it gives every label away, since the rows are sorted by class. "
    "An error measured with it is too low, so if it is an id,"
)
_GIVES_AWAY = (
    "on its own it gives the label of every row away. If it is not known before the label is,"
)


def warn_of_suspects(features: dict[str, NDArray[Any]], y: NDArray[Any], source: str) -> None:
    """Point out the columns that give the label away or look like an id."""
    if len(y) < _MIN_ROWS or not features:
        return
    classes = pd.factorize(y)[0]
    separation_is_news = _chance_of_separation(classes) * len(features) < _FALSE_ALARM
    mixed, fractional = _screen(features, classes)
    findings = {}
    for position, (name, values) in enumerate(features.items()):
        finding = _as_text(values) if values.dtype == object else None
        if finding is None and name not in fractional:
            finding = _as_id(name, values, is_first=position == 0)
        may_tell = separation_is_news and name not in mixed
        if finding in (None, _ROW_ID) and may_tell and _tells(values, classes):
            finding = _SORTED_ROW_ID if finding else _GIVES_AWAY
        if finding:
            findings[name] = finding
    together = _spelling_the_label({n: features[n] for n in features if n not in findings}, classes)
    if len(together) == 1:
        findings[together[0]] = _GIVES_AWAY
    elif together:
        warn(
            source,
            f"together, {listing(together)} give the label of every row away. If it is made of "
            f"them, leave them out with --drop {argument(','.join(together))}.",
        )
    for name, finding in list(findings.items())[:_MAX_WARNINGS]:
        warn(location(source, None, name), f"{finding} leave it out with --drop {argument(name)}.")


def warn_of_totals(columns: Sequence[Column]) -> None:
    """A spreadsheet's row of totals would be trained on as one more case."""
    source, line = columns[0].source, int(columns[0].lines[-1])
    if any(_TOTAL.fullmatch(c.raw[-99:].split(BETWEEN_CELLS)[-1].strip()) for c in columns):
        warn(
            location(source, line),
            f"if this is a row of totals, leave it out with --skip-line {line}.",
        )


def _screen(
    features: dict[str, NDArray[Any]], classes: NDArray[np.intp]
) -> tuple[set[str], set[str]]:
    """Find from a few rows the columns that mix the classes, and those with fractions."""
    names = [name for name, values in features.items() if values.dtype != object]
    rows = np.linspace(0, len(classes) - 1, min(len(classes), 50 + 2 * classes.max())).astype(int)
    sample = np.array([features[name][rows] for name in names]).reshape(len(names), len(rows))
    mixes_classes = (np.diff(classes[rows][sample.argsort()]) != 0).sum(axis=1) > classes.max()
    return set(compress(names, mixes_classes)), set(compress(names, (sample % 1 > 0).any(axis=1)))


def _as_text(values: NDArray[Any]) -> str | None:
    distinct = [value for value in dict.fromkeys(values.tolist()) if value is not None]
    if len(distinct) > 5 and all(_DATE.fullmatch(value) for value in distinct[:100]):
        return "it holds dates, and each is taken as a category. Turn them into numbers, or"
    if len(distinct) > 5 and all(_WITH_UNIT.fullmatch(value) for value in distinct[:100]):
        return "its numbers carry a unit, so each is taken as a category. Remove the unit, or"
    if len(distinct) > max(_MIN_ROWS - 1, len(values) / 2):
        return (
            f"with {len(distinct):,} different texts in {len(values):,} rows it looks like a row "
            "id or free text, from which nothing can be learnt. If it is,"
        )
    return None


def _as_id(name: str, values: NDArray[Any], *, is_first: bool) -> str | None:
    is_text, first = values.dtype == object, values[:_SCREENED_ROWS]
    if not is_text and (first % 1 > 0).any():
        return None
    is_unit = bool(_UNIT_OF_STUDY.fullmatch(name))
    is_named_so = is_unit or bool(_ID_NAME.search(name))
    if not (is_named_so or is_first or len(pd.unique(first)) == len(first)):
        return None
    rows, distinct = len(values), len(pd.unique(values))
    # Files without a header often start with a sample number: long, and seldom repeated.
    if is_first and is_numbered(name) and not is_text:
        is_named_so = distinct > 0.7 * rows and bool((values >= 10_000).all())
    if distinct == rows and not is_text:
        if is_named_so or np.ptp(values) < 1.2 * rows or (np.diff(values) > 0).all():
            return _ROW_ID
        return None
    # Repeated measurements come subject by subject, with the subjects numbered in turn.
    is_in_blocks = is_first and (values[1:] != values[:-1]).sum() + 1 == distinct >= 2 * _MIN_ROWS
    is_numbering = is_in_blocks and (is_text or (values[0] <= 1 and np.ptp(values) < 2 * distinct))
    if (is_named_so or is_numbering) and distinct >= (5 if is_unit else _MIN_ROWS):
        return (
            "it looks like an id, and rows that share one are not independent. If they belong "
            f"together, pass --groups {argument(name)}, or"
        )
    return None


def _tells(values: NDArray[Any], classes: NDArray[np.intp]) -> bool:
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


def _spelling_the_label(
    features: dict[str, NDArray[Any]], classes: NDArray[np.intp]
) -> tuple[str, ...]:
    """Up to three columns of few values, each of whose combinations has a single class."""
    few = (n for n, one in features.items() if len(set(one[:30].tolist())) < 2 * _MOST_LEVELS)
    codes = {name: pd.factorize(features[name], use_na_sentinel=False)[0] for name in few}
    codes = {name: one for name, one in codes.items() if 0 < one.max() < _MOST_LEVELS}
    # In a wide table, only those are tried that tell most alone.
    names = sorted(codes, key=lambda name: -_purity(codes[name], classes))[:_COMBINED_COLUMNS]
    shares = np.bincount(classes) / len(classes)

    def cells(together: Sequence[str], rows: int | None = None) -> Any:
        return sum(codes[name][:rows] * _MOST_LEVELS**i for i, name in enumerate(together))

    for together in (some for size in (1, 2, 3) for some in combinations(names, size)):
        if all(_purity(cells(together, n), classes[:n]) == 1 for n in (_SCREENED_ROWS, None)):
            sizes = np.unique(cells(together), return_counts=True)[1]
            chance = (shares ** sizes[:, None]).sum(axis=1).prod()  # Were the labels noise.
            if chance * math.comb(len(codes), len(together)) < _FALSE_ALARM:
                return tuple(name for name in codes if name in together)
    return ()


def _purity(cells: NDArray[np.intp], classes: NDArray[np.intp]) -> float:
    """The chance that a row has the class of one drawn from its cell."""
    pairs, counts = np.unique(classes * _MOST_LEVELS**3 + cells, return_counts=True)
    return float((counts**2 / np.bincount(cells)[pairs % _MOST_LEVELS**3]).sum() / len(cells))


def _chance_of_separation(classes: NDArray[np.intp]) -> float:
    """The probability that a column of noise sorts the rows class by class."""
    sizes = np.bincount(classes)
    orders = gammaln(len(sizes) + 1) + gammaln(sizes + 1).sum() - gammaln(len(classes) + 1)
    return float(np.exp(orders))
