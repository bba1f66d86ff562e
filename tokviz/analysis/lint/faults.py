"""The kinds of fault, and their places in a text with what belongs there instead."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from tokviz.columns import Flags, Ints, code_points, offsets_of, ranges

# Past this many edits, NumPy makes them, this many at a time.
_MANY = 5_000


class FaultKind(StrEnum):
    """The gravest first. Where two fixes overlap, the earlier kind's is made first."""

    TAGS = "tag characters"
    DIRECTION = "direction controls"
    LOOK_ALIKE = "look-alike letters"
    INVISIBLE = "invisible characters"
    UNKNOWN = "unknown text"
    DROPPED = "dropped text"
    SPECIAL = "special token"
    GLITCH = "glitch token"
    ENDING = "split ending"
    JOIN = "uneven join"
    COLOURS = "colour codes"
    JSON = "indented JSON"
    TRAILING = "trailing whitespace"
    SPACES = "odd spaces"
    ACCENTS = "decomposed accents"

    @property
    def group(self) -> str:
        if self in (FaultKind.TAGS, FaultKind.DIRECTION, FaultKind.LOOK_ALIKE, FaultKind.INVISIBLE):
            return "hidden"
        if self in (FaultKind.UNKNOWN, FaultKind.DROPPED, FaultKind.SPECIAL, FaultKind.GLITCH):
            return "tokenizer"
        return "prompt" if self in (FaultKind.ENDING, FaultKind.JOIN) else "waste"


RANK = {kind: rank for rank, kind in enumerate(FaultKind)}


class Edits(NamedTuple):
    """Each text[start:end] becomes its replacement. They are in order, and don't overlap."""

    starts: Ints
    ends: Ints
    # An array of strings.
    replacements: np.ndarray

    @staticmethod
    def of(starts: Sequence[int] | Ints, ends: Sequence[int] | Ints, text: str = "") -> "Edits":
        places = np.asarray(starts, np.int64), np.asarray(ends, np.int64)
        return Edits(*places, np.full(len(starts), text, object))

    @staticmethod
    def merged(parts: Sequence["Edits"]) -> "Edits":
        """Of two that overlap, the one that starts first stays."""
        if len(parts) < 2:
            return parts[0] if parts else Edits.of([], [])
        whole = Edits(*map(np.concatenate, zip(*parts, strict=True)))
        whole = whole.take(np.argsort(whole.starts, kind="stable"))
        return whole.take(whole.starts >= np.append(0, np.maximum.accumulate(whole.ends)[:-1]))

    def take(self, which: Ints | Flags | slice) -> "Edits":
        return Edits(self.starts[which], self.ends[which], self.replacements[which])

    def shifted(self, by: int) -> "Edits":
        return Edits(self.starts + by, self.ends + by, self.replacements)

    def made(self, text: str, start: int = 0, end: int | None = None) -> str:
        """text[start:end], which holds them all, with the edits made."""
        if len(self.starts) > _MANY:
            return self._made_in_columns(text, start, end)
        parts = [""] * (2 * len(self.starts) + 1)
        kept = zip([start, *self.ends.tolist()], [*self.starts.tolist(), end], strict=True)
        parts[::2] = [text[first:stop] for first, stop in kept]
        parts[1::2] = self.replacements.tolist()
        return "".join(parts)

    def _made_in_columns(self, text: str, start: int, end: int | None) -> str:
        parts = []
        for first in range(0, len(self.starts), _MANY):
            starts, ends, replacements = self.take(slice(first, first + _MANY))
            new, stop = replacements.tolist(), int(ends[-1])
            points = code_points(text[start:stop] + "".join(new))
            # Stretches of the text and of the replacements after it, in turn.
            sources, lengths = np.zeros((2, len(new), 2), np.int64)
            sources[1:, 0] = ends[:-1] - start
            lengths[:, 0] = starts - start - sources[:, 0]
            if len(points) > stop - start:
                lengths[:, 1] = np.fromiter(map(len, new), np.int64, len(new))
                sources[:, 1] = stop - start + offsets_of(lengths[:, 1])[:-1]
            picked = points[ranges(sources.ravel(), lengths.ravel())]
            parts.append(picked.tobytes().decode("utf-32-le"))
            start = stop
        return "".join([*parts, text[start:end]])


class Fault(NamedTuple):
    """One thing that is wrong, in all its places."""

    kind: FaultKind
    edits: Edits
    # What tells it from others of its kind, such as the word or the hidden message.
    subject: str = ""
    # False if only the text's author can say what belongs there. The edits then only mark places.
    is_fixable: bool = True
