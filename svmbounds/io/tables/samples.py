"""Data as laboratories keep it: a column for each sample, and the labels in a file of their own."""

from collections import Counter
from dataclasses import replace
from itertools import dropwhile
from statistics import median_high

import pandas as pd

from svmbounds.io.cells import is_number, loose, tidy
from svmbounds.io.errors import DataError, counted, is_numbered, listing, location, quoted
from svmbounds.io.options import ReadOptions
from svmbounds.io.source import File
from svmbounds.io.tables.grid import Grid
from svmbounds.io.tables.records import Content, Record, within_limits


def transposed(content: Content, file: File, options: ReadOptions) -> Content:
    """Make a line of each column. The first holds the features' names, the others a sample each."""
    rows = within_limits((r for r in content.records() if r.line >= (options.header or 0)), file)
    if len(rows) < 2:
        raise DataError(f"{content.source}: there are no rows of data.")
    width = median_high(len(row.cells) for row in rows)
    filled = median_high(sum(map(bool, row.cells)) for row in rows)
    # Titles and comments are left out.
    rows = [row for row in rows if any(row.cells[1:]) or len(row.cells) >= width]
    header, *body = dropwhile(lambda row: 2 * sum(map(bool, row.cells)) < filled, rows)
    if len(header.cells) == width - 1:  # R writes nothing above the features' names.
        header = Record(header.line, ["", *header.cells])
    for line, cells in (header, *body):
        if len(cells) < width or any(cells[width:]):
            raise DataError(
                f"{location(content.source, line)}: the row has {counted(len(cells), 'cell')}, "
                f"but most have {width:,}. Mend it, or name the line of the samples with --header."
            )
    columns = enumerate(zip(header.cells, *(row.cells for row in body), strict=False), 1)
    records = [Record(number, list(cells)) for number, cells in columns if any(cells)]
    if is_number(tidy(records[0].cells[0])):
        raise DataError(
            f"{location(content.source, header.line)}: --transpose needs the samples' names here, "
            "and the features' names in the first column. Add them."
        )
    records[0].cells[0] = "sample"
    note = (
        f"Transposed: the samples are {listing([row.cells[0] for row in records[1:]], 2)}, and "
        f"their columns {listing(records[0].cells[1:], 2)}."
    )
    options = replace(options, header=records[0].line, keep=("sample", *options.keep))
    turned = Content.of(records, f"{content.source} (transposed)", options, *content.notes, note)
    return replace(turned, separator=content.separator, spare=(0,))


def join_labels(grid: Grid, sheet: Grid) -> None:
    """Add the columns of a sample sheet to `grid`, where none of them is a feature.

    The samples' names are in the first column that both files have, or else in the first of each.
    """
    own = {loose(name): i for i, name in enumerate(grid.heading.names) if not is_numbered(name)}
    last = sheet.columns[-1]
    keys = [one for one in sheet.columns if one is not last or len(last.values) == len(last.lines)]
    key = next((one for one in keys if loose(one.name) in own), sheet.columns[0])
    position = own.get(loose(key.name), 0)
    merge_case = grid.options.case == "merge"
    samples = grid.columns[position].identifiers(merge_case=merge_case).tolist()
    labelled = key.identifiers(merge_case=merge_case).tolist()
    where = location(sheet.source, None, key.name)
    if len(sheet.columns) < 2:
        raise DataError(
            f"{where}: --labels needs two columns, the samples' names and their labels."
        )
    if repeated := [name for name, count in Counter(labelled).items() if count > 1]:
        raise DataError(f"{where}: {listing(repeated)} must be on one line only.")
    unmatched = {
        grid.source: sorted(set(samples) - set(labelled)),
        sheet.source: sorted(set(labelled) - set(samples)),
    }
    if any(unmatched.values()):
        lists = [
            f"only {file} has {listing(names, 20)}" for file, names in unmatched.items() if names
        ]
        merge = ", or pass --case merge" * ({*map(loose, samples)} == {*map(loose, labelled)})
        raise DataError(
            f"{where}: the samples are not those in {quoted(grid.heading.names[position])} of the "
            f"data: {', and '.join(lists)}. Give both files the same names{merge}."
        )
    order = pd.Index(labelled).get_indexer(samples)
    grid.add([column.in_order(order) for column in sheet.columns if column is not key], position)
    grid.notes.append(f"Joined {sheet.source} by the names in {quoted(key.name)}.")
