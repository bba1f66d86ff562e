"""Llama 3 and 4, as llama-models writes them.

Meta's own classes import PyTorch and Pillow for images, so the turns are laid out here and the
tests hold them to Meta's. The words around tools come from the guides in llama-models.
"""

import json
import re
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from tokviz.analysis.prompts.formats import mapping
from tokviz.analysis.prompts.formats.base import CodedFormat, Piece
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Call, Message, Request, dumped

_ROLES = {"system": "system", "user": "user", "assistant": "assistant", "tool": "ipython"}


class _Specials(NamedTuple):
    header_start: str
    header_end: str
    end_of_turn: str
    # What ends a call or a result.
    end_of_step: str


GENERATIONS = {
    "llama-3": _Specials("<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>", "<|eot_id|>"),
    "llama-4": _Specials("<|header_start|>", "<|header_end|>", "<|eot|>", "<|eom|>"),
}


# Llama 3's own tools, and the one argument that each takes.
_BUILT_IN = {
    **dict.fromkeys(("brave_search", "wolfram_alpha", "photogen"), "query"),
    "code_interpreter": "code",
}


@cache
def _from_guide(name: str, pattern: str) -> tuple[str, ...]:
    """llama-models has no code for the words around tools, only examples in its guides."""
    guide = (resources.files("llama_models") / name).read_text("utf-8")
    if not (found := re.search(pattern, guide, re.DOTALL)):
        raise TokvizError("This version of llama-models doesn't say how tools are written.")
    return found.groups()


def _around_tools_of_3() -> tuple[str, ...]:
    return _from_guide(
        "llama3_1/prompt_format.md",
        r"## JSON based tool calling.*?user<\|end_header_id\|>\n\n(.*?)\{.*?\n\}(\n[^<]*)",
    )


def _with_tools_of_3(request: Request) -> list[Message]:
    """They are a user's message of their own, after the system text."""
    before, after = _around_tools_of_3()
    messages = request.messages
    tools = [json.dumps(tool.to_openai(), indent=4, ensure_ascii=False) for tool in request.tools]
    place = next((i for i, m in enumerate(messages) if m.role != "system"), len(messages))
    listing = Message("user", [before + "\n".join(tools) + after])
    return [*messages[:place], listing, *messages[place:]]


def _with_tools_of_4(request: Request) -> list[Message]:
    """They follow the first question, in its message.

    The package has no guide to Llama 4. That is Llama 3.2's, but for two words and the last line.
    """
    last_line, opening, before, after = _from_guide(
        "llama3_2/text_prompt_format.md",
        r"\n(You SHOULD NOT[^\n]*).*?calling with user message.*?user<\|end_header_id\|>\n\n"
        r"(\w+: )[^\n]*(\n[^\n]*\n)\[.*?\n\](\n\n[^\n]*\n\n)",
    )
    tools = json.dumps([tool.function for tool in request.tools], indent=4, ensure_ascii=False)
    listing = before + tools + after.replace(",Put it", ", put them") + last_line
    messages = list(request.messages)
    place = next((i for i, m in enumerate(messages) if m.role != "system"), len(messages))
    if place == len(messages) or messages[place].role != "user":
        messages.insert(place, Message("user"))
    asked = messages[place]
    messages[place] = replace(asked, texts=["".join([opening, *asked.texts, listing])])
    return messages


def _is_built_in(call: Call, request: Request) -> bool:
    """A tool that the request declares is the user's own, whatever it is called."""
    if call.name not in _BUILT_IN or any(tool.name == call.name for tool in request.tools):
        return False
    return isinstance(call.values, dict) and list(call.values) == [_BUILT_IN[call.name]]


def _call_of_3(call: Call, request: Request) -> str:
    if not _is_built_in(call, request):
        return json.dumps({"type": "function", "name": call.name, "parameters": call.values})
    (value,) = call.values.values()
    return str(value) if call.name == "code_interpreter" else f'{call.name}.call(query="{value}")'


def _in_python(value: Any) -> str:
    """Meta's examples quote strings as JSON does."""
    if isinstance(value, list):
        return f"[{', '.join(map(_in_python, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_python(k)}: {_in_python(v)}" for k, v in value.items()) + "}"
    return dumped(value) if isinstance(value, str) else str(value)


def _calls_of_4(calls: list[Call]) -> str:
    def arguments(values: Any) -> str:
        if not isinstance(values, dict):
            return _in_python(values)
        return ", ".join(f"{name}={_in_python(value)}" for name, value in values.items())

    return f"[{', '.join(f'{call.name}({arguments(call.values)})' for call in calls)}]"


class MetaFormat(CodedFormat):
    name = "Meta's format, as in llama-models"

    def __init__(self, tokenizer: Tokenizer, generation: str) -> None:
        super().__init__(tokenizer)
        self._is_third = generation == "llama-3"
        self._header_start, self._header_end, self._end_of_turn, self._end_of_step = (
            [tokenizer.engine.specials[spelling]] for spelling in GENERATIONS[generation]
        )

    def as_template(self) -> str:
        if not self._is_third:
            return ""
        before, after = map(json.dumps, _around_tools_of_3())
        words = f"{{%- set before_tools = {before} %}}\n{{%- set after_tools = {after} %}}\n"
        return words + (resources.files(__package__) / "llama_3.jinja").read_text("utf-8")

    def _header(self, role: str) -> list[Piece]:
        if role not in _ROLES:
            raise TokvizError(f"Meta's roles are system, user, assistant and tool, not {role!r}.")
        return [self._header_start, _ROLES[role], self._header_end, "\n\n"]

    def pieces(self, request: Request, notes: list[str]) -> list[Piece]:
        request = mapping.developer_as_system(request, notes)
        messages = request.messages
        if request.tools:
            example = (
                "JSON example of its guide to Llama 3.1"
                if self._is_third
                else "example of its guide to Llama 4 that has them in the user's message"
            )
            notes.append(
                f"Meta leaves the wording around tools to the application. This is the {example}."
            )
            messages = (_with_tools_of_3 if self._is_third else _with_tools_of_4)(request)
        specials = self.tokenizer.engine.specials
        pieces: list[Piece] = [[specials["<|begin_of_text|>"]]]
        for message in messages:
            pieces += self._header(message.role)
            calls = message.calls if message.role == "assistant" else []
            if not calls:
                pieces += message.texts
            elif self._is_third:
                if calls[0].name == "code_interpreter" and _is_built_in(calls[0], request):
                    pieces.append([specials["<|python_tag|>"]])
                pieces += [*message.texts, *(_call_of_3(call, request) for call in calls)]
            else:
                pieces += [*message.texts, _calls_of_4(calls)]
            is_step = calls or message.role == "tool"
            pieces.append(self._end_of_step if is_step else self._end_of_turn)
        if request.reply_header:
            pieces += self._header("assistant")
        return pieces
