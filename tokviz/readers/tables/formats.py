"""Open a file as tables or as one text, by its name."""

from collections.abc import Iterator, Sequence
from itertools import chain, tee
from typing import NamedTuple

from tokviz.errors import TokvizError
from tokviz.readers.chat_tables import is_log, shapes_of
from tokviz.readers.notes import Notes
from tokviz.readers.storage import Advance, StoredFile
from tokviz.readers.tables.columnar import parquet_table
from tokviz.readers.tables.delimited import delimited_table
from tokviz.readers.tables.json_records import (
    json_document,
    json_lines_table,
    peek_at_lines,
    tables_in,
)
from tokviz.readers.tables.table import DataTable
from tokviz.readers.tables.workbooks import sheets_of

_SEPARATORS = {".csv": ",;\t|", ".tsv": "\t,;"}
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm")
# The endings that are always of a table.
TABLES = (".parquet", *WORKBOOKS, *_SEPARATORS)


class FileOptions(NamedTuple):
    """How one file is to be read."""

    # Those that were asked for, which also tell a header from a title.
    columns: tuple[str, ...] = ()
    encoding: str | None = None
    sheet: str | None = None


def _has_documents(table: DataTable, named: Sequence[str]) -> bool:
    if any(map(table.route, named)):
        return True
    return table.text_key in table.text_columns or is_log(table) or any(shapes_of(table))


def _wanted(tables: list[DataTable], named: Sequence[str], notes: Notes) -> list[DataTable]:
    """Of a file's sheets or lists, those with the documents, or else those like the first."""
    kept = (
        [table for table in tables if any(map(table.route, named))]
        or [table for table in tables if _has_documents(table, named)]
        or [table for table in tables if table.keys == tables[0].keys]
    )
    for table in tables:
        if table not in kept:
            notes.add(f"Skipped {table.name}, which has other columns.")
        elif table.part and table.unit == "item":
            notes.add(f"Reading the rows of {table.name}.")
    return kept


def _json_tables(name: str, pieces: Iterator[str], named: Sequence[str]) -> list[DataTable]:
    def is_row(table: DataTable) -> bool:
        if is_log(table):
            return True
        fields = table.sample[0]
        return any(isinstance(fields.get(key), str) for key in (*named, table.text_key)) or any(
            shapes_of(table)
        )

    return tables_in(name, json_document(name, pieces), is_row)


def _perhaps_json(
    name: str, pieces: Iterator[str], named: Sequence[str], notes: Notes
) -> list[DataTable] | Iterator[str]:
    """A dataset, unless it is settings in a folder of code, or text that starts with a bracket."""
    is_lines, pieces = peek_at_lines(name, pieces, expected=False)
    if is_lines:
        return [json_lines_table(name, pieces, notes)]
    pieces, trial = tee(pieces)
    try:
        tables = _json_tables(name, trial, named)
    except TokvizError:
        tables = []
    if any(_has_documents(table, named) for table in tables):
        return _wanted(tables, named, notes)
    notes.count("JSON files with no text column, which count as they are written", name)
    return pieces


def open_content(
    file: StoredFile, reading: FileOptions, notes: Notes, advance: Advance | None = None
) -> list[DataTable] | Iterator[str]:
    name, suffix, named = file.name, file.suffix, reading.columns
    if suffix == ".parquet":
        return [parquet_table(file, advance)]
    if suffix in WORKBOOKS:
        return _wanted(sheets_of(file, named, reading.sheet, notes), named, notes)
    pieces = file.text(reading.encoding, advance)
    if suffix in _SEPARATORS:
        return [delimited_table(name, pieces, _SEPARATORS[suffix], named, notes)]
    is_in_folder = file.optional and ("/" in name or not isinstance(file.place, bytes))
    is_among_code = is_in_folder and not file.compression
    if suffix in (*JSON_LINES, ".har") or (suffix == ".json" and not is_among_code):
        is_lines, pieces = peek_at_lines(name, pieces, expected=suffix in JSON_LINES)
        if is_lines:
            return [json_lines_table(name, pieces, notes)]
        return _wanted(_json_tables(name, pieces, named), named, notes)
    if suffix == ".json":
        return _perhaps_json(name, pieces, named, notes)
    if file.size is not None:
        if named and not file.optional:
            notes.add(f"{name} is not named as a table, so it is one document.")
        return pieces
    # A pipe has no name to go by.
    opening = next(pieces, "")
    pieces = chain([opening], pieces)
    if opening.lstrip().startswith(("{", "[")):
        return _perhaps_json(name, pieces, named, notes)
    if named:
        return [delimited_table(name, pieces, _SEPARATORS[".csv"], named, notes)]
    notes.add(f"{name} is one document. A CSV table in a pipe needs its column named.")
    return pieces
