"""Rows as JSON, which is exact, and as CSV, which is safe to open in a spreadsheet."""

import csv
import io
import json
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Rows = list[dict[str, Any]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# JSON allows these unescaped, but a terminal would act on them or a reader split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def rows_of(frame: "pd.DataFrame") -> Rows:
    """A frame's rows, with None where a value is missing."""
    columns = [[v if v == v else None for v in frame[name].tolist()] for name in frame.columns]
    return [dict(zip(frame.columns, values, strict=True)) for values in zip(*columns, strict=True)]


def _readable(spelling: bytes) -> str:
    from tokviz.core.vocabulary import readable

    return readable(spelling)


def to_json(value: Any) -> str:
    source = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_readable)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", source)


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return to_json(value)
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value


def to_csv(rows: Rows) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerows(map(_cell, names) for names in rows[:1])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return output.getvalue()
