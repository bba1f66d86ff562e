"""Go on with BPE training: join the commonest pair of neighbouring tokens, again and again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

import numpy as np

from tokviz.analysis.adapting.words import TokenizedWords
from tokviz.columns import Ints, offsets_of, ranges

# Between words, and in the place of a token that has joined the one before it.
_NOTHING = -1
# Minus the count, the later and the earlier of the two IDs, the left and right ones, and where the
# pair may still be. Between equal counts, tokens that were learned earlier are the commoner ones.
_Candidate = tuple[int, int, int, int, int, Sequence[int]]


class Addition(NamedTuple):
    """One new entry: two tokens joined, or a character that the vocabulary lacks."""

    id: int
    piece: str
    parts: tuple[int, ...]
    # How often it occurs in the text that is learned from, and the held-out tokens that it saves.
    uses: int
    saved: int


def _pairs(tokens: Ints, weights: Ints) -> Iterator[_Candidate]:
    """Each pair of neighbours, the commonest first."""
    places = np.flatnonzero((tokens[:-1] != _NOTHING) & (tokens[1:] != _NOTHING))
    keys = tokens[places].astype(np.int64) << 32 | tokens[places + 1]
    order = np.argsort(keys, kind="stable")
    places, starts = places[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    ends = np.append(starts, len(places))[1:]
    totals = offsets_of(weights[places])
    counts, left, right = (
        totals[ends] - totals[starts],
        *(tokens[places[starts] + n] for n in (0, 1)),
    )
    columns = [-counts, np.maximum(left, right), np.minimum(left, right), left, right, starts, ends]
    for row in np.column_stack(columns)[np.lexsort(columns[4::-1])]:
        negated, later, earlier, first, second, start, end = row.tolist()
        yield negated, later, earlier, first, second, places[start:end].tolist()


def learn(
    words: TokenizedWords,
    pieces: Sequence[str],
    lacking: Mapping[int, int],
    join: Callable[[str, str], str | None],
    *,
    holds_out: bool,
) -> Iterator[Addition]:
    """New entries, the most useful first, until no pair is left. Their IDs follow `pieces`.

    `lacking` has the tokens that each character saves, if it must become an entry before it can
    be joined. `join` gives the piece that two make, or None if they may not.

    A pair's count can only fall, so it is counted again when its turn comes, and never before.
    """
    is_useful = (words.lengths > 1) | bool(lacking)
    lengths = words.lengths[is_useful]
    laid = np.full(int(lengths.sum()) + len(lengths) + 1, _NOTHING, np.int32)
    laid[ranges(offsets_of(lengths + 1)[:-1], lengths)] = words.ids[
        np.repeat(is_useful, words.lengths)
    ]
    held = np.repeat(words.held_out[is_useful] * holds_out, lengths + 1)
    shown = np.repeat(words.counts[is_useful], lengths + 1) - held
    # A memoryview is read as quickly as a list, in a tenth of the memory.
    tokens, weights, held_weights = laid.data, shown.data, held.data
    after, before = (np.arange(n, len(laid) + n, dtype=np.int32).data for n in (1, -1))

    waiting = dict(lacking)
    uses, held_uses = (np.bincount(laid[:-1] + 1, w, len(pieces) + 1)[1:] for w in (shown, held))
    heap: list[_Candidate] = [
        (-int(uses[id_]) * max(saves, 1), _NOTHING, id_, id_, _NOTHING, ())
        for id_, saves in waiting.items()
    ]
    heapify(heap)
    pieces, unseen = list(pieces), _pairs(laid, shown)
    upcoming = next(unseen, None)
    while heap or upcoming:
        if upcoming and not (heap and heap[0] < upcoming):
            candidate, upcoming = upcoming, next(unseen, None)
        else:
            candidate = heappop(heap)
        negated, later, earlier, left, right, places = candidate
        if not negated:
            return
        if right == _NOTHING:
            if join(pieces[left], ""):
                saved = int(held_uses[left]) * waiting.pop(left)
                yield Addition(left, pieces[left], (), int(uses[left]), saved)
            continue
        places = [at for at in places if tokens[at] == left and tokens[after[at]] == right]
        if (count := sum(map(weights.__getitem__, places))) < -negated:
            heappush(heap, (-count, later, earlier, left, right, places))
            continue
        if left in waiting or right in waiting or not (piece := join(pieces[left], pieces[right])):
            continue
        made, saved = len(pieces), 0
        pieces.append(piece)
        neighbours: dict[tuple[int, int], list[int]] = defaultdict(list)
        for at in places:
            if tokens[at] == left:  # In "aaa", the first pair takes half of the second.
                gone, previous = after[at], before[at]
                after[at] = following = after[gone]
                before[following], tokens[at], tokens[gone] = at, made, _NOTHING
                saved += held_weights[at]
                neighbours[tokens[previous], made].append(previous)
                neighbours[made, tokens[following]].append(at)
        for pair, found in neighbours.items():
            if _NOTHING not in pair and (total := sum(map(weights.__getitem__, found))):
                heappush(heap, (-total, made, min(pair), *pair, found))
        yield Addition(made, piece, (left, right), count, saved)
