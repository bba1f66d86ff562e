"""Corpus: which tokenizer suits these documents, or these languages?"""

import html
import json

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tokviz
from tokviz.analysis.corpus.chat_lengths import ChatLengths
from tokviz.analysis.corpus.figures import Profile, Profiles
from tokviz.analysis.corpus.premiums import sample_translations
from tokviz.app.components import language_map, navigation, pickers, uploads, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import current, remember, shelf
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.corpus import Corpus
from tokviz.view import charts, profile_tables
from tokviz.view.exports import Rows
from tokviz.view.labels import harmless

_ROWS_LISTED = 200


def show() -> None:
    view = widgets.choice("Corpus view", ["Documents", "Languages"])
    top = widgets.row()
    tokenizers = pickers.several(top)
    if view == "Languages":
        language_map.show(tokenizers, top)
    else:
        _documents(tokenizers, top)


def _forget() -> None:
    workspace = current()
    workspace.measured.clear()
    workspace.use_measured = False
    shelf("profiles").clear()


def _profiles(corpus: Corpus | None, version: str, tokenizers: list[Tokenizer]) -> Profiles:
    """Only the tokenizers that are new go through the corpus, all in one reading."""
    known = shelf("profiles")
    found = {t: known[t, version] for t in tokenizers if (t, version) in known}
    if new := [tokenizer for tokenizer in tokenizers if tokenizer not in found]:
        example = "\n\n".join(sample_translations().values()).split("\n\n")
        with widgets.progress("Profiling") as progress:
            made = tokviz.profile(corpus or example, new, progress=progress if corpus else None)
        for tokenizer, profile in zip(new, made, strict=True):
            found[tokenizer] = profile
            remember(known, (tokenizer, version), profile)
    return Profiles(found[tokenizer] for tokenizer in tokenizers)


def _settings(profiles: Profiles) -> tuple[int | None, dict[str, float]]:
    prices = {}
    with widgets.fields():
        context = st.number_input(
            "Context length", 1, value=None, placeholder="tokens", **kept("context")
        )
        with st.popover("Prices"):
            widgets.note("Each tokenizer's price for a million tokens.")
            for number, name in enumerate((profile.tokenizer.name for profile in profiles), 1):
                widgets.note(name)
                price = st.number_input(
                    f"Price {number}",
                    0.0,
                    1e9,
                    None,
                    format="%g",
                    label_visibility="collapsed",
                    **kept(f"price of {name}"),
                )
                if price is not None:
                    prices[name] = price
    return context, prices


def _figures(summaries: Rows, figures: profile_tables.Figures) -> None:
    rows = profile_tables.side_by_side(summaries, figures)
    widgets.table(rows, titled=False, height="content", row_height=28)


def _lead(lines: list[str]) -> None:
    text = html.escape(harmless(" ".join(lines)))
    st.html(f'<p data-testid="answer" style="font-size:1.1rem;font-weight:600;margin:0">{text}</p>')


def _documents(tokenizers: list[Tokenizer], top: DeltaGenerator) -> None:
    label = "Documents or a chat dataset: text, JSON, CSV, Excel or Parquet, also compressed"
    corpus, version = uploads.corpus(label, "corpus", changed=_forget)
    profiles = _profiles(corpus, repr(version), tokenizers)
    if not any(profile.tokens or profile.chats for profile in profiles):
        raise tokviz.TokvizError("These files have no text in them.")
    for profile in profiles if corpus else ():
        remember(current().measured, profile.tokenizer, profile.scores)

    answer, warnings = st.container(), st.container()
    left, right = st.columns([3, 2], gap="medium")
    with right:
        context, prices = _settings(profiles)
    summaries = profiles.summaries(context=context, price=prices)
    with answer:
        if not corpus:
            widgets.note(
                "An example: one passage in English and, model-translated, 29 other languages."
            )
        _lead(profile_tables.answer(profiles, summaries))
    with warnings:
        for warning in profile_tables.loss_warnings(summaries):
            widgets.notice(warning)
        if profiles.notes:
            widgets.notice(" ".join(profiles.notes))
    with left:
        _figures(summaries, profile_tables.MAIN_FIGURES)
    if curves := [point for p in profiles if not p.lossy for point in p.length_curve()]:
        right.altair_chart(charts.length_curves(curves, context))
    with top:
        widgets.export("profile", lambda: summaries)
    if corpus and (chats := {p.tokenizer.name: p.chats for p in profiles if p.chats}):
        _conversations(corpus, chats, context, answer)
    with st.expander("More measures, and the corpus against the scores"):
        _figures(summaries, profile_tables.FURTHER_FIGURES)
        widgets.note(" ".join(profile_tables.word_footnotes(summaries)))
        if counted := {p.tokenizer.name: p for p in profiles if p.tally.by_id.any()}:
            _against_scores(counted)


def _conversations(
    corpus: Corpus, by_name: dict[str, ChatLengths], context: int | None, lead: DeltaGenerator
) -> None:
    st.subheader("Conversations")
    with widgets.row():
        names = list(by_name)
        name = st.selectbox(
            "Format", names, label_visibility="collapsed", width=210, **kept("format")
        )
        kind = widgets.choice("Rows", ["Longest", "Faulty", "Cut"]).lower()
    chats = by_name[name]
    with lead:
        first, *others = profile_tables.chat_answer(name, chats, context)
        _lead([first])
        widgets.note(" ".join(others))
    left, right = st.columns([3, 2], gap="medium")
    with right:
        widgets.table(profile_tables.limit_rows(chats, context), height="content", row_height=28)
    limit = context or chats.suggested_limit or 1
    with left:
        if not (rows := chats.lists(limit, _ROWS_LISTED)[kind]):
            widgets.note(
                "No row is faulty." if kind == "faulty" else f"A limit of {limit:,} cuts no row."
            )
            return
        by_place = {row["place"]: row for row in rows}
        with widgets.row():
            place = st.selectbox("Row", by_place, label_visibility="collapsed", width=280)
            is_pressed = st.button("Open in Model input")
            widgets.export(
                f"{kind} rows",
                lambda: chats.lists(limit, len(chats.tokens))[kind],
                label="Export all",
            )
        if kind == "cut":
            widgets.note(f"At a limit of {limit:,}. Those left with nothing to learn come first.")
        shown = profile_tables.conversation_rows(rows)
        event = widgets.table(
            shown,
            height=min(320, 38 + 28 * len(rows)),
            row_height=28,
            on_select="rerun",
            selection_mode="single-row",
        )
    if (clicked := event["selection"]["rows"]) or is_pressed:
        row = rows[clicked[0]] if clicked else by_place[place]
        request = corpus.request_at(row["source"], row["row"], row["side"])
        text = json.dumps(request, ensure_ascii=False, indent=2, default=str)
        navigation.open_in_model_input(text, row["place"], name, training=True)


def _against_scores(by_name: dict[str, Profile]) -> None:
    with widgets.row():
        profile = by_name[st.selectbox("Profile", by_name, label_visibility="collapsed", width=210)]
        if st.button("Inspect with this corpus's scores"):
            workspace = current()
            remember(workspace.measured, profile.tokenizer, profile.scores)
            workspace.chosen, workspace.use_measured = profile.tokenizer.name, True
            navigation.go_to("inspect")
    if profile.tokenizer.engine.algorithm == "BPE":
        widgets.note(
            "Early merges, such as “er”, are mostly steps to longer tokens, so any corpus has few."
        )
    places = [*st.columns(2, gap="medium"), *st.columns(2, gap="medium")]
    places[0].altair_chart(charts.rank_scatter(profile.ranks()))
    for place, (name, rows) in zip(places[1:], profile.lists().items(), strict=False):
        with place:
            st.markdown(f"**{profile_tables.LIST_TITLES[name]}**")
            widgets.table(rows, row_height=28, height="content")
