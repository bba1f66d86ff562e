"""What the page's script and the server say to each other, beyond the view's own payloads."""

from typing import Literal, NotRequired, TypedDict

from tokviz.app.state.visitors import Memory
from tokviz.view.payloads.shapes import Found, Head, Order


class Link(TypedDict):
    page: str
    query: str
    mode: str | None


class Hello(TypedDict):
    # Absent if the tab is only following a link.
    greeting: NotRequired[str]
    memory: Memory | None
    link: Link | None


class Welcome(TypedDict):
    memory: Memory
    needsRerun: bool


class Change(TypedDict):
    """Characters start:end of the draft's `version` become `inserted`. Without one, all do."""

    inserted: str
    version: NotRequired[str]
    start: NotRequired[int]
    end: NotRequired[int]


class BlocksRequest(TypedDict):
    revision: int
    indices: list[int]
    order: Order | None


class ViewRequest(BlocksRequest):
    subject: str
    drafts: list[str]
    changes: dict[str, Change]
    # Drafts whose text the tab doesn't have.
    needs: list[str]


class GivenText(TypedDict):
    draft: str
    text: str
    # "kept" is the visitor's own, and "offer" comes from another page.
    source: Literal["kept", "example", "offer"]
    title: str


class ViewAnswer(TypedDict, total=False):
    versions: dict[str, str]
    texts: list[GivenText]
    # The page has moved on, or a change didn't fit the server's copy.
    isStale: bool
    problem: str
    fields: list[str]
    revision: int
    # Whether only the text has changed since the revision that the tab has.
    isEdit: bool
    head: Head
    found: Found
    special: str


class Selection(TypedDict):
    revision: int
    start: int
    end: int


class Located(TypedDict):
    block: int
    # Each lane's count for the selected text, encoded on its own.
    counts: list[int]


class EditorSettings(TypedDict):
    draft: str
    placeholder: str
    samples: dict[str, str]


class LiveSettings(TypedDict):
    kind: Literal["live"]
    subject: str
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
    # The name of a file to fetch and save, and what tells one such request from the next.
    download: list[str] | None
