"""Small pieces that every page uses.

Streamlit reads most labels and messages as Markdown. So anything that can hold a user's text, a
file name or a vocabulary entry goes through `note`, `notice` or `table`, which don't.
"""

import html
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import streamlit as st

from tokviz import limits
from tokviz.app.state.workspace import Upload, current
from tokviz.errors import TokvizError
from tokviz.view.exports import Rows, to_csv, to_json
from tokviz.view.labels import harmless, visible

if TYPE_CHECKING:
    import pandas as pd

    from tokviz.progress import Progress

_TITLES = {"id": "ID", "normalized": "Min–max", "characters_per_token": "Characters a token"}
_FORMATS = {"id": "%d", "indicator": "%.5f", "characters_per_token": "%.2f", "similarity": "%.3f"}


def note(text: str) -> None:
    st.html(f'<div class="tokviz-note">{html.escape(harmless(text))}</div>')


def notice(text: str) -> None:
    st.html(f'<div class="tokviz-notice" role="status">{html.escape(harmless(text))}</div>')


def forget_controls() -> None:
    st.session_state["controls"] = {}


def offer_control(option: str, action: str) -> None:
    """Say how this page sets one of the library's options, so that an error can recommend it."""
    st.session_state["controls"][option] = action


def worded(error: TokvizError) -> str:
    return error.worded(lambda remedy: st.session_state["controls"].get(remedy.option))


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show an expected failure as one calm line, and go on with the rest of the page."""
    try:
        yield
    except TokvizError as error:
        notice(worded(error))


def row() -> Any:
    return st.container(horizontal=True, vertical_alignment="center")


def fields() -> Any:
    """A row of widgets that have labels."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def choice(label: str, options: Sequence[str], **arguments: Any) -> Any:
    if "on_change" not in arguments:
        arguments |= {"default": options[0], **kept(label)}
    return st.segmented_control(
        label, options, required=True, label_visibility="collapsed", **arguments
    )


def kept(key: str) -> dict[str, Any]:
    """Widget arguments that keep its value across a change of page, a reload and a restart."""
    values = current().widgets
    if key in values and key not in st.session_state:
        st.session_state[key] = values[key]
    st.session_state.setdefault("kept keys", set()).add(key)
    return {"key": key, "persist_state": "session"}


def save_values() -> None:
    """Copy the kept widgets' values to the workspace, if JSON can hold them."""
    for key in st.session_state.get("kept keys", set()) & st.session_state.keys():
        value = st.session_state[key]
        items = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(item, str | int | float | None) for item in items):
            current().widgets[key] = value


@contextmanager
def progress(doing: str) -> Iterator["Progress"]:
    """A bar that appears only if there is progress to report."""
    place, drawn = st.empty(), 0.0

    def report(done: int, total: int | None) -> None:
        nonlocal drawn
        if time.monotonic() - drawn > 0.1:
            drawn = time.monotonic()
            amount = f"{done / limits.MEGABYTE:,.1f} MB"
            place.progress(min(done / total, 1.0) if total else 0.0, f"{doing}: {amount}")

    try:
        yield report
    finally:
        place.empty()


def encoding_picker(**arguments: Any) -> str | None:
    """None stands for UTF-8, or whatever a byte order mark says."""
    offer_control("encoding", "choose it in the Encoding box")
    encodings = ["cp1252", "cp1251", "shift_jis", "gb18030", "big5", "euc-kr"]
    encodings += ["utf-16le", "utf-16be", "utf-32", "utf-8"]
    return st.selectbox(
        "Encoding",
        encodings,
        None,
        placeholder="UTF-8",
        accept_new_options=True,
        width=150,
        **arguments,
    )


def table(data: "pd.DataFrame | Rows", *, titled: bool = True, **arguments: Any) -> Any:
    """`titled` turns the library's column names into headings."""
    import pandas as pd

    frame = pd.DataFrame(data)
    shown = {name: frame[name].map(visible) for name in ("text", "piece", "word") if name in frame}
    config, formats = st.column_config, {}
    for name in frame.columns:
        title = _TITLES.get(name, name.replace("_", " ").capitalize()) if titled else name
        if name == "normalized":
            formats[name] = config.ProgressColumn(title, format="percent", min_value=0, max_value=1)
        elif frame[name].dtype.kind in "if":
            formats[name] = config.NumberColumn(title, format=_FORMATS.get(name, "localized"))
        else:
            formats[name] = config.Column(title)
    return st.dataframe(
        frame.assign(**shown), hide_index=True, placeholder="–", column_config=formats, **arguments
    )


def download(label: str, file_name: str, make: Callable[[], str | bytes]) -> None:
    """A button whose file is made only when it is clicked.

    Streamlit's own would make it from the run before, when the click also commits a field.
    """
    if st.button(label, key=f"download {label} {file_name}"):
        with errors_shown():
            data = make()
            current().download = Upload(file_name, data.encode() if isinstance(data, str) else data)


def export(
    stem: str,
    rows: Callable[[], Rows],
    page: Callable[[], str] | None = None,
    label: str = "Export",
) -> None:
    with st.popover(label, key=f"export {stem}"):
        download("JSON", f"{stem}.json", lambda: to_json(rows()))
        # Without a byte order mark, Excel reads a CSV file in a legacy encoding.
        download("CSV", f"{stem}.csv", lambda: to_csv(rows()).encode("utf-8-sig"))
        if page:
            download("HTML", f"{stem}.html", page)
