"""Choose tokenizers: from the catalog, this machine, the Hub or an upload."""

import re
from collections.abc import Callable
from itertools import count
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz import limits
from tokviz.app.components import widgets
from tokviz.app.state import start_up
from tokviz.app.state.workspace import Workspace, bound, current, remember
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.patterns import PATTERNS
from tokviz.errors import TokvizError
from tokviz.loading import load_files, load_named, own_names
from tokviz.sources.catalog import DEFAULT, OFFLINE_DEFAULT, entries, find_entry

# A choice that stands for no tokenizer in particular.
NAMED_IN_REQUEST = "The request's model"
_TYPE_ONE = "Choose, or type a model name or Hub ID"


def keep(tokenizer: Tokenizer, attribute: str = "chosen") -> Tokenizer:
    """Make an uploaded or trained tokenizer the visitor's choice. A name in use gets a number."""
    workspace = current()
    taken = _names(workspace)
    numbered = (f"{tokenizer.name} ({number})" for number in count(2))
    name = (
        tokenizer.name
        if tokenizer.name not in taken
        else next(n for n in numbered if n not in taken)
    )
    kept = workspace.own[name] = Tokenizer(name, tokenizer.engine, tokenizer.origin)
    if len(workspace.own) > limits.KEPT_PER_VISITOR:
        oldest = min(workspace.own, key=lambda own: own == name or own in workspace.unsaved)
        del workspace.own[oldest]
        workspace.lost_tokenizers.append(oldest)
        st.toast(
            f"This tab keeps {limits.KEPT_PER_VISITOR} of your tokenizers. The oldest was dropped."
        )
    workspace.lost_tokenizers = [lost for lost in workspace.lost_tokenizers if lost != name]
    workspace.losses[:] = [lost for lost in workspace.losses if lost != name]
    workspace.failures.pop(name, None)
    several = attribute if attribute in ("compared", "addressees") else "compared"
    setattr(workspace, "chosen" if attribute == several else attribute, name)
    others = [other for other in getattr(workspace, several) if other != name]
    setattr(workspace, several, [*others[: limits.COMPARED_TOKENIZERS - 1], name])
    return kept


def _names(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys([*workspace.own, *entries(), *own_names()]))


def _label(name: str) -> str:
    if name in entries():
        return entries()[name].label
    entry = None if name in current().own else find_entry(name)
    return f"{name} → {entry.label}" if entry else name


def _meant(typed: str) -> str:
    """What Enter picks: the name as typed if it is known, and otherwise the first match."""
    names = _names(current())
    if typed in (*names, NAMED_IN_REQUEST) or "/" in typed or find_entry(typed):
        return typed

    def squeezed(name: str) -> str:
        return re.sub(r"[\s_-]", "", name.lower())

    wanted = squeezed(typed)
    starting = (n for n in names if any(squeezed(w).startswith(wanted) for w in (n, _label(n))))
    holding = (name for name in names if wanted in squeezed(name))
    return next(starting, None) or next(holding, typed.strip())


def _widget(attribute: str, chosen: list[str], default: str | None = None) -> dict[str, Any]:
    def choose() -> None:
        typed = st.session_state[attribute]
        meant = (
            list(dict.fromkeys(map(_meant, typed))) if isinstance(typed, list) else _meant(typed)
        )
        setattr(current(), attribute, meant)

    first = [NAMED_IN_REQUEST] if default == NAMED_IN_REQUEST else []
    return bound(attribute, default=default) | {
        "on_change": choose,
        "options": list(dict.fromkeys([*first, *_names(current()), *chosen])),
        "format_func": _label,
        "accept_new_options": True,
        "placeholder": _TYPE_ONE,
        "label_visibility": "collapsed",
    }


def _load(workspace: Workspace, name: str, attribute: str) -> Tokenizer | None:
    """The tokenizer, or None with the reason on the page. A failure is retried only on request."""
    key = f"{attribute} {name}"
    if name in workspace.own:
        return workspace.own[name]
    if name in workspace.lost_tokenizers:
        widgets.notice(f"The server no longer has {name}. Choose another, or bring it back.")
        return None
    if name in workspace.awaiting_consent:
        message = f"This link asks for {name}, which is not in the catalog. Get it from the Hub?"
        _offer(message, "Download it", key, lambda: workspace.awaiting_consent.remove(name))
        return None
    if name not in workspace.failures:
        start_up.wait()
        try:
            with widgets.progress("Downloading the tokenizer") as progress:
                tokenizer = load_named(name, progress=progress)
            len(tokenizer.vocabulary)  # A damaged vocabulary shows here, and not in every panel.
            return tokenizer
        except TokvizError as error:
            remember(workspace.failures, name, error.problem)
    _offer(workspace.failures[name], "Try again", key, lambda: workspace.failures.pop(name, None))
    return None


def _offer(message: str, action: str, key: str, act: Callable[[], Any]) -> None:
    with widgets.row():
        widgets.notice(message)
        st.button(action, key=f"{action} {key}", on_click=act, type="tertiary")


def _uploader(attribute: str) -> None:
    name = f"upload {attribute}"
    pattern_key, problem_key, count_key = f"{name} pattern", f"{name} problem", f"{name} count"
    # A new key empties the uploader, so that the next file isn't read together with the last.
    key = f"{name} {st.session_state.setdefault(count_key, 0)}"

    def read() -> None:
        st.session_state[problem_key] = ""
        uploaded = st.session_state[key]
        try:
            if len({file.name for file in uploaded}) < len(uploaded):
                raise TokvizError("Two of these files have one name. Upload one model at a time.")
            if files := {file.name: file.getvalue() for file in uploaded}:
                tokenizer = load_files(files, pattern=st.session_state.get(pattern_key))
                len(tokenizer.vocabulary)
                keep(tokenizer, attribute)
                st.session_state[count_key] += 1
        except TokvizError as error:
            if not (error.remedy and error.remedy.option == "pattern"):
                st.session_state[count_key] += 1
            st.session_state[problem_key] = error.worded(
                lambda remedy: "choose it above" if remedy.option == "pattern" else None
            )

    with st.popover("Upload tokenizer", key=f"{name} popover", type="tertiary"):
        label = "A tokenizer's file, together with any of its model's other files"
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=read)
        label = "Split pattern, for a tiktoken rank file only"
        st.selectbox(
            label, PATTERNS, None, key=pattern_key, on_change=read, accept_new_options=True
        )
        if problem := st.session_state.get(problem_key):
            widgets.notice(problem)


def _describe(tokenizer: Tokenizer) -> str:
    return tokenizer.description


def _pick(
    place: DeltaGenerator,
    default: str,
    attribute: str,
    describe: Callable[[Tokenizer], str] = _describe,
) -> Tokenizer | None:
    workspace = current()
    name = getattr(workspace, attribute) or default
    with place:
        st.selectbox("Tokenizer", **_widget(attribute, [name], default), width=230)
        _uploader(attribute)
    # One container whatever happens, so that what follows keeps its place and its state.
    with st.container(gap="xsmall", key=f"loading {attribute}"):
        if name == NAMED_IN_REQUEST:
            return None
        tokenizer = _load(workspace, name, attribute)
        for note in tokenizer.origin.notes if tokenizer else ():
            widgets.note(note)
    with place:
        if tokenizer is None:
            tokenizer = load_named(OFFLINE_DEFAULT)
            widgets.note(f"Showing {tokenizer.label} instead · {tokenizer.description}")
        else:
            widgets.note(describe(tokenizer))
    return tokenizer


def one(
    place: DeltaGenerator,
    default: str = DEFAULT,
    attribute: str = "chosen",
    describe: Callable[[Tokenizer], str] = _describe,
) -> Tokenizer:
    """Draw a picker in `place`. If the choice can't be had, say why and stand another in."""
    tokenizer = _pick(place, default, attribute, describe)
    assert tokenizer is not None
    return tokenizer


def for_request(place: DeltaGenerator) -> Tokenizer | None:
    """None if a request is to go to the model that it names."""
    return _pick(place, NAMED_IN_REQUEST, "addressee")


def several(place: DeltaGenerator, attribute: str = "compared") -> list[Tokenizer]:
    """Draw a picker of several in `place`. One that can't be had doesn't block the others."""
    workspace = current()
    names = getattr(workspace, attribute)
    with place:
        st.multiselect(
            "Tokenizers",
            **_widget(attribute, names),
            select_all=False,
            max_selections=limits.COMPARED_TOKENIZERS,
        )
        _uploader(attribute)
    with st.container(gap="xsmall", key=f"loading {attribute}"):
        found = list(
            dict.fromkeys(filter(None, [_load(workspace, name, attribute) for name in names]))
        )
        if names and not found:
            widgets.note("Showing tokenizers that work offline instead.")
            found = [load_named(entry.name) for entry in entries().values() if entry.package]
    if not found:
        raise TokvizError("Choose a tokenizer above.")
    return found


def compared_at_hand() -> list[Tokenizer]:
    """The compared tokenizers that can be had without asking anything."""
    workspace, found = current(), []
    barred = {*workspace.failures, *workspace.awaiting_consent, *workspace.lost_tokenizers}
    for name in workspace.compared:
        try:
            if name not in barred:
                found.append(workspace.own.get(name) or load_named(name))
        except TokvizError as error:
            remember(workspace.failures, name, error.problem)
    return found
