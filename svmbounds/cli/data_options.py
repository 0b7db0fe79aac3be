"""The options that say which data to read and how, shared by every command that reads any."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any

import click

from svmbounds.cli.messages import in_flags
from svmbounds.cli.option_groups import Command, decorated
from svmbounds.io.errors import DataError, naming_the_guess
from svmbounds.io.options import CASE_POLICIES, FORMATS, MISSING_POLICIES, ReadOptions
from svmbounds.remedies import Message, Option, option, options_of, with_options

if TYPE_CHECKING:
    from svmbounds.io.table import Table


DATA_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)

_HEADING = "Reading the data"
_TRAINING_ONLY = [
    click.option(
        "--use",
        metavar="COL",
        multiple=True,
        help="Train on this column, although it looks like an id or holds dates. Repeatable.",
    ),
    click.option(
        "--groups", metavar="COL", help="Rows that share this column are held out together."
    ),
    click.option(
        "--group-pattern",
        metavar="REGEX",
        help="Take the group from the part of --groups that this matches: '^[0-9]+' for 309_1.",
    ),
    click.option(
        "--categorical",
        metavar="COL",
        multiple=True,
        help="Read this column as text, even if it holds numbers. Repeatable.",
    ),
]
_READING = [
    click.option("--label", metavar="COL", help="The column of classes, by name or number from 1."),
    click.option("--drop", metavar="COL", multiple=True, help="Leave this column out. Repeatable."),
    click.option("--transpose", is_flag=True, help="DATA has a column for each sample."),
    click.option(
        "--labels",
        type=click.Path(exists=True, dir_okay=False),
        help="A table of the samples' names and labels.",
    ),
    click.option(
        "--missing",
        type=click.Choice(MISSING_POLICIES),
        help="What to do with a row that lacks a predictor's value.  [default: impute; error for "
        "a model that was trained otherwise]",
    ),
    click.option(
        "--missing-value",
        metavar="WORD",
        multiple=True,
        help="Another spelling of a missing value. Repeatable.",
    ),
    click.option(
        "--case",
        type=click.Choice(CASE_POLICIES),
        default="error",
        show_default=True,
        help="What to do with labels that differ only in case or form.",
    ),
    click.option(
        "--header",
        metavar="LINE",
        type=click.IntRange(min=0),
        help="The line that holds the column names; 0 for none.",
    ),
    click.option(
        "--skip-line",
        metavar="LINE",
        type=click.IntRange(min=1),
        multiple=True,
        help="Leave this line out. Repeatable.",
    ),
    click.option("--separator", metavar="CHAR", help="One character, or 'tab' or 'space'."),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, where 1,234 could mean either.",
    ),
    click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Western European."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number."),
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        help="The kind of text, if it is taken for the other.",
    ),
]

# These describe one file's own lines and columns, so a second file does not inherit them.
# Whether it is transposed is found from the training table's layout.
_OF_ONE_FILE = (
    "label",
    "one_class",
    "drop",
    "use",
    "groups",
    "by",
    "categorical",
    "header",
    "skip_line",
    "sheet",
    "group_pattern",
    "time",
    "transpose",
)


@dataclass
class DataSource:
    """The training data that the user named. `path` is None for the example."""

    path: str | None
    options: dict[str, Any]
    guessed_label: str | None = None

    def read(self) -> Table:
        from svmbounds.io.reader import read_breast_cancer, read_table

        if self.path is None:
            table = read_breast_cancer(**self.options)
        else:
            table = read_table(self.path, **self.options)
        if not self.options.get("one_class"):
            table.check_trainable()
        self.guessed_label = None if self.path is None else table.guessed_label
        return _with_flags(_with_categories(table, self.options.get("categorical", ())))

    def read_test(self, path: str, training: Table, sheet: str | None = None) -> Table:
        """Read a second labelled file, whose columns are matched to the training table's."""
        own = {"sheet": sheet, "by": list(training.by)}
        return self._read_like(training, path, need_labels=bool(training.layout.classes), **own)

    def read_unlabelled(self, path: str, training: Table) -> Table:
        """Read a second file's features and groups, but no labels that it may have."""
        return self._read_like(training, path, ignore_labels=True)

    def _read_like(self, training: Table, path: str, **own: Any) -> Table:
        from svmbounds.io import read_table

        def for_second_file(each: Option) -> str | None:
            """--skip-line and the like would act on DATA, so they are no remedy here."""
            if each.keyword == "sheet" and "sheet" in own:
                return option("test_sheet")
            return None if each.keyword in _OF_ONE_FILE else Message(each)

        shared = {name: value for name, value in self.options.items() if name not in _OF_ONE_FILE}
        try:
            return _with_flags(read_table(path, like=training.layout, **shared, **own))
        except DataError as error:
            raise DataError(with_options(str(error), for_second_file)) from error


def _with_flags(table: Table) -> Table:
    """A command prints the notes as they are."""
    return replace(table, notes=tuple(map(in_flags, table.notes)))


def _with_categories(table: Table, categorical: Sequence[str]) -> Table:
    """Mark the columns that the user calls categories, so that none is taken for a subject."""
    from svmbounds.io.tables.roles import columns_named

    names = columns_named(table.layout.columns, categorical) if table.layout.columns else set()
    features = dict.fromkeys(names.intersection(table.layout.text_features), "category")
    others = {name: texts for name, texts in table.identifiers.items() if name not in names}
    return replace(table, X=table.X.astype(features) if features else table.X, identifiers=others)


def reading_options(command: Command) -> Command:
    """Add the options for reading a file. The command gets them as one dictionary, `reading`."""

    @functools.wraps(command)
    def with_reading(**arguments: Any) -> Any:
        names = [field.name for field in fields(ReadOptions) if field.name in arguments]
        reading = {name: value for name in names if (value := arguments.pop(name)) is not None}
        if "jobs" in arguments:
            reading["n_jobs"] = arguments["jobs"]
        return command(reading=reading, **arguments)

    return decorated(with_reading, _READING, _HEADING)


def table_options(command: Command) -> Command:
    """Add `reading_options`, and those that only a table to train on takes."""
    return reading_options(decorated(command, _TRAINING_ONLY, _HEADING))


def data_options(command: Command) -> Command:
    """Add DATA, --example and the reading options. The command gets one `DataSource`, `data`."""

    @functools.wraps(command)
    def with_data(
        data: str | None, example: str | None, reading: dict[str, Any], **rest: Any
    ) -> Any:
        if (data is None) == (example is None):
            advice = " Put DATA before --one-class." if reading.get("one_class") else ""
            raise click.UsageError(f"Give either a DATA file or --example breast-cancer.{advice}")
        source = DataSource(data, reading)
        try:
            return command(data=source, **rest)
        except ValueError as error:
            if type(error) is ValueError and options_of(str(error)):
                raise  # It is about the options, and not about the rows.
            raise ValueError(naming_the_guess(error, source.guessed_label)) from error

    source = [
        click.argument("data", type=DATA_FILE, required=False),
        click.option(
            "--example",
            type=click.Choice(["breast-cancer"]),
            help="Use built-in data instead of a file.",
        ),
    ]
    return decorated(table_options(with_data), source)
