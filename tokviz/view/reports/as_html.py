"""A report as HTML with no script, for the app, a notebook and a standalone page."""

import html
from collections.abc import Iterable
from pathlib import Path

from tokviz.view.labels import harmless, label
from tokviz.view.reports.blocks import (
    SHOWN_TOKENS,
    Heading,
    Headline,
    ReportBlock,
    Section,
    Sentence,
    Table,
    Tokens,
    cell,
    column_title,
    holds_numbers,
    percent,
)

STYLES = f"<style>{Path(__file__).with_name('report.css').read_text('utf-8')}</style>"


def _text(text: str) -> str:
    # Jupyter would typeset what stands between two dollar signs.
    return html.escape(harmless(text)).replace("$", "<span>$</span>")


def _tag(name: str, classes: str, *inner: str) -> str:
    prefixed = " ".join(f"tv-{own}" for own in classes.split())
    opening = f'{name} class="{prefixed}"' if prefixed else name
    return f"<{opening}>{''.join(inner)}</{name}>"


def _token(id_: int, spelling: bytes) -> str:
    parts = (
        _tag("span", "muted" * (at % 2), _text(part)) for at, part in enumerate(label(spelling))
    )
    return _tag("span", "token", _tag("span", "code", *parts), f"<small>{id_}</small>")


def _tokens(block: Tokens) -> str:
    cells = []
    for line in block.lines:
        tokens = list(map(_token, line.ids[:SHOWN_TOKENS], line.spellings))
        if (more := len(line.ids) - SHOWN_TOKENS) > 0 or not tokens:
            tokens.append(_tag("span", "muted", f"… {more:,} more" if tokens else "no tokens"))
        cells += [_tag("div", "muted label", _text(line.label)), _tag("div", "tokens", *tokens)]
    return _tag("div", "lines", *cells) if cells else ""


def _cell(column: str, value: object) -> str:
    if column == "share" and isinstance(value, float):
        return f'<span class="tv-share" style="--share: {value:.1%}">{percent(value)}</span>'
    return _text(cell(column, value))


def _table(table: Table) -> str:
    if not table.rows:
        return ""
    sides = ["number" * holds_numbers(table.rows, column) for column in table.rows[0]]

    def line(name: str, cells: Iterable[str]) -> str:
        return _tag("tr", "", *map(_tag, [name] * len(sides), sides, cells))

    body = (line("td", map(_cell, row, row.values())) for row in table.rows)
    title = _tag("div", "heading", _text(table.title)) if table.title else ""
    # A table with no title can have tokenizers' names for headings, which stay as they are.
    headings = map(column_title, table.rows[0]) if table.title else table.rows[0]
    return title + _tag("table", "", line("th", map(_text, headings)), *body)


def _drawn(block: ReportBlock) -> str:
    match block:
        case Headline(text, ""):
            return f'<p class="tv-answer" data-testid="answer">{_text(text)}</p>'
        case Headline(text, tone):
            word, colon, rest = text.partition(":")
            return _tag("div", f"verdict {tone}", f"<b>{_text(word + colon)}</b>", _text(rest))
        case Heading(text):
            return _tag("div", "heading", _text(text))
        case Sentence(text, style):
            return _tag("p", style, _text(text))
        case Section(title, blocks, ""):
            return _tag("div", "case", _tag("p", "", _text(title)), *map(_drawn, blocks))
        case Section(title, blocks, tone):
            lead = _tag("p", "", _tag("span", "badge", tone.capitalize()), " ", _text(title))
            return _tag("div", f"finding {tone}", lead, *map(_drawn, blocks))
    return _table(block) if isinstance(block, Table) else _tokens(block)


def as_html(report: Iterable[ReportBlock]) -> str:
    """It needs `STYLES` somewhere on its page."""
    ordered = sorted(report, key=lambda block: not isinstance(block, Headline))
    return _tag("div", "report", *map(_drawn, ordered))
