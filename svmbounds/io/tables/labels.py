"""Read the column of labels."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmbounds.io import cells
from svmbounds.io.errors import DataError, argument, counted, listing, location, quoted, warn
from svmbounds.io.tables.columns import Column

Label = str | int | float | bool

# Not amounts or percentages, and not codes with leading zeros: those keep their spelling.
_NUMBERED = re.compile(r"[+\-−]?(0|[1-9]\d{0,14})([.,]\d*)?([eE][+-]?\d{1,2})?")
_SURELY_MISSING = {"", "nan", "?"}


def read_labels(column: Column, *, as_text: bool = False) -> NDArray[np.object_]:
    """Each row's label, or None: integers if all are whole numbers, and else strings."""
    values = column.values
    numbers = {value: _number(value) for value in values if not cells.is_missing(value)}
    # Beside two numbered classes NA is missing. Beside words, it is one more word.
    has_classes = len(set(numbers.values())) > 1 or numbers.keys() >= set(values) - _SURELY_MISSING
    if not as_text and None not in numbers.values() and has_classes:
        return column.by_row(list(map(_numbered_classes(column, numbers).get, values)))

    if column.options.case == "merge":
        values = column.merged_values()
    elif column.options.case == "error" and (variants := column.variants()):
        raise _one_class_or_two(column, *variants)
    missing = [value for value in values if value and cells.is_missing(value)]
    if missing and len(numbers) > 1 and not as_text:
        warn(
            column.location_of(missing[0]),
            f"{quoted(missing[0])} is taken as a class. If it means that the label is missing, "
            f"pass --missing-value {argument(missing[0])} --missing drop.",
        )
    return column.by_row([value or None for value in values])


def match_labels(column: Column, classes: Sequence[Label], needed: bool) -> NDArray[np.object_]:
    """As `read_labels`, for new data. With no `classes` to match, every label is None."""
    labels = dict(zip(column.values, cells.find_classes(column.values, classes), strict=True))
    unknown = [
        value for value, label in labels.items() if label is None and not cells.is_missing(value)
    ]
    if unknown and classes:
        where = column.location_of(unknown[0])
        problem = f"the model knows the labels {listing(classes)}, and not {listing(unknown)}"
        others = {value: _like(classes[0], value) for value in unknown}
        kinds = {isinstance(label, str) for label in (classes[0], *others.values())}
        if len(labels) == 1 and not needed:
            warn(where, f"{problem}. Every row has it, so it is taken for a placeholder.")
        elif len(kinds) > 1 or set(labels.values()) == {None}:
            raise DataError(f"{where}: {problem}. Spell them as in the training data.")
        else:
            warn(where, f"{problem}. Those rows count as errors.")
            labels |= others
    return column.by_row(list(labels.values()))


def typed(labels: NDArray[np.object_]) -> NDArray[Any]:
    """The labels as an array of numbers, if all are numbers."""
    is_textual = any(label is None or isinstance(label, str) for label in set(labels))
    return labels if is_textual else np.array(labels.tolist())


def refuse_measurements(
    labels: NDArray[np.object_], column: Column, others: Sequence[Column]
) -> None:
    sizes = Counter(labels[~pd.isna(labels)].tolist())
    singles = sum(size == 1 for size in sizes.values())
    is_wide = len(others) > 2 * len(labels)
    if singles > (3 if is_wide else 5) and 2 * singles > len(sizes):
        raise DataError(
            f"{location(column.source, None, column.name)}: with {len(sizes):,} different values "
            f"in {counted(sizes.total(), 'row')}, this is a measurement or an id, and not a class. "
            f"{_advice(others)}"
        )


def check_classes(
    labels: NDArray[np.object_], kept: NDArray[np.bool_], column: Column, others: Sequence[Column]
) -> tuple[Label, ...]:
    """The classes of a training table, with a warning if they look like something else."""
    sizes, rows = Counter(labels[kept].tolist()), int(kept.sum())
    singles = [label for label, size in sizes.items() if size == 1]
    where = location(column.source, None, column.name)
    is_scale = len(sizes) > 10 and all(_NUMBERED.fullmatch(str(label)) for label in sizes)
    has_fractions = isinstance(min(sizes), str)
    if column.options.label is None and is_scale and (has_fractions or min(sizes.values()) < 5):
        message = f"its {len(sizes):,} numbers are taken as classes, but look like a measurement."
        warn(where, f"{message} {_advice(others)}")
    elif singles and rows > 5 * len(sizes):
        value = column.spellings()[labels == singles[0]][0]
        warn(
            column.location_of(value),
            f"no other row has the label {quoted(value)}. If it is a typo or a row of totals, "
            f"correct it, or leave it out with --skip-line {column.line_of(value)}.",
        )
    return tuple(sorted(sizes))


def _advice(others: Sequence[Column]) -> str:
    """Point to the outer columns that could hold classes, those of text first."""
    if not others:
        return "Start each line with its class."
    most = min(10, len(others[0].lines) // 3)
    few = [c for c in (*others[:50], *others[50:][-50:]) if 2 <= len(c.values) <= most]
    names = [column.name for column in sorted(few, key=Column.holds_numbers)]
    options = others[0].options
    if names or options.labels:
        such_as = f", such as {listing(names, limit=5)}" if names else ""
        return f"Name the column of classes with --label{such_as}."
    advice = "Name the column of classes with --label, or give a file of them with --labels."
    return (
        advice if options.transpose else f"{advice} If each column is a sample, pass --transpose."
    )


def _numbered_classes(column: Column, numbers: dict[str, Any]) -> dict[str, Label]:
    if all(number.is_integer() and abs(number) < 2**53 for number in numbers.values()):
        return {value: int(number) for value, number in numbers.items()}
    # 1.1 and 1.10 are one number, but as codes they are the first and the tenth.
    classes: dict[str, Label] = {value: f"{number:.15g}" for value, number in numbers.items()}
    first_spelling: dict[float, str] = {}
    for value, number in numbers.items():
        first = first_spelling.setdefault(number, value)
        if not number.is_integer() and len(first.lstrip("+")) != len(value.lstrip("+")):
            if column.options.case == "error":
                raise _one_class_or_two(column, first, value)
            if column.options.case == "keep":
                classes |= {first: first, value: value}
    return classes


def _one_class_or_two(column: Column, first: str, second: str) -> DataError:
    return DataError(
        f"{column.location_of(second)}: the label {quoted(second)} differs only in case or form "
        f"from {quoted(first)} on line {column.line_of(first)}. Pass --case merge if they are one "
        "class, or --case keep if they are two."
    )


def _number(value: str) -> float | None:
    return cells.number(value.replace(",", "."), ".") if _NUMBERED.fullmatch(value) else None


def _like(known: Label, value: str) -> Label:
    """An unknown label in the type of the known ones, where it has such a form."""
    number = _number(value)
    if isinstance(known, str) or number is None or not number.is_integer():
        return value
    return int(number)
