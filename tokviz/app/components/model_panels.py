"""The panels of the Embeddings page that run a model."""

import streamlit as st

import tokviz
from tokviz.analysis.weights import language_models
from tokviz.analysis.weights.embedding_table import weights_of
from tokviz.analysis.weights.glitches import Glitches
from tokviz.analysis.weights.language_models import LanguageModel, Prediction
from tokviz.app.components import token_view, widgets
from tokviz.app.components.widgets import kept
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.text_files import filled_lines
from tokviz.view import charts
from tokviz.view.labels import visible
from tokviz.view.payloads.tokens import TokenBlocks

_GENERATED_TOKENS = 16
_SENTENCES = (
    "They fished from the river bank.\nShe works at a savings bank.\nThe bank raised its rates."
)
_TEXTS = (
    "A dog barks at the postman.\nThe puppy is yapping again.\nInterest rates rose in "
    "May.\nLoans became dearer."
)


@st.cache_resource(max_entries=1, show_spinner="Loading the model", hash_funcs={Tokenizer: id})
def _model(tokenizer: Tokenizer) -> LanguageModel:
    return LanguageModel(tokenizer)


def _agreed(name: str) -> bool:
    """A whole model is hundreds of megabytes, so it isn't fetched without a click."""
    language_models.check_extra()
    agreed = st.session_state.setdefault("models agreed", set())
    if name not in agreed:
        widgets.note(
            "This runs the whole model, which is downloaded on first use: for the "
            "catalog's small models, 300 to 600 MB."
        )
        st.button("Load the model", on_click=agreed.add, args=[name], type="primary")
    return name in agreed


def _lines(label: str, example: str) -> list[str]:
    return filled_lines(st.text_area(label, example, height=120, **kept(label)))


def _draw(found: Prediction) -> None:
    token_view.fixed(TokenBlocks(found.tokens, {"generated": found.generated}, found.probabilities))


def next_token(tokenizer: Tokenizer) -> None:
    if not _agreed(str(weights_of(tokenizer))):
        return
    with widgets.fields():
        text = st.text_input(
            "Text", "The quick brown fox jumps over the lazy dog.", **kept("prompt")
        )
        count = _GENERATED_TOKENS if st.button("Continue the text") else 0
    widgets.note(
        "The bar is the token's score in the vocabulary, the same in every text. p is the "
        "probability that the model gave it here, after the tokens before it."
    )
    place = st.empty()
    for found in _model(tokenizer).predict(text, count):
        with place:
            _draw(found)


def in_context(tokenizer: Tokenizer) -> None:
    if not _agreed(str(weights_of(tokenizer))):
        return
    left, right = st.columns(2, gap="medium")
    with left:
        word = st.text_input("Word", "bank", **kept("word in context"))
        sentences = _lines("Sentences that have it, one a line", _SENTENCES)
    model = _model(tokenizer)
    cosines = language_models.similarities(model.word_vectors(word, sentences))
    shapes = (" × ".join(map(str, model.contextual(sentence)[1].shape)) for sentence in sentences)
    with right:
        st.altair_chart(charts.similarity_map(sentences, cosines.tolist()))
        for note in model.word_notes(word, sentences):
            widgets.notice(note)
        widgets.note(
            "The cosine between the word's vectors in the last layer, standardized. In the "
            "embedding table it "
            f"has only one. Each sentence gives tokens × dimensions: {', '.join(shapes)}."
        )


def whole_texts() -> None:
    if not _agreed(language_models.SENTENCE_MODEL):
        return
    left, right = st.columns(2, gap="medium")
    with left:
        texts = _lines("Texts, one a line", _TEXTS)
    with right:
        with st.spinner("Running the model"):
            found = tokviz.embed_texts(texts)
        st.altair_chart(charts.similarity_map(texts, found.similarities.tolist()))
        widgets.note(
            f"The cosine between texts. {language_models.SENTENCE_MODEL} gives each "
            f"{found.vectors.shape[1]} numbers."
        )
        for note in found.notes:
            widgets.notice(note)


def confirm(found: Glitches) -> None:
    tokenizer = found.table.tokenizer
    st.markdown("**Confirm a candidate**")
    if not _agreed(str(weights_of(tokenizer))):
        return
    names = {
        id_: f"{visible(tokenizer.vocabulary.spellings[id_])} ({id_})"
        for id_ in found.candidates.tolist()
    }
    result = _model(tokenizer).repeat(
        st.selectbox("Ask the model to repeat", names, format_func=names.__getitem__)
    )
    verdict = "Confirmed: the model can't repeat it" if result["confirmed"] else "Not confirmed"
    widgets.note(
        f"{verdict}. It said “{visible(result['said'])}”, and gave the token a probability "
        f"of {result['repeat_probability']:.2g}."
    )
