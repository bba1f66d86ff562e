"""Inspect: one text's tokens, as it is typed."""

import streamlit as st

from tokviz.app.components import pickers, token_view, widgets
from tokviz.app.state import results
from tokviz.app.state.workspace import bound, current
from tokviz.view.document import to_html
from tokviz.view.exports import rows_of


def show() -> None:
    workspace, top = current(), widgets.row()
    tokenizer = pickers.one(top)
    with top:
        token_view.input_picker(["Text", "IDs", "File"])
        with st.popover("Options"):
            token_view.switches()
            st.number_input("Mark a budget, in tokens", min_value=1, value=None, **bound("budget"))
            st.toggle(
                "Bars from my corpus",
                disabled=tokenizer not in workspace.measured,
                help="Profile a corpus with this tokenizer on the Corpus page to turn this on.",
                **bound("use_measured"),
            )
        widgets.export(
            "tokens",
            lambda: rows_of(results.tokenization(workspace).to_frame()),
            lambda: to_html(results.tokenization(workspace)),
            disabled=workspace.has_problem,
        )
    token_view.live([tokenizer], comparing=False)
