"""A batch with its settings, on the Model input page."""

from typing import Any

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.prompts.batches import own_pad_token, rows_of_lines
from tokviz.app.components import token_view, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import remembered
from tokviz.core.tokenizer import Tokenizer
from tokviz.view.exports import to_json
from tokviz.view.payloads.batch_grid import grid

_TEXTS = "I love AI\nHello\nPadding makes every row as long as the longest."
_PAIRS = "So do I.\nHello to you too!\nTruncation makes them shorter."
_SIDES = {"The model's": None, "Right": "right", "Left": "left"}


def show(tokenizer: Tokenizer) -> None:
    boxes, settings = st.container(horizontal=True), _settings(tokenizer)
    first, second = boxes.text_area("Texts, one a line", _TEXTS, **kept("batch texts")), None
    if settings.pop("paired"):
        second = boxes.text_area("Second texts, one a line", _PAIRS, **kept("batch pairs"))
    texts, pairs = rows_of_lines(first, second)
    batch = tokviz.batch(texts, tokenizer, pairs=pairs, **settings)
    width = max(map(len, batch.input_ids))
    with widgets.row():
        st.metric("Shape", f"{len(batch.input_ids):,} × {width:,}")
        st.metric("Spent on padding", f"{batch.padding_share:.0%}")
        st.metric("Rows cut", sum(map(any, batch.cut)))
        widgets.download("Export JSON", "batch.json", lambda: to_json(batch.to_dict()))
    if batch.typed_special:
        with widgets.row():
            widgets.notice(f"A text spells {batch.typed_special}, which is read as ordinary text.")
            st.button(
                "Read it as a special token",
                on_click=st.session_state.update,
                args=[{"batch parse": True}],
                type="tertiary",
            )
    if min(map(len, batch.input_ids)) < width:
        widgets.notice(
            "The rows differ in length, because padding never shortens one. Truncate too."
        )
    token_view.fixed(grid(batch, whole=False), key="batch")


def _settings(tokenizer: Tokenizer) -> dict[str, Any]:
    def length(label: str, placeholder: str) -> int | None:
        return st.number_input(
            label, 1, limits.BATCH_TOKENS, None, placeholder=placeholder, width=150, **kept(label)
        )

    with widgets.fields():
        settings: dict[str, Any] = {"padding": length("Pad to", "the longest") or "longest"}
        settings["truncation"] = length("Truncate to", "no limit")
        settings["paired"] = st.toggle("Sentence pairs", **kept("paired"))
        with st.popover("Options"):
            for name in ("padding_side", "truncation_side"):
                title = name.replace("_", " ").capitalize()
                settings[name] = _SIDES[st.radio(title, _SIDES, horizontal=True, **kept(name))]
            settings["add_special"] = st.toggle("Add special tokens", True, **kept("batch special"))
            settings["parse_special"] = st.toggle("Parse special tokens", **kept("batch parse"))
        if remembered("pad tokens", tokenizer, lambda: own_pad_token(tokenizer)) is None:
            widgets.offer_control("pad_token", "use the Pad token box")
            settings["pad_token"] = st.selectbox(
                "Pad token",
                list(tokenizer.engine.specials)[:100],
                index=None,
                placeholder="Choose or type one",
                accept_new_options=True,
                width=220,
                **kept(f"pad token {tokenizer.origin.sha256}"),
            )
    return settings
