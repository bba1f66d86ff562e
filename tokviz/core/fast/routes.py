"""Send each batch of texts the quickest way that gives exactly the engine's IDs.

A little text goes straight to the engine. More is cut into words, and the engine sees each distinct
word once. Under byte-level BPE, a great deal goes to a faster engine that stands in for it.
"""

import ctypes
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from itertools import chain

import numpy as np

from tokviz.columns import Ints, offsets_of, starts_character
from tokviz.core.fast import by_words, whole
from tokviz.core.fast.flat import Flat
from tokviz.core.fast.known_words import KnownWords
from tokviz.core.fast.parts import Batch, cut_finer
from tokviz.core.fast.words import cut_into_words
from tokviz.engines.base import Engine
from tokviz.engines.stand_in.engine import StandIn
from tokviz.errors import TokvizError, reported_as

# Until a tokenizer has had this many characters, the tables that words need wouldn't pay.
BEFORE_WORDS = 1_200_000
# The stand-in takes a second to load. That starts after this many characters.
BEFORE_STAND_IN = 6_000_000
# A stream is often all that a process does. If the engine is quick, it earns that second back late.
BEFORE_STAND_IN_MIDWAY = 120_000_000
# The least that the stand-in is given, and the stretches in which a long text goes to an engine.
STRETCH = 50_000


def _return_freed_memory() -> None:
    """glibc would keep what loading freed, which is over 100 MB, for a thread that is ending."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


class Usage:
    """How much a tokenizer has encoded, and the stand-in that this has earned it."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.characters = engine, 0
        self.stand_in: StandIn | None = None
        self._loader: threading.Thread | None = None
        self._lock = threading.Lock()

    def expect(self, characters: int) -> None:
        """Say how much text a call is about to bring, so that the stand-in can be loaded for it."""
        if characters >= BEFORE_STAND_IN and not self.engine.is_quick:
            self.wait()  # The engine would get little done meanwhile, and double the memory used.
        elif self.characters + characters >= BEFORE_STAND_IN:
            self._start_loading()

    def add(self, characters: int) -> None:
        """Count a batch that is about to be encoded."""
        self.characters += characters
        if self.characters >= (BEFORE_STAND_IN_MIDWAY if self.engine.is_quick else BEFORE_STAND_IN):
            self._start_loading()

    def wait(self) -> None:
        """Load the stand-in now, if this engine can have one."""
        self._start_loading().join()

    def _start_loading(self) -> threading.Thread:
        with self._lock:
            if self._loader is None:
                self._loader = threading.Thread(target=self._load, daemon=True)
                self._loader.start()
            return self._loader

    def _load(self) -> None:
        # Whatever stops it, the engine itself still gives the right IDs.
        with suppress(TokvizError, ImportError), reported_as("The stand-in didn't load."):
            seams = self.engine.seams
            if seams and not seams.lead_in and (recipe := self.engine.build_stand_in()):
                self.stand_in = StandIn(self.engine, recipe)
                _return_freed_memory()

    @cached_property
    def token_widths(self) -> tuple[Ints, Ints]:
        """How many characters each token begins, and whether it opens inside an earlier one."""
        spellings = self.engine.entries.spellings
        begun = np.diff(offsets_of(starts_character(spellings.data))[spellings.offsets])
        return begun.astype(np.int32), (spellings.first_bytes & 0xC0 == 0x80).view(np.int8)


class Run:
    """Encodes the batches of one call, on any number of threads."""

    def __init__(
        self,
        usage: Usage,
        guard: Callable[[], AbstractContextManager[None]],
        parse_special: bool,
        spans: bool,
    ) -> None:
        """`guard` gives the context in which the engine is called."""
        self._usage, self._engine, self._guard = usage, usage.engine, guard
        self._parse_special, self._spans = parse_special, spans

    def tokens(self, batch: Batch) -> Flat:
        with self._guard():
            return self._encode(batch, only_counts=False)

    def counts(self, batch: Batch) -> Ints:
        with self._guard():
            return self._encode(batch, only_counts=True).counts

    def _encode(self, batch: Batch, only_counts: bool) -> Flat:
        lengths = list(map(len, batch.texts))
        usage, size = self._usage, sum(lengths)
        if size < by_words.SHORT_TEXT and not batch.continues:
            return self._directly(batch.texts)
        usage.add(size)
        if self._engine.seams is None and len(batch.texts) == 1:
            return self._directly(batch.texts)
        if (quick := usage.stand_in) and size >= STRETCH:
            try:
                return self._in_stretches(batch, max(lengths), partial(self._by_stand_in, quick))
            except TokvizError:
                usage.stand_in = None
        if usage.characters <= BEFORE_WORDS and not (self._spans or batch.continues):
            return self._in_stretches(batch, max(lengths), self._directly)
        return self._by_words(batch, only_counts)

    def _in_stretches(
        self, batch: Batch, longest: int, encode: Callable[[list[str]], Flat]
    ) -> Flat:
        """Long texts are cut finer, so that they spread over the cores."""
        if longest <= STRETCH:
            return encode(batch.texts)
        cut = [cut_finer(self._engine, text, STRETCH) for text in batch.texts]
        stretches = list(chain.from_iterable(cut))
        firsts = offsets_of(np.fromiter(map(len, cut), np.int64))
        lengths = np.fromiter(map(len, stretches), np.int64) if self._spans else None
        return encode(stretches).joined(firsts, lengths)

    def _directly(self, texts: list[str]) -> Flat:
        if not self._spans:
            return Flat.of_ids(*whole.encode_texts(self._engine, texts, self._parse_special))
        return Flat.concatenate(
            [whole.encode_whole(self._engine, text, self._parse_special) for text in texts]
        )

    def _by_words(self, batch: Batch, only_counts: bool = False) -> Flat:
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

    def _by_stand_in(self, quick: StandIn, texts: list[str]) -> Flat:
        trusted = texts
        if len(doubtful := quick.doubts(texts, self._parse_special)):
            trusted = texts.copy()
            for index in doubtful.tolist():
                trusted[index] = ""
        with reported_as("The stand-in failed."):
            found = Flat.of_ids(*quick.encode(trusted, self._parse_special))
        if self._spans:
            found = self._with_spans(found, trusted)
        if not len(doubtful):
            return found
        return found.replace(doubtful, self._by_words(Batch([texts[i] for i in doubtful])))

    def _with_spans(self, found: Flat, texts: list[str]) -> Flat:
        """The stand-in's tokens spell their texts, so their spans follow from their widths."""
        begun, opens_inside = self._usage.token_widths
        widths, firsts = begun.take(found.ids), offsets_of(found.counts)
        spans = np.empty((2, len(widths)), np.int32)
        starts, ends = spans
        np.add(widths, opens_inside.take(found.ids), out=starts)
        # Each text's first token takes the running total back to zero.
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))[found.counts > 0]
        openers = firsts[:-1][found.counts > 0]
        widths[openers[1:]] -= lengths[:-1].astype(np.int32)
        np.cumsum(widths, dtype=np.int32, out=ends)
        if not np.array_equal(ends[firsts[1:][found.counts > 0] - 1], lengths):
            raise TokvizError("The stand-in's tokens don't spell the text.")
        np.subtract(ends, starts, out=starts)
        return found._replace(spans=spans, verbatim=True)
