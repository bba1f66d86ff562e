"""Work out how a CSV file is laid out, from its first lines.

csv.Sniffer is no help here: the commas and spaces of running text mislead it.
"""

import csv
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tokviz.errors import TokvizError

# A table of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"
_MOST_TITLES = 20
_NOT_TEXT = re.compile(r"[\d\s.,:/+eETZ%-]*|true|false", re.IGNORECASE)
_LIKE_DATA = re.compile(r"[\d.,-]+|(\S+\s+){4}.*|.*\s.*[.!?]", re.DOTALL)


class Layout(NamedTuple):
    # Arguments for csv.reader.
    dialect: dict[str, Any]
    titles: int
    header: list[str]
    text_columns: list[str]


class _Reading(NamedTuple):
    """One way to read the lines. The fields before `separator` rank it."""

    has_wanted_column: bool
    is_regular: bool
    starts_with_header: bool
    regularity: float
    earliness: int
    separator: str
    rows: list[list[str]]


def _rows(lines: list[str], **dialect: Any) -> list[list[str]]:
    rows = ([cell.strip() for cell in row] for row in csv.reader(lines, **dialect))
    return list(filter(any, rows))


def _readings(lines: list[str], separator: str, column: str | None) -> Iterator[_Reading]:
    rows = _rows(lines, delimiter=separator)
    for titles, header in enumerate(rows[:_MOST_TITLES]):
        widths = list(map(len, rows[titles:]))
        regularity = widths.count(len(header)) / len(widths) if len(header) > 1 else 0
        is_widest = all(sum(map(bool, row)) < sum(map(bool, header)) for row in rows[:titles])
        # Unasked for, a cell that says "text" below a full row is more likely data than a header.
        is_wanted = (
            column in header if column else "text" in header and (is_widest or header == ["text"])
        )
        if is_wanted or not titles or (is_widest and regularity > 0.9 and len(widths) > 1):
            starts = not titles and len(header) > 1
            yield _Reading(
                is_wanted, regularity > 0.5, starts, regularity, -titles, separator, rows[titles:]
            )


def _has_plain_quotes(lines: list[str], titles: int, width: int) -> bool:
    """Many TSV files know no quoting: a line is a row, and a quotation mark is only text."""
    plain = _rows(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    if width < 2 or any(len(row) != width for row in plain[titles:]):
        return False
    try:
        return len(_rows(lines, delimiter="\t", strict=True)) < len(plain)
    except csv.Error:
        return True


def find_layout(name: str, lines: list[str], separators: str, column: str | None) -> Layout:
    readings = [r for s in _NO_SEPARATOR + separators for r in _readings(lines, s, column)]
    if not readings:
        raise TokvizError(f"{name} is empty.")
    best = max(readings, key=lambda reading: reading[:5])
    (header, *below), titles = best.rows, -best.earliness
    if not best.has_wanted_column and any(map(_LIKE_DATA.fullmatch, header)):
        raise TokvizError(
            f"{name} doesn't start with a header. Make its first row the columns' names."
        )
    if titles and not best.has_wanted_column and not column:
        raise TokvizError(
            f"{name} seems to have a title row above its header, {', '.join(map(repr, header))}. "
            "Remove that row."
        )
    dialect: dict[str, Any] = {"delimiter": best.separator}
    # Spaces are content, unless the header shows that they only follow separators.
    if len(header) > 1 and any(f"{best.separator} ".join(header) in line for line in lines):
        dialect["skipinitialspace"] = True
    if best.separator == "\t" and _has_plain_quotes(lines, titles, len(header)):
        dialect["quoting"] = csv.QUOTE_NONE
    text_columns = [
        title
        for at, title in enumerate(header)
        if title == (column or "text")
        or not below
        or not all(_NOT_TEXT.fullmatch("".join(row[at : at + 1])) for row in below)
    ]
    return Layout(dialect, titles, header, text_columns)
