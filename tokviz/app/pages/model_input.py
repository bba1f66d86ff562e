"""Model input: a request or a batch, as the model receives it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.app.components import batch_panel, pickers, token_view, widgets
from tokviz.app.state.workspace import bound
from tokviz.view.document import embed, page_of
from tokviz.view.exports import to_csv, to_json


def show() -> None:
    top = widgets.row()
    views = {"Request": _request, "Models": _models, "Two requests": _prefix, "Batch": _batch}
    with top:
        view = widgets.choice("Kind of input", list(views))
    views[view](top)


def _training() -> None:
    help_ = "No reply header, and only the assistant's turns are learned from."
    st.toggle("As a training example", help=help_, **bound("training"))


def _request(top: DeltaGenerator) -> None:
    tokenizer = pickers.for_request(top)
    results = token_view.set_subject("request", [tokenizer] if tokenizer else [], ("Request",))
    with top:
        _training()
        with st.popover("Export"):
            widgets.download("JSON", "request.json", lambda: to_json(results.chat().to_dict()))
            widgets.download(
                "CSV", "parts.csv", lambda: to_csv(results.chat().rows()).encode("utf-8-sig")
            )
            widgets.download(
                "HTML",
                "request.html",
                lambda: page_of(embed(results.blocks()), "Where the tokens go"),
            )
    token_view.live(results)


def _models(top: DeltaGenerator) -> None:
    results = token_view.set_subject("models", pickers.several(top, "addressees"), ("Request",))
    with top:
        _training()
        widgets.export("models", lambda: results.chats().rows())
    token_view.live(results)


def _prefix(top: DeltaGenerator) -> None:
    tokenizer, drafts = pickers.for_request(top), ("Request", "Second request")
    results = token_view.set_subject("prefix", [tokenizer] if tokenizer else [], drafts)
    with top:
        widgets.download("Export JSON", "shared.json", lambda: to_json(results.prefix().to_dict()))
    token_view.live(results)


def _batch(top: DeltaGenerator) -> None:
    batch_panel.show(pickers.one(top))
