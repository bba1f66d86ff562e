"""A table of any format: its first rows, its columns, and a way to read the rest."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

# A row has no such field. None is a field that is there, with no value.
ABSENT = object()
SAMPLE_ROWS = 1000
_BATCH_SIZE = 1 << 20
_DEEPEST = 6
_MOST_LISTED = 20

# The keys that lead to a nested field.
Route = tuple[str, ...]
ColumnValues = dict[str, list[Any]]


def place_of(source: str, unit: str, number: int, side: str = "") -> str:
    """A text file has no `unit`, and only a preference pair has sides."""
    place = f"{source}, {unit} {number:,}" if unit else source
    return f"{place} ({side})" if side else place


def quoted_names(columns: Sequence[str]) -> str:
    more = f" and {len(columns) - _MOST_LISTED:,} more" if len(columns) > _MOST_LISTED else ""
    return ", ".join(map(repr, columns[:_MOST_LISTED])) + more


class RowBatch(NamedTuple):
    numbers: Sequence[int]
    values: ColumnValues
    # The rows themselves, in a format where each can have fields of its own.
    whole: list[dict[str, Any]] | None = None

    def records(self) -> list[dict[str, Any]]:
        rows = zip(*self.values.values(), strict=True)
        return self.whole or [dict(zip(self.values, row, strict=True)) for row in rows]


@dataclass(frozen=True, eq=False)
class DataTable:
    name: str
    # What a row's number counts: "line", "row" or "item".
    unit: str
    sample: list[dict[str, Any]]
    # Takes top-level keys. It may be called only once.
    read: Callable[[list[str]], Iterator[RowBatch]]
    # Columns of numbers and dates, in a format that stores those as text.
    not_text: frozenset[str] = frozenset()
    # Its sheet or key, where a file can hold several tables.
    part: str = ""

    def place(self, number: int) -> str:
        return place_of(self.name, self.unit, number)

    @cached_property
    def _holds_text(self) -> dict[Route, bool]:
        found: dict[Route, bool] = {}
        for route, value in chain.from_iterable(map(_leaves, self.sample)):
            found[route] = found.get(route) or as_text(value) is not None
        return found

    @cached_property
    def text_columns(self) -> list[str]:
        """Those that hold text, with dots between the keys of nested ones."""
        names = (".".join(route) for route, has_text in self._holds_text.items() if has_text)
        return [name for name in dict.fromkeys(names) if name not in self.not_text]

    @cached_property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.sample)))

    @property
    def text_key(self) -> str:
        """The column called "text", in whichever case the table writes it."""
        return next((key for key in ("text", "Text", "TEXT") if key in self.keys), "text")

    def route(self, column: str) -> Route | None:
        if column in self.keys:
            return (column,)
        spellings = (column, column.removeprefix(f"{self.part}."))
        return next((route for route in self._holds_text if ".".join(route) in spellings), None)


def _leaves(value: Any, route: Route = (), depth: int = 0) -> Iterator[tuple[Route, Any]]:
    if isinstance(value, dict) and depth < _DEEPEST:
        for key, inner in value.items():
            yield from _leaves(inner, (*route, str(key)), depth + 1)
    elif isinstance(value, list) and depth < _DEEPEST:
        for inner in value[:4]:
            yield from _leaves(inner, route, depth + 1)
    else:
        yield route, value


def as_text(value: Any) -> str | None:
    """Parquet files often keep their text in a binary column."""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return None
    return value if isinstance(value, str) else None


def text_at(value: Any, route: Route) -> Any:
    """A nested field's text, None if it has no value, or else ABSENT.

    A list on the way gives a line for each of its items.
    """
    if value is None:
        return None
    if isinstance(value, list):
        found = [text_at(item, route) for item in value]
        if texts := [text for text in found if isinstance(text, str)]:
            return "\n".join(texts)
        return ABSENT if ABSENT in found else None
    if route:
        return (
            text_at(value.get(route[0], ABSENT), route[1:]) if isinstance(value, dict) else ABSENT
        )
    text = as_text(value)
    return ABSENT if text is None else text


def in_batches(rows: Iterable[tuple[int, Any, int]]) -> Iterator[tuple[list[int], list[Any]]]:
    """Gather rows, each given as its number, itself and its rough size."""
    numbers, items, held = [], [], 0
    for number, item, size in rows:
        numbers.append(number)
        items.append(item)
        held += size + 50
        if held > _BATCH_SIZE:
            yield numbers, items
            numbers, items, held = [], [], 0
    if numbers:
        yield numbers, items


def in_slices(items: Sequence[Any], size: int) -> Iterator[tuple[range, list[Any]]]:
    """As `in_batches`, for rows that are all at hand."""
    for start in range(0, len(items), size):
        yield range(start + 1, len(items) + 1)[:size], list(items[start : start + size])


def _as_record(item: Any) -> dict[str, Any]:
    if isinstance(item, dict):
        return item
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, list) and item and isinstance(item[0], dict):
        return {"messages": item}
    return {"text": item}


def table_of_items(
    name: str, unit: str, batches: Iterator[tuple[Sequence[int], list[Any]]], part: str = ""
) -> DataTable:
    """A table whose rows are objects, texts or lists of messages."""
    first: tuple[Sequence[int], list[Any]] = next(batches, ((), []))

    def read(keys: list[str]) -> Iterator[RowBatch]:
        for numbers, items in chain([first], batches):
            if keys == ["text"] and set(map(type, items)) == {str}:
                yield RowBatch(numbers, {"text": items})
                continue
            records = list(map(_as_record, items))
            values = {key: [row.get(key, ABSENT) for row in records] for key in keys}
            yield RowBatch(numbers, values, records)

    return DataTable(name, unit, list(map(_as_record, first[1][:SAMPLE_ROWS])), read, part=part)
