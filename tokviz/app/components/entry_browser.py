"""Search, filter, sort and open a vocabulary's entries."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

import tokviz
from tokviz.analysis.vocabulary.search import FLAGS, SCRIPTS, SORTS
from tokviz.app.components import pickers, widgets
from tokviz.app.components.mounting import mount
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import current, remembered
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import KIND_NAMES
from tokviz.view.payloads.entry_table import entry_table
from tokviz.view.payloads.shapes import EntryList, Order

_PAGE_ROWS = 50
_LONGEST = 40
_SEARCH_BY = {"Text": "text", "Regex": "regex", "ID": "id"}
_PLACEHOLDERS = {"Regex": "Search by regular expression", "ID": "Search IDs, such as 5, 100-120"}
# Each filter's key, and its value when it is off.
_OFF: dict[str, Any] = {"lengths": (1, _LONGEST), "kinds": [], "scripts": [], "flags": []}


def search_fields() -> dict[str, Any]:
    """A search box with its filters. Returns arguments for `tokviz.search`."""
    query = st.text_input(
        "Search",
        placeholder=_PLACEHOLDERS.get(st.session_state.get("Search by", ""), "Search all entries"),
        label_visibility="collapsed",
        live=True,
        **kept("query"),
    )
    by = _SEARCH_BY[widgets.choice("Search by", list(_SEARCH_BY))]
    with st.popover("Filter"):
        help_ = "Unreachable: no text produces it. Partial: it holds only part of a character."
        least, most = st.slider(
            "Length in characters", 1, _LONGEST, _OFF["lengths"], **kept("lengths")
        )
        lengths = least, (10**9 if most == _LONGEST else most)
        return {
            "query": query,
            "by": by,
            "lengths": None if (least, most) == _OFF["lengths"] else lengths,
            "kinds": st.multiselect("Kind", KIND_NAMES, **kept("kinds")),
            "scripts": st.multiselect("Script", SCRIPTS, **kept("scripts")),
            "flags": st.multiselect("Only", FLAGS, help=help_, **kept("flags")),
            "ignore_case": st.toggle("Ignore case", **kept("ignore case")),
        }


def _filter_name(key: str, value: Any) -> str:
    if key != "lengths":
        return " or ".join(value)
    return (
        f"{value[0]} or more characters"
        if value[1] > _LONGEST
        else f"{value[0]} to {value[1]} characters"
    )


def active_filters(tokenizer: Tokenizer, search: dict[str, Any], found: int, **scope: Any) -> None:
    """Show the filters that are on, each with a way to turn it off, and what they hide."""
    active = {key: _filter_name(key, search[key]) for key in _OFF if search[key]}
    with st.container(
        horizontal=True, vertical_alignment="center", gap="xsmall", key="loading filters"
    ):
        for key, name in active.items():
            st.button(
                f"{name} ✕",
                help="Clear this filter",
                on_click=st.session_state.update,
                args=[{key: _OFF[key]}],
            )
        if active:
            st.button(
                "Clear filters", on_click=st.session_state.update, args=[_OFF], type="tertiary"
            )
            unfiltered = {name: value for name, value in search.items() if name not in _OFF}
            if hidden := len(tokviz.search(tokenizer, **unfiltered, **scope)) - found:
                widgets.note(f"They hide {_entries(hidden)}.")


def _entries(count: int) -> str:
    return f"{count:,} {'entry' if count == 1 else 'entries'}"


def order() -> Order:
    sort, descending = current().widgets.get("entry order", ("score", True))
    return {"sort": sort, "descending": descending}


def _sort_by(column: str) -> None:
    before = order()
    if column in SORTS:
        descending = not before["descending"] if column == before["sort"] else column == "score"
        current().widgets["entry order"] = column, descending


def _open(tokenizer_name: str, id_: int | None) -> None:
    current().widgets["opened entry"] = tokenizer_name, id_


def table(
    tokenizer: Tokenizer,
    ids: Ints,
    lists: Mapping[str, Ints],
    partners: tuple[str, Ints] | None = None,
) -> None:
    """`partners` are the same entries' IDs in another vocabulary, with its name."""
    place, pages = st.container(), -(-len(ids) // _PAGE_ROWS)
    # Another result starts at its first page.
    page = st.pagination(pages, key=f"page {hash(ids.tobytes())}") if pages > 1 else 1
    rows = slice((page - 1) * _PAGE_ROWS, page * _PAGE_ROWS)
    owner, opened = current().widgets.get("opened entry", ("", None))
    details = None
    if owner == tokenizer.name and opened is not None and opened in tokenizer.vocabulary.ids:
        others = tuple(other for other in pickers.compared_at_hand() if other is not tokenizer)
        details = remembered(
            "entries", (tokenizer, opened, others), lambda: tokviz.entry(tokenizer, opened, others)
        )
    payload = entry_table(tokenizer, lists, _entries(len(ids)), ids[rows], order(), details)
    if partners:
        payload["partners"] = EntryList(
            title=f"ID in {partners[0]}", ids=partners[1][rows].tolist()
        )
    with place:
        mount(payload, "entry table", sort=_sort_by, open=partial(_open, tokenizer.name))
