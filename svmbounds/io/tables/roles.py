"""Give each column of a file its role: feature, label, group, or none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from svmbounds.io.cells import loose
from svmbounds.io.errors import DataError, counted, listing, numbered_column, quoted, warn
from svmbounds.io.options import ReadOptions
from svmbounds.io.table import Layout
from svmbounds.io.tables.header import Heading


@dataclass(frozen=True)
class Roles:
    """Positions of columns in the file."""

    features: dict[str, int]
    text: set[int]
    """The features that must be read as text."""
    label: int | None
    groups: int | None
    subgroups: int | None
    time: int | None
    kept: Sequence[int]


def _plain(name: str) -> str:
    """Programs rewrite "Body mass" as body_mass or, in R, Body.mass."""
    return re.sub(r"[ _.]", " ", loose(name))


class _Finder:
    """Finds a column by its exact name, by its name in another form, or by its number."""

    def __init__(self, names: Sequence[str], source: str) -> None:
        self.names, self.source = names, source
        self._exact = {name: index for index, name in enumerate(names)}
        self._loose = {_plain(name): index for name, index in reversed(self._exact.items())}

    def named(self, name: str) -> int | None:
        return self._exact.get(name, self._loose.get(_plain(name)))

    def chosen(self, choice: str | int, option: str) -> int:
        """A name wins over a number, so "column 3" is the sure way to give a position."""
        digits = str(choice).removeprefix("column ")
        position = int(digits) - 1 if digits.isdecimal() else -1
        is_position = 0 <= position < len(self.names)
        if isinstance(choice, str) and (index := self.named(choice)) is not None:
            if is_position and position != index and choice == digits:
                warn(
                    self.source,
                    f"{option} {choice} is taken as the column named {choice!r}, which is "
                    f"{numbered_column(index)}. For {quoted(self.names[position])}, pass "
                    f"{option} {numbered_column(position)!r}.",
                )
            return index
        if is_position:
            return position
        raise DataError(
            f"{self.source}: {option} names {quoted(choice)}, but the columns are "
            f"{listing(self.names, limit=20)}. Give a name, or a number up to {len(self.names)}."
        )

    def optional(self, choice: str | int | None, option: str) -> int | None:
        return None if choice is None else self.chosen(choice, option)

    def all_chosen(self, choices: Sequence[str | int], option: str) -> set[int]:
        """A choice that is no column's name may be several, separated by commas."""
        parts: list[str | int] = []
        for choice in choices:
            is_list = isinstance(choice, str) and self.named(choice) is None
            parts += str(choice).split(",") if is_list else [choice]
        return {self.chosen(part, option) for part in parts}


def columns_named(names: Sequence[str], choices: Sequence[str | int]) -> set[str]:
    """The names of the columns that an option has chosen."""
    return {names[index] for index in _Finder(names, "").all_chosen(choices, "")}


def training_roles(
    names: Sequence[str], source: str, options: ReadOptions, spare: Collection[int]
) -> Roles:
    """The `spare` columns can have any role but that of a feature."""
    find = _Finder(names, source)
    groups = find.optional(options.groups, "--groups")
    subgroups = find.optional(options.by, "--by")
    time = find.optional(options.time, "--time")
    if options.group_pattern and groups is None:
        raise DataError(f"{source}: --group-pattern needs a column. Name it with --groups.")
    taken: dict[int | None, str] = dict.fromkeys(find.all_chosen(options.drop, "--drop"), "--drop")
    taken |= {time: "--time", groups: "--groups"}
    free = [index for index in range(len(names)) if index not in taken]
    if len(free) < 2:
        remedy = (
            "Leave fewer out" if len(names) > 1 else "If the file has more, name its --separator"
        )
        raise DataError(
            f"{source}: a label and at least one feature are needed, but there is only "
            f"{counted(len(free), 'column')} to use. {remedy}."
        )
    if (label := find.optional(options.label, "--label")) is None:
        label = free[-2] if free[-1] == subgroups else free[-1]
    if label not in free or label == subgroups:
        option = "--by" if label == subgroups else taken[label]
        raise DataError(
            f"{source}: {quoted(names[label])} is the label, so it cannot be given to {option} too."
        )
    features = {names[index]: index for index in free if index != label and index not in spare}
    text = find.all_chosen(options.categorical, "--categorical")
    kept = sorted(find.all_chosen(options.keep, "--keep"))
    return Roles(features, text, label, groups, subgroups, time, kept)


def roles_like(layout: Layout, heading: Heading, source: str, options: ReadOptions) -> Roles:
    """Find a model's columns in new data: by name if both have names, and else by position."""
    wanted = layout.features or tuple(map(numbered_column, range(layout.n_features)))
    label_name = layout.label or "label"
    own = _Finder(heading.names, source)
    unused = own.all_chosen(options.drop, "--drop")
    label = own.optional(options.label, "--label")
    if layout.has_header and heading.header_line is not None:
        find = own
    else:
        usable = [i for i in range(len(heading.names)) if i not in unused and i != label]
        names = [""] * len(heading.names)
        by_position = _names_by_position(layout, wanted, len(usable), source)
        for index, name in zip(usable, by_position, strict=True):
            names[index] = name
        find = _Finder(names, source)

    features = {name: found for name in wanted if (found := find.named(name)) is not None}
    # One column cannot stand for two features whose names are alike.
    uses = Counter(features.values())
    features = {n: i for n, i in features.items() if uses[i] == 1 or find.names[i] == n}
    known = {*features, *layout.unused}
    if absent := [name for name in wanted if name not in known]:
        raise DataError(
            f"{source}: the model needs {listing(absent)}, but the columns are "
            f"{listing(heading.names, limit=20)}. Add or rename them. If the first line is data, "
            "pass --header 0."
        )
    if label is None and (label := find.named(label_name)) in unused:
        label = None
    if label is None and options.labels is not None:
        label = len(heading.names) - 1
    text = {features[name] for name in layout.text_features if name in features}
    groups = None if layout.groups is None else find.named(layout.groups)
    subgroups = None if options.by is None else find.named(str(options.by))
    if options.by is not None and subgroups is None:
        warn(source, f"there is no column {quoted(options.by)}, so these rows have no subgroups.")
    kept = sorted(own.all_chosen(options.keep, "--keep"))
    return Roles(features, text, label, groups, subgroups, None, kept)


def _names_by_position(
    layout: Layout, features: Sequence[str], width: int, source: str
) -> Sequence[str]:
    label = layout.label or "label"
    unlabelled = [name for name in layout.columns if name != label]
    orders = {layout.columns, tuple(unlabelled), tuple(features)}
    if not layout.columns:
        orders.add((*features, label))
    fitting = [order for order in orders if len(order) == width]
    if len(fitting) != 1:
        raise DataError(
            f"{source}: without names in both files, columns are matched by position. This file "
            f"has {width}, and the model was trained on {counted(len(features), 'feature')} from "
            f"{counted(len(layout.columns) or len(features) + 1, 'column')}. Lay it out like the "
            "training data, with or without the label."
        )
    return fitting[0]
