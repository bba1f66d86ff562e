"""The tokenizer that `load` returns: the same calls and switches over every engine."""

import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tokviz import encoding
from tokviz.catalog.origin import Origin
from tokviz.columns import Ints, code_points, offsets_of
from tokviz.encoding import Part
from tokviz.engines.base import UNASSIGNED, Engine
from tokviz.errors import TokvizError, reported_as
from tokviz.tokenization import Tokenization
from tokviz.vocabulary import Vocabulary


class Tokenizer:
    """A loaded tokenizer. It never changes, so threads can share it.

    `add_special` adds what the model expects around a text, such as BOS. `parse_special` reads a
    typed `<|endoftext|>` as that token rather than as text.
    """

    def __init__(self, name: str, engine: Engine, origin: Origin) -> None:
        self.name = name
        self.engine = engine
        self.origin = origin

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.engine, self.origin)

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
        for part in self.parts(pieces):
            with self.engine_errors():
                ids = encoding.encode_ids(self.engine, part, parse_special)
            yield ids
        yield suffix

    def count(
        self, text: str | Iterable[str], *, add_special: bool = False, parse_special: bool = False
    ) -> int:
        """The number of tokens in one text, given whole or as pieces cut anywhere."""
        total = sum(map(len, self._added(add_special)))
        for part in self.parts(text if isinstance(text, Iterator | list | tuple) else [text]):
            with self.engine_errors():
                total += encoding.count_ids(self.engine, part, parse_special)
        return total

    def tokenize(
        self, text: str, *, add_special: bool = False, parse_special: bool = False
    ) -> Tokenization:
        """The tokens of `text`, with their spans and scores."""
        scores = self.vocabulary.scores
        parts = list(self.parts([text]))
        with self.engine_errors():
            results = [encoding.encode_spans(self.engine, part, parse_special) for part in parts]
        ids, starts, ends, verbatim = encoding.join_encoded(results, [len(p.text) for p in parts])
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
        checked = self._check_ids(ids)
        with reported_as(f"{self.name} can't decode these IDs."):
            return self.engine.decode(checked)

    def from_ids(self, ids: ArrayLike) -> Tokenization:
        """Exactly these IDs as tokens, over the text that they spell."""
        checked = self._check_ids(ids)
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
        return encoding.cut_into_parts(self.engine, map(_check_text, pieces))

    def _added(self, add_special: bool) -> tuple[Ints, Ints]:
        prefix, suffix = (self.engine.prefix, self.engine.suffix) if add_special else ((), ())
        return np.array(prefix, np.int32), np.array(suffix, np.int32)

    def engine_errors(self) -> AbstractContextManager[None]:
        """A context for calls to the engine, which may panic on an extreme text."""
        return reported_as(
            f"{self.name}'s engine gave up on this text. If it has a very long run of whitespace "
            "or of one character, shorten that."
        )

    def _check_ids(self, ids: ArrayLike) -> Ints:
        with reported_as("IDs must be one flat list of whole numbers."):
            array = np.asarray(ids)
        if array.ndim > 1 or (array.size and array.dtype.kind not in "iu"):
            raise TokvizError("IDs must be one flat list of whole numbers that the vocabulary has.")
        array = array.reshape(-1).astype(np.int64)
        kinds = self.vocabulary.kinds
        wrong = (array < 0) | (array >= len(kinds)) | (kinds.take(array, mode="clip") == UNASSIGNED)
        if wrong.any():
            index = int(wrong.argmax())
            raise TokvizError(
                f"{self.name} has no token with ID {array[index]} (number {index + 1:,} in the "
                f"list). Its highest ID is {len(kinds) - 1:,}: check which tokenizer made these."
            )
        return array.astype(np.int32)


def _check_text(text: Any) -> str:
    if not isinstance(text, str):
        raise TokvizError(f"The text must be a str, not {type(text).__name__}.")
    return text
