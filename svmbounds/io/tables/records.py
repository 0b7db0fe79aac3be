"""Records of cells, which every format is turned into, and how delimited text is split."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, Self

from svmbounds.io.cells import PADDING, is_number
from svmbounds.io.errors import DataError, location
from svmbounds.io.options import ReadOptions
from svmbounds.io.source import File

if TYPE_CHECKING:
    from svmbounds.io.tables.sparse import SparseCells

MAX_COLUMNS = 1_000_000

_SEPARATORS = "\t;|, "  # A tie goes to the earlier one: it is the less likely to be part of a cell.
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;]*\n', re.IGNORECASE)
_SAMPLE_RECORDS = 60
_SAMPLE_CELLS = 30


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Content:
    """A file's records, and what its format says of them."""

    records: Callable[[], Iterable[Record]]
    """Gives them anew at each call."""
    source: str
    options: ReadOptions
    notes: Sequence[str] = ()
    separator: str = "\t"
    is_sheet: bool = False
    hidden: Sequence[range] = ()
    spare: Sequence[int] = ()
    """The columns that name the rows, and are no features."""
    sparse: "SparseCells | None" = None

    @classmethod
    def of(cls, records: list[Record], source: str, options: ReadOptions, *notes: str) -> Self:
        kept = [record for record in records if record.line not in options.skip_line]
        return cls(lambda: kept, source, options, notes)


def within_limits(records: Iterable[Record], file: File) -> list[Record]:
    """Collect the records of a packed format, unless they are too many for so small a file."""
    collected, size = [], 0
    for record in records:
        size += len(record.cells) + sum(map(len, record.cells))
        file.check_expansion(size)
        collected.append(record)
    return collected


def split_records(lines: Sequence[str], separator: str, source: str) -> Iterator[Record]:
    """Every record that is not blank, with the line on which it starts."""
    text: Iterable[str] = lines
    if separator == " ":
        text = (line.replace("\t", " ").strip(PADDING) + "\n" for line in lines)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise DataError(
                    f"{location(source, line)}: more than the limit of {MAX_COLUMNS:,} columns. "
                    "Wide, sparse data can be given as LIBSVM text."
                )
            if reader.line_num > line:
                _check_quotes(lines[line - 1 : reader.line_num], separator)
            if cells and (cells[0].strip(PADDING) or "".join(cells).strip(PADDING)):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        fault = f"a quotation mark opens a cell that does not end ({error})"
        if reader.line_num == line:
            fault = f"a cell has more than the limit of {csv.field_size_limit():,} characters"
        raise DataError(
            f"{location(source, line)}: {fault}. Mend the line, or leave it out with "
            f"--skip-line {line}."
        ) from error


def find_separator(lines: Sequence[str]) -> str:
    """The separator that cuts the first lines into equally many plausible cells."""
    if lines and (declared := _SEPARATOR_LINE.match(lines[0])):
        return declared.group(1)
    first = islice(filter(str.strip, lines), _SAMPLE_RECORDS)
    sample = [line for line in first if not line.startswith("# ")]
    return max(_SEPARATORS, key=lambda separator: _plausibility(sample, separator))


def _plausibility(lines: list[str], separator: str) -> float:
    rows: list[list[str]] = []
    try:
        rows.extend(record.cells for record in split_records(lines, separator, ""))
    except DataError:
        # The sample may end inside a quoted cell; a real fault is reported when all is read.
        if len(rows) < 4:
            rows = [line.split(separator, MAX_COLUMNS) for line in lines]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, _ = widths.most_common(1)[0]
    agreeing = [row[:_SAMPLE_CELLS] for row in rows if len(row) == width]
    # One doubtful cell spoils a row. A share of the cells would favour cutting text into words.
    doubtful = sum(any(_looks_like_several(cell, separator) for cell in row) for row in agreeing)
    return (len(agreeing) - doubtful / 2) / len(rows)


def _looks_like_several(cell: str, separator: str) -> bool:
    if is_number(cell.strip()) and not cell.endswith(","):
        return False
    if any(mark in cell for mark in '\t;|,"' if mark != separator):
        return True
    # Cut at its decimal commas, "0,5 1,5" leaves "5 1".
    return separator == "," and len(words := cell.split()) > 1 and all(map(is_number, words[:2]))


def _check_quotes(lines: Sequence[str], separator: str) -> None:
    """A stray quotation mark swallows the following rows, so a cell of many lines must be exact."""
    text, padding = "".join(lines), " *"
    if separator == " ":
        text, padding = text.replace("\t", " ").strip(), ""
    record = re.sub(f'"{padding}(?={re.escape(separator)}|\n)', '"', text)
    list(csv.reader([record], delimiter=separator, skipinitialspace=True, strict=True))
