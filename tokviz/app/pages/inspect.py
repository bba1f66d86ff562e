"""Inspect: one text's tokens, as it is typed."""

import streamlit as st

from tokviz.app.components import pickers, token_view, widgets
from tokviz.app.state.workspace import bound, current
from tokviz.core.tokenizer import Tokenizer
from tokviz.view.document import embed, page_of
from tokviz.view.exports import rows_of


def _describe(tokenizer: Tokenizer) -> str:
    measured = current().measured.get(tokenizer)
    if measured and current().use_measured:
        return tokenizer.description.replace(tokenizer.engine.score_sort, measured.sort)
    return tokenizer.description


def show() -> None:
    top = widgets.row()
    tokenizer = pickers.one(top, describe=_describe)
    with top:
        drafts = token_view.input_picker(["Text", "IDs", "File"])
        results = token_view.set_subject("tokens", [tokenizer], drafts)
        with token_view.options():
            st.number_input("Mark a budget, in tokens", min_value=1, value=None, **bound("budget"))
            st.toggle(
                "Bars from my corpus",
                disabled=tokenizer not in current().measured,
                help="Profile a corpus with this tokenizer on the Corpus page to turn this on.",
                **bound("use_measured"),
            )
        widgets.export(
            "tokens",
            lambda: rows_of(results.tokenizations()[0].to_frame()),
            lambda: page_of(embed(results.blocks()), tokenizer.label),
        )
    token_view.live(results)
