"""A stand-in for the Hub on loopback, which can be told to misbehave."""

import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.requests, self.bytes_sent, self.fault = {}, [], 0, None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((name, self.headers.get("Authorization")))
        if isinstance(hub.fault, tuple):
            return self._send(hub.fault[0], b"", {"X-Error-Code": hub.fault[1]})
        if hub.fault == "error page":
            return self._send(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
        if name not in hub.files:
            return self._send(404, b"", {"X-Error-Code": "EntryNotFound"})
        data = hub.files[name]
        if hub.fault == "wrong bytes":
            data = data[:-1] + b"?"
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if wanted and hub.fault != "no ranges":
            return self._send(206, data[int(wanted[1]) : int(wanted[2]) + 1], {})
        return self._send(200, data, {})

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.server.bytes_sent += len(body)
        fault, half = self.server.fault, len(body) // 2
        self.wfile.write(body[:half])
        if fault == "cut" and len(body) > 1000:
            return
        if fault == "trickle":
            for index in range(half, len(body)):
                self.wfile.write(body[index : index + 1])
                time.sleep(0.05)
        time.sleep({"stall": 2, "slow": 0.5}.get(fault, 0))
        self.wfile.write(body[half:])
