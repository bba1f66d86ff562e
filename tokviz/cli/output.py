"""Results to standard output, and everything else to standard error."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from tokviz.errors import Remedy, TokvizError
from tokviz.view.exports import Rows, rows_of, to_csv, to_json
from tokviz.view.labels import harmless, number, visible

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from tokviz.progress import Progress

_TOKEN_COLUMNS = ("text", "piece", "word", "said")


def write(text: str) -> None:
    """Exact in a pipe. A terminal gets control characters made visible, and a last line end."""
    if sys.stdout.isatty():
        text = harmless(text).removesuffix("\n") + "\n"
    sys.stdout.write(text)


def json(value: Any) -> None:
    print(to_json(value))


def worded(error: TokvizError, command: click.Command) -> str:
    """An error's message, with the flag that would help if `command` has one."""

    def action(remedy: Remedy) -> str | None:
        for option in command.params:
            if isinstance(option, click.Option) and option.name == remedy.option:
                flag = max(option.opts, key=len)
                is_bare = remedy.value is None or option.is_flag
                return (
                    f"pass {flag}" if is_bare else f"pass {flag} {shlex.quote(str(remedy.value))}"
                )
        return None

    return error.worded(action)


def remark(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def console() -> "Console":
    from rich.console import Console

    plain = bool(os.environ.get("NO_COLOR")) or not sys.stdout.isatty()
    return Console(
        markup=False, emoji=False, highlight=False, color_system=None if plain else "auto"
    )


def bar(share: float | None, width: int = 6) -> str:
    if share is None:
        return "╌" * width
    whole, eighths = divmod(round(8 * width * share), 8)
    return ("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(width, "░")


def cell(column: str, value: Any) -> str:
    if column == "normalized":
        return bar(value) + (" " * 5 if value is None else f"{value:5.0%}")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3g}" if 0 < abs(value) < 0.01 else number(value)
    if isinstance(value, int):
        return str(value) if column == "id" else f"{value:,}"
    if column in _TOKEN_COLUMNS:
        return visible(value)
    return "–" if value is None else harmless(str(value)).replace("\n", "↵")


def table(rows: Rows, title: str = "") -> None:
    from rich.table import Table

    screen = console()
    if title:
        screen.print(f"\n{harmless(title)}", style="bold", soft_wrap=True)
    if not rows:
        return
    drawn = Table(box=None, pad_edge=False, header_style="dim")
    for column, value in rows[0].items():
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        drawn.add_column(
            harmless(column), justify="right" if is_number else "left", overflow="fold"
        )
    for row in rows:
        drawn.add_row(*map(cell, row, row.values()))
    if not sys.stdout.isatty():
        screen.width = 100_000  # A pipe gets one line for each row.
    screen.print(drawn)


def rows(found: Rows, format_: str) -> None:
    if format_ == "table":
        table(found)
    elif format_ == "json":
        json(found)
    else:
        write(to_csv(found))


def frame(found: "pd.DataFrame", format_: str) -> None:
    if format_ == "csv" and found.empty:
        write(found.to_csv(index=False, lineterminator="\r\n"))
    else:
        rows(rows_of(found), format_)


@contextmanager
def progress(doing: str) -> Iterator["Progress"]:
    """A bar on a terminal. Rich is imported only if there is progress to report."""
    with ExitStack() as stack:
        bars: Any = None

        def report(done: int, total: int | None) -> None:
            nonlocal bars
            if bars is None:
                from rich import progress as rich
                from rich.console import Console

                columns = (
                    rich.TextColumn("{task.description}", markup=False),
                    rich.BarColumn(),
                    rich.DownloadColumn(),
                )
                bars = stack.enter_context(
                    rich.Progress(*columns, console=Console(stderr=True), transient=True)
                )
                bars.add_task(harmless(doing))
            bars.update(bars.task_ids[0], completed=done, total=total)

        yield report if sys.stderr.isatty() else lambda done, total: None
