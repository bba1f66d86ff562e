"""A tokenizer's entries, as columns indexed by ID."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from tokviz.columns import ByteColumn, Flags, Ints
from tokviz.core.scores import Scores
from tokviz.engines.base import KIND_NAMES, UNASSIGNED, Engine, Kind
from tokviz.errors import TokvizError, reported_as

if TYPE_CHECKING:
    import pandas as pd


def readable(spelling: bytes) -> str:
    r"""Bytes as text. Part of a character is written `\xe7`, because U+FFFD would hide it."""
    return spelling.decode(errors="backslashreplace")


class Vocabulary:
    def __init__(self, name: str, engine: Engine) -> None:
        self.name = name
        entries = engine.entries
        self.pieces, self.spellings, self.kinds = entries.pieces, entries.spellings, entries.kinds
        self.scores = Scores.stored_in(engine)
        self.ids: Ints = np.flatnonzero(self.kinds != UNASSIGNED)
        self._byte_level = engine.byte_level

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Vocabulary of {self.name}: {len(self):,} entries, scored by {self.scores.sort}>"

    def piece(self, id_: int) -> str:
        """An entry as the file stores it."""
        return self.pieces[id_].decode()

    def text(self, id_: int) -> str:
        """An entry as readable text."""
        return readable(self.spellings[id_])

    def kind(self, id_: int) -> str:
        return KIND_NAMES[self.kinds[id_]]

    @cached_property
    def texts(self) -> ByteColumn:
        """Every entry's readable text, in UTF-8."""
        return ByteColumn.of_text(list(map(readable, self.spellings.to_list())))

    @cached_property
    def partial(self) -> Flags:
        """Which entries are not valid UTF-8 alone, because they hold part of a character."""
        offsets = self.spellings.offsets
        apart = np.insert(np.frombuffer(self.spellings.data, np.uint8), offsets[1:], 0)
        # This turns each stray byte into a question mark, and leaves the others in place.
        marked = apart.tobytes().decode(errors="surrogateescape").encode(errors="replace")
        strays = np.flatnonzero(apart != np.frombuffer(marked, np.uint8))
        flags = np.zeros(len(self.spellings), bool)
        flags[(offsets + np.arange(len(offsets))).searchsorted(strays, side="right") - 1] = True
        return flags

    @cached_property
    def fallback(self) -> Flags:
        """Which entries are raw bytes, used for a character that the vocabulary lacks.

        In a byte-level vocabulary "a" is a byte too, but it is no fallback.
        """
        return self.partial if self._byte_level else self.kinds == Kind.BYTE

    def check_ids(self, ids: ArrayLike) -> Ints:
        with reported_as("IDs must be one flat list of whole numbers."):
            array = np.asarray(ids)
        if array.ndim > 1 or (array.size and array.dtype.kind not in "iu"):
            raise TokvizError("IDs must be one flat list of whole numbers that the vocabulary has.")
        array = array.reshape(-1).astype(np.int64)
        kinds = self.kinds
        wrong = (array < 0) | (array >= len(kinds)) | (kinds.take(array, mode="clip") == UNASSIGNED)
        if wrong.any():
            index = int(wrong.argmax())
            if array[index] == -100:
                raise TokvizError(
                    f"-100 (number {index + 1:,} in the list) is no token: in labels it marks one "
                    "that isn't learned from. Give the input IDs instead."
                )
            raise TokvizError(
                f"{self.name} has no token with ID {array[index]} (number {index + 1:,} in the "
                f"list). Its IDs end at {len(kinds) - 1:,}, perhaps with gaps: check which "
                "tokenizer made these."
            )
        return array.astype(np.int32)

    def to_frame(self, ids: ArrayLike | None = None) -> "pd.DataFrame":
        """One row for each of `ids`, or for each assigned ID."""
        import pandas as pd

        ids = self.ids if ids is None else self.check_ids(ids)
        return pd.DataFrame(
            {
                "id": ids.astype(np.int64),
                "piece": self.pieces.to_arrow(text=True).take(ids).to_pandas(),
                "text": self.texts.to_arrow(text=True).take(ids).to_pandas(),
                "kind": ByteColumn.of_text(KIND_NAMES)
                .to_arrow(text=True)
                .take(self.kinds[ids])
                .to_pandas(),
                "score": self.scores.raw[ids],
                "normalized": self.scores.normalized[ids],
            }
        )
