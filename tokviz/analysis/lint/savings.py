"""The tokens that edits save, by encoding again. Only the words around them need it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from tokviz.analysis.lint.faults import Edits
from tokviz.core.tokenizer import Tokenizer

# A seam is judged by its two sides, and a normalizer can join either to its neighbour.
_MARGIN = 2
# Edits this near each other share a window, since finding seams costs as much as the text between.
_NEAR = 200


def window(tokenizer: Tokenizer, text: str, start: int, end: int) -> tuple[int, int]:
    """A stretch around text[start:end] whose tokens alone can change with it."""
    if (seams := tokenizer.engine.seams) is None:
        return 0, len(text)
    left, low, stop, reach = 0, max(start - _MARGIN, 0), max(start - _MARGIN, 0), 24
    while low and not left:
        low, reach = max(stop - reach, 0), 8 * reach
        left = max((seam.start() for seam in seams.pattern.finditer(text, low, stop)), default=0)
    later = seams.pattern.search(text, end + _MARGIN)
    return left, later.start() if later else len(text)


def lead_in(tokenizer: Tokenizer, start: int) -> str:
    """What must stand before a window, for it to be encoded as it is in its place."""
    seams = tokenizer.engine.seams
    return seams.lead_in if start and seams else ""


class Meter:
    """Counts each distinct text once."""

    def __init__(self, tokenizer: Tokenizer, parse_special: bool) -> None:
        self.tokenizer, self.parse_special = tokenizer, parse_special
        self.counts: dict[str, int] = {}

    def count(self, texts: Sequence[str]) -> list[int]:
        if new := [text for text in dict.fromkeys(texts) if text not in self.counts]:
            counts = self.tokenizer.count(new, parse_special=self.parse_special)
            self.counts.update(zip(new, counts, strict=True))
        return [self.counts[text] for text in texts]

    def is_word(self, letters: str) -> bool:
        """Whether they are one token after a space. The vocabulary stands in for a dictionary."""
        bare, *counts = self.count(["a", f"a {letters}", f"a {letters.lower()}"])
        return bare + 1 in counts

    def _windows(self, text: str, edits: Edits) -> Iterator[tuple[str, str]]:
        """Each stretch that changes, before and after."""
        starts, ends = edits.starts, edits.ends
        if not len(starts):
            return
        gaps = (np.flatnonzero(starts[1:] - ends[:-1] > _NEAR) + 1).tolist()
        found: list[list[int]] = []
        for first, stop in pairwise([0, *gaps, len(starts)]):
            start, end = int(starts[first]), int(ends[stop - 1])
            if found and end + _MARGIN <= found[-1][1]:
                found[-1][3] = stop
                continue
            left, right = window(self.tokenizer, text, start, end)
            if found and left < found[-1][1]:
                found[-1][1], found[-1][3] = right, stop
            else:
                found.append([left, right, first, stop])
        for left, right, first, stop in found:
            lead = lead_in(self.tokenizer, left)
            edited = edits.take(slice(first, stop)).made(text, left, right)
            yield lead + text[left:right], lead + edited

    def saved(self, jobs: Iterable[tuple[str, Edits]]) -> list[int]:
        """For each text and its edits, the tokens before less the tokens after."""
        windows = [list(self._windows(text, edits)) for text, edits in jobs]
        self.count([side for own in windows for pair in own for side in pair])
        counts = self.counts
        return [sum(counts[before] - counts[after] for before, after in own) for own in windows]
