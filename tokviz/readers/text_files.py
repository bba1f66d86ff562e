"""Read a file's bytes as text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from tokviz import limits
from tokviz.errors import Remedy, TokvizError

_READ_BYTES = 1 << 18
PACKED = (
    *(".xlsx", ".xls", ".docx", ".pdf", ".zip", ".parquet"),
    *(".gz", ".zst", ".bz2", ".xz"),
)
TEXT_ENDINGS = (
    *(".txt", ".md", ".mdx", ".rst", ".log", ".jinja", ".j2", ".html", ".htm", ".xml"),
    *(".json", ".jsonl", ".yaml", ".yml", ".toml", ".ini", ".csv", ".tsv"),
    *(".py", ".js", ".ts", ".sh", ".ps1", ".sql", ".c", ".h", ".cpp", ".cs", ".go", ".java", ".rs"),
)


class NotTextError(TokvizError):
    """A file has no text to read. Among other files, it is named and left out."""


def _decoded(blocks: Iterator[bytes], encoding: str) -> Iterator[str]:
    import webencodings

    try:
        named = webencodings.lookup(encoding) or webencodings.Encoding(
            encoding, codecs.lookup(encoding)
        )
        "".encode(named.codec_info.name)  # Refuses codecs such as hex, which aren't for text.
    except LookupError:
        raise TokvizError(f"No encoding is called {encoding!r}. Try cp1252 or shift_jis.") from None
    if named.codec_info.name.startswith("utf-32"):
        # The web has no UTF-32, and takes its byte order mark for UTF-16's.
        pieces = codecs.iterdecode(blocks, encoding)
        yield next(pieces, "").removeprefix("\ufeff")
        yield from pieces
    else:
        yield from webencodings.iter_decode(blocks, named, errors="strict")[0]


def read_text(file: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """A file's text, in pieces. CR and LF are kept, and a byte order mark is not.

    With no `encoding` it is UTF-8, or what its mark says, and must have no NUL.
    """
    try:
        for piece in _decoded(iter(lambda: file.read(_READ_BYTES), b""), encoding or "utf-8"):
            if encoding is None and "\0" in piece:
                raise _refusal(name, "has NULs, as UTF-16, UTF-32 and binary files do", "utf-16le")
            yield piece
    except UnicodeError as error:
        # A byte order mark overrules `encoding`. Python calls every code page "charmap".
        tried = getattr(error, "encoding", "charmap").upper()
        tried = (encoding or "utf-8").upper() if tried == "CHARMAP" else tried
        other = "shift_jis" if tried.endswith("1252") else "cp1252"
        example = "utf-32-le" if tried.startswith("UTF-32") else other
        raise _refusal(name, f"is not {tried} text", example) from error


def _refusal(name: str, fault: str, example: str) -> NotTextError:
    if name.lower().endswith(PACKED):
        return NotTextError(f"{name} is packed, not text. Unpack it, or save it as text or CSV.")
    return NotTextError(f"{name} {fault}.", Remedy("To name its encoding", "encoding", example))


def filled_lines(text: str) -> list[str]:
    """The lines that aren't blank, for input that has one text a line."""
    return list(filter(str.strip, re.split("\r\n?|\n", text)))


def lines_of(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Lines with their own endings, from text cut anywhere."""
    held: list[str] = []
    for piece in pieces:
        held.append(piece)
        if "\n" in piece or "\r" in piece:
            *lines, rest = io.StringIO("".join(held), newline="").readlines()
            yield from lines
            held = [rest]
        elif sum(map(len, held)) > limits.ROW_CHARACTERS:
            raise TokvizError(f"{name} has a line of over {limits.ROW_CHARACTERS:,} characters.")
    yield from io.StringIO("".join(held), newline="")


def join_within(pieces: Iterable[str], what: str, limit: int, way_out: str = "") -> str:
    """A text whole, refused as soon as it passes `limit`."""
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        limits.check_size(what, size, limit, way_out)
    return "".join(held)
