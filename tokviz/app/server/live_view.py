"""Answer the live view. A keystroke takes one message, and reruns no page."""

import secrets
import time
from typing import Any

from tokviz.app.server.messages import (
    BlocksRequest,
    Change,
    GivenText,
    Located,
    Selection,
    ViewAnswer,
    ViewRequest,
)
from tokviz.app.state import links
from tokviz.app.state.results import Results
from tokviz.app.state.workspace import Draft, Shown, Workspace
from tokviz.core.edits import Edit
from tokviz.errors import Remedy, TokvizError
from tokviz.readers.id_lists import SeveralListsError
from tokviz.view.payloads.blocks import Blocks
from tokviz.view.payloads.shapes import Found, Section

_MOST_BLOCKS = 16


def _control(remedy: Remedy) -> str | None:
    controls = {"encoding": "choose it in the Encoding box", "tokenizer": "choose one above"}
    return controls.get(remedy.option)


def _apply(workspace: Workspace, name: str, change: Change) -> Edit | None:
    """Bring the server's copy up to date. Returns the edit, unless the text came whole."""
    edit, text = None, change["inserted"]
    if "version" in change:
        edit = Edit(change["start"], change["end"], text)
        text = edit.of(workspace.drafts[name].text)
    workspace.drafts[name] = Draft(text, secrets.token_hex(6))
    return edit


def _fits(workspace: Workspace, name: str, change: Change) -> bool:
    draft = workspace.drafts.get(name)
    return "version" not in change or (draft is not None and draft.version == change["version"])


def _given_texts(workspace: Workspace, results: Results, needs: list[str]) -> list[GivenText]:
    given = [
        GivenText(draft=name, text=workspace.drafts[name].text, source="kept", title="")
        if name in workspace.drafts
        else GivenText(draft=name, text=results.example(name), source="example", title="")
        for name in needs
    ]
    if (offer := workspace.offer) and offer.draft in results.subject.drafts:
        given.append(
            GivenText(draft=offer.draft, text=offer.text, source="offer", title=offer.title)
        )
        workspace.offer = None
    return given


def view(workspace: Workspace, request: ViewRequest) -> ViewAnswer:
    started, results, changes = time.perf_counter(), Results(workspace), request["changes"]
    drafts = list(results.subject.drafts)
    is_current = (request["subject"], request["drafts"]) == (results.subject.kind, drafts)
    if not is_current or not all(_fits(workspace, *item) for item in changes.items()):
        return {"isStale": True}
    edits = [_apply(workspace, name, changes[name]) for name in drafts if name in changes]
    answer = ViewAnswer(
        versions={name: workspace.drafts[name].version for name in drafts if name in changes},
        texts=_given_texts(
            workspace, results, [name for name in drafts if name in request["needs"]]
        ),
    )
    if any(given["source"] == "offer" for given in answer["texts"]):
        return answer
    shown, set_up = workspace.shown, results.set_up
    if shown and (shown.revision, shown.set_up) != (request["revision"], set_up):
        shown = None
    try:
        blocks = results.blocks(edits[0] if shown and edits else None)
        head = blocks.head()
    except TokvizError as error:
        workspace.shown = None
        answer["problem"] = error.worded(_control)
        answer["fields"] = error.fields[:12] if isinstance(error, SeveralListsError) else []
        return answer
    # The model that a request names can change with its text.
    is_edit = shown is not None and _tokenizers(shown.blocks) == _tokenizers(blocks)
    sent = shown.sent if shown and is_edit else [set() for _ in blocks.lanes]
    order = request["order"] if head["kind"] == "tokens" else None
    last = blocks.block_count(order) - 1
    indices = {min(index, last) for index in request["indices"][:_MOST_BLOCKS]}
    revision = secrets.randbits(48)
    found = blocks.found(indices, order, sent)
    answer |= {"revision": revision, "isEdit": is_edit, "head": head, "found": found}
    if drafts in ([], ["Text"]) and not workspace.parse_special:
        typed = (lane.tokenizer.find_special(lane.text) for lane in blocks.lanes)
        answer["special"] = next(filter(None, typed), "")
    workspace.shown = Shown(revision, set_up, blocks, sent, time.perf_counter() - started)
    return answer


def _tokenizers(blocks: Blocks) -> list[object]:
    return [lane.tokenizer for lane in blocks.lanes]


def _shown(workspace: Workspace, request: Any) -> Blocks:
    shown = workspace.shown
    if shown is None or shown.revision != request["revision"]:
        raise TokvizError("The text has changed since then. Try again.")
    return shown.blocks


def blocks(workspace: Workspace, request: BlocksRequest) -> Found:
    return _shown(workspace, request).found(request["indices"][:_MOST_BLOCKS], request["order"])


def explain(workspace: Workspace, request: Selection) -> list[Section]:
    """The selection's `start` is a token's position."""
    from tokviz.view.payloads.sections import sections_for_token

    (tokens,) = _shown(workspace, request).lanes
    return sections_for_token(tokens, request["start"], workspace.parse_special)


def locate(workspace: Workspace, request: Selection) -> Located:
    shown, start, end = _shown(workspace, request), request["start"], request["end"]
    return {
        "block": shown.block_at(min(start + 1, end)),
        "counts": [
            lane.tokenizer.count(lane.text[start:end], parse_special=workspace.parse_special)
            for lane in shown.lanes
        ],
    }


def ids(workspace: Workspace, request: BlocksRequest) -> str:
    (tokens,) = _shown(workspace, request).lanes
    if not len(tokens):
        raise TokvizError("There are no IDs to copy.")
    return str(tokens.ids.tolist())


def link(workspace: Workspace, request: BlocksRequest) -> str:
    _shown(workspace, request)
    return links.make(workspace, Results(workspace).text())
