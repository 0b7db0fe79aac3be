"""Put a `Table` together. Training tables and new rows share these steps."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmbounds.io.cells import number
from svmbounds.io.errors import DataError, listing
from svmbounds.io.table import Layout, Table
from svmbounds.io.tables import codes, labels
from svmbounds.io.tables.columns import Column, Columns
from svmbounds.io.tables.missing import Mask
from svmbounds.io.tables.roles import Roles
from svmbounds.remedies import option, remedy

MAX_DENSE_CELLS = 10_000_000


def table_of(
    X: Any,
    y: labels.Labels,
    columns: Columns,
    roles: Roles,
    kept: Mask,
    layout: Layout,
    notes: Sequence[str],
) -> Table:
    """`X` holds the kept rows only, and `y` all of them."""
    numbered = set(layout.numbered)

    def names_in(name: str | None, column: Column, **settings: Any) -> NDArray[np.object_]:
        # Two files must spell a subject alike, though only one may have its labels.
        if name in numbered:
            column = codes.numbered(column)
        else:
            column = codes.as_in_training(column, layout.value_labels.get(name or "", {}))
        return column.identifiers(merge_case=layout.merges_case, **settings)[kept]

    groups = None
    if roles.groups is not None:
        groups = names_in(layout.groups, columns[roles.groups], pattern=layout.group_pattern)
    return Table(
        X=X,
        y=labels.typed(y[kept]),
        groups=groups,
        by={
            name: names_in(name, columns[own], missing="(missing)")
            for name, own in roles.by.items()
        },
        identifiers={name: names_in(name, columns[own]) for name, own in roles.identifiers.items()},
        kept={name: columns[name].labelled().spellings()[kept] for name in roles.kept},
        lines=columns.lines[kept],
        source=columns.source,
        layout=layout,
        notes=tuple(notes),
        dropped_rows=int((~kept).sum()),
    )


def rows_of(features: Mapping[str, NDArray[Any]], kept: Mask) -> dict[str, NDArray[Any]]:
    if kept.all():
        return dict(features)
    return {name: values[kept] for name, values in features.items()}


def data_frame(features: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    if any(values.dtype == object for values in features.values()):
        return pd.DataFrame(features)
    # Row by row, as the kernels read them.
    numbers = np.stack(list(features.values()), axis=1) if features else np.empty((0, 0))
    return pd.DataFrame(numbers, columns=list(features), copy=False)


def sparse_features(columns: Columns, names: Collection[str], text: Collection[str]) -> Any:
    """Give these columns as a sparse matrix, or None if the file or one of them is not sparse."""
    sparse = columns.frame.sparse
    if sparse is None:
        return None
    missing_codes = [number(code, ".") for code in columns.options.missing_value]
    entries = sparse.matrix.tocoo()
    is_unusual = ~np.isfinite(entries.data) | np.isin(entries.data, np.array(missing_codes, float))
    unusual = set(entries.col[is_unusual].tolist())
    dense = [
        name
        for name in names
        if name in text
        or name not in sparse.positions
        or sparse.positions[name] in unusual
        or 0 in missing_codes
    ]
    if not dense:
        return sparse.matrix[:, [sparse.positions[name] for name in names]].tocsr()
    if len(columns.lines) * len(names) > MAX_DENSE_CELLS:
        raise DataError(
            f"{columns.source}: with the texts or missing values of {listing(dense)} the rows "
            f"cannot stay sparse, and pass the limit of {MAX_DENSE_CELLS:,} cells."
            + remedy("leave those columns out with " + option("drop"))
        )
    return None
