"""Read a column of times as values that sort from the earliest to the latest."""

import re
from contextlib import suppress
from itertools import product
from typing import Any

import pandas as pd

from svmbounds.io.cells import is_missing
from svmbounds.io.errors import DataError, listing, location, quoted
from svmbounds.io.tables.columns import Column

_DAYS = (
    *("%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y", "%y %m %d", "%m %Y", "%Y %m"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%b %Y", "%B %Y"),
)
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_COUNTER = re.compile(r"\d+|\b[A-Z]\b")


def read_times(column: Column) -> Any:
    """Numbers, dates, or ordered categories such as "week 7". Some may be missing."""
    if column.holds_numbers():
        return column.numbers()
    texts = pd.Series(
        [None if is_missing(value) else value for value in column.values], dtype=object
    )
    readings = _as_dates(texts)
    for other in readings[1:]:
        if (differs := texts.notna() & (other != readings[0])).any():
            row = differs.idxmax()
            raise DataError(
                f"{column.location_of(texts[row])}: {quoted(texts[row])} may be "
                f"{readings[0][row].date()} or {other[row].date()}. Write the dates in that form."
            )
    if readings:
        return readings[0].dt.tz_localize(None).to_numpy()[column.codes]
    return pd.Categorical(texts, _in_order(texts.dropna(), column), ordered=True)[column.codes]


def _as_dates(texts: pd.Series) -> list[pd.Series]:
    """The dates by each form that all the texts have."""
    with suppress(ValueError):
        return [pd.to_datetime(texts, format="ISO8601", utc=True)]
    spaced, readings = texts.str.replace(r"[-/., ]+", " ", regex=True), []
    for day, clock in product(_DAYS, _CLOCKS):
        with suppress(ValueError):
            readings.append(pd.to_datetime(spaced, format=day + clock))
    return readings


def _in_order(known: pd.Series, column: Column) -> list[str]:
    """Sort texts that differ in one number or letter, or in a year and what follows."""
    forms = known.str.replace(_COUNTER, "#", regex=True).drop_duplicates()
    counters = pd.DataFrame(known.str.findall(_COUNTER).tolist()).fillna("")
    varying = counters.loc[:, counters.nunique() > 1]
    is_ordered = varying.shape[1] < 2 or varying.iloc[:, 0].str.len().eq(4).all()
    if len(forms) > 1 or not is_ordered:
        examples = known[forms.index] if len(forms) > 1 else known
        raise DataError(
            f"{location(column.source, None, column.name)}: {listing(examples.tolist(), 3)} have "
            "no sure order in time. Write numbers, dates as 2024-01-31, or texts as 'week 7'."
        )
    return sorted(known, key=lambda text: [part.zfill(20) for part in _COUNTER.findall(text)])
