"""OpenAI's hosted models, by rules that fit their bills.

The costs of a message are from OpenAI's cookbook. That tools are billed as TypeScript, and the
costs around GPT-4's calls, are findings of the openai-chat-tokens project.
"""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from tokviz.analysis.prompts.estimates.base import Charge, Estimate, measured
from tokviz.analysis.prompts.estimates.schemas import OF_NAMED_SCHEMAS
from tokviz.analysis.prompts.estimates.typescript import declaration
from tokviz.analysis.prompts.parts import SCHEMA, TEMPLATE, PartKey
from tokviz.readers.requests.conversation import Message, ReplySchema, Request

TOKENIZERS = ("cl100k_base", "o200k_base")

_PER_MESSAGE, _PER_NAME, _PER_REPLY = 3, 1, 3
# What opens the tools or the reply's schema in Chat Completions, beyond a system message's header.
_PREFACE, _AROUND_SCHEMA = 3, 1
_PER_CHOSEN_TOOL, _PER_REFUSED_TOOLS = 4, 1
_INSTRUCTING = ("system", "developer")
# The server enforces these on the reply, and doesn't show them to the model.
_ENFORCED = ("required", "additionalProperties")


class _Generation(NamedTuple):
    """The tokens that it adds to the texts."""

    per_call: int
    # Around the tools, in Chat Completions and in Responses.
    around_tools: tuple[int, int]
    # To name the channel of an assistant's text.
    per_channel: int = 0
    # What a tool's name starts with in a call and in a result.
    namespace: str = "functions."
    # The header of such a model's reply is left open, and no chosen tool is written into it.
    reasons: bool = False


_GPT_4 = _Generation(per_call=3, around_tools=(2, 2), namespace="")
_GPT_4O = _Generation(per_call=4, around_tools=(2, 3))
_O_SERIES = _GPT_4O._replace(reasons=True)
_GPT_5 = _Generation(per_call=10, around_tools=(84, 8), per_channel=2, reasons=True)


def _tools(request: Request, is_terse: bool) -> Iterator[Charge]:
    places = [PartKey("tools", None, item) for item in range(len(request.tools))]
    texts = [declaration(tool.function, is_terse=is_terse) for tool in request.tools]
    texts = ["namespace functions {\n\n", *texts, "} // namespace functions"]
    # In o200k_base a comment's slashes join the line ends before them.
    for index, text in enumerate(texts):
        if text.startswith("//"):
            texts[index - 1 : index + 1] = texts[index - 1] + "//", text[2:]
    return map(Charge, [TEMPLATE, *places, TEMPLATE], texts)


def _as_shown(schema: Any, field: str = "") -> Any:
    if isinstance(schema, list):
        return [_as_shown(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if field in OF_NAMED_SCHEMAS:
        return {name: _as_shown(each) for name, each in schema.items()}
    return {
        key: _as_shown(value, key)
        for key, value in schema.items()
        if key not in _ENFORCED or isinstance(value, dict)
    }


def _reply_schema(reply: ReplySchema) -> Iterator[Charge]:
    comment = f"// {reply.description}\n" if reply.description else ""
    written = json.dumps(_as_shown(reply.schema), ensure_ascii=False, separators=(",", ":"))
    yield Charge(TEMPLATE, "# Response Formats\n\n")
    yield Charge(SCHEMA, f"## {reply.name or 'response'}\n\n{comment}{written}")


def _header(speaker: str, name: str = "") -> Iterator[Charge]:
    yield from (Charge(TEMPLATE, _PER_MESSAGE), Charge(TEMPLATE, speaker))
    if name:
        yield from (Charge(TEMPLATE, _PER_NAME), Charge(TEMPLATE, name))


class _Context(NamedTuple):
    # For a result, the tool that gave it.
    tool_name: str | None = None
    # Whether the tools or the reply's schema share this message's header.
    shares_header: bool = False
    # Whether a later item of the request has taken its place.
    is_compacted: bool = False


class OpenAIEstimate(Estimate):
    name = measured("OpenAI", 98, 100)

    def __init__(self, generation: _Generation, is_responses: bool) -> None:
        self._generation, self._is_responses = generation, is_responses

    def _opens_with_header(self, request: Request) -> bool:
        """Responses puts the tools and the schema in a message whose header isn't billed."""
        return bool(request.tools or request.reply_schema) and not self._is_responses

    def opening(self, request: Request, notes: list[str]) -> Iterator[Charge]:
        if self._opens_with_header(request):
            yield from (*_header("system"), Charge(TEMPLATE, _PREFACE))
        if request.tools:
            yield Charge(TEMPLATE, self._generation.around_tools[self._is_responses])
            yield from _tools(request, self._generation is _GPT_4)
        if request.reply_schema:
            yield Charge(TEMPLATE, _AROUND_SCHEMA)
            yield from _reply_schema(request.reply_schema)

    def contexts(self, request: Request) -> list[_Context]:
        messages = request.messages
        contexts = [_Context()] * len(messages)
        for index, name in request.tool_names().items():
            contexts[index] = _Context(name)
        if self._opens_with_header(request) and messages and messages[0].role in _INSTRUCTING:
            contexts[0] = _Context(shares_header=True)
        if compactions := request.uncounted.get('an item of type "compaction"'):
            last, _ = compactions[-1]
            for index, message in enumerate(messages):
                if 0 < message.number < last:
                    contexts[index] = _Context(is_compacted=True)
        return contexts

    def message(self, message: Message, index: int, context: _Context) -> Iterator[Charge]:
        if context.is_compacted:
            return
        if any(message.texts) or not message.calls:
            yield from self._said(message, index, context)
        if len(message.calls) > 1 and not self._is_responses and self._generation is not _GPT_4:
            yield from self._parallel_calls(message, index)
            return
        for item, call in enumerate(message.calls):
            place = PartKey("calls", index, item)
            yield from self._call_header(message)
            yield Charge(place, self._generation.namespace + call.name)
            yield Charge(place, call.arguments)

    def _said(self, message: Message, index: int, context: _Context) -> Iterator[Charge]:
        if context.tool_name is not None:
            yield from _header(self._generation.namespace + (context.tool_name or message.role))
        elif not context.shares_header:
            yield from _header(message.role, message.name)
        if message.role == "assistant":
            yield Charge(TEMPLATE, self._generation.per_channel)
        if any(message.texts):
            *texts, last = message.texts
            for text in [*texts, last + "\n" if context.shares_header else last]:
                yield Charge(PartKey("texts", index), text)

    def _call_header(self, message: Message) -> Iterator[Charge]:
        yield from _header(message.role, message.name)
        yield Charge(TEMPLATE, self._generation.per_call)

    def _parallel_calls(self, message: Message, index: int) -> Iterator[Charge]:
        """Chat Completions writes them as one call, to a tool that runs the others."""
        yield from self._call_header(message)
        yield Charge(TEMPLATE, 'multi_tool_use.parallel{"tool_uses":[')
        for item, call in enumerate(message.calls):
            # The last brace stands for the one token that also opens the next call.
            use = f'recipient_name":"functions.{call.name}","parameters":{call.arguments}}}'
            yield Charge(PartKey("calls", index, item), use)

    def closing(self, request: Request) -> Iterator[Charge]:
        if not request.reply_header:
            return
        if self._generation.reasons:
            yield Charge(TEMPLATE, _PER_REPLY - 1)
            return
        yield Charge(TEMPLATE, _PER_REPLY)
        if request.chosen_tool:
            yield from (Charge(TEMPLATE, _PER_CHOSEN_TOOL), Charge(TEMPLATE, request.chosen_tool))
        elif request.tools and request.tool_choice == "none":
            yield Charge(TEMPLATE, _PER_REFUSED_TOOLS)


_estimate = cache(OpenAIEstimate)


def estimate_for(tokenizer: str, model: str, api: str) -> Estimate:
    """With no `model`, o200k_base is GPT-4o's."""
    if tokenizer == "cl100k_base":
        generation = _GPT_4
    elif re.match(r"gpt-[5-9]", model):
        generation = _GPT_5
    else:
        generation = _O_SERIES if re.match(r"o\d", model) else _GPT_4O
    return _estimate(generation, api == "OpenAI Responses")
