"""The token view in a page: live with its editor, or showing a fixed result."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz import limits
from tokviz.app.components import widgets
from tokviz.app.components.mounting import mount
from tokviz.app.server.messages import EditorSettings, LiveSettings
from tokviz.app.state.results import Results
from tokviz.app.state.samples import SAMPLES
from tokviz.app.state.workspace import Subject, Upload, bound, current
from tokviz.core.tokenizer import Tokenizer
from tokviz.view import document
from tokviz.view.payloads.blocks import Blocks
from tokviz.view.payloads.shapes import Fixed

_PLACEHOLDERS = {
    "Text": "Type or paste text",
    "IDs": "Paste IDs: 1 2, [1, 2], tensor([[1, 2]]) or a log line",
    "Request": "Paste a request's JSON: OpenAI's, Anthropic's or Gemini's",
    "Second request": "Paste a second request",
}


def fixed(content: Blocks | Fixed, key: str | None = None) -> None:
    mount(
        document.embed(content, limits.EMBEDDED_BLOCKS) if isinstance(content, Blocks) else content,
        key,
    )


def input_picker(modes: list[str]) -> tuple[str, ...]:
    """Returns the drafts that the chosen mode edits."""
    workspace = current()
    if workspace.mode not in modes:
        workspace.mode = "Text"
    widgets.choice("Input", modes, **bound("mode", f"mode of {len(modes)}"))
    return () if workspace.mode == "File" else (workspace.mode,)


def options() -> DeltaGenerator:
    """A menu that starts with the two switches, and says how many are on."""
    count = sum(current().switches.values())
    menu = st.popover(f"Options ({count} on)" if count else "Options", key="options")
    menu.toggle("Add special tokens", help="Such as BOS, CLS or EOS.", **bound("add_special"))
    help_ = "Read a typed `<|endoftext|>` or `<bos>` as that token, rather than as text."
    menu.toggle("Parse special tokens", help=help_, **bound("parse_special"))
    return menu


def _file_input() -> None:
    def replace_file() -> None:
        file = st.session_state["text file"]
        current().upload = Upload(file.name, file.getvalue()) if file else None

    with widgets.fields():
        most = limits.APP_TEXT_BYTES // limits.MEGABYTE
        listed = st.file_uploader(
            "A text file", key="text file", on_change=replace_file, max_upload_size=most
        )
        widgets.encoding_picker(**bound("file_encoding"))
    if (upload := current().upload) and not listed:
        widgets.note(f"Showing {upload.name}.")


def set_subject(kind: str, tokenizers: list[Tokenizer], drafts: tuple[str, ...]) -> Results:
    """Say what the live view is to draw. Exports read the same results."""
    current().subject = Subject(kind, tuple(tokenizers), drafts)
    return Results(current())


def live(results: Results) -> None:
    workspace, subject = current(), results.subject
    with st.container(key="file input"):
        if not subject.drafts:
            _file_input()
    editors = [
        EditorSettings(
            draft=name, placeholder=_PLACEHOLDERS[name], samples=SAMPLES if name == "Text" else {}
        )
        for name in subject.drafts
    ]
    sources = results.set_up, workspace.key, id(workspace.upload), workspace.file_encoding
    settings = LiveSettings(
        kind="live",
        subject=subject.kind,
        editors=editors,
        longestText=limits.APP_TEXT_BYTES,
        depends=str(hash((*sources, id(workspace.offer)))),
    )
    mount(
        settings,
        f"live {subject.kind}",
        parse_special=lambda _: setattr(current(), "parse_special", True),
        take_back=lambda draft: current().take_back(draft),
        id_field=lambda field: setattr(current(), "id_field", field),
    )
