"""Choose the columns of a table that hold its text, and read them."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokviz.errors import Remedy, TokvizError
from tokviz.readers.chat_tables import (
    Conversation,
    Conversations,
    conversations_in,
    shape_named,
    shapes_of,
)
from tokviz.readers.notes import Notes
from tokviz.readers.requests.rows import Shape
from tokviz.readers.tables.table import (
    ABSENT,
    ColumnValues,
    DataTable,
    Route,
    RowBatch,
    quoted_names,
    text_at,
)
from tokviz.readers.text_files import NotTextError

_SURROGATE = re.compile("[\ud800-\udfff]")
_HALF_CHARACTERS = "Rows with half of a character, such as a cut emoji, read as U+FFFD"


class Texts(NamedTuple):
    """Some whole documents of one source."""

    source: str
    # What the rows' numbers count. A text file has neither.
    unit: str
    numbers: Sequence[int]
    texts: list[str]


def usual_columns(table: DataTable) -> list[str]:
    """The columns that are read unless others are named. Empty if that would be a guess."""
    text = table.text_key
    if text in (*table.text_columns, *table.not_text):
        return [text]
    if shape := next(shapes_of(table), None):
        return shape.columns
    if text in table.keys and not any(c.startswith(f"{text}.") for c in table.text_columns):
        return [text]  # Its first rows have no value, but later ones may.
    return table.text_columns if len(table.text_columns) == 1 else []


def choose_columns(
    table: DataTable, named: Sequence[str], notes: Notes, *, alone: bool
) -> list[str]:
    """A table that is `alone` must have every named column. Among others, it needs only one."""
    present = [column for column in named if table.route(column)]
    if present and (len(present) == len(named) or not alone):
        return present
    usual = usual_columns(table)
    if not usual and not table.text_columns:
        raise NotTextError(f"{table.name} has no column with text in it.")
    is_text = usual == [table.text_key]
    choices = quoted_names(table.text_columns)
    if named and (alone or not (is_text or shape_named(table, usual))):
        lacking = next(column for column in named if column not in present)
        problem = f"{table.name} has no text column {lacking!r}. It has: {choices}."
        also = Remedy("To name its column too", "column", table.text_columns[0])
        raise TokvizError(problem, None if alone else also)
    if not usual:
        raise TokvizError(
            f"Which column of {table.name} is the text? It has {choices}.",
            Remedy("To name one", "column", _longest(table)),
        )
    if (named or not is_text) and not shape_named(table, usual):
        notes.add(f"{table.name}: reading the column {usual[0]!r}.")
    if is_text and (shape := next(shapes_of(table), None)):
        notes.add(
            f"{table.name}: reading the column {usual[0]!r}, and not the {shape.title} under "
            f"{quoted_names(shape.columns)}."
        )
    return usual


def sample_of(table: DataTable, column: str, rows: int) -> list[str]:
    found = (text_at(row, table.route(column) or ()) for row in table.sample[:rows])
    return [text if isinstance(text, str) else "" for text in found]


def _longest(table: DataTable) -> str:
    return max(table.text_columns, key=lambda column: len("".join(sample_of(table, column, 50))))


def mended(value: Any) -> Any:
    """Any JSON value, with U+FFFD for each half of a character."""
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return list(map(mended, value))
    if isinstance(value, dict):
        return {key: mended(inner) for key, inner in value.items()}
    return value


def _are_whole(texts: list[str]) -> bool:
    try:
        return all(map(str.isascii, texts)) or bool("".join(texts).encode("utf-16"))
    except UnicodeEncodeError:
        return False


def _cells(batch: RowBatch, route: Route) -> list[Any]:
    values = batch.values[route[0]]
    if len(route) == 1 and set(map(type, values)) == {str}:
        return values
    return [text_at(value, route[1:]) for value in values]


def read_cells(
    table: DataTable, columns: list[str]
) -> Iterator[tuple[Sequence[int], ColumnValues]]:
    """Some rows' numbers at a time, and each column's cells: a text, None or ABSENT."""
    routes = {column: table.route(column) or (column,) for column in columns}
    for batch in table.read(list(dict.fromkeys(route[0] for route in routes.values()))):
        yield batch.numbers, {column: _cells(batch, route) for column, route in routes.items()}


def _texts(table: DataTable, rows: Sequence[int], columns: ColumnValues, notes: Notes) -> Texts:
    numbers, texts = rows, next(iter(columns.values()))
    if len(columns) > 1 or set(map(type, texts)) != {str}:
        numbers, texts = [], []
        for number, *cells in zip(rows, *columns.values(), strict=True):
            if found := [cell for cell in cells if isinstance(cell, str)]:
                numbers.append(number)
                texts.append("\n".join(filter(None, found)))
            elif ABSENT in cells:
                names = quoted_names(list(columns))
                notes.reject(f"{table.place(number)}, has no text under {names}.")
            else:
                notes.count("Rows with a missing value, left out", table.place(number))
    if empty := texts.count(""):
        first = table.place(numbers[texts.index("")])
        notes.count("Rows with an empty text, which count as documents", first, empty)
    if not _are_whole(texts):
        for number, text in zip(numbers, texts, strict=True):
            if _SURROGATE.search(text):
                notes.count(_HALF_CHARACTERS, table.place(number))
        texts = mended(texts)
    return Texts(table.name, table.unit, numbers, texts)


def _conversations(
    table: DataTable, batch: RowBatch, shape: Shape, notes: Notes, *, fixed: bool
) -> Conversations:
    found: list[Conversation] = []
    records = batch.records()
    # A cell of bytes can be a picture, which is slow to print and has no halves.
    is_whole = _are_whole([json.dumps(records, ensure_ascii=False, default=lambda _: "")])
    for number, row in zip(batch.numbers, records, strict=True):
        whole = row if is_whole else mended(row)
        if not is_whole and whole != row:
            notes.count(_HALF_CHARACTERS, table.place(number))
        found += conversations_in(number, whole, shape, fixed=fixed)
    return Conversations(table.name, table.unit, found)


def read_columns(
    table: DataTable, columns: list[str], notes: Notes
) -> Iterator[Texts | Conversations]:
    """Columns that make up conversations are read as those. Others are joined, a line each."""
    if shape := shape_named(table, columns):
        notes.add(f"Reading {shape.title}, from {quoted_names(shape.columns)}.")
        # Any but the likeliest shape was asked for, so it holds for every row.
        fixed = shape != next(shapes_of(table))
        # pandas saves its index as a column of numbers with no name.
        others = [key for key in table.keys if key or key not in table.not_text]
        for batch in table.read(list(dict.fromkeys([*shape.columns, *others]))):
            yield _conversations(table, batch, shape, notes, fixed=fixed)
        return
    if len(columns) > 1:
        notes.add(
            f"In each row, {quoted_names(columns)} are joined by a line feed into one document."
        )
    for numbers, cells in read_cells(table, columns):
        yield _texts(table, numbers, cells, notes)
