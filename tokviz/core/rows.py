"""The tokens of many texts, as flat columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokviz.columns import Flags, Ints, offsets_of


@dataclass(frozen=True, eq=False)
class Rows:
    """Text `i` has the tokens from `offsets[i]` to `offsets[i + 1]`."""

    ids: Ints
    counts: Ints
    # Which values weren't texts but None, NaN or null. They have no tokens.
    missing: Flags
    # Each token's span in its own text, in characters. Empty unless spans were asked for.
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, index: int) -> Ints:
        """The IDs of one text."""
        index = range(len(self))[index]
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.counts)

    def between(self, prefix: Ints, suffix: Ints, lengths: Ints | None) -> "Rows":
        """With these IDs around each text. Given the texts' `lengths`, they get empty spans."""
        present = np.flatnonzero(~self.missing)
        added = np.concatenate([prefix, suffix])
        is_suffix = np.arange(len(added)) >= len(prefix)
        places = self.offsets[present[:, None] + is_suffix].ravel()
        ids = np.insert(self.ids, places, np.tile(added, len(present)))
        counts = np.where(self.missing, 0, self.counts + len(added))
        starts, ends = self.starts, self.ends
        if lengths is not None:
            edges = np.where(is_suffix, lengths[present, None], 0).ravel()
            starts, ends = np.insert(starts, places, edges), np.insert(ends, places, edges)
        return Rows(ids, counts, self.missing, starts, ends)
