"""What every HTTP request passes through."""

from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            headers = MutableHeaders(scope=scope)
            host = headers.get("host", "")
            # Streamlit checks `server.allowedHosts` for its websocket alone.
            if not is_host_allowed(host):
                app = PlainTextResponse("This host is not in server.allowedHosts.", 403)
            # Within one machine, compressing takes longer than sending.
            if host.partition(":")[0] in ("localhost", "127.0.0.1"):
                del headers["accept-encoding"]
        await app(scope, receive, send)
