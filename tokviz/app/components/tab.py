"""What every page does for its browser tab: find its workspace, and send back what to keep."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tokviz import limits
from tokviz.app.components import inputs, widgets
from tokviz.app.components.mounting import mount
from tokviz.app.server.messages import GreetingSettings, TabSettings
from tokviz.app.state import forgetting, visitors, workload
from tokviz.app.state.session import current, session
from tokviz.app.state.workspace import WORKSPACES

# Waiting keeps the old page on screen through a reconnection. A later answer reruns the page.
_WAIT_SECONDS = 3


def _greet() -> None:
    context = get_script_run_ctx()
    assert context is not None
    greeting = visitors.GREETINGS.get(session().greeting)
    if greeting is None:
        greeting = visitors.Greeting(context.session_id)
        visitors.GREETINGS[greeting.token], session().greeting = greeting, greeting.token
    mount(GreetingSettings(kind="greeting", token=greeting.token), "greeter")
    greeting.is_late = not greeting.answered.wait(_WAIT_SECONDS)
    if not greeting.answered.is_set():
        st.stop()
    session().workspace_key = greeting.workspace_key
    visitors.GREETINGS.pop(greeting.token, None)


def _name_what_changed() -> None:
    workspace = current()
    if losses := workspace.losses:
        widgets.question(
            f"No longer here: {', '.join(losses)}. The server keeps uploads, and a tab's latest "
            f"{limits.KEPT_PER_VISITOR} tokenizers, until it restarts, or for "
            f"{forgetting.kept_minutes():g} minutes after it last hears from this tab. Upload "
            f"{'' if limits.serves_strangers else 'or train '}them again.",
            {"Dismiss": losses.clear},
        )
    if workspace.choices.borrowed("link"):
        widgets.question(
            "A link changed your choices.",
            {
                "Back to your choices": partial(workspace.choices.take_back, "link"),
                "Keep the link's": partial(workspace.choices.keep_borrowed, "link"),
            },
        )


def _send_to_tab(key: str) -> None:
    workspace = current()
    exports = {ticket: export.name for ticket, export in list(workspace.exports.items())}
    mount(TabSettings(kind="tab", memory=visitors.memory_of(workspace), exports=exports), key)


def _check_room() -> None:
    try:
        visitors.check_room()
    except workload.BusyError as error:
        widgets.notice(str(error))
        st.button("Try again")
        st.stop()


def join(run_page: Callable[[], object]) -> None:
    """Within `run_page`, `current()` is the tab's workspace."""
    is_new = session().workspace_key not in WORKSPACES
    # A tab that has answered its greeting already has a place.
    greeting = visitors.GREETINGS.get(session().greeting)
    if is_new and not (greeting and greeting.workspace_key):
        _check_room()
    with st.container(key="unseen-greeter"):
        if is_new:
            _greet()
    session().controls.clear()
    session().notices.clear()
    inputs.take_changes()
    # Before the page, which may be slow or be cut short, and again for what it has added.
    with st.container(key="unseen-opener"):
        _send_to_tab("opener")
    with st.container(key="loading changes"):
        _name_what_changed()
    # A container of its own, so that what follows keeps its place whatever the page draws.
    with (
        st.container(key="page"),
        widgets.refusals_shown(),
        widgets.errors_shown(),
        workload.for_visitor(current().share),
    ):
        run_page()
    inputs.forget_undrawn()
    with st.container(key="unseen-keeper"):
        _send_to_tab("keeper")
