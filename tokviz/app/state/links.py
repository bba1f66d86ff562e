"""Shared links. The tokenizers and switches are in the query, and the text is after the "#"."""

from urllib.parse import parse_qs, quote, urlencode

from tokviz import limits
from tokviz.app.state.workspace import Workspace
from tokviz.errors import TokvizError


def make(workspace: Workspace, text: str) -> str:
    assert workspace.subject is not None
    tokenizers = workspace.subject.tokenizers
    for tokenizer in tokenizers:
        if workspace.own.get(tokenizer.name) is tokenizer:
            raise TokvizError(
                f"A link can't carry {tokenizer.name}, because only this tab has that tokenizer. "
                "Export the page as HTML instead."
            )
    query = [("m", tokenizer.name) for tokenizer in tokenizers]
    query += [(switch, "1") for switch, is_on in workspace.switches.items() if is_on]
    if workspace.subject.kind == "tokens":
        if workspace.use_measured and tokenizers[0] in workspace.measured:
            raise TokvizError(
                "A link can't carry the bars from your corpus. Turn them off under Options, or "
                "export the page as HTML."
            )
        options = {"budget": workspace.budget, "field": workspace.id_field}
        query += [(name, str(value)) for name, value in options.items() if value]
    # Browsers don't send the part after "#", so the text stays out of servers' logs.
    fragment = quote(text[: limits.LINK_CHARACTERS + 1], safe="")
    if len(fragment) > limits.LINK_CHARACTERS:
        raise TokvizError("This text is too long for a link. Export it as HTML instead.")
    sort = "ids" if workspace.subject.drafts == ("IDs",) else "text"
    return f"?{urlencode(query)}#{sort}={fragment}"


def follow(workspace: Workspace, page: str, query: str, mode: str | None) -> None:
    """Take on a link's choices. `mode` says which sort of text the tab found in it."""
    from tokviz.loading import needs_outside_download

    workspace.mode = mode or workspace.mode
    given = parse_qs(query.removeprefix("?"))
    if not (names := list(dict.fromkeys(given.get("m", ())))[: limits.COMPARED_TOKENIZERS]):
        return
    workspace.chosen = names[0]
    if len(names) > 1 or page in ("compare", "corpus"):
        workspace.compared = names
    if page == "model_input":
        workspace.addressee = names[0]
    workspace.add_special, workspace.parse_special = (
        "add_special" in given,
        "parse_special" in given,
    )
    (budget, *_), (field, *_) = given.get("budget", [""]), given.get("field", [""])
    workspace.budget = int(budget[:15]) or None if budget.isdecimal() else None
    workspace.id_field, workspace.use_measured = field or None, False
    outside = (name for name in names if name not in workspace.own and needs_outside_download(name))
    workspace.awaiting_consent = list({*workspace.awaiting_consent, *outside})
