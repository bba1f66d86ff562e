"""Answer the live view. A keystroke takes one message, and reruns no page."""

import secrets
import time

from tokviz import limits
from tokviz.analysis.lint.lints import Lint, lint
from tokviz.app.server.messages import (
    BlocksRequest,
    FixReply,
    FixRequest,
    GivenText,
    Position,
    Revision,
    Selection,
    SelectionReply,
    TextChange,
    ViewAnswer,
    ViewRequest,
)
from tokviz.app.state import links
from tokviz.app.state.results import Results
from tokviz.app.state.workspace import Draft, DraftName, Shown, Workspace
from tokviz.core.edits import TextEdit
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import Remedy, TokvizError, worded
from tokviz.readers.id_lists import MOST_OFFERED, SeveralListsError
from tokviz.view.payloads.blocks import Blocks
from tokviz.view.payloads.findings import drawn_findings
from tokviz.view.payloads.shapes import Findings, Found, PanelSection

_MOST_BLOCKS = 16


def _control(remedy: Remedy) -> str | None:
    controls = {"encoding": "choose it in the Encoding box", "tokenizer": "choose one above"}
    return controls.get(remedy.option)


def _apply(workspace: Workspace, name: DraftName, change: TextChange) -> TextEdit | None:
    """Bring the server's copy up to date. Returns the edit, unless the text came whole."""
    edit, text = None, change["inserted"]
    if "replacing" in change:
        edit = TextEdit(*change["replacing"][1:], text)
        text = edit.of(workspace.drafts[name].text)
    workspace.drafts[name] = Draft(text, secrets.token_hex(6))
    return edit


def _fits(workspace: Workspace, name: DraftName, change: TextChange) -> bool:
    if "replacing" not in change:
        return True
    draft, (version, start, end) = workspace.drafts.get(name), change["replacing"]
    if draft is None or draft.version != version:
        return False
    # A tab sends no edit to a text past the limit, which edits could otherwise grow without end.
    return start <= end <= len(draft.text) <= limits.APP_TEXT_BYTES


def _given_texts(workspace: Workspace, results: Results, needs: list[DraftName]) -> list[GivenText]:
    given = [GivenText(draft=name, text=results.example(name), title="") for name in needs]
    for example in given:
        _apply(workspace, example["draft"], {"inserted": example["text"]})
    if (offers := workspace.offers) and offers[-1].draft in results.subject.drafts:
        given += [GivenText(draft=each.draft, text=each.text, title=each.title) for each in offers]
        workspace.offers = ()
    return given


def view(workspace: Workspace, request: ViewRequest) -> ViewAnswer:
    started, subject, changes = time.perf_counter(), workspace.subject, request["changes"]
    drafts = request["drafts"]
    if subject is None or (request["subject"], tuple(drafts)) != (subject.kind, subject.drafts):
        return {"isStale": True}
    if not all(_fits(workspace, *item) for item in changes.items()):
        return {"isStale": True}
    results = Results(workspace, subject)
    edits = [_apply(workspace, name, changes[name]) for name in drafts if name in changes]
    answer = ViewAnswer(
        versions={name: workspace.drafts[name].version for name in drafts if name in changes},
        texts=_given_texts(workspace, results, [name for name in drafts if name not in changes]),
    )
    if any(given["title"] for given in answer["texts"]):
        return answer
    shown = workspace.shown
    if shown and (shown.revision, shown.subject) != (request["revision"], subject):
        shown = None
    try:
        blocks = results.blocks(edits[0] if shown and edits else None)
        head = blocks.head()
    except TokvizError as error:
        workspace.shown = None
        answer["problem"] = worded(error, _control)
        answer["fields"] = (
            error.fields[:MOST_OFFERED] if isinstance(error, SeveralListsError) else []
        )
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
    # Inspect has that among its findings.
    if subject.kind == "lanes" and drafts != ["IDs"] and not subject.parse_special:
        typed = (lane.tokenizer.find_special(lane.text) for lane in blocks.lanes)
        answer["special"] = next(filter(None, typed), "")
    if drafts == ["IDs"]:
        answer["fields"] = list(results.id_list().others[:MOST_OFFERED])
    workspace.shown = Shown(revision, subject, blocks, sent, time.perf_counter() - started)
    return answer


def _tokenizers(blocks: Blocks) -> list[object]:
    return [lane.tokenizer for lane in blocks.lanes]


def _shown(workspace: Workspace, request: Revision) -> Shown:
    shown = workspace.shown
    if shown is None or shown.revision != request["revision"]:
        raise TokvizError("The text has changed since then. Try again.")
    return shown


def _only_lane(shown: Shown) -> Tokenization:
    if len(lanes := shown.blocks.lanes) != 1 or not len(lanes[0]):
        raise TokvizError("There are no IDs to copy.")
    return lanes[0]


def blocks(workspace: Workspace, request: BlocksRequest) -> Found:
    shown = _shown(workspace, request)
    order = request["order"] if shown.subject.kind == "tokens" else None
    return shown.blocks.found(request["indices"][:_MOST_BLOCKS], order)


def explain(workspace: Workspace, request: Position) -> list[PanelSection]:
    from tokviz.view.payloads.sections import sections_for_token

    shown = _shown(workspace, request)
    if request["position"] >= len(tokens := _only_lane(shown)):
        raise TokvizError("The text has no such token.")
    return sections_for_token(tokens, request["position"], shown.subject.parse_special)


def locate(workspace: Workspace, request: Selection) -> SelectionReply:
    shown, start, end = _shown(workspace, request), request["start"], request["end"]
    lanes, parse_special = shown.blocks.lanes, shown.subject.parse_special
    return {
        "block": shown.blocks.block_at(min(start + 1, end)) if lanes else 0,
        "counts": [
            lane.tokenizer.count(lane.text[start:end], parse_special=parse_special)
            for lane in lanes
        ],
    }


def _lint(workspace: Workspace, request: Revision) -> Lint:
    shown = _shown(workspace, request)
    if shown.subject.kind != "tokens":
        raise TokvizError("Only one text under one tokenizer has findings.")
    (tokens,) = shown.blocks.lanes
    return lint(tokens.text, tokens.tokenizer, parse_special=shown.subject.parse_special)


def findings(workspace: Workspace, request: Revision) -> Findings:
    return drawn_findings(_lint(workspace, request))


def fix(workspace: Workspace, request: FixRequest) -> FixReply:
    found = _lint(workspace, request)
    if (index := request["index"]) is None:
        return {"start": 0, "end": len(found.text), "inserted": found.fixed}
    chosen = found.findings[index : index + 1]
    if not chosen or chosen[0].kind != request["kind"] or not chosen[0].is_fixable:
        raise TokvizError("The text has changed since then. Try again.")
    edits = chosen[0].edits
    start, end = int(edits.starts[0]), int(edits.ends[-1])
    return {"start": start, "end": end, "inserted": edits.made(found.text, start, end)}


def ids(workspace: Workspace, request: Revision) -> str:
    return str(_only_lane(_shown(workspace, request)).ids.tolist())


def link(workspace: Workspace, request: Revision) -> str:
    subject = _shown(workspace, request).subject
    return links.make(workspace, subject, Results(workspace, subject).text())
