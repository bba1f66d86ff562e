"""The token view as a Streamlit component: live with its editor, or showing a fixed result."""

import json
from functools import cache
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.app.components import widgets
from tokviz.app.server import routes
from tokviz.app.state.samples import SAMPLES
from tokviz.app.state.workspace import bound, current
from tokviz.core.tokenizer import Tokenizer
from tokviz.view import document
from tokviz.view.payloads.chips import Payload

_PLACEHOLDERS = {"Text": "Type or paste text", "IDs": "Paste IDs: 1 2, [1, 2] or tensor([[1, 2]])"}


@cache
def _component() -> Any:
    return st.components.v2.component("tokviz", js=document.script(), css=document.styles())


def _mount(data: Payload, **arguments: Any) -> None:
    # As bytes, because Streamlit imports pandas to look at anything else.
    _component()(data=json.dumps(data).encode(), **arguments)


def fixed(content: document.Blocks | Payload, key: str | None = None) -> None:
    payload = (
        content if isinstance(content, dict) else document.embed(content, limits.EMBEDDED_BLOCKS)
    )
    _mount({"embedded": payload}, key=key)


def input_picker(modes: list[str]) -> None:
    workspace = current()
    if workspace.mode not in modes:
        workspace.mode = "Text"
    widgets.choice("Input", modes, **bound("mode", f"mode of {len(modes)}"))


def switches() -> None:
    st.toggle("Add special tokens", help="Such as BOS, CLS or EOS.", **bound("add_special"))
    help_ = "Read a typed `<|endoftext|>` or `<bos>` as that token, rather than as text."
    st.toggle("Parse special tokens", help=help_, **bound("parse_special"))


def _file_input() -> None:
    workspace = current()

    def replace_file() -> None:
        workspace.upload, workspace.file_name = st.session_state["text file"], ""
        workspace.texts["File"] = st.session_state["file read"] = ""

    with widgets.fields():
        most = limits.APP_TEXT_BYTES // limits.MEGABYTE
        listed = st.file_uploader(
            "A text file", key="text file", on_change=replace_file, max_upload_size=most
        )
        encoding = widgets.encoding_picker(**bound("file_encoding"))
    if (upload := workspace.upload) and st.session_state["file read"] != (upload.file_id, encoding):
        workspace.texts["File"] = st.session_state["file read"] = ""
        workspace.texts["File"] = widgets.read_upload(upload, encoding)
        workspace.file_name, st.session_state["file read"] = upload.name, (upload.file_id, encoding)
    if workspace.file_name and not listed:
        widgets.note(f"Showing {workspace.file_name}. What you typed is under Text.")


def live(lanes: list[Tokenizer], *, comparing: bool) -> None:
    workspace = current()
    workspace.lanes, workspace.comparing = lanes, comparing
    if workspace.mode == "IDs" and "IDs" not in workspace.texts:
        workspace.texts["IDs"] = " ".join(map(str, lanes[0].encode(SAMPLES["Prose"]).tolist()))
    with st.container(key="file input"), widgets.errors_shown():
        if workspace.mode == "File":
            _file_input()
    settings = {
        "api": routes.PATH,
        "key": workspace.key,
        "mode": workspace.mode,
        "comparing": comparing,
        "hasProblem": workspace.has_problem,
        "longestText": limits.APP_TEXT_BYTES // 3,  # Characters that are sure to fit.
        "placeholder": _PLACEHOLDERS.get(workspace.mode, ""),
        "samples": SAMPLES if workspace.mode == "Text" else {},
        # The view asks again whenever one of these changes.
        "depends": [workspace.set_up, st.session_state.get("file read")],
    }
    _mount(
        {"live": settings},
        key="lanes" if comparing else "tokens",
        on_rerun_change=lambda: None,
        on_parse_special_change=lambda: setattr(workspace, "parse_special", True),
    )
