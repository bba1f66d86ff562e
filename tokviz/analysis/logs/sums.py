"""Add up a log's counted requests, by model and by part."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tokviz.analysis.logs.request_log import LogPart, ModelTotals
from tokviz.analysis.logs.stretches import Name, PromptStretch
from tokviz.readers.requests.usage import Usage

_LABELS = {
    "system": "System text",
    "schema": "Reply schema",
    "user": "User turns",
    "assistant": "Assistant turns",
    "reasoning": "Reasoning",
    "call": "Calls",
    "template": "Template",
}


class Tallied(NamedTuple):
    """A request that has been counted. Its usage may come later, in a batch's output."""

    totals: ModelTotals
    tokens: int
    reusable: int
    stretches: list[PromptStretch]
    usage: Usage | None
    batch_id: str
    place: str


def with_batch_usage(requests: Iterable[Tallied], outputs: dict[str, list[Usage]]) -> list[Tallied]:
    """Batches often use the same IDs, so the nth request with an ID gets its nth output."""
    waiting = {id_: iter(usages) for id_, usages in outputs.items()}
    return [
        each._replace(usage=next(waiting[each.batch_id], None))
        if not each.usage and each.batch_id in waiting
        else each
        for each in requests
    ]


def add_up(requests: Sequence[Tallied]) -> int:
    """Add each to its model's totals and its stretches' weights. Returns how many have no total."""
    lacking = sum(each.totals.counted_as == "bill" and not each.usage for each in requests)
    for totals, tokens, reusable, stretches, usage, _, _ in requests:
        totals.requests += 1
        weight: float = 1
        if totals.counted_as == "bill":
            if usage:
                weight, tokens = usage.tokens / max(tokens, 1), usage.tokens
            else:  # With no total anywhere, the parts still have their shares.
                weight, tokens = lacking == len(requests), 0
        for stretch in stretches:
            stretch.weight += weight
        if usage or tokens:
            totals.tokens += tokens
            totals.reusable_tokens += round(reusable * weight)
            totals.usages.append(usage or Usage(tokens))
        if usage:
            totals.billed_requests += 1
            totals.billed_tokens += usage.tokens
            totals.cached_tokens += usage.cached
            totals.tokens_of_billed += tokens
    return lacking


def sizes_by_name(stretches: Iterable[PromptStretch]) -> dict[Name, float]:
    """The tokens of each request's part, over all the times that it was sent."""
    sizes = defaultdict[Name, float](float)
    for stretch in stretches:
        for name, tokens in stretch.runs:
            sizes[name] += tokens * stretch.weight
    return sizes


def _grouped(name: Name) -> Name:
    """The part of a whole log to which a request's part belongs."""
    if name.kind == "tool":
        return Name(f"Tool {name.tool}", "tool", name.tool)
    if name.kind == "result":
        return Name(f"Results of {name.tool or 'unnamed tools'}", "result", name.tool)
    return Name(_LABELS.get(name.kind, "Other turns"), name.kind)


def log_parts(by_name: dict[Name, float], total: int | None) -> list[LogPart]:
    """The largest first."""
    sizes = defaultdict[Name, float](float)
    for name, size in by_name.items():
        sizes[_grouped(name)] += size
    ranked = sorted(((n, size) for n, size in sizes.items() if size), key=lambda pair: -pair[1])
    rounded = [round(size) for _, size in ranked]
    if total and rounded:  # Shares of a bill are fractions, which must still add up to it.
        rounded[0] += total - sum(rounded)
    whole = total or sum(rounded)
    return [
        LogPart(*name, None if total is None else tokens, tokens / whole)
        for (name, _), tokens in zip(ranked, rounded, strict=True)
    ]
