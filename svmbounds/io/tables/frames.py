"""Stata, SPSS and Parquet files, which libraries read as data frames."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from svmbounds.io.cells import spell
from svmbounds.io.errors import DataError, argument, location, quoted, warn
from svmbounds.io.options import ReadOptions
from svmbounds.io.source import File
from svmbounds.io.table import Layout
from svmbounds.io.tables.declared import declare
from svmbounds.io.tables.records import Content, Record, within_limits

ValueLabels = dict[str, dict[Any, str]]


def _stata(file: File) -> tuple[pd.DataFrame, ValueLabels]:
    with pd.io.stata.StataReader(io.BytesIO(file.content), convert_categoricals=False) as reader:
        frame, sets = reader.read(), reader.value_labels()
        # pandas' own conversion fails where two codes share a label, and loses the codes.
        return frame, dict(
            zip(frame, (sets.get(name, {}) for name in reader._lbllist), strict=True)
        )


def _spss(file: File) -> tuple[pd.DataFrame, ValueLabels]:
    import pyreadstat

    _, about = pyreadstat.read_sav(io.BytesIO(file.content), metadataonly=True)
    file.check_expansion((about.number_rows or 0) * len(about.column_names))
    return pyreadstat.read_sav(io.BytesIO(file.content))[0], about.variable_value_labels


def _parquet(file: File) -> tuple[pd.DataFrame, ValueLabels]:
    from pyarrow import parquet

    about = parquet.read_metadata(io.BytesIO(file.content))
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    file.check_expansion(sum(8 * one.num_values + one.total_uncompressed_size for one in chunks))
    # With a dictionary, a text is held once however often it is repeated.
    reader = parquet.ParquetFile(io.BytesIO(file.content), read_dictionary=about.schema.names)
    return reader.read(use_threads=False).to_pandas(integer_object_nulls=True), {}


_FORMATS: dict[str, tuple[tuple[bytes, ...], Callable[[File], Any]]] = {
    "Stata": (
        (b"<stata_dta>", *(bytes([v, o, 1, 0]) for v in range(104, 116) for o in (1, 2))),
        _stata,
    ),
    "SPSS": ((b"$FL2", b"$FL3"), _spss),
    "Parquet": ((b"PAR1\x15",), _parquet),
}


def frame_format(file: File) -> str | None:
    starts = file.content.startswith
    return next((name for name, (signatures, _) in _FORMATS.items() if starts(signatures)), None)


def read_frame(file: File, kind: str, options: ReadOptions, like: Layout | None) -> Content:
    """The rows, numbered as in a CSV with a header. Declared missing values become empty cells."""
    try:
        frame, value_labels = _FORMATS[kind][1](file)
    except ImportError as error:
        raise DataError(
            f"{file.name}: {kind} files need an extra. Install it with "
            "`pip install 'svmbounds[formats]'`, or save the table as CSV."
        ) from error
    except DataError:
        raise
    except Exception as error:  # Each library has its own, and lets Python's through.
        raise DataError(
            f"{file.name}: this {kind} file cannot be read ({quoted(error)}). Copy it again, or "
            "save the table as CSV."
        ) from error
    index = frame.index
    row_names = index.nlevels if any(index.names) or index.dtype.kind not in "iu" else 0
    frame = frame.reset_index(drop=not row_names, allow_duplicates=True)
    header, columns, text = Record(1, list(map(spell, frame.columns))), [], []
    for position, (name, values) in enumerate(frame.items()):
        labels = value_labels.get(name, {})
        if missing := [code for code in labels if spell(code) in options.missing_value]:
            values = values.mask(values.isin(missing))
        if labels and name != options.time and _is_coded(values, labels, file.name, like):
            text.append(position)
            values = values.astype(object).replace(labels)
        elif values.dtype == "float32":  # 0.1 is not to become 0.10000000149.
            values = values.astype(str).astype(float)
        columns.append(map(spell, values.astype(object).to_numpy(na_value=None)))
    rows = (Record(line, list(row)) for line, row in enumerate(zip(*columns, strict=True), 2))
    options = declare(options, header, text)
    content = Content.of([header, *within_limits(rows, file)], file.name, options)
    return replace(content, spare=range(row_names))


def _is_coded(values: pd.Series, labels: dict[Any, str], source: str, like: Layout | None) -> bool:
    """Whether the values stand for their labels. A measurement labels only a few, if any."""
    if like is not None and values.name in like.features:
        return values.name in like.text_features
    codes = values.dropna().unique().tolist()
    named = {labels[code]: code for code in codes if code in labels}
    if 0 < len(named) < len(codes):
        label, code = max(named.items(), key=lambda entry: entry[1])
        warn(
            location(source, None, values.name),
            f"not every value has a label of its own, so the values are used. If {spell(code)}, "
            f"{quoted(label)}, is no measurement, pass --missing-value {argument(spell(code))}.",
        )
    return len(named) == len(codes)
