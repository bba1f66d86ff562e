"""The requests of a log, in any files that a corpus can be in."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.readers.corpus import Corpus
from tokviz.readers.notes import Notes
from tokviz.readers.requests.bodies import as_body, records_in
from tokviz.readers.requests.pasted import is_request, value_of
from tokviz.readers.requests.records import OTHER_TRAFFIC, OtherTrafficError, Record
from tokviz.readers.storage import Advance, StoredFile
from tokviz.readers.tables.columnar import tables_in_memory
from tokviz.readers.tables.formats import JSON_LINES, TABLES, FileOptions, open_content
from tokviz.readers.tables.json_records import json_lines_table, peek_at_lines, whole_json
from tokviz.readers.tables.table import DataTable
from tokviz.readers.text_files import NotTextError


class LogEntry(NamedTuple):
    place: str
    # Its body is an API's own.
    record: Record | TokvizError
    # Whether it is all that its file holds.
    is_alone: bool = False


def _entries(place: str, value: Any) -> Iterator[LogEntry]:
    for name, record in records_in(value):
        yield LogEntry(f"{place}, {name}" if name else place, record)


def _of_tables(tables: list[DataTable]) -> Iterator[LogEntry]:
    for table in tables:
        for batch in table.read(table.keys) if table.sample else ():
            for number, row in zip(batch.numbers, batch.records(), strict=True):
                yield from _entries(table.place(number), row)


def _of_file(
    file: StoredFile, reading: FileOptions, notes: Notes, advance: Advance
) -> Iterator[LogEntry]:
    if file.suffix in TABLES:
        content = open_content(file, reading, notes, advance)
        yield from _of_tables(content if isinstance(content, list) else [])
        return
    pieces = file.text(reading.encoding, advance)
    opening = next(pieces, "")
    is_named_so = file.suffix in JSON_LINES
    if file.optional and not (is_named_so or is_request(opening)):
        raise NotTextError(f"{file.name} holds no request.")
    is_lines, pieces = peek_at_lines(file.name, chain([opening], pieces), expected=is_named_so)
    if is_lines:
        yield from _of_tables([json_lines_table(file.name, pieces, notes)])
        return
    source = whole_json(file.name, pieces)
    try:
        value = value_of(source)
    except TokvizError as error:
        yield LogEntry(file.name, error)
    else:
        is_one_message = isinstance(value, dict) and "role" in value
        yield from _entries(file.name, as_body(value) if is_one_message else value)


def _of_chats(entries: Iterator[LogEntry], notes: Notes) -> Iterator[LogEntry]:
    for entry in entries:
        if isinstance(entry.record, OtherTrafficError):
            notes.count(OTHER_TRAFFIC, entry.place)
        else:
            yield entry


def entries_of(
    corpus: Corpus, notes: Notes, progress: Progress | None = None
) -> Iterator[LogEntry]:
    """Every record but other traffic, which `notes` counts, as it does lines that aren't JSON."""
    if corpus.rows is not None:
        yield from _of_chats(_of_tables(tables_in_memory(corpus.rows)), notes)
        return
    for file, advance in corpus.each_file(progress):
        with notes.skipping(file.optional):
            entries = _of_chats(_of_file(file, corpus.reading_of(file), notes, advance), notes)
            first = list(islice(entries, 2))
            yield from (entry._replace(is_alone=len(first) == 1) for entry in first)
            yield from entries
