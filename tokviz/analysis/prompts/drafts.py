"""A request written in a format, with the places of its parts and of the assistant's turns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from tokviz.analysis.prompts.extents import Extent, extents_of
from tokviz.analysis.prompts.formats.base import Format, Span, Written
from tokviz.analysis.prompts.marks import Anchor, Marker
from tokviz.analysis.prompts.turns import Edges, assistant_spans
from tokviz.columns import Flags
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Request


@dataclass(eq=False)
class Draft:
    format: Format
    request: Request
    written: Written
    marker: Marker
    anchors: list[Anchor]

    @cached_property
    def _outline_gaps(self) -> dict[int, str]:
        """What follows each anchor when calls have no arguments and tools no parameters."""
        marker = Marker(self.request, parses_results=self.format.parses_results, outline=True)
        (written,) = self.format.write([marker.request])
        if isinstance(written, TokvizError):
            return {}
        text, _ = marker.unmark(written.text)
        anchors = [*marker.anchors_in(text, written.text), Anchor(len(text), len(text), -1, False)]
        return {one.number: text[one.end : other.start] for one, other in pairwise(anchors)}

    def extents(self) -> list[Extent]:
        prompt, marked = self.written.text, self.marker.marked
        return list(extents_of(prompt, self.anchors, marked, lambda n: self._outline_gaps.get(n)))

    def learned(self, tokens: Tokenization, edges: Edges) -> Flags:
        spans = assistant_spans(self.request, self.written, self.anchors, self.marker.marked, edges)
        learned = np.zeros(len(tokens), bool)
        for first, stop in token_ranges(tokens, spans):
            learned[first:stop] = True
        return learned


def token_ranges(tokens: Tokenization, spans: Iterable[Span]) -> Iterable[Span]:
    """For each span of the text, the tokens that have any of its characters."""
    bounds = np.array(list(spans), tokens.starts.dtype).reshape(-1, 2)
    firsts = tokens.ends.searchsorted(bounds[:, 0], side="right")
    return zip(firsts.tolist(), tokens.starts.searchsorted(bounds[:, 1]).tolist(), strict=True)


def as_trained(request: Request) -> Request:
    return replace(request, reply_header=False, prefill=False)


def draft_all(format_: Format, requests: Sequence[Request]) -> list[Draft | TokvizError]:
    markers = [Marker(request, parses_results=format_.parses_results) for request in requests]
    outcomes = format_.write([*requests, *(marker.request for marker in markers)])
    drafts: list[Draft | TokvizError] = []
    for request, marker, written, twin in zip(
        requests, markers, outcomes, outcomes[len(requests) :], strict=False
    ):
        if isinstance(written, TokvizError):
            drafts.append(written)
        else:
            anchors = (
                marker.anchors_in(written.text, twin.text) if isinstance(twin, Written) else []
            )
            drafts.append(Draft(format_, request, written, marker, anchors))
    return drafts
