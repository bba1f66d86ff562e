"""Train: make a tokenizer from your own text."""

from itertools import count
from typing import Any

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.corpus.premiums import sample_translations
from tokviz.analysis.training import backends
from tokviz.analysis.training import train as training
from tokviz.analysis.training.train import Trained
from tokviz.app.components import pickers, token_view, uploads, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import current, remembered
from tokviz.view.labels import label

_LESSON = "low low low lower lowest newer newest\n"


def _example() -> str:
    return _LESSON * 9 + "\n" + sample_translations()["English"].replace(". ", ".\n")


def show() -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        settings = _settings()
        text = st.text_area("Text to learn from", _example(), height=170, **kept("training text"))
        corpus, _ = uploads.corpus("Or files, which are used instead", "training files")
        if st.button("Train", type="primary"):
            with widgets.errors_shown():
                _train(corpus.texts() if corpus else text, settings)
    with right:
        if trained := st.session_state.get("trained"):
            widgets.note(
                f"{trained.tokenizer.name} is now your tokenizer on every page: "
                f"{trained.tokenizer.description}."
            )
        else:
            trained = remembered("example", "trained", lambda: tokviz.train(_example(), "bpe", 320))
            widgets.note("An example, trained on the sample text. Press Train to make your own.")
        _result(trained)


def _settings() -> dict[str, Any]:
    with widgets.fields():
        algorithm = st.selectbox("Algorithm", training.ALGORITHMS, **kept("algorithm"))
        usual = 320 if algorithm == "bpe" else 100
        size = st.number_input(
            "Vocabulary size", 1, limits.TRAINED_ENTRIES, usual, **kept(f"size {algorithm}")
        )
        with st.popover("Options"):
            specials = " ".join(backends.SPECIAL_TOKENS[algorithm])
            specials = st.text_input(
                "Special tokens, with spaces between", specials, **kept(f"specials {algorithm}")
            )
            normalization = st.selectbox(
                "Normalization", backends.NORMALIZATIONS, **kept("normalization")
            )
    return {
        "algorithm": algorithm,
        "vocab_size": size,
        "special_tokens": specials.split(),
        "normalization": normalization,
    }


def _train(texts: Any, settings: dict[str, Any]) -> None:
    algorithm = settings["algorithm"]
    names = (f"my-{algorithm}-{number}{backends.suffix(algorithm)}" for number in count(1))
    name = next(name for name in names if name not in current().own)
    with widgets.progress("Reading") as progress, st.spinner("Training", show_time=True):
        st.session_state["trained"] = trained = tokviz.train(
            texts, name=name, progress=progress, **settings
        )
    pickers.keep(trained.tokenizer)


def _result(trained: Trained) -> None:
    tokenizer = trained.tokenizer
    widgets.download("Download", tokenizer.name, lambda: trained.file)
    if tokenizer.engine.algorithm == "BPE":
        st.subheader("One merge at a time")
        merges = int(tokenizer.vocabulary.scores.learned.sum())
        with widgets.fields():
            words = st.text_input("Words", "low lower lowest", 200, width=220, **kept("lesson"))
            done = st.slider("Merges learned", 0, max(merges, 1), min(merges, 2))
        pieces = list(map(label, training.after_merges(words, tokenizer, done)))
        token_view.fixed(
            {"sections": [{"steps": [{"pieces": pieces, "note": f"{len(pieces)} tokens"}]}]},
            key="merges",
        )
    st.subheader("On held-out text")
    if not trained.held_out:
        widgets.note("The text was too short to hold any out. That takes 20 lines.")
        return
    columns = ("tokenizer", "entries", "tokens", "characters_per_token", "unknowns")
    with st.spinner("Counting with the built-in tokenizers"):
        report = remembered("report", trained, trained.report)
    widgets.table([{column: row[column] for column in columns} for row in report])
    widgets.note(f"On {len(trained.held_out):,} characters that were kept out of training.")
