"""Put the app together: its pages, its routes and its settings."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from tokviz.app.components import navigation
from tokviz.app.server import routes
from tokviz.app.server.middleware import Gate
from tokviz.app.state import start_up

_HERE = Path(__file__).parent

OPTIONS: dict[str, Any] = {
    "routes": routes.ROUTES,
    "middleware": [Middleware(Gate)],
    "lifespan": start_up.lifespan,
}


def show_page() -> None:
    st.set_page_config("tokviz", (_HERE / "icon.svg").read_text("utf-8"), layout="wide")
    st.logo((_HERE / "logo.svg").read_text("utf-8"))
    st.html(_HERE / "pages.css")
    st.navigation(navigation.pages(), position="top").run()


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
