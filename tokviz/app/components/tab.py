"""What every page does for its browser tab: find its workspace, and send back what to keep."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tokviz.app.components import widgets
from tokviz.app.components.mounting import mount
from tokviz.app.server.messages import GreetingSettings, TabSettings
from tokviz.app.state import visitors
from tokviz.app.state.workspace import WORKSPACES, current

# Waiting keeps the old page on screen through a reconnection. A later answer reruns the page.
_WAIT_SECONDS = 3


def _greet() -> None:
    context = get_script_run_ctx()
    assert context is not None
    greeting = visitors.GREETINGS.get(st.session_state.get("greeting", ""))
    if greeting is None:
        greeting = visitors.Greeting(context.session_id)
        visitors.GREETINGS[greeting.token], st.session_state["greeting"] = greeting, greeting.token
    mount(GreetingSettings(kind="greeting", token=greeting.token), "greeter")
    greeting.is_late = not greeting.answered.wait(_WAIT_SECONDS)
    if not greeting.answered.is_set():
        st.stop()
    st.session_state["workspace"] = greeting.workspace_key
    del visitors.GREETINGS[greeting.token]


def _name_losses() -> None:
    if losses := current().losses:
        with widgets.row():
            widgets.notice(
                f"No longer here: {', '.join(losses)}. The server keeps uploads and trained "
                f"tokenizers until it restarts, or for {visitors.kept_minutes():g} minutes after "
                "it last hears from this tab. Upload or train them again."
            )
            st.button("Dismiss", on_click=losses.clear, type="tertiary")


@contextmanager
def joined() -> Iterator[None]:
    """Within this, `current()` is the tab's workspace."""
    with st.container(key="unseen-greeter"):
        if st.session_state.get("workspace") not in WORKSPACES:
            _greet()
    with st.container(key="loading losses"):
        _name_losses()
    widgets.forget_controls()
    widgets.save_values()
    # A container of its own, so that what follows keeps its place whatever the page draws.
    with st.container(key="page"), widgets.errors_shown():
        yield
    workspace = current()
    download = (
        [workspace.download.name, str(id(workspace.download))] if workspace.download else None
    )
    with st.container(key="unseen-keeper"):
        mount(
            TabSettings(kind="tab", memory=visitors.memory_of(workspace), download=download),
            "keeper",
        )
