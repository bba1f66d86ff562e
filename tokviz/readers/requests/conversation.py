"""A request, whichever API it was written for."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Json = dict[str, Any]

_CONTENT = re.compile(r"\S")


def parsed(text: str) -> Any:
    """The value that `text` writes in JSON, or the text itself if it isn't JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def parsed_in_a_row(source: str, decoder: json.JSONDecoder) -> Any:
    """One JSON value. Several in a row, as in JSON Lines or from jq, become a list."""
    values, end = [], 0
    while start := _CONTENT.search(source, end):
        value, end = decoder.raw_decode(source, start.start())
        values.append(value)
    return values[0] if len(values) == 1 else values


def dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def objects_in(value: Any) -> list[Json]:
    """The objects in a list. Anything else has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def without_nulls(value: Any) -> Any:
    """Arrow gives each object in a column every field that any has. trl drops those too."""
    if isinstance(value, dict):
        return {key: without_nulls(inner) for key, inner in value.items() if inner is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


class Call(NamedTuple):
    name: str
    # As the model wrote them, which is normally a JSON object.
    arguments: str
    id: str = ""

    @property
    def values(self) -> Any:
        return parsed(self.arguments or "{}")


class Tool(NamedTuple):
    # In OpenAI's shape: name, description and parameters, with keys in the order given.
    function: Json

    @property
    def name(self) -> str:
        return self.function["name"]

    def to_openai(self) -> Json:
        return {"type": "function", "function": self.function}


class ReplySchema(NamedTuple):
    schema: Json
    name: str = ""
    description: str = ""
    # False for Gemini's own dialect, which it bills differently.
    is_json_schema: bool = True


@dataclass(slots=True)
class Message:
    # A call's result has the role "tool".
    role: str
    texts: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    # The speaker's name, or that of the tool which gave a result.
    name: str = ""
    call_id: str = ""
    # False for a turn that a fine-tuning file gives a weight of 0, or puts in the prompt.
    trained: bool = True
    # Its place in the body's own list, from 1. A system text outside that list has 0.
    number: int = 0
    # Fields that no API defines. A chat template may read them.
    extras: Json = field(default_factory=dict)
    # Whether the assistant said this on the way to its answer.
    is_commentary: bool = False
    # In a log, the same for the same message in the same place of any request. Otherwise 0.
    fingerprint: int = field(default=0, compare=False)

    def with_content(self, texts: list[str], reasoning: list[str], calls: list[Call]) -> "Message":
        # dataclasses.replace takes five times as long, and a dataset has millions of messages.
        return Message(
            self.role,
            texts,
            reasoning,
            calls,
            self.name,
            self.call_id,
            self.trained,
            self.number,
            self.extras,
            self.is_commentary,
        )


@dataclass(slots=True)
class Request:
    messages: list[Message] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    model: str = ""
    api: str = ""
    # Variables for a chat template, such as enable_thinking.
    options: Json = field(default_factory=dict)
    reasoning_effort: str = ""
    # "auto", "none" or "required", and the one tool that is required, if any.
    tool_choice: str = "auto"
    chosen_tool: str = ""
    reply_schema: ReplySchema | None = None
    # Whether the prompt ends by opening a reply, and whether it stops inside the last message.
    reply_header: bool = True
    prefill: bool = False
    # What was mapped, and what isn't counted.
    notes: list[str] = field(default_factory=list)
    # What the reader left out, each time with its message's number and its value.
    uncounted: dict[str, list[tuple[int, Any]]] = field(default_factory=dict)
    # Whether a provider bills for some of that, as for an image, a hosted tool or a stored turn.
    has_unseen_cost: bool = False
    # A dataset's prompt and completion, if both are bare texts, which a trainer may simply join.
    plain_pair: tuple[str, str] | None = None

    def add(self, part: "Request") -> None:
        """All but the messages of a request that was read from a part of this one's body."""
        self.tools += part.tools
        self.prefill |= part.prefill
        self.has_unseen_cost |= part.has_unseen_cost
        for what, found in part.uncounted.items():
            self.uncounted.setdefault(what, []).extend(found)

    def tool_names(self) -> dict[int, str]:
        """For the index of each result, the name of the tool that gave it, or ""."""
        called, names = {}, {}
        unanswered: Iterator[Call] = iter(())
        for index, message in enumerate(self.messages):
            if message.calls:
                called.update({call.id: call.name for call in message.calls})
                unanswered = iter(message.calls)
            if message.role == "tool":
                # Results without IDs come in the order of their calls.
                in_turn = next(unanswered, None)
                if in_turn and not message.call_id:
                    names[index] = message.name or in_turn.name
                else:
                    names[index] = message.name or called.get(message.call_id, "")
        return names
