"""Send each batch of texts the quickest way that gives exactly the engine's IDs.

The route depends only on the engine and on the size of the call. A little text goes straight to the
engine. More is cut into words, and the engine sees each distinct word once. Under byte-level BPE,
tens of megabytes go to fastokens.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import chain

import numpy as np

from tokviz.columns import Ints, end_to_end, offsets_of
from tokviz.core.fast import by_words, whole
from tokviz.core.fast.flat import Flat
from tokviz.core.fast.known_words import KnownWords
from tokviz.core.fast.parts import TextBatch, cut_finer
from tokviz.core.fast.words import cut_into_words
from tokviz.engines.base import Engine
from tokviz.engines.fastokens import checked
from tokviz.errors import TokvizError, reported_as

# Sizes are in characters, and docs/benchmarks.md has the measurements.
# Going by words may first read the vocabulary's tables, in up to 0.4 s, and saves 0.1 s a MB.
WORDS_FROM = 1_200_000
# Loading fastokens takes about 1 s, and it then saves 0.02 to 0.03 s a MB over going by words.
FASTOKENS_FROM = 30_000_000
# With tiktoken, it saves only 0.005 to 0.015 s a MB.
FASTOKENS_FROM_IF_QUICK = 150_000_000
# A long text goes to an engine in stretches of this size, so that it spreads over the cores.
STRETCH = 50_000


def engine_errors(name: str) -> AbstractContextManager[None]:
    """A context for calls to a tokenizer's engine, which may panic on an extreme text."""
    return reported_as(
        f"{name}'s engine gave up on this text. If it has a very long run of whitespace "
        "or of one character, shorten that."
    )


def fastokens_for(engine: Engine, call_size: int) -> checked.CheckedFastokens | None:
    """The engine's fastokens, if it can have one and a call of this size repays loading it."""
    least = FASTOKENS_FROM_IF_QUICK if engine.is_quick else FASTOKENS_FROM
    return checked.load(engine) if call_size >= least else None


class BatchEncoder:
    """Encodes the batches of one call, on any number of threads, and remembers their words."""

    def __init__(
        self, name: str, engine: Engine, parse_special: bool, *, spans: bool = False
    ) -> None:
        self._name, self._engine = name, engine
        self._parse_special, self._spans = parse_special, spans

    def tokens(self, batch: TextBatch) -> Flat:
        with engine_errors(self._name):
            return self._encode(batch, only_counts=False)

    def counts(self, batch: TextBatch) -> Ints:
        with engine_errors(self._name):
            return self._encode(batch, only_counts=True).counts

    def _encode(self, batch: TextBatch, only_counts: bool) -> Flat:
        engine, size = self._engine, batch.size
        call_size = max(size, batch.call_size)
        if size < by_words.SHORT_TEXT and not batch.continues:
            return self._directly(batch.texts)
        if engine.seams is None and len(batch.texts) == 1:
            return self._directly(batch.texts)
        if fastokens := fastokens_for(engine, call_size):
            try:
                return self._in_stretches(batch, partial(self._by_fastokens, fastokens))
            except TokvizError:
                checked.distrust(engine)
        if call_size < WORDS_FROM and not (self._spans or batch.continues):
            return self._in_stretches(batch, self._directly)
        return self._by_words(batch, only_counts)

    def _in_stretches(self, batch: TextBatch, encode: Callable[[list[str]], Flat]) -> Flat:
        if max(map(len, batch.texts)) <= STRETCH:
            return encode(batch.texts)
        cut = [cut_finer(self._engine, text, STRETCH) for text in batch.texts]
        stretches = list(chain.from_iterable(cut))
        firsts = offsets_of(np.fromiter(map(len, cut), np.int64))
        lengths = np.fromiter(map(len, stretches), np.int64) if self._spans else None
        return encode(stretches).joined(firsts, lengths)

    def _directly(self, texts: list[str]) -> Flat:
        if not self._spans:
            return Flat.of_ids(*end_to_end(self._engine.encode(texts, self._parse_special)))
        return Flat.concatenate(
            [whole.encode_whole(self._engine, text, self._parse_special) for text in texts]
        )

    def _by_words(self, batch: TextBatch, only_counts: bool = False) -> Flat:
        words = cut_into_words(self._engine.seams, batch)
        halves = words.distinct.cut_at(words.openers)
        found = Flat.concatenate(list(map(KnownWords.tokens_of, self._known_words, halves)))
        if only_counts:
            totals = offsets_of(found.counts.take(words.order))[words.firsts]
            return Flat.of_ids(found.ids[:0], np.diff(totals))
        return by_words.in_texts(words, found)

    @cached_property
    def _known_words(self) -> list[KnownWords]:
        """Of the words that start a text, and of those that follow a seam."""
        return [
            KnownWords(self._engine, follows, self._parse_special, self._spans)
            for follows in (False, True)
        ]

    def _by_fastokens(self, fastokens: checked.CheckedFastokens, texts: list[str]) -> Flat:
        trusted = texts
        if len(doubtful := fastokens.doubts(texts, self._parse_special)):
            trusted = texts.copy()
            for index in doubtful.tolist():
                trusted[index] = ""
        with reported_as("fastokens failed."):
            found = Flat.of_ids(*fastokens.encode(trusted, self._parse_special))
            if self._spans:
                spans = fastokens.spans(found.ids, found.counts, trusted)
                found = found._replace(spans=spans, verbatim=True)
        if not len(doubtful):
            return found
        return found.replace(doubtful, self._by_words(TextBatch([texts[i] for i in doubtful])))
