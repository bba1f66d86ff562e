"""Read text from files and folders."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from tokviz import limits
from tokviz.errors import Remedy, TokvizError

_READ_BYTES = 1 << 18
_NOT_TEXT = (".xlsx", ".xls", ".docx", ".pdf", ".zip", ".zst", ".bz2", ".xz", ".parquet")


def read_text(file: IO[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """A file's text, in pieces. A byte order mark decides the encoding. CR and LF are kept."""
    import webencodings

    try:
        fallback = webencodings.lookup(encoding) or webencodings.Encoding(
            encoding, codecs.lookup(encoding)
        )
        "".encode(fallback.codec_info.name)  # Refuses codecs such as hex, which aren't for text.
    except LookupError:
        raise TokvizError(f"No encoding is called {encoding!r}. Try cp1252 or shift_jis.") from None
    try:
        yield from webencodings.iter_decode(
            iter(lambda: file.read(_READ_BYTES), b""), fallback, errors="strict"
        )[0]
    except UnicodeError as error:
        if name.lower().endswith(_NOT_TEXT) or getattr(error, "object", b"")[:2] == b"\x1f\x8b":
            raise TokvizError(
                f"{name} is packed, not text. Unpack it, or save it as text or CSV."
            ) from error
        raise TokvizError(
            f"{name} is not {getattr(error, 'encoding', encoding).upper()} text.",
            Remedy("To name its encoding", "encoding", "cp1252"),
        ) from error


def filled_lines(text: str) -> list[str]:
    """The lines that aren't blank, for input that has one text a line."""
    return list(filter(str.strip, re.split("\r\n?|\n", text)))


def join_within(pieces: Iterable[str], what: str, limit: int, way_out: str = "") -> str:
    """A text whole, refused as soon as it passes `limit`."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        limits.check_size(what, size, limit, way_out)
    return "".join(held)


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise TokvizError(f"Can't read {path}: {error.strerror}.") from error
    with file:
        yield file


def is_binary(path: Path) -> bool:
    """Git's test, a NUL near the start, but allowing for UTF-16."""
    with open_file(path) as file:
        start = file.read(8000)
    return b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def walk(folder: Path) -> Iterator[Path]:
    """The files under `folder` that its repository's .gitignore files don't exclude, in order."""
    from pathspec import GitIgnoreSpec

    Rules = list[tuple[Path, GitIgnoreSpec]]

    def rules_of(places: Iterable[Path]) -> Rules:
        files = filter(Path.is_file, (place / ".gitignore" for place in places))
        return [
            (
                file.parent,
                GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()),
            )
            for file in files
        ]

    def is_ignored(path: Path, rules: Rules) -> bool:
        for place, spec in reversed(rules):  # The nearest file has the last word.
            relative = path.relative_to(place).as_posix() + "/" * path.is_dir()
            if (verdict := spec.check_file(relative).include) is not None:
                return verdict
        return path.name == ".git"

    def visit(place: Path, rules: Rules) -> Iterator[Path]:
        if not os.access(place, os.R_OK | os.X_OK):
            raise TokvizError(f"Can't read {place}: permission denied.")
        rules = rules + rules_of([place])
        for path in sorted(place.iterdir()):
            if is_ignored(path, rules):
                continue
            if path.is_file():
                yield folder / path.relative_to(top)
            elif path.is_dir() and not path.is_symlink():
                yield from visit(path, rules)

    top = folder.resolve()
    root = next((place for place in (top, *top.parents) if (place / ".git").exists()), top)
    inherited = rules_of(place for place in reversed(top.parents) if place.is_relative_to(root))
    # A folder that was asked for by name is read even if its repository ignores it.
    return visit(top, [] if is_ignored(top, inherited) else inherited)
