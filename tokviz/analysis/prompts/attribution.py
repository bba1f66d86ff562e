"""Charge each of a request's tokens to one of its parts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tokviz.analysis.prompts import remarks
from tokviz.analysis.prompts.anchors import STEERING
from tokviz.analysis.prompts.estimates.base import Estimate, charged_ids
from tokviz.analysis.prompts.extents import Extent
from tokviz.analysis.prompts.formats.base import Format, Written, attempt, succeeded
from tokviz.analysis.prompts.located import LocatedPrompt, locate_all, token_ranges, within
from tokviz.analysis.prompts.parts import PartKey, places_in
from tokviz.analysis.prompts.turns import find_turn_markers
from tokviz.columns import Flags, Ints
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import TokvizError, reported_as
from tokviz.readers.requests.conversation import Request

# Marks the end of a message to be continued. Digits join no token before them.
_STOP = "7406193528"


class Attribution(NamedTuple):
    # The prompt's IDs. An estimate has those of its texts, with UNKNOWN_ID for the rest.
    sequence: Ints
    # Each token's index among the places.
    owners: Ints
    # Which tokens are trained on, if that was asked.
    learned: Flags | None
    notes: list[str]
    tokens: Tokenization | None = None


class _SentPrompt(NamedTuple):
    located: LocatedPrompt
    extents: list[Extent]
    # As it is sent, so it stops inside a message that is to be continued.
    written: Written


def _to_continue(request: Request) -> Request:
    """Templates rewrite a tag such as </think>, so only text after it can show where it ends."""
    *earlier, last = request.messages
    if last.texts and not STEERING.split(last.texts[-1])[-1].strip() and last.texts[-1].strip():
        last = replace(last, texts=[*last.texts[:-1], last.texts[-1] + _STOP])
    return replace(request, messages=[*earlier, last], reply_header=False)


def _as_sent(located: LocatedPrompt) -> _SentPrompt:
    request, written, extents = located.request, located.written, located.extents()
    if request.prefill:
        last = PartKey("texts", len(request.messages) - 1)
        ends = [extent.end for extent in extents if extent.place == last]
        if not ends:
            raise TokvizError("The last message is to be continued, but has no text in the prompt.")
        written = written._replace(text=written.text[: max(ends)].removesuffix(_STOP))
    return _SentPrompt(located, extents, written)


def _find_all(format_: Format, given: Sequence[Request]) -> list[_SentPrompt | TokvizError]:
    requests = [_to_continue(request) if request.prefill else request for request in given]
    outcomes = format_.write(requests)
    prompts = [(r, w) for r, w in zip(requests, outcomes, strict=True) if isinstance(w, Written)]
    located = iter(locate_all(format_, prompts))
    return [attempt(lambda _: _as_sent(next(located)), outcome) for outcome in outcomes]


def attribute_exactly(
    format_: Format, request: Request, places: list[PartKey], training: bool
) -> Attribution:
    found = succeeded(_find_all(format_, [request])[0])
    return _attributed(format_, found, format_.encode([found.written])[0], places, training)


def attribute_all(format_: Format, requests: Sequence[Request]) -> list[Attribution | TokvizError]:
    """Each over its `places_in`. In one call, the words that prompts share are encoded once."""
    all_found = _find_all(format_, requests)
    encoded = iter(
        format_.encode_each([f.written for f in all_found if isinstance(f, _SentPrompt)])
    )

    def attributed(found: _SentPrompt) -> Attribution:
        places = places_in(found.located.request)
        return _attributed(format_, found, succeeded(next(encoded)), places, training=False)

    return [attempt(attributed, found) for found in all_found]


def _attributed(
    format_: Format, found: _SentPrompt, tokens: Tokenization, places: list[PartKey], training: bool
) -> Attribution:
    located, extents, written = found
    request = located.request
    index_of = {place: index for index, place in enumerate(places)}
    owners = np.full(len(tokens), len(places) - 1, np.int32)
    ranges = token_ranges(tokens, [(extent.start, extent.end) for extent in extents])
    # Backwards, so that a token which two parts share is the earlier one's.
    for extent, (first, stop) in reversed(list(zip(extents, ranges, strict=True))):
        owners[first:stop] = index_of[extent.place]
    learned = (
        within(tokens, located.turns(find_turn_markers(format_, request))) if training else None
    )
    notes = [
        *written.notes,
        *remarks.on_prompt(located),
        *remarks.on_spelled_tokens(located, tokens),
    ]
    return Attribution(tokens.ids, owners, learned, notes + remarks.on_ending(request), tokens)


def attribute_estimate(
    estimate: Estimate,
    tokenizer: Tokenizer,
    request: Request,
    places: list[PartKey],
    training: bool,
) -> Attribution:
    notes: list[str] = []
    with reported_as("This request can't be counted."):
        charges = list(estimate.charges(request, notes))
    notes += remarks.on_estimate(request, charges)
    ids = charged_ids(tokenizer, charges)
    index_of = {place: index for index, place in enumerate(places)}
    # An empty text beside a call is charged nothing, and is no part.
    indices = np.array([index_of.get(charge.place, 0) for charge in charges], np.int32)
    owners = indices.repeat(list(map(len, ids)))
    learned = None
    if training:
        trained = [m.role == "assistant" and m.trained for m in request.messages]
        learned = np.array([p.message is not None and trained[p.message] for p in places])[owners]
    return Attribution(np.concatenate([np.zeros(0, np.int32), *ids]), owners, learned, notes)
