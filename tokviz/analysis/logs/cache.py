"""How much of each request repeats the start of an earlier one, and what cut that short."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count
from operator import attrgetter, is_not
from typing import NamedTuple

from tokviz.analysis.logs.stretches import PromptStretch, prompt_of, token_count, unpacked
from tokviz.analysis.prompts.common_start import shared_length
from tokviz.analysis.prompts.divergence import divergence
from tokviz.core.tokenizer import Tokenizer

# Any two prompts have a few tokens in common, such as a header or "Thanks".
_FEWEST_LOST = 16


class Miss(NamedTuple):
    """Requests that repeat an earlier one after the place where they diverge from it."""

    # It completes "They diverge ...".
    cause: str
    requests: int
    # Those that were repeated, and that no cache could reuse.
    tokens: int
    # The largest case: the same words with its values, and where its two requests are.
    example: str
    first: str
    second: str


class Sent(NamedTuple):
    # Each stretch's IDs. Equal ones are one object, so these compare quickly.
    ids: tuple[bytes, ...]
    stretches: Sequence[PromptStretch]
    tools: Sequence[str]
    place: str


@dataclass(slots=True)
class _Alike:
    """Misses at the same token of the same sorts of part, whose cause is worded only once."""

    pair: tuple[Sent, Sent]
    position: int
    largest: float
    requests: int = 0
    tokens: float = 0


def _shared(one: Sent, other: Sent) -> tuple[int, int]:
    """How many whole stretches they share, and how many tokens after those."""
    whole = next(
        compress(count(), map(is_not, one.ids, other.ids)), min(len(one.ids), len(other.ids))
    )
    reach = 2
    while True:
        rests = [unpacked(each.ids[whole : whole + reach]) for each in (one, other)]
        tokens = shared_length(*rests)
        if tokens < min(map(len, rests)) or whole + reach >= max(len(one.ids), len(other.ids)):
            return whole, tokens
        reach *= 4


class PromptCache:
    """The requests to one model. In sorted order, a neighbour shares the longest start."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._sorted: list[Sent] = []
        self._last_with: dict[bytes, Sent] = {}
        self._misses: dict[object, _Alike] = {}

    def add(self, sent: Sent, weight: float) -> int:
        """Returns the most tokens that it shares with an earlier request, from the start."""
        at = bisect_left(self._sorted, sent.ids, key=attrgetter("ids"))
        best, (whole, more) = sent, (0, 0)
        most = -1
        for other in self._sorted[max(at - 1, 0) : at + 1]:
            found = _shared(sent, other)
            if (tokens := token_count(sent.ids[: found[0]]) + found[1]) > most:
                best, (whole, more), most = other, found, tokens
        # The last stretch opens the reply. A request that only goes on from another misses nothing.
        if best is not sent and whole < min(len(best.ids), len(sent.ids)) - 1:
            self._note_miss(sent, best, whole, more, weight)
        self._sorted.insert(at, sent)
        self._last_with.update(dict.fromkeys(sent.ids, sent))
        return max(most, 0)

    def _note_miss(self, sent: Sent, nearest: Sent, whole: int, more: int, weight: float) -> None:
        """It is set against the earlier request that has the most of what it goes on with."""
        rest, votes, voted = sent.ids[whole + 1 : -1], Counter[int](), {}
        for ids, other in zip(rest, map(self._last_with.get, rest), strict=True):
            if other:
                votes[id(other)] += len(ids)
                voted[id(other)] = other
        earlier = voted[max(votes, key=votes.__getitem__)] if votes else nearest
        its_whole, its_more = (whole, more) if earlier is nearest else _shared(sent, earlier)
        position = token_count(sent.ids[:its_whole]) + its_more
        if position >= min(token_count(sent.ids), token_count(earlier.ids)):
            return
        lost = token_count(filter(set(earlier.ids[its_whole:]).__contains__, rest))
        if its_whole == whole:
            ends = (unpacked([each.ids[whole]])[more:][::-1] for each in (sent, earlier))
            lost += shared_length(*ends)
        if lost < _FEWEST_LOST:
            return
        sorts = [
            tuple(n[1:] for n, _ in each.stretches[its_whole].runs) for each in (sent, earlier)
        ]
        key = *sorts, its_more, sent.tools == earlier.tools
        alike = self._misses.setdefault(key, _Alike((earlier, sent), position, 0))
        alike.requests, alike.tokens = alike.requests + 1, alike.tokens + lost * weight
        if lost * weight > alike.largest:
            alike.pair, alike.position, alike.largest = (earlier, sent), position, lost * weight

    def misses(self) -> Iterator[tuple[float, Miss]]:
        """Each with the size of its largest case."""
        for alike in self._misses.values():
            prompts = [
                prompt_of(self._tokenizer, each.stretches, each.tools) for each in alike.pair
            ]
            found, places = divergence(prompts, alike.position), (each.place for each in alike.pair)
            tokens = round(alike.tokens)
            yield (
                alike.largest,
                Miss(found.in_general, alike.requests, tokens, found.cause, *places),
            )


def misses_by_cause(caches: Iterable[PromptCache]) -> list[Miss]:
    """The largest first."""
    found: dict[str, Miss] = {}
    for _, miss in sorted((m for cache in caches for m in cache.misses()), key=lambda m: -m[0]):
        known = found.get(miss.cause, miss._replace(requests=0, tokens=0))
        found[miss.cause] = known._replace(
            requests=known.requests + miss.requests, tokens=known.tokens + miss.tokens
        )
    return sorted(found.values(), key=lambda miss: -miss.tokens)
