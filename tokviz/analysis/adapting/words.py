"""A corpus as its distinct words, each with how often it occurs in and out of held-out text."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from tokviz import limits
from tokviz.columns import ByteColumn, Ints, offsets_of, ranges
from tokviz.core.fast.parts import TextBatch
from tokviz.core.fast.words import cut_into_words
from tokviz.engines.seams import WHITESPACE, Seams

# For a tokenizer with no known seams. Learning needs no exact cuts: it never joins across these.
_AT_SPACES = Seams(never_after=frozenset(WHITESPACE), lead_in="x")
_HELD_OUT_EVERY = 10
# A short corpus has shorter passages, so that several are held out.
_PASSAGE_BYTES, _FEWEST_PASSAGES = (50, 2_000), 40
_TABLES_HELD = 16
_BYTES_A_CALL = 200_000


class StretchTable(NamedTuple):
    """Distinct stretches of text, from one seam to the next."""

    texts: ByteColumn
    # How often each occurs in the whole corpus, and in the held-out passages.
    counts: Ints
    held_out: Ints

    def take(self, indices: Ints) -> "StretchTable":
        return StretchTable(self.texts.take(indices), self.counts[indices], self.held_out[indices])

    @staticmethod
    def sum(tables: Sequence["StretchTable"]) -> "StretchTable":
        texts, codes = ByteColumn.concatenate([table.texts for table in tables]).distinct()
        counts, held_out = (
            np.bincount(codes, np.concatenate(column), len(texts)).astype(np.int64)
            for column in ([t.counts for t in tables], [t.held_out for t in tables])
        )
        return StretchTable(texts, counts, held_out)


class TokenizedWords(NamedTuple):
    """Words, as the pre-tokenizer cuts them, with their tokens end to end."""

    ids: Ints
    lengths: Ints
    counts: Ints
    held_out: Ints


class Stretches:
    """Counts a corpus. Those that start a text are kept apart, since they may get a space."""

    def __init__(self, seams: Seams | None, batches: Iterable[TextBatch]) -> None:
        self._seams = seams or _AT_SPACES
        self._position = self._passage = 0
        self.has_forgotten = False
        held: tuple[list[StretchTable], list[StretchTable]] = [], []
        for batch in batches:
            for tables, table in zip(held, self._count(batch), strict=True):
                tables.append(table)
                if len(tables) > _TABLES_HELD:
                    tables[:] = [self._sum(tables)]
        self.openers, self.later = map(self._sum, held)

    def _count(self, batch: TextBatch) -> tuple[StretchTable, StretchTable]:
        distinct, openers, order, _ = cut_into_words(self._seams, batch)
        starts = self._position + offsets_of(distinct.lengths[order])
        self._position = int(starts[-1])
        self._passage = self._passage or int(
            np.clip(self._position // _FEWEST_PASSAGES, *_PASSAGE_BYTES)
        )
        is_held = starts[:-1] // self._passage % _HELD_OUT_EVERY == _HELD_OUT_EVERY - 1
        counts, held = (np.bincount(o, minlength=len(distinct)) for o in (order, order[is_held]))
        first, later = distinct.cut_at(openers)
        return (
            StretchTable(first, counts[:openers], held[:openers]),
            StretchTable(later, counts[openers:], held[openers:]),
        )

    def _sum(self, tables: list[StretchTable]) -> StretchTable:
        table = StretchTable.sum(tables)
        if len(table.texts.data) <= limits.DISTINCT_WORD_BYTES:
            return table
        self.has_forgotten = True
        commonest = np.argsort(-table.counts, kind="stable")
        fits = np.cumsum(table.texts.lengths[commonest]) <= limits.DISTINCT_WORD_BYTES // 2
        return table.take(commonest[fits])

    @property
    def text(self) -> str:
        """Each distinct stretch once."""
        return (self.openers.texts.data + self.later.texts.data).decode()

    def words(self, tokenizer: Tokenizer, tick: Callable[[], None]) -> TokenizedWords:
        found = []
        for table, lead_in in ((self.openers, ""), (self.later, self._seams.lead_in)):
            shares = np.flatnonzero(np.diff(table.texts.offsets[:-1] // _BYTES_A_CALL)) + 1
            for share in np.split(np.arange(len(table.texts)), shares):
                tick()
                found.append(_words_of(table.take(share), lead_in, tokenizer))
        return TokenizedWords(*map(np.concatenate, zip(*found, strict=True)))


def _words_of(table: StretchTable, lead_in: str, tokenizer: Tokenizer) -> TokenizedWords:
    texts = [lead_in + text.decode() for text in table.texts.to_list()]
    encodings = tokenizer.encode_batch(texts, add_special_tokens=False)
    ids = np.fromiter(chain.from_iterable(found.ids for found in encodings), np.int32)
    numbers = np.fromiter(chain.from_iterable(found.word_ids for found in encodings), np.int32)
    sizes = np.fromiter(map(len, encodings), np.int64, len(encodings))
    dropped = np.minimum(len(tokenizer.encode(lead_in, add_special_tokens=False)), sizes)
    kept = ranges(offsets_of(sizes)[:-1] + dropped, sizes - dropped)
    owners = np.repeat(np.arange(len(texts)), sizes - dropped)
    firsts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(numbers[kept], prepend=-1))
    lengths, owners = np.diff(firsts, append=len(kept)), owners[firsts]
    return TokenizedWords(ids[kept], lengths, table.counts[owners], table.held_out[owners])
