"""Join each Streamlit session to its tab's workspace.

A reload or a dropped connection starts a new session, which knows nothing of the tab. So the
session shows a greeting, and the tab answers it with its key and its copy of the choices.
"""

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

from streamlit.runtime import Runtime

from tokviz import limits
from tokviz.app.state import saved_choices
from tokviz.app.state.choices import Choices
from tokviz.app.state.workload import BusyError
from tokviz.app.state.workspace import WORKSPACES, Workspace


class Memory(TypedDict):
    """What a tab keeps of its workspace."""

    # Absent in format 1.
    format: NotRequired[int]
    key: str
    choices: dict[str, Any]
    # The names of what only the server has.
    tokenizers: list[str]
    files: list[str]
    lostTokenizers: NotRequired[list[str]]
    hasUnsaved: bool


@dataclass
class Greeting:
    session: str
    token: str = field(default_factory=secrets.token_urlsafe)
    answered: threading.Event = field(default_factory=threading.Event)
    workspace_key: str = ""
    # Whether the page has stopped waiting, and must be run again once it is answered.
    is_late: bool = False


GREETINGS: dict[str, Greeting] = {}


def memory_of(workspace: Workspace) -> Memory:
    own, training = dict(workspace.tokenizers.own), workspace.training
    is_training = training is not None and not training.future.done()
    return {
        "format": saved_choices.FORMAT,
        "key": workspace.key,
        "choices": saved_choices.saved(workspace.choices),
        "tokenizers": list(own),
        "files": workspace.file_names,
        "lostTokenizers": workspace.tokenizers.lost,
        "hasUnsaved": is_training or not all(kept.is_saved for kept in own.values()),
    }


def _rebuilt(memory: Memory) -> Workspace:
    workspace = Workspace(saved_choices.restored(memory["choices"], memory.get("format", 1)))
    workspace.losses = [*memory["tokenizers"], *memory["files"]]
    workspace.tokenizers.lost = [*memory.get("lostTokenizers", ()), *memory["tokenizers"]]
    return workspace


def check_room() -> None:
    """A tab that reloads has left a place, so this needn't know whose session it is."""
    if not limits.serves_strangers:
        return
    is_active = Runtime.instance().is_active_session
    present = sum(any(map(is_active, list(w.sessions))) for w in list(WORKSPACES.values()))
    if present >= limits.STRANGERS:
        raise BusyError(f"This server is full, at {limits.STRANGERS} visitors. Try again later.")


def admit(greeting: Greeting, memory: Memory | None) -> Workspace:
    """The tab's workspace: the one that it had, or else a new one with its choices."""
    # A tab that answers twice must get the one workspace that its session has.
    if admitted := WORKSPACES.get(greeting.workspace_key):
        return admitted
    check_room()
    workspace = WORKSPACES.get(memory["key"]) if memory else None
    if workspace is None:
        workspace = _rebuilt(memory) if memory else Workspace(Choices())
    elif any(map(Runtime.instance().is_active_session, workspace.sessions - {greeting.session})):
        workspace = workspace.duplicate()
    workspace.sessions.add(greeting.session)
    workspace.last_seen = time.monotonic()
    WORKSPACES[workspace.key] = workspace
    greeting.workspace_key = workspace.key
    return workspace
