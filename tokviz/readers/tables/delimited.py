"""CSV and TSV, whether their quotation marks enclose fields or are only text."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from tokviz import limits
from tokviz.readers.notes import Notes
from tokviz.readers.tables.headers import Cells, find_layout, table_under
from tokviz.readers.tables.table import SAMPLE_ROWS, DataTable
from tokviz.readers.text_files import lines_of

# A table of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"
# How much of a file decides whether it quotes. Past that, a row that disagrees decides for itself.
_JUDGED_CHARACTERS = 5_000_000
_CLOSES_ELSEWHERE = "it closes in another row"


class _Record(NamedTuple):
    """Some lines, and their fields if they are valid CSV."""

    lines: list[str]
    cells: Cells | None
    fault: str = ""


def _plain(line: str, separator: str) -> Cells:
    return line.rstrip("\r\n").split(separator)


def _as_rows(lines: list[str], separator: str, width: int) -> list[Cells]:
    """A quoted field's lines as rows of their own, if they look like that."""
    if len(lines) < 2 or width < 2 or '""' in "".join(lines):
        return []
    rows = [_plain(line, separator) for line in lines if line.strip()]
    is_numbered = rows[0][0].isdecimal()
    are_alike = all(
        len(row) == width and row[0].strip() and row[0].isdecimal() == is_numbered for row in rows
    )
    return rows if are_alike else []


def _swallows_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether two stray quotation marks enclose rows. Prose has commas, so those need numbers."""
    rows = _as_rows(lines, separator, width)
    if separator == "\t" or not rows:
        return bool(rows)
    numbers = [int(row[0]) for row in rows if row[0].isdecimal() and len(row[0]) < 19]
    return len(numbers) > 1 and numbers == list(range(numbers[0], numbers[0] + len(rows)))


def _records(lines: Iterator[str], dialect: dict[str, Any], width: int) -> Iterator[_Record]:
    """After a broken quote, reading goes on from the next line."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(lines, None)) is not None:
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                if len(taken) > 1 and _swallows_rows(taken, dialect["delimiter"], width):
                    raise csv.Error(_CLOSES_ELSEWHERE)
                yield _Record(taken[:], cells)
                taken.clear()
            return
        except csv.Error as error:
            is_own = len(taken) == 1 or str(error) == _CLOSES_ELSEWHERE
            yield _Record(taken[:1], None, str(error) if is_own else "it doesn't close")
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _knows_quoting(lines: list[str], dialect: dict[str, Any], width: int) -> bool:
    """Many TSV files and lists don't: a line is a row, and a quotation mark is only text."""
    if not any('"' in line for line in lines):
        return True
    evidence = 0
    for record in _records(iter(lines), dialect, width):
        if record.cells is None:
            evidence -= 1
            continue
        text = "".join(record.cells)
        is_doubled = '"' in text and '""' in record.lines[0]
        separator = dialect["delimiter"].replace(_NO_SEPARATOR, ",")
        shields = separator in text and '"' in record.lines[0] and '"' not in text
        if len(record.lines) > 1 or is_doubled or shields:
            evidence += 1
        elif '"' in text:
            evidence -= 1  # A program that quotes would have enclosed this one.
    return evidence >= 0


def _rows(
    name: str, lines: Iterator[str], dialect: dict[str, Any], width: int, notes: Notes
) -> Iterator[tuple[int, Cells]]:
    separator = dialect["delimiter"]
    may_be_plain = separator in ("\t", _NO_SEPARATOR)
    if may_be_plain:
        judged, size = [], 0
        while size < _JUDGED_CHARACTERS and (more := list(islice(lines, SAMPLE_ROWS))):
            judged += more
            size += sum(map(len, more))
        lines = chain(judged, lines)
        has_quoted_header = judged[0].startswith('"')
        if not (has_quoted_header or _knows_quoting(judged, dialect, width)):
            notes.add(f"{name}: each line is a row, and its quotation marks are kept as text.")
            yield from enumerate((_plain(line, separator) for line in lines), 1)
            return
    number = 1
    for record in _records(lines, dialect, width):
        if record.cells is not None:
            if width == 1 and len(record.lines) > 1:
                notes.count("Quoted rows that span several lines", f"{name}, line {number:,}")
            elif len(record.lines) > 1 and _as_rows(record.lines, separator, width):
                what = "Quoted fields whose lines look like rows, perhaps after a stray quote"
                notes.count(what, f"{name}, line {number:,}")
            yield number, record.cells
        elif len(cells := _plain(record.lines[0], separator)) == width and (
            may_be_plain or record.fault == _CLOSES_ELSEWHERE or record.lines[0].count('"') % 2 == 0
        ):
            notes.count("Rows whose quotation marks were kept as text", f"{name}, line {number:,}")
            yield number, cells
        else:
            notes.reject(f"{name}, line {number:,}, has a broken quote: {record.fault}.")
        number += len(record.lines)


def delimited_table(
    name: str, pieces: Iterable[str], separators: str, named: Sequence[str], notes: Notes
) -> DataTable:
    csv.field_size_limit(limits.ROW_CHARACTERS)
    lines = lines_of(pieces, name)
    sample = list(islice(lines, SAMPLE_ROWS))
    if sample and (declared := re.fullmatch(r"sep=(.)\s*", sample[0])):  # As Excel reads it.
        separators, sample[0] = declared[1], "\n"
    is_tabbed = separators[0] == "\t" and 2 * sum("\t" in line for line in sample) > len(sample)
    separators = "\t" if is_tabbed else _NO_SEPARATOR + separators
    readings = {mark: list(csv.reader(sample, delimiter=mark)) for mark in separators}
    layout = find_layout(name, readings, named)
    header, separator = layout.header, layout.separator
    # Spaces are content, unless the header shows that they only follow separators.
    is_spaced = len(header) > 1 and any(f"{separator} ".join(header) in line for line in sample)
    dialect = {"delimiter": separator, "skipinitialspace": is_spaced}
    rows = _rows(name, chain(sample, lines), dialect, len(header), notes)
    return table_under(name, "line", layout, rows, notes)
