"""Texts to time, from what is installed. Each call gives the stretch after the one before."""

import re
import sysconfig
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tokviz.errors import TokvizError

_SOURCE_CHARACTERS = {"prose": 40_000_000, "code": 20_000_000}
_ENGLISH = re.compile(r"[a-z]+ [a-z]+ [a-z]+ [a-z]")
_given: Counter[str] = Counter()


def _python_files() -> Iterator[str]:
    for folder in dict.fromkeys(map(sysconfig.get_path, ("purelib", "stdlib"))):
        for path in sorted(Path(folder).rglob("*.py")):
            # ttok reads CRLF as LF, and only some tokenizers compose accents.
            yield unicodedata.normalize("NFC", path.read_text("utf-8", "ignore"))


def _paragraphs() -> Iterator[str]:
    """The English of docstrings and comments. No line comes twice."""
    seen: set[str] = set()
    for source in _python_files():
        comments = "\n".join(re.findall(r" # (.*)", source))
        for paragraph in "\n\n".join([*source.split('"""')[1::2], comments]).split("\n\n"):
            lines = dict.fromkeys(map(str.strip, paragraph.split("\n")))
            if new := [line for line in lines if line not in seen and _ENGLISH.search(line)]:
                seen.update(new)
                yield "\n".join(new) + "\n\n"


def _first(pieces: Iterator[str], characters: int) -> str:
    taken, size = [], 0
    while size < characters and (piece := next(pieces, None)) is not None:
        taken.append(piece)
        size += len(piece)
    return "".join(taken)[:characters]


@cache
def _source(kind: str) -> str:
    return _first(_paragraphs() if kind == "prose" else _python_files(), _SOURCE_CHARACTERS[kind])


def fresh(kind: str, characters: int) -> str:
    """Of "prose" or "code". Once all that there is has been given, it starts again."""
    source = _source(kind)
    start = _given[kind] % len(source)
    _given[kind] += characters
    return (source * ((start + characters) // len(source) + 1))[start : start + characters]


def unrepeated(kind: str, characters: int) -> str:
    """The same stretch on every call, for engines that are new each time."""
    text = _source(kind)[:characters] if kind == "prose" else _first(_python_files(), characters)
    if len(text) < characters:
        raise TokvizError(f"Only {len(text):,} characters of {kind} are installed.")
    return text


def as_rows(text: str) -> list[str]:
    return [text[start : start + 200] for start in range(0, len(text), 200)]
