"""Which of the files that a folder's reader skips hold text, and so mustn't pass a gate."""

import codecs
import re
from collections.abc import Iterable

from tokviz.readers.storage import StoredFile
from tokviz.readers.text_files import PACKED, NotTextError

_OPENING_BYTES = 8_000
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
# A tenth of random bytes are control characters.
_MOST_CONTROLS = 0.02
_WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def _is_wide_text(opening: bytes, encoding: str) -> bool:
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(opening)
    except UnicodeError:
        return False
    words = text.removeprefix("\ufeff").split()
    return any(map(str.isascii, text)) and "".join(words).isprintable()


def _looks_like_text(file: StoredFile) -> bool:
    if file.compression or file.suffix in PACKED:
        return False
    with file.open() as (stored, _):
        opening = stored.read(_OPENING_BYTES)
    is_narrow_text = len(_CONTROL.findall(opening)) <= _MOST_CONTROLS * len(opening)
    return is_narrow_text or any(_is_wide_text(opening, encoding) for encoding in _WIDE)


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
