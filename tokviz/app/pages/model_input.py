"""Model input: a batch or a chat, as the model receives it."""

from typing import Any

import streamlit as st

import tokviz
from tokviz import limits
from tokviz.analysis.prompts.batches import own_pad_token
from tokviz.analysis.prompts.chats import parse_messages
from tokviz.app.components import pickers, token_view, widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import remembered
from tokviz.core.tokenizer import Tokenizer
from tokviz.readers.text_files import filled_lines
from tokviz.view.exports import to_json
from tokviz.view.payloads.batch_grid import grid
from tokviz.view.payloads.tokens import TokenBlocks

_DRAWN_ROWS, _DRAWN_COLUMNS = 40, 200
_TEXTS = "I love AI\nHello\nPadding makes every row as long as the longest."
_PAIRS = "So do I.\nHello to you too!\nTruncation makes them shorter."
_MESSAGES = [
    {"role": "system", "content": "You answer in one sentence."},
    {"role": "user", "content": "What is a token?"},
]


def show() -> None:
    top = widgets.row()
    with top:
        view = widgets.choice("Kind of input", ["Batch", "Chat"])
    if view == "Batch":
        _batch(pickers.one(top))
    else:
        _chat(pickers.one(top, "llama-3"))


def _batch(tokenizer: Tokenizer) -> None:
    boxes, settings = st.container(horizontal=True), _batch_settings(tokenizer)
    texts = boxes.text_area("Texts, one a line", _TEXTS, **kept("batch texts"))
    if settings.pop("paired"):
        pairs = boxes.text_area("Second texts, one a line", _PAIRS, **kept("batch pairs"))
        settings["pairs"] = filled_lines(pairs)
    batch = tokviz.batch(filled_lines(texts), tokenizer, **settings)
    rows, width = len(batch.input_ids), max(map(len, batch.input_ids))
    with widgets.row():
        st.metric("Shape", f"{rows:,} × {width:,}")
        st.metric("Spent on padding", f"{batch.padding_share:.0%}")
        st.metric("Rows cut", sum(map(any, batch.cut)))
        widgets.download("Export JSON", "batch.json", lambda: to_json(batch.to_dict()))
    if min(map(len, batch.input_ids)) < width:
        widgets.notice(
            "The rows differ in length, because padding never shortens one. Truncate too."
        )
    token_view.fixed({"grid": grid(batch, _DRAWN_ROWS, _DRAWN_COLUMNS)}, key="batch")
    if rows > _DRAWN_ROWS or width > _DRAWN_COLUMNS:
        widgets.note(
            f"At most {_DRAWN_ROWS} × {_DRAWN_COLUMNS} cells are drawn. The export has all."
        )


def _batch_settings(tokenizer: Tokenizer) -> dict[str, Any]:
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
                settings[name] = st.radio(title, ["right", "left"], horizontal=True, **kept(name))
            settings["add_special"] = st.toggle("Add special tokens", True, **kept("batch special"))
            settings["parse_special"] = st.toggle("Parse special tokens", **kept("batch parse"))
        if remembered("pad tokens", tokenizer, lambda: own_pad_token(tokenizer)) is None:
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


def _replace_messages(messages: list[dict[str, Any]]) -> None:
    st.session_state["messages"] = messages
    # New keys, so that the editor's widgets start again from these messages.
    st.session_state["messages version"] = st.session_state.get("messages version", 0) + 1


def _read_json(key: str) -> None:
    st.session_state["messages problem"] = ""
    try:
        if given := st.session_state[key]:
            _replace_messages(
                parse_messages(given if isinstance(given, str) else widgets.read_upload(given))
            )
    except tokviz.TokvizError as error:
        st.session_state["messages problem"] = str(error)


def _chat_editor() -> list[dict[str, Any]]:
    messages, version = [], st.session_state.get("messages version", 0)
    for index, message in enumerate(st.session_state.get("messages", _MESSAGES)):
        key = f"message {version} {index}"
        with st.container(horizontal=True, gap="xsmall"):
            roles = list(dict.fromkeys([message["role"], "system", "user", "assistant"]))
            role = st.selectbox(
                "Role", roles, width=120, label_visibility="collapsed", **kept(f"{key} role")
            )
            content = st.text_area(
                f"Message {index + 1}",
                message["content"],
                height=68,
                label_visibility="collapsed",
                **kept(key),
            )
            if not st.button("✕", f"{key} remove", "Remove this message", type="tertiary"):
                messages.append(message | {"role": role, "content": content})
    with widgets.row():
        if st.button("Add a message"):
            is_reply = bool(messages) and messages[-1]["role"] == "user"
            messages.append({"role": "assistant" if is_reply else "user", "content": ""})
        with st.popover("Read JSON"):
            st.text_area(
                "Paste OpenAI-style messages", key="pasted", on_change=_read_json, args=["pasted"]
            )
            st.file_uploader(
                "Or upload them", key="uploaded", on_change=_read_json, args=["uploaded"]
            )
    if len(messages) != len(st.session_state.get("messages", _MESSAGES)):
        _replace_messages(messages)
        st.rerun()
    if problem := st.session_state.get("messages problem"):
        widgets.notice(problem)
    return messages


def _chat(tokenizer: Tokenizer) -> None:
    left, right = st.columns([3, 2], gap="medium")
    with left:
        messages = _chat_editor()
    chat = tokviz.chat(messages, tokenizer)
    with right:
        with widgets.row():
            st.metric("Tokens" if chat.tokens else "Tokens, estimated", f"{chat.count:,}")
            st.metric("Content", f"{chat.count - chat.overhead:,}")
            st.metric("Template", f"{chat.overhead:,}")
        widgets.note(
            "Content: " + " · ".join(f"{m['role']} {m['tokens']:,}" for m in chat.messages)
        )
        widgets.note(f"This is {chat.format}.")
        widgets.download("Export JSON", "chat.json", lambda: to_json(chat.to_dict()))
    if chat.tokens is not None and chat.from_template is not None:
        token_view.fixed(TokenBlocks(chat.tokens, {"template": chat.from_template}), key="chat")
