"""The three ways in which a model splits one word, written plainly and keeping every step."""

from math import inf
from operator import itemgetter
from typing import NamedTuple

from tokviz.engines.mechanics import Mechanics


class AppliedMerge(NamedTuple):
    rank: float
    # The word's pieces after this merge, and which of them it made.
    pieces: list[str]
    position: int


def byte_pair_merges(symbols: list[str], mechanics: Mechanics) -> list[AppliedMerge]:
    """Merge the neighbours with the lowest rank, leftmost first, until none can merge.

    l o w e r -> l o w er -> lo w er -> low er
    """

    def options_of(neighbours: list[str]) -> list[tuple[float, str]]:
        return [found or (inf, "") for found in map(mechanics.merge, neighbours, neighbours[1:])]

    pieces, options, steps = symbols, options_of(symbols), []
    while (best := min(options, key=itemgetter(0), default=(inf, "")))[0] < inf:
        (rank, made), at = best, options.index(best)
        pieces = [*pieces[:at], made, *pieces[at + 2 :]]
        steps.append(AppliedMerge(rank, pieces, at))
        around = slice(max(at - 1, 0), at + 2)
        options[around] = options_of(pieces[around])
    return steps


class LatticeEdge(NamedTuple):
    """A piece that could stand for word[start:end]."""

    start: int
    end: int
    score: float


class Path(NamedTuple):
    score: float
    edges: tuple[LatticeEdge, ...]


def lattice(word: str, mechanics: Mechanics, parse_special: bool) -> list[LatticeEdge]:
    """Every piece that occurs in `word`. A character that none spells alone is an unknown."""
    edges = []
    for start in range(len(word)):
        for end in range(start + 1, min(start + max(mechanics.longest_piece, 1), len(word)) + 1):
            score = mechanics.score(word[start:end], parse_special)
            if score is not None or end == start + 1:
                edges.append(
                    LatticeEdge(start, end, mechanics.unknown_score if score is None else score)
                )
    return edges


def best_paths(
    edges: list[LatticeEdge], mechanics: Mechanics, before: float, count: int
) -> list[Path]:
    """The `count` ways through a lattice whose scores add up to the most (Viterbi's algorithm).

    `before` is the score that each path starts with. Of equal paths, the first found wins.
    """
    reaching = {0: [Path(before, ())]}
    for edge in edges:
        longer = [
            Path(mechanics.add(p.score, edge.score), (*p.edges, edge)) for p in reaching[edge.start]
        ]
        paths = reaching.get(edge.end, []) + longer
        reaching[edge.end] = sorted(paths, key=lambda path: -path.score)[:count]
    return reaching[max(reaching)]


class Match(NamedTuple):
    rest: str
    # The longest entry that `rest` starts with.
    piece: str | None


def longest_matches(word: str, mechanics: Mechanics) -> list[Match]:
    """Take the longest entry that starts the word, then the longest that continues it, and so on.

    unaffable -> un ##aff ##able. It never goes back, so one dead end loses the whole word.
    """
    matches: list[Match] = []
    while word:
        mark = mechanics.continuation if matches else ""
        ends = (
            end for end in range(len(word), 0, -1) if mechanics.id_of(mark + word[:end]) is not None
        )
        end = next(ends, 0)
        matches.append(Match(word, mark + word[:end] if end else None))
        word = word[end:] if end else ""
    return matches
