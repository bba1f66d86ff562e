"""Reuse what one conversation showed about a format for others of the same shape.

Most rows of a dataset have the same few runs of roles. Where a prompt is exactly an earlier one
with other texts in it, the assistant's turns start and end at the same places between them.
"""

from bisect import bisect_right
from collections.abc import Hashable
from itertools import accumulate, chain

from tokviz.analysis.prompts.anchors import STEERING
from tokviz.analysis.prompts.formats.base import Span
from tokviz.analysis.prompts.located import LocatedPrompt
from tokviz.readers.requests.conversation import Request


def shape_of(request: Request) -> tuple[Hashable, list[str]]:
    """All of a request but its texts, and those. None unless each message is one text."""
    has_settings = request.options or request.reasoning_effort or request.reply_schema
    if request.tools or has_settings or request.tool_choice != "auto":
        return None, []
    shape: list[Hashable] = []
    cores = []
    for message in request.messages:
        if len(message.texts) != 1 or message.calls or message.reasoning or message.extras:
            return None, []
        (text,) = message.texts
        core = text.strip()
        if not core or STEERING.search(core):
            return None, []
        # Templates differ in the whitespace that they keep, so that belongs to the shape.
        edges = None if len(core) == len(text) else tuple(text.split(core))
        switches = message.trained, message.is_commentary
        shape.append((message.role, message.number, message.name, switches, edges))
        cores.append(core)
    return tuple(shape), cores


class Layout:
    """A prompt without its texts, and its turns as places in the stretches between them."""

    def __init__(self, located: LocatedPrompt, turns: list[Span]) -> None:
        gap_starts = [0, *(anchor.end for anchor in located.anchors)]
        gap_ends = [*(anchor.start for anchor in located.anchors), None]
        gaps = (located.written.text[a:b] for a, b in zip(gap_starts, gap_ends, strict=True))
        self._pieces = [piece for gap in gaps for piece in (gap, "")]
        bounds = list(chain.from_iterable(turns))
        indices = [bisect_right(gap_starts, bound) - 1 for bound in bounds]
        self._bounds = [
            (2 * index, bound - gap_starts[index])
            for index, bound in zip(indices, bounds, strict=True)
        ]

    def turns_in(self, prompt: str, cores: list[str]) -> list[Span] | None:
        """None unless `prompt` is this layout around these texts."""
        pieces = self._pieces[:-1]
        if len(pieces) != 2 * len(cores) + 1:
            return None
        pieces[1::2] = cores
        if "".join(pieces) != prompt:
            return None
        starts = [0, *accumulate(map(len, pieces))]
        bounds = [starts[piece] + offset for piece, offset in self._bounds]
        return list(zip(bounds[::2], bounds[1::2], strict=True))
