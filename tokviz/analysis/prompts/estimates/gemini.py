"""Gemini, by rules that fit its bills. Each generation writes tools and calls in its own way."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from tokviz.analysis.prompts.estimates import python_stubs
from tokviz.analysis.prompts.estimates.base import Charge, Estimate, measured
from tokviz.analysis.prompts.estimates.schemas import expanded, kind_of, nested_in
from tokviz.analysis.prompts.parts import SCHEMA, TEMPLATE, PartKey
from tokviz.readers.requests.conversation import Call, Json, Message, Request, dumped, parsed

TOKENIZERS = ("gemini-1.5", "gemma-3", "gemma-4")

_Costs = Iterable[str | int]


class _GeminiEstimate(Estimate):
    name = measured("Gemini", 24, 25)
    per_turn = 1

    @abstractmethod
    def tool(self, function: Json) -> _Costs: ...

    @abstractmethod
    def call(self, call: Call) -> _Costs: ...

    @abstractmethod
    def result(self, name: str, value: Any) -> _Costs: ...

    def opening(self, request: Request, notes: list[str]) -> Iterator[Charge]:
        for item, tool in enumerate(request.tools):
            yield from (Charge(PartKey("tools", None, item), c) for c in self.tool(tool.function))
        if reply := request.reply_schema:
            if reply.is_json_schema:
                notes.append("Gemini's bills show no charge for a reply's schema in JSON Schema.")
            else:
                yield from (Charge(SCHEMA, text) for text in _schema_strings(reply.schema))

    def contexts(self, request: Request) -> list[str | None]:
        """For a result, the tool that gave it."""
        return list(map(request.tool_names().get, range(len(request.messages))))

    def message(self, message: Message, index: int, context: str | None) -> Iterator[Charge]:
        yield Charge(TEMPLATE, self.per_turn)
        yield from (Charge(PartKey("reasoning", index), text) for text in message.reasoning)
        costs: _Costs = message.texts
        if context is not None:
            costs = self.result(context, _response(message))
        yield from (Charge(PartKey("texts", index), cost) for cost in costs)
        for item, call in enumerate(message.calls):
            yield from (Charge(PartKey("calls", index, item), cost) for cost in self.call(call))

    def received(self, result: Message) -> list[str]:
        return ["\n".join(filter(None, _strings(_response(result))))]


def _response(result: Message) -> Json | str:
    """An object arrives as its values, without its layout. Anything else arrives as text."""
    text = "\n".join(result.texts)
    return value if isinstance(value := parsed(text), dict) else text


def _strings(value: Any) -> Iterator[str]:
    """Keys and strings. Numbers cost nothing."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from (str(key), *_strings(item))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _schema_strings(schema: Any) -> Iterator[str]:
    keywords = ("format", "description", "enum", "required", "example", "default")
    for each in nested_in(expanded(schema)):
        yield from (kind_of(each), *each.get("properties", ()))
        for keyword in (*keywords, "property_ordering", "propertyOrdering"):
            yield from _strings(each.get(keyword))


class _BareStrings(_GeminiEstimate):
    """Up to Gemini 2.0, the bill has each name and text alone, and nothing around them."""

    per_turn = 0

    def tool(self, function: Json) -> _Costs:
        yield from (function["name"], function.get("description") or "")
        yield from _schema_strings(function.get("parameters"))
        yield from _schema_strings(function.get("response"))

    def call(self, call: Call) -> _Costs:
        return call.name, *_strings(call.values)

    def result(self, name: str, value: Any) -> _Costs:
        return name, *_strings(value)


class _Python(_GeminiEstimate):
    """Gemini 2.5."""

    def tool(self, function: Json) -> _Costs:
        return [python_stubs.declaration(function)]

    def call(self, call: Call) -> _Costs:
        return 1, python_stubs.invocation(call)

    def result(self, name: str, value: Any) -> _Costs:
        return [dumped({f"{name}_response": value})]


def _compact(value: Any) -> Iterator[str | None]:
    """As JSON with bare keys and no spaces. None is the token that quotes a string."""
    if isinstance(value, str):
        yield from (None, value, None)
    elif isinstance(value, dict):
        yield "{"
        for position, key in enumerate(sorted(value, key=str)):
            yield from ("," * bool(position) + f"{key}:", *_compact(value[key]))
        yield "}"
    elif isinstance(value, list):
        yield "["
        for position, item in enumerate(value):
            yield from ("," * bool(position), *_compact(item))
        yield "]"
    else:
        yield json.dumps(value)


def _block(heading: str, value: Any) -> Iterator[str | int]:
    """Between two special tokens. The last None stands for the second."""
    yield 1
    run = [heading]
    for piece in (*_compact(value), None):
        if piece is None:
            yield from ("".join(run), 1)
            run = []
        else:
            run.append(piece)


def _in_own_dialect(given: Any) -> Json:
    schema = expanded(given)
    for each in nested_in(schema):
        if kind := kind_of(each):
            each["type"] = kind.upper()
        for key in ("properties", "required", "additionalProperties"):
            if not each.get(key):
                each.pop(key, None)
        each.pop("const", None)
    return schema


class _Blocks(_GeminiEstimate):
    """Gemini 3, with a block for each tool, call and result."""

    def tool(self, function: Json) -> _Costs:
        fields = {key: _in_own_dialect(function.get(key)) for key in ("parameters", "response")}
        given = {"description": function.get("description"), **fields}
        return _block(f"declaration:{function['name']}", {k: v for k, v in given.items() if v})

    def call(self, call: Call) -> _Costs:
        return _block(f"call:{call.name}", call.values)

    def result(self, name: str, value: Any) -> _Costs:
        return _block(f"response:{name}", value)


_BARE_STRINGS, _PYTHON, _BLOCKS = _BareStrings(), _Python(), _Blocks()


def estimate_for(tokenizer: str, model: str) -> Estimate:
    """With no `model`, gemma-3 is Gemini 2.5's."""
    if tokenizer == "gemini-1.5" or model.startswith("gemini-2.0"):
        return _BARE_STRINGS
    is_from_3 = re.match(r"gemini-([3-9]|(flash|pro).*-latest)", model)
    return _BLOCKS if is_from_3 or tokenizer == "gemma-4" else _PYTHON
