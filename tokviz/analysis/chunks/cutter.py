"""Find each next chunk of a text."""

from typing import NamedTuple

import numpy as np

from tokviz.analysis.chunks.boundaries import Boundaries
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import TokvizError

# Up to here, spans come from the tokens' widths, which spares importing Arrow (about 0.04 s).
_SHORT_TEXT = 100_000


class Chunk(NamedTuple):
    text: str
    start: int
    end: int
    tokens: int


class Cutter:
    """A chunk's end is estimated from the whole text's tokens, and checked by its own count."""

    def __init__(
        self, text: str, tokenizer: Tokenizer, limit: int, room: int, **switches: bool
    ) -> None:
        self._text, self._tokenizer, self._limit, self._switches = text, tokenizer, limit, switches
        self._room, self._boundaries = room, Boundaries(text)
        parse_special = switches["parse_special"]
        if tokenizer.engine.lossless and len(text) < _SHORT_TEXT:
            tokens = tokenizer.from_ids(tokenizer.encode(text, parse_special=parse_special))
        else:
            tokens = tokenizer.tokenize(text, parse_special=parse_special)
        self._starts = np.append(tokens.starts.astype(np.int64), len(text))
        self._ends = np.maximum.accumulate(tokens.ends, dtype=np.int64)

    def _moved(self, position: int, tokens: int) -> int:
        index = int(self._ends.searchsorted(position, side="right")) + tokens
        return int(self._starts[min(max(index, 0), len(self._ends))])

    def _reach(self, start: int) -> int:
        return self._moved(start, self._room)

    def _chunk(self, start: int, end: int) -> Chunk:
        text = self._text[start:end]
        return Chunk(text, start, end, self._tokenizer.count(text, **self._switches))

    def next_chunk(self, start: int, covered: int) -> Chunk:
        """A chunk that goes beyond `covered`, and repeats the text from `start` if it has room."""
        reach = self._reach(start)
        while (
            reach > covered
            and (end := self._boundaries.best_end(covered, reach, self._reach)) > covered
        ):
            chunk = self._chunk(start, end)
            if chunk.tokens <= self._limit:
                return chunk
            reach = min(end - 1, self._moved(end, self._limit - chunk.tokens))
        if start < covered:
            return self.next_chunk(covered, covered)
        # One cluster, or as many of its characters as fit.
        furthest = max(self._moved(start, 2 * self._room + 8), start + 1)
        for end in range(min(self._boundaries.cluster_end(start), furthest), start, -1):
            if (chunk := self._chunk(start, end)).tokens <= self._limit:
                return chunk
        raise TokvizError(
            f"The text at character {start:,} needs over {self._limit} tokens to go on without "
            "breaking a character. Raise the budget."
        )

    def repeated_from(self, chunk: Chunk, overlap: int) -> int:
        if not overlap:
            return chunk.end
        earliest = max(self._moved(chunk.end, -overlap), chunk.start + 1)
        return self._boundaries.best_start(earliest, chunk.end)
