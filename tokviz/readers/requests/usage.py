"""What a provider billed for a request's input, and the tools that its reply called."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tokviz.readers.requests.conversation import Json, objects_in, parsed

_HOLDERS = ("usage", "usageMetadata", "usage_metadata", "body", "message", "response")
_CACHED = ("cache_read_input_tokens", "num_cached_tokens", "prompt_cache_hit_tokens")


class Usage(NamedTuple):
    # All of the input, with what was read from a cache or written to one.
    tokens: int
    cached: int = 0
    written: int = 0


def number(source: Any, *names: str) -> int:
    """The first of these counts that isn't zero. OpenTelemetry and CSV write numbers as text."""
    for name in names if isinstance(source, dict) else ():
        value = parsed(source[name]) if isinstance(source.get(name), str) else source.get(name)
        if isinstance(value, int | float) and 0 < value < 1e12:
            return int(value)
    return 0


def _of_anthropic(usage: Json) -> Usage:
    """Its input leaves out the cache, and a compaction shows only among the iterations."""
    steps = objects_in(usage.get("iterations"))
    compactions = [step for step in steps if step.get("type") == "compaction"]
    fresh, cached, written = (
        sum(number(step, name) for step in (usage, *compactions))
        for name in ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    )
    return Usage(fresh + cached + written, cached, written)


def _of_counts(usage: Json) -> Usage:
    details = usage.get("prompt_tokens_details") or usage.get("input_tokens_details")
    if tokens := number(usage, "promptTokenCount", "prompt_token_count"):
        return Usage(tokens, number(usage, "cachedContentTokenCount", "cached_content_token_count"))
    if tokens := number(usage, "prompt_tokens", *(["input_tokens"] if details else [])):
        cached = number(details, "cached_tokens") or number(usage, *_CACHED)
        written = number(details, "cache_write_tokens") or number(
            usage, "cache_creation_input_tokens"
        )
        return Usage(tokens, cached, written)
    return _of_anthropic(usage)


def events_of(response: Any) -> list[Any]:
    """A response, or each event of a streamed one."""
    if isinstance(response, str) and isinstance(response := parsed(response), str):
        lines = response.splitlines()
        return [parsed(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
    return response if isinstance(response, list) else [response]


def usage_in(response: Any) -> Usage | None:
    """The largest, since a stream's events can each have a part of it."""
    found = []
    for event in events_of(response) if response else ():
        if isinstance(event, dict):
            inner = (usage_in(event[name]) for name in _HOLDERS if event.get(name))
            found += [*filter(None, inner)] or [_of_counts(event)]
    return max((usage for usage in found if usage.tokens), default=None)


def called_in(response: Any) -> Iterator[str]:
    """In any API's shape, a call is an object with a name and its arguments."""
    waiting = list(events_of(response))
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            if isinstance(value.get("name"), str) and value.keys() & {"arguments", "input", "args"}:
                yield value["name"]
            else:
                waiting += value.values()
