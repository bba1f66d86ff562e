"""Choose tokenizers: from the catalog, this machine, the Hub or an upload."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz import limits
from tokviz.analysis.prompts.models import standing_in
from tokviz.app.components import inputs, uploads, widgets
from tokviz.app.state import model_uploads, start_up, workload
from tokviz.app.state.choices import Choice, Picker, new_widget_key
from tokviz.app.state.session import current
from tokviz.app.state.tokenizers import Tokenizers
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.patterns import PATTERNS
from tokviz.errors import TokvizError
from tokviz.loading import load_all
from tokviz.sources.catalog import DEFAULT, OFFLINE_DEFAULT, entries, find_entry

# A choice that stands for no tokenizer in particular.
NAMED_IN_REQUEST = "The request's model"
USUALLY_COMPARED = (DEFAULT, "o200k_base", "gpt2", "t5")
# They need no download, and each has a chat format.
BUNDLED = tuple(entry.name for entry in entries().values() if entry.package)
# These give estimates, so they also take a hosted model that has no published tokenizer.
_FOR_REQUESTS = ("request_model", "request_models")
_TYPE_ONE = "Choose, or type a model name"


class NotLoadedError(TokvizError):
    def __init__(self) -> None:
        super().__init__("There is no result without a tokenizer. Choose one above.")


def _label(tokenizers: Tokenizers, name: str) -> str:
    if name in entries():
        return entries()[name].label
    entry = None if name in tokenizers.own or name in tokenizers.lost else find_entry(name)
    return f"{name} → {entry.label}" if entry else name


def _meant(tokenizers: Tokenizers, typed: str) -> str:
    """What Enter picks: the name as typed if it is known, and otherwise the first match."""
    names = tokenizers.names()
    if typed in (*names, *tokenizers.lost, NAMED_IN_REQUEST) or "/" in typed or find_entry(typed):
        return typed

    def squeezed(name: str) -> str:
        return re.sub(r"[\s_-]", "", name.lower())

    wanted = squeezed(typed)
    spellings = ((name, word) for name in names for word in (name, _label(tokenizers, name)))
    starting = (name for name, word in spellings if squeezed(word).startswith(wanted))
    holding = (name for name in names if wanted in squeezed(name))
    return next(starting, None) or next(holding, typed.strip())


def _meaning(choice: Choice[Any], tokenizers: Tokenizers, options: list[str], typed: Any) -> Any:
    names = [typed] if isinstance(typed, str) else typed
    if not set(names) <= set(options):
        choice.widget_key = new_widget_key()  # It shows what was typed, and not the label.
    meant = list(dict.fromkeys(_meant(tokenizers, name) for name in names))
    return meant[0] if isinstance(typed, str) else meant


def _choice(picker: Picker) -> Choice[Any]:
    return getattr(current().choices, picker)


def _look(first: Sequence[str]) -> dict[str, Any]:
    tokenizers = current().tokenizers
    return {
        "options": list(dict.fromkeys([*first, *tokenizers.names()])),
        "format_func": partial(_label, tokenizers),
        "accept_new_options": True,
        "placeholder": _TYPE_ONE + ("" if limits.serves_strangers else " or Hub ID"),
        "label_visibility": "collapsed",
    }


def _load(name: str, picker: Picker) -> Tokenizer | None:
    """The tokenizer, or None with the reason on the page."""
    tokenizers, asking = current().tokenizers, current().choices.awaiting_consent
    if name in asking and name not in tokenizers.own:
        message = f"This link asks for {name}, which is not in the catalog. Get it from the Hub?"
        widgets.question(message, {"Download it": partial(asking.remove, name)}, picker + name)
        return None
    start_up.wait()
    try:
        with widgets.progress("Downloading the tokenizer") as progress:
            load = partial(tokenizers.load, progress=progress)
            if picker in _FOR_REQUESTS and name not in tokenizers.own:
                return standing_in(name, load) or load(name)
            return load(name)
    except workload.BusyError as error:
        widgets.refusal(error, picker + name)
        return None
    except TokvizError as error:
        retry: dict[str, Any] = {"Try again": partial(tokenizers.failures.pop, name, None)}
        widgets.question(error.problem, retry if name in tokenizers.failures else {}, picker + name)
        return None


def _uploader(picker: Picker, listed: list[str]) -> None:
    with st.popover("Upload tokenizer", key=f"upload {picker}", type="tertiary"):
        label = "A model's folder or ZIP, a GGUF file, or a tokenizer's file with its settings"
        uploads.uploader(label, picker, listed=listed)


def _refusal(picker: Picker, listed: list[str]) -> None:
    workspace = current()
    if (refusal := workspace.refusals.get(picker)) is None:
        return
    dismiss = partial(workspace.refusals.pop, picker, None)
    widgets.question(refusal.problem, {"Dismiss": dismiss}, picker)
    if refusal.files and (
        pattern := inputs.select_or_type("Split pattern", refusal.pattern, [*PATTERNS], width=320)
    ):
        model_uploads.receive(workspace, picker, listed, refusal.files, pattern)
        st.rerun()


def _note_joined(names: Sequence[str]) -> None:
    for name in names:
        if (own := current().tokenizers.own.get(name)) and own.joined:
            widgets.note(f"Added to {name}: {', '.join(own.joined)}.")


def _remarks(picker: Picker) -> DeltaGenerator:
    """One container whatever happens, so that what follows keeps its place and its state."""
    return st.container(gap="xsmall", key=f"loading {picker}")


def _pick(
    place: DeltaGenerator,
    picker: Picker,
    usual: str,
    describe: Callable[[Tokenizer], str] | None,
    label: str = "Tokenizer",
) -> Tokenizer | None:
    choice, tokenizers, remarks = _choice(picker), current().tokenizers, _remarks(picker)
    # Only a default that the visitor never chose gives way to another, which the picker then shows.
    is_fallback = choice.value is None and usual in tokenizers.failures
    offline = "tekken" if picker == "rival" else OFFLINE_DEFAULT
    name = choice.value or (offline if is_fallback else usual)
    # It comes first because, when it is typed again, Enter takes the first of all the options.
    look = _look([name, usual] if usual == NAMED_IN_REQUEST else [name])
    with place:
        draw = partial(st.selectbox, label, width=230, **look)
        inputs.bind(choice, name, draw, partial(_meaning, choice, tokenizers, look["options"]))
        _uploader(picker, [])
    with remarks:
        _refusal(picker, [])
        if name == NAMED_IN_REQUEST:
            return None
        if is_fallback:
            _load(usual, picker)
            widgets.note(f"Showing {_label(tokenizers, name)} instead.")
        if (tokenizer := _load(name, picker)) is None:
            if choice.value is None and name == usual != offline and usual in tokenizers.failures:
                st.rerun()
            raise NotLoadedError
        own = tokenizers.own.get(name)
        for note in (*([own.story] if own and own.trained else []), *tokenizer.origin.notes):
            widgets.note(note)
        _note_joined([name])
    with place:
        widgets.note(describe(tokenizer) if describe else tokenizer.description)
    return tokenizer


def one(
    place: DeltaGenerator,
    usual: str = DEFAULT,
    picker: Picker = "chosen",
    describe: Callable[[Tokenizer], str] | None = None,
) -> Tokenizer:
    """Draw a picker in `place`. If the choice can't be had, say why and raise `NotLoadedError`."""
    label = "Second tokenizer" if picker == "rival" else "Tokenizer"
    tokenizer = _pick(place, picker, usual, describe, label)
    if tokenizer is None:
        raise NotLoadedError
    return tokenizer


def for_request(place: DeltaGenerator) -> list[Tokenizer]:
    """Empty if a request is to go to the model that it names."""
    tokenizer = _pick(place, "request_model", NAMED_IN_REQUEST, None)
    return [tokenizer] if tokenizer else []


def several(
    place: DeltaGenerator, usual: Sequence[str] = USUALLY_COMPARED, picker: Picker = "compared"
) -> list[Tokenizer]:
    """Draw a picker of several in `place`. One that can't be had doesn't block the others."""
    choice, tokenizers, remarks = _choice(picker), current().tokenizers, _remarks(picker)

    def needs_fallback() -> bool:
        return choice.value is None and set(usual) <= tokenizers.failures.keys()

    is_fallback = needs_fallback()
    names = list(BUNDLED if is_fallback else usual if choice.value is None else choice.value)
    look = _look(names)
    look.update(select_all=False, max_selections=limits.COMPARED_TOKENIZERS)
    with place:
        draw = partial(st.multiselect, "Tokenizers", default=names, **look)
        meaning = partial(_meaning, choice, tokenizers, look["options"])
        inputs.bind(choice, names, draw, meaning, style="tokenizers")
        _uploader(picker, names)
    with remarks:
        _refusal(picker, names)
        _note_joined(names)
        tried = dict.fromkeys([*usual, *names] if is_fallback else names)
        found = list(dict.fromkeys(filter(None, [_load(name, picker) for name in tried])))
        if is_fallback:
            widgets.note("Showing tokenizers that work offline instead.")
        elif needs_fallback():
            st.rerun()
    if not found:
        raise NotLoadedError
    return load_all(found)  # Models that share a tokenizer then have their own names.


def compared_at_hand() -> list[Tokenizer]:
    """The compared tokenizers that can be had without asking anything."""
    choices, found = current().choices, []
    for name in USUALLY_COMPARED if choices.compared.value is None else choices.compared.value:
        with suppress(TokvizError, workload.BusyError):
            if name not in choices.awaiting_consent:
                found.append(current().tokenizers.load(name))
    return found
