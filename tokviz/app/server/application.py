"""Put the app together: its pages, its routes and its settings."""

import asyncio
import os
import re
import sys
import tomllib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from tokviz.app.components import navigation, tab
from tokviz.app.server import audience, routes
from tokviz.app.server.middleware import STRANGER_MESSAGE_MEGABYTES, Gate
from tokviz.app.state import forgetting, start_up

_HERE = Path(__file__).parent
_FOR_STRANGERS = (
    "Others can reach this app, so it has lower limits, and no training, models or Hub downloads. "
    f"If you trust every visitor, pass --trusted or set {audience.TRUSTED}=1."
)


@asynccontextmanager
async def _lifespan(_: object) -> AsyncIterator[None]:
    # Checking whether to warn walks every loaded module, which delays the first page.
    st.delta_generator._use_warning_has_been_displayed = True
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if audience.is_strangers(*map(st.get_option, ("server.address", "server.allowedHosts"))):
        audience.prepare_for_strangers()
        print(_FOR_STRANGERS, file=sys.stderr)
    start_up.begin()
    sweeping = asyncio.create_task(forgetting.forget_those_who_left())
    yield
    sweeping.cancel()


OPTIONS: dict[str, Any] = {
    "routes": routes.ROUTES,
    "middleware": [Middleware(Gate)],
    "lifespan": _lifespan,
}


def show_page() -> None:
    st.set_page_config("tokviz", (_HERE / "icon.svg").read_text("utf-8"), layout="wide")
    st.logo((_HERE / "logo.svg").read_text("utf-8"))
    st.html(_HERE / "pages.css")
    page = st.navigation(navigation.pages(), position="top")
    tab.join(page.run)


def _dotted(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _from_variable(setting: str) -> str:
    """server.allowedHosts is in STREAMLIT_SERVER_ALLOWED_HOSTS."""
    name = re.sub(r"\.|(?<=[a-z])(?=[A-Z])", "_", setting).upper()
    return os.environ.get(f"STREAMLIT_{name}", "")


def serve(overrides: dict[str, Any], *, trusted: bool) -> None:
    """Run the app from any folder, with the checkout's theme and safe settings."""
    in_wheel, in_checkout = _HERE / "config.toml", _HERE.parents[2] / ".streamlit/config.toml"
    settings = tomllib.loads((in_checkout if in_checkout.exists() else in_wheel).read_text("utf-8"))
    # Streamlit takes these as flags, which would beat its own environment variables.
    defaults = {name: value for name, value in _dotted(settings) if not _from_variable(name)}
    config = defaults | overrides
    if trusted:
        os.environ[audience.TRUSTED] = "1"
    address = config.get("server.address") or _from_variable("server.address")
    hosts = config.get("server.allowedHosts") or _from_variable("server.allowedHosts").split()
    if audience.is_strangers(address, hosts) and not _from_variable("server.maxMessageSize"):
        config["server.maxMessageSize"] = STRANGER_MESSAGE_MEGABYTES
    st.App(show_page, **OPTIONS).run(config=config)
