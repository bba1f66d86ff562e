"""For Claude, whose tokenizer and prompt aren't published: a count that gives only shares."""

from collections.abc import Iterator

from tokviz.analysis.prompts.estimates.base import Charge, Estimate
from tokviz.analysis.prompts.parts import SCHEMA, PartKey
from tokviz.readers.requests.conversation import Message, Request, dumped


class TextsAlone(Estimate):
    name = "the texts alone, with tools in JSON"

    def opening(self, request: Request, notes: list[str]) -> Iterator[Charge]:
        for item, tool in enumerate(request.tools):
            yield Charge(PartKey("tools", None, item), dumped(tool.function))
        if request.reply_schema:
            yield Charge(SCHEMA, dumped(request.reply_schema))

    def contexts(self, request: Request) -> list[None]:
        return [None] * len(request.messages)

    def message(self, message: Message, index: int, context: None) -> Iterator[Charge]:
        yield from (Charge(PartKey("reasoning", index), text) for text in message.reasoning)
        yield from (Charge(PartKey("texts", index), text) for text in message.texts)
        for item, call in enumerate(message.calls):
            yield from (
                Charge(PartKey("calls", index, item), t) for t in (call.name, call.arguments)
            )


TEXTS_ALONE = TextsAlone()
