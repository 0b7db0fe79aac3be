"""What a file declares of its columns, as reading options. Orange does so in two lines."""

import re
from collections.abc import Sequence
from dataclasses import replace

from svmbounds.io.cells import loose
from svmbounds.io.options import ReadOptions
from svmbounds.io.tables.records import Record

_ORANGE_TYPE = re.compile(r"c|continuous|t|time|(?P<text>d|discrete|s|string|text|\S+( \S+)+)|")
_ORANGE_ROLE = re.compile(r"(?P<label>c|class)|(?P<unused>m|meta|i|ignore|w|weight)|(\S+=\S*)?")


def with_orange_header(
    sample: list[Record], options: ReadOptions
) -> tuple[list[Record], ReadOptions]:
    """Take out the two lines below the names in which Orange gives types and roles, if any."""
    if options.header is not None or [row.line for row in sample[:2]] != [1, 2] or len(sample) < 4:
        return sample, options
    types = [_ORANGE_TYPE.fullmatch(cell) for cell in sample[1].cells]
    flags = sample[2].cells if sample[2].line == 3 else []  # A line of no roles is blank.
    roles = [_ORANGE_ROLE.fullmatch(re.sub(r" \S+=.*", "", cell)) for cell in flags]
    body = sample[2 + bool(flags) :]
    # A row of data or of descriptions can match as well, since a type may list its values.
    is_data = any(all(map(_ORANGE_TYPE.fullmatch, row.cells)) for row in body[:20])
    has_keyword = any(cell.isalpha() for cell in (*sample[1].cells, *flags))
    is_named = all(sample[0].cells[:2]) and len(sample[0].cells) >= len(types)
    if is_data or not (all(types) and all(roles) and has_keyword and is_named):
        return sample, options
    label = [index for index, role in enumerate(roles) if role and role["label"]]
    unused = [index for index, role in enumerate(roles) if role and role["unused"]]
    text = [i for i, kind in enumerate(types) if kind and kind["text"]]
    options = replace(options, missing_value=(*options.missing_value, "?"))
    return [sample[0], *body], declare(options, sample[0], text, unused, label)


def declare(
    options: ReadOptions,
    header: Record,
    text: Sequence[int],
    unused: Sequence[int] = (),
    label: Sequence[int] = (),
) -> ReadOptions:
    """Add what a file says of its columns to the options. The user's choice of a label wins."""
    keys = {loose(name): index for index, name in enumerate(header.cells)}
    chosen = loose(str(options.label))
    own_label = keys.get(chosen, int(chosen) - 1 if chosen.isdecimal() else None)
    # Numbered classes stay numbers, as in any other file.
    default = label[0] if label else len(header.cells) - 1
    the_label = None if options.labels else default if options.label is None else own_label
    return replace(
        options,
        header=header.line,
        label=label[0] + 1 if label and options.label is None else options.label,
        drop=(*options.drop, *(index + 1 for index in unused if index != own_label)),
        categorical=(*options.categorical, *(index + 1 for index in text if index != the_label)),
    )
