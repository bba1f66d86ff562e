"""Upload files, and choose how each is read, beside its preview."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import streamlit as st

from tokviz.app.components import inputs, widgets
from tokviz.app.components.mounting import mount
from tokviz.app.server.messages import UploaderSettings
from tokviz.app.state.choices import Picker
from tokviz.app.state.files import USUAL_ENCODING, ChosenFile, Documents, FileSet, Purpose, Upload
from tokviz.app.state.session import current
from tokviz.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.readers.previews import Preview

_ENCODINGS = (
    *(USUAL_ENCODING, "cp1252", "cp1251", "shift_jis", "gb18030", "big5", "euc-kr"),
    *("utf-16le", "utf-16be", "utf-32"),
)
_EVERY_SHEET = "Every sheet with the column"
_FILES_NAMED, _FILES_A_PAGE = 4, 10


def uploader(label: str, destination: Purpose | Picker, listed: Sequence[str] = ()) -> None:
    """Streamlit's own would send all of a model's weights, and hides why it refuses a file."""
    settings = UploaderSettings(
        kind="uploader",
        label=label,
        destination=destination,
        listed=list(listed),
        takesSeveral=destination != "text",
    )
    mount(settings, f"uploader {destination}")


def _encoding(upload: Upload) -> None:
    inputs.select("Encoding", upload.encoding, _ENCODINGS, accept_new_options=True, width=150)


def text_file() -> ChosenFile | None:
    """The one file of Inspect and Compare."""
    files = current().files["text"]
    uploader("A text file", "text")
    for name, upload in list(files.files.items()):
        with widgets.fields():
            _encoding(upload)
            inputs.button("Forget", files.forget)
            widgets.note(f"Showing {name}.")
        return upload.chosen(name)
    return None


def _preview(file: ChosenFile, purpose: Purpose, alone: bool) -> "Preview":
    from tokviz.readers import previews
    from tokviz.readers.storage import StoredFile
    from tokviz.readers.tables.formats import FileOptions

    if purpose == "log":  # It has no columns to choose from, and can hold keys.
        return previews.Preview()
    # In a folder, a JSON file with no text column counts as it is written.
    stored = StoredFile(file.name, file.data, "/" in file.name and file.name.endswith(".json"))
    reading = FileOptions((), file.encoding, file.sheet)
    if purpose == "translations":
        return previews.preview_of_translations(stored, reading, alone)
    return previews.preview(stored, reading)


def preview(purpose: Purpose, file: ChosenFile) -> "Preview":
    alone = len(current().files[purpose].files) == 1
    return current().cache.get(_preview, replace(file, columns=()), purpose, alone)


def holds_conversations(purpose: Purpose) -> bool:
    """Judged by the first page of files."""
    documents = current().files[purpose].documents()
    previews = ((file, preview(purpose, file)) for file in (documents.files if documents else ()))
    listed = islice(previews, _FILES_A_PAGE)
    return any({*(file.columns or found.usual)} in found.chat_columns for file, found in listed)


def _use_everywhere(purpose: Purpose, columns: tuple[str, ...]) -> None:
    for name, upload in list(current().files[purpose].files.items()):
        if {*columns} <= {*preview(purpose, upload.chosen(name)).columns}:
            upload.columns.set(list(columns))


def _columns(upload: Upload, found: "Preview", label: str) -> None:
    choice, usual = upload.columns, list(found.usual)
    shown = usual if choice.value is None else choice.value
    options = list(dict.fromkeys([*found.columns, *shown]))
    look: dict[str, Any] = {"placeholder": "Choose, or type a name", "select_all": False}
    draw = partial(
        st.multiselect, label, options, shown, accept_new_options=True, width=280, **look
    )
    # Left as it was, a choice still gets the notes that explain it.
    inputs.bind(choice, shown, draw, lambda held: None if held == usual else held)


def _file(files: FileSet, purpose: Purpose, file: ChosenFile, found: "Preview") -> None:
    from tokviz.readers.previews import has_encoding
    from tokviz.readers.storage import StoredFile

    if (upload := files.files.get(file.name)) is None:
        return
    with widgets.row():  # The button is first, since a table's tools cover the right.
        inputs.button("Remove", partial(files.remove, file.name), file.name, type="tertiary")
        widgets.note(file.name)
    with widgets.fields():
        if has_encoding(StoredFile(file.name, file.data)):
            _encoding(upload)
        if len(found.sheets) > 1:
            sheets = [_EVERY_SHEET, *found.sheets]
            shown = file.sheet or _EVERY_SHEET
            draw = partial(st.selectbox, "Sheet", sheets, sheets.index(shown), width=240)
            inputs.bind(upload.sheet, shown, draw, lambda held: held if held != sheets[0] else None)
        if found.columns or file.columns:
            is_languages = purpose == "translations"
            _columns(
                upload, found, "Columns of languages" if is_languages else "Column with the text"
            )
            if file.columns and len(files.files) > 1:
                read_all = partial(_use_everywhere, purpose, file.columns)
                inputs.button("Use in every file that has it", read_all, file.name, type="tertiary")
    if found.problem and not (file.columns and found.columns):
        widgets.notice(widgets.worded(found.problem))
    if found.rows:
        alt = "The file's first rows"
        widgets.table(list(found.rows), alt, titled=False, height="content", row_height=26)
    elif found.opening:
        widgets.note(f"“{' '.join(found.opening.split())}”")


def _described(file: ChosenFile) -> str:
    settings = [file.encoding, file.sheet and f"sheet {file.sheet}", ", ".join(file.columns)]
    return f"{file.name} ({'; '.join(filter(None, settings))})" if any(settings) else file.name


def _ask_about_namesakes(files: FileSet) -> None:
    answers: dict[str, Callable[[], object]] = {
        "Replace": files.replace_with_namesakes,
        "Keep both": files.keep_namesakes_too,
        "Keep the old": files.namesakes.clear,
    }
    question = f"Already here, with other content: {', '.join(files.namesakes)}."
    widgets.question(f"{question} Until you choose, the old is read.", answers)


def documents(label: str, purpose: Purpose) -> Documents | None:
    """An uploader, and the files that it has taken."""
    files = current().files[purpose]
    uploader(label, purpose)
    widgets.offer_control("encoding", "choose it in that file's Encoding box")
    widgets.offer_control("column", "choose it beside the file's first rows")
    widgets.offer_control("skip_bad_rows", "turn on Skip bad rows")
    # One container whatever happens, so that what follows keeps its place and its state.
    with st.container(key=f"loading files {purpose}"):
        if (chosen := files.documents()) is None:
            return None
        if files.namesakes:
            _ask_about_namesakes(files)
        count = len(chosen.files)
        with widgets.row():
            more = f" and {count - _FILES_NAMED:,} more" if count > _FILES_NAMED else ""
            widgets.note(
                f"Uploaded: {', '.join(map(_described, chosen.files[:_FILES_NAMED]))}{more}."
            )
            inputs.button("Forget", files.forget)
            if purpose != "log":  # Its bad lines are always named and left out.
                inputs.toggle("Skip bad rows", files.skip_bad_rows)
        rows = inputs.page_slice(files.page, count, _FILES_A_PAGE)
        listed = {file: preview(purpose, file) for file in chosen.files[rows]}
        files.has_opened |= any(
            found.problem or (found.columns and not found.usual) or len(found.sheets) > 1
            for found in listed.values()
        )
        with st.expander("Files, and how each is read", expanded=files.has_opened):
            inputs.page_of(files.page, count, _FILES_A_PAGE)
            for file, found in listed.items():
                with st.container(border=True, gap="xsmall"):
                    _file(files, purpose, file, found)
        for name, upload in list(files.files.items()):
            if upload.columns.value == []:
                raise TokvizError(f"Choose a column of {name}.")
    return chosen
