"""The pages, in order. Each is imported on its first visit."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import streamlit as st

from tokviz.app.state.workspace import Offer, current

_PAGES = {
    "inspect": "Inspect",
    "compare": "Compare",
    "vocabulary": "Vocabulary",
    "model_input": "Model input",
    "corpus": "Corpus",
    "check": "Check",
    "train": "Train",
    "embeddings": "Embeddings",
}


def _runner(name: str) -> Callable[[], None]:
    return lambda: import_module(f"tokviz.app.pages.{name}").show()


def _page(name: str) -> Any:
    return st.Page(_runner(name), title=_PAGES[name], url_path=name, default=name == "inspect")


def pages() -> list[Any]:
    return list(map(_page, _PAGES))


def go_to(name: str) -> None:
    st.switch_page(_page(name))


def open_in_compare(text: str, title: str, **choices: object) -> None:
    """Show a text from another page, without touching what the visitor typed or uploaded."""
    workspace = current()
    workspace.mode, workspace.offer = "Text", Offer("Text", title, text)
    workspace.borrow("Text", choices)
    go_to("compare")


def open_in_model_input(request: str, title: str, tokenizer: str, *, training: bool) -> None:
    """Show a request, as JSON, from another page."""
    workspace = current()
    workspace.offer = Offer("Request", title, request)
    workspace.borrow("Request", {"addressee": tokenizer, "training": training})
    st.session_state["Kind of input"] = "Request"
    go_to("model_input")
