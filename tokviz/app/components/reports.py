"""A report on a page, with a button beside each example."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from tokviz.app.components import inputs, navigation, widgets
from tokviz.app.state.choices import Choice
from tokviz.app.state.session import current
from tokviz.view.reports.as_html import STYLES, as_html
from tokviz.view.reports.blocks import Report, ReportBlock, Section


def _is_example(block: ReportBlock) -> bool:
    return isinstance(block, Section) and block.example is not None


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


def show(report: Report, compared: Sequence[str] = ()) -> None:
    """`compared` names the tokenizers under which an example opens."""
    st.html(STYLES)
    for are_examples, group in groupby(enumerate(report), lambda item: _is_example(item[1])):
        numbered = dict(group)
        if not are_examples:
            st.html(as_html(numbered.values()))
            continue
        for number, block in numbered.items():
            assert isinstance(block, Section)
            _example(block, str(number), compared)
