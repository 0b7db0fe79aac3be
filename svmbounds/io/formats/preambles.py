"""The further lines that Orange and Qualtrics write between the names and the data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from svmbounds.io.formats.records import Record
from svmbounds.io.frame import Declared, Frame, Role

_ORANGE_TYPE = re.compile(r"c|continuous|t|time|(?P<text>d|discrete|s|string|text|\S+( \S+)+)|")
_ORANGE_ROLE = re.compile(
    r"(?P<label>c|class)|(?P<meta>m|meta|i|ignore)|(?P<weight>w|weight)|(\S+=\S*)?"
)
_QUALTRICS_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_QUALTRICS_OWN = re.compile(
    r"StartDate|EndDate|Status|IPAddress|Progress|Duration.+in.seconds.?|Finished|RecordedDate"
    r"|ResponseId|Recipient(LastName|FirstName|Email)|External(Data)?Reference"
    r"|Location(Latitude|Longitude)|DistributionChannel|UserLanguage"
)


@dataclass(frozen=True)
class Preamble:
    """A header of several lines. Columns are given by their positions."""

    header_line: int
    other_lines: Sequence[int]
    note: str
    declared: Mapping[int, Declared] = field(default_factory=dict)
    label: int | None = None
    missing_values: Sequence[str] = ()


def find_preamble(sample: Sequence[Record], header: int | None) -> Preamble | None:
    """Look at a file's first records. `header` is the line of names, if the user gave it."""
    if header in (None, sample[0].line) and (survey := _of_qualtrics(sample)):
        return survey
    return _of_orange(sample) if header is None else None


def with_survey_roles(frame: Frame) -> Frame:
    """Mark the columns that Qualtrics adds to every export, in whichever format."""
    if not _is_of_qualtrics(frame.names):
        return frame
    return frame.with_role(list(filter(_QUALTRICS_OWN.fullmatch, frame.names)), Role.SURVEY)


def _is_of_qualtrics(names: Sequence[str]) -> bool:
    return {"StartDate", "RecordedDate", "ResponseId"} <= set(names)


def _of_qualtrics(sample: Sequence[Record]) -> Preamble | None:
    """Below the short names come the questions and, except in a workbook, a row of JSON."""
    if len(sample) > 2 and all(map(_QUALTRICS_IMPORT_ID.match, filter(None, sample[2].cells))):
        below = sample[1:3]
    elif len(sample) > 1 and _is_of_qualtrics(sample[0].cells) and "Start Date" in sample[1].cells:
        below = sample[1:2]
    else:
        return None
    note = "The header is that of a Qualtrics survey, so the columns go by their short names."
    return Preamble(sample[0].line, [row.line for row in below], note)


def _of_orange(sample: Sequence[Record]) -> Preamble | None:
    """Below the names come a line of types and a line of roles, which may be blank."""
    if len(sample) < 4 or [row.line for row in sample[:2]] != [1, 2]:
        return None
    names = sample[0].cells
    type_cells = sample[1].cells
    role_cells = sample[2].cells if sample[2].line == 3 else []
    if not any(cell.isalpha() for cell in (*type_cells, *role_cells)):
        return None
    types = [_ORANGE_TYPE.fullmatch(cell) for cell in type_cells]
    roles = [_ORANGE_ROLE.fullmatch(re.sub(r" \S+=.*", "", cell)) for cell in role_cells]
    is_named = all(names[:2]) and len(names) >= len(types)
    if not (all(types) and all(roles) and is_named):
        return None
    # A row of data or of descriptions can match as well, since a type may list its values.
    body = [row for row in sample if row.line > 3]
    if any(all(map(_ORANGE_TYPE.fullmatch, row.cells)) for row in body[:20]):
        return None

    flags = {position: role.lastgroup for position, role in enumerate(roles) if role}
    declared = {}
    for position, kind in enumerate(types):
        role = {"meta": Role.META, "weight": Role.WEIGHT}.get(flags.get(position) or "")
        declared[position] = Declared(is_text=bool(kind and kind["text"]), role=role)
    label = next((position for position, flag in flags.items() if flag == "label"), None)
    note = "The header is Orange's, so meta and ignored columns are left out."
    return Preamble(1, [2, 3], note, declared, label, missing_values=["?"])
