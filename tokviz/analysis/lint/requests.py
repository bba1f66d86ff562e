"""Findings in requests, as notes: in tool results, a continued turn, and a dataset's plain pair."""

from collections.abc import Iterator, Sequence

from tokviz.analysis.lint.endings import changed_by_joining, split_ending
from tokviz.analysis.lint.faults import FaultKind
from tokviz.analysis.lint.findings import on_ending, saving
from tokviz.analysis.lint.lints import lint
from tokviz.analysis.lint.search import savings_by_kind
from tokviz.analysis.prompts.estimates.base import Estimate
from tokviz.analysis.prompts.formats.base import Format
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.readers.requests.conversation import Request
from tokviz.readers.requests.notes import Note
from tokviz.wording import messages_numbered

_UNEVEN = (
    "If a trainer joins the prompt and its completion as plain text, with no chat format, the "
    "prompt's last tokens change. End the prompt at a whole word, and start the completion with "
    "the space."
)


# A tool result's text, after its message's number.
_Results = list[tuple[int, str]]


def _results(request: Request, method: Format | Estimate) -> _Results:
    return [
        (message.number, text)
        for message in request.messages
        if message.role == "tool"
        for text in (method.received(message) if isinstance(method, Estimate) else message.texts)
    ]


def _on_results(
    results: _Results, kinds: dict[str, dict[FaultKind, int]], tokenizer: Tokenizer, in_full: bool
) -> Iterator[str]:
    results = [(number, text) for number, text in results if kinds[text]]
    for kind in FaultKind if results else ():
        if not (having := [(number, text) for number, text in results if kind in kinds[text]]):
            continue
        where = messages_numbered(number for number, _ in having) or "this request"
        note = f"Found in the tool results of {where}: {kind}."
        if in_full:
            findings = lint(having[0][1], tokenizer).findings
            problem = next((own.problem for own in findings if own.kind == kind), "")
            # A chat format may read the spelling as that token, and then has its own note.
            if kind != FaultKind.SPECIAL and problem != "JSON is indented.":
                note += f" {problem}"
        if saved := sum(kinds[text][kind] for _, text in having):
            note += f" Fixing that {saving(saved)}."
        yield Note.of(note, f"Tool results: {kind}")


def notes_on_rows(
    requests: Sequence[Request],
    tokenizer: Tokenizer,
    method: Format | Estimate,
    *,
    in_full: bool = False,
) -> list[list[str]]:
    """For each request. `in_full` also describes each kind's first finding, which is slower."""
    results = [_results(request, method) for request in requests]
    texts = list(dict.fromkeys(text for own in results for _, text in own))
    kinds = dict(zip(texts, savings_by_kind(texts, tokenizer), strict=True))
    notes = [list(_on_results(own, kinds, tokenizer, in_full)) for own in results]
    pairs = {at: request.plain_pair for at, request in enumerate(requests) if request.plain_pair}
    changed = changed_by_joining(tokenizer, list(pairs.values())) if pairs else []
    for at, is_changed in zip(pairs, changed, strict=True):
        notes[at] += [_UNEVEN] * is_changed
    return notes


def notes_on_request(
    request: Request, tokenizer: Tokenizer, method: Format | Estimate, prompt: Tokenization | None
) -> list[str]:
    """A format may trim the last message, so the ending is the `prompt`'s if that is known."""
    (notes,) = notes_on_rows([request], tokenizer, method, in_full=True)
    if request.prefill and request.messages:
        text = prompt.text if prompt else "".join(request.messages[-1].texts)
        if ending := split_ending(tokenizer, text):
            notes.append(" ".join(on_ending(tokenizer, text, ending)))
    return notes
