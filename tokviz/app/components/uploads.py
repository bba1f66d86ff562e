"""Uploaded text that stays with a visitor until they forget it."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import PurePath
from typing import Any, cast

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from tokviz.app.components import widgets
from tokviz.app.components.widgets import kept
from tokviz.app.state.workspace import shelf
from tokviz.readers.corpus import Corpus
from tokviz.readers.previews import Preview, preview

# More files than this are listed behind a click.
_FILES_SHOWN = 4


def _files(key: str) -> dict[str, bytes]:
    return shelf("uploads").get(key, {})


def _changes(key: str) -> int:
    return shelf("upload changes").get(key, 0)


def _keep(key: str, files: dict[str, bytes], changed: Callable[[], None] | None) -> None:
    shelf("uploads")[key] = files
    shelf("upload changes")[key] = _changes(key) + 1
    shelf(f"previews {key}").clear()
    if changed:
        changed()


def _release(file_id: str) -> None:
    """Streamlit would keep its own copy for the whole session, even after Forget."""
    if context := get_script_run_ctx():
        cast(MemoryUploadedFileManager, context.uploaded_file_mgr).remove_file(
            context.session_id, file_id
        )


def _add(key: str, widget: str, changed: Callable[[], None] | None) -> None:
    files = dict(_files(key))
    for file in st.session_state[widget]:
        data, name, numbers = file.getvalue(), file.name, count(2)
        while files.get(name, data) != data:
            name = f"({next(numbers)}) {PurePath(file.name).name}"
        files[name] = data
        _release(file.file_id)
    _keep(key, files, changed)


def _remove(key: str, name: str, changed: Callable[[], None] | None) -> None:
    _keep(key, {other: data for other, data in _files(key).items() if other != name}, changed)


def _columns(key: str, name: str, found: Preview) -> list[str]:
    """The list of a table's columns, beside its first rows."""
    with st.container(horizontal=True):
        chosen = st.multiselect(
            "Column with the text",
            found.columns,
            found.usual,
            width=280,
            **kept(f"{key} columns of {name} {found.columns}"),
        )
        widgets.table(found.rows, titled=False, height="content", row_height=26)
    # Left as it was, a choice still gets the notes that explain it.
    return [] if chosen == found.usual else chosen


def corpus(
    label: str, key: str, *, has_column: bool = True, changed: Callable[[], None] | None = None
) -> tuple[Corpus | None, Any]:
    """An uploader with its reading options. Also returns a value that changes when they do.

    `changed` is called when a file is added or forgotten.
    """
    # A new key empties the uploader, so that the list below is the only one.
    widget = f"{key} uploader {_changes(key)}"
    with widgets.fields():
        add = partial(_add, key, widget, changed)
        st.file_uploader(label, accept_multiple_files=True, key=widget, on_change=add)
        with st.popover("Reading"):
            reading: dict[str, Any] = {
                "encoding": widgets.encoding_picker(**kept(f"{key} encoding"))
            }
            widgets.offer_control("skip_bad_rows", "turn on Skip bad rows, under Reading")
            reading["skip_bad_rows"] = st.toggle("Skip bad rows", **kept(f"{key} skip"))
            if has_column:
                typed = st.text_input("A column that isn't listed", **kept(f"{key} column"))
                reading["column"] = typed or None
    if not (files := _files(key)):
        return None, None
    whole, previews = Corpus(files, **reading), shelf(f"previews {key}")
    setting = repr(reading)
    for file in whole.files if has_column else ():
        if (file.name, setting) not in previews:
            previews[file.name, setting] = preview(whole, file)
    tables = {name: found for name in files if (found := previews.get((name, setting)))}
    if has_column:
        listed = "choose it beside the file's first rows" if tables else "type it under Reading"
        widgets.offer_control("column", listed)
    chosen = _listing(key, tables, changed)
    if has_column:
        reading["column"] = {name: chosen.get(name) or reading["column"] or [] for name in tables}
        if not tables or not any(chosen.values()):
            reading["column"] = typed or None
    return Corpus(files, **reading), (_changes(key), reading)


def _listing(
    key: str, tables: dict[str, Preview], changed: Callable[[], None] | None
) -> dict[str, list[str]]:
    files, chosen = _files(key), {}
    with widgets.row():
        more = f" and {len(files) - _FILES_SHOWN:,} more" if len(files) > _FILES_SHOWN else ""
        widgets.note(f"Uploaded: {', '.join(list(files)[:_FILES_SHOWN])}{more}.")
        st.button("Forget", on_click=_keep, args=(key, {}, changed), key=f"{key} forget")
    needs_choice = any(not found.usual for found in tables.values())
    with st.expander("Files and columns" if tables else "Files", expanded=needs_choice):
        for name in files:
            with widgets.row():  # The button is first, since a table's tools cover the right.
                remove = partial(_remove, key, name, changed)
                st.button("Remove", on_click=remove, type="tertiary", key=f"{key} remove {name}")
                widgets.note(name)
            if name in tables:
                chosen[name] = _columns(key, name, tables[name])
    return chosen
