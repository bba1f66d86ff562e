"""A bounded table of the words that one call has met, so that the engine sees each only once."""

import threading

import numpy as np

from tokviz.columns import ByteColumn
from tokviz.core.fast.by_words import encode_distinct
from tokviz.core.fast.flat import Flat
from tokviz.engines.base import Engine

# Every part is compared with the whole table, so a larger one would cost more than it saves.
MOST_WORDS = 500_000
MOST_BYTES = 8_000_000


class KnownWords:
    """Threads can share it. Its columns are replaced, and never changed."""

    def __init__(self, engine: Engine, follows: bool, parse_special: bool, spans: bool) -> None:
        """`follows` says whether its words follow a seam, rather than start a text."""
        self._engine, self._follows = engine, follows
        self._parse_special, self._spans = parse_special, spans
        self._table = ByteColumn.of([]), Flat.nothing(spans=spans)
        self._lock = threading.Lock()

    def tokens_of(self, words: ByteColumn) -> Flat:
        """The tokens of distinct words."""
        known, tokens = self._table
        positions = words.positions_in(known)
        is_new = positions < 0
        new = words.take(np.flatnonzero(is_new))
        follows = np.full(len(new), self._follows)
        found = new_tokens = encode_distinct(
            self._engine, new, follows, self._parse_special, self._spans
        )
        if len(new) < len(words):
            old_tokens = tokens.take(positions[~is_new])
            order = np.where(is_new, len(words) - len(new) + is_new.cumsum(), (~is_new).cumsum())
            found = Flat.concatenate([old_tokens, new_tokens]).take(order - 1)
        with self._lock:
            # Another thread may have added some of the same words. Either copy will do.
            known, tokens = self._table
            if len(known) + len(new) > MOST_WORDS or len(known.data) + len(new.data) > MOST_BYTES:
                self._table = words, found
            elif len(new):
                self._table = (
                    ByteColumn.concatenate([known, new]),
                    Flat.concatenate([tokens, new_tokens]),
                )
        return found
