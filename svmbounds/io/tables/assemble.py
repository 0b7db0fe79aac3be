"""Turn a grid of cells into features, labels and groups."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from svmbounds.io import cells
from svmbounds.io.errors import (
    DataError,
    argument,
    counted,
    listing,
    location,
    naming_the_guess,
    numbered_column,
    quoted,
    tally,
    warn,
)
from svmbounds.io.table import Layout, Table
from svmbounds.io.tables import labels
from svmbounds.io.tables.columns import Column
from svmbounds.io.tables.grid import Grid
from svmbounds.io.tables.leakage import warn_of_suspects, warn_of_totals
from svmbounds.io.tables.missing import Mask, rows_to_keep
from svmbounds.io.tables.roles import Roles, roles_like, training_roles
from svmbounds.io.tables.sparse import MAX_DENSE_CELLS
from svmbounds.io.tables.times import read_times

Features = dict[str, NDArray[Any]]

_UNCALCULATED = (
    " A formula that was never calculated is empty: open and save the workbook in a spreadsheet "
    "program."
)


def assemble(grid: Grid, like: Layout | None, need_labels: bool) -> Table:
    """Read a table to train on or, with `like`, new data for a model of that layout."""
    if like is not None:
        return _new_table(grid, like, need_labels)
    roles = training_roles(grid.heading.names, grid.source, grid.options, grid.spare)
    assert roles.label is not None
    label = grid.columns[roles.label]
    guess = label.name if grid.options.label is None else None
    try:
        return replace(_training_table(grid, roles, label), guessed_label=guess)
    except DataError as error:
        raise DataError(naming_the_guess(error, guess)) from error


def _training_table(grid: Grid, roles: Roles, label: Column) -> Table:
    names, options, columns = grid.heading.names, grid.options, grid.columns
    others = [column for column in columns if column is not label]
    _check_hidden(grid, roles, label)
    _refuse_if_mostly_empty(label, grid)
    y = labels.read_labels(label, as_text=roles.label in roles.text)
    labels.refuse_measurements(y, label, others)
    matrix = _sparse_features(grid, roles)
    features = _training_features(columns, roles, grid) if matrix is None else {}

    essential, times = {label.name: pd.isna(y)}, None
    if roles.groups is not None:
        essential[names[roles.groups]] = pd.isna(columns[roles.groups].texts())
    if roles.time is not None:
        times = read_times(columns[roles.time])
        essential[names[roles.time]] = pd.isna(times)
    warn_of_totals(columns[:2])
    kept, missing_notes = rows_to_keep(features, essential, y, {one.name: one for one in columns})
    features = {name: values[kept] for name, values in features.items()}
    categories = {
        name: tuple(sorted(set(values) - {None}))
        for name, values in features.items()
        if values.dtype == object
    }
    layout = Layout(
        n_features=len(features or roles.features),
        classes=labels.check_classes(y, kept, label, others),
        columns=tuple(names),
        features=tuple(features or roles.features),
        text_features=tuple(categories),
        categories=categories,
        label=label.name,
        groups=None if roles.groups is None else names[roles.groups],
        group_pattern=options.group_pattern,
        time=None if roles.time is None else names[roles.time],
        is_sparse=matrix is not None,
        missing_values=tuple(options.missing_value),
        merges_case=options.case == "merge",
        imputes=options.missing == "impute",
        has_header=grid.heading.header_line is not None,
    )
    warn_of_suspects(features, y[kept], grid.source)
    last = "last column" if label is columns[-1] else "last free column"
    why = f" (the {last}; --label names another)" if options.label is None else ""
    notes = [f"The label is {quoted(label.name)}{why}, with the classes {listing(layout.classes)}."]
    notes += [*grid.notes, *_encoding_notes(categories), *missing_notes]
    X = _frame(features) if matrix is None else matrix[kept]
    in_use = {roles.label, roles.groups, roles.time, *roles.features.values()}
    subjects = [one for i, one in enumerate(columns) if i not in in_use]
    return replace(
        _table(X, y, columns, roles, kept, layout, notes),
        times=None if times is None else times[kept],
        identifiers={column.name: column.spellings()[kept] for column in subjects},
    )


def _new_table(grid: Grid, layout: Layout, need_labels: bool) -> Table:
    roles = roles_like(layout, grid.heading, grid.source, grid.options)
    if roles.label is None and need_labels:
        raise DataError(
            f"{grid.source}: there is no column {quoted(layout.label or 'label')} to take the "
            "labels from. Add it, or give it that name."
        )
    columns = grid.columns
    matrix: Any = _sparse_features(grid, roles) if layout.is_sparse else None
    features: Features = {}
    values: NDArray[Any]
    for name, index in roles.features.items() if matrix is None else ():
        column, is_unused = columns[index], name in layout.unused
        with suppress(*[DataError] * is_unused):
            if name in layout.categories:
                values = column.texts_among(layout.categories[name])
            else:
                values = column.texts() if index in roles.text else column.numbers()
            if not (is_unused and pd.isna(values).any()):
                features[name] = values
    label_name, y = None, np.full(len(columns[0].lines), None)
    if roles.label is not None:
        label_name = columns[roles.label].name
        y = labels.match_labels(columns[roles.label], layout.classes, need_labels)
    essential = {str(label_name): pd.isna(y)} if need_labels else {}
    warn_of_totals(columns[:2])
    by_name = {one.name: one for one in columns} | {
        n: columns[i] for n, i in roles.features.items()
    }
    kept, notes = rows_to_keep(features, essential, y, by_name)
    stand_ins = tuple(name for name in layout.unused if name not in features)
    if stand_ins:
        blanks = np.zeros(len(kept)), np.full(len(kept), "", dtype=object)
        features = {n: features.get(n, blanks[n in layout.text_features]) for n in layout.features}
    X = _frame({name: one[kept] for name, one in features.items()}) if features else matrix[kept]
    if layout.is_sparse:
        X = sparse.csr_matrix(X)
    if grid.heading.header_line and not layout.has_header:
        notes.append(f"Line {grid.heading.header_line} is a header; the columns go by position.")
    table = _table(
        X, y, columns, roles, kept, replace(layout, label=label_name), grid.notes + notes
    )
    return replace(table, stand_ins=stand_ins)


def _table(
    X: Any,
    y: NDArray[np.object_],
    columns: list[Column],
    roles: Roles,
    kept: Mask,
    layout: Layout,
    notes: list[str],
) -> Table:
    by = None if roles.subgroups is None else columns[roles.subgroups]
    groups = None if roles.groups is None else columns[roles.groups]
    identifiers = partial(Column.identifiers, merge_case=layout.merges_case)
    return Table(
        X=X,
        y=labels.typed(y[kept]),
        groups=None if groups is None else identifiers(groups, pattern=layout.group_pattern)[kept],
        subgroups=None if by is None else identifiers(by, missing="(missing)")[kept],
        subgroups_name=None if by is None else by.name,
        kept={columns[index].name: columns[index].spellings()[kept] for index in roles.kept},
        lines=columns[0].lines[kept],
        source=columns[0].source,
        layout=layout,
        notes=tuple(notes),
        dropped_rows=int((~kept).sum()),
    )


def _frame(features: Features) -> pd.DataFrame:
    if any(values.dtype == object for values in features.values()):
        return pd.DataFrame(features)
    return pd.DataFrame(np.array(list(features.values())).T, columns=list(features), copy=False)


def _sparse_features(grid: Grid, roles: Roles) -> Any:
    """The features as a sparse matrix, or None if the file or one of them is not sparse."""
    if grid.sparse is None:
        return None
    dense = [
        name
        for name, index in roles.features.items()
        if index in roles.text or not grid.sparse.is_numeric(index, grid.options.missing_value)
    ]
    if not dense:
        return grid.sparse.matrix(list(roles.features.values()))
    if len(grid.sparse.lines) * len(roles.features) > MAX_DENSE_CELLS:
        raise DataError(
            f"{grid.source}: with the texts or missing values of {listing(dense)} the rows cannot "
            f"stay sparse, and pass the limit of {MAX_DENSE_CELLS:,} cells. Leave those columns "
            "out with --drop."
        )
    return None


def _check_hidden(grid: Grid, roles: Roles, label: Column) -> None:
    if roles.label in grid.hidden and grid.options.label is None:
        raise DataError(
            f"{location(grid.source, None, label.name)}: the last column would be the label, but "
            f"it is hidden. Leave it out with --drop {argument(label.name)}, or name the label "
            "with --label."
        )
    hidden = [name for name, index in roles.features.items() if index in grid.hidden]
    if hidden := [name for name in hidden if not grid.columns[roles.features[name]].is_empty()]:
        warn(
            grid.source,
            f"the sheet hides {listing(hidden)}, but the model is trained on hidden columns too. "
            "To leave one out, pass --drop.",
        )


def _refuse_if_mostly_empty(label: Column, grid: Grid) -> None:
    empty = label.counts[label.values.index("")] if "" in label.values else 0
    if empty == len(label.lines):
        fault = "the label is empty in every row." + _UNCALCULATED * grid.is_sheet
    elif grid.options.label is None and 2 * empty > len(label.lines):
        fault = "the last column is taken as the label, but it is mostly empty."
    else:
        return
    remedy = "Name another column with --label."
    if grid.options.label is None:
        remedy = (
            f"Leave the column out with --drop {argument(label.name)}, or name the label with "
            "--label."
        )
    raise DataError(f"{label.location_of('')}: {fault} {remedy}")


def _training_features(columns: list[Column], roles: Roles, grid: Grid) -> Features:
    features: Features = {}
    empty = []
    for name, index in roles.features.items():
        column = columns[index]
        if column.is_empty():
            empty += [name] if name != numbered_column(index) else []
        elif index not in roles.text and column.holds_numbers():
            features[name] = column.numbers()
        else:
            features[name] = column.texts()
    cause = _UNCALCULATED * grid.is_sheet
    if not features:
        raise DataError(f"{grid.source}: every column but the label is empty.{cause}")
    if empty:
        warn(grid.source, f"left out {listing(empty)}, which no row has a value for.{cause}")
    return features


def _encoding_notes(texts: dict[str, tuple[str, ...]]) -> list[str]:
    if not texts:
        return []
    sizes = tally({name: len(values) for name, values in texts.items()})
    notes = [
        f"One-hot encoded {counted(len(texts), 'text column')}, with this many categories: {sizes}."
    ]
    missing = sorted(
        {value for values in texts.values() for value in values if cells.is_missing(value)}
    )
    if missing:
        notes.append(
            f"Among words, {listing(missing)} is a category; --missing-value makes it missing."
        )
    return notes
