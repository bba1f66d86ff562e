"""What the server holds for one browser tab."""

import secrets
import time
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import streamlit as st

from tokviz import limits
from tokviz.app.state.choices import Choices

if TYPE_CHECKING:
    from tokviz.columns import Ints
    from tokviz.core.scores import Scores
    from tokviz.core.tokenizer import Tokenizer
    from tokviz.view.payloads.blocks import Blocks

Value = TypeVar("Value")


class Draft(NamedTuple):
    """The server's copy of a text that the tab edits."""

    text: str
    # An edit names the version that it applies to.
    version: str


class Offer(NamedTuple):
    """A text from another page. The tab opens it, and sets the visitor's own aside."""

    draft: str
    title: str
    text: str


class Upload(NamedTuple):
    name: str
    data: bytes


class Subject(NamedTuple):
    """What the live view is to draw."""

    # "tokens", "lanes", "request", "models" or "prefix".
    kind: str
    # Empty for a request that goes to the model that it names.
    tokenizers: "tuple[Tokenizer, ...]"
    # The names of the drafts that it reads. None for a file.
    drafts: tuple[str, ...]


class Shown(NamedTuple):
    revision: int
    set_up: Hashable
    blocks: "Blocks"
    # The IDs whose entries the view already has, for each lane.
    sent: list[set[int]]
    seconds: float


@dataclass(eq=False)
class Workspace(Choices):
    # The tab's requests carry this, and nobody else can guess it.
    key: str = field(default_factory=secrets.token_urlsafe)
    sessions: set[str] = field(default_factory=set)
    last_seen: float = field(default_factory=time.monotonic)

    drafts: dict[str, Draft] = field(default_factory=dict)
    offer: Offer | None = None
    upload: Upload | None = None
    # Uploaded and trained tokenizers, by name.
    own: dict[str, "Tokenizer"] = field(default_factory=dict)
    # Which of those were trained here and never downloaded.
    unsaved: set[str] = field(default_factory=set)
    shelves: dict[str, dict[Any, Any]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    measured: dict["Tokenizer", "Scores"] = field(default_factory=dict)
    # By the hash of the tokenizer's file.
    glitches: dict[str, "Ints"] = field(default_factory=dict)
    # What the page has yet to tell the visitor is gone.
    losses: list[str] = field(default_factory=list)
    # A file for the tab to fetch and save.
    download: Upload | None = None

    subject: Subject | None = None
    shown: Shown | None = None

    @property
    def file_names(self) -> list[str]:
        names = [name for files in self.shelves.get("uploads", {}).values() for name in files]
        return [self.upload.name, *names] if self.upload else names

    def duplicate(self) -> Self:
        """The same work under another key, for a copy of the tab."""
        twin = copy(self)
        vars(twin).update(
            {n: copy(v) for n, v in vars(self).items() if type(v) in (list, set, dict)}
        )
        twin.shelves = {name: dict(kept) for name, kept in self.shelves.items()}
        twin.key, twin.sessions, twin.shown = secrets.token_urlsafe(), set(), None
        return twin


# By key. A session holds only the key, so that removing a workspace from here frees it.
WORKSPACES: dict[str, Workspace] = {}


def current() -> Workspace:
    return WORKSPACES[st.session_state["workspace"]]


def shelf(name: str) -> dict[Any, Any]:
    """A place for a page's own things, which outlives a reload."""
    return current().shelves.setdefault(name, {})


def remember(kept: dict[Any, Any], key: Any, value: Any) -> None:
    """Add to one of a workspace's collections, forgetting the oldest once it is full."""
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > limits.KEPT_PER_VISITOR:
        del kept[next(iter(kept))]


def remembered(name: str, key: Hashable, make: Callable[[], Value]) -> Value:
    """A result kept for this visitor. Streamlit's caches are shared among visitors."""
    kept = shelf(f"remembered {name}")
    if key not in kept:
        remember(kept, key, make())
    return kept[key]


def bound(attribute: str, key: str = "", default: Any = None) -> dict[str, Any]:
    """Widget arguments that keep its value in one of the workspace's choices."""
    key, value = key or attribute, getattr(current(), attribute)
    st.session_state[key] = default if value is None else value
    return {"key": key, "on_change": lambda: setattr(current(), attribute, st.session_state[key])}
