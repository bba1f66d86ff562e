"""Run tokenizers over a corpus of any size, reading it once."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import tee
from typing import Any, NamedTuple, overload

from tokviz.analysis.corpus.counts import Tally
from tokviz.analysis.corpus.jobs import Event, Total, Worker, jobs_of
from tokviz.analysis.corpus.profiles import Profile, Profiles
from tokviz.analysis.prompts.models import or_stand_in
from tokviz.core.fast.parts import in_order, of_one_call
from tokviz.core.tokenizer import Tokenizer
from tokviz.errors import Remedy, TokvizError
from tokviz.loading import TokenizerLike, load_all
from tokviz.progress import Progress
from tokviz.readers.corpus import Columns, Corpus, Frame, LongText, as_corpus
from tokviz.readers.notes import SKIPPED_FILES, Notes
from tokviz.readers.tables.columnar import is_frame
from tokviz.readers.text_columns import Texts

CorpusLike = Corpus | os.PathLike[str] | Frame | Iterable[Any]

# Files go to an executor in about this many jobs, or in more if that keeps each job this small.
_JOBS, _JOB_BYTES = 32, 100_000_000


class _Found(NamedTuple):
    """What a corpus gave. The lists have an item for each tokenizer."""

    tallies: list[Tally]
    notes: list[Notes]
    reading: Notes


def _events(corpus: Corpus, progress: Progress | None) -> Iterator[Event]:
    for found in corpus.read(progress):
        if isinstance(found, LongText):
            yield from found.pieces
            yield None
        else:
            yield found.texts if isinstance(found, Texts) else found


def _scan(
    tokenizers: list[Tokenizer],
    parse_special: bool,
    corpus: Corpus,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> _Found:
    events = _events(corpus, progress)
    copies = tee(events, len(tokenizers)) if len(tokenizers) > 1 else [events]
    taken = [0] * len(tokenizers)

    def counted(index: int) -> Iterator[Event]:
        for event in copies[index]:
            taken[index] += 1
            yield event

    totals, running = list(map(Total, tokenizers)), {}
    for index, tokenizer in enumerate(tokenizers):
        jobs = of_one_call(jobs_of(tokenizer.engine, counted(index)), corpus.size)
        running[index] = in_order(Worker(tokenizer, parse_special), jobs, executor)
    while running:
        # The one that has read least goes next, so that little is held for it.
        index = min(running, key=taken.__getitem__)
        if done := next(running[index], None):
            totals[index].add(done)
        else:
            del running[index]
    return _Found([t.tally() for t in totals], [t.notes for t in totals], corpus.report)


def _scan_shards(
    tokenizers: list[Tokenizer],
    parse_special: bool,
    shards: list[Corpus],
    executor: Executor,
    progress: Progress | None,
) -> _Found:
    results = in_order(partial(_scan, tokenizers, parse_special), shards, executor)
    total, done, whole = sum(shard.size for shard in shards), 0, None
    for shard, found in zip(shards, results, strict=True):
        if whole:
            for notes, later in zip(
                [whole.reading, *whole.notes], [found.reading, *found.notes], strict=True
            ):
                notes.extend(later)
            pairs = zip(whole.tallies, found.tallies, strict=True)
            found = whole._replace(tallies=list(map(Tally.sum, pairs)))
        whole, done = found, done + shard.size
        if progress:
            progress(done, total)
    assert whole
    return whole


def _checked_corpus(documents: CorpusLike, column: Columns, skip_bad_rows: bool) -> Corpus:
    if isinstance(documents, Corpus):
        if column or skip_bad_rows:
            raise TokvizError("A Corpus says how it is read. Give column and skip_bad_rows to it.")
        return documents
    corpus = as_corpus(documents, column=column, skip_bad_rows=skip_bad_rows)
    if isinstance(corpus.rows, str | bytes | Mapping) and not is_frame(corpus.rows):
        raise TokvizError("Give documents as a list or a table, and a path as tokviz.Corpus(path).")
    return corpus


@overload
def profile(
    corpus: CorpusLike,
    tokenizer: TokenizerLike,
    *,
    column: Columns = ...,
    skip_bad_rows: bool = ...,
    parse_special: bool = ...,
    executor: Executor | None = ...,
    progress: Progress | None = ...,
) -> Profile: ...
@overload
def profile(
    corpus: CorpusLike,
    tokenizer: list[Any] | tuple[TokenizerLike, ...],
    *,
    column: Columns = ...,
    skip_bad_rows: bool = ...,
    parse_special: bool = ...,
    executor: Executor | None = ...,
    progress: Progress | None = ...,
) -> Profiles: ...
def profile(
    corpus: CorpusLike,
    tokenizer: TokenizerLike | Sequence[TokenizerLike],
    *,
    column: Columns = None,
    skip_bad_rows: bool = False,
    parse_special: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Profile | Profiles:
    """Profile a `Corpus`, a `Path`, a frame, or any iterable of texts, rows or conversations.

    A list of tokenizers gives a profile for each, from one reading. The work runs on threads, or
    on `executor`, whose workers each read their own share of several files. `progress` is called
    with the bytes read.
    """
    corpus = _checked_corpus(corpus, column, skip_bad_rows)
    is_one = isinstance(tokenizer, str) or not isinstance(tokenizer, Iterable)
    sources: Any = [tokenizer] if is_one else tokenizer
    tokenizers = load_all(map(or_stand_in, sources))
    shards = corpus.shards(max(_JOBS, corpus.size // _JOB_BYTES)) if executor else []
    if executor and shards:
        found = _scan_shards(tokenizers, parse_special, shards, executor, progress)
        corpus.report = found.reading
    else:
        found = _scan(tokenizers, parse_special, corpus, executor, progress)
    profiles = Profiles(
        Profile(one, tally, [*corpus.notes, *one.origin.notes, *notes.worded()])
        for one, tally, notes in zip(tokenizers, found.tallies, found.notes, strict=True)
    )
    for each in profiles:
        each.notes.extend(each.chats.notes.worded(each.tokenizer.name) if each.chats else ())
    if not (profiles[0].documents or profiles[0].chats):
        problem = " ".join(["The corpus has no documents.", *profiles[0].notes[:3]])
        if corpus.report.totals[SKIPPED_FILES]:
            raise TokvizError(
                problem, Remedy("If they are text, to name the encoding", "encoding", None)
            )
        raise TokvizError(problem)
    return profiles[0] if is_one else profiles
