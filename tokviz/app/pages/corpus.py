"""Corpus: which tokenizer suits these documents, or these languages?"""

import json

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tokviz
from tokviz import limits
from tokviz.analysis.corpus.profiles import Profile, Profiles
from tokviz.analysis.prompts.formats.choice import published_format
from tokviz.analysis.prompts.models import stand_in_for
from tokviz.app.components import (
    adapted_panel,
    inputs,
    language_map,
    navigation,
    pickers,
    reports,
    uploads,
    widgets,
)
from tokviz.app.components.prices import own_prices
from tokviz.app.state import numbers
from tokviz.app.state.files import Documents
from tokviz.app.state.profiles import profiles as profiles_of
from tokviz.app.state.session import current
from tokviz.core.tokenizer import Tokenizer
from tokviz.sources.catalog import OFFLINE_DEFAULT
from tokviz.view import charts
from tokviz.view.reports import of_corpora

_ROWS_LISTED = 200


def show() -> None:
    view = inputs.segments("Corpus view", current().choices.corpus.view, ["Documents", "Languages"])
    top = widgets.row()
    if view == "Languages":
        language_map.show(pickers.several(top), top)
    else:
        _documents(top)


def _settings(profiles: Profiles) -> tuple[int | None, dict[str, float]]:
    choices = current().choices.corpus
    names = [profile.tokenizer.name for profile in profiles]
    with widgets.fields():
        context = inputs.text("Context length", choices.context, placeholder="tokens")
        prices = own_prices(choices.prices, names)
    return numbers.optional_whole("The context length", context), prices


def _as_chosen(tokenizer: Tokenizer) -> str:
    """A model's name brings its own price and rules, which its tokenizer's name would lose."""
    return tokenizer.origin.model or tokenizer.name


def _offer_a_chat_format(profiles: Profiles) -> None:
    compared = current().choices.compared
    names = [_as_chosen(p.tokenizer) for p in profiles][: limits.COMPARED_TOKENIZERS - 1]
    widgets.question(
        "None of these tokenizers has a published chat format, so what is learned can't be shown.",
        {"Add Llama 3": lambda: compared.set([*names, OFFLINE_DEFAULT])},
    )


def _documents(top: DeltaGenerator) -> None:
    is_chat = uploads.holds_conversations("corpus")
    usual = pickers.BUNDLED if is_chat else pickers.USUALLY_COMPARED
    tokenizers = pickers.several(top, usual, estimates=True)
    label = "Documents or a chat dataset: text, JSON, CSV, Excel or Parquet, also compressed"
    corpus = uploads.documents(label, "corpus")
    with widgets.progress("Profiling") as progress:
        profiles = profiles_of(current(), corpus, tokenizers, progress if corpus else None)
    if not any(profile.tokens or profile.chats for profile in profiles):
        raise tokviz.TokvizError("These files have no text in them.")

    answer = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with right:
        context, prices = _settings(profiles)
    summaries = profiles.summaries(context=context, price=prices)
    figures, *findings = of_corpora.overview(profiles, summaries)
    with answer:
        if not corpus:
            widgets.note(
                "An example: one passage in English and, model-translated, 29 other languages."
            )
        reports.show(findings)
        if profiles.notes:
            widgets.notice(" ".join(profiles.notes))
        is_log = any(profile.chats and profile.chats.is_log for profile in profiles)
        if is_chat and not is_log and not any(map(published_format, tokenizers)):
            _offer_a_chat_format(profiles)
    with left:
        reports.show([figures])
    if curves := [point for p in profiles if not p.lossy for point in p.length_curve()]:
        right.altair_chart(
            charts.length_curves(curves, context), alt="The share of documents that fit each length"
        )
    with top:
        widgets.export("profile", lambda: summaries)
    # An estimate has no tokens to show, so published formats come first.
    formatted = sorted(profiles, key=lambda p: bool(p.chats) and not published_format(p.tokenizer))
    if corpus and (chats := {p.tokenizer.name: p for p in formatted if p.chats}):
        _conversations(corpus, chats, context, answer)
    with st.expander("More measures, and the corpus against the scores"):
        reports.show(of_corpora.further_measures(summaries))
        if counted := {p.tokenizer.name: p for p in profiles if p.tally.by_id.any()}:
            _against_scores(counted, corpus)


def _conversations(
    corpus: Documents, by_name: dict[str, Profile], context: int | None, lead: DeltaGenerator
) -> None:
    st.subheader("Conversations")
    choices = current().choices.corpus
    with widgets.row():
        name = inputs.select(
            "Format", choices.chat_format, list(by_name), width=210, label_visibility="collapsed"
        )
        kind = inputs.segments("Rows", choices.row_list, ["Longest", "Faulty", "Cut"]).lower()
    chats = by_name[name].chats
    assert chats
    *findings, limits_table = of_corpora.conversations(name, chats, context, leads=True)
    with lead:
        reports.show(findings)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        reports.show([limits_table])
    limit = context or chats.suggested_limit or 1
    with left:
        if not (rows := chats.lists(limit, _ROWS_LISTED)[kind]):
            widgets.note(
                "No row is faulty." if kind == "faulty" else f"A limit of {limit:,} cuts no row."
            )
            return
        by_place = {row["place"]: row for row in rows}
        with widgets.row():
            place = inputs.select(
                "Row", choices.row, list(by_place), label_visibility="collapsed", width=280
            )
            is_pressed = inputs.button("Open in Model input")
            widgets.export(
                f"{kind} rows",
                lambda: chats.lists(limit, len(chats.tokens))[kind],
                label="Export all",
            )
        if kind == "cut":
            widgets.note(f"At a limit of {limit:,}. Those left with nothing to learn come first.")
        shown = of_corpora.conversation_rows(rows)
        event = widgets.table(
            shown,
            f"The {kind} rows",
            height=min(320, 38 + 28 * len(rows)),
            row_height=28,
            on_select="rerun",
            selection_mode="single-row",
        )
    if (clicked := event["selection"]["rows"]) or is_pressed:
        row = rows[clicked[0]] if clicked else by_place[place]
        request = corpus.corpus().request_at(row["source"], row["row"], row["side"])
        text = json.dumps(request, ensure_ascii=False, indent=2, default=str)
        model = _as_chosen(by_name[name].tokenizer)
        cut_at = limit if context or kind == "cut" else None
        navigation.open_training_example(text, row["place"], model, cut_at)


def _inspect_with_scores(tokenizer: Tokenizer, corpus: Documents | None) -> None:
    workspace, model = current(), tokenizer.origin.model
    name = (model and stand_in_for(model)) or _as_chosen(tokenizer)
    # Profiles are kept by tokenizer, and a stand-in isn't the one that Inspect will load.
    with widgets.progress("Profiling") as progress:
        profiles_of(workspace, corpus, [workspace.tokenizers.load(name)], progress)
    workspace.choices.chosen.set(name)
    workspace.files["corpus"].use_measured.set(True)
    navigation.go_to("inspect")


def _against_scores(by_name: dict[str, Profile], corpus: Documents | None) -> None:
    choices = current().choices
    with widgets.row():
        name = inputs.select(
            "Profile", choices.corpus.scored, list(by_name), label_visibility="collapsed", width=210
        )
        is_pressed = corpus and inputs.button("Inspect with this corpus's scores")
    profile = by_name[name]
    if is_pressed:
        _inspect_with_scores(profile.tokenizer, corpus)
    if profile.tokenizer.engine.algorithm == "BPE":
        widgets.note(
            "Early merges, such as “er”, are mostly steps to longer tokens, so any corpus has few."
        )
    places = [*st.columns(2, gap="medium"), *st.columns(2, gap="medium")]
    places[0].altair_chart(
        charts.rank_scatter(profile.ranks()),
        alt="Tokens' ranks in the corpus against their ranks by score",
    )
    if not limits.serves_strangers:  # It trains.
        with places[1]:
            adapted_panel.offer_savings(corpus, profile.tokenizer)
    for place, table in zip(places[2:], of_corpora.titled(profile.lists()), strict=False):
        with place:
            reports.show([table])
