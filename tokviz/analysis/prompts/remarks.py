"""Notes on what became of a request, so that nothing is dropped in silence.

A format or an estimate needn't say what it leaves out. Each part is looked for in what it wrote.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tokviz.analysis.prompts.estimates.base import Charge
from tokviz.analysis.prompts.estimates.schemas import OF_NAMED_SCHEMAS
from tokviz.analysis.prompts.formats.mapping import in_messages
from tokviz.analysis.prompts.located import LocatedPrompt
from tokviz.analysis.prompts.parts import SCHEMA, TEMPLATE, PartKey, descriptions, places_in
from tokviz.columns import Ints
from tokviz.core.tokenizer import Tokenization
from tokviz.engines.base import Kind
from tokviz.readers.requests.conversation import Request
from tokviz.readers.requests.notes import Note, not_counted
from tokviz.readers.requests.reading import could_matter
from tokviz.wording import listed

_WORD = re.compile(r"\w+")
# Formats write what these say in their own notation, such as "number" and "?".
_NOTATION = ("type", "required", "$ref", "$schema", "property_ordering", "propertyOrdering")
# A bound's number could be anywhere in a prompt, so its keyword is looked for instead.
_BOUND = re.compile("(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf")
_MOST_NAMED = 30
_IN_A_FEW_WORDS = {
    "texts": "some messages",
    "reasoning": "reasoning",
    "calls": "calls",
    "tools": "tools",
    "schema": "the reply's schema",
}


def _strings(value: Any, field: str) -> Iterator[tuple[str, str]]:
    """Each string in a value, after the name of the field that holds it."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, int | float) and _BOUND.fullmatch(field):
        yield field, field
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item, field)
    elif isinstance(value, dict):
        if field == "properties":
            yield from ((field, str(name)) for name in value)
        for name, item in value.items():
            if field in OF_NAMED_SCHEMAS:
                yield from _strings(item, "")
            elif name not in _NOTATION:
                yield from _strings(item, str(name))


def _is_written(text: str, prompt: str) -> bool:
    """Formats escape and indent in their own ways, so a text's longest word is enough."""
    if text in prompt:
        return True
    word = max(_WORD.findall(text), key=len, default="")
    return word in prompt or json.dumps(word)[1:-1] in prompt


def _absent_fields(value: Any, prompt: str) -> list[str]:
    absent = (name for name, text in _strings(value, "") if not _is_written(text, prompt))
    return [f'"{name}"' for name in dict.fromkeys(absent)]


def _structures(request: Request) -> Iterator[tuple[PartKey, Any]]:
    """The parts that are JSON, which a format writes in its own way."""
    for item, tool in enumerate(request.tools):
        yield PartKey("tools", None, item), tool.function
    if request.reply_schema:
        yield SCHEMA, request.reply_schema._asdict()
    for index, message in enumerate(request.messages):
        for item, call in enumerate(message.calls):
            yield PartKey("calls", index, item), {"arguments": call.values}


def _on_parts(request: Request, coverage: dict[PartKey, bool], text: str, since: str) -> list[str]:
    """`coverage` has the parts that are known to be short, and whether any of each is there."""
    short = {place: "some of " if has_some else "" for place, has_some in coverage.items()}
    for place, value in _structures(request):
        if short.get(place) != "" and (fields := _absent_fields(value, text)):
            short[place] = f"{listed(fields, _MOST_NAMED)} in "
    if not short:
        return []
    places = places_in(request)
    labels = dict(zip(places, descriptions(request, places), strict=True))
    kinds = (
        ("details of " if short[place].endswith(" in ") else "") + _IN_A_FEW_WORDS[place.field]
        for place in short
    )
    named = [short[place] + labels[place][0] for place in places if place in short]
    return [not_counted(listed(sorted(set(kinds))), listed(named, _MOST_NAMED), since=since)]


def _on_other_fields(request: Request, text: str, read: str, since: str) -> Iterator[str]:
    """`read` is a template's source. It can act on a field without writing it."""
    extras = [pair for message in request.messages for pair in message.extras.items()]
    unread = []
    for name, value in (*extras, *request.options.items()):
        is_read = re.search(rf"\b{re.escape(str(name))}\b", read)
        # An option that is one word, such as "low", is a switch.
        is_switch = name in request.options and isinstance(value, str) and " " not in value
        is_used = is_read and (is_switch or not _absent_fields(value, text))
        if could_matter(name, value) and not is_used:
            unread.append(f'"{name}"')
    if unread:
        names = listed(list(dict.fromkeys(unread)), _MOST_NAMED)
        yield not_counted(names, since=since)
    speakers = [m for m in request.messages if m.name and not _is_written(m.name, text)]
    for role_is_tool, whose in ((False, "the speaker's name"), (True, "the tool's name")):
        if absent := [m for m in speakers if (m.role == "tool") == role_is_tool]:
            yield not_counted(whose, f"{whose} in {in_messages(absent)}", since=since)
    if broken := [
        m for m in request.messages if any(not isinstance(c.values, dict) for c in m.calls)
    ]:
        problem = "A call's arguments aren't a JSON object"
        yield Note.of(f"{problem}, in {in_messages(broken)}.", problem)


def on_estimate(request: Request, charges: Sequence[Charge]) -> list[str]:
    since = "this estimate leaves it out"
    text = "\n".join(cost for _, cost in charges if isinstance(cost, str))
    charged, places = {place for place, cost in charges if cost}, places_in(request)
    coverage = {
        place: False
        for place, (_, _, said) in zip(places, descriptions(request, places), strict=True)
        if place not in charged and place != TEMPLATE and (said or place.field != "texts")
    }
    return [*_on_parts(request, coverage, text, since), *_on_other_fields(request, text, "", since)]


def on_prompt(located: LocatedPrompt) -> list[str]:
    since = "this format leaves it out"
    request, prompt, format_ = located.request, located.written.text, located.format
    coverage = located.coverage()
    if request.reply_schema and not format_.schema_text(request):
        coverage[SCHEMA] = False
    notes = _on_parts(request, coverage, prompt, since)
    notes += _on_other_fields(request, prompt, format_.source(request), since)
    if request.tool_choice != "auto":
        notes.append(not_counted("the choice of tool", since="servers apply it in their own ways"))
    return notes


def special_places(tokens: Tokenization) -> Ints:
    return np.flatnonzero(tokens.tokenizer.vocabulary.kinds[tokens.ids] == Kind.SPECIAL)


def on_spelled_tokens(located: LocatedPrompt, tokens: Tokenization) -> list[str]:
    """The first special token that a message's own text spells."""
    marked, specials = located.marker.marked, special_places(tokens)
    starts, ends = tokens.starts[specials], tokens.ends[specials]
    for anchor in located.anchors:
        place = marked[anchor.number].place
        if place.field in ("texts", "reasoning"):
            at = int(starts.searchsorted(anchor.start))
            if at < len(specials) and starts[at] < ends[at] <= anchor.end:
                spelling = tokens.tokenizer.vocabulary.text(tokens.ids[specials[at]])
                ((label, _, _),) = descriptions(located.request, [place])
                problem = f"spells {spelling}, which this format reads as a special token"
                return [Note.of(f"{label} {problem}.", problem)]
    return []


def on_ending(request: Request) -> list[str]:
    if request.prefill:
        return ["The prompt stops inside the last message, which the model continues."]
    if request.reply_header and request.messages[-1].role == "assistant":
        return ["The last message is the assistant's. It is written as a finished turn."]
    return []
