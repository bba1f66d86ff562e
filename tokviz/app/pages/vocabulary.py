"""Vocabulary: its highest and lowest scores, a search, its facts, and another beside it."""

from pathlib import Path

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.vocabulary import facts as vocabulary_facts
from tokviz.app.components import entry_browser, inputs, pickers, widgets
from tokviz.app.state import numbers
from tokviz.app.state.session import current
from tokviz.core.tokenizer import Tokenizer
from tokviz.result import ResultRows, rows_of
from tokviz.view.labels import number

_ROLES = {"BOS": "bos_token", "EOS": "eos_token", "PAD": "pad_token", "UNK": "unk_token"}


def show() -> None:
    top = widgets.row()
    tokenizer = pickers.one(top)
    views = {"Entries": _entries, "Facts": _facts, "Overlap": _overlap}
    with top:
        view = inputs.segments("Vocabulary view", current().choices.vocabulary.view, list(views))
    views[view](tokenizer)


def _entries(tokenizer: Tokenizer) -> None:
    vocabulary, searching = tokenizer.vocabulary, widgets.row()
    choices = current().choices.vocabulary
    with searching:
        search = entry_browser.search_fields()
    filters = st.container(key="loading active")
    with widgets.row():
        widgets.note(vocabulary.scores.caption)
        reserved = inputs.toggle("Include reserved entries", choices.reserved)
        typed = inputs.short_text("List length", choices.list_length)
    count = numbers.whole("The list length", typed, limits.LISTED_EXTREMES)
    ids = tokviz.search(tokenizer, **search, **entry_browser.order(), reserved=reserved)
    ends = tokviz.extremes(tokenizer, count, reserved=reserved, **search)
    with searching:
        widgets.export("highest and lowest", ends.rows, label="Export lists")
        widgets.export(
            "vocabulary", lambda: rows_of(vocabulary.to_frame(ids)), label="Export table"
        )
    with filters:
        entry_browser.active_filters(tokenizer, search, len(ids))
    # A few entries would only be listed three times.
    lists = {"Highest scores": ends.highest, "Lowest scores": ends.lowest}
    entry_browser.table(tokenizer, ids, lists if len(ends.highest) > 1 else {})


def _facts(tokenizer: Tokenizer) -> None:
    from tokviz.view import charts

    facts = vocabulary_facts.facts(tokenizer)
    with widgets.row():
        st.metric("Entries", f"{facts['size']:,}")
        for name in ("min", "max", "mean", "median"):
            st.metric(
                f"{name.title()} learned score", "–" if facts[name] is None else number(facts[name])
            )
    scores = tokenizer.vocabulary.scores
    widgets.note(f"The score is {scores.sort}. {scores.meaning} {scores.caveat}")
    widgets.note(" · ".join(f"{count:,} {kind}" for kind, count in facts["kinds"].items()))
    roles = [f"{role}: {facts[name] or 'none'}" for role, name in _ROLES.items()]
    limit = f"{facts['length_limit']:,} tokens" if facts["length_limit"] else "not stated"
    widgets.note(" · ".join([*roles, f"Length limit: {limit}"]))
    found = vocabulary_facts.distributions(tokenizer)
    left, right = st.columns(2)
    left.altair_chart(
        charts.histogram(found["scores"], f"Score ({facts['score_sort']})", "Entries"),
        alt="How many entries have each score",
    )
    if tokenizer.engine.algorithm != "unigram":
        with left:
            widgets.note("These scores are places in a list, so they are spread evenly.")
    lengths = f"Length in characters ({vocabulary_facts.LONGEST_BIN} includes longer)"
    left.altair_chart(
        charts.columns(found["lengths"], lengths, "Entries"),
        alt="How many entries have each length",
    )
    right.altair_chart(
        charts.bars(found["scripts"], "Entries"), alt="How many entries each script has"
    )
    st.subheader("Special tokens")
    specials = [{"id": id_, "text": text} for text, id_ in facts["special_tokens"].items()]
    widgets.table(specials, "The special tokens", height=min(36 * len(specials) + 38, 260))
    if not (limits.serves_strangers and Path(facts["source"]).is_absolute()):
        widgets.note(f"Source: {facts['source']}")
    widgets.note(f"Files used: {', '.join(facts['files'])}")
    widgets.note(f"SHA-256: {facts['sha256']}")


def _overlap(tokenizer: Tokenizer) -> None:
    place = widgets.row()
    place.markdown("against", width="content")
    rival = pickers.one(place, "llama-3", "rival")
    found = current().cache.get(tokviz.overlap, tokenizer, rival)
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
        choice = current().choices.vocabulary.overlap_group
        group = inputs.segments("Entries to list", choice, list(groups))
        search = entry_browser.search_fields()
    owner, among = groups[group]
    ids = tokviz.search(owner, **search, **entry_browser.order(), among=among)
    partners = found.partners(ids) if group == "Shared" else None

    def rows() -> ResultRows:
        frame = owner.vocabulary.to_frame(ids)
        return rows_of(frame if partners is None else frame.assign(id_in_second=partners))

    with searching:
        widgets.export("overlap", rows)
    entry_browser.active_filters(owner, search, len(ids), among=among)
    entry_browser.table(owner, ids, {}, None if partners is None else (rival.label, partners))
