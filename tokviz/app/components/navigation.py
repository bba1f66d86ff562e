"""The pages, in order. Each is imported on its first visit."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.app.state.choices import Choice
from tokviz.app.state.session import current
from tokviz.app.state.workspace import Offer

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
# They train, download weights and run models.
_FOR_THE_TRUSTED = ("train", "embeddings")


def _runner(name: str) -> Callable[[], None]:
    return lambda: import_module(f"tokviz.app.pages.{name}").show()


def _page(name: str) -> Any:
    return st.Page(_runner(name), title=_PAGES[name], url_path=name, default=name == "inspect")


def pages() -> list[Any]:
    hidden = _FOR_THE_TRUSTED if limits.serves_strangers else ()
    return [_page(name) for name in _PAGES if name not in hidden]


def go_to(name: str) -> None:
    st.switch_page(_page(name))


def open_in_compare(text: str, title: str, needed: dict[Choice[Any], Any]) -> None:
    """Show a text from another page, without touching what the visitor typed or uploaded."""
    workspace = current()
    workspace.offers = (Offer("Text", title, text),)
    workspace.choices.borrow("Text", {workspace.choices.mode: "Text", **needed})
    go_to("compare")


def open_training_example(request: str, title: str, tokenizer: str, limit: int | None) -> None:
    """Show a dataset's row, as JSON, in Model input. `limit` is where it would be cut."""
    workspace, choices = current(), current().choices
    workspace.offers = (Offer("Request", title, request),)
    choices.input_view.set("Request")
    needed: dict[Choice[Any], Any] = {choices.request_model: tokenizer, choices.training: True}
    choices.borrow("Request", needed | {choices.length_limit: str(limit or "")})
    go_to("model_input")


def open_two_requests(requests: list[str], titles: list[str]) -> None:
    """Show what two requests of a log share. Each is in JSON."""
    workspace = current()
    first, second = zip(titles, requests, strict=True)
    workspace.offers = Offer("Request", *first), Offer("Second request", *second)
    workspace.choices.input_view.set("Two requests")
    go_to("model_input")
