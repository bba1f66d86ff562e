"""Requests as stretches of tokens, of which each distinct one is worked out once."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokviz.analysis.prompts import remarks
from tokviz.analysis.prompts.attribution import Attribution, attribute_all
from tokviz.analysis.prompts.chats import refuse_half_characters
from tokviz.analysis.prompts.divergence import Prompt
from tokviz.analysis.prompts.estimates.base import UNKNOWN_ID, Charge, Estimate
from tokviz.analysis.prompts.formats.base import Format, attempt
from tokviz.analysis.prompts.parts import TEMPLATE, Part, PartKey, describe, places_in, tool_of
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError, reported_as
from tokviz.readers.requests.conversation import Message, Request
from tokviz.readers.requests.memory import fingerprint

# Prompts are written and encoded together, up to this many or this much text.
_PROMPTS_A_CALL, _CHARACTERS_A_CALL = 200, 3_000_000
_ID = np.dtype(np.int32)
_UNKNOWN = np.array(UNKNOWN_ID, _ID).tobytes()


class Name(NamedTuple):
    """Of a part."""

    label: str
    kind: str
    tool: str = ""


_TEMPLATE = Name("Template", "template")


@dataclass(slots=True, eq=False)
class PromptStretch:
    """A message with its header, or what comes before or after the messages."""

    ids: bytes = b""
    # Each run of tokens, and whose they are.
    runs: tuple[tuple[Name, int], ...] = ()
    notes: Sequence[str] = ()
    # How many times it was sent, where a bill that scales a request counts in fractions.
    weight: float = 0
    # A result's text, until it has been looked at.
    result: str = ""


class Counted(NamedTuple):
    stretches: list[PromptStretch]
    # On what the format or the estimate made of the request.
    notes: list[str]


def unpacked(packed: Iterable[bytes]) -> Ints:
    """Stretches' `ids`, end to end."""
    return np.frombuffer(b"".join(packed), _ID)


def token_count(packed: Iterable[bytes]) -> int:
    return sum(map(len, packed)) // _ID.itemsize


def prompt_of(
    tokenizer: Tokenizer, stretches: Sequence[PromptStretch], tools: Sequence[str]
) -> Prompt:
    runs = [run for stretch in stretches for run in stretch.runs]
    names = list(dict.fromkeys([*(name for name, _ in runs if name != _TEMPLATE), _TEMPLATE]))
    index_of = {name: index for index, name in enumerate(names)}
    owners = np.repeat([index_of[name] for name, _ in runs], [size for _, size in runs])
    parts = [Part(label, kind, 0, None, None, "", tool) for label, kind, tool in names]
    ids = unpacked(stretch.ids for stretch in stretches)
    return Prompt(tokenizer, ids, owners, parts, tools)


def _name(request: Request, place: PartKey, tool_names: dict[int, str]) -> Name:
    if place == TEMPLATE:
        return _TEMPLATE
    label, kind, _ = describe(request, place, tool_names)
    return Name(label, kind, tool_of(request, place, tool_names))


def _shares(requests: Iterable[Request]) -> Iterator[list[Request]]:
    share, size = [], 0
    for request in requests:
        share.append(request)
        size += sum(len(text) for message in request.messages for text in message.texts)
        if size > _CHARACTERS_A_CALL or len(share) == _PROMPTS_A_CALL:
            yield share
            share, size = [], 0
    if share:
        yield share


@dataclass
class StretchCounter:
    tokenizer: Tokenizer
    method: Format | Estimate
    # The stretches that are new since the caller last emptied this.
    new: list[PromptStretch] = field(default_factory=list)
    known: dict[Hashable, PromptStretch] = field(default_factory=dict)
    # Equal IDs are one object, which saves memory and makes comparing them quick.
    _ids: dict[bytes, bytes] = field(default_factory=dict)
    _encoded: dict[tuple[int, int], bytes] = field(default_factory=dict)
    _waiting: list[tuple[PromptStretch, list[tuple[Name, str | int]]]] = field(default_factory=list)

    def count(self, requests: Sequence[Request]) -> list[Counted | TokvizError]:
        if isinstance(self.method, Format):
            return [each for share in _shares(requests) for each in self._written(share)]
        found = [attempt(self._estimated, request) for request in requests]
        self._encode_waiting()
        return found

    def _add(self, key: Hashable, stretch: PromptStretch) -> PromptStretch:
        self.known[key] = stretch
        self.new.append(stretch)
        return stretch

    def _written(self, requests: Sequence[Request]) -> Iterator[Counted | TokvizError]:
        """A format can rewrite earlier turns, so each prompt is written whole and then cut up."""
        assert isinstance(self.method, Format)
        faults = [attempt(refuse_half_characters, request) for request in requests]
        sound = [request for request, fault in zip(requests, faults, strict=True) if not fault]
        found = iter(attribute_all(self.method, sound))
        for request, fault in zip(requests, faults, strict=True):
            yield fault or attempt(partial(self._cut_up, request), next(found))

    def _cut_up(self, request: Request, found: Attribution) -> Counted:
        places, tool_names = places_in(request), request.tool_names()
        ids, owners = found.sequence.astype(_ID), found.owners
        bounds = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), len(ids)]
        stretches, runs, start = [], [], 0
        # A format can put its own tokens inside a result, whose text goes with the first stretch.
        results = {PartKey("texts", at): request.messages[at].texts for at in tool_names}
        for first, stop in pairwise(bounds):
            place = places[owners[first]]
            runs.append((_name(request, place, tool_names), stop - first))
            if place != TEMPLATE or stop == len(ids):
                data = ids[start:stop].tobytes()
                data, result = self._ids.setdefault(data, data), "\n".join(results.pop(place, ()))
                # Texts can differ in what the tokenizer drops.
                key = data, tuple(runs), hash(result)
                if (stretch := self.known.get(key)) is None:
                    stretch = self._add(key, PromptStretch(*key[:2], result=result))
                stretches.append(stretch)
                runs, start = [], stop
        return Counted(stretches, found.notes)

    def _estimated(self, request: Request) -> Counted:
        estimate, known = self.method, self.known
        assert isinstance(estimate, Estimate)
        bare = replace(
            request, messages=[], notes=[], uncounted={what: [] for what in request.uncounted}
        )
        if (settings := fingerprint(bare)) is None:
            raise TokvizError("The request's tools or settings hold something that isn't JSON.")
        with reported_as("This request can't be counted."):
            if (opening := known.get((settings, "opening"))) is None:
                notes: list[str] = []
                charges = list(estimate.opening(bare, notes))
                notes += remarks.on_estimate(bare, charges)
                opening = self._planned((settings, "opening"), bare, charges, notes, {})
            if (closing := known.get((settings, "closing"))) is None:
                closing = self._planned((settings, "closing"), bare, estimate.closing(bare), [], {})
            contexts, tools = estimate.contexts(request), request.tool_names()
            keys = [
                (message.fingerprint, context, tools.get(index))
                for (index, message), context in zip(
                    enumerate(request.messages), contexts, strict=True
                )
            ]
            stretches = [
                known.get(key) or self._of_message(message, key)
                for message, key in zip(request.messages, keys, strict=True)
            ]
        stretches = [opening, *stretches, closing]
        return Counted(stretches, [note for each in stretches if each.notes for note in each.notes])

    def _of_message(self, message: Message, key: tuple[int, Hashable, str | None]) -> PromptStretch:
        """`key` is its fingerprint, its context and, for a result, its tool."""
        assert isinstance(self.method, Estimate)
        alone, (_, context, tool) = Request([message]), key
        if not message.fingerprint:  # It was made of a field, such as "system", or has no JSON.
            refuse_half_characters(alone)
            key = hash(fingerprint(message)), context, tool
            if key in self.known:
                return self.known[key]
        charges = list(self.method.message(message, 0, context))
        has_more = message.reasoning or message.extras or message.name
        notes = list(remarks.on_estimate(alone, charges)) if has_more else []
        stretch = self._planned(key, alone, charges, notes, {} if tool is None else {0: tool})
        if tool is not None and charges:
            stretch.result = "\n".join(self.method.received(message))
        return stretch

    def _planned(
        self,
        key: Hashable,
        request: Request,
        charges: Iterable[Charge],
        notes: list[str],
        tool_names: dict[int, str],
    ) -> PromptStretch:
        """Its texts are encoded later, together with all others that are new."""
        costs = [(_name(request, place, tool_names), cost) for place, cost in charges]
        stretch = self._add(key, PromptStretch(notes=notes or ()))
        self._waiting.append((stretch, costs))
        return stretch

    def _encode_waiting(self) -> None:
        encoded = self._encoded
        texts = {
            (hash(c), len(c)): c
            for _, costs in self._waiting
            for _, c in costs
            if isinstance(c, str)
        }
        new = {key: text for key, text in texts.items() if key not in encoded}
        rows = self.tokenizer.encode_rows(list(new.values()))
        data, bounds = rows.ids.astype(_ID).tobytes(), (rows.offsets * _ID.itemsize).tolist()
        fresh = {key: data[a:b] for key, (a, b) in zip(new, pairwise(bounds), strict=True)}
        for stretch, costs in self._waiting:
            pieces = []
            for _, cost in costs:
                if isinstance(cost, int):
                    pieces.append(_UNKNOWN * cost)
                else:
                    key = hash(cost), len(cost)
                    pieces.append(fresh[key] if key in fresh else encoded[key])
            joined = b"".join(pieces)
            stretch.ids = self._ids.setdefault(joined, joined)
            stretch.runs = tuple(
                (name, token_count([piece]))
                for (name, _), piece in zip(costs, pieces, strict=True)
                if piece
            )
        # Enough for a text that comes again in another place, without a second copy of all.
        self._encoded = fresh if len(encoded) > 20_000 else encoded | fresh
        self._waiting = []
