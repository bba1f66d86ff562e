"""Read rows of text from CSV, JSON Lines and Parquet, a few at a time."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from tokviz import limits
from tokviz.errors import TokvizError, reported_as

_SAMPLE_LINES = 200
# A table of one column has no separator, so its commas are text.
_NO_SEPARATOR = "\x1f"
_NOT_TEXT = re.compile(r"[\d\s.,:/+eETZ%-]*|true|false", re.IGNORECASE)


@dataclass(frozen=True)
class TableReader:
    """Yields, for each row, the text in the columns that `choose` picks from those with text."""

    name: str
    choose: Callable[[list[str]], list[str]]
    # The column that the user named, which also tells the header from a title row.
    column: str | None
    note: Callable[[str], None]
    # Called with the place and the fault of each malformed row, which is then left out.
    reject: Callable[[str], None]

    def _checked(self, place: str, row: dict[str, Any], columns: list[str]) -> Iterator[list[str]]:
        values = [row.get(column) for column in columns]
        for column, value in zip(columns, values, strict=True):
            if not isinstance(value, str):
                return self.reject(f"{self.name}, {place}, has no text under {column!r}.")
        yield values  # type: ignore[misc]

    def json_lines(self, pieces: Iterable[str]) -> Iterator[list[str]]:
        columns = None
        for number, line in enumerate(_lines(pieces, self.name), 1):
            if line.isspace():
                continue
            try:
                row = json.loads(line)
            except (json.JSONDecodeError, RecursionError) as error:
                self.reject(
                    f"{self.name}, line {number:,}, is not one JSON object: "
                    f"{getattr(error, 'msg', error)}."
                )
                continue
            row = {"text": row} if isinstance(row, str) else row
            if not isinstance(row, dict):
                self.reject(f"{self.name}, line {number:,}, is not one JSON object.")
                continue
            named = [name for name, value in row.items() if isinstance(value, str | None)]
            columns = columns or self.choose(named)
            yield from self._checked(f"line {number:,}", row, columns)

    def parquet(self, file: IO[bytes]) -> Iterator[list[str]]:
        import pyarrow.parquet as pq

        with reported_as(f"{self.name} is not a whole Parquet file."):
            table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            has_text = re.compile(r"(dictionary<values=)?(large_)?string").match
            columns = self.choose([f.name for f in table.schema_arrow if has_text(str(f.type))])
            batches = table.iter_batches(batch_size=128, columns=columns)
            for number, row in enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1):
                yield from self._checked(f"row {number:,}", row, columns)

    def delimited(self, pieces: Iterable[str], separators: str) -> Iterator[list[str]]:
        csv.field_size_limit(limits.ROW_CHARACTERS)
        lines = _lines(pieces, self.name)
        sample = list(islice(lines, _SAMPLE_LINES))
        if sample and (declared := re.fullmatch(r"sep=(.)\s*", sample[0])):  # As Excel reads it.
            separators, sample[0] = declared[1], "\n"
        separator, titles, header, below = self._layout(sample, separators)
        named = [
            name
            for at, name in enumerate(header)
            if name == self.column
            or not all(_NOT_TEXT.fullmatch("".join(r[at : at + 1])) for r in below)
        ]
        places = [header.index(column) for column in self.choose(named if below else header)]
        if titles:
            self.note(f"{self.name}: skipped {titles} title row(s) above the header.")
        reader = csv.reader(chain(sample, lines), delimiter=separator, strict=True)
        seen = empty = start = 0
        try:
            for row in reader:
                if not "".join(row).strip():
                    empty += 1
                elif (seen := seen + 1) <= titles + 1:
                    pass
                elif len(row) < len(header) or any(row[len(header) :]):
                    self.reject(
                        f"{self.name}, line {start + 1:,}, has {len(row)} fields where "
                        f"the header has {len(header)}."
                    )
                else:
                    yield [row[place] for place in places]
                start = reader.line_num
        except csv.Error as error:
            raise TokvizError(
                f"{self.name}, line {start + 1:,}, has a broken quote: {error}."
            ) from error
        if empty:
            self.note(f"{self.name}: skipped {empty:,} empty row(s).")

    def _layout(
        self, sample: list[str], separators: str
    ) -> tuple[str, int, list[str], list[list[str]]]:
        """The separator, the number of title rows, the header, and some rows below it."""
        parsed = {
            separator: [
                [cell.strip() for cell in row]
                for row in csv.reader(sample, delimiter=separator)
                if "".join(row).strip()
            ]
            for separator in _NO_SEPARATOR + separators
        }
        options = []
        for separator, rows in parsed.items():
            filled = [sum(map(bool, row)) for row in rows]
            for titles, header in enumerate(rows[:20]):
                is_named = (self.column or "text") in header
                is_widest = filled[titles] > max(filled[:titles], default=0)
                if is_widest or (is_named and self.column and len(header) == 1):
                    widths = Counter(map(len, rows[titles:]))
                    fits = len(header) > 1 and widths[len(header)] / widths.total()
                    rank = is_named, fits > 0.5, not titles and len(header) > 1, fits, -titles
                    options.append((rank, separator, titles, header, rows[titles + 1 :]))
        if not options:
            raise TokvizError(f"{self.name} is empty.")
        (is_named, *_), separator, titles, header, below = max(
            options, key=lambda option: option[0]
        )
        if titles and not is_named and not self.column:
            raise TokvizError(
                f"{self.name} seems to have a title row above its header. Remove it, or name the "
                f"text's column with --column: {', '.join(map(repr, header))}."
            )
        return separator, titles, header, below


def _lines(pieces: Iterable[str], name: str) -> Iterator[str]:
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
