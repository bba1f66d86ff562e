"""A corpus on disk or in memory, read a document at a time."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

from tokviz import limits
from tokviz.errors import Remedy, TokvizError
from tokviz.progress import Progress
from tokviz.readers.rows import TableReader
from tokviz.readers.text_files import is_binary, join_within, open_file, read_text, walk

# A whole text, or one that arrives in pieces.
Document = str | Iterator[str]

_SEPARATORS = {".csv": ",;\t|", ".tsv": "\t"}
_TABLES = (*_SEPARATORS, ".jsonl", ".ndjson", ".parquet")
_MOST_NOTES = 50


def format_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


class Corpus:
    """Text files, folders, JSON Lines, CSV and Parquet, gzipped or not.

    A text file is one document, and so is a row of a table. `sources` are paths, or file names
    with their bytes. `notes` says what reading left out or decided.
    """

    def __init__(
        self,
        sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Mapping[str, bytes],
        *,
        column: str | None = None,
        encoding: str = "utf-8",
        skip_bad_rows: bool = False,
    ) -> None:
        self._column, self._encoding, self._skip_bad_rows = column, encoding, skip_bad_rows
        self._notes: list[str] = []
        self.bad_rows = 0
        self._found_in_folders: set[str] = set()
        self.files: dict[str, Path | bytes] = {}
        if isinstance(sources, Mapping):
            self.files.update(sources)
            return
        for path in map(Path, [sources] if isinstance(sources, str | os.PathLike) else sources):
            if not path.is_dir():
                if not path.is_file():
                    pipe = " A corpus can't be a pipe: save it first." * (
                        path.exists() or str(path) == "-"
                    )
                    raise TokvizError(f"There is no file or folder at {path}.{pipe}")
                self.files[str(path)] = path
                continue
            for file in walk(path):
                if file.suffix.lower() not in (".gz", ".parquet") and is_binary(file):
                    self._note(f"Skipped {file}, which is binary.")
                else:
                    self.files[str(file)] = file
                    self._found_in_folders.add(str(file))

    @property
    def notes(self) -> list[str]:
        total = [f"Malformed rows left out: {self.bad_rows:,}."] if self.bad_rows else []
        return self._notes + total

    def documents(self, progress: Progress | None = None) -> Iterator[Document]:
        """Each document. One that comes in pieces must be read before the next is asked for."""
        sizes = [f.stat().st_size if isinstance(f, Path) else len(f) for f in self.files.values()]
        done, total, self.bad_rows = 0, sum(sizes), 0
        for name, size in zip(self.files, sizes, strict=True):
            report = partial(_report, progress, done, total)
            if self.is_table(name):
                empty = 0
                for (text,) in self.rows(name, partial(self._choose, name), report):
                    empty += not text
                    yield text
                if empty:
                    self._note(f"{name}: {empty:,} row(s) with an empty text count as documents.")
            else:
                if format_of(name) == ".json":
                    self._note(
                        "JSON files in a folder count as plain text, unless a column is named."
                    )
                yield self.text(name, report)
            done += size

    def texts(self) -> Iterator[str]:
        """Each document whole, for a corpus that fits in memory."""
        for document in self.documents():
            pieces = [document] if isinstance(document, str) else document
            yield join_within(pieces, "A document", limits.TRAINING_BYTES, "Train on a sample.")

    def is_table(self, name: str) -> bool:
        # In a folder of code, a .json file is text like the others.
        is_data = self._column is not None or name not in self._found_in_folders
        return format_of(name) in _TABLES or (format_of(name) == ".json" and is_data)

    def text(self, name: str, report: Callable[[int], None] = lambda _: None) -> Iterator[str]:
        size = 0
        with self._open(name) as (stored, file):
            for piece in read_text(file, name, self._encoding):
                size += len(piece)
                self._check_unpacked(name, size)
                report(stored.tell())
                yield piece

    def rows(
        self,
        name: str,
        choose: Callable[[list[str]], list[str]],
        report: Callable[[int], None] = lambda _: None,
    ) -> Iterator[list[str]]:
        reader = TableReader(name, choose, self._column, self._note, self._reject)
        if format_of(name) in _SEPARATORS:
            yield from reader.delimited(self.text(name, report), _SEPARATORS[format_of(name)])
        elif format_of(name) != ".parquet":
            yield from reader.json(self.text(name, report))
        else:
            size = 0
            with self._open(name) as (stored, file):
                for number, row in enumerate(reader.parquet(file)):
                    size += sum(map(len, row)) + 1
                    self._check_unpacked(name, size)
                    if number % 1000 == 0:
                        report(stored.tell())
                    yield row

    def _check_unpacked(self, name: str, size: int) -> None:
        """Only uploads have a limit. A file on disk streams at any size."""
        if isinstance(self.files[name], bytes):
            limits.check_size(f"{name}, unpacked,", size, limits.UNPACKED_UPLOAD_BYTES)

    @contextmanager
    def _open(self, name: str) -> Iterator[tuple[IO[bytes], Any]]:
        """The file as it is stored, and as it reads once unpacked."""
        source = self.files[name]
        with (
            open_file(source)
            if isinstance(source, Path)
            else nullcontext(io.BytesIO(source)) as file
        ):
            try:
                yield file, gzip.GzipFile(fileobj=file) if name.lower().endswith(".gz") else file
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise TokvizError(f"{name} is not a whole gzip file: {error}.") from error

    def _choose(self, name: str, candidates: list[str]) -> list[str]:
        if not candidates:
            raise TokvizError(f"{name} has no column with text in it.")
        listed = ", ".join(map(repr, candidates))
        if self._column is not None:
            if self._column not in candidates:
                raise TokvizError(f"{name} has no text column {self._column!r}. It has: {listed}.")
            return [self._column]
        if "text" not in candidates and len(candidates) != 1:
            raise TokvizError(
                f"Which column of {name} is the text? It has {listed}.",
                Remedy("To name one", "column", candidates[0]),
            )
        chosen = "text" if "text" in candidates else candidates[0]
        if candidates != ["text"]:
            self._note(f"{name}: reading the column {chosen!r}.")
        return [chosen]

    def _reject(self, fault: str) -> None:
        if not self._skip_bad_rows:
            raise TokvizError(fault, Remedy("To leave such rows out", "skip_bad_rows"))
        self.bad_rows += 1
        self._note(f"Skipped: {fault}")

    def _note(self, note: str) -> None:
        if len(self._notes) >= _MOST_NOTES:
            note = "There are further notes like these."
        if note not in self._notes:
            self._notes.append(note)


def _report(progress: Progress | None, before: int, total: int, position: int) -> None:
    if progress:
        progress(before + position, total)
