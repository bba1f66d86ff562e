"""Compare: several tokenizers on one text, in aligned lanes."""

import streamlit as st

from tokviz.ui import pickers, sheets, token_view, widgets
from tokviz.ui.workspace import current
from tokviz.view.document import to_html


def show() -> None:
    workspace, top = current(), widgets.row()
    tokenizers = pickers.several(top)
    with top:
        token_view.input_picker(["Text", "File"])
        with st.popover("Options"):
            token_view.switches()
        widgets.export(
            "comparison",
            lambda: sheets.comparison(workspace).rows(),
            lambda: to_html(sheets.comparison(workspace)),
            disabled=workspace.has_problem,
        )
    token_view.live(tokenizers, comparing=True)
