"""Corpus: which tokenizer suits these documents?"""

from functools import partial

import streamlit as st

import tokviz
from tokviz.analysis.corpus.figures import Profile
from tokviz.analysis.corpus.premiums import sample_translations
from tokviz.app.components import navigation, pickers, uploads, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import current, remember, remembered
from tokviz.core.tokenizer import Tokenizer
from tokviz.view import charts, profile_tables


def show() -> None:
    top = widgets.row()
    tokenizers = pickers.several(top)
    corpus, version = uploads.corpus("Text, JSON Lines, CSV or Parquet, also gzipped", "corpus")

    def run(tokenizer: Tokenizer) -> tuple[Profile, list[str]]:
        if corpus is None:
            paragraphs = "\n\n".join(sample_translations().values()).split("\n\n")
            return tokviz.profile(paragraphs, tokenizer), [
                "An example: one passage in English and, model-translated, 29 other languages."
            ]
        with widgets.progress("Profiling") as progress:
            profile = tokviz.profile(corpus, tokenizer, progress=progress)
        return profile, corpus.notes

    results = [remembered("profiles", (t, repr(version)), partial(run, t)) for t in tokenizers]
    profiles = [profile for profile, _ in results]
    if not profiles[0].tally.totals["characters"]:
        raise tokviz.TokvizError("These files have no text in them.")
    for profile in profiles if corpus else ():
        remember(current().measured, profile.tokenizer, profile.scores)
    widgets.note(" ".join(results[0][1]))

    left, right = st.columns([3, 2], gap="medium")
    with right, widgets.fields():
        context = st.number_input(
            "Context length", 1, value=None, placeholder="tokens", **kept("context")
        )
        price = st.number_input("Price a million tokens", 0.0, 1e9, None, **kept("price"))
    summaries = [profile.summary(context=context, price=price) for profile in profiles]
    with left:
        widgets.table(
            profile_tables.side_by_side(summaries), titled=False, height="content", row_height=28
        )
        widgets.note(profile_tables.footnote(summaries))
    curves = [point for profile in profiles for point in profile.length_curve()]
    right.altair_chart(charts.length_curves(curves, context))
    with top:
        widgets.export("profile", lambda: summaries)
    _against_scores(profiles)


def _against_scores(profiles: list[Profile]) -> None:
    st.subheader("The corpus against the scores")
    by_name = {profile.tokenizer.name: profile for profile in profiles}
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
    for place, (name, rows) in zip(places[1:], profile.lists().items(), strict=True):
        with place:
            st.markdown(f"**{profile_tables.LIST_TITLES[name]}**")
            widgets.table(rows, row_height=28, height="content")
