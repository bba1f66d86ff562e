"""Results to standard output, and everything else to standard error."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from tokviz import errors
from tokviz.errors import Remedy, TokvizError
from tokviz.progress import Progress
from tokviz.result import Result, ResultRows, rows_of
from tokviz.view.exports import to_csv, to_json
from tokviz.view.labels import harmless, visible
from tokviz.view.reports import blocks

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console


def write(text: str) -> None:
    """Exact in a pipe. A terminal gets control characters made visible, and a last line end."""
    if sys.stdout.isatty():
        text = harmless(text).removesuffix("\n") + "\n"
    sys.stdout.write(text)


def json(value: Any) -> None:
    print(to_json(value))


def worded(message: str | TokvizError, command: click.Command) -> str:
    """A note or an error, with the flag that would help if `command` has one."""

    def action(remedy: Remedy) -> str | None:
        for option in command.params:
            if isinstance(option, click.Option) and option.name == remedy.option:
                flag = max(option.opts, key=len)
                is_bare = remedy.value is None or option.is_flag
                return (
                    f"pass {flag}" if is_bare else f"pass {flag} {shlex.quote(str(remedy.value))}"
                )
        return None

    return errors.worded(message, action)


def remark(text: str) -> None:
    print(harmless(text), file=sys.stderr, flush=True)


def notes(found: Iterable[str]) -> None:
    for note in found:
        remark(worded(note, click.get_current_context().command))


def console() -> "Console":
    from rich.console import Console

    plain = bool(os.environ.get("NO_COLOR")) or not sys.stdout.isatty()
    return Console(
        markup=False, emoji=False, highlight=False, color_system=None if plain else "auto"
    )


def table(rows: ResultRows, title: str = "") -> None:
    from rich.table import Table

    screen = console()
    if title:
        screen.print(f"\n{harmless(title)}", style="bold", soft_wrap=True)
    if not rows:
        return
    drawn = Table(box=None, pad_edge=False, header_style="dim")
    for column in rows[0]:
        side: Any = "right" if blocks.holds_numbers(rows, column) else "left"
        drawn.add_column(harmless(column), justify=side, overflow="fold")
    for row in rows:
        drawn.add_row(*map(blocks.cell, row, row.values()))
    if not sys.stdout.isatty():
        screen.width = 100_000  # A pipe gets one line for each row.
    screen.print(drawn)


def _say(text: str, indent: str = "") -> None:
    print(indent + harmless(text).replace("\n", "↵"))


def _tokens(block: blocks.Tokens, indent: str) -> None:
    width, most = max((len(line.label) for line in block.lines), default=0), blocks.SHOWN_TOKENS
    for line in block.lines:
        ids = [*map(str, line.ids[:most]), *(["…"] if line.ids[most:] else [])]
        tokens = " ".join(map(visible, line.spellings[:most])) or "no tokens"
        _say(f"{line.label:<{width}}  [{', '.join(ids)}]  {tokens}", indent)


def report(found: Iterable[blocks.ReportBlock], indent: str = "") -> None:
    """The terminal's renderer of reports."""
    before = None
    for block in found:
        match block:
            case blocks.Table(table_rows, title):
                if before and not title:
                    print()
                table(table_rows, title)
            case blocks.Tokens():
                _tokens(block, indent)
            case blocks.Section(title, inner, tone):
                if tone:
                    print()
                _say(f"{tone.upper()} {title}" if tone else f"  {title}")
                report(inner, "  " if tone else "    ")
            case blocks.Sentence(text, "code") if not indent:
                write(f"\n{text}\n")
            case _:
                follows_prose = isinstance(before, blocks.Sentence | blocks.Headline)
                if (
                    before
                    and not indent
                    and (isinstance(block, blocks.Heading) or not follows_prose)
                ):
                    print()
                _say(block.text, indent)
        before = block


def result(
    found: Result,
    format_: str,
    drawn: Callable[[], blocks.Report | None],
    exact: Callable[[], Any] | None = None,
) -> None:
    """`drawn` gives the report, or draws the tokens. `exact` is JSON's, if not `to_dict()`."""
    if format_ == "json":
        json((exact or found.to_dict)())
    elif format_ == "csv":
        rows(found.rows(), format_)
    elif format_ == "html":
        from tokviz.view.results import to_html

        write(to_html(found))
    else:
        report(drawn() or ())
    sys.stdout.flush()
    notes(found.notes)


def rows(found: ResultRows, format_: str) -> None:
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
def progress(doing: str) -> Iterator[Progress]:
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
