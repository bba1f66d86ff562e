"""Which of the files that a folder's reader skips hold text, and so mustn't pass a gate."""

from collections.abc import Iterable

from tokviz.readers.storage import StoredFile
from tokviz.readers.text_files import PACKED, TEXT_ENDINGS, NotTextError

_OPENING_BYTES = 8_000


def _looks_like_text(file: StoredFile) -> bool:
    """By its name, or else as Git decides: a binary file has a NUL near its start."""
    if file.compression or file.suffix in PACKED:
        return False
    with file.open() as (stored, _):
        return file.suffix in TEXT_ENDINGS or b"\0" not in stored.read(_OPENING_BYTES)


def unread_texts(files: Iterable[StoredFile], encoding: str | None) -> list[str]:
    """The names of those in folders that hold text, but not in this encoding."""
    names = []
    for file in files:
        if file.optional and _looks_like_text(file):
            try:
                file.text(encoding)
            except NotTextError:
                names.append(file.name)
    return names
