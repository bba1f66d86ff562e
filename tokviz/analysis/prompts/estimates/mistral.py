"""Mistral's hosted models that mistral-common names no tokenizer for, such as those in -latest.

Their bills fit versions 13 and 15 of its format, on the vocabulary of `tekken`. That file has an
older format, and lacks the newer special tokens.
"""

import re
from collections.abc import Iterator

from tokviz.analysis.prompts.estimates.base import Charge, Estimate, measured
from tokviz.analysis.prompts.parts import TEMPLATE, PartKey
from tokviz.readers.requests.conversation import Message, Request, dumped

# These have version 15, which states the reasoning effort even when the request gives none.
_WITH_SETTINGS = re.compile(
    r"mistral-(small|medium)-(latest|2[6-9]\d\d|3[-.]5)|magistral-small-latest"
)
_SPECIAL = Charge(TEMPLATE, 1)


def _tools(request: Request) -> Iterator[Charge]:
    yield _SPECIAL
    for item, tool in enumerate(request.tools):
        function = {
            "name": tool.name,
            "description": tool.function.get("description") or "",
            "parameters": tool.function.get("parameters") or {},
        }
        written = dumped({"type": "function", "function": function})
        before, after = " " if item else "[", "]" if item == len(request.tools) - 1 else ","
        yield Charge(PartKey("tools", None, item), before + written + after)
    yield _SPECIAL


class MistralEstimate(Estimate):
    name = measured("Mistral", 16, 17)

    def __init__(self, usual_effort: str) -> None:
        self._usual_effort = usual_effort

    def opening(self, request: Request, notes: list[str]) -> Iterator[Charge]:
        yield _SPECIAL
        if request.tools:
            yield from _tools(request)
        if effort := self._usual_effort and (request.reasoning_effort or self._usual_effort):
            yield from (_SPECIAL, Charge(TEMPLATE, dumped({"reasoning_effort": effort})), _SPECIAL)

    def contexts(self, request: Request) -> list[bool]:
        """Whether the model continues the message."""
        last = len(request.messages) - 1
        return [request.prefill and index == last for index in range(last + 1)]

    def message(self, message: Message, index: int, context: bool) -> Iterator[Charge]:
        if message.role != "assistant":
            yield _SPECIAL
        if any(message.reasoning):
            thought = Charge(PartKey("reasoning", index), "\n".join(message.reasoning))
            yield from (_SPECIAL, thought, _SPECIAL)
        yield Charge(PartKey("texts", index), "\n\n".join(filter(None, message.texts)))
        for item, call in enumerate(message.calls):
            place = PartKey("calls", index, item)
            yield from (_SPECIAL, Charge(place, call.name))
            yield from (_SPECIAL, Charge(place, dumped(call.values)))
        if not context:
            yield _SPECIAL


_PLAIN, _REASONING = MistralEstimate(""), MistralEstimate("none")


def estimate_for(model: str) -> Estimate:
    return _REASONING if _WITH_SETTINGS.fullmatch(model) else _PLAIN
