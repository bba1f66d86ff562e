"""What the page's script and the server say to each other, beyond the view's own payloads.

The routes check each request against its type here.
"""

from typing import Annotated, Literal, NotRequired, TypedDict

from msgspec import Meta

from tokviz.app.state.choices import Lender, Mode, Picker
from tokviz.app.state.files import Purpose
from tokviz.app.state.visitors import Memory
from tokviz.app.state.workspace import DraftName, OnScreen, SubjectKind
from tokviz.view.payloads.shapes import Found, Head, Order

Index = Annotated[int, Meta(ge=0, lt=2**53)]


class Signed(TypedDict):
    key: str


class Link(TypedDict):
    page: str
    query: str
    mode: Mode | None


class Hello(TypedDict):
    # Absent if the tab is only following a link.
    greeting: NotRequired[str]
    memory: Memory | None
    link: Link | None
    # Drafts that the tab had no room to store whole.
    needs: list[DraftName]


class KeptDraft(TypedDict):
    text: str | None
    aside: list[str]


class Welcome(TypedDict):
    memory: Memory
    drafts: dict[DraftName, KeptDraft]
    needsRerun: bool


class KeepRequest(Signed, KeptDraft):
    """What the tab has no room for. The text is None unless the server lacks it."""

    draft: DraftName


class TakeBackRequest(Signed):
    lender: Lender


class TextChange(TypedDict):
    inserted: str
    # The version of the draft, and the start and end of the characters that go. Else all go.
    replacing: NotRequired[tuple[str, Index, Index]]


class Revision(Signed):
    revision: int


class BlocksRequest(Revision):
    indices: list[Index]
    order: Order | None


class ViewRequest(BlocksRequest):
    subject: SubjectKind
    drafts: list[DraftName]
    # A draft with no change here is one whose text the tab doesn't have.
    changes: dict[DraftName, TextChange]


class GivenText(TypedDict):
    draft: DraftName
    text: str
    # What it is, if it comes from another page. An example has no title.
    title: str


class ViewAnswer(TypedDict, total=False):
    versions: dict[DraftName, str]
    texts: list[GivenText]
    # The page has moved on, or a change didn't fit the server's copy.
    isStale: bool
    problem: str
    # The lists of IDs that could be read instead.
    fields: list[str]
    revision: int
    # Whether only the text has changed since the revision that the tab has.
    isEdit: bool
    head: Head
    found: Found
    special: str


class Position(Revision):
    position: Index


class Selection(Revision):
    start: Index
    end: Index


class SelectionReply(TypedDict):
    block: int
    # Each lane's count for the selected text, encoded on its own.
    counts: list[int]


class FixRequest(Revision):
    # Which finding, and its kind, in case the text has changed. None stands for all.
    index: Index | None
    kind: str


class FixReply(TypedDict):
    start: int
    end: int
    inserted: str


class ExportRequest(Signed):
    ticket: str
    screen: OnScreen


class SentFile(TypedDict):
    # With its folder, if the visitor chose one.
    path: str
    size: Index
    # How many of its first bytes follow.
    sent: Index


class UploadRequest(Signed):
    """The first line of an upload. The files' bytes follow, in order."""

    destination: Purpose | Picker
    # The names in the picker.
    listed: list[str]
    files: list[SentFile]


class UploadAnswer(TypedDict):
    # How many bytes of each file to send next. Empty once the upload has been taken.
    wanted: list[int]


class EditorSettings(TypedDict):
    draft: DraftName
    placeholder: str
    samples: dict[str, str]


class LiveSettings(TypedDict):
    kind: Literal["live"]
    subject: SubjectKind
    editors: list[EditorSettings]
    longestText: int
    # The view asks again whenever this changes.
    depends: str


class GreetingSettings(TypedDict):
    kind: Literal["greeting"]
    token: str


class TabSettings(TypedDict):
    kind: Literal["tab"]
    memory: Memory
    # The names of the files to fetch and save, by ticket.
    exports: dict[str, str]


class UploaderSettings(TypedDict):
    kind: Literal["uploader"]
    label: str
    destination: Purpose | Picker
    listed: list[str]
    takesSeveral: bool
