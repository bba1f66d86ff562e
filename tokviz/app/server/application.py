"""Put the app together: its pages, its routes and its settings."""

import tomllib
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from tokviz.app.components import widgets
from tokviz.app.server import routes
from tokviz.app.server.middleware import Gate
from tokviz.app.state import start_up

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
_HERE = Path(__file__).parent

OPTIONS: dict[str, Any] = {
    "routes": routes.ROUTES,
    "middleware": [Middleware(Gate)],
    "lifespan": start_up.lifespan,
}


def _runner(name: str) -> Callable[[], None]:
    def run() -> None:
        with widgets.errors_shown():
            import_module(f"tokviz.app.pages.{name}").show()

    return run


def page(name: str) -> Any:
    return st.Page(_runner(name), title=_PAGES[name], url_path=name, default=name == "inspect")


def show_page() -> None:
    st.set_page_config("tokviz", (_HERE / "icon.svg").read_text("utf-8"), layout="wide")
    st.logo((_HERE / "logo.svg").read_text("utf-8"))
    st.html(_HERE / "pages.css")
    st.navigation(list(map(page, _PAGES)), position="top").run()


def _dotted(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def serve(overrides: dict[str, Any]) -> None:
    """Run the app from any folder, with the checkout's theme and safe settings."""
    in_wheel, in_checkout = _HERE / "config.toml", _HERE.parents[2] / ".streamlit/config.toml"
    settings = tomllib.loads((in_checkout if in_checkout.exists() else in_wheel).read_text("utf-8"))
    st.App(show_page, **OPTIONS).run(config=dict(_dotted(settings)) | overrides)
