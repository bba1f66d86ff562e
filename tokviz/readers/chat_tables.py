"""A table's rows as conversations."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tokviz.errors import TokvizError
from tokviz.readers.notes import Notes
from tokviz.readers.requests.bodies import read_body, records_in
from tokviz.readers.requests.conversation import Json
from tokviz.readers.requests.records import OTHER_TRAFFIC, OtherTrafficError, is_record
from tokviz.readers.requests.row_turns import holds_messages, role_of
from tokviz.readers.requests.rows import Shape, shape_of_row, shapes_among
from tokviz.readers.requests.traces import reader_of
from tokviz.readers.tables.table import DataTable, place_of

_JUDGED_ROWS = 50


class Conversation(NamedTuple):
    number: int
    # Which side of a preference pair this is, or "".
    side: str
    # As `chat` takes it.
    request: Json
    # Why the row is no conversation, or "".
    fault: str = ""


class Conversations(NamedTuple):
    source: str
    unit: str
    rows: list[Conversation]
    # Whether they are requests, which await a reply, and not examples to train on.
    is_log: bool = False

    def place(self, row: Conversation) -> str:
        return place_of(self.source, self.unit, row.number, row.side)

    def texts(self, notes: Notes) -> Iterator[tuple[str, str]]:
        """Each one's place and what is said in it, a message a line."""
        for row in self.rows:
            try:
                messages = [] if row.fault else read_body(row.request).messages
            except TokvizError:
                messages = []
            if messages:
                yield self.place(row), "\n".join(text for m in messages for text in m.texts)
            else:
                notes.count("Rows that are no conversation, left out", self.place(row))


def shapes_of(table: DataTable) -> Iterator[Shape]:
    """The ways to read a table as conversations, likeliest first."""

    def values(key: str) -> Iterator[Any]:
        return (row.get(key) for row in table.sample[:_JUDGED_ROWS])

    return shapes_among(
        table.keys,
        lambda key: any(map(holds_messages, values(key))),
        lambda key: key in table.not_text or any(isinstance(v, int | float) for v in values(key)),
    )


def shape_named(table: DataTable, columns: Sequence[str]) -> Shape | None:
    return next((shape for shape in shapes_of(table) if {*shape.columns} == {*columns}), None)


def conversations_in(
    number: int, row: Json, usual: Shape, *, fixed: bool
) -> Iterator[Conversation]:
    """One, or two for a pair. Unless the shape is `fixed`, a row is read as `chat` reads it."""
    shape = usual if fixed else shape_of_row(row) or usual
    for side in shape.sides:
        try:
            yield Conversation(number, side, shape.body(row, side))
        except TokvizError as error:
            yield Conversation(number, side, {"messages": []}, error.problem)


def _awaits_a_reply(row: Json) -> bool:
    turns = row.get("messages") or row.get("contents") or row.get("input")
    if not turns or not (row.get("model") or "contents" in row):
        return False
    if isinstance(turns, str):  # The Responses API takes one text. So does many a dataset.
        return (
            "input" in row
            and row.keys().isdisjoint(("text", "output", "instruction"))
            and (not row.keys().isdisjoint(("instructions", "tools")) or len(row) == 2)
        )
    return isinstance(turns, list) and isinstance(turns[-1], dict) and not _ends_in_a_reply(row)


def _ends_in_a_reply(row: Json) -> bool:
    turns: Any = row.get("messages") or row.get("contents") or row.get("input")
    return bool(isinstance(turns, list) and turns) and role_of(turns[-1]) in ("assistant", "model")


def _is_request(row: Json) -> bool:
    if _ends_in_a_reply(row):  # A dataset that a model wrote can keep each reply's usage.
        return reader_of(row) is not None
    if is_record(row):
        return True
    # A row with a reply in a field of its own is an example to train on.
    return _awaits_a_reply(row) and not ((shape := shape_of_row(row)) and shape.endings)


def is_log(table: DataTable) -> bool:
    """Most of its rows are a log's records, or bodies that name a model and await its reply."""
    rows = table.sample[:_JUDGED_ROWS]
    return 2 * sum(map(_is_request, rows)) > len(rows)


def logged_requests(table: DataTable, notes: Notes) -> Iterator[Conversations]:
    notes.add("Reading a log of requests, each with the header of its reply.")
    for batch in table.read(table.keys):
        rows = []
        for number, row in zip(batch.numbers, batch.records(), strict=True):
            for side, record in records_in(row):
                if isinstance(record, OtherTrafficError):
                    notes.count(OTHER_TRAFFIC, place_of(table.name, table.unit, number, side))
                elif isinstance(record, TokvizError):
                    rows.append(Conversation(number, side, {"messages": []}, record.problem))
                elif record.body is not None:
                    rows.append(Conversation(number, side, record.body))
        if rows:
            yield Conversations(table.name, table.unit, rows, is_log=True)
