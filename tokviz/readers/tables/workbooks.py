"""Excel workbooks. Each sheet is a table."""

import io
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tokviz.errors import TokvizError, reported_as
from tokviz.readers.notes import Notes
from tokviz.readers.storage import StoredFile
from tokviz.readers.tables.headers import Cells, find_layout, table_under
from tokviz.readers.tables.table import SAMPLE_ROWS, DataTable, quoted_names
from tokviz.readers.text_files import NotTextError


def _rows(sheet: Any, name: str) -> Iterator[Cells]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs store a wrong size, which would cut the sheet short.
    with reported_as(f"{name} is damaged."):
        for row in sheet.iter_rows(values_only=True):
            yield ["" if cell is None else unescape(str(cell)) for cell in row]


def _table(sheet: Any, name: str, named: Sequence[str], notes: Notes) -> DataTable:
    rows = _rows(sheet, name)
    sample = list(islice(rows, SAMPLE_ROWS))
    width = max(map(len, sample), default=0)

    def padded(row: Cells) -> Cells:
        return row + [""] * (width - len(row))

    layout = find_layout(name, {"": list(map(padded, sample))}, named)
    numbered = enumerate(map(padded, chain(sample, rows)), 1)
    return table_under(name, "row", layout, numbered, notes, sheet.title)


def worksheets(file: StoredFile) -> dict[str, Any]:
    from openpyxl import load_workbook

    with file.open() as (_, opened):
        data = io.BytesIO(opened.read())
    if not zipfile.is_zipfile(data):
        raise NotTextError(f"{file.name} is not a whole Excel workbook, or it has a password.")
    with reported_as(f"{file.name} is not a whole Excel workbook."), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They are about styles.
        file.check_unpacked(sum(part.file_size for part in zipfile.ZipFile(data).infolist()))
        sheets = load_workbook(data, read_only=True, data_only=True).worksheets
    return {sheet.title: sheet for sheet in sheets}


def sheets_of(
    file: StoredFile, named: Sequence[str], chosen: str | None, notes: Notes
) -> list[DataTable]:
    sheets = worksheets(file)
    if chosen is not None and chosen not in sheets:
        raise TokvizError(
            f"{file.name} has no sheet {chosen!r}. It has: {quoted_names(list(sheets))}."
        )
    tables, faults = [], []
    for sheet in sheets.values() if chosen is None else [sheets[chosen]]:
        name = f"{file.name}, sheet {sheet.title!r}" if len(sheets) > 1 else file.name
        try:
            tables.append(_table(sheet, name, named, notes))
        except TokvizError as error:
            faults.append(error)
    if not tables:
        raise faults[0] if faults else NotTextError(f"{file.name} is empty.")
    for fault in faults:
        notes.add(f"Skipped: {fault.problem}")
    return tables
