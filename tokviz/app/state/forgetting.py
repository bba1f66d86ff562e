"""Forget visitors who have left, and give back the memory."""

import asyncio
import ctypes
import gc
import os
import platform
import sys
import time

import streamlit as st
from streamlit.runtime import Runtime

from tokviz import limits
from tokviz.app.state import cache
from tokviz.app.state.visitors import GREETINGS
from tokviz.app.state.workspace import WORKSPACES, Workspace

# Under Streamlit's own two minutes, after which it drops a session but keeps its uploads.
_SWEEP_SECONDS = 20
# Making room holds up every visitor, and would free little more so soon.
_ROOM_SECONDS = 2
# Freeing memory holds up every key for 0.2 s, so with many visitors it is done less often.
_CROWD, _CROWDED_SECONDS = 20, 120
_made_room_at = 0.0


def kept_minutes() -> float:
    return float(os.environ.get("TOKVIZ_KEEP_MINUTES") or limits.KEPT_MINUTES)


def _absent() -> list[Workspace]:
    """Those who left first come first."""
    absent = (workspace for workspace in list(WORKSPACES.values()) if not workspace.sessions)
    return sorted(absent, key=lambda workspace: workspace.last_seen)


def _forget(workspace: Workspace) -> None:
    WORKSPACES.pop(workspace.key, None)
    if workspace.training:
        workspace.training.stop()


def _close(session: str) -> None:
    runtime = Runtime.instance()
    runtime.close_session(session)
    runtime.uploaded_file_mgr.remove_session_files(session)


def _close_ended_sessions() -> bool:
    is_active, now = Runtime.instance().is_active_session, time.monotonic()
    ended = {g.session for g in list(GREETINGS.values()) if not is_active(g.session)}
    for workspace in list(WORKSPACES.values()):
        gone = {session for session in list(workspace.sessions) if not is_active(session)}
        ended |= gone
        if workspace.sessions:
            workspace.last_seen = now
        else:
            workspace.shown = None
        workspace.sessions -= gone
    for greeting in [g for g in list(GREETINGS.values()) if g.session in ended]:
        del GREETINGS[greeting.token]
    for session in ended:
        _close(session)
    return bool(ended)


def _forget_expired() -> bool:
    absent, oldest = _absent(), time.monotonic() - 60 * kept_minutes()
    too_many = len(absent) - limits.STRANGERS if limits.serves_strangers else 0
    expired = [each for at, each in enumerate(absent) if at < too_many or each.last_seen < oldest]
    for workspace in expired:
        _forget(workspace)
    if expired and not WORKSPACES:
        forget_words()
    return bool(expired)


def _forget_shared_results() -> None:
    """They hold their tokenizers. So may any bounded cache, which may also hold visitors' words."""
    cache.SHARED.clear()
    ours = [module for name, module in list(sys.modules.items()) if name.startswith("tokviz.")]
    for value in [value for module in ours for value in list(vars(module).values())]:
        if hasattr(type(value), "cache_clear") and value.cache_parameters()["maxsize"]:
            value.cache_clear()


def forget_words() -> None:
    """An engine keeps words that it has met, so the engines go too."""
    from tokviz.loading import kept

    _forget_shared_results()
    st.cache_resource.clear()
    kept.forget_all()


def make_room() -> None:
    """Drop what nobody who is here would miss, except in time."""
    from tokviz.loading import kept

    global _made_room_at
    if time.monotonic() - _made_room_at < _ROOM_SECONDS:
        return
    for workspace in _absent():
        _forget(workspace)
    _forget_shared_results()
    kept.release_unused()
    _free_memory()
    _made_room_at = time.monotonic()


def _free_memory() -> None:
    gc.collect()  # Tokenizers and sessions are in cycles, and nothing else runs this.
    if "pyarrow" in sys.modules:
        import pyarrow  # This waits for a thread that is still importing it.

        pyarrow.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":  # It keeps what threads have freed until it is asked.
        ctypes.CDLL(None).malloc_trim(0)


async def forget_those_who_left() -> None:
    has_garbage, freed_at = False, time.monotonic()
    while True:
        await asyncio.sleep(min(_SWEEP_SECONDS, 15 * kept_minutes()))
        has_garbage |= any([_close_ended_sessions(), _forget_expired()])
        is_crowded = len(WORKSPACES) > _CROWD and time.monotonic() - freed_at < _CROWDED_SECONDS
        if has_garbage and not is_crowded:
            await asyncio.sleep(0.5)  # A closed session's script may still be stopping.
            _free_memory()
            has_garbage, freed_at = False, time.monotonic()
