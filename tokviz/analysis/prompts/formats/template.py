"""A model's own chat template, run as transformers runs it."""

import re
import time
from collections.abc import Container, Sequence
from itertools import product
from typing import Any, NamedTuple

from tokviz import limits
from tokviz.analysis.prompts.formats import mapping
from tokviz.analysis.prompts.formats.base import PROBING_TOOL, Format, Written, attempt
from tokviz.analysis.prompts.formats.sandbox import Template, out_of_time
from tokviz.core.tokenizer import Tokenization, Tokenizer
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import Call, Json, Message, Request, Tool

_ABSENT = object()


class _Style(NamedTuple):
    """The shape in which one template wants messages. No standard says, so it is tried out."""

    # Whether one text goes in as a list of parts, and whose several texts do.
    text_as_list: bool = False
    roles_with_parts: Container[str] = ()
    arguments_as_text: bool = False
    # The content of a message that has only calls.
    no_content: Any = ""
    nine_character_ids: bool = False


def _to_openai(message: Message, style: _Style) -> Json:
    texts = message.texts
    found: Json = {"role": message.role, "content": "\n".join(texts)}
    if style.text_as_list or (texts[1:] and message.role in style.roles_with_parts):
        found["content"] = [{"type": "text", "text": text} for text in texts]
    if message.calls:
        found["tool_calls"] = [_call_to_openai(call, style) for call in message.calls]
        if not any(texts) and style.no_content is _ABSENT:
            del found["content"]
        elif not any(texts) and style.no_content is None:
            found["content"] = None
    if message.reasoning:
        reasoning = "\n".join(message.reasoning)
        found |= dict.fromkeys(("reasoning_content", "thinking", "reasoning"), reasoning)
    if message.name:
        found["name"] = message.name
    if message.call_id:
        found["tool_call_id"] = message.call_id
    return found | message.extras if message.extras else found


def _call_to_openai(call: Call, style: _Style) -> Json:
    arguments = call.arguments if style.arguments_as_text else call.values
    found = {"type": "function", "function": {"name": call.name, "arguments": arguments}}
    return {"id": call.id} | found if call.id else found


class _Variant:
    """One of a model's templates. Some have a second, for requests with tools."""

    def __init__(self, source: str, special_tokens: dict[str, str]) -> None:
        self.source, self._special_tokens = source, special_tokens
        self.template = Template(source)
        self._has_developer = bool(re.search("""["']developer["']""", source))
        self._reads_ids = bool(re.search(r"""\.id\b|["']id["']|tool_call_id""", source))
        self._probing_ends = time.monotonic() + limits.TEMPLATE_SECONDS
        self._style = self._call_style(self._text_style())
        asked, bare = [Message("user", ["PROBE1 PROBE2"])], Tool({"name": "f"})
        self._takes_bare_tools = self._shows(asked, self._style, [bare])

    def _shows(self, messages: list[Message], style: _Style, tools: Sequence[Tool] = ()) -> bool:
        """Whether the template takes these, and writes their two probing words as plain text."""
        if time.monotonic() > self._probing_ends:
            raise out_of_time()
        (outcome,) = self.template.render([self._variables(Request(messages, [*tools]), style)])
        text = "" if isinstance(outcome, str) else outcome[0]
        return (
            "PROBE1" in text and "PROBE2" in text and not re.search("""text["']: ["']PRO""", text)
        )

    def _text_style(self) -> _Style:
        asked, parts = Message("user", ["Hi"]), ["PROBE1", "PROBE2"]
        probes = {
            "system": [Message("system", parts), asked],
            "user": [Message("user", parts)],
            "assistant": [asked, Message("assistant", parts), asked],
        }
        roles = {
            role for role, probe in probes.items() if self._shows(probe, _Style(False, {role}))
        }
        needs_lists = "user" in roles and not self._shows(probes["user"], _Style())
        return _Style(needs_lists, roles)

    def _call_style(self, style: _Style) -> _Style:
        for short_ids, as_text, empty in product((False, True), (False, True), ("", _ABSENT, None)):
            id_ = "abcdefghi" if short_ids else "call_abcdefghijkl"
            messages = [
                Message("user", ["Hi"]),
                Message("assistant", calls=[Call("PROBE1", '{"a": "PROBE2"}', id_)]),
                Message("tool", ["Done"], call_id=id_),
            ]
            tried = style._replace(
                arguments_as_text=as_text, no_content=empty, nine_character_ids=short_ids
            )
            if self._shows(messages, tried, [PROBING_TOOL]):
                return tried
        return style

    def _variables(self, request: Request, style: _Style) -> Json:
        effort = {"reasoning_effort": request.reasoning_effort} if request.reasoning_effort else {}
        return {
            "documents": None,
            **self._special_tokens,
            **effort,
            **request.options,
            "messages": [_to_openai(message, style) for message in request.messages],
            "tools": [tool.to_openai() for tool in request.tools] or None,
            "add_generation_prompt": request.reply_header
            and request.options.get("add_generation_prompt", True),
        }

    def variables(self, request: Request, notes: list[str]) -> Json:
        style = self._style
        if not self._has_developer:
            request = mapping.developer_as_system(request, notes)
        if not self._takes_bare_tools:
            request = mapping.with_whole_tools(request, notes)
        if self._reads_ids:
            request = mapping.with_call_ids(
                request, notes, nine_characters=style.nine_character_ids
            )
        joined = [
            m for m in request.messages if m.texts[1:] and m.role not in style.roles_with_parts
        ]
        if joined and not style.text_as_list:
            change = f"the parts of {mapping.in_messages(joined)} are joined with a line end"
            notes.append(mapping.changed("The template takes one text", change))
        return self._variables(request, style)


class TemplateFormat(Format):
    name = "the publisher's chat template"

    def __init__(self, tokenizer: Tokenizer) -> None:
        super().__init__(tokenizer)
        self._sources = tokenizer.origin.settings.chat_templates
        self._variants: dict[str, _Variant | TokvizError] = {}

    def _variant_name(self, request: Request) -> str:
        return "tool_use" if request.tools and "tool_use" in self._sources else "default"

    def source(self, request: Request) -> str:
        return self._sources[self._variant_name(request)]

    def _variant(self, name: str) -> _Variant:
        if name not in self._sources:
            raise TokvizError(
                f"{self.tokenizer.name} has no default chat template, only "
                f"{', '.join(self._sources)}."
            )
        if name not in self._variants:
            special_tokens = self.tokenizer.origin.settings.special_tokens
            # A failure is kept too, or a template that loops would run again for every request.
            self._variants[name] = attempt(
                lambda source: _Variant(source, special_tokens), self._sources[name]
            )
        if isinstance(found := self._variants[name], TokvizError):
            if limits.serves_strangers and self.tokenizer.origin.path:
                self._variants.pop(name, None)  # A crowded moment must not fail it for everyone.
            raise TokvizError(found.problem)
        return found

    def write(self, requests: Sequence[Request]) -> list[Written | TokvizError]:
        names = list(map(self._variant_name, requests))
        outcomes = {}
        for name in dict.fromkeys(names):
            its_own = [each for each, wanted in zip(requests, names, strict=True) if wanted == name]
            outcomes[name] = iter(self._write_with(self._variant(name), its_own))
        return [next(outcomes[name]) for name in names]

    def _write_with(
        self, variant: _Variant, requests: list[Request]
    ) -> list[Written | TokvizError]:
        notes: list[list[str]] = [[] for _ in requests]
        rendered = variant.template.render(list(map(variant.variables, requests, notes)))
        return [
            TokvizError(f"{self.refusal} ({' '.join(outcome.split())[:200]})")
            if isinstance(outcome, str)
            else Written(outcome[0], its_notes, generated=outcome[1])
            for outcome, its_notes in zip(rendered, notes, strict=True)
        ]

    def encode(self, prompts: Sequence[Written]) -> list[Tokenization]:
        # The template writes BOS itself wherever the model wants one.
        tokenizer, texts = self.tokenizer, [prompt.text for prompt in prompts]
        if len(texts) == 1:
            return [tokenizer.tokenize(texts[0], parse_special=True)]
        rows = tokenizer.encode_rows(texts, parse_special=True, spans=True)
        bounds, scores = rows.offsets.tolist(), tokenizer.vocabulary.scores
        return [
            Tokenization(
                tokenizer,
                text,
                rows.ids[start:end],
                rows.starts[start:end],
                rows.ends[start:end],
                scores=scores,
                body=slice(None),
                verbatim=False,
            )
            for text, start, end in zip(texts, bounds, bounds[1:], strict=False)
        ]
