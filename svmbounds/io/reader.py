"""The one way in for every data file."""

import os
import re
from dataclasses import replace
from typing import Any

from svmbounds.io.errors import DataError, recorded_warnings, some_lines
from svmbounds.io.libsvm.data import libsvm_table, looks_like_libsvm
from svmbounds.io.options import ReadOptions
from svmbounds.io.source import File, decode_lines, read_file
from svmbounds.io.table import Layout, Table
from svmbounds.io.tables.arff import is_arff, read_arff
from svmbounds.io.tables.assemble import assemble
from svmbounds.io.tables.frames import frame_format, read_frame
from svmbounds.io.tables.grid import Grid
from svmbounds.io.tables.records import Content, find_separator, split_records
from svmbounds.io.tables.samples import join_labels, transposed
from svmbounds.io.tables.workbook import is_workbook, read_sheet

_BYTES_A_COLUMN = 200  # A column takes as long to read as this much text.
_OTHER_FORMATS = {
    "JSON": r'\s*+(\[\s*+)?\{\s*+"',
    "HTML or XML": r"\s*+<(!doctype|html|\?xml|table)",
}
_BREAST_CANCER_CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic), by Wolberg, Street and Mangasarian, "
    "as scikit-learn ships it."
)


def read_table(
    path: str | os.PathLike[str],
    *,
    like: Layout | None = None,
    need_labels: bool = True,
    ignore_labels: bool = False,
    **options: Any,
) -> Table:
    """Read labelled rows from text, a workbook, or a Stata, SPSS, Parquet, ARFF or LIBSVM file.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input. It may be compressed. Its content tells its kind.
    like : Layout, optional
        The `layout` of a training table, or the `layout_` of a loaded model. The file is then
        new data for that model: its columns, their types and its labels are matched to it.
    need_labels : bool, default=True
        With `like`, False admits rows that have no label. Theirs is None.
    ignore_labels : bool, default=False
        With `like`, True makes every label None, whatever the file holds.
    **options
        `label`, `drop`, `groups`, `missing` and the other fields of `ReadOptions`.

    Returns
    -------
    Table
        The features, labels and groups, and notes on how they were read.

    Raises
    ------
    DataError
        If the file is broken or ambiguous. The message gives the line and the column, and the
        option that settles it, spelled as on the command line.

    Warns
    -----
    DataWarning
        If something deserves a look. `Table.warnings` keeps the messages.
    """
    if like is not None and like.imputes:
        options.setdefault("missing", "impute")
    chosen = ReadOptions(**options)
    if like is not None:
        # A code such as -999 must not turn back into a number when the model is used.
        codes = (*like.missing_values, *chosen.missing_value)
        merges = like.merges_case or chosen.case == "merge"
        chosen = replace(chosen, missing_value=codes, case="merge" if merges else "keep")
    if like is not None and ignore_labels:
        like, need_labels = replace(like, classes=()), False
    return _read(read_file(path), chosen, like, need_labels or like is None)


def read_breast_cancer(**options: Any) -> Table:
    """Read the Wisconsin data like a user's file, so that `drop` and the rest apply."""
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer(as_frame=True)
    text = data.data.assign(diagnosis=data.target_names[data.target]).to_csv(index=False)
    file = File("breast-cancer", text.encode(), len(text))
    table = _read(file, ReadOptions(**options), None, need_labels=True)
    return replace(table, notes=(_BREAST_CANCER_CREDIT, *table.notes))


def _read(file: File, options: ReadOptions, like: Layout | None, need_labels: bool) -> Table:
    with recorded_warnings() as warnings:
        content, notes = _content(file, options, like)
        if isinstance(content, Content):
            table = assemble(_grid(content, file, options, like), like, need_labels)
        else:
            table = libsvm_table(content, file.name, options, like, need_labels=need_labels)
    if options.skip_line:
        notes.append(f"Skipped {some_lines(sorted(set(options.skip_line)))}, as asked.")
    return replace(table, notes=(*table.notes, *notes), warnings=tuple(warnings))


def _grid(content: Content, file: File, options: ReadOptions, like: Layout | None) -> Grid:
    grid = Grid(transposed(content, file, options) if options.transpose else content, like)
    file.check_expansion(_BYTES_A_COLUMN * len(grid.heading.names))
    if options.labels is not None:
        shared = ReadOptions(
            case=options.case, missing_value=options.missing_value, encoding=options.encoding
        )
        sheet, _ = _content(read_file(options.labels), shared, like)
        if not isinstance(sheet, Content):
            raise DataError(f"{file.name}: --labels needs a table, and not LIBSVM text.")
        join_labels(grid, Grid(sheet, None))
    return grid


def _content(
    file: File, options: ReadOptions, like: Layout | None
) -> tuple[Content | list[str], list[str]]:
    """A table's content or the lines of LIBSVM text, and notes."""
    if options.transpose:  # Then it is the transposed table's lines that are skipped.
        options = replace(options, skip_line=())
    if is_workbook(file):
        return read_sheet(file, options), []
    if kind := frame_format(file):
        return read_frame(file, kind, options, like), []
    lines, encoding = decode_lines(file, options.encoding)
    note = f"The text is not UTF-8, and was read as {encoding}; --encoding names another."
    return _text_content(lines, file.name, options), [note] * (encoding != "utf-8")


def _text_content(lines: list[str], source: str, options: ReadOptions) -> Content | list[str]:
    for number in options.skip_line:
        if 1 <= number <= len(lines):
            lines[number - 1] = "\n"  # The other lines keep their numbers.
    for name, opening in _OTHER_FORMATS.items():
        if options.format is None and re.match(opening, "".join(lines[:20]), re.IGNORECASE):
            raise DataError(f"{source}: this is {name}, which is not read. Save the table as CSV.")

    is_unspecified = options.format is None and options.separator is None
    if options.format is None and is_arff(lines):
        return read_arff(lines, source, options)
    if options.format == "libsvm" or (is_unspecified and looks_like_libsvm(lines)):
        return lines
    separator = options.separator or find_separator(lines)
    return Content(lambda: split_records(lines, separator, source), source, options, (), separator)
