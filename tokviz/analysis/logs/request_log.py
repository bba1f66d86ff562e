"""What a log of requests adds up to."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from tokviz.analysis.logs.cache import Miss
from tokviz.analysis.prompts import prices
from tokviz.errors import TokvizError
from tokviz.readers.corpus import Corpus
from tokviz.readers.logs import entries_of
from tokviz.readers.notes import Notes
from tokviz.readers.requests.bodies import to_show
from tokviz.readers.requests.conversation import Json
from tokviz.readers.requests.records import Record
from tokviz.readers.requests.usage import Usage
from tokviz.result import Result, ResultRows


class ResultFinding(NamedTuple):
    tool: str
    kind: str
    # How many different results have it, however often and wherever each was sent.
    results: int
    # Over all the times that they were sent.
    tokens_saved: int
    # The first request that has it.
    first: str


class LogPart(NamedTuple):
    label: str
    kind: str
    tool: str
    # None if no request has a total, as for Claude without usage.
    tokens: int | None
    share: float


@dataclass
class ModelTotals:
    model: str
    tokenizer: str
    # "exact", "estimate", "bill" for Claude, or "another model" if its tokenizer isn't known.
    counted_as: str
    host: str = ""
    # The model that the caller chose to count it as, if any.
    chosen: str = ""
    requests: int = 0
    tokens: int = 0
    reusable_tokens: int = 0
    # Each request's bill, or else its count.
    usages: list[Usage] = field(default_factory=list)
    billed_requests: int = 0
    billed_tokens: int = 0
    cached_tokens: int = 0
    # Our count of the requests that have a bill.
    tokens_of_billed: int = 0

    @property
    def priced_as(self) -> str:
        """A bill is at its own model's price, and our count at that of the model it is for."""
        is_own = not self.chosen or (self.billed_requests and prices.list_price(self.model))
        return self.model if is_own else self.chosen

    def cost(self, price: float | None) -> float | None:
        if not self.usages:
            return None
        if price is not None:
            return sum(usage.tokens for usage in self.usages) * price / 1e6
        return prices.input_cost(self.priced_as, self.usages, self.host)


@dataclass(frozen=True, eq=False, repr=False)
class RequestLog(Result):
    # The largest first.
    parts: list[LogPart]
    unused_tools: list[str]
    findings: list[ResultFinding]
    misses: list[Miss]
    totals: Sequence[ModelTotals]
    # Records that couldn't be read or counted, and requests for Claude that have no usage.
    bad_records: int
    requests_without_total: int
    # Requests that hold something which providers bill and tokviz can't see.
    requests_with_unseen_cost: int
    lacking: list[str]
    reading_notes: list[str]
    corpus: Corpus
    # The caller's own, by model.
    own_prices: dict[str, float] = field(default_factory=dict)

    def __repr__(self) -> str:
        tokens = "no total" if self.tokens is None else f"{self.tokens:,} tokens"
        return f"<RequestLog: {self.requests:,} requests, {tokens}>"

    def _sum(self, name: str) -> int:
        return sum(getattr(total, name) for total in self.totals)

    @property
    def requests(self) -> int:
        return self._sum("requests")

    @property
    def tokens(self) -> int | None:
        """Of input. None if the log has only requests for Claude, and no usage."""
        return self._sum("tokens") if self.requests > self.requests_without_total else None

    @property
    def reusable_tokens(self) -> int | None:
        """Those that repeat the start of an earlier request to the same model."""
        return None if self.tokens is None else self._sum("reusable_tokens")

    @property
    def billed_tokens(self) -> int | None:
        """Of the requests whose usage is in the log."""
        return self._sum("billed_tokens") if self._sum("billed_requests") else None

    @property
    def cached_tokens(self) -> int | None:
        return self._sum("cached_tokens") if self._sum("billed_requests") else None

    @property
    def is_estimate(self) -> bool:
        return any(total.counted_as in ("estimate", "another model") for total in self.totals)

    @cached_property
    def models(self) -> ResultRows:
        """A row for each, with the cost of its input."""
        return [
            {
                "model": total.model,
                "tokenizer": total.tokenizer,
                "counted_as": total.counted_as,
                "requests": total.requests,
                "tokens": total.tokens if total.usages else None,
                "reusable_tokens": total.reusable_tokens if total.usages else None,
                "billed_requests": total.billed_requests,
                "tokens_of_billed": total.tokens_of_billed if total.billed_requests else None,
                "billed_tokens": total.billed_tokens if total.billed_requests else None,
                "cached_tokens": total.cached_tokens if total.billed_requests else None,
                "cost": total.cost(self.own_prices.get(total.model)),
            }
            for total in self.totals
        ]

    @property
    def cost(self) -> float | None:
        """Of the input to the models that have a price."""
        costs = [row["cost"] for row in self.models if row["cost"] is not None]
        return sum(costs) if costs else None

    @property
    def notes(self) -> list[str]:
        listed = [
            total
            for total, row in zip(self.totals, self.models, strict=True)
            if row["cost"] is not None and total.model not in self.own_prices
        ]
        others = [
            f"The requests to {total.model} are priced as {total.priced_as}."
            for total in listed
            if total.priced_as != total.model
        ]
        return [*self.reading_notes, *others, prices.note()] if listed else self.reading_notes

    def with_prices(self, price: prices.Prices) -> "RequestLog":
        """For a million tokens of input, cached or not. They take the place of list prices."""
        return replace(self, own_prices=prices.by_name(price, [t.model for t in self.totals]))

    def requests_of(self, miss: Miss) -> list[Json]:
        """Its two requests, as `shared_prefix` takes them. The log is read again to find them."""
        found = {}
        for place, record, _ in entries_of(copy(self.corpus), Notes(skip_bad_rows=True)):
            if place in (miss.first, miss.second) and isinstance(record, Record) and record.body:
                found[place] = to_show(record.body)
                if len(found) == 2:
                    return [found[miss.first], found[miss.second]]
        raise TokvizError(f"The log no longer has {miss.second}.")

    def rows(self) -> ResultRows:
        """One for each part."""
        return [
            {"part": label, "kind": kind, "tool": tool or None, "tokens": tokens, "share": share}
            for label, kind, tool, tokens, share in self.parts
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "requests": self.requests,
            "tokens": self.tokens,
            "estimate": self.is_estimate,
            "billed_tokens": self.billed_tokens,
            "cached_tokens": self.cached_tokens,
            "reusable_tokens": self.reusable_tokens,
            "cost": self.cost,
            "bad_records": self.bad_records,
            "requests_without_total": self.requests_without_total,
            "requests_with_unseen_cost": self.requests_with_unseen_cost,
            "parts": self.rows(),
            "unused_tools": self.unused_tools,
            "findings": [finding._asdict() for finding in self.findings],
            "misses": [miss._asdict() for miss in self.misses],
            "models": self.models,
            "lacking": self.lacking,
            "notes": self.notes,
        }
