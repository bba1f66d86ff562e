"""Turn what is read into jobs for one tokenizer, do them, and add up what they find."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tokviz.analysis.corpus.counts import Tally, tally_of
from tokviz.columns import Ints
from tokviz.core.fast import parts as text_parts
from tokviz.core.fast.parts import TextBatch, cut_into_parts, gather_into_batches
from tokviz.core.fast.routes import BatchEncoder
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.base import Engine
from tokviz.errors import TokvizError
from tokviz.readers.chat_tables import Conversations
from tokviz.readers.notes import Notes

if TYPE_CHECKING:
    from tokviz.analysis.corpus.chat_counter import ChatCounter

# Short texts come in lists. A long one comes as its pieces, and then None.
Event = list[str] | Conversations | str | None
Job = TextBatch | Conversations

_TALLIES_HELD = 12
# As many as one call to a template takes. A larger job would start more template processes.
_CONVERSATIONS = 500
# What a document costs beyond its text, so that few tiny ones are held too.
_OVERHEAD = 20


class Done(NamedTuple):
    tally: Tally
    # The tokens of each document, or part of one.
    counts: Ints
    # Whether the first goes on from the job before.
    continues: bool = False
    notes: Notes | None = None


def jobs_of(engine: Engine, events: Iterator[Event]) -> Iterator[Job]:
    """Short documents gathered together, and long ones cut apart."""
    held: list[str] = []
    size = 0
    for event in events:
        if isinstance(event, list):
            held += event
            size += sum(map(len, event)) + _OVERHEAD * len(event)
            if size > text_parts.PART_BYTES // 2:
                yield from gather_into_batches(engine, held)
                held, size = [], 0
        elif isinstance(event, Conversations):
            for start in range(0, len(event.rows), _CONVERSATIONS):
                yield event._replace(rows=event.rows[start : start + _CONVERSATIONS])
        else:
            pieces: Iterator[Any] = chain([event], iter(events.__next__, None))
            yield from cut_into_parts(engine, pieces)
    yield from gather_into_batches(engine, held)


class Worker:
    """Does one tokenizer's jobs, on any thread or in another process."""

    def __init__(self, tokenizer: Tokenizer, parse_special: bool) -> None:
        self._tokenizer, self._parse_special = tokenizer, parse_special
        self._encoder = BatchEncoder(tokenizer.name, tokenizer.engine, parse_special, spans=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Worker, (self._tokenizer, self._parse_special)

    def __call__(self, job: Job) -> Done:
        if isinstance(job, Conversations):
            return self._conversations(job)
        found = self._encoder.tokens(job)
        return Done(tally_of(self._tokenizer, job, found), found.counts, job.continues)

    @cached_property
    def _chats(self) -> "ChatCounter | TokvizError":
        # Imported here, since chat formats are slow to load and most corpora have no use for them.
        from tokviz.analysis.corpus.chat_counter import ChatCounter

        try:
            return ChatCounter(self._tokenizer)
        except TokvizError as error:
            return error

    def _conversations(self, job: Conversations) -> Done:
        if isinstance(self._chats, TokvizError):
            cause = self._chats.problem.partition(". ")[0].removesuffix(".")
            notes = Notes()
            notes.add(f"{self._tokenizer.name} counts only the messages' text. {cause}.")
            if texts := [text for _, text in job.texts(notes)]:
                return self(TextBatch(texts))._replace(notes=notes)
            nothing = np.zeros(0, np.int32)
            return Done(Tally.of_ids(self._tokenizer, nothing), nothing, notes=notes)
        block, ids = self._chats.count(job)
        tally = Tally.of_ids(self._tokenizer, ids)._replace(chats=(block,))
        return Done(tally, block.tokens[block.tokens > 0], notes=self._chats.notes)


class Total:
    """Adds up jobs, which must come in order."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tallies = [Tally.of_ids(tokenizer, np.zeros(0, np.int32))]
        self._lengths: Counter[int] = Counter()
        # The last document's tokens so far, if there is one: the next job may go on with it.
        self._open: Ints = np.zeros(0, np.int64)
        self.notes = Notes()

    def add(self, done: Done) -> None:
        if len(self._tallies) > _TALLIES_HELD:
            self._tallies = [Tally.sum(self._tallies)]
        self._tallies.append(done.tally)
        if done.notes:
            self.notes.extend(done.notes)
        if done.continues:
            counts = np.concatenate([self._open + done.counts[0], done.counts[1:]])
        else:
            counts = np.concatenate([self._open, done.counts])
        lengths, documents = np.unique(counts[:-1], return_counts=True)
        self._lengths.update(dict(zip(lengths.tolist(), documents.tolist(), strict=True)))
        self._open = counts[-1:]

    def tally(self) -> Tally:
        lengths = self._lengths + Counter(self._open.tolist())
        return Tally.sum(self._tallies)._replace(lengths=lengths)
