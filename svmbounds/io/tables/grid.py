"""A table as rows and columns of cells, before anything is known of their meaning."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice

import numpy as np

from svmbounds.io.cells import decimal_marks, is_word, tidy
from svmbounds.io.errors import DataError, counted, location, some_lines, warn
from svmbounds.io.table import Layout
from svmbounds.io.tables.columns import BETWEEN_CELLS, Column
from svmbounds.io.tables.declared import with_orange_header
from svmbounds.io.tables.header import distinct, find_heading
from svmbounds.io.tables.records import Content, Record

_BARE = re.compile(r"[!-~]*+")
_SAMPLE_RECORDS = 300
_SAMPLE_CELLS = 200_000
_BLOCK_ROWS = 32  # Few enough to stay in the cache while they are turned into columns.


class Grid:
    """The records of a file, with its header found."""

    def __init__(self, content: Content, like: Layout | None) -> None:
        self._records, self._separator = content.records, content.separator
        self.source, self.is_sheet, self.sparse = content.source, content.is_sheet, content.sparse
        self._is_new_data, self.spare = like is not None, set(content.spare)
        source, options = content.source, content.options
        sample = self._first_records(options.header or 0)
        if not sample:
            raise DataError(f"{source}: the file is empty.")
        sample, self.options = with_orange_header(sample, options)
        expected = {*like.features} - {*like.unused} if like and like.has_header else ()
        self.heading = find_heading(sample, source, self.options.header, expected)
        places = range(len(self.heading.names))
        self.hidden = {i for span in content.hidden for i in places[span.start : span.stop]}
        self.notes = list(content.notes)
        if self.heading.title_lines:
            self.notes.append(f"Skipped the title on {some_lines(self.heading.title_lines)}.")
        if self.heading.header_line is None:
            self.notes.append("There is no header, so the columns are known by their numbers.")
        if self.options is not options:
            self.notes.append("The header is Orange's, so meta and ignored columns are left out.")
        body = [row.cells for row in sample if row.line >= self.heading.first_data_line]
        marks = decimal_marks({cell for cells in body for cell in cells[:100]})
        self._decimal = options.decimal or (marks.pop() if len(marks) == 1 else None)

        # Tables joined end to end repeat the header. Names that are also values cannot show it.
        header = next((row.cells for row in sample if row.line == self.heading.header_line), [])
        self._header, self._names = list(filter(None, header)), {*header, ""}
        others = (row for row in body if not (row[-1] in self._names and {*row, ""} == self._names))
        if not any(map(is_word, set(header[-100:]).difference(*(row[-100:] for row in others)))):
            self._names = set()

    @cached_property
    def columns(self) -> list[Column]:
        """Read every row."""
        names = self.heading.names
        lines, texts = self._joined_cells()
        if not lines:
            raise DataError(f"{self.source}: there are no rows of data.")
        customary = "," if self._separator == ";" else "."
        shared = np.array(lines), self.source, self.options, self._decimal, customary
        return [
            Column(name, text, *shared, self._is_new_data)
            for name, text in zip(names, texts, strict=False)
        ]

    def add(self, columns: list[Column], key: int) -> None:
        """Add columns that are no features, joined by the one at position `key`."""
        width = len(self.columns)
        names = distinct([*self.heading.names, *(column.name for column in columns)])
        self.columns += [replace(c, name=n) for c, n in zip(columns, names[width:], strict=True)]
        self.heading = replace(self.heading, names=names)
        self.spare |= {key, *range(width, len(names))}

    def _joined_cells(self) -> tuple[list[int], list[str | Callable[[], str]]]:
        if (sparse := self.sparse) is not None:
            width = range(len(self.heading.names))
            return sparse.lines, [
                partial(lambda i: BETWEEN_CELLS.join(sparse.column(i)), i) for i in width
            ]
        rows, blocks = self._rows(), []
        lines: list[int] = []
        while block := list(islice(rows, _BLOCK_ROWS)):
            numbers, cells = zip(*block, strict=True)
            lines += numbers
            blocks.append([BETWEEN_CELLS.join(column) for column in zip(*cells, strict=False)])
        return lines, [BETWEEN_CELLS.join(parts) for parts in zip(*blocks, strict=False)]

    def _first_records(self, header_line: int) -> list[Record]:
        sample, size, below = [], 0, 0
        for line, cells in self._records():
            is_bare = _BARE.fullmatch("".join(cells))  # Nothing to tidy, as in most wide rows.
            sample.append(Record(line, cells if is_bare else list(map(tidy, cells))))
            size, below = size + len(cells), below + (line > header_line)
            if below >= (20 if size > _SAMPLE_CELLS else _SAMPLE_RECORDS):
                break
        return [row for row in sample if any(row.cells)]

    def _rows(self) -> Iterator[Record]:
        """The rows of data, each with at least a cell for every column."""
        width, first_line = len(self.heading.names), self.heading.first_data_line
        comments, headers, annotated = [], [], []
        for row in self._records():
            line, cells = row
            if line < first_line:
                continue
            if cells[0].startswith(("#", "```")) and self._is_comment(cells):
                comments.append(line)
            elif cells[-1].strip() in self._names and self._repeats_header(row):
                headers.append(line)
            else:
                if len(cells) != width and (len(cells) < width or tidy("".join(cells[width:]))):
                    self._refuse_if_ragged(row)
                    annotated.append(line)
                yield row
        for lines, what in [
            (comments, "comments"),
            (headers, "repeats of the header"),
            (annotated, "cells right of the last column"),
        ]:
            if lines:
                warn(self.source, f"{what} were left out, on {some_lines(lines)}.")

    def _is_comment(self, cells: list[str]) -> bool:
        if cells[0][1:2].isdigit():
            return False
        if cells[0] == "#" and self._separator == " ":
            return True
        return len(cells) != self.heading.padded_width or not any(cells[1:])

    def _repeats_header(self, row: Record) -> bool:
        if not all(tidy(cell) in self._names for cell in row.cells):
            return False
        names = list(filter(None, map(tidy, row.cells)))
        if names != self._header and sorted(names) == sorted(self._header):
            raise DataError(
                f"{location(self.source, row.line)}: a second table starts here, with its columns "
                "in another order. Give both tables the same order."
            )
        return names == self._header

    def _refuse_if_ragged(self, row: Record) -> None:
        """A remark in a sheet's margin is harmless. A row of another length may have shifted."""
        names = self.heading.names
        if self.is_sheet:
            return
        if len(row.cells) < len(names):
            where, cause = location(self.source, row.line, names[len(row.cells)]), ""
        else:
            where = location(self.source, row.line, f"column {len(names) + 1}")
            cause = f" A cell that holds {self._separator!r} needs quotation marks round it."
        raise DataError(
            f"{where}: the row has {counted(len(row.cells), 'cell')}, but the table has "
            f"{counted(len(names), 'column')}.{cause} Mend the line, or leave it out with "
            f"--skip-line {row.line}."
        )
