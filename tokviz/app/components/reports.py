"""A report on a page: its tables as Streamlit's own, and a button beside each example."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from tokviz.app.components import inputs, navigation, widgets
from tokviz.app.state.choices import Choice
from tokviz.app.state.session import current
from tokviz.view.reports.as_html import STYLES, as_html
from tokviz.view.reports.blocks import Heading, Report, ReportBlock, Section, Table


def _needs_a_widget(block: ReportBlock) -> bool:
    return isinstance(block, Table) or (isinstance(block, Section) and block.example is not None)


def _example(section: Section, key: str, compared: Sequence[str]) -> None:
    assert section.example
    case, choices = section.example, current().choices
    with widgets.row():
        st.html(as_html([section]))
        if inputs.button("Open in Compare", key=key, type="tertiary"):
            needed: dict[Choice[Any], Any] = {
                choices.compared: list(compared),
                choices.add_special: case.add_special,
                choices.parse_special: case.parse_special,
            }
            navigation.open_in_compare(case.text, "an example from Check", needed)


def _table(table: Table) -> None:
    if table.title:
        st.html(as_html([Heading(table.title)]))
    # A table with no title has tokenizers' names for headings, which stay as they are.
    alt, titled = table.title or "Each tokenizer's figures", bool(table.title)
    widgets.table(table.rows, alt, titled=titled, height="content", row_height=28)


def show(report: Report, compared: Sequence[str] = ()) -> None:
    """`compared` names the tokenizers under which an example opens."""
    st.html(STYLES)
    for needs_widgets, group in groupby(enumerate(report), lambda item: _needs_a_widget(item[1])):
        numbered = dict(group)
        if not needs_widgets:
            st.html(as_html(numbered.values()))
            continue
        for number, block in numbered.items():
            if isinstance(block, Section):
                _example(block, str(number), compared)
            elif isinstance(block, Table):
                _table(block)
