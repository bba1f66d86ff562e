"""What one visitor is working on. It lives in their session, and nowhere else."""

import secrets
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

import streamlit as st

from tokviz import limits
from tokviz.app.state.samples import SAMPLES
from tokviz.sources.catalog import DEFAULT

if TYPE_CHECKING:
    from streamlit.runtime.uploaded_file_manager import UploadedFile

    from tokviz.columns import Ints
    from tokviz.core.scores import Scores
    from tokviz.core.tokenizer import Tokenizer
    from tokviz.view.document import Blocks


Value = TypeVar("Value")


@dataclass(eq=False)
class Workspace:
    # The editor's requests carry this, and nobody else can guess it.
    key: str = field(default_factory=secrets.token_urlsafe)
    mode: str = "Text"
    # One text for each mode, so that switching loses none.
    texts: dict[str, str] = field(default_factory=lambda: {"Text": SAMPLES["Prose"], "File": ""})
    # What the File mode shows: an upload, or else a text from another page, by its name.
    upload: "UploadedFile | None" = None
    file_name: str = ""
    file_encoding: str = "utf-8"

    # None until the visitor chooses. Each page then opens on a tokenizer that suits it.
    chosen: str | None = None
    compared: list[str] = field(default_factory=lambda: [DEFAULT, "o200k_base", "gpt2", "t5"])
    rival: str | None = None
    add_special: bool = False
    parse_special: bool = False
    budget: int | None = None
    use_measured: bool = False

    # Uploaded and trained tokenizers, by name.
    own: dict[str, "Tokenizer"] = field(default_factory=dict)
    # Which of those were trained here and never downloaded.
    unsaved: set[str] = field(default_factory=set)
    shelves: dict[str, dict[Any, Any]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    has_followed_link: bool = False
    # Names from a link that would need a download from outside the catalog.
    awaiting_consent: list[str] = field(default_factory=list)
    measured: dict["Tokenizer", "Scores"] = field(default_factory=dict)
    # By the hash of the tokenizer's file.
    glitches: dict[str, "Ints"] = field(default_factory=dict)

    # What the live view shows.
    lanes: list["Tokenizer"] = field(default_factory=list)
    comparing: bool = False
    has_problem: bool = False
    shown: tuple[int, "Blocks | None"] = (0, None)

    @property
    def switches(self) -> dict[str, bool]:
        return {"add_special": self.add_special, "parse_special": self.parse_special}

    @property
    def set_up(self) -> str:
        """Changes whenever the same text would be drawn differently."""
        lanes = [lane.name + lane.origin.sha256 for lane in self.lanes]
        return repr((lanes, self.switches, self.budget, self.use_measured))

    @property
    def text(self) -> str:
        """The text for pages that don't take IDs."""
        return self.texts["File" if self.mode == "File" else "Text"]


def remember(kept: dict[Any, Any], key: Any, value: Any) -> None:
    """Add to one of a workspace's collections, forgetting the oldest once it is full."""
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > limits.KEPT_PER_VISITOR:
        del kept[next(iter(kept))]


def remembered(shelf: str, key: Hashable, make: Callable[[], Value]) -> Value:
    """A result kept in this visitor's session. Streamlit's caches are shared among visitors."""
    kept = st.session_state.setdefault(f"remembered {shelf}", {})
    if key not in kept:
        remember(kept, key, make())
    return kept[key]


_by_key: WeakValueDictionary[str, Workspace] = WeakValueDictionary()


def current() -> Workspace:
    if "workspace" not in st.session_state:
        workspace = st.session_state.workspace = Workspace()
        _by_key[workspace.key] = workspace
    return st.session_state.workspace


def shelf(name: str) -> dict[Any, Any]:
    """A place for a page's own things, which outlives a reload."""
    return current().shelves.setdefault(name, {})


def find(key: str) -> Workspace | None:
    return _by_key.get(key)


def bound(attribute: str, key: str = "", default: Any = None) -> dict[str, Any]:
    """Widget arguments that keep its value in the workspace, where it survives a change of page."""
    workspace, key = current(), key or attribute
    value = getattr(workspace, attribute)
    st.session_state[key] = default if value is None else value
    return {"key": key, "on_change": lambda: setattr(workspace, attribute, st.session_state[key])}
