"""Start an app and a browser. The browser tests use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

ROOT = Path(__file__).parent.parent
STREAMLIT_RUN = (
    sys.executable,
    "-m",
    "streamlit",
    "run",
    "--server.headless=true",
    "--logger.level=error",
)


class App(NamedTuple):
    url: str
    pid: int


@contextmanager
def running(
    command: Sequence[str | Path] = (*STREAMLIT_RUN, "app.py"),
    port_option: str = "--server.port",
    folder: Path = ROOT,
    environment: Mapping[str, str] | None = None,
    port: int = 0,
) -> Iterator[App]:
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        [*command, f"{port_option}={port}"],
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdout=subprocess.DEVNULL,
    ) as process:
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise RuntimeError("The app stopped while starting.")
                time.sleep(0.01)
            yield App(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def chromium(preferred: Sequence[str] = (), flags: Sequence[str] = ()) -> Iterator[Browser | None]:
    """The Chromium on PATH, or else Playwright's own, or else None."""
    with sync_playwright() as playwright:
        names = (*preferred, "chromium", "chromium-browser", playwright.chromium.executable_path)
        path = next(filter(None, map(shutil.which, names)), None)
        yield playwright.chromium.launch(executable_path=path, args=flags) if path else None
