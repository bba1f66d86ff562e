"""Languages: how many more tokens each takes to say the same thing."""

import streamlit as st

import tokviz
from tokviz.analysis.corpus.premiums import (
    LOST_SHARE,
    english_among,
    read_translations,
    sample_translations,
)
from tokviz.app.components import navigation, pickers, uploads, widgets
from tokviz.app.state.workspace import current, remembered
from tokviz.view import charts


def show() -> None:
    top = widgets.row()
    tokenizers = pickers.several(top)
    left, right = st.columns([3, 2], gap="medium")
    with right:
        settings = st.container()
        corpus, version = uploads.corpus(
            "Your translations: a file, or a column, a language", "translations", has_column=False
        )
    texts = remembered(
        "translations read",
        repr(version),
        lambda: read_translations(corpus) if corpus else sample_translations(),
    )
    names = list(texts)
    orders = {"Average premium": None, "Name": None} | {
        f"Premium in {t.name}": t.name for t in tokenizers
    }
    with settings:
        with widgets.fields():
            baseline = st.selectbox(
                "Baseline",
                names,
                names.index(english_among(names) or names[0]) if names else 0,
                **widgets.kept(f"baseline {version}"),
            )
            order = st.selectbox("Sort by", orders, **widgets.kept("language order"))
        widgets.note(
            "A premium is a language's tokens over the baseline's, for the same meaning. A cell "
            f"where over {LOST_SHARE:.0%} of the text became unknown is marked and not ranked. "
            "Click a row to open its text in Compare."
        )
        if corpus is None:
            widgets.note(
                "This is one short passage, model-translated from English. For research, use "
                "FLORES-200."
            )
        opened = st.selectbox("Open in Compare", names, None, placeholder="Choose a language")
    key = (*tokenizers, repr(version), baseline)
    premiums = remembered(
        "premiums", key, lambda: tokviz.languages(texts, tokenizers, baseline=baseline)
    )
    with top:
        widgets.export("languages", lambda: premiums.rows)
    chart = charts.premium_map(
        premiums.rows, sorted(names) if order == "Name" else premiums.order(orders[order])
    )
    clicked = left.altair_chart(chart, on_select="rerun", selection_mode="cell")["selection"].get(
        "cell"
    )
    if (language := clicked[0]["row"] if clicked else opened) in texts:
        workspace = current()
        # As a file, so that what the visitor typed is still there under Text.
        workspace.mode, workspace.texts["File"] = "File", texts[language]
        workspace.upload, workspace.file_name = None, language
        navigation.go_to("compare")
