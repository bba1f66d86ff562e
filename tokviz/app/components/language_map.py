"""The Corpus page's view of languages: how many more tokens each takes to say the same thing."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import tokviz
from tokviz.analysis.compare.loss import LOST_SHARE
from tokviz.analysis.corpus.premiums import (
    SAMPLE_NOTE,
    Premiums,
    english_among,
    sample_translations,
)
from tokviz.app.components import inputs, navigation, uploads, widgets
from tokviz.app.state import jobs, workload
from tokviz.app.state.files import Documents
from tokviz.app.state.session import current
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.translations import read_translations
from tokviz.view import charts


def _read(documents: Documents | None) -> tuple[dict[str, str], list[str]]:
    if documents:
        corpus = documents.corpus()
        with workload.turn_to_work():
            return read_translations(corpus), corpus.notes
    return sample_translations(), [SAMPLE_NOTE]


def _premiums(
    documents: Documents | None, tokenizers: tuple[Tokenizer, ...], baseline: str, unaligned: bool
) -> Premiums:
    texts, _ = current().cache.get(_read, documents)
    return jobs.run_on(
        documents, tokviz.languages, texts, tokenizers, baseline=baseline, unaligned=unaligned
    )


def show(tokenizers: list[Tokenizer], top: DeltaGenerator) -> None:
    choices, files, cache = current().choices, current().files["translations"], current().cache
    left, right = st.columns([3, 2], gap="medium")
    with right:
        settings = st.container()
        label = "Your translations: a file, or a column, a language"
        documents = uploads.documents(label, "translations")
    with left, widgets.errors_shown():
        texts, notes = cache.get(_read, documents)
        if not (names := list(texts)):
            raise tokviz.TokvizError("These files have no text in them.")
        orders: dict[str, str | None] = {"Average premium": None, "Name": None}
        orders |= {f"Premium in {tokenizer.name}": tokenizer.name for tokenizer in tokenizers}
        with settings:
            with widgets.fields():
                baseline = inputs.select("Baseline", files.baseline, names, english_among(names))
                order = inputs.select("Sort by", choices.corpus.language_order, list(orders))
            widgets.offer_control("unaligned", "turn on Lines needn't match")
            unaligned = bool(documents) and inputs.toggle("Lines needn't match", files.unaligned)
        premiums = cache.get(_premiums, documents, tuple(tokenizers), baseline, unaligned)
        with settings:
            widgets.note(
                "A premium is a language's tokens over the baseline's, for the same meaning. A "
                f"cell where over {LOST_SHARE:.0%} of the text became unknown is marked and not "
                "ranked. Click a row to open its text in Compare."
            )
            widgets.note(" ".join([*notes, *premiums.notes]))
            with widgets.fields():
                language = inputs.select("Language", choices.corpus.language, names, width=200)
                is_pressed = inputs.button("Open in Compare")
        with top:
            widgets.export("languages", premiums.rows)
        rows = sorted(names) if order == "Name" else premiums.order(orders[order])
        chart, alt = charts.premium_map(premiums.rows(), rows), "Each language's premium"
        event = st.altair_chart(chart, on_select="rerun", selection_mode="cell", alt=alt)
        if clicked := event["selection"].get("cell"):
            language = clicked[0]["row"]
        if (clicked or is_pressed) and language in texts:
            navigation.open_in_compare(texts[language], language, {})
