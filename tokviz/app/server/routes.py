"""The routes that the page's script calls: by POST, and on a socket that saves keystrokes time."""

import json
import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tokviz import limits
from tokviz.app.server import messages, uploads
from tokviz.app.state import links, visitors, workload
from tokviz.app.state.workspace import WORKSPACES, Draft, Workspace
from tokviz.errors import TokvizError

PATH = "/tokviz-api"
# A proxy may pass on the prefix that it serves the app under.
_UNDER_ANY_PREFIX = "/{prefix:path}" + PATH.removeprefix("/")
# The live view's actions, each with the type of its request.
_VIEW_ACTIONS = {
    "view": messages.ViewRequest,
    "blocks": messages.BlocksRequest,
    "explain": messages.Position,
    "locate": messages.Selection,
    "findings": messages.Revision,
    "fix": messages.FixRequest,
    "ids": messages.Revision,
    "link": messages.Revision,
}
# A greeting has the tab's choices, some of which are texts.
_LEAST_MESSAGE_BYTES = 2 * limits.MEGABYTE
# Strangers' messages that are arriving or being answered, all together.
_ARRIVING_BYTES = 100 * limits.MEGABYTE
# Past this, a message may leave the server holding megabytes more.
_SMALL_MESSAGE_BYTES = 20_000
# An edit is answered without a thread if it is this small, and either its texts are this short
# or the last one was this quick.
_QUICK_CHARACTERS, _SHORT_TEXTS, _QUICK_SECONDS = 2_000, 50_000, 0.02
_NO_STORE = {"Cache-Control": "no-store"}

Body = TypeVar("Body")
_arriving: dict[int, bytearray] = {}


class _MalformedError(Exception):
    pass


class _UnknownTabError(Exception):
    pass


def _checked(source: str | bytes | bytearray, shape: type[Body]) -> Body:
    try:
        # msgspec's own parser refuses half of a character, which has a clearer message further on.
        return msgspec.convert(json.loads(source), shape)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise _MalformedError from error


def _workspace(key: str) -> Workspace:
    if (workspace := WORKSPACES.get(key)) is None:
        raise _UnknownTabError
    return workspace


@contextmanager
def _working_for(request: messages.Signed) -> Iterator[Workspace]:
    workspace = _workspace(request["key"])
    with workload.for_visitor(workspace.share):
        yield workspace


def _hello(source: bytearray) -> messages.Welcome:
    hello = _checked(source, messages.Hello)
    greeting, memory = visitors.GREETINGS.get(hello.get("greeting", "")), hello["memory"]
    if greeting:
        workspace = visitors.admit(greeting, memory)
    else:
        workspace = _workspace(memory["key"] if memory else "")
    if hello["link"]:
        links.follow(workspace, **hello["link"])
        if not memory:  # A new tab has no choices of its own to go back to.
            workspace.choices.keep_borrowed("link")
    if greeting:
        greeting.answered.set()
    texts = {name: draft.text for name, draft in workspace.drafts.items()}
    return {
        "memory": visitors.memory_of(workspace),
        "drafts": {
            name: {"text": texts.get(name), "aside": workspace.aside.get(name, [])}
            for name in hello["needs"]
        },
        "needsRerun": not greeting or greeting.is_late,
    }


def _keep(source: bytearray) -> None:
    request = _checked(source, messages.KeepRequest)
    workspace, name = _workspace(request["key"]), request["draft"]
    workspace.aside[name] = request["aside"]
    if request["text"] is not None:
        workspace.drafts.setdefault(name, Draft(request["text"], ""))


def _take_back(source: bytearray) -> None:
    request = _checked(source, messages.TakeBackRequest)
    _workspace(request["key"]).choices.take_back(request["lender"])


def _export(source: bytearray) -> bytes:
    request = _checked(source, messages.ExportRequest)
    if (export := _workspace(request["key"]).exports.pop(request["ticket"], None)) is None:
        raise TokvizError("That export is no longer waiting. Ask for it again.")
    with _working_for(request), workload.turn_to_work():
        data = export.make(request["screen"])
    return data.encode() if isinstance(data, str) else data


def _upload(body: bytearray) -> messages.UploadAnswer:
    end = body.find(b"\n")
    request = _checked(body[: max(end, 0)], messages.UploadRequest)
    content = memoryview(body)[end + 1 :]
    if sum(file["sent"] for file in request["files"]) != len(content):
        raise _MalformedError
    with _working_for(request) as workspace:
        return uploads.receive(workspace, request, content)


def _view_action(action: str, source: str | bytearray) -> Any:
    from tokviz.app.server import live_view

    request: Any = _checked(source, _VIEW_ACTIONS[action])
    with _working_for(request) as workspace:
        return getattr(live_view, action)(workspace, request)


def _reply(work: Callable[[], Any], size: int) -> tuple[int, str | bytes]:
    """A status, with JSON or else a file. `size` is the message's."""
    reply: dict[str, Any]
    try:
        if size > _SMALL_MESSAGE_BYTES:
            workload.check_memory()
        result = work()
        return 200, result if isinstance(result, bytes) else json.dumps({"result": result})
    except TokvizError as error:
        status, reply = 200, {"error": error.problem}
    except workload.BusyError as error:
        status, reply = 200, {"error": str(error), "isBusy": True}
    except _UnknownTabError:
        status, reply = (
            200,
            {"error": "Reconnecting. Your text is still here.", "disconnected": True},
        )
    except _MalformedError:
        status, reply = 400, {"error": "The request is malformed. Reload the page."}
    except Exception as error:
        # Without its message, which may quote a visitor's text.
        stack = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger("tokviz").error("%s in a route:\n%s", type(error).__name__, stack)
        fault = f"tokviz failed with {type(error).__name__}. The server's log has the details."
        status, reply = 500, {"error": fault}
    return status, json.dumps(reply)


def _check_size(action: str, size: int) -> None:
    # JSON can take several bytes for one of text, and a message can hold two texts.
    for_texts = max(4 * limits.APP_TEXT_BYTES, _LEAST_MESSAGE_BYTES)
    if action == "upload":
        limits.check_size("The upload", size - for_texts, limits.UPLOAD_BATCH_BYTES)
    elif size > for_texts:
        limits.check_size("The text", size, limits.APP_TEXT_BYTES)
    is_large = limits.serves_strangers and size > _SMALL_MESSAGE_BYTES
    if is_large and sum(map(len, _arriving.values())) > _ARRIVING_BYTES:
        raise TokvizError("The server is taking in too much at once. Try again in a moment.")


def _route(action: str, answer: Callable[[bytearray], Any]) -> Route:
    async def post(request: Request) -> Response:
        body = bytearray()  # Its length may not have been declared.
        _arriving[id(body)] = body
        try:
            async for chunk in request.stream():
                body += chunk
                _check_size(action, len(body))
            status, content = await run_in_threadpool(_reply, partial(answer, body), len(body))
        except ClientDisconnect:
            return Response(status_code=400)
        except TokvizError as error:
            status, content = 200, json.dumps({"error": error.problem})
        finally:
            del _arriving[id(body)]
        form = "application/json" if isinstance(content, str) else "application/octet-stream"
        return Response(content, status, _NO_STORE, form)

    return Route(f"{_UNDER_ANY_PREFIX}/{action}", post, methods=["POST"])


def _is_quick(source: str) -> bool:
    with suppress(_MalformedError, _UnknownTabError):
        if len(source) <= _QUICK_CHARACTERS:
            request = _checked(source, messages.ViewRequest)
            shown, change = _workspace(request["key"]).shown, request["changes"].get("Text")
            # A request may wait for its chat template, however short it is.
            if shown and change and "replacing" in change and request["drafts"] == ["Text"]:
                # On a busy server any edit seems slow, and threads would make it busier.
                is_short = sum(len(lane.text) for lane in shown.blocks.lanes) < _SHORT_TEXTS
                return is_short or shown.seconds < _QUICK_SECONDS
    return False


async def _socket(socket: WebSocket) -> None:
    """Takes what the `view` route takes. The tab falls back on that route if this closes."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        while (received := await socket.receive())["type"] == "websocket.receive":
            source = received.get("text") or ""
            if len(source) > _LEAST_MESSAGE_BYTES:  # No tab sends this here.
                await socket.close(1009)
                return
            answer = partial(_reply, partial(_view_action, "view", source), len(source))
            _, reply = answer() if _is_quick(source) else await run_in_threadpool(answer)
            await socket.send({"type": "websocket.send", "text": reply})


ROUTES = [
    WebSocketRoute(f"{_UNDER_ANY_PREFIX}/socket", _socket),
    _route("hello", _hello),
    _route("keep", _keep),
    _route("take_back", _take_back),
    _route("export", _export),
    _route("upload", _upload),
    *(_route(action, partial(_view_action, action)) for action in _VIEW_ACTIONS),
]
