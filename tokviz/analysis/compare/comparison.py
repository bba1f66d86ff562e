"""One text under several tokenizers, aligned at the boundaries that they share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tokviz import limits
from tokviz.columns import Flags, Ints, ranges
from tokviz.core.tokenizer import Tokenization
from tokviz.display import Displayable
from tokviz.errors import TokvizError
from tokviz.loading import TokenizerLike, load_all

if TYPE_CHECKING:
    import pandas as pd


class Alignment(NamedTuple):
    """The text as stretches that no tokenizer joins."""

    # Stretch `s` is text[bounds[s]:bounds[s + 1]].
    bounds: Ints
    # Its tokens in lane `n` are firsts[n, s]:firsts[n, s + 1].
    firsts: Ints
    differs: Flags

    def columns(self, most: int) -> tuple[Ints, Ints]:
        """Stretches sliced to at most `most` tokens a lane, so that long ones can wrap.

        Returns each column's first token in each lane, and the stretch that it belongs to.
        """
        counts = np.diff(self.firsts)
        slices = -(-counts.max(axis=0) // most)
        stretches = np.repeat(np.arange(len(slices)), slices)
        nth = ranges(np.zeros_like(slices), slices)
        firsts = self.firsts[:, stretches] - (-counts[:, stretches] * nth // slices[stretches])
        return np.hstack([firsts, self.firsts[:, -1:]]), stretches


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayable):
    text: str
    tokenizations: list[Tokenization]

    def __repr__(self) -> str:
        counts = ", ".join(f"{lane.tokenizer.name} {len(lane):,}" for lane in self.tokenizations)
        return f"<Comparison, in tokens: {counts}>"

    def rows(self) -> list[dict[str, Any]]:
        fewest = min(map(len, self.tokenizations))
        return [
            {
                "tokenizer": lane.tokenizer.name,
                "tokens": len(lane),
                "ratio": len(lane) / fewest if fewest else None,
                "characters_per_token": lane.characters_per_token,
                "byte_fallbacks": lane.byte_fallbacks,
                "unknowns": lane.unknowns,
                "round_trips": lane.round_trips,
            }
            for lane in self.tokenizations
        ]

    def to_frame(self) -> "pd.DataFrame":
        """One row for each tokenizer. `ratio` is its tokens over the fewest."""
        import pandas as pd

        return pd.DataFrame(self.rows())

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
