"""The app's one custom component, which every script in the page comes through."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from tokviz.view import bundle

_ENTRY = Path(__file__).parents[1] / "assets/component.js"


@cache
def _component() -> Any:
    return st.components.v2.component("tokviz", js=bundle.script(_ENTRY), css=bundle.styles())


def mount(data: Mapping[str, object], key: str | None, **actions: Callable[[Any], object]) -> None:
    """The script calls `actions` by name, each with one value."""

    def act() -> None:
        name, value = st.session_state[key or ""]["action"]
        if name in actions:
            actions[name](value)

    # As bytes, because Streamlit imports pandas to look at anything else.
    _component()(data=json.dumps(data).encode(), key=key, on_action_change=act)
