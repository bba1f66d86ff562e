"""The tokenizer that `load` returns: the same calls and switches over every engine."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tokviz.columns import Ints, code_points, offsets_of
from tokviz.core.fast import by_words
from tokviz.core.fast.parts import Part, Result, cut_into_parts, in_order
from tokviz.core.tokenization import Tokenization
from tokviz.core.vocabulary import Vocabulary
from tokviz.engines.base import Engine
from tokviz.errors import reported_as
from tokviz.sources.origin import Origin


class Tokenizer:
    """A loaded tokenizer. It never changes, so threads can share it.

    `add_special` adds what the model expects around a text, such as BOS. `parse_special` reads a
    typed `<|endoftext|>` as that token rather than as text.
    """

    def __init__(self, name: str, engine: Engine, origin: Origin) -> None:
        self.name = name
        self.engine = engine
        self.origin = origin
        self._identity = os.urandom(16)

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self._identity, self.name, *self.engine.__reduce__(), self.origin)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.description}>"

    @property
    def label(self) -> str:
        """The name to show to people."""
        return self.origin.entry.label if self.origin.entry else self.name

    @property
    def description(self) -> str:
        engine = self.engine
        return (
            f"{engine.library} {engine.algorithm} · {len(self.vocabulary):,} entries · "
            f"scores are {engine.score_sort}"
        )

    @cached_property
    def vocabulary(self) -> Vocabulary:
        with reported_as(f"{self.name}'s vocabulary is damaged. Download or copy it again."):
            return Vocabulary(self.name, self.engine)

    def encode(self, text: str, *, add_special: bool = False, parse_special: bool = False) -> Ints:
        """The IDs of `text`."""
        parts = self.encode_stream([text], add_special=add_special, parse_special=parse_special)
        return np.concatenate(list(parts), dtype=np.int32)

    def encode_stream(
        self, pieces: Iterable[str], *, add_special: bool = False, parse_special: bool = False
    ) -> Iterator[Ints]:
        """The IDs of one text that arrives in `pieces`, cut anywhere, a part at a time."""
        prefix, suffix = self._added(add_special)
        yield prefix
        yield from self._each(by_words.encode_ids, self.parts(pieces), parse_special)
        yield suffix

    def count(self, text: str, *, add_special: bool = False, parse_special: bool = False) -> int:
        """The number of tokens in `text`."""
        return sum(self.count_stream([text], add_special=add_special, parse_special=parse_special))

    def count_stream(
        self, pieces: Iterable[str], *, add_special: bool = False, parse_special: bool = False
    ) -> Iterator[int]:
        """Counts that add up to that of one text, which arrives in `pieces`, cut anywhere."""
        yield sum(map(len, self._added(add_special)))
        yield from self._each(by_words.count_ids, self.parts(pieces), parse_special)

    def tokenize(
        self, text: str, *, add_special: bool = False, parse_special: bool = False
    ) -> Tokenization:
        """The tokens of `text`, with their spans and scores."""
        scores = self.vocabulary.scores
        parts = list(self.parts([text]))
        results = list(self._each(by_words.encode_spans, parts, parse_special))
        ids, starts, ends, verbatim = by_words.join_encoded(results, [len(p.text) for p in parts])
        prefix, suffix = self._added(add_special)
        body = slice(len(prefix), len(prefix) + len(ids))
        if add_special:
            before, after = np.zeros_like(prefix), np.full_like(suffix, len(text))
            ids = np.concatenate([prefix, ids, suffix])
            starts, ends = (np.concatenate([before, span, after]) for span in (starts, ends))
        return Tokenization(self, text, ids, starts, ends, scores, body, verbatim)

    def decode(self, ids: ArrayLike) -> str:
        """The text of `ids`, with special tokens spelled out.

        This can lose data: bytes that form no whole character become U+FFFD, and whatever the
        tokenizer normalized or didn't know stays changed.
        """
        checked = self.vocabulary.check_ids(ids)
        with reported_as(f"{self.name} can't decode these IDs."):
            return self.engine.decode(checked)

    def from_ids(self, ids: ArrayLike) -> Tokenization:
        """Exactly these IDs as tokens, over the text that they spell."""
        checked = self.vocabulary.check_ids(ids)
        spellings = self.engine.word_spellings
        data, bounds = spellings.join(checked), offsets_of(spellings.lengths[checked])
        if data.startswith(b" ") and not self.decode(checked[:8]).startswith(" "):
            data, bounds = data[1:], np.maximum(bounds - 1, 0)
        # Each stray byte becomes one character, so that every token keeps a span.
        text = data.decode(errors="surrogateescape")
        points = code_points(text)
        widths = np.searchsorted([0x80, 0x800, 0x10000], points, side="right") + 1
        widths[(points >= 0xDC80) & (points <= 0xDCFF)] = 1
        first_bytes = offsets_of(widths)
        starts = first_bytes.searchsorted(bounds[:-1], side="right") - 1
        ends = first_bytes.searchsorted(bounds[1:])
        text = re.sub("[\udc80-\udcff]", "\ufffd", text)
        scores = self.vocabulary.scores
        return Tokenization(self, text, checked, starts, ends, scores, slice(None), verbatim=False)

    def find_special(self, text: str) -> str | None:
        """The first special token that `text` spells, if any."""
        match = self.engine.special_pattern.search(text)
        return match.group() if match else None

    def parts(self, pieces: Iterable[Any]) -> Iterator[Part]:
        """One text, given as pieces cut anywhere, as parts that can be encoded independently."""
        return cut_into_parts(self.engine, pieces)

    def _each(
        self,
        encode: Callable[[Engine, Part, bool], Result],
        parts: Iterable[Part],
        parse_special: bool,
    ) -> Iterator[Result]:
        def work(part: Part) -> Result:
            with self.engine_errors():
                return encode(self.engine, part, parse_special)

        return in_order(work, parts)

    def _added(self, add_special: bool) -> tuple[Ints, Ints]:
        prefix, suffix = (self.engine.prefix, self.engine.suffix) if add_special else ((), ())
        return np.array(prefix, np.int32), np.array(suffix, np.int32)

    def engine_errors(self) -> AbstractContextManager[None]:
        """A context for calls to the engine, which may panic on an extreme text."""
        return reported_as(
            f"{self.name}'s engine gave up on this text. If it has a very long run of whitespace "
            "or of one character, shorten that."
        )


_last_received: dict[bytes, Tokenizer] = {}


def _received(identity: bytes, name: str, build: Any, arguments: Any, origin: Origin) -> Tokenizer:
    """An executor's worker is sent the tokenizer with every job, and builds it once."""
    if (tokenizer := _last_received.get(identity)) is None:
        _last_received.clear()
        tokenizer = _last_received[identity] = Tokenizer(name, build(*arguments), origin)
    return tokenizer
