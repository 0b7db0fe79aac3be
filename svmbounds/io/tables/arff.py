"""Weka's ARFF, cut into words by Weka's own rules."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from svmbounds.io.cells import spell
from svmbounds.io.errors import DataError, counted, location, quoted, warn
from svmbounds.io.options import ReadOptions
from svmbounds.io.tables.declared import declare
from svmbounds.io.tables.records import Content, Record
from svmbounds.io.tables.sparse import SparseCells

# A comment, a quoted word, a brace, or a bare word. Commas count as spaces.
_TOKEN = re.compile(r"""%.*|'(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?|[{}]|[^\0- ,%'"{}]+""")
_ESCAPES = {"n": "\n", "r": "\n", "t": "\t"}
_NUMERIC = ("numeric", "real", "integer")


class _Attribute(NamedTuple):
    name: str
    is_numeric: bool
    values: dict[str, None]
    """Those that a nominal attribute allows, in their order."""

    @property
    def omitted(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return next(iter(self.values), "0" if self.is_numeric else "")

    def cell(self, token: str) -> str:
        if token == "?":
            return ""
        word = _unquoted(token)
        if self.values and word not in self.values:
            raise ValueError(f"{quoted(word)} is not among the values of {quoted(self.name)}")
        return spell(float(word)) if self.is_numeric else word


def is_arff(lines: Sequence[str]) -> bool:
    first = next((line for line in lines if line.lstrip()[:1] not in ("", "%")), "")
    return first.lstrip().lower().startswith("@relation")


def read_arff(lines: Sequence[str], source: str, options: ReadOptions) -> Content:
    attributes: list[_Attribute] = []
    rows: dict[int, dict[int, str]] = {}
    statements, weights, sparse_rows = _statements(lines), set(), 0
    line, _ = next(statements)
    try:
        for line, tokens in statements:  # noqa: B007
            if tokens[0].lower() == "@data" and attributes:
                break
            attributes.append(_attribute(tokens))
        else:
            raise ValueError("it has no @data")
        header = Record(line, [attribute.name for attribute in attributes])
        for line, tokens in statements:
            is_weighted = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
            weights.add(float(tokens[-2]) if is_weighted else 1.0)
            rows[line] = _row(tokens[:-3] if is_weighted else tokens, attributes)
            sparse_rows += tokens[0] == "{"
    except ValueError as fault:
        raise DataError(
            f"{location(source, line)}: this ARFF is broken ({fault}). Mend it."
        ) from None
    if len(weights) > 1:
        warn(source, "the rows' weights were left out, so all rows count alike.")

    is_sparse = 2 * sparse_rows > len(rows)
    # In sparse rows, {0,1} says whether a word occurs, and can stay a number.
    numbers = [one.is_numeric or (is_sparse and [*one.values] == ["0", "1"]) for one in attributes]
    options = declare(options, header, [i for i, number in enumerate(numbers) if not number])
    omitted = [attribute.omitted for attribute in attributes]

    def records() -> Iterator[Record]:
        yield header
        for line, row in rows.items():
            yield Record(line, list(map(row.get, range(len(omitted)), omitted)))

    return Content(
        records, source, options, sparse=SparseCells(rows, omitted) if is_sparse else None
    )


def _statements(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if tokens := [token for token in _TOKEN.findall(line) if token[0] != "%"]:
            yield number, tokens


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(
        r"\\(.)",
        lambda escape: _ESCAPES.get(escape[1], escape[1]),
        token[1:].removesuffix(token[0]),
    )


def _attribute(tokens: list[str]) -> _Attribute:
    """Like Weka, ignore what follows the type, such as a range."""
    if len(tokens) < 3 or tokens[0].lower() != "@attribute":
        raise ValueError("expected @attribute, a name and a type")
    name, kind = _unquoted(tokens[1]), tokens[2].lower()
    if kind == "{" and "}" in tokens:
        return _Attribute(name, False, dict.fromkeys(map(_unquoted, tokens[3 : tokens.index("}")])))
    if kind not in (*_NUMERIC, "string", "date"):
        raise ValueError(f"{quoted(name)} is not numeric, a string, a date or a list of values")
    return _Attribute(name, kind in _NUMERIC, {})


def _row(tokens: list[str], attributes: list[_Attribute]) -> dict[int, str]:
    if tokens[0] != "{":
        if len(tokens) != len(attributes):
            raise ValueError(f"{counted(len(tokens), 'value')} for {len(attributes):,} attributes")
        return dict(enumerate(map(_Attribute.cell, attributes, tokens)))
    indices = [int(token) for token in tokens[1:-1:2] if token.isdecimal()]
    is_whole = tokens[-1] == "}" and len(tokens) == 2 * len(set(indices)) + 2
    if not is_whole or max(indices, default=0) >= len(attributes):
        raise ValueError(f"expected {{index value, ...}}, with indices below {len(attributes)}")
    return {i: attributes[i].cell(token) for i, token in zip(indices, tokens[2::2], strict=True)}
