"""What every request passes through."""

from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from tokviz import limits

STRANGER_MESSAGE_MEGABYTES = 4
# A visitor has two. The rest let those who come to a full server be told so.
_SOCKETS_A_VISITOR = 3


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._sockets = 0

    def _refusal(self, scope: Scope, host: str) -> str:
        # Streamlit checks `server.allowedHosts` for its own websocket alone.
        if not is_host_allowed(host):
            return "This host is not in server.allowedHosts."
        # No page has Streamlit's uploader, whose route would take any number of files.
        if "/_stcore/upload_file/" in scope["path"]:
            return "Uploads have a route of their own."
        is_full = self._sockets >= _SOCKETS_A_VISITOR * limits.STRANGERS
        return "Full" if is_full and limits.serves_strangers and scope["type"] != "http" else ""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, is_socket = self._app, scope["type"] == "websocket"
        if is_socket or scope["type"] == "http":
            headers = MutableHeaders(scope=scope)
            host = headers.get("host", "")
            if refusal := self._refusal(scope, host):
                app = WebSocketClose(1008) if is_socket else PlainTextResponse(refusal, 403)
            # Within one machine, compressing takes longer than sending.
            if host.partition(":")[0] in ("localhost", "127.0.0.1"):
                del headers["accept-encoding"]
        self._sockets += is_socket
        try:
            await app(scope, receive, send)
        finally:
            self._sockets -= is_socket
