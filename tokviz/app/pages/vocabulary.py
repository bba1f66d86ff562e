"""Vocabulary: its highest and lowest scores, a search, its facts, and another beside it."""

from typing import Any

import streamlit as st

import tokviz
from tokviz.analysis.vocabulary import facts as vocabulary_facts
from tokviz.analysis.vocabulary.search import FLAGS, SCRIPTS, SORTS, search
from tokviz.app.components import pickers, token_view, widgets
from tokviz.app.components.widgets import kept
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import KIND_NAMES
from tokviz.view.exports import rows_of
from tokviz.view.labels import number
from tokviz.view.payloads import chips

_EXTREMES = 10
_PAGE_ROWS = 100
_LONGEST = 40
_SEARCH_BY: dict[str, Any] = {"Text": "text", "Regex": "regex", "ID": "id"}


def show() -> None:
    top = widgets.row()
    tokenizer = pickers.one(top)
    with top:
        view = widgets.choice("Vocabulary view", ["Entries", "Facts", "Overlap"])
    {"Entries": _entries, "Facts": _facts, "Overlap": _overlap}[view](tokenizer)


def _entries(tokenizer: Tokenizer) -> None:
    vocabulary, extremes = tokenizer.vocabulary, st.container()
    with widgets.row():
        widgets.note(f"The score is {vocabulary.scores.sort}. {vocabulary.scores.caveat}")
        reserved = st.toggle("Include reserved entries", **kept("reserved"))
    with extremes:
        lists = {
            title: search(tokenizer, learned=not reserved, sort="score", descending=descending)
            for title, descending in (("Highest scores", True), ("Lowest scores", False))
        }
        shown = {title: ids[:_EXTREMES].tolist() for title, ids in lists.items()}
        token_view.fixed(chips.entry_lists(vocabulary, shown), key="extremes")

    place = widgets.row()
    with place:
        query = st.text_input(
            "Search",
            placeholder="Search all entries",
            label_visibility="collapsed",
            live=True,
            **kept("query"),
        )
        by = _SEARCH_BY[widgets.choice("Search by", list(_SEARCH_BY))]
        with st.popover("Filter and sort"):
            filters = _filters()
    with st.spinner("Searching"):
        ids = search(tokenizer, query, by=by, **filters)
    with place:
        widgets.export("vocabulary", lambda: rows_of(vocabulary.to_frame(ids)))
    _paged(tokenizer, ids)


def _filters() -> dict[str, Any]:
    help_ = "Unreachable: no text produces it. Partial: it holds only part of a character."
    shortest, longest = st.slider(
        "Length in characters", 1, _LONGEST, (1, _LONGEST), **kept("lengths")
    )
    is_open = longest == _LONGEST
    return {
        "lengths": None if is_open and shortest == 1 else (shortest, 10**9 if is_open else longest),
        "kinds": st.multiselect("Kind", KIND_NAMES, **kept("kinds")),
        "scripts": st.multiselect("Script", SCRIPTS, **kept("scripts")),
        "flags": st.multiselect("Only", FLAGS, help=help_, **kept("flags")),
        "ignore_case": st.toggle("Ignore case", **kept("ignore case")),
        "sort": st.selectbox("Sort by", SORTS, index=SORTS.index("id"), **kept("sort")),
        "descending": st.toggle("Descending", **kept("descending")),
    }


def _paged(tokenizer: Tokenizer, ids: Ints) -> None:
    with widgets.row():
        widgets.note(f"{len(ids):,} {'entry' if len(ids) == 1 else 'entries'}")
        pages = max(-(-len(ids) // _PAGE_ROWS), 1)
        # Another result starts at its first page.
        page = st.pagination(pages, key=f"page {len(ids)} {ids[:1]}") if pages > 1 else 1
    widgets.table(tokenizer.vocabulary.to_frame(ids[(page - 1) * _PAGE_ROWS : page * _PAGE_ROWS]))


def _facts(tokenizer: Tokenizer) -> None:
    from tokviz.view import charts

    facts = vocabulary_facts.facts(tokenizer)
    with widgets.row():
        st.metric("Entries", f"{facts['size']:,}")
        for name in ("min", "max", "mean", "median"):
            st.metric(
                f"{name.title()} learned score", facts[name] is not None and number(facts[name])
            )
    widgets.note(" · ".join(f"{count:,} {kind}" for kind, count in facts["kinds"].items()))
    found = vocabulary_facts.distributions(tokenizer)
    left, right = st.columns(2)
    left.altair_chart(
        charts.histogram(found["scores"], f"Score ({facts['score_sort']})", "Entries")
    )
    if tokenizer.engine.algorithm != "unigram":
        left.caption(
            "These scores are places in a list, so they are spread evenly by construction."
        )
    lengths = f"Length in characters ({vocabulary_facts.LONGEST_BIN} includes longer)"
    left.altair_chart(charts.columns(found["lengths"], lengths, "Entries"))
    right.altair_chart(charts.bars(found["scripts"], "Entries"))
    st.subheader("Special tokens")
    specials = [{"id": id_, "text": text} for text, id_ in facts["special_tokens"].items()]
    widgets.table(specials, height=min(36 * len(specials) + 38, 260))
    widgets.note(f"Source: {facts['source']}")
    widgets.note(f"SHA-256: {facts['sha256']}")


def _overlap(tokenizer: Tokenizer) -> None:
    place = widgets.row()
    place.markdown("against", width="content")
    rival = pickers.one(place, "llama-3", "rival")
    found = tokviz.overlap(tokenizer, rival)
    groups = {
        "Shared": (tokenizer, found.shared),
        "Only in the first": (tokenizer, found.only_first),
        "Only in the second": (rival, found.only_second),
    }
    with widgets.row():
        for title, (owner, ids) in groups.items():
            st.metric(title, f"{len(ids):,} ({len(ids) / len(owner.vocabulary):.0%})")
    with widgets.row():
        owner, ids = groups[widgets.choice("Entries to list", list(groups))]
        widgets.note(
            f"The first is {tokenizer.label}, and the second {rival.label}. Entries are "
            "matched by their bytes, so Ġthe is ▁the."
        )
        widgets.export("overlap", lambda: rows_of(owner.vocabulary.to_frame(ids)))
    _paged(owner, ids)
