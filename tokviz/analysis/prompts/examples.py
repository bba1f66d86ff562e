"""Many conversations as training examples, without the work of naming their parts."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from tokviz.analysis.prompts import remarks
from tokviz.analysis.prompts.attribution import attribute_estimate
from tokviz.analysis.prompts.estimates.base import Estimate
from tokviz.analysis.prompts.formats.base import Format, Span, Written, attempt
from tokviz.analysis.prompts.layouts import Layout, shape_of
from tokviz.analysis.prompts.located import LocatedPrompt, as_trained, locate_all, within
from tokviz.analysis.prompts.models import Target, target_for
from tokviz.analysis.prompts.parts import places_in
from tokviz.analysis.prompts.turns import TurnMarkers, find_turn_markers
from tokviz.columns import Flags, Ints
from tokviz.core.fast.parts import in_order
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike
from tokviz.readers.requests.bodies import RequestLike, read_request
from tokviz.readers.requests.conversation import Request

# Written in one go, and so within one limit on a template's time.
_ROWS_A_CALL = 500


@dataclass(slots=True, eq=False)
class TrainingExample:
    request: Request
    # None for an estimate.
    ids: Ints | None
    # Which tokens are trained on.
    learned: Flags
    # On what the format or the estimate made of it. The request has the reader's.
    notes: list[str]

    @property
    def count(self) -> int:
        return len(self.learned)


def training_examples(
    rows: Sequence[RequestLike], tokenizer: TokenizerLike
) -> list[TrainingExample | TokvizError]:
    """What `chat(row, tokenizer, training=True)` finds for each row, or the error it raises."""
    loaded, method, _ = target_for("", tokenizer)
    requests = [attempt(lambda row: as_trained(read_request(row)), row) for row in rows]
    if not isinstance(method, Format):
        # A row can name its model, and the rules differ by API.
        target = cache(lambda model, api: target_for(model, loaded, api))
        return [attempt(partial(_estimated, target), request) for request in requests]
    read = [request for request in requests if isinstance(request, Request)]
    shares = (read[start : start + _ROWS_A_CALL] for start in range(0, len(read), _ROWS_A_CALL))
    found = chain.from_iterable(in_order(_Examples(method).of, shares))
    return [next(found) if isinstance(request, Request) else request for request in requests]


def _estimated(target: Callable[[str, str], Target], request: Request) -> TrainingExample:
    tokenizer, estimate, _ = target(request.model, request.api)
    assert isinstance(estimate, Estimate)
    found = attribute_estimate(estimate, tokenizer, request, places_in(request), True)
    assert found.learned is not None
    return TrainingExample(request, None, found.learned, found.notes)


class _Row(NamedTuple):
    request: Request
    written: Written
    tokens: Tokenization

    def example(self, turns: list[Span], notes: list[str]) -> TrainingExample:
        learned = within(self.tokens, turns)
        return TrainingExample(
            self.request, self.tokens.ids, learned, [*self.written.notes, *notes]
        )


class _Known(NamedTuple):
    """What holds for every row that fits a layout and has this many special tokens."""

    layout: Layout
    specials: int
    notes: list[str]


class _Examples:
    """Keeps what it learns of a format from one share of the rows to the next."""

    def __init__(self, format_: Format) -> None:
        self._format = format_
        self._markers: dict[Hashable, TurnMarkers] = {}
        self._known: dict[Hashable, _Known] = {}

    def of(self, requests: list[Request]) -> list[TrainingExample | TokvizError]:
        outcomes = self._format.write(requests)
        written = {i: each for i, each in enumerate(outcomes) if isinstance(each, Written)}
        found: dict[int, TrainingExample | TokvizError] = {
            index: each for index, each in enumerate(outcomes) if isinstance(each, TokvizError)
        }
        rows = {}
        for index, tokens in zip(
            written, self._format.encode_each(list(written.values())), strict=True
        ):
            if isinstance(tokens, TokvizError):
                found[index] = tokens
            else:
                rows[index] = _Row(requests[index], written[index], tokens)
        shapes = {index: shape_of(row.request) for index, row in rows.items()}
        new = {shape: i for i, (shape, _) in shapes.items() if shape and shape not in self._known}
        found |= self._located({index: rows[index] for index in new.values()})
        for index, (shape, cores) in shapes.items():
            if index not in found and (example := self._fitted(rows[index], shape, cores)):
                found[index] = example
        found |= self._located({index: row for index, row in rows.items() if index not in found})
        return [found[index] for index in range(len(requests))]

    def _fitted(self, row: _Row, shape: Hashable, cores: list[str]) -> TrainingExample | None:
        known = self._known.get(shape)
        if not known or len(remarks.special_places(row.tokens)) != known.specials:
            return None
        turns = known.layout.turns_in(row.written.text, cores)
        return None if turns is None else row.example(turns, known.notes)

    def _located(self, rows: dict[int, _Row]) -> dict[int, TrainingExample | TokvizError]:
        all_located = locate_all(self._format, [(r.request, r.written) for r in rows.values()])
        return {
            index: attempt(partial(self._example, row), located)
            for (index, row), located in zip(rows.items(), all_located, strict=True)
        }

    def _example(self, row: _Row, located: LocatedPrompt) -> TrainingExample:
        request = row.request
        key = bool(request.tools), request.reasoning_effort, repr(request.options)
        if key not in self._markers:
            self._markers[key] = find_turn_markers(self._format, request)
        turns, notes = located.turns(self._markers[key]), remarks.on_prompt(located)
        spelled = remarks.on_spelled_tokens(located, row.tokens)
        shape, _ = shape_of(request)
        if shape and not spelled and shape not in self._known:
            specials = len(remarks.special_places(row.tokens))
            self._known[shape] = _Known(Layout(located, turns), specials, notes)
        return row.example(turns, notes + spelled)
