"""Parse the rows of delimited text, with pandas.

pandas is quick, but cannot say on which line a row stood. So the rows are chosen first. Most
lines are plainly one row of data, and go to pandas as they are. Any other is cut by Python's
`csv`, judged, and written again.
"""

import csv
import io
import re
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from svmbounds.io.cells import PADDING
from svmbounds.io.formats.records import Content, Splitter
from svmbounds.io.formats.rows import RowSorter
from svmbounds.svm.threads import Threads, slices

# A column of numbers that has another spelling of a missing value is parsed more slowly.
USUAL_MISSING = ("", "NA", "NaN", "nan", "N/A", "null", "NULL", "?", ".")

# Settings for each column cost pandas more than a second pass over a wider table.
_MOST_COLUMNS_AT_ONCE = 1000

# Chunks of this size are read fastest. pandas' own would warn of columns with mixed types.
_CHUNK_CELLS = 2**20
_FEWEST_CHUNK_ROWS = 5000
_CELLS_IN_CACHE = 2**17

# Older versions of pandas may miss a number's last bit unless they are asked not to.
_PANDAS_VERSION = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACTLY: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS_VERSION < (3, 1) else {}


class _NotNumbersError(Exception):
    """Some cell that was to be read as a number is none."""


class DelimitedRows:
    """The rows of data of a text file, and the line of each."""

    def __init__(
        self, content: Content, sorter: RowSorter, decimal: str, n_jobs: int | None
    ) -> None:
        self._decimal = decimal
        self._n_jobs = n_jobs
        self._names = sorter.heading.names
        self._cells_a_row = max(sorter.heading.padded_width, len(self._names))
        own = content.separator or "\t"
        suits_pandas = own.isascii() and own not in (" ", decimal)
        self._separator = own if suits_pandas else "\t"
        if content.lines is not None and (suits_pandas or own == " "):
            splitter = Splitter(content.lines, own, content.source)
            texts = list(content.lines[sorter.heading.first_data_line - 1 :])
            if own == " ":
                texts = list(map(_with_tabs, texts))
            self.lines, self._texts = self._from_lines(texts, splitter, sorter)
        else:
            self.lines, self._texts = self._from_records(content, sorter)

    def parse(self, numeric: Collection[str], missing: Sequence[str]) -> pd.DataFrame:
        """Give every column: as numbers if it is among `numeric` and all its cells are plain."""
        numeric = set(numeric)
        spellings = [*USUAL_MISSING, *missing]
        if len(self._names) > _MOST_COLUMNS_AT_ONCE:
            data = self._read_wide(numeric, spellings)
        else:
            places = dict(enumerate(self._names))
            data = self._read(
                self._names,
                dtype={place: object for place, name in places.items() if name not in numeric},
                na_values={place: spellings for place, name in places.items() if name in numeric},
                decimal=self._decimal,
                **_EXACTLY,
            )
        unusual = _unusual_columns(data, numeric)
        if unusual:
            data = data.drop(columns=unusual)
        if rest := set(self._names).difference(data.columns):
            data = pd.concat([data, self.cells_of(rest)], axis=1)
        return data

    def cells_of(self, names: Collection[str]) -> pd.DataFrame:
        """Give these columns as they were written."""
        if len(self._names) <= _MOST_COLUMNS_AT_ONCE or not names:
            return self._read(names, dtype=object, na_filter=False)
        return self._read_as_one_column(names, dtype=object, na_filter=False)

    def _read_wide(self, numeric: set[str], missing: Sequence[str]) -> pd.DataFrame:
        """pandas spends long on each column, so all are read as one unless a cell is unusual."""
        settings = {"na_values": missing, "decimal": self._decimal, **_EXACTLY}
        if numeric:
            with suppress(_NotNumbersError):
                return self._read_as_one_column(numeric, **settings)
        # A copy holds its columns in a few blocks, on which every later step is far quicker.
        return self._read(numeric, **settings).copy()

    def _read_as_one_column(self, names: Collection[str], **settings: Any) -> pd.DataFrame:
        """Give these columns. Each thread reads a few rows at a time.

        Unless the `settings` have a `dtype`, a cell that is no number raises `_NotNumbersError`.
        """
        places = self._places(names)
        cells = np.empty((len(self.lines), len(places)), settings.get("dtype", float))
        # Neighbouring columns are cut out together.
        run_edges = np.flatnonzero(np.diff(np.bincount(places), prepend=0, append=0))

        def fill(rows: slice) -> None:
            texts = self._texts[rows]
            text, breaks = self._one_cell_a_line(texts)
            row_starts = self._cells_a_row * np.arange(len(texts))
            spans = (1 + breaks[row_starts[:, None] + run_edges]).reshape(-1, 2).tolist()
            chosen = b"".join(text[start:stop] for start, stop in spans)
            values = self._read_csv(chosen, names=["cell"], **settings)["cell"].to_numpy()
            if cells.dtype == float and values.dtype.kind not in "iuf":
                raise _NotNumbersError
            cells[rows] = values.reshape(-1, len(places))

        # pandas changes the filters of warnings, and each thread could restore another's.
        with warnings.catch_warnings(), Threads(self._n_jobs) as threads:
            threads.each(fill, slices(len(cells), 1 + _CELLS_IN_CACHE // self._cells_a_row))
        in_order = [self._names[place] for place in places]
        return pd.DataFrame(cells, self.lines, in_order, dtype=cells.dtype, copy=False)

    def _one_cell_a_line(self, texts: list[str]) -> tuple[memoryview, Any]:
        """Give some rows with a line break round every cell, and the places of those breaks."""
        ending = "" if texts[-1].endswith("\n") else "\n"
        text = bytearray(_as_bytes(["\n", *texts, ending]))
        characters = np.frombuffer(text, np.uint8)
        is_break = (characters == ord(self._separator)) | (characters == ord("\n"))
        if b'"' in text:
            is_break &= ~np.logical_xor.accumulate(characters == ord('"'))
        breaks = np.flatnonzero(is_break)
        characters[breaks] = ord("\n")
        return memoryview(text), breaks

    def _places(self, names: Collection[str]) -> list[int]:
        wanted = set(names)
        return [place for place, name in enumerate(self._names) if name in wanted]

    def _read_csv(self, text: bytes, **settings: Any) -> Any:
        return pd.read_csv(
            io.BytesIO(text),
            sep=self._separator,
            header=None,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **settings,
        )

    def _read(self, names: Collection[str], **settings: Any) -> pd.DataFrame:
        places = self._places(names)
        if not places:
            return pd.DataFrame(index=self.lines)
        chunks = self._read_csv(
            _as_bytes(self._texts),
            usecols=places if len(places) < self._cells_a_row else None,
            chunksize=max(_CHUNK_CELLS // self._cells_a_row, _FEWEST_CHUNK_ROWS),
            **settings,
        )
        with chunks:
            data = pd.concat(chunks)
        data.columns = [self._names[place] for place in places]
        data.index = self.lines
        return data

    def _from_records(self, content: Content, sorter: RowSorter) -> tuple[Any, list[str]]:
        numbers = []
        texts = []
        for row in filter(sorter.is_data, content.records()):
            numbers.append(row.line)
            texts.append(self._written(row.cells))
        return np.array(numbers, dtype=np.int64), texts

    def _from_lines(
        self, texts: list[str], splitter: Splitter, sorter: RowSorter
    ) -> tuple[Any, list[str]]:
        first = sorter.heading.first_data_line
        is_row = self._are_plain(texts, sorter.word_of_header)
        if is_row.all():
            return first + np.arange(len(texts)), texts
        for index in np.flatnonzero(~is_row).tolist():
            if first + index <= splitter.last_line:
                continue  # It is inside a cell of many lines.
            row = splitter.record_at(first + index)
            is_row[index : splitter.last_line - first + 1] = False
            if row and sorter.is_data(row):
                is_row[index] = True
                texts[index] = self._written(row.cells)
        return first + np.flatnonzero(is_row), list(compress(texts, is_row.tolist()))

    def _are_plain(self, lines: list[str], word_of_header: str | None) -> Any:
        """Tell for each line whether it is surely one whole row of data, and nothing more."""
        separator = self._separator
        longest = max(map(len, lines))
        if longest < 256:  # Then a byte holds each count, which is several times quicker.
            pieces = ["".join(lines)]
            characters = np.frombuffer(pieces[0].encode(errors="replace"), np.uint8)
            starts = np.append(0, np.flatnonzero(characters[:-1] == ord("\n")) + 1)
            counts = np.add.reduceat(characters == ord(separator), starts, dtype=np.uint8)
            openings = characters[starts]
        else:
            pieces = lines
            counts = np.array([line.count(separator) for line in lines])
            openings = np.array([line[0].encode(errors="replace")[0] for line in lines])
        is_plain = counts == self._cells_a_row - 1

        def occurs(part: str) -> bool:
            return any(part in piece for piece in pieces)

        # Each further test is run only if the text gives cause for it.
        filling = PADDING + separator + '"'
        if np.isin(openings, list(f"{filling}#`".encode())).any():
            is_plain &= [line.lstrip(filling)[:1] not in "#`" for line in lines]  # Nor is it blank.
        if spare_cells := self._cells_a_row - len(self._names):
            ending = separator * spare_cells + "\n"
            is_plain &= [line.endswith(ending) for line in lines]
        # Among numbers, one letter is far quicker to rule out than the whole word.
        if word_of_header is not None and occurs(word_of_header[:1]) and occurs(word_of_header):
            is_plain &= [word_of_header not in line for line in lines]
        if occurs('"'):
            # Pairs of quotation marks that hold no separator cannot change the number of cells.
            simple = re.compile(rf'(?:[^"]*+"[^"{re.escape(separator)}]*+")*+[^"]*+')
            is_plain &= [simple.fullmatch(line) is not None for line in lines]
        if longest > csv.field_size_limit():
            length = csv.field_size_limit() // 2
            is_plain &= [_has_no_stretch_without(separator, line, length) for line in lines]
        return is_plain

    def _written(self, cells: list[str]) -> str:
        width = len(self._names)
        cells = cells[:width] + [""] * (self._cells_a_row - width)
        line = self._separator.join(cells)
        if '"' in line or "\n" in line or line.count(self._separator) >= len(cells) or not line:
            line = self._separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)
        return line + "\n"


def _as_bytes(texts: list[str]) -> bytes:
    # pandas ends a cell at NUL. Another invisible character stays for `tidy` to judge.
    return "".join(texts).replace("\0", "\u200b").encode(errors="replace")


def _with_tabs(line: str) -> str:
    """Put a tab for each run of spaces. A line that needs more care is made to look unusual."""
    return "\t".join(line.split()) + "\n" if line.isascii() and '"' not in line else "#\n"


def _has_no_stretch_without(separator: str, line: str, length: int) -> bool:
    starts = range(0, len(line) - length + 1, length)
    return all(line.find(separator, start, start + length) >= 0 for start in starts)


def _unusual_columns(data: pd.DataFrame, numeric: Collection[str]) -> list[str]:
    """Name those in which pandas met more than finite numbers. It also reads "inf" and "true"."""
    dtypes = zip(data.columns.tolist(), data.dtypes.tolist(), strict=True)
    kinds = {name: dtype.kind for name, dtype in dtypes if name in numeric}
    floats = [name for name, kind in kinds.items() if kind == "f"]
    are_infinite = np.isinf(data[floats].to_numpy(float)).any(axis=0)
    not_numeric = [name for name, kind in kinds.items() if kind not in "iuf"]
    return [*not_numeric, *compress(floats, are_infinite)]
