"""Llama 3 and 4, as llama-models writes them.

Meta's own classes import PyTorch and Pillow for images, so the turns are laid out here and the
tests hold them to Meta's. Calls, and the words around tools, come from llama-models itself.
"""

import json
import re
from functools import cache
from importlib import resources
from typing import NamedTuple

from tokviz.analysis.prompts.formats import mapping
from tokviz.analysis.prompts.formats.base import CodedFormat, Piece
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Call, Message, Request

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


@cache
def _words_around_tools() -> tuple[str, str]:
    """llama-models has no code for this, only the example in its description of the format."""
    guide = (resources.files("llama_models") / "llama3_1/prompt_format.md").read_text("utf-8")
    found = re.search(
        r"## JSON based tool calling.*?user<\|end_header_id\|>\n\n(.*?)\{.*?\n\}(\n[^<]*)",
        guide,
        re.DOTALL,
    )
    if not found:
        raise TokvizError("This version of llama-models doesn't say how tools are written.")
    return found[1], found[2]


def _call_text(call: Call) -> str:
    from llama_models.datatypes import ToolCall, ToolPromptFormat
    from llama_models.llama3.tool_utils import ToolUtils

    theirs = ToolCall(call_id=call.id, tool_name=call.name, arguments=call.values)
    return ToolUtils.encode_tool_call(theirs, ToolPromptFormat.json)


def _with_tools(request: Request, notes: list[str]) -> list[Message]:
    """The tools go in a user's message, after the system text."""
    messages = request.messages
    if not request.tools:
        return messages
    notes.append(
        "Meta leaves the wording around tools to the application. This is the JSON example of "
        "its guide to Llama 3.1."
    )
    before, after = _words_around_tools()
    tools = [json.dumps(tool.to_openai(), indent=4, ensure_ascii=False) for tool in request.tools]
    place = next((i for i, m in enumerate(messages) if m.role != "system"), len(messages))
    listing = Message("user", [before + "\n".join(tools) + after])
    return [*messages[:place], listing, *messages[place:]]


class MetaFormat(CodedFormat):
    name = "Meta's format, as in llama-models"

    def __init__(self, tokenizer: Tokenizer, generation: str) -> None:
        super().__init__(tokenizer)
        self._tags_code = generation == "llama-3"
        self._header_start, self._header_end, self._end_of_turn, self._end_of_step = (
            [tokenizer.engine.specials[spelling]] for spelling in GENERATIONS[generation]
        )

    def _header(self, role: str) -> list[Piece]:
        if role not in _ROLES:
            raise TokvizError(f"Meta's roles are system, user, assistant and tool, not {role!r}.")
        return [self._header_start, _ROLES[role], self._header_end, "\n\n"]

    def pieces(self, request: Request, notes: list[str]) -> list[Piece]:
        mapping.note_extras(request, notes)
        specials = self.tokenizer.engine.specials
        pieces: list[Piece] = [[specials["<|begin_of_text|>"]]]
        for message in _with_tools(mapping.developer_as_system(request, notes), notes):
            pieces += self._header(message.role)
            calls = message.calls if message.role == "assistant" else []
            if self._tags_code and calls and calls[0].name == "code_interpreter":
                pieces.append([specials["<|python_tag|>"]])
            pieces += [*message.texts, *map(_call_text, calls)]
            is_step = calls or message.role == "tool"
            pieces.append(self._end_of_step if is_step else self._end_of_turn)
        if request.reply_header:
            pieces += self._header("assistant")
        return pieces
