"""Make a `Frame` of the records of delimited text or a sheet, which declare no header or types."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from svmbounds.io.cells import spell, tidy
from svmbounds.io.errors import DataError, some_lines
from svmbounds.io.formats.delimited import USUAL_MISSING, DelimitedRows
from svmbounds.io.formats.header import Heading, find_heading
from svmbounds.io.formats.notation import find_notation, marks_proved_by
from svmbounds.io.formats.preambles import Preamble, find_preamble
from svmbounds.io.formats.records import Content, Record
from svmbounds.io.formats.rows import RowSorter
from svmbounds.io.frame import Declared, Frame, Notation
from svmbounds.io.options import ReadOptions
from svmbounds.io.source import File
from svmbounds.io.table import Layout

_PLAIN_NUMBER = re.compile(r"[-+0-9eE.,]+")
_SAMPLE_RECORDS = 300
_FEWEST_SAMPLE_RECORDS = 20
_SAMPLE_CELLS = 200_000
_FEW_VALUES = 10
_BYTES_A_COLUMN = 200  # A column takes as long to read as this much text.


def read_grid(content: Content, file: File, options: ReadOptions, like: Layout | None) -> Frame:
    """Find the header by the first records, and then read every row."""
    sample = _first_records(content, options.header or 0)
    header = options.header
    preamble = find_preamble(sample, header)
    if preamble is not None:
        sample = [row for row in sample if row.line not in preamble.other_lines]
        header = preamble.header_line
    expected = like.needed_features if like and like.has_header else ()
    heading = find_heading(sample, content.source, header, expected)
    file.check_expansion(_BYTES_A_COLUMN * len(heading.names))

    sorter = RowSorter(content, heading, sample)
    declared = _declarations(heading.names, preamble, content.hidden)
    if content.is_sheet:
        rows = list(filter(sorter.is_data, content.records()))
        first_rows = [row.cells for row in islice(rows, _SAMPLE_RECORDS)]
        notation = find_notation(first_rows, None, options.decimal, like)
        data = _sheet_data(rows, heading.names)
        cells_of = None
    else:
        first_rows = [row.cells for row in sample if row.line >= heading.first_data_line]
        notation = find_notation(first_rows, content.separator, options.decimal, like)
        decimal = notation.decimal or notation.customary or ","
        text = DelimitedRows(content, sorter, decimal, options.n_jobs)
        if len(text.lines) == 0:
            raise DataError(f"{content.source}: there are no rows of data.")
        numeric = _likely_numeric(heading.names, first_rows, notation, declared)
        data = text.parse(numeric, options.missing_value)
        cells_of = text.cells_of
    sorter.warn_of_what_was_left_out()

    label = None
    if preamble is not None and preamble.label is not None:
        label = heading.names[preamble.label]
    return Frame(
        data=data,
        names=heading.names,
        source=content.source,
        declared=declared,
        label=label,
        missing_values=preamble.missing_values if preamble else (),
        notes=[*content.notes, *_notes(heading, preamble)],
        has_header=heading.header_line is not None,
        is_sheet=content.is_sheet,
        separator=content.separator,
        notation=notation,
        cells_of=cells_of,
    )


def _first_records(content: Content, header_line: int) -> list[Record]:
    """Take a sample, with its cells as tidy text. Of a wide table fewer rows are enough."""
    sample = []
    size = 0
    below_header = 0
    for line, cells in content.records():
        if content.is_sheet:
            cells = list(map(spell, cells))
        if not _is_tidy(cells):  # Most wide rows have nothing to tidy.
            cells = list(map(tidy, cells))
        if any(cells):
            sample.append(Record(line, cells))
        size += len(cells)
        below_header += line > header_line
        if below_header >= (_FEWEST_SAMPLE_RECORDS if size > _SAMPLE_CELLS else _SAMPLE_RECORDS):
            break
    if not sample:
        raise DataError(f"{content.source}: the file is empty.")
    return sample


def _is_tidy(cells: list[str]) -> bool:
    """Whether the cells surely hold only printable ASCII, with single spaces between words."""
    spaced = f" {' '.join(filter(None, cells))} "
    return spaced.isascii() and spaced.isprintable() and "  " not in spaced


def _declarations(
    names: list[str], preamble: Preamble | None, hidden: Sequence[range]
) -> dict[str, Declared]:
    declared = {}
    if preamble is not None:
        declared = {name: preamble.declared.get(i, Declared()) for i, name in enumerate(names)}
    for span in hidden:
        for name in names[span.start : span.stop]:
            declared[name] = replace(declared.get(name, Declared()), is_hidden=True)
    return declared


def _sheet_data(rows: list[Record], names: list[str]) -> pd.DataFrame:
    """A column of typed numbers becomes numeric. Any other keeps its cells."""
    cells = np.full((len(rows), len(names)), None, dtype=object)
    for position, row in enumerate(rows):
        own = row.cells[: len(names)]
        cells[position, : len(own)] = own
    cells[cells == ""] = None
    lines = pd.Index([row.line for row in rows], dtype=np.int64)
    columns = {}
    for name, values in zip(names, cells.T, strict=True):
        is_numeric = set(map(type, values)) <= {float, int, type(None)}
        columns[name] = pd.Series(values, lines, float if is_numeric else object)
    return pd.DataFrame(columns)


def _likely_numeric(
    names: list[str], rows: list[list[str]], notation: Notation, declared: dict[str, Declared]
) -> list[str]:
    """Choose the columns for pandas to try as numbers. The others are parsed cell by cell."""
    is_in_doubt = notation.decimal is None and notation.customary is None
    numeric = []
    for place, (name, cell) in enumerate(zip(names, rows[0], strict=False)):
        if name in declared and declared[name].is_text:
            continue
        if is_in_doubt:
            cells = [row[place] for row in rows if place < len(row)]
            if marks_proved_by(cells) != {","}:
                continue
        if _PLAIN_NUMBER.fullmatch(cell) or cell in USUAL_MISSING:
            numeric.append(name)
    # A last column of few values is likely the label, whose spelling would cost a second pass.
    last_cells = {row[len(names) - 1] for row in rows if len(row) >= len(names)}
    if numeric[-1:] == names[-1:] and len(last_cells) <= _FEW_VALUES:
        numeric.pop()
    return numeric


def _notes(heading: Heading, preamble: Preamble | None) -> list[str]:
    notes = []
    if heading.title_lines:
        notes.append(f"Skipped the title on {some_lines(heading.title_lines)}.")
    if heading.header_line is None:
        notes.append("There is no header, so the columns are known by their numbers.")
    if preamble is not None:
        notes.append(preamble.note)
    return notes
