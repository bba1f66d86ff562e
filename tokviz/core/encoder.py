"""From text to IDs and back: the same calls and switches over every engine."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from tokviz import limits
from tokviz.columns import Ints, offsets_of
from tokviz.core import containers
from tokviz.core.containers import Texts
from tokviz.core.fast import routes
from tokviz.core.fast.flat import Flat, wide_enough
from tokviz.core.fast.parts import (
    Batch,
    Job,
    Part,
    Result,
    check_is_text,
    cut_finer,
    cut_into_parts,
    gather_into_batches,
    in_order,
    size_of,
)
from tokviz.core.fast.routes import Run, Usage
from tokviz.core.rows import Rows
from tokviz.core.vocabulary import Vocabulary
from tokviz.engines.base import Engine
from tokviz.errors import TokvizError, reported_as
from tokviz.sources.origin import Origin


class Encoder:
    """The half of a `Tokenizer` that deals in IDs alone."""

    def __init__(self, name: str, engine: Engine, origin: Origin) -> None:
        self.name = name
        self.engine = engine
        self.origin = origin
        self.usage = Usage(engine)
        self._identity = os.urandom(16)
        self._derived: dict[Callable[..., Any], Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (
            type(self),
            self._identity,
            self.name,
            *self.engine.__reduce__(),
            self.origin,
        )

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

    @overload
    def encode(self, text: str, *, add_special: bool = ..., parse_special: bool = ...) -> Ints: ...

    @overload
    def encode(self, text: Texts, *, add_special: bool = ..., parse_special: bool = ...) -> Any: ...

    def encode(
        self, text: "str | Texts", *, add_special: bool = False, parse_special: bool = False
    ) -> Any:
        """The IDs of `text`.

        A list, a Series or an Arrow array gives the same kind back, with the IDs of each text.
        A missing value stays missing.
        """
        if not isinstance(text, str):
            rows = self.encode_rows(text, add_special=add_special, parse_special=parse_special)
            return containers.ids_like(text, rows.ids, rows.counts, rows.missing)
        prefix, suffix = self._added(add_special)
        parts = self._each(self.run(parse_special).tokens, self._batches_of(text))
        return np.concatenate([prefix, *(part.ids for part in parts), suffix], dtype=np.int32)

    def encode_rows(
        self,
        texts: Texts,
        *,
        add_special: bool = False,
        parse_special: bool = False,
        spans: bool = False,
    ) -> Rows:
        """The tokens of many texts as flat columns, with no Python object for each text."""
        strings, missing = containers.unpack(texts)
        found = self._encode_each(strings, parse_special, spans)
        starts, ends = found.spans if spans else np.zeros((2, 0), np.int64)
        rows = Rows(found.ids, found.counts, missing, starts, ends)
        if not add_special:
            return rows
        lengths = np.fromiter(map(len, strings), np.int64) if spans else None
        return rows.between(*self._added(add_special), lengths)

    def encode_stream(
        self, pieces: Iterable[str], *, add_special: bool = False, parse_special: bool = False
    ) -> Iterator[Ints]:
        """The IDs of one text that arrives in `pieces`, cut anywhere, a part at a time."""
        prefix, suffix = self._added(add_special)
        yield prefix
        for part in in_order(self.run(parse_special).tokens, self._streamed(pieces)):
            yield part.ids
        yield suffix

    @overload
    def count(self, text: str, *, add_special: bool = ..., parse_special: bool = ...) -> int: ...

    @overload
    def count(self, text: Texts, *, add_special: bool = ..., parse_special: bool = ...) -> Any: ...

    def count(
        self, text: "str | Texts", *, add_special: bool = False, parse_special: bool = False
    ) -> Any:
        """The number of tokens in `text`.

        A list, a Series or an Arrow array gives the same kind back, with the count of each text.
        A missing value stays missing.
        """
        added, run = sum(map(len, self._added(add_special))), self.run(parse_special)
        if isinstance(text, str):
            parts = self._each(run.counts, self._batches_of(text))
            return added + sum(sum(counts.tolist()) for counts in parts)
        strings, missing = containers.unpack(text)
        batches, firsts = self._gathered(strings)
        counts = np.concatenate([np.zeros(0, np.int64), *self._each(run.counts, batches)])
        return containers.counts_like(text, added + np.diff(offsets_of(counts)[firsts]), missing)

    def count_stream(
        self, pieces: Iterable[str], *, add_special: bool = False, parse_special: bool = False
    ) -> Iterator[int]:
        """Counts that add up to that of one text, which arrives in `pieces`, cut anywhere."""
        yield sum(map(len, self._added(add_special)))
        for counts in in_order(self.run(parse_special).counts, self._streamed(pieces)):
            yield int(counts[0])

    def decode(self, ids: ArrayLike) -> str:
        """The text of `ids`, with special tokens spelled out.

        This can lose data: bytes that form no whole character become U+FFFD, and whatever the
        tokenizer normalized or didn't know stays changed.
        """
        checked = self.vocabulary.check_ids(ids)
        with reported_as(f"{self.name} can't decode these IDs."):
            return self.engine.decode(checked)

    def derived(self, make: Callable[[Self], Result]) -> Result:
        """`make(self)`, made once. A global cache would keep an uploaded tokenizer alive."""
        if make not in self._derived:
            self._derived[make] = make(self)
        return self._derived[make]

    def find_special(self, text: str) -> str | None:
        """The first special token that `text` spells, if any."""
        match = self.engine.special_pattern.search(text)
        return match.group() if match else None

    def parts(self, pieces: Iterable[Any]) -> Iterator[Part]:
        """One text, given as pieces cut anywhere, as parts that can be encoded independently."""
        return cut_into_parts(self.engine, pieces)

    def run(self, parse_special: bool, *, spans: bool = False) -> Run:
        """Encodes batches of up to a part's size, and remembers their words until it is dropped."""
        return Run(self.usage, self.engine_errors, parse_special, spans)

    def _each(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """The stand-in uses every core itself, and more threads would only wait on each other."""
        return map(work, jobs) if self.usage.stand_in else in_order(work, jobs)

    def _batches_of(self, text: str) -> Iterable[Batch]:
        """Batches whose texts make up `text`, and whose tokens are its own."""
        check_is_text(text)
        self.usage.expect(len(text))
        if self.usage.stand_in and len(text) > routes.STRETCH:
            # This copies the text less. If it is invalid, `parts` says where.
            with suppress(TokvizError):
                stretches = cut_finer(self.engine, text, routes.STRETCH // 2)
                return list(gather_into_batches(self.engine, stretches))
        return (Batch([part.text], part.continues) for part in self.parts([text]))

    def _encode_with_spans(self, text: str, parse_special: bool) -> Flat:
        run, batches = self.run(parse_special, spans=True), list(self._batches_of(text))

        def encode(job: tuple[Batch, int]) -> Flat:
            batch, start = job
            found = run.tokens(batch)
            spans = wide_enough(found.spans, len(text))
            if start or len(batch.texts) > 1:
                starts = list(accumulate(map(len, batch.texts[:-1]), initial=start))
                spans += np.repeat(np.array(starts, spans.dtype), found.counts)
            return found._replace(spans=spans)

        starts = accumulate((sum(map(len, batch.texts)) for batch in batches), initial=0)
        return Flat.concatenate(list(self._each(encode, zip(batches, starts, strict=False))))

    def _streamed(self, pieces: Iterable[str]) -> Iterator[Batch]:
        """The parts of a text of unknown length. The first few tell whether it is a long one."""
        parts, opening, size = self.parts(pieces), [], 0
        if not self.engine.is_quick:
            while size < routes.BEFORE_STAND_IN and (part := next(parts, None)):
                opening.append(part)
                size += size_of(part.text)
            self.usage.expect(size)
        return (Batch([part.text], part.continues) for part in chain(opening, parts))

    def _gathered(self, texts: list[str]) -> tuple[list[Batch], Ints]:
        """Texts in batches, and where each starts among theirs, since a long one is cut."""
        if self.usage.stand_in is None:
            self.usage.expect(sum(map(len, texts)))
        batches = list(gather_into_batches(self.engine, texts))
        sizes = offsets_of(np.array([len(batch.texts) for batch in batches], np.int64))
        continuing = sizes[:-1][[batch.continues for batch in batches]]
        return batches, np.delete(np.arange(sizes[-1] + 1), continuing)

    def _encode_each(self, texts: list[str], parse_special: bool, spans: bool) -> Flat:
        batches, firsts = self._gathered(texts)
        found = list(self._each(self.run(parse_special, spans=spans).tokens, batches))
        whole = Flat.concatenate(found or [Flat.nothing(spans=spans)])
        if len(whole.counts) == len(texts):
            return whole
        lengths = np.array([len(text) for batch in batches for text in batch.texts])
        return whole.joined(firsts, lengths if spans else None)

    def _added(self, add_special: bool) -> tuple[Ints, Ints]:
        prefix, suffix = (self.engine.prefix, self.engine.suffix) if add_special else ((), ())
        return np.array(prefix, np.int32), np.array(suffix, np.int32)

    def engine_errors(self) -> AbstractContextManager[None]:
        """A context for calls to the engine, which may panic on an extreme text."""
        return reported_as(
            f"{self.name}'s engine gave up on this text. If it has a very long run of whitespace "
            "or of one character, shorten that."
        )


_last_received: dict[bytes, Encoder] = {}


def _received(
    kind: type[Encoder], identity: bytes, name: str, build: Any, arguments: Any, origin: Origin
) -> Encoder:
    """An executor's worker is sent the tokenizer with every job, and builds it once."""
    if (tokenizer := _last_received.get(identity)) is None:
        for oldest in list(_last_received)[: 1 - limits.COMPARED_TOKENIZERS]:
            _last_received.pop(oldest, None)
        tokenizer = _last_received[identity] = kind(name, build(*arguments), origin)
    return tokenizer
