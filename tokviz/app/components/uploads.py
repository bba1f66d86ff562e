"""Uploaded text that stays with a visitor when they leave its page."""

from typing import Any

import streamlit as st

from tokviz.app.components import widgets
from tokviz.app.components.widgets import kept
from tokviz.readers.corpus import Corpus


def corpus(label: str, key: str, *, has_column: bool = True) -> tuple[Corpus | None, Any]:
    """An uploader with its reading options. Also returns a value that changes when they do."""

    def keep() -> None:
        st.session_state[f"{key} kept"] = list(st.session_state[key])

    with widgets.fields():
        shown = st.file_uploader(label, accept_multiple_files=True, key=key, on_change=keep)
        with st.popover("Reading"):
            reading: dict[str, Any] = {
                "encoding": widgets.encoding_picker(**kept(f"{key} encoding"))
            }
            if has_column:
                widgets.offer_control("column", "type it under Reading")
                widgets.offer_control("skip_bad_rows", "turn on Skip bad rows, under Reading")
                reading["column"] = (
                    st.text_input("Column with the text", **kept(f"{key} column")) or None
                )
                reading["skip_bad_rows"] = st.toggle("Skip bad rows", **kept(f"{key} skip"))
    files = st.session_state.get(f"{key} kept")
    if not files:
        return None, None
    if not shown:
        with widgets.row():
            widgets.note(f"Using {', '.join(file.name for file in files)}.")
            st.button(
                "Forget", on_click=st.session_state.pop, args=[f"{key} kept"], type="tertiary"
            )
    contents: dict[str, bytes] = {}
    for number, file in enumerate(files, 1):
        contents[f"({number}) " * (file.name in contents) + file.name] = file.getvalue()
    return Corpus(contents, **reading), ([file.file_id for file in files], reading)
