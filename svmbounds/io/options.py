"""The choices that settle what a data file leaves open."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from svmbounds.remedies import option

MISSING_POLICIES = ("impute", "drop", "error")
CASE_POLICIES = ("error", "merge", "keep")
FORMATS = ("table", "libsvm")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The keywords of `read_table`. All but `n_jobs` are command-line options of that name too.

    A column is given by its name, or by its number counted from 1.

    Parameters
    ----------
    label : str or int, optional
        The column to predict; by default the last.
    one_class : bool or str, optional
        The label of the only class that a one-class model is to accept. True means that all the
        rows are of it, and then a table has no column of labels unless one is named or declared.
        With `like`, it is the label that the model's class has in this file.
    drop, categorical, keep : sequence of str or int
        Columns to leave out, to read as text, and to copy to `Table.kept`.
    use : sequence of str or int
        Columns to train on although they would be left out, as ids, dates and weights are.
    groups : str or int, optional
        The column that says which rows belong together. It is not a feature.
    group_pattern : str, optional
        A regular expression. The group is what it, or its first parenthesis, matches in `groups`.
    time : str or int, optional
        The column that says when each row was recorded. It is not a feature.
    transpose : bool
        The file has a column for each sample. Their names become the column "sample".
    labels : str or path-like, optional
        A file of the samples' names and labels. It may also hold `groups`, `by` and `time`.
    by : str or int, or a sequence of them
        Columns to copy to `Table.by`. Each stays a feature, unless it is dropped.
    missing : {"impute", "drop", "error"}
        What to do with a row that lacks a feature's value: keep it for the model to fill in, leave
        it out, or stop. A row without a label is left out, except under "error".
    missing_value : sequence of str
        Further spellings of a missing value.
    case : {"error", "merge", "keep"}
        What to do with labels that differ only in case or form.
    header : int, optional
        The line that holds the column names, or 0 if none does.
    skip_line : sequence of int
        Lines to leave out.
    separator, decimal, encoding : str, optional
        One character, "tab" or "space"; the decimal mark in 1,234; the name of a Python codec.
    sheet : str, optional
        The name or number of a workbook's sheet.
    format : {"table", "libsvm"}, optional
        The kind of text, if it is taken for the other.
    n_jobs : int, optional
        Threads for delimited text of over 1,000 columns; by default one. A command that has
        `--jobs` uses that many.
    """

    label: str | int | None = None
    one_class: bool | str = False
    drop: Sequence[str | int] = ()
    use: Sequence[str | int] = ()
    groups: str | int | None = None
    group_pattern: str | None = None
    time: str | int | None = None
    transpose: bool = False
    labels: str | os.PathLike[str] | None = None
    by: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    categorical: Sequence[str | int] = ()
    missing: str = "impute"
    missing_value: Sequence[str] = ()
    case: str = "error"
    header: int | None = None
    skip_line: Sequence[int] = ()
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    format: str | None = None
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        for name in ("drop", "use", "by", "keep", "categorical", "missing_value", "skip_line"):
            object.__setattr__(self, name, _as_tuple(getattr(self, name)))
        object.__setattr__(self, "missing_value", tuple(map(str, self.missing_value)))
        spelled_out = {"tab": "\t", "\\t": "\t", "space": " "}
        object.__setattr__(self, "separator", spelled_out.get(self.separator or "", self.separator))
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(
                option("separator")
                + f" must be one character, 'tab' or 'space', not {self.separator!r}."
            )
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs):
            raise ValueError(
                f"n_jobs must be a number of threads, -1 or None, not {self.n_jobs!r}."
            )
        try:
            re.compile(self.group_pattern or "")
        except re.error as error:
            raise ValueError(
                option("group_pattern") + f" is no regular expression: {error}."
            ) from None
        choices = {
            "missing": MISSING_POLICIES,
            "case": CASE_POLICIES,
            "decimal": (None, ".", ","),
            "format": (None, *FORMATS),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                listed = ", ".join(repr(choice) for choice in allowed if choice)
                raise ValueError(f"{name} must be one of {listed}, not {getattr(self, name)!r}.")


def _as_tuple(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return (given,) if isinstance(given, str | int) else tuple(given)
