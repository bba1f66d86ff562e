"""Read rows of text from CSV, JSON and Parquet, a few at a time."""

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
from tokviz.analysis.text_files import join_within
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

    def _texts(
        self, records: Iterable[tuple[int, Any]], unit: str, columns: list[str] | None = None
    ) -> Iterator[list[str]]:
        for number, record in records:
            record = {"text": record} if isinstance(record, str) else record
            if not isinstance(record, dict):
                self.reject(f"{self.name}, {unit} {number:,}, is not one JSON object.")
                continue
            columns = columns or self.choose(
                [k for k, v in record.items() if isinstance(v, str | None)]
            )
            if lacking := [name for name in columns if not isinstance(record.get(name), str)]:
                self.reject(f"{self.name}, {unit} {number:,}, has no text under {lacking[0]!r}.")
            else:
                yield [record[name] for name in columns]

    def json(self, pieces: Iterator[str]) -> Iterator[list[str]]:
        """JSON Lines, or one array of objects."""
        first = next(pieces, "")
        pieces = chain([first], pieces)
        if not first.lstrip().startswith("["):
            return self._texts(self._json_lines(pieces), "line")
        source = join_within(
            pieces,
            f"{self.name}, as one JSON array,",
            limits.JSON_ARRAY_BYTES,
            "Save it as JSON Lines.",
        )
        with reported_as(f"{self.name} is not valid JSON."):
            return self._texts(enumerate(json.loads(source), 1), "item")

    def _json_lines(self, pieces: Iterable[str]) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(_lines(pieces, self.name), 1):
            try:
                if not line.isspace():
                    yield number, json.loads(line)
            except (ValueError, RecursionError) as error:
                fault = getattr(error, "msg", error)
                self.reject(f"{self.name}, line {number:,}, is not one JSON object: {fault}.")

    def parquet(self, file: IO[bytes]) -> Iterator[list[str]]:
        import pyarrow.parquet as pq

        with reported_as(f"{self.name} is not a whole Parquet file."):
            table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            has_text = re.compile(r"(dictionary<values=)?(large_)?string").match
            columns = self.choose([f.name for f in table.schema_arrow if has_text(str(f.type))])
            batches = table.iter_batches(batch_size=128, columns=columns)
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            yield from self._texts(enumerate(rows, 1), "row", columns)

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
        # Spaces are content, unless the header shows that they only follow separators.
        is_padded = any(f"{separator} ".join(header) in line for line in sample) and len(header) > 1
        reader = csv.reader(
            chain(sample, lines), delimiter=separator, skipinitialspace=is_padded, strict=True
        )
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
