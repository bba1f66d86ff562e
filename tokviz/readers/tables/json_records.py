"""JSON Lines, and JSON documents that hold rows."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import msgspec

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.readers.notes import Notes
from tokviz.readers.requests.conversation import parsed, parsed_in_a_row
from tokviz.readers.requests.row_turns import holds_messages
from tokviz.readers.tables.table import (
    SAMPLE_ROWS,
    DataTable,
    in_batches,
    in_slices,
    table_of_items,
)
from tokviz.readers.text_files import join_within, lines_of

_DEEPEST_WRAPPER = 3
# pandas and Python write a missing value as NaN.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None if name == "NaN" else float(name))


def _value_of(line: str) -> Any:
    """msgspec is twice as quick, but refuses NaN and half of a character, which datasets have."""
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return _DECODER.decode(line)


def peek_at_lines(name: str, pieces: Iterator[str], expected: bool) -> tuple[bool, Iterator[str]]:
    """Whether a text is JSON Lines, as its name may make `expected`, and the text again."""
    held: list[str] = []

    def holding() -> Iterator[str]:
        for piece in pieces:
            held.append(piece)
            yield piece

    opening = next(holding(), "")
    if opening.lstrip().startswith("["):
        lines: Iterable[str] = opening.split("\n")  # An array's one line may be very long.
    else:
        lines = lines_of(chain([opening], holding()), name)
    first, second = islice(chain(filter(None, map(str.strip, lines)), ["", ""]), 2)
    if isinstance(parsed(first), dict | list):
        is_lines = bool(second) or (expected and first.startswith("{"))
    else:
        is_lines = expected and first != "{" and not first.startswith("[")
    return is_lines, chain(held, pieces)


def json_lines_table(name: str, pieces: Iterable[str], notes: Notes) -> DataTable:
    def rows() -> Iterator[tuple[int, Any, int]]:
        for number, line in enumerate(lines_of(pieces, name), 1):
            try:
                if not line.isspace():  # Each of several joined files can have a byte order mark.
                    yield number, _value_of(line.removeprefix("\ufeff")), len(line)
            except (ValueError, RecursionError) as error:
                fault = getattr(error, "msg", error)
                notes.reject(f"{name}, line {number:,}, is not one JSON object: {fault}.")

    return table_of_items(name, "line", in_batches(rows()))


def whole_json(name: str, pieces: Iterable[str]) -> str:
    what = f"{name}, as one JSON document,"
    return join_within(pieces, what, limits.JSON_ARRAY_BYTES, "Save it as JSON Lines.")


def json_document(name: str, pieces: Iterable[str]) -> Any:
    source = whole_json(name, pieces)
    try:
        return parsed_in_a_row(source, _DECODER)
    except (ValueError, RecursionError) as error:
        raise TokvizError(f"{name} is not valid JSON: {error}.") from error


def _by_columns(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The rows of {"text": [...], "label": [...]}, or of what pandas' to_json writes by default."""
    columns = []
    for value in document.values():
        is_indexed = isinstance(value, dict) and all(map(str.isdigit, value))
        column = list(value.values()) if is_indexed else value
        if not isinstance(column, list) or (not is_indexed and dict in map(type, column)):
            return None
        columns.append(column)
    if len(set(map(len, columns))) != 1:
        return None
    return [dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True)]


def _rows_by_id(document: dict[str, Any]) -> list[Any] | None:
    """Objects that are alike: most share a field with a plain value, or all are conversations."""
    rows = list(document.values())
    if len(rows) < 2 or not all(isinstance(row, dict) for row in rows):
        return None
    plain = Counter(k for row in rows for k, v in row.items() if not isinstance(v, dict | list))
    are_alike = (
        2 * max(plain.values(), default=0) > len(rows)
        or _have_the_same_fields(rows)
        or all(any(map(holds_messages, row.values())) for row in rows)
    )
    return rows if are_alike else None


def _have_the_same_fields(rows: list[Any]) -> bool:
    return all(row.keys() == rows[0].keys() for row in rows)


class _Wrapped(NamedTuple):
    key: str
    rows: list[Any]
    is_by_id: bool = False

    @property
    def lists_records(self) -> bool:
        return not self.is_by_id and not isinstance(self.rows[0], str)


def _rows_in(
    document: dict[str, Any], are_documents: Callable[[list[Any]], bool], path: tuple[str, ...] = ()
) -> list[_Wrapped]:
    """Its values as rows by their IDs, or else the rows that it wraps."""
    rows = _rows_by_id(document)
    by_id = [_Wrapped(".".join(path), rows, is_by_id=True)] if rows else []
    if rows and (are_documents(rows) or (not path and _have_the_same_fields(rows))):
        return by_id
    inner = []
    for name, value in document.items() if len(path) < _DEEPEST_WRAPPER else ():
        if isinstance(value, list) and value and isinstance(value[0], dict | list | str):
            inner.append(_Wrapped(".".join((*path, name)), value))
        elif isinstance(value, dict):
            inner += _rows_in(value, are_documents, (*path, name))
    # Sections such as "meta" and "data" can look alike too, but are fewer than their records.
    is_wrapper = any(each.lists_records and len(each.rows) >= len(document) for each in inner)
    return inner if is_wrapper else by_id or inner


def tables_in(name: str, document: Any, is_row: Callable[[DataTable], bool]) -> list[DataTable]:
    """An array is a table. So is each array that an object wraps, unless it `is_row`."""

    def table(items: list[Any], part: str = "") -> DataTable:
        batches = in_slices(items, SAMPLE_ROWS)
        return table_of_items(f"{name}, {part!r}" if part else name, "item", batches, part)

    if not isinstance(document, dict):
        return [table(document if isinstance(document, list) else [document])]
    if rows := _by_columns(document):
        return [table(rows)]
    if is_row(whole := table([document])):
        return [whole]
    wrapped = _rows_in(document, lambda rows: is_row(table(rows)))
    # An object by IDs beside a list of records is more often a table of labels.
    wrapped.sort(key=lambda each: (not each.lists_records, -len(each.rows)))
    if wrapped and wrapped[0].lists_records:
        wrapped = [each for each in wrapped if not isinstance(each.rows[0], str)]
    return [
        table([{key: row} if isinstance(row, str) else row for row in rows], key)
        for key, rows, _ in wrapped
    ] or [whole]
