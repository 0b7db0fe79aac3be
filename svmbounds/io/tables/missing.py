"""Apply the user's policy to the rows that have a missing value."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmbounds.io.errors import DataError, argument, counted, location, some_lines, tally, warn
from svmbounds.io.tables.columns import Column

Mask = NDArray[np.bool_]


def rows_to_keep(
    features: Mapping[str, NDArray[Any]],
    essential: Mapping[str, Mask],
    labels: NDArray[Any],
    columns: Mapping[str, Column],
) -> tuple[Mask, list[str]]:
    """Which rows stay, and notes that say what became of the others.

    The `essential` masks mark missing values that cannot be imputed, such as labels. The
    `columns` are by name, and those of a second file come last.
    """
    first = next(iter(columns.values()))
    lines, source, policy = first.lines, first.source, first.options.missing
    imputable = {name: pd.isna(values) for name, values in features.items()}
    missing = {name: mask for name, mask in {**imputable, **essential}.items() if mask.any()}
    dropped = np.zeros(len(lines), dtype=bool)
    for name, mask in missing.items():
        if policy != "impute" or name in essential:
            dropped |= mask
    if dropped.all() or (missing and policy == "error"):
        raise _refusal(missing, essential, labels, columns)

    notes = []
    if dropped.any():
        notes.append(
            f"Dropped {counted(int(dropped.sum()), 'row')} with a missing value "
            f"({some_lines(lines[dropped])}), so the results hold for rows that are complete."
        )
        warn(source, f"dropped {counted(int(dropped.sum()), 'row')} with a missing value.")
    counts = {name: int((mask & ~dropped).sum()) for name, mask in missing.items()}
    if imputed := {name: count for name, count in Counter(counts).most_common() if count}:
        notes.append(
            f"Imputed {counted(sum(imputed.values()), 'missing value')}, in {tally(imputed)}: a "
            "number by the training median, a text as a category of its own."
        )
    return ~dropped, notes


def _refusal(
    missing: Mapping[str, Mask],
    essential: Mapping[str, Mask],
    labels: NDArray[Any],
    columns: Mapping[str, Column],
) -> DataError:
    name = min(missing, key=lambda name: int(missing[name].argmax()))
    column = columns[name]
    lines, is_new = column.lines, column.is_new_data
    worst = max(missing, key=lambda name: int(missing[name].sum()))
    incomplete = np.logical_or.reduce(list(missing.values()))
    # Training needs two classes, unless the file never had them.
    classes_needed = 1 if is_new else min(2, len(set(labels) - {None}))
    remedies = []
    if not incomplete.all() and len(set(labels[~incomplete])) >= classes_needed:
        remedies.append("pass --missing drop to leave such rows out")
    if name not in essential and not any(mask.all() for mask in essential.values()):
        remedies.append("pass --missing impute to fill the values in")
    if 2 * missing[worst].sum() > len(lines) and not (worst in essential or is_new):
        remedies.append(f"leave out the mostly empty column with --drop {argument(worst)}")
    remedy = ", or ".join(remedies) or "fill the values in"
    return DataError(
        f"{location(column.source, int(lines[missing[name].argmax()]), name)}: the value is "
        f"missing ({incomplete.sum():,} of {counted(len(lines), 'row')} lack one). "
        f"{remedy[0].upper()}{remedy[1:]}."
    )
