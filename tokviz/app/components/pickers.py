"""Choose tokenizers: from the catalog, the models folder, the Hub or an upload."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.app.components import widgets
from tokviz.app.state import start_up
from tokviz.app.state.workspace import Workspace, bound, current, remember
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.patterns import PATTERNS
from tokviz.errors import TokvizError
from tokviz.loading import load_files, load_named
from tokviz.sources.catalog import DEFAULT, OFFLINE_DEFAULT, entries
from tokviz.sources.folders import local_names

_TYPE_ONE = "Choose, or type a model name or Hub ID"


def keep(tokenizer: Tokenizer, attribute: str = "chosen") -> Tokenizer:
    """Make an uploaded or trained tokenizer this visitor's choice on every page."""
    workspace = current()
    remember(workspace.own, tokenizer.name, tokenizer)
    workspace.failures.pop(tokenizer.name, None)
    setattr(workspace, attribute, tokenizer.name)
    others = [name for name in workspace.compared if name != tokenizer.name]
    workspace.compared = [*others[: limits.COMPARED_TOKENIZERS - 1], tokenizer.name]
    return tokenizer


def _options(workspace: Workspace, *chosen: str) -> dict[str, Any]:
    names = list(dict.fromkeys([*workspace.own, *entries(), *local_names(), *chosen]))
    return {
        "options": names,
        "format_func": lambda name: entries()[name].label if name in entries() else name,
        "accept_new_options": True,
        "placeholder": _TYPE_ONE,
        "label_visibility": "collapsed",
    }


def _follow_link(workspace: Workspace) -> None:
    # The query is left in place, because changing it would drop the text after the "#".
    query, is_first_run = st.query_params, not workspace.has_followed_link
    workspace.has_followed_link = True
    names = list(dict.fromkeys(query.get_all("m")))[: limits.COMPARED_TOKENIZERS]
    if names and is_first_run:
        workspace.chosen = names[0]
        if len(names) > 1:
            workspace.compared = names
        workspace.add_special, workspace.parse_special = (
            "add_special" in query,
            "parse_special" in query,
        )
        workspace.awaiting_consent = [name for name in names if "/" in name]


def _load(workspace: Workspace, name: str) -> Tokenizer | None:
    """The tokenizer, or None with the reason on the page. A failure is retried only on request."""
    if name in workspace.own:
        return workspace.own[name]
    if name in workspace.awaiting_consent:
        message = f"This link asks for {name}, which is not in the catalog. Get it from the Hub?"
        _offer(message, "Download it", name, lambda: workspace.awaiting_consent.remove(name))
        return None
    if name not in workspace.failures:
        start_up.wait()
        try:
            with widgets.progress("Downloading the tokenizer") as progress:
                tokenizer = load_named(name, progress=progress)
            len(tokenizer.vocabulary)  # A damaged vocabulary shows here, and not in every panel.
            return tokenizer
        except TokvizError as error:
            remember(workspace.failures, name, str(error))
    _offer(workspace.failures[name], "Try again", name, lambda: workspace.failures.pop(name, None))
    return None


def _offer(message: str, action: str, name: str, act: Callable[[], Any]) -> None:
    with widgets.row():
        widgets.notice(message)
        st.button(action, key=f"{action} {name}", on_click=act, type="tertiary")


def _uploader(attribute: str) -> None:
    name = f"upload {attribute}"
    pattern_key, problem_key, count_key = f"{name} pattern", f"{name} problem", f"{name} count"
    # A new key empties the uploader, so that the next file isn't read together with the last.
    key = f"{name} {st.session_state.setdefault(count_key, 0)}"

    def read() -> None:
        st.session_state[problem_key] = ""
        if files := {file.name: file.getvalue() for file in st.session_state[key]}:
            try:
                tokenizer = load_files(files, pattern=st.session_state.get(pattern_key))
                len(tokenizer.vocabulary)
            except TokvizError as error:
                st.session_state[problem_key] = str(error)
                return
            keep(tokenizer, "chosen" if attribute == "compared" else attribute)
            st.session_state[count_key] += 1

    with st.popover("Upload tokenizer", key=f"{name} popover", type="tertiary"):
        label = "A tokenizer file, or a vocab.json with its merges.txt"
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=read)
        label = "Split pattern, for a tiktoken rank file only"
        st.selectbox(
            label, PATTERNS, None, key=pattern_key, on_change=read, accept_new_options=True
        )
        if problem := st.session_state.get(problem_key):
            widgets.notice(problem)


def one(place: Any, default: str = DEFAULT, attribute: str = "chosen") -> Tokenizer:
    """Draw a picker in `place`. If the choice can't be had, say why and stand another in."""
    workspace = current()
    _follow_link(workspace)
    name = getattr(workspace, attribute) or default
    with place:
        st.selectbox(
            "Tokenizer", **_options(workspace, name), width=210, **bound(attribute, default=name)
        )
        _uploader(attribute)
    # One container whatever happens, so that what follows keeps its place and its state.
    with st.container(gap="xsmall", key=f"loading {attribute}"):
        tokenizer = _load(workspace, name)
    with place:
        if tokenizer is None:
            tokenizer = load_named(OFFLINE_DEFAULT)
            widgets.note(f"Showing {tokenizer.label} instead · {tokenizer.description}")
        else:
            widgets.note(tokenizer.description)
    return tokenizer


def several(place: Any) -> list[Tokenizer]:
    """Draw a picker of several in `place`. One that can't be had doesn't block the others."""
    workspace = current()
    _follow_link(workspace)
    with place:
        st.multiselect(
            "Tokenizers",
            **_options(workspace, *workspace.compared),
            select_all=False,
            max_selections=limits.COMPARED_TOKENIZERS,
            **bound("compared"),
        )
        _uploader("compared")
    with st.container(gap="xsmall", key="loading compared"):
        loaded = [_load(workspace, name) for name in workspace.compared]
        found = list(dict.fromkeys(filter(None, loaded)))
        if workspace.compared and not found:
            widgets.note("Showing tokenizers that work offline instead.")
            found = [load_named(entry.name) for entry in entries().values() if entry.package]
    if not found:
        raise TokvizError("Choose a tokenizer above.")
    return found
