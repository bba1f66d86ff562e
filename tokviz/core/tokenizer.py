"""The tokenizer that `load` returns, and the tokens that it makes of a text."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from tokviz.columns import Floats, Ints, code_points, offsets_of
from tokviz.core.encoder import Encoder
from tokviz.core.fast.parts import cut_into_parts
from tokviz.core.fast.spans import IS_WHITESPACE
from tokviz.core.scores import Scores
from tokviz.engines.base import Kind
from tokviz.result import Result, ResultRows, rows_of
from tokviz.wording import counted

if TYPE_CHECKING:
    import pandas as pd


class Tokenizer(Encoder):
    """A loaded tokenizer. It never changes, so threads can share it.

    `add_special` adds what the model expects around a text, such as BOS. `parse_special` reads a
    typed `<|endoftext|>` as that token rather than as text.
    """

    def tokenize(
        self, text: str, *, add_special: bool = False, parse_special: bool = False
    ) -> "Tokenization":
        """The tokens of `text`, with their spans and scores."""
        scores = self.vocabulary.scores
        parts = list(cut_into_parts(self.engine, [text]))
        ids, _, (starts, ends), verbatim = self._encode_batches(parts, parse_special, spans=True)
        prefix, suffix = self._added(add_special)
        body = slice(len(prefix), len(prefix) + len(ids))
        if add_special:
            before, after = np.zeros_like(prefix), np.full_like(suffix, len(text))
            ids = np.concatenate([prefix, ids, suffix])
            starts, ends = (np.concatenate([before, span, after]) for span in (starts, ends))
        return Tokenization(self, text, ids, starts, ends, scores, body, verbatim)

    def from_ids(self, ids: ArrayLike) -> "Tokenization":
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
        return Tokenization(
            self, text, checked, starts, ends, scores, slice(None), verbatim=False, is_from_ids=True
        )


def count_words(text: str) -> int:
    """Runs of characters between whitespace."""
    spaces = IS_WHITESPACE[code_points(" " + text)]
    return int(np.count_nonzero(spaces[:-1] > spaces[1:]))


@dataclass(frozen=True, eq=False, repr=False)
class Tokenization(Result):
    """Token `i` has ID `ids[i]` and covers `text[starts[i]:ends[i]]`."""

    tokenizer: Tokenizer
    text: str
    ids: Ints
    starts: Ints
    ends: Ints
    scores: Scores
    # The tokens that came from the text, rather than from `add_special`.
    body: slice
    # Whether those are known to spell the text byte for byte.
    verbatim: bool
    # Whether the text was spelled from the IDs, so that there was no input to lose.
    is_from_ids: bool = False

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        shown = [repr(self.tokenizer.vocabulary.text(id_)) for id_ in self.ids[:12]]
        tokens = " ".join([*shown, "…"] if len(self) > len(shown) else shown)
        return f"<Tokenization by {self.tokenizer.name}, {counted(len(self), 'token')}: {tokens}>"

    @property
    def normalized(self) -> Floats:
        """Each token's min-max normalized score, or NaN where it has none."""
        return self.scores.normalized[self.ids]

    @property
    def characters_per_token(self) -> float:
        return len(self.text) / len(self) if len(self) else 0.0

    @property
    def unknowns(self) -> int:
        return int(np.count_nonzero(self.tokenizer.vocabulary.kinds[self.ids] == Kind.UNKNOWN))

    @property
    def byte_fallbacks(self) -> int:
        return int(np.count_nonzero(self.tokenizer.vocabulary.fallback[self.ids]))

    @cached_property
    def round_trips(self) -> bool:
        """Whether decoding the tokens gives the text back."""
        ids = self.ids[self.body]
        # The start usually settles it, without decoding a long text.
        opening = self.tokenizer.decode(ids[:200])
        if len(ids) <= 200:
            return opening == self.text
        if not self.text.startswith(opening[: len(opening) // 2].partition("\ufffd")[0]):
            return False
        return self.verbatim or self.tokenizer.decode(ids) == self.text

    def totals(self) -> dict[str, float]:
        return {
            "tokens": len(self),
            "characters": len(self.text),
            "words": count_words(self.text),
            "bytes": len(self.text.encode()),
            "characters_per_token": self.characters_per_token,
        }

    def lowest(self, count: int = 5) -> Ints:
        """Where each of the lowest-scoring distinct tokens first appears, lowest first.

        Single characters that BPE lists last are left out: their scores say nothing of rarity.
        """
        present = np.zeros(len(self.scores.raw), bool)
        present[self.ids] = True
        ids = np.flatnonzero(present)
        ids = ids[
            self.scores.learned[ids] & (self.tokenizer.vocabulary.kinds[ids] != Kind.CHARACTER)
        ]
        lowest = ids[np.argsort(self.scores.raw[ids], kind="stable")[:count]]
        return np.array([np.argmax(self.ids == id_) for id_ in lowest], np.int64)

    @property
    def notes(self) -> list[str]:
        is_whole = self.is_from_ids or self.round_trips
        return [] if is_whole else ["Decoding these tokens doesn't give the input back."]

    def rows(self) -> ResultRows:
        return rows_of(self.to_frame())

    def to_frame(self) -> "pd.DataFrame":
        """One row for each token."""
        frame = self.tokenizer.vocabulary.to_frame(self.ids)
        return frame.assign(
            score=self.scores.raw[self.ids],
            normalized=self.normalized,
            start=self.starts.astype(np.int64),
            end=self.ends.astype(np.int64),
        )
