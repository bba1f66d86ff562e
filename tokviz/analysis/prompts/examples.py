"""Many conversations as training examples, without the work of naming their parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tokviz.analysis.prompts.accounts import estimated_account
from tokviz.analysis.prompts.drafts import Draft, as_trained, draft_all
from tokviz.analysis.prompts.estimates.base import Estimate
from tokviz.analysis.prompts.formats.base import Format, attempt
from tokviz.analysis.prompts.models import target_for
from tokviz.analysis.prompts.parts import places_in
from tokviz.analysis.prompts.turns import Edges, find_edges
from tokviz.columns import Flags, Ints
from tokviz.core.fast.parts import in_order
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike
from tokviz.readers.requests.bodies import RequestLike, read_request
from tokviz.readers.requests.conversation import Request

# Written in one go, and so within one limit on a template's time.
_ROWS_A_CALL = 250


@dataclass(slots=True, eq=False)
class Example:
    request: Request
    # None for an estimate.
    ids: Ints | None
    # Which tokens are trained on.
    learned: Flags

    @property
    def count(self) -> int:
        return len(self.learned)


def training_examples(
    rows: Sequence[RequestLike], tokenizer: TokenizerLike
) -> list[Example | TokvizError]:
    """What `chat(row, tokenizer, training=True)` finds for each row, or the error it raises."""
    loaded, method, _ = target_for("", tokenizer)
    requests = [attempt(lambda row: as_trained(read_request(row)), row) for row in rows]
    if not isinstance(method, Format):
        return [attempt(partial(_estimated, method, loaded), request) for request in requests]
    read = [request for request in requests if isinstance(request, Request)]
    shares = (read[start : start + _ROWS_A_CALL] for start in range(0, len(read), _ROWS_A_CALL))
    drafts = [draft for share in in_order(partial(draft_all, method), shares) for draft in share]
    found = iter(_examples(method, drafts))
    return [next(found) if isinstance(request, Request) else request for request in requests]


def _estimated(estimate: Estimate, tokenizer: Tokenizer, request: Request) -> Example:
    learned = estimated_account(estimate, tokenizer, request, places_in(request), True).learned
    assert learned is not None
    return Example(request, None, learned)


def _encode(format_: Format, drafts: list[Draft]) -> Sequence[Tokenization | TokvizError]:
    prompts = [draft.written for draft in drafts]
    try:
        return format_.encode(prompts)
    except TokvizError:
        return [attempt(lambda one: format_.encode([one])[0], prompt) for prompt in prompts]


def _examples(format_: Format, drafts: list[Draft | TokvizError]) -> list[Example | TokvizError]:
    encoded = iter(_encode(format_, [draft for draft in drafts if isinstance(draft, Draft)]))
    edges: dict[tuple[bool, str, str], Edges] = {}
    found: list[Example | TokvizError] = []
    for draft in drafts:
        if isinstance(draft, TokvizError):
            found.append(draft)
        elif isinstance(tokens := next(encoded), TokvizError):
            found.append(tokens)
        else:
            request = draft.request
            key = bool(request.tools), request.reasoning_effort, repr(request.options)
            if key not in edges:
                edges[key] = find_edges(format_, request)
            found.append(Example(request, tokens.ids, draft.learned(tokens, edges[key])))
    return found
