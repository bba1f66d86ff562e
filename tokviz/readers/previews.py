"""The first rows of a file, and the columns that could be its text."""

from typing import NamedTuple

from tokviz.errors import TokvizError
from tokviz.readers.chat_rows import shapes_of
from tokviz.readers.corpus import Corpus
from tokviz.readers.notes import Notes
from tokviz.readers.storage import StoredFile
from tokviz.readers.text_columns import mended, sample_of, usual_columns

_ROWS, _CHARACTERS, _COLUMNS = 3, 200, 40


class Preview(NamedTuple):
    columns: list[str]
    # Those that are read unless others are chosen.
    usual: list[str]
    rows: list[dict[str, str]]


def preview(corpus: Corpus, file: StoredFile) -> Preview | None:
    """None for a file that isn't a table, or can't be read: reading the corpus then says why."""
    try:
        content = corpus.open(file, Notes(skip_bad_rows=True))
    except TokvizError:
        return None
    if not isinstance(content, list):
        return None
    table = content[0]
    usual = usual_columns(table)
    of_chats = [column for shape in shapes_of(table) for column in shape.columns]
    shown = {
        column: [mended(text[:_CHARACTERS]) for text in sample_of(table, column, _ROWS)]
        for column in (table.text_columns or usual)[:_COLUMNS]
    }
    rows = [dict(zip(shown, cells, strict=True)) for cells in zip(*shown.values(), strict=True)]
    return Preview(list(dict.fromkeys([*usual, *of_chats, *table.text_columns])), usual, rows)
