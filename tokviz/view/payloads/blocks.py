"""A result as the view takes it: a head, and blocks of about 100 tokens that are made on demand."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tokviz.columns import Ints, code_points
from tokviz.core.tokenizer import Tokenization
from tokviz.core.vocabulary import readable
from tokviz.engines.base import Kind
from tokviz.view.labels import excerpt
from tokviz.view.payloads.entries import entries
from tokviz.view.payloads.shapes import Block, Found, Head, Order, TokenColumns, TokenNote


class Blocks(ABC):
    lanes: list[Tokenization]
    # Where each block starts, and the end.
    bounds: Ints

    @abstractmethod
    def head(self) -> Head: ...

    @abstractmethod
    def block(self, index: int, order: Order | None) -> Block:
        """With an `order`, the block has rows of the sorted table."""

    def block_count(self, order: Order | None = None) -> int:
        return len(self.bounds) - 1

    def block_at(self, character: int) -> int:
        """The block that holds this character of the text."""
        return self.block_of(int(self.lanes[0].starts.searchsorted(character)) - 1)

    def block_of(self, position: int) -> int:
        return max(int(self.bounds[:-1].searchsorted(position, side="right")) - 1, 0)

    def ids_in_head(self) -> list[int]:
        return []

    def found(
        self, indices: Iterable[int], order: Order | None = None, sent: Sequence[set[int]] = ()
    ) -> Found:
        """Some blocks with their entries. `sent` has each lane's IDs to leave out, and grows."""
        blocks = {i: self.block(i, order) for i in indices if 0 <= i < self.block_count(order)}
        drawn = []
        for number, lane in enumerate(self.lanes):
            ids = set(self.ids_in_head()).union(
                *(b["runs"][number]["ids"] for b in blocks.values())
            )
            if sent:
                ids -= sent[number]
                sent[number].update(ids)
            drawn.append(entries(lane.tokenizer, lane.scores, ids))
        return {"blocks": blocks, "entries": drawn}


def run(tokens: Tokenization, first: int, stop: int, *, marks_changes: bool = True) -> TokenColumns:
    """Tokens first:stop as columns, with notes on the few that need more than their entry."""
    vocabulary, text = tokens.tokenizer.vocabulary, tokens.text
    ids, starts, ends = (
        part[first:stop].tolist() for part in (tokens.ids, tokens.starts, tokens.ends)
    )
    notes: dict[int, TokenNote] = defaultdict(TokenNote)
    group_start = covered = 0
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if start < covered and start < end and ends[index - 1] > starts[index - 1]:
            notes[index]["joined"] = True
            notes[group_start]["shared"] = excerpt(text[starts[group_start] : end])
        else:
            group_start = index
        if end > covered:
            covered = end
    if marks_changes and not tokens.verbatim:
        shown = tokens.ids[first:stop]
        are_unknown = (vocabulary.kinds[shown] == Kind.UNKNOWN.value).tolist()
        spellings = vocabulary.spellings.take(shown).to_list()
        for index in np.flatnonzero(~vocabulary.partial[shown]).tolist():
            source = text[starts[index] : ends[index]]
            is_spelled = readable(spellings[index]) in (source, " " + source)
            if source and (are_unknown[index] or not is_spelled):
                notes[index]["changed"] = excerpt(source)
    return {"first": first, "ids": ids, "starts": starts, "ends": ends, "notes": notes}


def note_dropped(found: TokenColumns, indices: range, text: str, start: int, end: int) -> None:
    """Note what some of a run's tokens leave out of text[start:end]."""
    covered = start
    for index in indices:
        if found["starts"][index] > covered:
            found["notes"][index]["dropped"] = excerpt(text[covered : found["starts"][index]])
        covered = max(covered, found["ends"][index])
    if indices and covered < end:
        found["notes"][indices[-1]]["droppedAfter"] = excerpt(text[covered:end])


def line_starts(text: str, ends: Ints) -> Ints:
    """Which items start a line, given where each ends. Blank lines make no row of their own."""
    points = code_points(text + "\n")
    feeds = np.flatnonzero(points[:-1] == 0x0A)
    following = points[feeds + 1]
    feeds = feeds[(following != 0x0A) & (following != 0x0D)]
    starts = np.maximum.accumulate(ends).searchsorted(feeds + 1, side="right")
    is_new = starts < len(ends)
    is_new[1:] &= starts[1:] > starts[:-1]
    return starts[is_new & (starts > 0)]


def block_bounds(count: int, preferred: Ints, size: int) -> Ints:
    """Cut `count` items into blocks of about `size`, at `preferred` places where there are any."""
    places = np.append(preferred, count)
    bounds = [0]
    for place in [*places[places.searchsorted(np.arange(size, count, size))].tolist(), count]:
        if place - bounds[-1] > 3 * size:
            bounds += range(bounds[-1] + 2 * size, place - size, 2 * size)
        if place > bounds[-1]:
            bounds.append(place)
    return np.array(bounds)
