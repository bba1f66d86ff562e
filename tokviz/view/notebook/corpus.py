"""Profiles and premiums in a notebook."""

import html
from collections.abc import Iterable

from tokviz.analysis.corpus.figures import Profile, Profiles
from tokviz.analysis.corpus.premiums import Premiums
from tokviz.view import profile_tables
from tokviz.view.exports import Rows
from tokviz.view.labels import harmless
from tokviz.view.notebook.frames import html_of


def _escaped(value: object) -> str:
    # Jupyter would typeset what stands between two dollar signs.
    text = f"{value:,}" if isinstance(value, int) else harmless(str(value))
    return html.escape(text).replace("$", "<span>$</span>")


def _paragraphs(lines: Iterable[str]) -> str:
    return "".join(f"<p>{_escaped(line)}</p>" for line in lines)


def _table(rows: Rows) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{_escaped(cell)}</{tag}>' for cell in cells)}</tr>"

    if not rows:
        return ""
    body = "".join(line("td", row.values()) for row in rows)
    return f"<table><thead>{line('th', rows[0])}</thead><tbody>{body}</tbody></table>"


@html_of.register
def _profiles(result: Profile | Profiles) -> str:
    profiles = result if isinstance(result, Profiles) else Profiles([result])
    summaries = profiles.summaries()
    remarks = [*profile_tables.loss_warnings(summaries), *profile_tables.word_footnotes(summaries)]
    parts = [
        _paragraphs(profile_tables.answer(profiles, summaries)),
        _table(profile_tables.side_by_side(summaries)),
        _paragraphs([*remarks, *profiles.notes]),
    ]
    for profile in profiles:
        if chats := profile.chats:
            parts += [
                _paragraphs(profile_tables.chat_answer(profile.tokenizer.name, chats, None)),
                _table(profile_tables.limit_rows(chats, None)),
                _table(profile_tables.conversation_rows(chats.faulty(5))),
            ]
    return "".join(parts)


@html_of.register
def _premiums(result: Premiums) -> str:
    lead = f"Each language's premium over {result.baseline}, and its tokens."
    return _paragraphs([lead, *result.notes]) + _table(profile_tables.premium_rows(result))
