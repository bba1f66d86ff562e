"""The routes behind the live editor. A keystroke takes one request, and reruns no page."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tokviz import limits
from tokviz.app.state import workspace as workspaces
from tokviz.app.state.workspace import Workspace
from tokviz.errors import TokvizError

PATH = "/tokviz-api"
_MOST_BLOCKS = 16
_TOO_LONG = "Use the tokviz command for longer texts."

Message = dict[str, Any]


def _view(workspace: Workspace, message: Message) -> Message:
    from tokviz.app.state import results

    for edited in message["edits"].keys() & {"Text", "IDs"}:
        size = len(message["edits"][edited].encode(errors="replace"))
        limits.check_size("The text", size, limits.APP_TEXT_BYTES, _TOO_LONG)
        workspace.texts[edited] = message["edits"][edited]
    mode, set_up = workspace.mode, workspace.set_up
    answer: Message = {
        "mode": mode,
        "text": workspace.texts.get(mode, "") if message["needsText"] else None,
    }
    try:
        sheet = results.sheet(workspace)
    except TokvizError as error:
        workspace.has_problem = True
        return answer | {"problem": str(error)}
    workspace.has_problem = False
    revision = workspace.shown[0] + 1
    workspace.shown = revision, sheet
    if mode != "IDs" and not workspace.parse_special:
        typed = (tokenizer.find_special(workspace.text) for tokenizer in workspace.lanes)
        answer["special"] = next(filter(None, typed), None)
    found = _blocks(workspace, message | {"revision": revision})
    return answer | {"revision": revision, "setUp": set_up, "head": sheet.head(), "found": found}


def _sheet(workspace: Workspace, message: Message) -> Any:
    revision, sheet = workspace.shown
    if sheet is None or revision != message.get("revision"):
        raise TokvizError("The text has changed since then. Try again.")
    return sheet


def _blocks(workspace: Workspace, message: Message) -> Message:
    sheet, indices = _sheet(workspace, message), message["indices"][:_MOST_BLOCKS]
    if order := message["order"]:
        return sheet.table_blocks(indices, order["sort"], order["descending"])
    return sheet.blocks(indices)


def _explain(workspace: Workspace, message: Message) -> list[Message]:
    from tokviz.view.payloads.sections import sections_for_token

    tokens = _sheet(workspace, message).tokens
    return sections_for_token(tokens, message["position"], workspace.parse_special)


def _ids(workspace: Workspace, message: Message) -> str:
    return str(_sheet(workspace, message).tokens.ids.tolist())


def _link(workspace: Workspace, message: Message) -> str:
    query = [("m", tokenizer.name) for tokenizer in workspace.lanes]
    query += [(switch, "1") for switch, is_on in workspace.switches.items() if is_on]
    text = _sheet(workspace, message).tokens.text if workspace.mode == "IDs" else workspace.text
    # Browsers don't send the part after "#", so the text stays out of servers' logs.
    fragment = quote(text[: limits.LINK_CHARACTERS + 1], safe="", errors="replace")
    if len(fragment) > limits.LINK_CHARACTERS:
        raise TokvizError("This text is too long for a link. Export it as HTML instead.")
    return f"?{urlencode(query)}#text={fragment}"


def _route(name: str, handle: Callable[[Workspace, Message], Any]) -> Route:
    def answer(body: bytes) -> Message:
        message = json.loads(body)
        workspace = workspaces.find(message["key"])
        if workspace is None or not workspace.lanes:
            return {"error": "Reconnecting. Your text is still here.", "disconnected": True}
        return {"result": handle(workspace, message)}

    async def endpoint(request: Request) -> Response:
        try:
            # JSON can take two bytes for each one of ordinary text.
            size = int(request.headers["content-length"]) // 2
            limits.check_size("The text", size, limits.APP_TEXT_BYTES, _TOO_LONG)
            reply, status = await run_in_threadpool(answer, await request.body()), 200
        except TokvizError as error:
            reply, status = {"error": str(error)}, 200
        except (ValueError, LookupError, TypeError, AttributeError):
            reply, status = {"error": "The request is malformed. Reload the page."}, 400
        return Response(
            json.dumps(reply), status, {"Cache-Control": "no-store"}, "application/json"
        )

    return Route(f"{PATH}/{name}", endpoint, methods=["POST"])


_HANDLERS = {"view": _view, "blocks": _blocks, "explain": _explain, "ids": _ids, "link": _link}
ROUTES = [_route(name, handle) for name, handle in _HANDLERS.items()]
