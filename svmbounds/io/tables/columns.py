"""Decide whether a column holds numbers or text, and read it as that."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from typing import Self

import numpy as np
from numpy.typing import NDArray

from svmbounds._core.arrays import Floats
from svmbounds.io import cells
from svmbounds.io.errors import DataError, argument, listing, location, quoted, warn
from svmbounds.io.options import ReadOptions

BETWEEN_CELLS = "\r"  # No cell holds one, since every line end has become a line feed.

_TRUTH = {"false": 0.0, "true": 1.0}
_INFINITY = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_USUAL_MISSING = dict.fromkeys(["NaN", "nan", "NA", "N/A", "null", "NULL", "?", ""], "nan")
_PLAIN = {mark: re.compile(rf"[-+0-9eE{mark}\r]*+") for mark in ".,"}


@dataclass
class Column:
    """One column of a file, with what it takes to point at a cell of it."""

    name: str
    text: str | Callable[[], str]
    """The cells, joined by `BETWEEN_CELLS`, since a list would take many times the memory. Those
    of a sparse table are joined only on demand."""
    lines: NDArray[np.int64]
    source: str
    options: ReadOptions
    decimal: str | None = None
    """The file's decimal mark, if the user gave it or the file proves it."""
    customary_decimal: str = "."
    is_new_data: bool = False
    """Whether this is new data for a trained model, which has fixed the column's type."""

    @property
    def raw(self) -> str:
        return self.text if isinstance(self.text, str) else self.text()

    def in_order(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self, text=BETWEEN_CELLS.join(self.spellings()[rows]), lines=self.lines[rows]
        )

    @cached_property
    def _factorized(self) -> tuple[NDArray[np.intp], list[str]]:
        texts = self.raw.split(BETWEEN_CELLS)
        missing = dict.fromkeys(map(cells.tidy, self.options.missing_value), "")
        values: dict[str, int] = {}
        tidied = {text: cells.tidy(text) for text in dict.fromkeys(texts)}
        code_of = {
            text: values.setdefault(missing.get(tidy, tidy), len(values))
            for text, tidy in tidied.items()
        }
        return np.fromiter(map(code_of.__getitem__, texts), np.intp), list(values)

    @property
    def codes(self) -> NDArray[np.intp]:
        """For each row, its index into `values`."""
        return self._factorized[0]

    @property
    def values(self) -> list[str]:
        """The distinct tidy cells, in order of first appearance."""
        return self._factorized[1]

    def by_row(self, meanings: Sequence[object]) -> NDArray[np.object_]:
        """Give each row the meaning of its entry in `values`."""
        return np.array(meanings, dtype=object)[self.codes]

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.values))

    def line_of(self, value: str) -> int:
        """The first line that holds `value`."""
        return int(self.lines[np.argmax(self.codes == self.values.index(value))])

    def location_of(self, value: str) -> str:
        return location(self.source, self.line_of(value), self.name)

    def is_empty(self) -> bool:
        if self._plain_numbers is not None:
            return bool(np.isnan(self._plain_numbers[0]) and np.isnan(self._plain_numbers).all())
        return self.values == [""]

    def holds_numbers(self) -> bool:
        """Whether most cells are numbers. The rest are then mistakes, and not categories."""
        if self._plain_numbers is not None or self._holds_truth_values():
            return True
        numbers = np.array([cells.is_number(value) for value in self.values])
        words = ~numbers & ~np.array([cells.is_missing(value) for value in self.values])
        if self.counts[numbers].sum() > self.counts[words].sum():
            return True
        # Measurements among many copies of one word, such as "not detected".
        return bool(numbers.sum() > 10 * words.sum())

    def numbers(self) -> Floats:
        """The column as floats, with NaN for a missing value."""
        numbers = self._plain_numbers
        if numbers is None:
            numbers = self._spelled_numbers()[self.codes]
        codes = [cells.number(word, ".") for word in self.options.missing_value]
        if codes := [code for code in codes if code is not None]:
            return np.where(np.isin(numbers, np.array(codes)), np.nan, numbers)
        return numbers

    def texts(self) -> NDArray[np.object_]:
        """The column as strings, with None for an empty cell."""
        values = self.values
        if self.options.case == "merge":
            values = [cells.loose(value) or value for value in values]
        if self.options.case == "error" and (variants := self.variants()):
            warn(
                self.location_of(variants[1]),
                f"{quoted(variants[1])} and {quoted(variants[0])} are taken as different "
                "categories. If they are one, pass --case merge.",
            )
        return self.by_row([value or None for value in values])

    def texts_among(self, categories: Sequence[str]) -> NDArray[np.object_]:
        """As `texts`, for new data: spelled as the model's `categories` are, where they can be."""
        matched, unseen, advice = [], [], ""
        found = cells.find_classes(self.values, categories)
        for value, alike in zip(self.values, found, strict=True):
            # pandas and others write the code 1 as 1.0 in a column with a missing value.
            same = alike is not None and cells.identifier(alike) == cells.identifier(value)
            same |= alike is not None and self.options.case == "merge"
            matched.append((alike if same else value) if value else None)
            if value and not same:
                unseen.append(value)
                if alike is not None and not advice:
                    advice = f" If {quoted(value)} is {quoted(alike)}, pass --case merge."
        if unseen:
            rows = self.counts[np.isin(self.values, unseen)].sum()
            warn(
                self.location_of(unseen[0]),
                f"the model has not seen {listing(unseen, limit=3)}, and takes it as none of its "
                f"categories ({rows:,} of {len(self.lines):,} rows).{advice}",
            )
        return self.by_row(matched)

    def identifiers(
        self, *, merge_case: bool, missing: str = "", pattern: str | None = None
    ) -> NDArray[np.object_]:
        """The tidy cells, with one spelling for each whole number, so that two files agree."""
        parts = (
            self._part(value, pattern) if pattern and value else value for value in self.values
        )
        names = [cells.identifier(part) or missing for part in parts]
        if merge_case:
            names = [cells.loose(name) or name for name in names]
        return self.by_row(names)

    def spellings(self) -> NDArray[np.object_]:
        """The tidy cells, as they are."""
        return self.by_row(self.values)

    def variants(self) -> tuple[str, str] | None:
        """Two values that differ only in case or the like, the commoner first."""
        merged = self.merged_values()
        return next(((a, b) for a, b in zip(merged, self.values, strict=True) if a != b), None)

    def merged_values(self) -> list[str]:
        """`values`, each in the commonest spelling among its variants."""
        keys = [cells.loose(value) or value for value in self.values]
        commonest: dict[str, str] = {}
        for index in np.argsort(-self.counts, kind="stable"):
            commonest.setdefault(keys[index], self.values[index])
        return [commonest[key] for key in keys]

    def _part(self, value: str, pattern: str) -> str:
        match = re.search(pattern, value)
        if part := match and match[min(1, match.re.groups)]:
            return part
        raise DataError(
            f"{self.location_of(value)}: --group-pattern {argument(pattern)} finds no group in "
            f"{quoted(value)}. Correct one of the two."
        )

    @cached_property
    def _plain_numbers(self) -> Floats | None:
        """A short cut for the usual column, in which every cell is an unadorned number."""
        plain, text = _PLAIN[self.decimal or self.customary_decimal], self.raw
        if not plain.fullmatch(text) or "\r\r" in f"\r{text}\r":
            texts = [cell.strip() for cell in text.split(BETWEEN_CELLS)]
            if not plain.fullmatch("".join(filterfalse(_USUAL_MISSING.__contains__, texts))):
                return None
            text = BETWEEN_CELLS.join(map(_USUAL_MISSING.get, texts, texts))
        try:
            # Some versions of NumPy stop at a malformed cell with a warning: the last 0 shows it.
            numbers = np.fromstring(text.replace(",", ".").replace("\r", ";") + ";0", sep=";")
        except (ValueError, DeprecationWarning):
            return None
        is_whole = len(numbers) == len(self.lines) + 1 and not np.isinf(numbers).any()
        return numbers[:-1] if is_whole else None

    def _holds_truth_values(self) -> bool:
        words = {value.lower() for value in self.values if not cells.is_missing(value)}
        return bool(words) and words <= _TRUTH.keys()

    def _spelled_numbers(self) -> Floats:
        if self._holds_truth_values():
            return np.array([_TRUTH.get(value.lower(), np.nan) for value in self.values])
        readings = {
            mark: [np.nan if cells.is_missing(v) else cells.number(v, mark) for v in self.values]
            for mark in ".,"
        }
        reading = readings[self._decimal_mark(readings)]
        first_currency = next(filter(None, map(cells.currency, self.values)), None)
        for value, number in zip(self.values, reading, strict=True):
            if number is None or np.isinf(number):
                raise self._stray(value, reading)
            if cells.currency(value) not in (None, first_currency):
                raise DataError(
                    f"{self.location_of(value)}: {quoted(value)} is in another currency than the "
                    f"amounts in {first_currency} above it. Convert them to one."
                )
        return np.array(reading, dtype=np.float64)

    def _decimal_mark(self, readings: dict[str, list[float | None]]) -> str:
        failures = {mark: reading.count(None) for mark, reading in readings.items()}
        if failures["."] != failures[","]:
            return min(failures, key=failures.__getitem__)
        if self.decimal:
            return self.decimal
        unusual = "." if self.customary_decimal == "," else ","
        for value, by_point, by_comma in zip(self.values, *readings.values(), strict=True):
            if unusual in value and by_point and by_comma and abs(by_point - by_comma) > 0:
                raise DataError(
                    f"{self.location_of(value)}: {quoted(value)} may be {by_point:g} or "
                    f"{by_comma:g}. Say which mark starts the decimals: --decimal . or --decimal ,"
                )
        return self.customary_decimal

    def _stray(self, value: str, reading: list[float | None]) -> DataError:
        if cells.is_number(value) and not np.isinf(cells.number(value, ".") or 0.0):
            fault = "has another decimal mark than the rest of its column"
        elif cells.is_number(value) or _INFINITY.fullmatch(value):
            fault = "is not a finite number"
        else:
            fault = "is not a number, but the column holds numbers"
        line = self.line_of(value)
        rows = self.counts[[number is None or np.isinf(number) for number in reading]].sum()
        remedies = f"Correct it, or leave the row out with --skip-line {line}"
        if rows > 1:
            remedies = f"Correct the {rows:,} such cells"
        remedies += f", or mark the value as missing with --missing-value {argument(value)}"
        if not self.is_new_data:
            remedies += f". If the column is text, pass --categorical {argument(self.name)}"
        if line == self.lines[0] == 1:
            remedies += f". If the line holds the column names, pass --header {line}"
        return DataError(f"{self.location_of(value)}: {quoted(value)} {fault}. {remedies}.")
