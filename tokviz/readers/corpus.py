"""A corpus on disk or in memory, read a few documents at a time."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol, Self

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.readers.chat_tables import Conversations, is_log, logged_requests
from tokviz.readers.notes import BAD_ROWS, Notes
from tokviz.readers.requests.bodies import to_show
from tokviz.readers.storage import Advance, StoredFile, stored_at
from tokviz.readers.tables.columnar import is_frame, tables_in_memory
from tokviz.readers.tables.formats import FileOptions, open_content
from tokviz.readers.tables.table import DataTable, place_of, quoted_names
from tokviz.readers.text_columns import Texts, choose_columns, read_columns
from tokviz.readers.text_files import NotTextError, join_within

# A whole text, or one that arrives in pieces.
Document = str | Iterator[str]
# One column or several, for every table or by the name of its file.
Columns = str | Sequence[str] | Mapping[str, str | Sequence[str]] | None
# One value for every file, or one by the name of each.
ByFile = str | Mapping[str, str | None] | None
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Frame(Protocol):
    """A table from pandas, Polars, Arrow or `datasets`."""

    @property
    def shape(self) -> Any: ...


class LongText(NamedTuple):
    """One document, which must be read before the corpus goes on."""

    source: str
    pieces: Iterator[str]


def _of_file(setting: ByFile, file: StoredFile) -> str | None:
    return setting.get(file.name) if isinstance(setting, Mapping) else setting


class Corpus:
    """Text files, folders, pipes, JSON, CSV, Excel and Parquet, compressed or not, or a frame.

    A text file is one document, and so is a row of a table. `sources` are paths, file names with
    their bytes, or a frame. `column`, `encoding` and `sheet` apply to every file, or are
    dictionaries by file name. `exclude` has patterns of paths to leave out, as in a .gitignore.
    Once it has been read, `notes` says what was left out or decided.
    """

    def __init__(
        self,
        sources: Paths | Mapping[str, bytes] | Frame,
        *,
        column: Columns = None,
        encoding: ByFile = None,
        sheet: ByFile = None,
        skip_bad_rows: bool = False,
        exclude: Sequence[str] = (),
    ) -> None:
        self._column, self._encoding, self._sheet = column or None, encoding, sheet
        self.report = Notes(skip_bad_rows)
        self.files: list[StoredFile] = []
        # A frame or an iterable, in place of files.
        self.rows: Any = None
        if is_frame(sources):
            self.rows = sources
        elif isinstance(sources, Mapping):
            self.files = [StoredFile(n, data, len(sources) > 1) for n, data in sources.items()]
        else:
            paths: Any = [sources] if isinstance(sources, str | os.PathLike) else sources
            self.files = list(stored_at(paths, [exclude] if isinstance(exclude, str) else exclude))
        self._is_one_file = len(self.files) < 2
        self._has_checked_columns = self._has_been_read = False

    @classmethod
    def of(
        cls, rows: Iterable[Any] | Frame, *, column: Columns = None, skip_bad_rows: bool = False
    ) -> Self:
        """Documents in memory: texts, rows as dictionaries, or lists of messages."""
        corpus = cls([], column=column, skip_bad_rows=skip_bad_rows)
        corpus.rows = rows
        return corpus

    @property
    def notes(self) -> list[str]:
        return self.report.worded()

    @property
    def bad_rows(self) -> int:
        return self.report.totals[BAD_ROWS]

    @property
    def size(self) -> int:
        """The bytes of its files as they are stored, without pipes."""
        return sum(file.size or 0 for file in self.files)

    def named_columns(self, file_name: str) -> list[str]:
        named = self._column.get(file_name) if isinstance(self._column, Mapping) else self._column
        return [named] if isinstance(named, str) else list(dict.fromkeys(named or ()))

    def reading_of(self, file: StoredFile) -> FileOptions:
        encoding, sheet = _of_file(self._encoding, file), _of_file(self._sheet, file)
        return FileOptions(tuple(self.named_columns(file.name)), encoding, sheet)

    def read(self, progress: Progress | None = None) -> Iterator[Texts | Conversations | LongText]:
        """Everything in the corpus, in order. This starts the notes afresh."""
        self._check_columns()
        self.report = Notes(self.report.skip_bad_rows)
        if self.rows is not None:
            for table in tables_in_memory(self.rows):
                yield from self._read_table(table, "")
            return
        for file, advance in self.each_file(progress):
            content: list[DataTable] | Iterator[str] = []
            with self.report.skipping(file.optional):
                content = open_content(file, self.reading_of(file), self.report, advance)
            if isinstance(content, list):
                for table in content:
                    yield from self._read_table(table, file.name, optional=file.optional)
            elif len(opening := list(islice(content, 2))) < 2:
                yield Texts(file.name, "", [0], ["".join(opening)])
            else:
                yield LongText(file.name, chain(opening, content))

    def each_file(self, progress: Progress | None = None) -> Iterator[tuple[StoredFile, Advance]]:
        """Each with what reports a position in it to `progress`."""
        sizes = [file.size for file in self.files]
        if None in sizes and self._has_been_read:
            raise TokvizError("A pipe can be read only once. Name every tokenizer in one call.")
        self._has_been_read = True
        done, total = 0, None if None in sizes else sum(filter(None, sizes))

        def advance(position: int) -> None:
            if progress:
                progress(done + position, total)

        for file, size in zip(self.files, sizes, strict=True):
            yield file, advance
            done += size or 0

    def _placed(self, progress: Progress | None) -> Iterator[tuple[str, Document]]:
        for found in self.read(progress):
            if isinstance(found, LongText):
                yield found.source, found.pieces
            elif isinstance(found, Texts):
                for number, text in zip(found.numbers, found.texts, strict=True):
                    yield place_of(found.source, found.unit, number), text
            else:
                yield from found.texts(self.report)

    def documents(self, progress: Progress | None = None) -> Iterator[Document]:
        """Each document. One that comes in pieces must be read before the next is asked for."""
        return (document for _, document in self._placed(progress))

    def placed_texts(self, progress: Progress | None = None) -> Iterator[tuple[str, str]]:
        """Each document whole, after where it is, such as "a.jsonl, line 12"."""
        for place, document in self._placed(progress):
            pieces = [document] if isinstance(document, str) else document
            yield place, join_within(pieces, place, limits.TRAINING_BYTES, "Use a sample.")

    def texts(self) -> Iterator[str]:
        return (text for _, text in self.placed_texts())

    def request_at(self, source: str, number: int, side: str = "") -> dict[str, Any]:
        """One conversation, as `chat` takes it. The corpus is read again to find it."""
        for found in copy(self).read():
            if isinstance(found, Conversations) and found.source == source:
                for row in found.rows:
                    if (row.number, row.side) == (number, side):
                        if row.fault:
                            raise TokvizError(row.fault)
                        return to_show(row.request) if found.is_log else row.request
        raise TokvizError(f"{source} has no conversation numbered {number:,}.")

    def shards(self, count: int) -> list[Self]:
        """About `count` corpora to read elsewhere, if this is several files on disk."""
        sizes = [None if isinstance(file.place, bytes) else file.size for file in self.files]
        if self._is_one_file or None in sizes:
            return []
        self._check_columns()
        shards: list[Self] = []
        share, held = self.size / count, 0
        for file, size in zip(self.files, sizes, strict=True):
            if not shards or held > share:
                shards.append(copy(self))
                shards[-1].files, shards[-1].report, held = [], Notes(self.report.skip_bad_rows), 0
            shards[-1].files.append(file)
            held += size or 0
        return shards

    def _read_table(
        self, table: DataTable, file_name: str, *, optional: bool = False
    ) -> Iterator[Texts | Conversations]:
        if not table.sample:
            return
        named = self.named_columns(file_name)
        if not named and is_log(table):
            yield from logged_requests(table, self.report)
            return
        alone = self._is_one_file or isinstance(self._column, Mapping)
        columns = []
        with self.report.skipping(optional):
            columns = choose_columns(table, named, self.report, alone=alone)
        if columns:
            yield from read_columns(table, columns, self.report)

    def _check_columns(self) -> None:
        """A misspelt column is refused before the work starts, though each file may lack some."""
        if self._is_one_file or self._has_checked_columns or isinstance(self._column, Mapping):
            return
        lacking, offered = self.named_columns(""), []
        for file in self.files:
            if not lacking or file.size is None:
                break
            try:
                content = open_content(file, self.reading_of(file), Notes(skip_bad_rows=True))
            except NotTextError:
                continue
            for table in content if isinstance(content, list) else ():
                lacking = [column for column in lacking if not table.route(column)]
                offered += table.text_columns
        else:
            if lacking and offered:
                raise TokvizError(
                    f"No file has a column {lacking[0]!r}. They have: "
                    f"{quoted_names(list(dict.fromkeys(offered)))}."
                )
        self._has_checked_columns = True


def files_or_texts(given: Any, **reading: Any) -> Any:
    """Where a corpus is wanted: a `Corpus` for a `Path` or several, and anything else as it is.

    A string that names a file or folder could mean either, so it is refused.
    """
    items = given if isinstance(given, list | tuple | set) else [given]
    if isinstance(given, Iterator):  # Such as a glob.
        first = list(islice(given, 1))
        given = chain(first, given)
        items = list(given) if first and isinstance(first[0], os.PathLike) else []
    if items and all(isinstance(item, os.PathLike) for item in items):
        return Corpus(items, **reading)
    if path := next((item for item in items if isinstance(item, os.PathLike)), None):
        raise TokvizError(
            f"Give only files or only documents: this list has both, such as {path!r}. Write "
            "each file as a Path, or read its text first."
        )
    if items and all(isinstance(item, str) and os.path.lexists(item) for item in items):
        name = next(iter(items))
        raise TokvizError(
            f"{name!r} names a file or folder. To read it, pass Path({name!r}). If it is the text "
            f"itself, pass tokviz.Corpus.of([{name!r}])."
        )
    return given


def as_corpus(given: Any, one_row: type | tuple[()] = (), **reading: Any) -> Corpus:
    """Files or documents. Something of the type `one_row` is a single document."""
    given = files_or_texts(given, **reading)
    if isinstance(given, Corpus):
        return given
    return Corpus.of([given] if isinstance(given, one_row) else given, **reading)
