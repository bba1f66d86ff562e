"""Vocabulary: its highest and lowest scores, a search, its facts, and another beside it."""

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.vocabulary import facts as vocabulary_facts
from tokviz.app.components import entry_browser, pickers, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import remembered
from tokviz.core.tokenizer import Tokenizer
from tokviz.view.exports import Rows, rows_of
from tokviz.view.labels import number

_ROLES = {"BOS": "bos_token", "EOS": "eos_token", "PAD": "pad_token", "UNK": "unk_token"}


def show() -> None:
    top = widgets.row()
    tokenizer = pickers.one(top)
    with top:
        view = widgets.choice("Vocabulary view", ["Entries", "Facts", "Overlap"])
    {"Entries": _entries, "Facts": _facts, "Overlap": _overlap}[view](tokenizer)


def _entries(tokenizer: Tokenizer) -> None:
    vocabulary, searching = tokenizer.vocabulary, widgets.row()
    with searching:
        search = entry_browser.search_fields()
    filters = st.container(key="loading active")
    with widgets.row():
        widgets.note(f"The score is {vocabulary.scores.sort}. {vocabulary.scores.caveat}")
        reserved = st.toggle("Include reserved entries", **kept("reserved"))
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width=215):
            st.markdown("List length", width="content")
            count = st.number_input(
                "List length",
                1,
                limits.LISTED_EXTREMES,
                10,
                5,
                label_visibility="collapsed",
                **kept("extremes"),
            )
    ids = tokviz.search(tokenizer, **search, **entry_browser.order(), reserved=reserved)
    highest, lowest = tokviz.extremes(tokenizer, count, reserved=reserved, **search)

    def both_lists() -> Rows:
        ends = {"highest": highest, "lowest": lowest}
        return [
            {"list": end} | row for end in ends for row in rows_of(vocabulary.to_frame(ends[end]))
        ]

    with searching:
        widgets.export("highest and lowest", both_lists, label="Export lists")
        widgets.export(
            "vocabulary", lambda: rows_of(vocabulary.to_frame(ids)), label="Export table"
        )
    with filters:
        entry_browser.active_filters(tokenizer, search, len(ids))
    # A few entries would only be listed three times.
    lists = {"Highest scores": highest, "Lowest scores": lowest} if len(highest) > 1 else {}
    entry_browser.table(tokenizer, ids, lists)


def _facts(tokenizer: Tokenizer) -> None:
    from tokviz.view import charts

    facts = vocabulary_facts.facts(tokenizer)
    with widgets.row():
        st.metric("Entries", f"{facts['size']:,}")
        for name in ("min", "max", "mean", "median"):
            st.metric(
                f"{name.title()} learned score", "–" if facts[name] is None else number(facts[name])
            )
    widgets.note(" · ".join(f"{count:,} {kind}" for kind, count in facts["kinds"].items()))
    roles = [f"{role}: {facts[name] or 'none'}" for role, name in _ROLES.items()]
    limit = f"{facts['length_limit']:,} tokens" if facts["length_limit"] else "not stated"
    widgets.note(" · ".join([*roles, f"Length limit: {limit}"]))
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
    widgets.note(f"Files used: {', '.join(facts['files'])}")
    widgets.note(f"SHA-256: {facts['sha256']}")


def _overlap(tokenizer: Tokenizer) -> None:
    place = widgets.row()
    place.markdown("against", width="content")
    rival = pickers.one(place, "llama-3", "rival")
    found = remembered("overlaps", (tokenizer, rival), lambda: tokviz.overlap(tokenizer, rival))
    groups = {
        "Shared": (tokenizer, found.shared),
        "Only in the first": (tokenizer, found.only_first),
        "Only in the second": (rival, found.only_second),
    }
    with widgets.row():
        for title, (owner, ids) in groups.items():
            st.metric(title, f"{len(ids):,} ({len(ids) / len(owner.vocabulary):.0%})")
    widgets.note(
        f"The first is {tokenizer.label}, and the second {rival.label}. Entries are paired by "
        "their bytes, so Ġthe is ▁the."
    )
    searching = widgets.row()
    with searching:
        group = widgets.choice("Entries to list", list(groups))
        search = entry_browser.search_fields()
    owner, among = groups[group]
    ids = tokviz.search(owner, **search, **entry_browser.order(), among=among)
    partners = found.partners(ids) if group == "Shared" else None

    def rows() -> Rows:
        frame = owner.vocabulary.to_frame(ids)
        return rows_of(frame if partners is None else frame.assign(id_in_second=partners))

    with searching:
        widgets.export("overlap", rows)
    entry_browser.active_filters(owner, search, len(ids), among=among)
    entry_browser.table(owner, ids, {}, None if partners is None else (rival.label, partners))
