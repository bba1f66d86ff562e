"""A request written in a format, with the places of its parts and of the assistant's turns."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from tokviz.analysis.prompts.anchors import Anchor, Marker
from tokviz.analysis.prompts.extents import Extent, extents_of
from tokviz.analysis.prompts.formats.base import Format, Span, Written
from tokviz.analysis.prompts.parts import SCHEMA, PartKey
from tokviz.analysis.prompts.turns import TurnMarkers, assistant_spans
from tokviz.columns import Flags
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Request


@dataclass(eq=False)
class LocatedPrompt:
    format: Format
    request: Request
    written: Written
    marker: Marker
    anchors: list[Anchor]
    # False if the format refused a twin, so that a part with no anchor may still be in the prompt.
    is_sure: bool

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
        anchors = [anchor for anchor in self.anchors if marked[anchor.number].text.strip()]
        found = list(extents_of(prompt, anchors, marked, lambda n: self._outline_gaps.get(n)))
        if (schema := self.format.schema_text(self.request)) and (at := prompt.find(schema)) >= 0:
            found.append(Extent(at, at + len(schema), SCHEMA))
        return found

    def coverage(self) -> dict[PartKey, bool]:
        """For each part of which the prompt lacks something, whether it has any of it."""
        anchored = {anchor.number for anchor in self.anchors}
        present, lacking = set(), {}
        for number, each in enumerate(self.marker.marked):
            # A message that is only a tag such as <think> has its mark after that.
            is_there = (
                each.text.strip() in self.written.text if each.is_blank else number in anchored
            )
            if is_there:
                present.add(each.place)
            else:
                lacking[each.place] = False
        return {place: place in present for place in lacking}

    def turns(self, markers: TurnMarkers) -> list[Span]:
        """The stretches of the prompt that are trained on."""
        marked = self.marker.marked
        spans = list(assistant_spans(self.request, self.written, self.anchors, marked, markers))
        if not self.written.generated and not self._are_plausible(spans):
            raise TokvizError(
                f"The assistant's turns can't be located in {self.format.tokenizer.name}'s prompt "
                "for this conversation, so what is learned from it isn't known."
            )
        return spans

    def _leaves_out(self, unanchored: set[int]) -> bool:
        """Whether these messages add nothing to the prompt, so that no turn can include them."""
        messages = self.request.messages
        if self.is_sure:
            blank = {each.place.message for each in self.marker.marked if each.is_blank}
            unanchored = {i for i in unanchored & blank if messages[i].role in ("user", "tool")}
        if not unanchored:
            return True
        others = [message for index, message in enumerate(messages) if index not in unanchored]
        (written,) = self.format.write([replace(self.request, messages=others)])
        return isinstance(written, Written) and written.text == self.written.text

    def _are_plausible(self, spans: list[Span]) -> bool:
        """No turn holds another speaker's part, and no message can be hiding in one."""
        marked, messages = self.marker.marked, self.request.messages
        owners = [marked[anchor.number].place.message for anchor in self.anchors]
        if not self._leaves_out({*range(len(messages))} - {*owners}):
            return False
        others = [
            anchor.end
            for anchor, owner in zip(self.anchors, owners, strict=True)
            if owner is None or messages[owner].role != "assistant"
        ]
        return all(bisect_right(others, start) >= bisect_left(others, end) for start, end in spans)


def token_ranges(tokens: Tokenization, spans: list[Span]) -> Iterable[Span]:
    """For each span of the text, the tokens that have any of its characters."""
    bounds = np.array(spans, tokens.starts.dtype).reshape(-1, 2)
    firsts = tokens.ends.searchsorted(bounds[:, 0], side="right")
    return zip(firsts.tolist(), tokens.starts.searchsorted(bounds[:, 1]).tolist(), strict=True)


def within(tokens: Tokenization, spans: list[Span]) -> Flags:
    flags = np.zeros(len(tokens), bool)
    for first, stop in token_ranges(tokens, spans):
        flags[first:stop] = True
    return flags


def as_trained(request: Request) -> Request:
    return replace(request, reply_header=False, prefill=False)


def locate_all(format_: Format, prompts: Sequence[tuple[Request, Written]]) -> list[LocatedPrompt]:
    """Find the parts of requests that have been written."""
    parses = format_.parses_results
    markers = [Marker(request, parses_results=parses) for request, _ in prompts]
    twins = format_.write([marker.request for marker in markers])
    all_located = []
    for (request, written), marker, twin in zip(prompts, markers, twins, strict=True):
        if isinstance(twin, Written):
            anchors = marker.anchors_in(written.text, twin.text)
        else:
            anchors = marker.search_in(written.text)
        is_sure = isinstance(twin, Written)
        all_located.append(LocatedPrompt(format_, request, written, marker, anchors, is_sure))
    with_blanks = [each for each in all_located if any(m.is_blank for m in each.marker.marked)]
    markers = [Marker(each.request, parses_results=parses, blanks=True) for each in with_blanks]
    twins = format_.write([marker.request for marker in markers])
    for located, marker, twin in zip(with_blanks, markers, twins, strict=True):
        if isinstance(twin, Written):
            located.anchors = marker.with_blanks(located.anchors, located.written.text, twin.text)
        else:
            located.is_sure = False
    return all_located
