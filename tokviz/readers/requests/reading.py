"""What the readers of all APIs share: checks of shape, and a record of what isn't counted.

Every object of a body is read through `Reading`, which keeps track of the fields that nobody has
asked for. `finish` names those, so a reader can't lose a field by not knowing it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.readers.requests.conversation import (
    Json,
    Message,
    ReplySchema,
    Request,
    Tool,
    dumped,
    without_nulls,
)
from tokviz.readers.requests.memory import Fragment, Opened, RequestMemory, fingerprint
from tokviz.readers.requests.notes import not_counted
from tokviz.wording import listed, messages_numbered, noun

Value = TypeVar("Value")
# Some items of a list, after the number of the first.
NumberedItems = tuple[int, Sequence[Any]]

EXAMPLE = '[{"role": "user", "content": "Hi"}]'
# Where a dataset's row keeps the fields that would otherwise be taken for its conversation.
UNUSED_FIELDS = "unused fields"
_TYPE_NAMES = {str: "text", list: "a list", dict: "an object", bool: "true or false"}
_NEVER_READ_NAMES = """
    model id user metadata labels status finish_reason signature annotations logprobs logit_bias
    stop stop_sequences stop_token_ids include truncation stream_options service_tier keep_alive
    safety_identifier safety_settings cache_control prompt_cache_key prompt_cache_retention betas
    anthropic_version anthropic_beta http_options automatic_function_calling moderation
    prompt_cache_options prompt_cache_breakpoint reasoning_format
"""
_NUMBER_NAMES = """
    temperature top_p top_k min_p typical_p n best_of seed random_seed max_tokens min_tokens
    max_completion_tokens max_output_tokens max_tool_calls candidate_count presence_penalty
    frequency_penalty repetition_penalty top_logprobs stream store background timeout index strict
    parallel_tool_calls disable_parallel_tool_use response_logprobs
    include_server_side_tool_invocations
"""
# These steer sampling, delivery or billing, and never reach the prompt.
NEVER_READ = frozenset(_NEVER_READ_NAMES.split())
# So do these, where they are numbers or switches. A dataset's "background" can be a text.
_NUMBERS = frozenset(_NUMBER_NAMES.split())
_MEDIA = {"image": "an image", "audio": "audio", "video": "a video", "file": "a file"}
_MOST_FIELDS = 30


def as_json(value: Any) -> str:
    """A text as it is, and any other value in JSON."""
    if isinstance(value, str):
        return value
    try:
        return dumped(value)
    except (TypeError, ValueError) as error:
        raise TokvizError(f"The request holds something that isn't JSON: {error}.") from error


def as_object(value: Any, where: str) -> Json:
    if isinstance(value, dict):
        return value
    # The publishers' SDKs return pydantic models, which people append to their messages.
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(mode="json", exclude_none=True)
    raise TokvizError(f"{where} must be an object, not {repr(value)[:40]}.")


def could_matter(name: str, value: Any) -> bool:
    """Whether a field has a value, and isn't known to stay out of the prompt."""
    if value is None or name in NEVER_READ or (isinstance(value, str | list | dict) and not value):
        return False
    return not (name in _NUMBERS and isinstance(value, int | float))


def _runs(items: Sequence[Any], joins: Callable[[Any], bool]) -> Iterator[NumberedItems]:
    number = 1
    for do_join, group in groupby(items, joins):
        found = list(group)
        yield from [(number, found)] if do_join else enumerate(zip(found), number)
        number += len(found)


class Reading:
    """A request in the making. `number` is that of the message being read, or 0."""

    def __init__(self, api: str, memory: RequestMemory | None = None) -> None:
        self.request, self._memory = Request(api=api), memory
        self.number = 0
        # The names of the tools that are only loaded on demand, and of those that have been.
        self.deferred: set[str] = set()
        self.loaded: set[str] = set()
        self._opened: dict[int, Opened] = {}

    @property
    def where(self) -> str:
        return f"Message {self.number}" if self.number else "The request"

    def _unread(self, source: Json) -> set[str]:
        if id(source) not in self._opened:
            self._opened[id(source)] = Opened(source, set(source), self.number)
        return self._opened[id(source)].unread

    def take(self, source: Json, name: str) -> Any:
        """A field of any type. All that is in it now counts as read."""
        self._unread(source).discard(name)
        return source.get(name)

    def take_rest(self, source: Json) -> Json:
        """The fields that haven't been asked for, which now count as read."""
        unread = self._unread(source)
        rest = {name: value for name, value in source.items() if name in unread}
        unread.clear()
        return rest

    def whole(self, source: Json, name: str, kind: type[Value]) -> Value:
        """As `take`, of this type. An absent or null field gives the type's empty value."""
        value = self.take(source, name)
        if value is None:
            return kind()
        if kind is dict and hasattr(value, "model_dump"):
            value = as_object(value, self.where)
        if not isinstance(value, kind):
            raise TokvizError(
                f'{self.where}: "{name}" must be {_TYPE_NAMES[kind]}, not {repr(value)[:40]}.'
            )
        return value

    def text(self, source: Json, name: str) -> str:
        return self.whole(source, name, str)

    def section(self, source: Json, name: str) -> Json:
        """An object whose own fields are still to be asked for."""
        found = self.whole(source, name, dict)
        self._unread(found)
        return found

    def objects(self, source: Json, name: str) -> list[Json]:
        where = f'{self.where}: each item of "{name}"'
        return [as_object(item, where) for item in self.whole(source, name, list)]

    def setting(self, source: Json, name: str, kind: type[Value]) -> Value:
        """A dataset can have a column of a setting's name. Of another type, it is left unread."""
        return self.take(source, name) if isinstance(source.get(name), kind) else kind()

    def first_text(self, source: Json, *names: str) -> str:
        """For what APIs spell in several ways. A second that says something else is left unread."""
        given = [name for name in names if source.get(name) is not None]
        found = self.text(source, next(filter(source.get, given), names[0]))
        self._unread(source).difference_update(name for name in given if source[name] == found)
        return found

    def name_in(self, source: Json, what: str) -> str:
        if name := self.text(source, "name"):
            return name
        raise TokvizError(f'{self.where} has {what} with no "name".')

    def each_message(
        self, items: Any, joins: Callable[[Any], bool] | None = None
    ) -> Iterator[Json]:
        """Those that have yet to be read. Items that `joins` can make one message together."""
        if not isinstance(items, list | tuple) or not 0 < len(items) <= limits.CHAT_MESSAGES:
            raise TokvizError(
                f"Give a list of 1 to {limits.CHAT_MESSAGES:,} messages, such as {EXAMPLE}."
            )
        for first, run in self._new(_runs(items, joins) if joins else enumerate(zip(items), 1)):
            for self.number, item in enumerate(run, first):
                yield item if isinstance(item, dict) else as_object(item, self.where)
        self.number = 0

    def each_tool(self, source: Json) -> Iterator[Json]:
        tools = self.whole(source, "tools", list)
        for _ in self._new([(0, tools)] if tools else []):
            yield from (as_object(tool, 'Each item of "tools"') for tool in tools)

    def _new(self, runs: Iterable[NumberedItems]) -> Iterator[NumberedItems]:
        """The runs that the memory lacks. Each is read into a fragment, which is then kept."""
        if (memory := self._memory) is None:
            yield from runs
            return
        whole, opened, deferred, loaded = self.request, self._opened, self.deferred, self.loaded
        for first, run in runs:
            found = fingerprint(run)
            key = whole.api, first, found
            if (fragment := memory.fragments.get(key)) is None:
                self.request, self._opened, self.deferred, self.loaded = Request(), {}, set(), set()
                yield first, run
                fragment = self._fragment(hash(key) if found else 0)
                if found:
                    memory.keep(key, found[1], fragment)
            whole.messages += fragment.request.messages
            if not fragment.is_plain:
                whole.add(fragment.request)
                opened.update((id(each.source), each) for each in fragment.unread)
                deferred |= fragment.deferred
                loaded |= fragment.loaded
        self.request, self._opened, self.deferred, self.loaded = whole, opened, deferred, loaded

    def _fragment(self, key: int) -> Fragment:
        request = self.request
        for offset, message in enumerate(request.messages if key else ()):
            message.fingerprint = key + offset
        unread = [
            each
            for each in self._opened.values()
            if any(could_matter(name, each.source[name]) for name in each.unread)
        ]
        more = request.tools or request.uncounted or request.prefill or unread or self.loaded
        return Fragment(request, unread, self.deferred, self.loaded, not more)

    def role_in(self, item: Json) -> str:
        role = self.take(item, "role")
        if not role or not isinstance(role, str):
            raise TokvizError(f'{self.where} has no "role".')
        return role

    def is_trained(self, item: Json) -> bool:
        """OpenAI, LLaMA-Factory and ms-swift each have a field that leaves a turn out."""
        names = [
            n for n in ("weight", "loss_weight", "loss") if isinstance(item.get(n), int | float)
        ]
        return 0 not in [self.take(item, name) for name in names]

    def add(self, role: str, **fields: Any) -> Message:
        message = Message(role, number=self.number, **fields)
        self.request.messages.append(message)
        return message

    def add_tool(self, function: Json) -> None:
        self.name_in(function, "a tool")
        self.text(function, "description")
        properties = self.whole(function, "parameters", dict).get("properties")
        self.take_rest(function)
        # No schema has a null parameter, unless it has been through Arrow.
        has_nulls = isinstance(properties, dict) and None in properties.values()
        self.request.tools.append(Tool(without_nulls(function) if has_nulls else function))

    def read_reply_schema(self, source: Json) -> None:
        name, description = self.text(source, "name"), self.text(source, "description")
        if schema := self.whole(source, "schema", dict):
            self.request.reply_schema = ReplySchema(schema, name, description)
        elif description:
            self.skip("the description of the reply", description)

    def defer_tools(self, kept: tuple[str, ...] = ()) -> None:
        """Of a tool that is loaded on demand, the prompt has only the `kept` fields until then."""
        if not self.deferred:
            return
        request = self.request
        called = {call.name for message in request.messages for call in message.calls}
        waiting = self.deferred - self.loaded - called
        if not (whole := [tool for tool in request.tools if tool.name in waiting]):
            return
        request.tools = [
            Tool({key: tool.function[key] for key in kept if key in tool.function})
            if tool.name in waiting
            else tool
            for tool in request.tools
            if kept or tool.name not in waiting
        ]
        what = "the parameters of the deferred" if kept else "the deferred"
        names = listed([tool.name for tool in whole], _MOST_FIELDS)
        self.skip(f"{what} {noun(len(whole), 'tool')} {names}", whole, is_billed=False)

    def skip(self, what: str, value: Any, *, is_billed: bool = True) -> None:
        self.request.has_unseen_cost |= is_billed
        self.request.uncounted.setdefault(what, []).append((self.number, value))

    def skip_part(self, kind: str, value: Any) -> None:
        known = (words for word, words in _MEDIA.items() if word in kind)
        self.skip(next(known, f'a part of type "{kind}"'), value)

    def _unread_fields(self) -> Iterator[tuple[str, list[int]]]:
        """Those that are in the same messages are named together."""
        places: dict[str, dict[int, None]] = {}
        for source, unread, number in self._opened.values():
            for name in filter(unread.__contains__, source):
                if could_matter(name, source[name]):
                    places.setdefault(f'"{name}"', {})[number] = None
                    self.request.uncounted.setdefault(f'the field "{name}"', []).append(
                        (number, source[name])
                    )
        together: dict[tuple[int, ...], list[str]] = {}
        for name, numbers in places.items():
            together.setdefault(tuple(sorted(numbers)), []).append(name)
        for shared, names in together.items():
            yield f"the {noun(len(names), 'field')} {listed(names, _MOST_FIELDS)}", list(shared)

    def finish(self, body: Json) -> Request:
        if UNUSED_FIELDS in body:
            self.section(body, UNUSED_FIELDS)
        self._unread(body)
        left_out = [(what, [n for n, _ in pairs]) for what, pairs in self.request.uncounted.items()]
        left_out += self._unread_fields()
        if not self.request.messages:
            only = f": it has only {listed([what for what, _ in left_out])}" if left_out else ""
            raise TokvizError(f"The request holds no message that can be counted{only}.")
        for what, places in left_out:
            where = messages_numbered(places)
            self.request.notes.append(not_counted(what, f"{what} in {where}" if where else what))
        return self.request
