"""A frame's columns, each of which can be read as numbers or as text and can point at a cell."""

import datetime
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmbounds.io import cells
from svmbounds.io.errors import DataError, location, quoted
from svmbounds.io.frame import Declared, Frame, Notation
from svmbounds.io.options import ReadOptions
from svmbounds.remedies import option, remedy

Texts = NDArray[np.object_]

_UNDECLARED = Declared()


@dataclass
class Column:
    """One column of a file."""

    name: str
    values: NDArray[Any]
    """Numbers, or objects among which None is missing."""
    lines: NDArray[np.int64]
    source: str
    options: ReadOptions
    declared: Declared = field(default=_UNDECLARED)
    notation: Notation | None = None
    """How numbers are written in its text. It is None if the file declares its types."""
    is_new_data: bool = False
    """Whether this is new data for a trained model, which has fixed the column's type."""

    @property
    def distinct(self) -> list[str]:
        """The different values as tidy text, in order of appearance. A missing one is ""."""
        return self._factorized[1]

    @property
    def indices(self) -> NDArray[np.intp]:
        """For each row, its index into `distinct`."""
        return self._factorized[0]

    @property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.indices, minlength=len(self.distinct))

    def by_row(self, meanings: Sequence[object]) -> Texts:
        """Give each row the meaning of its entry in `distinct`."""
        return np.array(meanings, dtype=object)[self.indices]

    def line_of(self, text: str) -> int:
        """The first line that holds `text`."""
        return int(self.lines[np.argmax(self.indices == self.distinct.index(text))])

    def location_of(self, text: str) -> str:
        return location(self.source, self.line_of(text), self.name)

    def is_empty(self) -> bool:
        # Spelling every number would take longer than reading the file.
        if self.values.dtype != object:
            first = next((value for value in self.values if not math.isnan(value)), None)
            if first is None:
                return True
            if not (self.options.missing_value and cells.spell(first.item()) in self.missing_codes):
                return False
        return self.distinct == [""]

    @property
    def is_unparsed(self) -> bool:
        """Whether the file leaves it open if the text in this column is numbers or words."""
        has_no_type = self.notation is not None and not self.declared.is_text
        return has_no_type and self.values.dtype == object and str in self.types

    @cached_property
    def types(self) -> set[type]:
        """The types of the values, if they are objects."""
        if self.values.dtype != object:
            return set()
        return set(map(type, self.values)) - {type(None)}

    @cached_property
    def typed_numbers(self) -> dict[str, float]:
        """The objects that are numbers already, by their text. A duration counts in seconds."""
        if self.types and all(issubclass(kind, datetime.timedelta) for kind in self.types):
            return {str(span): span.total_seconds() for span in set(self.values) - {None}}
        numeric = self.types & {int, float, Decimal}
        numbers = (value for value in self.values if type(value) in numeric) if numeric else ()
        return {cells.spell(number): float(number) for number in numbers}

    def holds_typed_dates(self) -> bool:
        return bool(self.types) and all(issubclass(kind, datetime.date) for kind in self.types)

    @cached_property
    def value_labels(self) -> dict[str, str]:
        """The label of each code, both as tidy text."""
        labels = self.declared.value_labels.items()
        tidied = {cells.tidy(cells.spell(code)): cells.tidy(label) for code, label in labels}
        return {code: label for code, label in tidied.items() if label}

    @property
    def is_labelled(self) -> bool:
        """Whether each code that occurs has a label of its own. A measurement labels few."""
        if not self.declared.value_labels:
            return False
        codes = set(self.distinct) - {""}
        labels = {self.value_labels[code] for code in codes if code in self.value_labels}
        return len(labels) == len(codes) > 0

    def labelled(self) -> Self:
        """Give the column of labels if it is labelled, and else the column itself."""
        if not self.is_labelled:
            return self
        return self.respelled([self.value_labels.get(code, "") for code in self.distinct])

    def respelled(self, texts: Sequence[str]) -> Self:
        """Give a column of text, with these in place of `distinct`."""
        declared = Declared(role=self.declared.role)
        return replace(self, values=self.by_row(texts), declared=declared)

    def spellings(self) -> Texts:
        """Each row's value as tidy text."""
        return self.by_row(self.distinct)

    def texts(self) -> Texts:
        """Each row's category, or None."""
        return self.by_row([self.as_category(text) or None for text in self.distinct])

    def as_category(self, text: str) -> str:
        return (cells.loose(text) or text) if self.options.case == "merge" else text

    def identifiers(
        self, *, merge_case: bool, missing: str = "", pattern: str | None = None
    ) -> Texts:
        """Each row's text, with one spelling for each whole number, so that two files agree."""
        names = self.distinct
        if pattern:
            names = [self._part(name, pattern) if name else name for name in names]
        if pattern or self.values.dtype.kind not in "iu":
            names = [cells.identifier(name) or missing for name in names]
        if merge_case:
            names = [cells.loose(name) or name for name in names]
        return self.by_row(names)

    def variants(self) -> tuple[str, str] | None:
        """Two values that differ only in case or the like, the commoner first."""
        pairs = zip(self.merged(), self.distinct, strict=True)
        return next(((commonest, own) for commonest, own in pairs if commonest != own), None)

    def merged(self) -> list[str]:
        """`distinct`, each in the commonest spelling among its variants."""
        keys = [cells.loose(text) or text for text in self.distinct]
        commonest: dict[str, str] = {}
        for index in np.argsort(-self.counts, kind="stable"):
            commonest.setdefault(keys[index], self.distinct[index])
        return [commonest[key] for key in keys]

    @cached_property
    def missing_codes(self) -> set[str]:
        """The user's spellings of a missing value, and the codes of those that are labels."""
        spellings = set(map(cells.tidy, self.options.missing_value))
        codes = {code for code, label in self.value_labels.items() if label in spellings}
        if self.values.dtype != object:
            codes |= {cells.spell(cells.number(spelling, ".")) for spelling in spellings}
        return spellings | codes

    @cached_property
    def _factorized(self) -> tuple[NDArray[np.intp], list[str]]:
        if self.values.dtype == object:
            # 1, 1.0 and True are equal, and their texts are not.
            is_text = self.types <= {str}
            rows = self.values.tolist() if is_text else list(map(cells.spell, self.values))
            places = {value: place for place, value in enumerate(dict.fromkeys(rows))}
            indices = np.fromiter(map(places.__getitem__, rows), np.intp, len(rows))
            texts = [cells.tidy(value or "") for value in places]
        else:
            indices, numbers = pd.factorize(self.values, use_na_sentinel=False)
            texts = list(map(cells.spell, numbers.tolist()))
        texts = ["" if text in self.missing_codes else text for text in texts]
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        return np.array([places[text] for text in texts], np.intp)[indices], list(places)

    def _part(self, text: str, pattern: str) -> str:
        match = re.search(pattern, text)
        if part := match and match[min(1, match.re.groups)]:
            return part
        raise DataError(
            f"{self.location_of(text)}: "
            + option("group_pattern", pattern)
            + f" finds no group in {quoted(text)}."
            + remedy("correct one of the two")
        )


class Columns(Mapping[str, Column]):
    """The columns of a frame by name, in the file's order, and any that were joined to them."""

    def __init__(self, frame: Frame, options: ReadOptions, *, is_new_data: bool) -> None:
        self.frame = frame
        self.options = options
        self.source = frame.source
        self.names = list(frame.names)
        self.declared = dict(frame.declared)
        self.notes = list(frame.notes)
        self.lines = frame.data.index.to_numpy(np.int64)
        self._is_new_data = is_new_data
        self._dense = {name: self._column(name, values) for name, values in _arrays(frame.data)}

    def __getitem__(self, name: str) -> Column:
        sparse = self.frame.sparse
        if name in self._dense or sparse is None:
            return self._dense[name]
        return self._column(name, sparse.matrix[:, sparse.positions[name]].toarray().ravel())

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def add(self, column: Column) -> None:
        self.names.append(column.name)
        self.declared[column.name] = column.declared
        self._dense[column.name] = column

    def take_as_missing(self, name: str, spellings: Sequence[str]) -> None:
        """Add spellings of a missing value for one column alone."""
        column = self[name]
        options = replace(column.options, missing_value=(*column.options.missing_value, *spellings))
        self._dense[name] = replace(column, options=options)

    def restore_cells(self, names: Collection[str | None]) -> None:
        """Undo the parsing of these columns of delimited text, since 007 and 7 may differ."""
        if self.frame.cells_of is None:
            return
        own = [name for name in set(self.frame.names).intersection(names) if name is not None]
        if parsed := [name for name in own if self._dense[name].values.dtype != object]:
            written = self.frame.cells_of(parsed).loc[self.lines]
            for name, values in written.items():
                self._dense[name] = self._column(name, values.to_numpy(object))

    def _column(self, name: str, values: NDArray[Any]) -> Column:
        return Column(
            name,
            values,
            self.lines,
            self.source,
            self.options,
            self.declared.get(name, _UNDECLARED),
            self.frame.notation,
            self._is_new_data,
        )


def _arrays(data: pd.DataFrame) -> Iterator[tuple[str, NDArray[Any]]]:
    """Give each column's values. Those of plain numbers are taken at once, which is quicker."""
    names = np.array(data.columns, dtype=object)
    dtypes = data.dtypes.to_numpy()
    is_plain = np.zeros(len(names), dtype=bool)
    for dtype in (np.dtype(np.float64), np.dtype(np.int64)):
        is_of_dtype = np.array([isinstance(own, np.dtype) and own == dtype for own in dtypes], bool)
        yield from zip(names[is_of_dtype], data.loc[:, is_of_dtype].to_numpy().T, strict=True)
        is_plain |= is_of_dtype
    for name in names[~is_plain]:
        yield name, _as_array(data[name])


def _as_array(values: pd.Series) -> NDArray[Any]:
    """Give plain numbers as they are, and anything else as objects."""
    dtype = values.dtype
    if not isinstance(dtype, np.dtype) or dtype.kind not in "iufb":
        return np.asarray(values.astype(object).to_numpy(na_value=None))
    if dtype.kind == "f" and dtype != np.float64:  # 0.1 is not to become 0.10000000149.
        return np.asarray(values.to_numpy().astype(str).astype(np.float64))
    return np.asarray(values.to_numpy())
