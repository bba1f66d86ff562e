"""Rows as JSON, which is exact, and as CSV, which is safe to open in a spreadsheet."""

import csv
import io
import json
import re
from typing import Any

from tokviz.result import ResultRows

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# JSON allows these unescaped, but a terminal would act on them or a reader split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def to_json(value: Any) -> str:
    source = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", source)


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return to_json(value)
    return "'" + value if isinstance(value, str) and _FORMULA.match(value) else value


def to_csv(rows: ResultRows) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerows(map(_cell, names) for names in rows[:1])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return output.getvalue()
