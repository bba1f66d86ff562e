"""Find the header and the separator of a CSV file or a sheet, from its first rows.

csv.Sniffer is no help here: the commas and spaces of running text mislead it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from tokviz.errors import Remedy, TokvizError
from tokviz.readers.notes import Notes
from tokviz.readers.tables.table import DataTable, RowBatch, in_batches, place_of
from tokviz.readers.text_files import NotTextError
from tokviz.wording import counted

_MOST_TITLES = 20
_ASKS = ("?", "？")
_NOT_TEXT = re.compile(r"(?:[\d\s.,:/+eTZ%-]|[AP]M|GMT|UTC)*|true|false", re.IGNORECASE)
_NUMBER = re.compile(r"[\d.,-]+")
# Five words, or a stop after two. Thai, Chinese and Japanese have no spaces to count.
# Katakana is left out, since it spells single words at length.
_THAI, _CJK = "[\u0e00-\u0e7f]", "[\u3040-\u309f\u3400-\u9fff]"
_SENTENCE = re.compile(
    rf"(\S+\s+){{4}}.*|.*\s.*[.!?]|.*({_THAI}{{20}}|{_CJK}{{9}}|{_CJK}[，。！？]).*", re.DOTALL
)

Cells = list[str]


class DoubtfulHeaderError(TokvizError):
    """The row that seems to head the table is taken for its header once a column is named."""

    header: Sequence[str] = ()
    # Whether the only doubt is a title above it.
    is_under_title = False


class RowLayout(NamedTuple):
    """One way to read the rows. The fields before `separator` rank it."""

    has_wanted_column: bool
    is_regular: bool
    starts_with_header: bool
    regularity: float
    earliness: int
    separator: str
    header: Cells
    below: list[Cells]

    @property
    def titles(self) -> int:
        return -self.earliness


def _layouts(rows: list[Cells], separator: str, named: Sequence[str]) -> Iterator[RowLayout]:
    rows = list(filter(any, ([cell.strip() for cell in row] for row in rows)))
    for titles, header in enumerate(rows[:_MOST_TITLES]):
        widths = list(map(len, rows[titles:]))
        regularity = widths.count(len(header)) / len(widths) if any(header[1:]) else 0
        is_widest = all(sum(map(bool, row)) < sum(map(bool, header)) for row in rows[:titles])
        # Unasked for, a cell that says "text" below a full row is more likely data than a header.
        has_text = not {"text", "Text", "TEXT"}.isdisjoint(header)
        is_wanted = any(name in header for name in named) or (
            has_text and (is_widest or len(header) == 1)
        )
        if is_wanted or not titles or (is_widest and regularity > 0.9 and len(widths) > 1):
            starts = not titles and len(header) > 1
            rank = (is_wanted, regularity > 0.5, starts, regularity, -titles)
            yield RowLayout(*rank, separator, header, rows[titles + 1 :])


def _column(rows: Iterable[Cells], at: int) -> Cells:
    return [row[at] for row in rows if at < len(row) and row[at]]


def _is_header(row: Cells, below: list[Cells]) -> bool:
    others = [cells for cells in below if cells[1:] != row[1:] or len(row) < 2]  # Of joined files.
    for at, title in enumerate(row):
        cells = _column(others, at)
        if cells and all(map(_NOT_TEXT.fullmatch, cells)) and not _NOT_TEXT.fullmatch(title):
            return True  # A name above numbers or dates.
        if title.endswith(_ASKS) and 2 * sum(cell.endswith(_ASKS) for cell in cells) < len(cells):
            # A form's question, above its answers.
            return not any(map(_NUMBER.fullmatch, row))
    # A label, such as "positive", comes again in its column.
    if len(row) > 1 and any(title in _column(others, at) for at, title in enumerate(row)):
        return False
    return not any(_NUMBER.fullmatch(title) or _SENTENCE.fullmatch(title) for title in row)


def find_layout(name: str, readings: Mapping[str, list[Cells]], named: Sequence[str]) -> RowLayout:
    """`readings` are the first rows under each possible separator."""
    layouts = [found for mark, rows in readings.items() for found in _layouts(rows, mark, named)]
    if not layouts:
        raise NotTextError(f"{name} is empty.")
    best = max(layouts, key=lambda layout: layout[:5])
    if best.has_wanted_column:
        return best
    if not _is_header(best.header, best.below):
        doubt = DoubtfulHeaderError(
            f"{name} doesn't start with a header that names its columns.",
            Remedy("If it does, to name the one with the text", "column", None),
        )
    elif best.titles:
        doubt = DoubtfulHeaderError(
            f"{name} seems to have a title row above its header, "
            f"{', '.join(map(repr, best.header))}.",
            Remedy("To name the column with the text", "column", max(best.header, key=len)),
        )
        doubt.is_under_title = True
    else:
        return best
    doubt.header = best.header
    raise doubt


def table_under(
    name: str,
    unit: str,
    layout: RowLayout,
    rows: Iterable[tuple[int, Cells]],
    notes: Notes,
    part: str = "",
) -> DataTable:
    """The table that a header heads. `rows` are all of the file's, numbered."""
    header, width = layout.header, len(layout.header)
    names = [
        f"{title} ({header[:at].count(title) + 1})" if title in header[:at] else title
        for at, title in enumerate(header)
    ]

    def is_header(row: Cells) -> bool:
        """Each of several joined files can also start with a byte order mark."""
        return header[-1] in row[-1] and header == [
            cell.lstrip("\ufeff").strip().strip('"') for cell in row
        ]

    def whole_rows() -> Iterator[tuple[int, Cells, int]]:
        above = layout.titles + 1
        for number, row in rows:
            joined = "".join(row)
            if not joined or joined.isspace():
                notes.count("Empty rows left out")
            elif above:
                above -= 1
            elif is_header(row):
                notes.count("Rows that repeat the header, left out", place_of(name, unit, number))
            elif len(row) < width or any(row[width:]):
                notes.reject(
                    f"{name}, {unit} {number:,}, has {len(row)} fields "
                    f"where the header has {width}."
                )
            else:
                yield number, row, len(joined)

    batches = in_batches(whole_rows())

    def read(keys: list[str]) -> Iterator[RowBatch]:
        if repeated := [k for k in keys if k and header.count(k) > 1 and f"{k} (2)" not in keys]:
            raise TokvizError(f"{name} has two columns called {repeated[0]!r}. Rename one.")
        if layout.titles:
            notes.add(f"{name}: skipped {counted(layout.titles, 'title row')} above the header.")
        places = {key: names.index(key) for key in keys}
        for numbers, cells in batches:
            yield RowBatch(numbers, {key: [row[at] for row in cells] for key, at in places.items()})

    below = [row for row in layout.below if not is_header(row)]
    sample = [dict(zip(names, chain(row, [""] * width), strict=False)) for row in below or [[]]]
    not_text = frozenset(
        title
        for at, title in enumerate(names)
        if below and all(map(_NOT_TEXT.fullmatch, _column(below, at)))
    )
    return DataTable(name, unit, sample, read, not_text, part)
