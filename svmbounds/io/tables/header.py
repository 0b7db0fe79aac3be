"""Find where a table starts: its titles, its header, and its first row of data."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median_low

from svmbounds.io.cells import is_number, is_word, loose, number
from svmbounds.io.errors import DataError, location, numbered_column, quoted, warn
from svmbounds.io.tables.records import Record

_UNIT = re.compile(r"[(\[].*[)\]]|[^\w\s].?|.{1,4}/.{1,4}|[kcmµμnd]?[gmls]|years?|days?|units?")
_COLUMNS_JUDGED = 200


@dataclass(frozen=True)
class Heading:
    names: list[str]
    header_line: int | None
    first_data_line: int
    padded_width: int
    """The usual number of cells in a row, which trailing separators make larger."""
    title_lines: list[int]


def find_heading(
    sample: Sequence[Record], source: str, header: int | None, expected: Collection[str] = ()
) -> Heading:
    """Judge the first records of a file, whose cells are tidy.

    `header` is the line that the user named, if any, and `expected` holds names to look for.
    """
    if header is None:
        shape = _Shape(sample)
        found = _with_names(sample, expected) or shape.best_header(source)
        if found is None:
            body = shape.without_titles()
        else:
            body = shape.without_units([row for row in sample if row.line > found.line], source)
    else:
        found = next((row for row in sample if row.line == header), None)
        if found is None and header != 0:
            raise DataError(f"{location(source, header)}: there is no header here. Check --header.")
        body = [row for row in sample if row.line > header]
    if not body:
        raise DataError(
            f"{source}: there is a header but no rows. If that line is data, pass --header 0."
        )

    padded_width = _commonest([len(row.cells) for row in body])
    if found is None:
        width = max(_extent(row.cells) for row in body if len(row.cells) == padded_width)
        names = [""] * width
    else:
        names = _names(found, body, source)
    top = found or body[0]
    titles = [row.line for row in sample if row.line < top.line]
    return Heading(distinct(names), found and found.line, body[0].line, padded_width, titles)


class _Shape:
    """What the rows of data look like, judged by the later half of the sample."""

    def __init__(self, sample: Sequence[Record]) -> None:
        self.sample = sample
        typical = [row.cells for row in sample[len(sample) // 2 :]]
        self.width = _commonest([len(cells) for cells in typical])
        self.filled = median_low(_filled(cells) for cells in typical)
        # In a wide table the outer columns suffice, and the label is among them.
        half = _COLUMNS_JUDGED // 2
        judged = [i for i in range(self.width) if i < half or i >= self.width - half]
        self.regular = [cells for cells in typical if len(cells) == self.width]
        self.numeric = [i for i in judged if _mostly_numbers([cells[i] for cells in self.regular])]
        self.words = {
            i: Counter(loose(row.cells[i]) for row in sample if i < len(row.cells))
            for i in set(judged) - set(self.numeric)
        }

    def best_header(self, source: str) -> Record | None:
        """Of the wide rows above the data, the one with the most names; of equals, the lowest."""
        named: list[Record] = []
        numbered = None
        for row in self.sample:
            if self._is_heading(row.cells, below_header=bool(named or numbered)):
                if self.filled < 2 * _filled(row.cells) and self._fits(row.cells):
                    named.append(row)
            elif not (named or numbered) and self._is_numbered_header(row.cells):
                numbered = row
            elif _filled(row.cells) >= self.filled and len(row.cells) == self.width:
                break
            if named and not self.numeric:
                break  # In a table of words, the next row of new words is data.
        if numbered and all(_is_units(row.cells) for row in named):
            message = "read as column names. If it is data, pass --header 0."
            warn(location(source, numbered.line), message)
            return numbered
        return max(
            reversed(named),
            key=lambda row: (not _is_units(row.cells), len(set(row.cells) - {""})),
            default=None,
        )

    def without_titles(self) -> list[Record]:
        for position, row in enumerate(self.sample):
            is_title = _filled(row.cells) < self.filled or len(row.cells) != self.width
            if not (is_title and (self._is_heading(row.cells) or row.cells[0].startswith("#"))):
                return list(self.sample[position:])
        return list(self.sample)

    def without_units(self, body: list[Record], source: str) -> list[Record]:
        """Leave out a row of units, or a rule, directly below the header."""
        if (
            len(body) < 2
            or not self.numeric
            or not self._is_heading(body[0].cells, below_header=True)
        ):
            return body
        words = sum(map(is_word, self._in_numeric_columns(body[0].cells)))
        if words < 2 and not _is_units(body[0].cells):
            return body
        text = quoted(" ".join(filter(None, body[0].cells)))
        warn(location(source, body[0].line), f"{text} was read as part of the header, not as data.")
        return body[1:]

    def _fits(self, cells: list[str]) -> bool:
        """Whether a row may be the header, as opposed to a title that was cut into words."""
        return len(cells) == self.width or not cells[0].startswith("#") or cells[0] == "#"

    def _is_heading(self, cells: list[str], *, below_header: bool = False) -> bool:
        """Whether a row is no data: it has no number in a numeric column, nor a recurring word."""
        if len(cells) != self.width and is_word(cells[0]) and _filled(cells) <= 2 < self.filled - 1:
            return True
        due = self._in_numeric_columns(cells)
        if any(map(is_number, due)):
            return False
        words = sum(map(is_word, due))
        familiar, new = self._familiar_and_new(cells)
        if not familiar:
            return words + new > 0 or set(cells) <= {"-", ""}
        # A header may share a word with its column, as "spam" does above spam and ham.
        return not below_header and words + new > familiar and (words > 0 or not self.numeric)

    def _is_numbered_header(self, cells: list[str]) -> bool:
        """Whether a row names its columns by numbers, such as 0, 1, 2 or years or wavelengths."""
        familiar, new = self._familiar_and_new(cells)
        if familiar or len(cells) != self.width or not all(cells[1 : self.filled]):
            return False
        if _counts_up(cells) or (cells[0] == "" and _counts_up(cells[1:])):
            return self.width > 2 and not _counts_up([row.cells[0] for row in self.sample])
        due = self._in_numeric_columns(cells)
        words = sum(map(is_word, due))
        if not words and not self._has_lone_word():
            return False
        numbered = [i for i in self.numeric if is_number(cells[i])]
        values = [_value(cells[i]) for i in numbered]
        is_scale = len(values) > 5 and values in (sorted(set(values)), sorted(set(values))[::-1])
        is_foreign = bool(numbered) and all(self._is_foreign(cells[i], i) for i in numbered)
        return is_scale or is_foreign or words + new > len(values) > 0

    def _is_foreign(self, cell: str, column: int) -> bool:
        """Whether a number is far from those of its column, or whole where they are not."""
        others = [cells[column] for cells in self.regular if is_number(cells[column])]
        whole = sum(other.lstrip("-").isdigit() for other in others)
        if cell.isdigit() and 2 * whole < len(others):
            return True
        low, high = min(map(_value, others)), max(map(_value, others))
        return not low - 10 * (high - low + 1) < _value(cell) < high + 10 * (high - low + 1)

    def _has_lone_word(self) -> bool:
        """Whether some column has one word that occurs once, among others that recur."""
        return any(
            sum(count == 1 for count in counts.values()) == 1 for counts in self.words.values()
        )

    def _in_numeric_columns(self, cells: list[str]) -> list[str]:
        return [cells[i] for i in self.numeric if i < len(cells)]

    def _familiar_and_new(self, cells: list[str]) -> tuple[int, int]:
        """How many of a row's words recur in their column, and how many do not."""
        counts = [
            seen[loose(cells[i])] for i, seen in self.words.items() if i < len(cells) and cells[i]
        ]
        # Tables joined end to end repeat their header, but nothing else shares its words.
        copies = sum(row.cells == cells for row in self.sample)
        is_repeated = set(counts) == {copies} and 10 * copies <= len(self.sample)
        familiar = 0 if is_repeated else sum(count > 1 for count in counts)
        return familiar, len(counts) - familiar


def _with_names(sample: Sequence[Record], expected: Collection[str]) -> Record | None:
    wanted = {loose(name) for name in expected if is_word(name)}
    for row in sample if wanted else ():
        if 2 * len(wanted.intersection(map(loose, row.cells))) > len(wanted):
            return row
    return None


def _names(header: Record, body: Sequence[Record], source: str) -> list[str]:
    names = header.cells[: _extent(header.cells)]
    width = _commonest([_extent(row.cells) for row in body])
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]  # NumPy writes its header as a comment.
    longest = max(len(row.cells) for row in body)
    if width <= len(header.cells) and (len(names) <= longest or len(body) == 1):
        return names + [""] * (width - len(names))
    if width == len(names) + 1 and len({row.cells[0] for row in body}) == len(body):
        return ["", *names]  # R gives its column of row names no heading.
    raise DataError(
        f"{location(source, header.line)}: the header has {len(names)} names, but the rows have "
        f"{width} cells. Mend it, or name the --separator, or name the --header, or leave it out "
        f"with --skip-line {header.line}."
    )


def distinct(names: list[str]) -> list[str]:
    """Number the columns that have no name, and those that share one."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        name = name or numbered_column(index)
        while name in taken:
            name = f"{name} ({numbered_column(index)})"
        taken[name] = None
    return list(taken)


def _counts_up(cells: list[str]) -> bool:
    return cells == [str(i) for i in range(len(cells))]


def _value(cell: str) -> float:
    return number(cell, ".") or number(cell, ",") or 0.0


def _is_units(cells: list[str]) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) > _filled(cells)


def _mostly_numbers(cells: list[str]) -> bool:
    numbers = sum(map(is_number, cells))
    return numbers > 0 and numbers >= sum(map(is_word, cells))


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _extent(cells: list[str]) -> int:
    return next((i + 1 for i in reversed(range(len(cells))) if cells[i]), 0)


def _commonest(values: list[int]) -> int:
    return Counter(values).most_common(1)[0][0]
