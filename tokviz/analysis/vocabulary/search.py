"""Search, filter and sort a vocabulary."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from tokviz.analysis.vocabulary.overlap import overlap
from tokviz.analysis.vocabulary.reachability import unreachable
from tokviz.analysis.vocabulary.scripts import SCRIPT_NAMES, scripts_of
from tokviz.columns import ByteColumn, Flags, Floats, Ints
from tokviz.core.encoder import derived
from tokviz.core.fast.parts import size_of
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import KIND_NAMES, UNASSIGNED, Kind
from tokviz.errors import TokvizError, reported_as
from tokviz.loading import TokenizerLike, load
from tokviz.readers.id_lists import parse_id_ranges
from tokviz.result import Result, ResultRows, rows_of

SORTS = ("score", "id", "text", "length", "kind")
FLAGS = ("unreachable", "partial")
SCRIPTS = (*SCRIPT_NAMES, "Bytes")
_UNMARKED = str.maketrans("·↵→", " \n\t")


class VocabularyIndex:
    """Columns derived from a vocabulary, each worked out when it is first needed."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._vocabulary = tokenizer.vocabulary
        self._orders: dict[tuple[str, bool], Ints] = {}

    @cached_property
    def lengths(self) -> Ints:
        """In characters. Part of a character counts as one."""
        spellings = self._vocabulary.spellings
        return np.diff(spellings.character_offsets) + (spellings.first_bytes >> 6 == 0b10)

    @cached_property
    def scripts(self) -> Ints:
        """Indices into SCRIPTS."""
        vocabulary = self._vocabulary
        return np.where(vocabulary.partial, SCRIPTS.index("Bytes"), scripts_of(vocabulary.texts))

    @cached_property
    def unreachable(self) -> Flags:
        return unreachable(self._tokenizer)

    @cached_property
    def partial(self) -> Flags:
        """Entries of several bytes that aren't valid UTF-8 alone. Single bytes have a kind."""
        return self._vocabulary.partial & (self._vocabulary.kinds != Kind.BYTE)

    def order(self, column: str, descending: bool) -> Ints:
        """Every ID, sorted. Ties go by ID, and entries with no score come last."""
        if (column, descending) not in self._orders:
            if column == "text":
                order = self._vocabulary.spellings.order()[:: -1 if descending else 1]
            else:
                key = self._key(column)
                order = np.argsort(-key if descending else key, kind="stable")
            self._orders[column, descending] = order
        return self._orders[column, descending]

    def _key(self, column: str) -> Ints | Floats:
        scores = self._vocabulary.scores
        match column:
            case "score":
                return np.where(scores.learned, scores.raw, np.nan)
            case "stored score":
                return scores.raw
            case "length":
                return self.lengths
            case "kind":
                return np.argsort(np.argsort(KIND_NAMES)).take(self._vocabulary.kinds, mode="clip")
        return np.arange(len(scores.raw))

    def matches(self, query: str, by: str, ignore_case: bool) -> Flags:
        vocabulary = self._vocabulary
        if by == "id":
            found = np.zeros(len(vocabulary.kinds), bool)
            for low, high in parse_id_ranges(query):
                found[max(low, 0) : max(high + 1, 0)] = True
            return found
        if by == "regex":
            with reported_as("That is not a regular expression that RE2 accepts."):
                return _match("match_substring_regex", vocabulary.texts, query, ignore_case)
        size = size_of(query)
        found = _match("match_substring", vocabulary.texts, query, ignore_case)
        # Text copied from the page has marks in place of whitespace.
        if (unmarked := query.translate(_UNMARKED)) != query:
            found |= _match("match_substring", vocabulary.texts, unmarked, ignore_case)
        # A piece copied from another tool, such as "Ġthe" or "##ing", finds its entry too.
        is_piece = _match("starts_with", vocabulary.pieces, query, False)
        return found | is_piece & (vocabulary.pieces.lengths == size)


def _match(function: str, column: ByteColumn, pattern: str, ignore_case: bool) -> Flags:
    from pyarrow import compute as pc

    found = getattr(pc, function)(column.to_arrow(text=True), pattern, ignore_case=ignore_case)
    bits = np.frombuffer(found.buffers()[1], np.uint8)
    return np.unpackbits(bits, count=len(column), bitorder="little").view(bool)


def index_of(tokenizer: Tokenizer) -> VocabularyIndex:
    return derived(tokenizer, VocabularyIndex)


def _codes(what: str, chosen: Collection[str], known: Sequence[str]) -> list[int]:
    chosen = [chosen] if isinstance(chosen, str) else chosen
    lowered = [name.lower() for name in known]
    for name in chosen:
        if name.lower() not in lowered:
            raise TokvizError(f"No {what} is called {name!r}. Choose from {', '.join(known)}.")
    return [lowered.index(name.lower()) for name in chosen]


def search(
    tokenizer: TokenizerLike,
    query: str = "",
    *,
    by: Literal["text", "regex", "id"] = "text",
    ignore_case: bool = False,
    learned: bool = False,
    kinds: Collection[str] = (),
    scripts: Collection[str] = (),
    flags: Collection[str] = (),
    lengths: tuple[int, int] | None = None,
    among: Ints | None = None,
    shared_with: TokenizerLike | None = None,
    not_in: TokenizerLike | None = None,
    sort: str = "id",
    descending: bool = False,
    reserved: bool = False,
) -> Ints:
    """The IDs of the entries that pass every filter, sorted.

    `learned` keeps only entries with a learned score. `flags` may hold "unreachable" and
    "partial". `lengths` are the fewest and the most characters. Sorted by score, entries with no
    learned score come last, unless `reserved` ranks them by the value that the file stores.
    """
    tokenizer = load(tokenizer)
    vocabulary, index = tokenizer.vocabulary, index_of(tokenizer)
    kept = vocabulary.kinds != UNASSIGNED
    if query:
        kept &= index.matches(query, by, ignore_case)
    if learned:
        kept &= vocabulary.scores.learned
    if kinds:
        kept &= np.isin(vocabulary.kinds, _codes("kind", kinds, KIND_NAMES))
    if scripts:
        kept &= np.isin(index.scripts, _codes("script", scripts, SCRIPTS))
    if flags:
        kept &= np.any([getattr(index, FLAGS[code]) for code in _codes("flag", flags, FLAGS)], 0)
    if lengths:
        kept &= (index.lengths >= lengths[0]) & (index.lengths <= lengths[1])
    if among is not None:
        kept &= np.bincount(vocabulary.check_ids(among), minlength=len(kept)) > 0
    if shared_with is not None:
        kept[overlap(tokenizer, shared_with).only_first] = False
    if not_in is not None:
        kept[overlap(tokenizer, not_in).shared] = False
    column = SORTS[_codes("sort", [sort], SORTS)[0]]
    order = index.order("stored score" if reserved and column == "score" else column, descending)
    return order[kept[order]]


@dataclass(frozen=True, eq=False)
class Extremes(Result):
    tokenizer: Tokenizer
    highest: Ints
    lowest: Ints
    notes: list[str] = field(default_factory=list)

    def rows(self) -> ResultRows:
        ends, frame_of = (
            {"highest": self.highest, "lowest": self.lowest},
            self.tokenizer.vocabulary.to_frame,
        )
        return [{"list": end} | row for end in ends for row in rows_of(frame_of(ends[end]))]


def extremes(
    tokenizer: TokenizerLike, count: int = 10, *, reserved: bool = False, **filters: Any
) -> Extremes:
    """The IDs with the `count` highest and lowest scores, among those that pass `search`'s filters.

    `reserved` lets in entries with no learned score, at the value that the file stores.
    """
    if count < 0:
        raise TokvizError(f"The count must be 0 or more, not {count}.")
    tokenizer = load(tokenizer)
    ids = search(tokenizer, learned=not reserved, **filters)
    scores = tokenizer.vocabulary.scores.raw[ids]
    ids, scores = ids[~np.isnan(scores)], scores[~np.isnan(scores)]
    highest, lowest = (ids[np.argsort(key, kind="stable")[:count]] for key in (-scores, scores))
    return Extremes(tokenizer, highest, lowest)
