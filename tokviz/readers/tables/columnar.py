"""Parquet files, and tables in memory: pandas, Polars, Arrow, `datasets` and plain lists."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from tokviz.errors import TokvizError, reported_as
from tokviz.readers.requests.cells import plain
from tokviz.readers.requests.conversation import without_nulls
from tokviz.readers.storage import Advance, StoredFile
from tokviz.readers.tables.table import (
    ColumnValues,
    DataTable,
    RowBatch,
    in_batches,
    in_slices,
    table_of_items,
)

# Small, since a row can be a book or hold an image.
_PARQUET_ROWS = 128
_MEMORY_ROWS = 4096
_MAY_HOLD_TEXT = re.compile("string|binary|list|struct|map|json|null")
_HOLDS_TOOLS = re.compile(r"\b(arguments|args|parameters|input_schema): struct")


def _table(
    name: str, first: ColumnValues, read_columns: Callable[[list[str]], Iterable[ColumnValues]]
) -> DataTable:
    def read(keys: list[str]) -> Iterator[RowBatch]:
        done = 0
        for values in read_columns(keys):
            size = len(values[keys[0]])
            yield RowBatch(range(done + 1, done + size + 1), values)
            done += size

    sample = [dict(zip(first, row, strict=True)) for row in zip(*first.values(), strict=True)]
    return DataTable(name, "row", sample, read)


def _values_of(column: Any) -> list[Any]:
    values = column.to_pylist()
    if str(column.type).startswith("map"):
        return [None if pairs is None else dict(pairs) for pairs in values]
    return without_nulls(values) if _HOLDS_TOOLS.search(str(column.type)) else values


def _from_arrow(batch: Any, keys: Iterable[str] | None = None) -> ColumnValues:
    if keys is None:
        keys = [field.name for field in batch.schema if _MAY_HOLD_TEXT.search(str(field.type))]
    return {key: _values_of(batch.column(key)) for key in keys}


def parquet_table(file: StoredFile, advance: Advance | None) -> DataTable:
    from pyarrow import parquet as pq

    def read(keys: list[str] | None) -> Iterator[ColumnValues]:
        size = 0
        with (
            file.open() as (stored, opened),
            reported_as(f"{file.name} is not a whole Parquet file."),
        ):
            table = pq.ParquetFile(opened, buffer_size=1 << 20, pre_buffer=False)
            for batch in table.iter_batches(batch_size=_PARQUET_ROWS, columns=keys):
                size += batch.nbytes
                file.check_unpacked(size)
                if advance and keys:
                    advance(stored.tell())
                yield _from_arrow(batch, keys)

    return _table(file.name, next(read(None), {}), read)


def _plain_list(values: list[Any]) -> list[Any]:
    return values if set(map(type, values)) <= {str} else list(map(plain, values))


def _pandas_table(name: str, frame: Any) -> DataTable:
    places = {str(label): at for at, label in enumerate(frame.columns)}
    if len(places) < len(frame.columns):
        raise TokvizError(f"{name} has two columns of one name. Rename one.")

    def read(keys: list[str], rows: int = _MEMORY_ROWS) -> Iterator[ColumnValues]:
        for start in range(0, len(frame), rows):
            yield {
                k: _plain_list(frame.iloc[start : start + rows, places[k]].tolist()) for k in keys
            }

    return _table(name, next(read(list(places), _PARQUET_ROWS), {}), read)


def _arrow_table(name: str, batches: Iterator[Any]) -> DataTable:
    first = next(batches, None)
    if first is None:
        return _table(name, {}, lambda keys: ())
    return _table(
        name,
        _from_arrow(first.slice(0, _PARQUET_ROWS)),
        lambda keys: (_from_arrow(batch, keys) for batch in chain([first], batches)),
    )


def is_frame(value: object) -> bool:
    """Whether this has named columns, or is a `datasets` dictionary of such tables."""
    return any(hasattr(type(value), name) for name in ("columns", "column_names", "with_format"))


def tables_in_memory(rows: Any) -> list[DataTable]:
    """`rows` is a frame, or any iterable of texts, objects or lists of messages."""
    name = type(rows).__name__
    if isinstance(rows, Mapping):
        return [_in_memory(f"{name}[{split!r}]", table) for split, table in rows.items()]
    return [_in_memory(name, rows)]


def _in_memory(name: str, rows: Any) -> DataTable:
    if hasattr(type(rows), "with_format"):
        return _arrow_table(name, iter(rows.with_format("arrow").iter(_MEMORY_ROWS)))
    if is_frame(rows):
        if hasattr(rows, "iloc"):
            return _pandas_table(name, rows)
        import pyarrow as pa

        with reported_as(f"{name} can't be read as an Arrow table."):
            return _arrow_table(name, iter(pa.table(rows).to_batches(_MEMORY_ROWS)))
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(rows, method):
            rows = getattr(rows, method)()
            break
    if isinstance(rows, list | tuple):
        batches = ((numbers, _plain_list(some)) for numbers, some in in_slices(rows, _MEMORY_ROWS))
        return table_of_items(name, "item", batches)
    if not isinstance(rows, Iterable):
        raise TokvizError(f"Give documents as a list or a table, not {name}.")
    sized = (
        (n, plain(row), len(row) if isinstance(row, str) else 1000) for n, row in enumerate(rows, 1)
    )
    return table_of_items(name, "item", in_batches(sized))
