"""The shapes that fine-tuning datasets come in, each rewritten as an API's body.

A body keeps every field of its row that didn't go into the conversation, so that the body's reader
names it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from tokviz.errors import TokvizError
from tokviz.readers.requests.cells import plain, unpacked
from tokviz.readers.requests.conversation import Json
from tokviz.readers.requests.reading import UNUSED_FIELDS
from tokviz.readers.requests.row_turns import as_messages, holds_messages, role_of, turns_in

# In ms-swift's pairs, the second side is the first with another last turn.
_LAST_TURN_REJECTED = ("messages", "rejected_response")
_PAIRS = (
    ("chosen", "rejected"),
    ("preferred_output", "non_preferred_output"),
    ("chosen_messages", "rejected_messages"),
    ("chosen_response", "rejected_response"),
    ("messages", "rejected_messages"),
    _LAST_TURN_REJECTED,
)
_PROMPTS = ("prompt", "question", "instruction", "input")
_ALPACA = "Alpaca rows"
# The field of a rewritten body that keeps a prompt and a completion which were bare texts.
PLAIN_PAIR = "plain pair"
_SINGLE_TURNS = {
    ("prompt", "completion"): "prompts and completions",
    ("prompt", "response"): "prompts and completions",
    ("query", "response"): "prompts and completions",
    ("instruction", "output"): _ALPACA,
    ("instruction", "response"): _ALPACA,
    ("text_input", "output"): "prompts and completions",
    ("input_text", "output_text"): "prompts and completions",
}
_USUAL_CHATS = ("messages", "conversations", "contents")
_SHAPE_FIELDS = {*_USUAL_CHATS, *(name for names in (*_PAIRS, *_SINGLE_TURNS) for name in names)}
# A table keeps these as text.
_PACKED = ("tools", "functions", "chat_template_kwargs", "systemInstruction", "system_instruction")


class Shape(NamedTuple):
    title: str
    # The field that opens the conversation, and each field that ends it.
    opening: str | None
    endings: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [self.opening, *self.endings] if self.opening else list(self.endings)

    @property
    def sides(self) -> tuple[str, ...]:
        """The names of a pair's two conversations. Any other row has one, with no name."""
        return self.endings if len(self.endings) > 1 else ("",)

    def body(self, row: Json, side: str = "") -> Json:
        """One side's conversation. With no `side`, a pair's second stays as an unused field."""
        rest = plain(row)  # A copy, which loses each field that goes into the conversation.
        if self.endings:
            messages = self._exchange(rest, side)
        else:
            opening = str(self.opening)
            messages = _required(turns_in(rest.pop(opening, None), None, opening, rest), opening)
        field = field_for(messages, "input" if self.columns == ["input"] else "messages")
        if field == "messages":
            messages = self._with_system(self._with_history(messages, rest), rest)
        for name in rest.keys() & _PACKED:
            rest[name] = unpacked(rest[name] or None)
        if unused := [name for name in rest if name in _SHAPE_FIELDS or name == field]:
            rest[UNUSED_FIELDS] = rest.get(UNUSED_FIELDS, {}) | {n: rest.pop(n) for n in unused}
        pair = [row.get(name) for name in self.columns]
        if self.title == "prompts and completions" and pair == [*map(_content, messages)]:
            rest[PLAIN_PAIR] = pair
        return {field: messages, **rest}

    def _exchange(self, rest: Json, side: str) -> list[Any]:
        """A prompt and one reply, of which only the reply is learned."""
        given = self._take_prompt(rest)
        prompt = turns_in(given, "user", self.opening or "", rest)
        is_bare = isinstance(given, str) and prompt == [{"role": "user", "content": given}]
        ending = side or self.endings[0]
        replies = self._replies(rest, prompt[0] if is_bare else None)
        reply = _required(replies[ending], ending)
        for name in self.endings if side else (ending,):
            rest.pop(name, None)
        # Some datasets repeat the prompt in the reply, and some have it only there.
        if prompt and len(reply) > len(prompt) and reply[: len(prompt)] == prompt and not is_bare:
            reply = reply[len(prompt) :]
        elif (is_bare or not prompt) and len(reply) > 1 and role_of(reply[0]) != "assistant":
            if is_bare and prompt[0] not in reply:
                rest[UNUSED_FIELDS] = {self.opening: given}
            start = _shared_start([turns for turns in replies.values() if turns])
            prompt, reply = reply[:start], reply[start:]
        elif self.opening:
            _required(prompt, self.opening)
        return [*map(_unlearned, prompt), *reply]

    def _take_prompt(self, rest: Json) -> Any:
        given = rest.pop(self.opening, None) if self.opening else []
        if self.opening != "instruction" or not isinstance(given, str):
            return given
        more = [name for name in ("input", "context") if isinstance(rest.get(name), str)]
        return "\n\n".join(filter(None, [given, *map(rest.pop, more)]))

    def _replies(self, rest: Json, bare_prompt: Json | None) -> dict[str, list[Any]]:
        """The turns under each ending."""
        first, said = self.endings[0], rest.get(self.endings[0])
        if bare_prompt and len(self.endings) == 1 and isinstance(said, str):
            # A model can be taught to write JSON that looks like a conversation.
            turns = turns_in(said, "assistant", first, {})
            if role_of(turns[0]) != "assistant" and bare_prompt not in turns:
                return {first: [{"role": "assistant", "content": said}]}
        replies = {name: turns_in(rest.get(name), "assistant", name, rest) for name in self.endings}
        if self.endings == _LAST_TURN_REJECTED:
            other = _required(replies["rejected_response"], "rejected_response")
            replies["rejected_response"] = replies["messages"][:-1] + other
        return replies

    def _with_history(self, messages: list[Any], rest: Json) -> list[Any]:
        history = unpacked(rest.get("history"))
        if isinstance(history, list) and all(map(_is_exchange, history)):
            earlier = [
                {"role": role, "content": text}
                for each in history
                for role, text in zip(("user", "assistant"), each, strict=True)
            ]
        elif isinstance(history, list) and holds_messages(history):
            earlier = as_messages(history)
        else:
            return messages
        del rest["history"]
        # LLaMA-Factory and ms-swift learn the replies in a row's history.
        if self.endings and self.title != _ALPACA and self.opening != "query":
            earlier = list(map(_unlearned, earlier))
        opening = list(takewhile(lambda turn: role_of(turn) == "system", messages))
        return [*opening, *earlier, *messages[len(opening) :]]

    def _with_system(self, messages: list[Any], rest: Json) -> list[Any]:
        if _are_text_blocks(blocks := unpacked(rest.get("system"))):
            rest["system"] = blocks
        for name in ("system_prompt", "system"):
            if not (system := rest.get(name)) or not isinstance(system, str):
                continue
            first = {"role": "system", "content": system}
            if messages[0] == first:
                del rest[name]
            # Beside "messages", that field can be Anthropic's, which its own reader takes.
            elif name != "system" or self.columns != ["messages"]:
                messages = [first, *messages]
                del rest[name]
        return messages


def _are_text_blocks(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(block, dict) and "text" in block for block in value or [None]
    )


def field_for(items: Sequence[Any], usual: str = "messages") -> str:
    """The field of a body in which a list of these would be."""
    for item in items:
        if not isinstance(item, dict):
            if hasattr(item, "parts"):
                return "contents"
            if hasattr(item, "status") or hasattr(item, "call_id"):
                return "input"
        elif item.get("role") is None and ("type" in item or item.keys() == {"id"}):
            return "input"
        elif "tool_calls" in item:
            return "messages"
        elif parts := item.get("parts"):
            # OpenTelemetry's parts have a type, and Gemini's don't.
            is_typed = isinstance(parts, list) and isinstance(parts[0], dict) and "type" in parts[0]
            return "messages" if is_typed else "contents"
    return usual


def _is_exchange(value: Any) -> bool:
    return isinstance(value, list | tuple) and len(value) == 2


def _content(turn: Any) -> Any:
    return turn.get("content") if isinstance(turn, dict) else None


def _unlearned(turn: Any) -> Any:
    return turn | {"weight": 0} if isinstance(turn, dict) and role_of(turn) == "assistant" else turn


def _shared_start(sides: list[list[Any]]) -> int:
    """How many turns the sides have in common, as trl finds a prompt. Each keeps at least one."""
    first, *others = sides
    pairs = zip(first[:-1], *(other[:-1] for other in others), strict=False)
    return len(list(takewhile(lambda turns: turns.count(turns[0]) == len(turns), pairs)))


def _required(turns: list[Any], field: str | None) -> list[Any]:
    if not turns:
        raise TokvizError(f"There is no text or message under {field!r}.")
    return turns


def shapes_among(
    fields: Collection[str], is_chat: Callable[[str], bool], is_number: Callable[[str], bool]
) -> Iterator[Shape]:
    """The ways to read rows with these fields as conversations, likeliest first."""
    chats = sorted(filter(is_chat, fields), key=lambda field: field not in _USUAL_CHATS)
    for pair in _PAIRS:
        if pair[1] in fields and pair[0] in fields and not any(map(is_number, pair)):
            openings = [name for name in (*_PROMPTS, *chats) if name in fields and name not in pair]
            yield Shape("preference pairs, each as two conversations", [*openings, None][0], pair)
    whole = [field for field in chats if field not in ("prompt", "completion", "history")]
    yield from (Shape("conversations", field) for field in whole)
    for (prompt, reply), title in _SINGLE_TURNS.items():
        if prompt in fields and reply in fields:
            yield Shape(title, prompt, (reply,))
    yield from (Shape("conversations", field) for field in chats if field not in whole)


def shape_of_row(row: Json) -> Shape | None:
    """In a table of mixed shapes, a row has empty cells for those of the others."""
    row = plain(row)
    fields = [field for field, value in row.items() if value is not None]
    shapes = shapes_among(
        fields, lambda field: holds_messages(row[field]), lambda f: isinstance(row[f], int | float)
    )
    return next((shape for shape in shapes if _is_filled(shape, row)), None)


def _is_filled(shape: Shape, row: Json) -> bool:
    if shape.endings[:1] == ("messages",):
        return bool(row[shape.endings[1]])
    return any(row[field] for field in (shape.endings if shape.sides[0] else shape.columns))
