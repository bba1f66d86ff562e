"""One text under several tokenizers, aligned at the boundaries that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokviz import limits
from tokviz.analysis.compare.loss import LOST_SHARE, loss_notes, unknown_share
from tokviz.columns import Flags, Ints, ranges
from tokviz.core.tokenizer import Tokenization
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load_all
from tokviz.result import Result, ResultRows


class Alignment(NamedTuple):
    """The text as stretches that no tokenizer joins."""

    # Stretch `s` is text[bounds[s]:bounds[s + 1]].
    bounds: Ints
    # Its tokens in lane `n` are firsts[n, s]:firsts[n, s + 1].
    firsts: Ints
    differs: Flags

    def columns(self, most: int) -> tuple[Ints, Ints]:
        """A column for each stretch. One of over `most` tokens is given a lane at a time instead.

        Returns each column's first token in each lane, and the stretch that it belongs to.
        """
        counts = np.diff(self.firsts)
        steps, stretches, done = [np.zeros((len(counts), 1), np.int64)], [], 0
        for long in np.flatnonzero(counts.max(axis=0) > most).tolist():
            steps.append(counts[:, done:long])
            stretches.append(np.arange(done, long))
            for lane, count in enumerate(counts[:, long].tolist()):
                slices = np.zeros((len(counts), -(-count // most)), np.int64)
                slices[lane] = np.minimum(count - np.arange(0, count, most), most)
                steps.append(slices)
                stretches.append(np.full(slices.shape[1], long))
            done = long + 1
        steps.append(counts[:, done:])
        stretches.append(np.arange(done, counts.shape[1]))
        return np.hstack(steps).cumsum(axis=1), np.concatenate(stretches)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    text: str
    tokenizations: list[Tokenization]

    def __repr__(self) -> str:
        counts = ", ".join(f"{lane.tokenizer.name} {len(lane):,}" for lane in self.tokenizations)
        return f"<Comparison, in tokens: {counts}>"

    def rows(self) -> ResultRows:
        """One for each tokenizer. `ratio` is its tokens over the fewest.

        One that lost text as unknown is `lossy`. It has no ratio, and is never the fewest.
        """
        lossy = [unknown_share(lane) > LOST_SHARE for lane in self.tokenizations]
        lanes = list(zip(self.tokenizations, lossy, strict=True))
        fewest = min((len(lane) for lane, is_lossy in lanes if not is_lossy), default=0)
        return [
            {
                "tokenizer": lane.tokenizer.name,
                "tokens": len(lane),
                "ratio": len(lane) / fewest if fewest and not is_lossy else None,
                "characters_per_token": lane.characters_per_token,
                "byte_fallbacks": lane.byte_fallbacks,
                "unknowns": lane.unknowns,
                "round_trips": lane.round_trips,
                "lossy": is_lossy,
            }
            for lane, is_lossy in lanes
        ]

    @property
    def notes(self) -> list[str]:
        return loss_notes(self.rows())

    @cached_property
    def alignment(self) -> Alignment:
        lanes = self.tokenizations
        bounds = _shared_bounds(lanes, len(self.text))
        firsts = np.hstack(
            [
                np.array([lane.starts.searchsorted(bounds[:-1]) for lane in lanes]),
                [[len(lane)] for lane in lanes],
            ]
        )
        counts = np.diff(firsts)
        differs = (counts != counts[0]).any(axis=0)
        # Where the counts agree, the tokens may still end in different places.
        unsure = np.flatnonzero(~differs & (counts[0] > 1))
        sizes = counts[0, unsure]
        ends = np.array(
            [t.ends[ranges(f[unsure], sizes)] for t, f in zip(lanes, firsts, strict=True)]
        )
        differs[np.repeat(unsure, sizes)[(ends != ends[0]).any(axis=0)]] = True
        return Alignment(bounds, firsts, differs)


def _shared_bounds(lanes: list[Tokenization], size: int) -> Ints:
    """Positions where some token ends and none goes on, with the start and the end."""
    is_end = np.zeros(size + 1, bool)
    depth = np.zeros(size + 2, np.int64)
    for lane in lanes:
        is_end[lane.ends] = True
        wide = lane.ends - lane.starts > 1
        depth += np.bincount(lane.starts[wide] + 1, minlength=size + 2)
        depth -= np.bincount(lane.ends[wide], minlength=size + 2)
    shared = is_end & (np.cumsum(depth)[:-1] == 0)
    return np.concatenate([[0], np.flatnonzero(shared[1:size]) + 1, [size]])


def compare(
    text: str,
    tokenizers: Iterable[TokenizerLike],
    *,
    add_special: bool = False,
    parse_special: bool = False,
) -> Comparison:
    """Tokenize `text` with each of `tokenizers`, which are anything that `load` takes."""
    loaded = load_all(tokenizers)
    if len(loaded) > limits.COMPARED_TOKENIZERS:
        raise TokvizError(f"Compare at most {limits.COMPARED_TOKENIZERS} tokenizers at a time.")
    switches = {"add_special": add_special, "parse_special": parse_special}
    return Comparison(text, [tokenizer.tokenize(text, **switches) for tokenizer in loaded])
