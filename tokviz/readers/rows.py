"""Read rows of text from CSV, JSON and Parquet, a few at a time."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

from tokviz import limits
from tokviz.errors import TokvizError, reported_as
from tokviz.readers.csv_layout import find_layout
from tokviz.readers.text_files import join_within

_SAMPLE_LINES = 1000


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

    @property
    def _wanted(self) -> str:
        return self.column or "text"

    def _texts(
        self, records: Iterator[tuple[int, Any]], unit: str, columns: list[str] | None = None
    ) -> Iterator[list[str]]:
        sample = list(islice(records, _SAMPLE_LINES))
        if columns is None and sample:
            # Nested fields are listed too, so that a lone ID beside them isn't taken for the text.
            fields = (r.items() if isinstance(r, dict) else [("text", r)] for _, r in sample)
            named = (
                k
                for k, v in chain.from_iterable(fields)
                if k == self._wanted or not isinstance(v, int | float)
            )
            columns = self.choose(list(dict.fromkeys(named)))
        for number, record in chain(sample, records):
            record = {"text": record} if isinstance(record, str) else record
            if not isinstance(record, dict):
                self.reject(f"{self.name}, {unit} {number:,}, is not one JSON object.")
                continue
            if lacking := [name for name in columns or () if not isinstance(record.get(name), str)]:
                self.reject(f"{self.name}, {unit} {number:,}, has no text under {lacking[0]!r}.")
            else:
                yield [record[name] for name in columns or ()]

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
            has_text = re.compile(r"string|binary|list|struct|map").search
            fields = table.schema_arrow
            columns = self.choose(
                [f.name for f in fields if f.name == self._wanted or has_text(str(f.type))]
            )
            batches = table.iter_batches(batch_size=128, columns=columns)
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            yield from self._texts(enumerate(rows, 1), "row", columns)

    def delimited(self, pieces: Iterable[str], separators: str) -> Iterator[list[str]]:
        csv.field_size_limit(limits.ROW_CHARACTERS)
        lines = _lines(pieces, self.name)
        sample = list(islice(lines, _SAMPLE_LINES))
        if sample and (declared := re.fullmatch(r"sep=(.)\s*", sample[0])):  # As Excel reads it.
            separators, sample[0] = declared[1], "\n"
        layout = find_layout(self.name, sample, separators, self.column)
        header, titles = layout.header, layout.titles
        chosen = self.choose(layout.text_columns)
        if repeated := [name for name in chosen if header.count(name) > 1]:
            raise TokvizError(f"{self.name} has two columns called {repeated[0]!r}. Rename one.")
        places = list(map(header.index, chosen))
        if titles:
            self.note(f"{self.name}: skipped {titles} title row(s) above the header.")
        reader = csv.reader(chain(sample, lines), strict=True, **layout.dialect)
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
