"""The routes that the page's script calls: by POST, and on a socket that saves keystrokes time."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tokviz import limits
from tokviz.app.server.messages import Hello, Welcome
from tokviz.app.state import links, visitors
from tokviz.app.state.workspace import WORKSPACES
from tokviz.errors import TokvizError

PATH = "/tokviz-api"
_ACTIONS = ("view", "blocks", "explain", "locate", "ids", "link")
# JSON can take several bytes for one of text, and a message can hold two texts.
_MESSAGE_BYTES = 4 * limits.APP_TEXT_BYTES
# An edit is answered without a thread if it is this small, and the last one was this quick.
_QUICK_CHARACTERS, _QUICK_SECONDS = 2_000, 0.02
_MALFORMED = (ValueError, LookupError, TypeError)
_NO_STORE = {"Cache-Control": "no-store"}

Reply = dict[str, Any]


def _hello(hello: Hello) -> Reply:
    greeting = visitors.GREETINGS.get(hello.get("greeting", ""))
    if greeting:
        workspace = visitors.admit(greeting, hello["memory"])
    elif hello["memory"] and hello["memory"]["key"] in WORKSPACES:
        workspace = WORKSPACES[hello["memory"]["key"]]
    else:
        return {"error": "Reconnecting.", "disconnected": True}
    if hello["link"]:
        links.follow(workspace, **hello["link"])
    if greeting:
        greeting.answered.set()
    return {
        "result": Welcome(
            memory=visitors.memory_of(workspace), needsRerun=not greeting or greeting.is_late
        )
    }


def _reply(action: str, message: Any) -> Reply:
    if action == "hello":
        return _hello(message)
    workspace = WORKSPACES.get(message["key"])
    if workspace is None or workspace.subject is None:
        return {"error": "Reconnecting. Your text is still here.", "disconnected": True}
    from tokviz.app.server import live_view

    handlers: dict[str, Callable[..., Any]] = {name: getattr(live_view, name) for name in _ACTIONS}
    try:
        return {"result": handlers[action](workspace, message)}
    except TokvizError as error:
        return {"error": error.problem}


async def _message(request: Request) -> Any:
    """The body, whether or not its length was declared."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MESSAGE_BYTES:
            limits.check_size("The text", len(body), limits.APP_TEXT_BYTES)
    return json.loads(body)


async def _post(request: Request) -> Response:
    try:
        message = await _message(request)
        reply, status = await run_in_threadpool(_reply, request.path_params["action"], message), 200
    except TokvizError as error:
        reply, status = {"error": error.problem}, 200
    except _MALFORMED:
        reply, status = {"error": "The request is malformed. Reload the page."}, 400
    return Response(json.dumps(reply), status, _NO_STORE, "application/json")


async def _download(request: Request) -> Response:
    with suppress(TokvizError, *_MALFORMED):
        workspace = WORKSPACES[(await _message(request))["key"]]
        file, workspace.download = workspace.download, None
        if file:
            return Response(file.data, 200, _NO_STORE, "application/octet-stream")
    return Response(status_code=404)


def _is_quick(source: str, message: Any) -> bool:
    workspace = WORKSPACES.get(message["key"])
    if workspace is None or workspace.shown is None or len(source) > _QUICK_CHARACTERS:
        return False
    is_keystroke = "version" in message["changes"].get("Text", ())
    return is_keystroke and workspace.shown.seconds < _QUICK_SECONDS


async def _socket(socket: WebSocket) -> None:
    """Takes what the `view` route takes. The tab falls back on that route if this closes."""
    await socket.accept()
    with suppress(WebSocketDisconnect, *_MALFORMED):
        async for source in socket.iter_text():
            message = json.loads(source)
            if _is_quick(source, message):
                reply = _reply("view", message)
            else:
                reply = await run_in_threadpool(_reply, "view", message)
            await socket.send_text(json.dumps(reply))


ROUTES = [
    WebSocketRoute(f"{PATH}/socket", _socket),
    Route(f"{PATH}/download", _download, methods=["POST"]),
    Route(f"{PATH}/{{action}}", _post, methods=["POST"]),
]
