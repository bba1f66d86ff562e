"""The pages, in order. Each is imported on its first visit."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import streamlit as st

from tokviz.app.components import widgets

_PAGES = {
    "inspect": "Inspect",
    "compare": "Compare",
    "vocabulary": "Vocabulary",
    "model_input": "Model input",
    "corpus": "Corpus",
    "languages": "Languages",
    "train": "Train",
    "embeddings": "Embeddings",
}


def _runner(name: str) -> Callable[[], None]:
    def run() -> None:
        widgets.forget_controls()
        with widgets.errors_shown():
            import_module(f"tokviz.app.pages.{name}").show()

    return run


def _page(name: str) -> Any:
    return st.Page(_runner(name), title=_PAGES[name], url_path=name, default=name == "inspect")


def pages() -> list[Any]:
    return list(map(_page, _PAGES))


def go_to(name: str) -> None:
    st.switch_page(_page(name))
