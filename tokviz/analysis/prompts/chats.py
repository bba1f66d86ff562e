"""A conversation as the prompt that a chat model receives."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from tokviz import limits
from tokviz.analysis.prompts.chat_formats import Message, chat_format
from tokviz.columns import Flags
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import TokvizError, reported_as
from tokviz.loading import TokenizerLike, load

_ESTIMATED = ("cl100k_base", "o200k_base")
# OpenAI's cookbook: what each message, each name and the reply's opening cost.
_PER_MESSAGE, _PER_NAME, _PER_REPLY = 3, 1, 3
# Stands in for a message's content. No template treats it specially, and no text starts with it.
_PLACEHOLDER = "\U000f0000\U000f0001"


@dataclass(frozen=True, eq=False)
class Chat:
    tokenizer: Tokenizer
    format: str
    count: int
    # Each message's `role`, and the `tokens` of its content.
    messages: list[dict[str, Any]]
    # The prompt, and which of its tokens are the template's. None for an estimate.
    tokens: Tokenization | None = None
    from_template: Flags | None = None

    @property
    def overhead(self) -> int:
        return self.count - sum(message["tokens"] for message in self.messages)

    def to_dict(self) -> dict[str, Any]:
        found = {
            "tokenizer": self.tokenizer.name,
            "format": self.format,
            "count": self.count,
            "estimate": self.tokens is None,
            "overhead": self.overhead,
            "messages": self.messages,
        }
        if self.tokens is not None:
            found |= {"prompt": self.tokens.text, "ids": self.tokens.ids.tolist()}
        return found


def parse_messages(source: str) -> list[Message]:
    """Messages from JSON: a list, or a request that has one under "messages"."""
    try:
        document = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise TokvizError(f"The messages are not valid JSON: {error}.") from error
    for field in ("tools", "functions", "system") if isinstance(document, dict) else ():
        if document.get(field):
            raise TokvizError(f'tokviz counts only "messages". Remove "{field}" to count those.')
    return _checked(document.get("messages") if isinstance(document, dict) else document)


def _checked(messages: Any) -> list[Message]:
    if not isinstance(messages, list) or not 0 < len(messages) <= limits.CHAT_MESSAGES:
        raise TokvizError(
            f"Give a list of 1 to {limits.CHAT_MESSAGES} messages, such as "
            f'[{{"role": "user", "content": "Hi"}}].'
        )
    checked = []
    for number, message in enumerate(messages, 1):
        if not isinstance(message, dict) or not isinstance(message.get("role"), str):
            raise TokvizError(f'Message {number} has no "role".')
        content = (
            message.get("content") or "" if message.get("tool_calls") else message.get("content")
        )
        if isinstance(content, list):
            parts = [part.get("text") if isinstance(part, dict) else None for part in content]
            if not all(isinstance(part, str) for part in parts):
                raise TokvizError(
                    f"Message {number} has a part that isn't text, which can't be counted."
                )
            if len(parts) > 1:
                raise TokvizError(
                    f"Message {number} has several parts, which formats join in different "
                    "ways. Make it one text."
                )
            content = "".join(map(str, parts))
        if not isinstance(content, str):
            raise TokvizError(f'Message {number} has no text under "content".')
        checked.append(message | {"content": content})
    return checked


def _estimate(tokenizer: Tokenizer, messages: list[Message]) -> Chat:
    count = _PER_REPLY
    for message in messages:
        values = (value for value in message.values() if value is not None)
        count += _PER_MESSAGE + _PER_NAME * bool(message.get("name"))
        count += sum(tokenizer.count(v if isinstance(v, str) else json.dumps(v)) for v in values)
    contents = [{"role": m["role"], "tokens": tokenizer.count(m["content"])} for m in messages]
    return Chat(tokenizer, "an estimate, by the rule in OpenAI's cookbook", count, contents)


def _common_length(one: list[int], other: list[int]) -> int:
    size = min(len(one), len(other))
    return int(np.append(np.array(one[:size]) != other[:size], True).argmax())


def chat(messages: list[Message], tokenizer: TokenizerLike) -> Chat:
    """The prompt for OpenAI-style `messages`, in the format of the tokenizer's publisher."""
    tokenizer, messages = load(tokenizer), _checked(messages)
    if (entry := tokenizer.origin.known_entry) and entry.name in _ESTIMATED:
        return _estimate(tokenizer, messages)
    with reported_as(f"{tokenizer.name}'s chat format refuses these messages."):
        format_ = chat_format(tokenizer)
        ids = format_.encode(messages)
        from_template, contents = np.ones(len(ids), bool), []
        # A message's tokens are those that change when its content does. This holds for every
        # format, including ones that trim, move or drop content.
        for index, message in enumerate(messages):
            changed = message | {"content": message["content"] and _PLACEHOLDER}
            other = format_.encode([*messages[:index], changed, *messages[index + 1 :]])
            first = _common_length(ids, other)
            stop = len(ids) - _common_length(ids[first:][::-1], other[first:][::-1])
            contents.append(
                {"role": message["role"], "tokens": int(from_template[first:stop].sum())}
            )
            from_template[first:stop] = False
    return Chat(tokenizer, format_.name, len(ids), contents, tokenizer.from_ids(ids), from_template)
