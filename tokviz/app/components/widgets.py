"""Small pieces that every page uses.

Streamlit reads most labels and messages as Markdown. So anything that can hold a user's text, a
file name or a vocabulary entry goes through `note`, `notice` or `table`, which don't.
"""

import html
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import streamlit as st

from tokviz import errors, limits
from tokviz.app.components import inputs
from tokviz.app.state import workload
from tokviz.app.state.session import current, session
from tokviz.app.state.workspace import Export, OnScreen
from tokviz.errors import TokvizError
from tokviz.progress import Progress
from tokviz.result import ResultRows
from tokviz.view.exports import to_csv, to_json
from tokviz.view.labels import harmless, visible

if TYPE_CHECKING:
    import pandas as pd

Value = TypeVar("Value")

_TITLES = {"id": "ID", "normalized": "Min–max", "characters_per_token": "Characters a token"}
_FORMATS = {"id": "%d", "indicator": "%.5f", "characters_per_token": "%.2f", "similarity": "%.3f"}


def note(text: str) -> None:
    st.html(f'<div class="tokviz-note">{html.escape(harmless(text))}</div>')


def notice(text: str) -> None:
    session().notices.add(text)
    st.html(f'<div class="tokviz-notice" role="status">{html.escape(harmless(text))}</div>')


def question(text: str, answers: Mapping[str, Callable[[], object]], key: str = "") -> None:
    """A notice with a button for each answer."""
    with row():
        notice(text)
        for label, act in answers.items():
            inputs.button(label, act, key, type="tertiary")


def offer_control(option: str, action: str) -> None:
    """Say how this page sets one of the library's options, so that an error can recommend it."""
    session().controls[option] = action


def worded(message: str | TokvizError) -> str:
    return errors.worded(message, lambda remedy: session().controls.get(remedy.option))


@contextmanager
def errors_shown() -> Iterator[None]:
    """Show an expected failure as one calm line, and go on with the rest of the page."""
    try:
        yield
    except TokvizError as error:
        if worded(error) not in session().notices:
            notice(worded(error))


def refusal(error: workload.BusyError, key: str = "busy") -> None:
    question(str(error), {"Try again": lambda: None}, key)


@contextmanager
def refusals_shown() -> Iterator[None]:
    try:
        yield
    except workload.BusyError as error:
        refusal(error)


@contextmanager
def retry_offered() -> Iterator[None]:
    """For a download: its failure is shown with a button that runs the page again."""
    try:
        yield
    except TokvizError as error:
        question(worded(error), {"Try again": lambda: None}, "download")
        raise


def attempt(step: Callable[[], Value]) -> tuple[Value | None, str]:
    """The step's result, or else its problem, for a page that has more to draw before that."""
    try:
        return step(), ""
    except TokvizError as error:
        return None, error.problem


def row() -> Any:
    return st.container(horizontal=True, vertical_alignment="center")


def fields() -> Any:
    """A row of widgets that have labels."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def menu(label: str, changed: int = 0) -> Any:
    """Its label counts the settings in it that aren't the usual ones, since they are unseen."""
    return st.popover(f"{label} ({changed} on)" if changed else label, key=f"menu {label}")


@contextmanager
def progress(doing: str) -> Iterator[Progress]:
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


def table(
    data: "pd.DataFrame | ResultRows", alt: str, *, titled: bool = True, **arguments: Any
) -> Any:
    """`alt` names it for a screen reader. `titled` makes headings of the library's column names."""
    import pandas as pd

    frame = pd.DataFrame(data)
    shown = {name: frame[name].map(visible) for name in ("text", "piece", "word") if name in frame}
    config, formats = st.column_config, {}
    for name in frame.columns:
        title = _TITLES.get(name, name.replace("_", " ").capitalize()) if titled else name
        if name in ("normalized", "share") and frame[name].dtype.kind != "O":
            formats[name] = config.ProgressColumn(title, format="percent", min_value=0, max_value=1)
        elif frame[name].dtype.kind in "if":
            formats[name] = config.NumberColumn(title, format=_FORMATS.get(name, "localized"))
        else:
            formats[name] = config.Column(title)
    return st.dataframe(
        frame.assign(**shown),
        hide_index=True,
        placeholder="–",
        column_config=formats,
        alt=alt,
        **arguments,
    )


def download(label: str, file_name: str, make: Callable[[], str | bytes]) -> None:
    """A button whose file is made when the tab fetches it, so `make` must not call Streamlit.

    Streamlit's own would make it from the run before, when the click also commits a field.
    """
    download_view(label, file_name, lambda _: make())


def download_view(label: str, file_name: str, make: Callable[[OnScreen], str | bytes]) -> None:
    """The same, for a file that depends on how the tab draws its live view."""
    if inputs.button(label, key=file_name):
        current().exports[secrets.token_hex(6)] = Export(file_name, make)


def export(
    stem: str,
    rows: Callable[[], ResultRows],
    page: Callable[[], str] | None = None,
    label: str = "Export",
    whole: Callable[[], Any] | None = None,
) -> Any:
    """Returns the menu. `whole` is for a JSON file that holds more than the rows."""
    menu = st.popover(label, key=f"export {stem}")
    with menu, row():
        download("JSON", f"{stem}.json", lambda: to_json((whole or rows)()))
        # Without a byte order mark, Excel reads a CSV file in a legacy encoding.
        download("CSV", f"{stem}.csv", lambda: to_csv(rows()).encode("utf-8-sig"))
        if page:
            download("HTML", f"{stem}.html", page)
    return menu
