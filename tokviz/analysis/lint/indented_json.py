"""JSON that is laid out for people, as a whole text or on lines of its own inside one."""

import csv
import io
import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from tokviz.analysis.lint.faults import Edits, Fault, FaultKind
from tokviz.analysis.lint.sheet import Sheet

# Numbers stay as they are written.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
_FIRST_ITEM = re.compile(r'\r?\n[ \t]+["\[{\-\dtfn]')
# JSON opens its line, or follows a label or a tag. After `x =` or `"key":` it is part of code.
_OPENING = re.compile(r"(?:[\w)]:[ \t]*|\w>|\n[ \t]*)((?:\[ ?)?[\[{])\Z")
_REACH, _FIRST_TRY = 80, 2_000
_ESCAPE = re.compile(r'\\[\\"]')


def _end_of(text: str, start: int, stop: int, size: int) -> tuple[int, bool]:
    """Where the JSON at `start` ends or goes wrong, and whether it is whole.

    A failure takes as long as the text that the decoder is given, so that grows in steps.
    """
    while True:
        excerpt = text[start : min(start + size, stop)]
        try:
            return start + _DECODER.raw_decode(excerpt)[1], True
        except json.JSONDecodeError as error:
            if start + size >= stop or "\n" in excerpt[error.pos :]:
                return start + error.pos, False
        except RecursionError:
            return start + len(excerpt), False
        size *= 16


def _documents(sheet: Sheet) -> Iterator[tuple[int, int]]:
    text, feeds = sheet.text, sheet.line_feeds[1:-1]
    lasts = feeds - 1 - sheet.is_among("\r", feeds - 1)
    openers, end = lasts[sheet.is_among("[{", lasts)], 0
    owners, index = sheet.owners(openers), 0
    while index < len(openers):
        place, owner = int(openers[index]), owners[index]
        index += 1
        if _FIRST_ITEM.match(text, place + 1) and (
            opening := _OPENING.search(text, max(place - _REACH, end), place + 1)
        ):
            start, stop = opening.start(1), int(sheet.ends[owner])
            size = stop - start if start == sheet.starts[owner] else _FIRST_TRY
            end, is_whole = _end_of(text, start, stop, size)
            if is_whole:
                yield start, end
            index = max(index, int(openers.searchsorted(end)))


def _layout(document: str) -> Edits:
    """The whitespace outside strings. Nothing else changes, not even how a number is written."""
    # One byte for each character.
    data = np.frombuffer(_ESCAPE.sub("__", document).encode("ascii", "replace"), np.uint8)
    in_string = np.logical_xor.accumulate(data == ord('"'))
    is_layout = (data <= ord(" ")) > in_string
    edges = np.flatnonzero(is_layout[1:] != is_layout[:-1]) + 1
    return Edits.of(edges[::2], edges[1::2])


def json_faults(sheet: Sheet) -> Iterator[Fault]:
    """One for each document, which is its subject."""
    for start, end in _documents(sheet):
        document = sheet.text[start:end]
        yield Fault(FaultKind.JSON, _layout(document).shifted(start), document)


def _cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def as_csv(document: str) -> str | None:
    """If it is a table: two or more flat objects, in a list that may be an object's only value."""
    rows = _DECODER.decode(document)
    if isinstance(rows, dict) and len(rows) == 1:
        (rows,) = rows.values()
    if not isinstance(rows, list) or len(rows) < 2 or set(map(type, rows)) != {dict}:
        return None
    kinds = set(map(type, chain.from_iterable(map(dict.values, rows))))
    columns = list(dict.fromkeys(chain.from_iterable(rows)))
    # Objects with few keys in common would make a table of empty cells.
    if not kinds or kinds & {dict, list} or 2 * sum(map(len, rows)) <= len(rows) * len(columns):
        return None
    cells = (map(row.get, columns) for row in rows)
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows((map(_cell, row) for row in cells) if bool in kinds else cells)
    # An escape in JSON can spell half of a character.
    return file.getvalue().removesuffix("\n").encode(errors="backslashreplace").decode()
