"""A batch with its settings, on the Model input page."""

from typing import Any

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.prompts.batches import own_pad_token, rows_of_lines
from tokviz.app.components import inputs, token_view, widgets
from tokviz.app.state import numbers
from tokviz.app.state.choices import BatchChoices, Choice
from tokviz.app.state.results import TOO_LONG
from tokviz.app.state.session import current
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import Advice
from tokviz.view.exports import to_json
from tokviz.view.payloads.batch_grid import grid

_SIDES = {"The model's": None, "Right": "right", "Left": "left"}


def show(tokenizer: Tokenizer) -> None:
    choices = current().choices.batch
    with st.container(horizontal=True):
        first = inputs.lines("Texts, one a line", choices.texts)
        is_paired = choices.is_paired.value
        second = inputs.lines("Second texts, one a line", choices.pairs) if is_paired else None
    settings = _settings(tokenizer, choices)
    for text in filter(None, (first, second)):
        limits.check_size("The text", len(text.encode()), limits.APP_TEXT_BYTES, TOO_LONG)
    texts, pairs = rows_of_lines(first, second)
    batch = tokviz.batch(texts, tokenizer, pairs=pairs, **settings)
    width = max(map(len, batch.input_ids))
    with widgets.row():
        st.metric("Shape", f"{len(batch.input_ids):,} × {width:,}")
        st.metric("Spent on padding", f"{batch.padding_share:.0%}")
        st.metric("Rows cut", sum(map(any, batch.cut)))
        widgets.download("Export JSON", "batch.json", lambda: to_json(batch.to_dict()))
    parse = {"Read it as a special token": lambda: choices.parse_special.set(True)}
    for note in batch.notes:
        widgets.question(widgets.worded(note), parse if isinstance(note, Advice) else {})
    token_view.fixed(grid(batch, whole=False), key="batch")


def _settings(tokenizer: Tokenizer, choices: BatchChoices) -> dict[str, Any]:
    sides = {"padding_side": choices.padding_side, "truncation_side": choices.truncation_side}
    settings: dict[str, Any] = {name: _SIDES[side.value] for name, side in sides.items()}
    switched = [not choices.add_special.value, choices.parse_special.value, *settings.values()]
    with widgets.fields():
        padded = inputs.text("Pad to", choices.pad_to, placeholder="the longest", width=150)
        cut = inputs.text("Truncate to", choices.truncate_to, placeholder="no limit", width=150)
        inputs.toggle("Sentence pairs", choices.is_paired)
        with widgets.menu("Options", sum(map(bool, switched))):
            for name, side in sides.items():
                title = name.replace("_", " ").capitalize()
                inputs.segments(title, side, list(_SIDES), label_visibility="visible")
            settings["add_special"] = inputs.toggle("Add special tokens", choices.add_special)
            settings["parse_special"] = inputs.toggle("Parse special tokens", choices.parse_special)
        if current().cache.get(own_pad_token, tokenizer) is None:
            widgets.offer_control("pad_token", "use the Pad token box")
            settings["pad_token"] = inputs.select_or_type(
                "Pad token",
                choices.pad_tokens.setdefault(tokenizer.origin.sha256, Choice(None)),
                list(tokenizer.engine.specials)[:100],
                placeholder="Choose or type one",
                width=220,
            )
    return settings | {
        "padding": numbers.optional_whole("Pad to", padded, limits.BATCH_TOKENS) or "longest",
        "truncation": numbers.optional_whole("Truncate to", cut, limits.BATCH_TOKENS),
    }
