"""What reading a data file returns."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmbounds.io.cells import find_classes
from svmbounds.io.errors import DataError, listing, location, quoted


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How training data was laid out, which is what it takes to read new data the same way.

    Attributes
    ----------
    n_features : int
    classes : tuple
    columns, features, text_features : tuple of str
        All columns, the features, and those of text. They are empty for LIBSVM text and arrays.
    categories : dict
        The texts of each text feature.
    unused : tuple of str
        The features that a loaded model did not select. New data may lack them.
    label, groups, time : str or None
        The names of those columns.
    group_pattern : str or None
    has_header, is_sparse : bool
    missing_values : tuple of str
        The user's own spellings of a missing value.
    merges_case, imputes : bool
        Whether case was merged, and missing values left to the model. New data follows suit.
    first_index : int or None
        For LIBSVM text, whether its indices start at 0 or at 1.
    """

    n_features: int
    classes: tuple[Any, ...]
    columns: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    text_features: tuple[str, ...] = ()
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict, repr=False, compare=False)
    unused: tuple[str, ...] = field(default=(), repr=False, compare=False)
    label: str | None = None
    groups: str | None = None
    group_pattern: str | None = None
    time: str | None = None
    has_header: bool = False
    is_sparse: bool = False
    missing_values: tuple[str, ...] = ()
    merges_case: bool = False
    imputes: bool = False
    first_index: int | None = None


@dataclass(frozen=True, kw_only=True)
class Table:
    """Rows ready for `default_pipeline`, and what the reader did to get them.

    Attributes
    ----------
    X : DataFrame or CSR matrix
        Float and text columns, or the sparse rows of LIBSVM text or ARFF.
    y : ndarray
        The labels. Only in new data can some or all be None.
    groups, subgroups : ndarray of str, or None
        The columns named by `groups` and `by`. A whole number has one spelling: 1 for 01 and 1.0.
    subgroups_name : str or None
    times : array or None
        The column named by `time`, as numbers, dates or ordered categories.
    identifiers : dict of ndarray
        The texts of the columns that were left out, one of which could name a subject.
    stand_ins : tuple of str
        The unused features that new data lacks. `X` has a constant for each.
    guessed_label : str or None
        The name of the label, if it is the label only by its place.
    kept : dict of ndarray
        The columns named by `keep`, as they are written.
    lines : ndarray of int
        The line of the file that each row came from.
    source : str
    layout : Layout
    notes, warnings : tuple of str
        Sentences for a report on what was done, and the message of each `DataWarning`.
    dropped_rows : int
        The number of rows that were left out for a missing value.
    """

    X: Any
    y: NDArray[Any]
    groups: NDArray[Any] | None = None
    subgroups: NDArray[Any] | None = None
    subgroups_name: str | None = None
    times: Any = None
    identifiers: dict[str, NDArray[Any]] = field(default_factory=dict)
    stand_ins: tuple[str, ...] = ()
    guessed_label: str | None = None
    kept: dict[str, NDArray[Any]] = field(default_factory=dict)
    lines: NDArray[np.int64]
    source: str
    layout: Layout
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    dropped_rows: int = 0

    @property
    def imputed_values(self) -> int:
        """The number of missing values in `X`, which the model will fill."""
        return int(self.X.isna().to_numpy().sum()) if isinstance(self.X, pd.DataFrame) else 0

    @property
    def label_name(self) -> str | None:
        return self.layout.label

    def class_named(self, text: str, option: str = "--positive") -> Any:
        """Give the class, as `y` holds it, that `text` spells: 1 for "+1", or "yes" for "YES".

        If there is none, a `DataError` names the `option` that the text was given to.
        """
        (found,) = find_classes([text], self.layout.classes)
        if found is None:
            raise DataError(
                f"{location(self.source, None, self.label_name)}: {option} names {quoted(text)}, "
                f"but the classes are {listing(self.layout.classes, limit=20)}. Give one of them."
            )
        return found

    def setting_aside(self, feature: str) -> Self:
        """Give the table without one of its features."""
        layout = self.layout
        layout = replace(
            layout,
            n_features=layout.n_features - 1,
            features=tuple(name for name in layout.features if name != feature),
            text_features=tuple(name for name in layout.text_features if name != feature),
            categories={
                name: texts for name, texts in layout.categories.items() if name != feature
            },
        )
        return replace(self, X=self.X.drop(columns=feature), layout=layout)

    def check_trainable(self) -> None:
        """Raise a `DataError` unless there are two classes or more."""
        if len(self.layout.classes) < 2:
            raise DataError(
                f"{location(self.source, None, self.label_name)}: every row has the label "
                f"{listing(self.layout.classes)}. Give rows of two classes, or name another "
                "column with --label."
            )
