"""What a report is made of."""

from collections.abc import Sequence
from math import floor, log10
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tokviz.result import ResultRows
from tokviz.view.labels import harmless, number, visible

if TYPE_CHECKING:
    from tokviz.analysis.checks.behaviour import Example
    from tokviz.analysis.checks.evidence import Evidence

Tone = Literal["", "good", "note", "warning", "error"]
SHOWN_TOKENS = 32
_TOKEN_COLUMNS = ("text", "piece", "word", "said")
_TITLES = {"id": "ID", "normalized": "Min–max", "characters_per_token": "Characters a token"}


class Headline(NamedTuple):
    """The answer. A page puts it first."""

    text: str
    tone: Tone = ""


class Heading(NamedTuple):
    text: str


class Sentence(NamedTuple):
    text: str
    style: Literal["plain", "muted", "warning", "code"] = "plain"


class Table(NamedTuple):
    rows: ResultRows
    # It is drawn above the table.
    title: str = ""


class Tokens(NamedTuple):
    lines: "Sequence[Evidence]"


class Section(NamedTuple):
    """A finding, a change or an example, with what shows it."""

    title: str
    blocks: Sequence[Sentence | Tokens]
    tone: Tone = ""
    # A text that a page can open in Compare.
    example: "Example | None" = None


ReportBlock = Headline | Heading | Sentence | Table | Tokens | Section
Report = list[ReportBlock]


def bar(share: float | None, width: int = 6) -> str:
    if share is None:
        return "╌" * width
    whole, eighths = divmod(round(8 * width * share), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(width, "░")


def percent(share: float) -> str:
    """With enough decimals that some never reads as none, nor nearly all as all."""
    nearest = min(share, 1 - share)
    return f"{share:.{max(1, -floor(log10(nearest)) - 2) if nearest > 0 else 1}%}"


def amount(value: float) -> str:
    """Money, in cents or else to three significant digits."""
    decimals = max(2, 2 - floor(log10(value))) if value else 2
    return f"{value:,.{decimals}f}"


def column_title(column: str) -> str:
    return _TITLES.get(column, column[:1].upper() + column[1:].replace("_", " "))


def cell(column: str, value: Any) -> str:
    if column == "normalized":
        return bar(value) + (" " * 5 if value is None else f"{value:5.0%}")
    if column == "share" and isinstance(value, float):
        return f"{bar(value, 10)} {value:4.0%}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 else number(value)
    if isinstance(value, int):
        return str(value) if column == "id" else f"{value:,}"
    if column in _TOKEN_COLUMNS and value is not None:
        return visible(value)
    return "–" if value is None else harmless(str(value)).replace("\n", "↵")


def holds_numbers(rows: ResultRows, column: str) -> bool:
    first = next((row[column] for row in rows if row[column] is not None), None)
    return column != "share" and isinstance(first, int | float) and not isinstance(first, bool)
