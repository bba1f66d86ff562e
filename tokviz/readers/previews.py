"""The start of a file as it would be read, and the sheets and columns to choose from."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tokviz.errors import TokvizError
from tokviz.readers.chat_tables import is_log, shapes_of
from tokviz.readers.notes import Notes
from tokviz.readers.storage import StoredFile
from tokviz.readers.tables.formats import WORKBOOKS, FileOptions, open_content
from tokviz.readers.tables.headers import DoubtfulHeaderError
from tokviz.readers.tables.table import DataTable
from tokviz.readers.tables.workbooks import worksheets
from tokviz.readers.text_columns import mended, sample_of, usual_columns
from tokviz.readers.translations import json_strings, open_translations, usual_language_columns

_ROWS, _CHARACTERS, _COLUMNS = 3, 200, 40

UsualColumns = Callable[[DataTable], list[str]]
Opener = Callable[[StoredFile, FileOptions, Notes], list[DataTable] | Iterator[str]]


class Preview(NamedTuple):
    # Of a file that is one text.
    opening: str = ""
    rows: Sequence[dict[str, str]] = ()
    columns: Sequence[str] = ()
    # Those that are read unless others are chosen.
    usual: Sequence[str] = ()
    # Each set of columns that makes up conversations.
    chat_columns: Sequence[set[str]] = ()
    sheets: Sequence[str] = ()
    # Why the file can't be read as it is.
    problem: TokvizError | None = None


def has_encoding(file: StoredFile) -> bool:
    return file.suffix not in (".parquet", *WORKBOOKS)


def _opened(
    file: StoredFile, reading: FileOptions, usual_of: UsualColumns, open_: Opener
) -> Preview:
    content = open_(file, reading, Notes(skip_bad_rows=True))
    if not isinstance(content, list):
        return Preview(next(content, "")[:_CHARACTERS])
    table = content[0]
    if is_log(table):  # Its columns can hold keys.
        return Preview("A log of requests to a model.", chat_columns=[set()])
    usual = usual_of(table)
    of_chats = [column for shape in shapes_of(table) for column in shape.columns]
    shown = {
        column: [mended(text[:_CHARACTERS]) for text in sample_of(table, column, _ROWS)]
        for column in (table.text_columns or usual)[:_COLUMNS]
    }
    return Preview(
        rows=[dict(zip(shown, cells, strict=True)) for cells in zip(*shown.values(), strict=True)],
        columns=list(dict.fromkeys([*usual, *of_chats, *table.text_columns])),
        usual=usual,
        chat_columns=[set(shape.columns) for shape in shapes_of(table)],
    )


def preview(
    file: StoredFile,
    reading: FileOptions,
    usual_of: UsualColumns = usual_columns,
    open_: Opener = open_content,
) -> Preview:
    sheets: list[str] = []
    try:
        sheets = list(worksheets(file)) if file.suffix in WORKBOOKS else []
        try:
            found = _opened(file, reading, usual_of, open_)
        except DoubtfulHeaderError as doubt:
            trial = reading._replace(columns=(max(doubt.header, key=len),))
            found = _opened(file, trial, usual_of, open_)._replace(usual=(), problem=doubt)
    except TokvizError as error:
        found = Preview(problem=error)
    return found._replace(sheets=sheets)


def preview_of_translations(file: StoredFile, reading: FileOptions, alone: bool) -> Preview:
    try:
        if found := json_strings(file, None if alone else file.name, reading.encoding):
            strings = list(next(iter(found.values())).values())
            return Preview(mended("\n".join(strings[:_ROWS])[:_CHARACTERS]))
    except TokvizError as error:
        return Preview(problem=error)
    return preview(file, reading, partial(usual_language_columns, alone=alone), open_translations)
