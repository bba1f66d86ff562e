"""The Corpus page's view of languages: how many more tokens each takes to say the same thing."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tokviz
from tokviz.analysis.compare.loss import LOST_SHARE
from tokviz.analysis.corpus.premiums import english_among, sample_translations
from tokviz.app.components import navigation, uploads, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import remembered, shelf
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.corpus import Corpus
from tokviz.readers.translations import read_translations
from tokviz.view import charts


def _forget() -> None:
    shelf("remembered translations").clear()
    shelf("remembered premiums").clear()


def _read(corpus: Corpus | None) -> tuple[dict[str, str], list[str]]:
    if corpus:
        return read_translations(corpus), corpus.notes
    return sample_translations(), [
        "This is one short passage, model-translated from English. For research, use FLORES-200."
    ]


def show(tokenizers: list[Tokenizer], top: DeltaGenerator) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with right:
        settings = st.container()
        corpus, version = uploads.corpus(
            "Your translations: a file, or a column, a language",
            "translations",
            has_column=False,
            changed=_forget,
        )
    with left, widgets.errors_shown():
        texts, notes = remembered("translations", repr(version), lambda: _read(corpus))
        names = list(texts)
        orders: dict[str, str | None] = {"Average premium": None, "Name": None}
        orders |= {f"Premium in {tokenizer.name}": tokenizer.name for tokenizer in tokenizers}
        with settings, widgets.fields():
            english = english_among(names)
            first = names.index(english) if english else 0
            baseline = st.selectbox("Baseline", names, first, **kept(f"baseline {names}"))
            order = st.selectbox("Sort by", orders, **kept("language order"))
        widgets.offer_control("unaligned", "turn on Lines needn't match")
        unaligned = bool(corpus) and settings.toggle("Lines needn't match", **kept("unaligned"))
        premiums = remembered(
            "premiums",
            (*tokenizers, repr(version), baseline, unaligned),
            lambda: tokviz.languages(texts, tokenizers, baseline=baseline, unaligned=unaligned),
        )
        with settings:
            widgets.note(
                "A premium is a language's tokens over the baseline's, for the same meaning. A "
                f"cell where over {LOST_SHARE:.0%} of the text became unknown is marked and not "
                "ranked. Click a row to open its text in Compare."
            )
            widgets.note(" ".join([*notes, *premiums.notes]))
            opened = st.selectbox("Open in Compare", names, None, placeholder="Choose a language")
        with top:
            widgets.export("languages", lambda: premiums.rows)
        rows = sorted(names) if order == "Name" else premiums.order(orders[order])
        chart = charts.premium_map(premiums.rows, rows)
        event = st.altair_chart(chart, on_select="rerun", selection_mode="cell")
        clicked = event["selection"].get("cell")
        if (language := clicked[0]["row"] if clicked else opened) in texts:
            navigation.open_in_compare(texts[language], language)
