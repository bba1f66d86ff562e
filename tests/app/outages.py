"""An app that a test can restart, behind a network that it can cut."""

import socket
import sys
import threading
from contextlib import ExitStack, contextmanager, suppress

from playwright.sync_api import expect

from benchmarks import harness
from tests.app.steps import settle

# The server ends a session 20 seconds after its tab has gone. Here any cut is that long.
_IMPATIENT_SERVER = """
from tokviz.app.state import forgetting
from tokviz.cli import main
forgetting._SWEEP_SECONDS = 0.1
main()
"""


class Site:
    def __init__(self):
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._is_cut, self._server = set(), False, ExitStack()
        self._start()
        threading.Thread(target=self._accept, daemon=True).start()

    def _start(self):
        command = [sys.executable, "-c", _IMPATIENT_SERVER, "serve", "--no-browser"]
        app = self._server.enter_context(harness.running(command, "--port"))
        self._port = int(app.url.rpartition(":")[2])

    def _accept(self):
        with suppress(OSError):
            while True:
                outer, _ = self._listener.accept()
                inner = socket.socket()
                if self._is_cut or inner.connect_ex(("127.0.0.1", self._port)):
                    outer.close()
                    inner.close()
                    continue
                self._sockets |= {outer, inner}
                for pair in ((outer, inner), (inner, outer)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._forward, args=pair, daemon=True).start()

    def _forward(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        self._sockets.discard(source)
        source.close()

    @contextmanager
    def away(self, page, restart):
        """The server can't be reached within this. Afterwards the page must rejoin by itself."""
        self._is_cut = True
        for open_socket in list(self._sockets):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)
        app = page.get_by_test_id("stApp")
        try:
            expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
            # The visitor acts first: while a server starts, Streamlit's dialog may cover the page.
            yield
            if restart:
                self._server.close()
                self._start()
        finally:
            self._is_cut = False
        settle(page)

    def close(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._server.close()
