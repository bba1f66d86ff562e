"""Compare: several tokenizers on one text, in aligned lanes."""

import streamlit as st

from tokviz.app.components import pickers, token_view, widgets
from tokviz.app.state import results
from tokviz.app.state.workspace import current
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
            lambda: results.comparison(workspace).rows(),
            lambda: to_html(results.comparison(workspace)),
            disabled=workspace.has_problem,
        )
    token_view.live(tokenizers, comparing=True)
