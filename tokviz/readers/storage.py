"""Where text is kept: files, folders, pipes and uploads, compressed or not."""

import io
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import IO, Any

from tokviz import limits
from tokviz.errors import TokvizError, reported_as
from tokviz.readers.text_files import PACKED, NotTextError, read_text

# Called with the number of a file's bytes that have been read.
Advance = Callable[[int], None]

STANDARD_INPUT = "stdin"
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd"}
# A pipe has no name to go by. These are the first bytes of each format.
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY&SY",
    "lzma": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
}


def _compression_of(pipe: IO[bytes]) -> str | None:
    start = pipe.peek() if isinstance(pipe, io.BufferedReader) else b""
    return next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), None)


def _unpacking(file: IO[bytes], compression: str) -> IO[bytes]:
    if compression == "zstd":
        import pyarrow as pa

        return pa.CompressedInputStream(file, compression)
    return import_module(compression).open(file)


@dataclass(frozen=True)
class StoredFile:
    name: str
    # A path, an upload's bytes, or None for standard input.
    place: Path | bytes | None
    # Whether it came with others, as in a folder, so that it is left out if it isn't text.
    optional: bool = False

    @property
    def compression(self) -> str | None:
        return _COMPRESSIONS.get(Path(self.name).suffix.lower())

    @property
    def unpacked_name(self) -> str:
        return self.name.rpartition(".")[0] if self.compression else self.name

    @property
    def suffix(self) -> str:
        return Path(self.unpacked_name).suffix.lower()

    @property
    def size(self) -> int | None:
        """None for a pipe, which can be read only once."""
        if isinstance(self.place, bytes):
            return len(self.place)
        return self.place.stat().st_size if self.place and self.place.is_file() else None

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The file as it is stored, and as it reads once unpacked."""
        with ExitStack() as stack:
            if isinstance(self.place, Path):
                try:
                    file: IO[bytes] = stack.enter_context(self.place.open("rb"))
                except OSError as error:
                    raise TokvizError(f"Can't read {self.place}: {error.strerror}.") from error
            else:
                file = sys.stdin.buffer if self.place is None else io.BytesIO(self.place)
            compression = self.compression or (_compression_of(file) if self.size is None else None)
            yield file, _unpacking(file, compression) if compression else file

    def check_unpacked(self, size: int) -> None:
        """Only uploads have a limit. A file on disk streams at any size."""
        if isinstance(self.place, bytes):
            limits.check_size(f"{self.name}, unpacked,", size, limits.UNPACKED_UPLOAD_BYTES)

    def text(self, encoding: str | None, advance: Advance | None = None) -> Iterator[str]:
        """The text in pieces. An optional file that isn't text is refused before the first."""
        pieces = self._pieces(encoding, advance)
        if not self.optional:
            return pieces
        try:
            opening = [] if self.suffix in PACKED else list(islice(pieces, 2))
        except NotTextError as error:
            # Without the advice to name an encoding, which would apply to the other files too.
            raise NotTextError(error.problem) from error
        if self.suffix in PACKED or "\0" in "".join(opening[:1])[:8000]:
            raise NotTextError(f"{self.name} is not a text file.")
        if len(opening) == 2 and not self.compression:
            # Decode all of it first, so that a bad byte far into it leaves out the whole file.
            deque(self._pieces(encoding, None), maxlen=0)
        return chain(opening, pieces)

    def _pieces(self, encoding: str | None, advance: Advance | None) -> Iterator[str]:
        size = 0
        with self.open() as (stored, file):
            pieces = read_text(file, self.unpacked_name, encoding)
            fault = (
                f"is not a whole {self.compression} file" if self.compression else "can't be read"
            )
            while True:
                with reported_as(f"{self.name} {fault}."):
                    piece = next(pieces, None)
                if piece is None:
                    return
                size += len(piece)
                self.check_unpacked(size)
                if advance:
                    advance(stored.tell() if stored.seekable() else size)
                yield piece


def stored_at(
    paths: Iterable[str | os.PathLike[str]], exclude: Sequence[str] = ()
) -> Iterator[StoredFile]:
    """The files that paths stand for. "-" is standard input.

    `exclude` has lines as in a .gitignore, in the working folder or in a folder that is given.
    """
    is_excluded = _excluder(exclude)
    for path in map(Path, paths):
        if str(path) == "-":
            yield StoredFile(STANDARD_INPUT, None)
        elif path.is_dir():
            files = (file for file in walk(path) if not is_excluded(file, path))
            yield from (StoredFile(str(file), file.absolute(), True) for file in files)
        elif not path.exists():
            raise TokvizError(f"There is no file or folder at {path}.")
        elif not is_excluded(path, path.parent):
            yield StoredFile(str(path), path.absolute())


def _excluder(exclude: Sequence[str]) -> Callable[[Path, Path], bool]:
    """Whether a file is left out, given the folder that it was found under."""
    if not exclude:
        return lambda file, folder: False
    with reported_as("A pattern to exclude can't be read."):
        patterns = _patterns("\n".join(line.removeprefix("./") for line in exclude).encode())
    here = Path.cwd()

    def is_excluded(file: Path, folder: Path) -> bool:
        whole = Path(os.path.normpath(here / file))
        names = [whole.relative_to(here)] if whole.is_relative_to(here) else []
        verdicts = (
            patterns.check_file(name).include for name in [*names, file.relative_to(folder)]
        )
        return next((verdict for verdict in verdicts if verdict is not None), False)

    return is_excluded


def plain_texts(
    paths: Iterable[Path],
    encoding: str | None,
    note: Callable[[str], None],
    exclude: Sequence[str] = (),
) -> Iterator[tuple[str, Iterator[str]]]:
    """Each file's name and text, tables as they are written. `note` hears of those left out."""
    for file in stored_at(paths, exclude):
        try:
            if file.optional and file.compression:
                raise NotTextError(f"{file.name} is compressed.")
            pieces = file.text(encoding)
        except NotTextError as error:
            note(f"Skipped: {error.problem}")
        else:
            yield file.name, pieces


# Each .gitignore file's folder and patterns, outermost first.
_Rules = list[tuple[PurePath, Any]]


def _patterns(gitignore: bytes) -> Any:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(gitignore.decode("utf-8-sig", "replace").splitlines())


def _is_ignored(path: PurePath, is_folder: bool, rules: _Rules) -> bool:
    for place, patterns in reversed(rules):  # The nearest file has the last word.
        if place in path.parents:
            relative = path.relative_to(place).as_posix() + "/" * is_folder
            if (verdict := patterns.check_file(relative).include) is not None:
                return verdict
    return path.name == ".git"


def unignored(names: Iterable[str], gitignores: Mapping[str, bytes]) -> list[str]:
    """`walk` for a folder that was uploaded, given its .gitignore files by name."""
    ordered = sorted(gitignores, key=len)
    rules: _Rules = [(PurePath(name).parent, _patterns(gitignores[name])) for name in ordered]
    is_folder_ignored = cache(lambda folder: _is_ignored(folder, True, rules))
    return [
        name
        for name in names
        if not any(map(is_folder_ignored, PurePath(name).parents))
        and not _is_ignored(PurePath(name), False, rules)
    ]


def walk(folder: Path) -> Iterator[Path]:
    """The files under `folder` that its repository's .gitignore files don't exclude, in order."""

    def rules_of(places: Iterable[Path]) -> _Rules:
        files = filter(Path.is_file, (place / ".gitignore" for place in places))
        return [(file.parent, _patterns(file.read_bytes())) for file in files]

    def visit(place: Path, rules: _Rules) -> Iterator[Path]:
        if not os.access(place, os.R_OK | os.X_OK):
            raise TokvizError(f"Can't read {place}: permission denied.")
        rules = rules + rules_of([place])
        for path in sorted(place.iterdir()):
            if _is_ignored(path, path.is_dir(), rules):
                continue
            if path.is_file():
                yield folder / path.relative_to(top)
            elif path.is_dir() and not path.is_symlink():
                yield from visit(path, rules)

    top = folder.resolve()
    root = next((place for place in (top, *top.parents) if (place / ".git").exists()), top)
    inherited = rules_of(place for place in reversed(top.parents) if place.is_relative_to(root))
    # A folder that was asked for by name is read even if its repository ignores it.
    return visit(top, [] if _is_ignored(top, True, inherited) else inherited)
